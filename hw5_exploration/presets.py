"""Homework 5's experiments. A variant is its plain preset with one thing changed."""

from dataclasses import replace
from typing import Any

from hw5_exploration.agents.awac_agent import AWACConfig
from hw5_exploration.agents.cql_agent import CQLConfig
from hw5_exploration.agents.curious import CuriousDQNConfig, CuriousPPOConfig
from hw5_exploration.agents.iql_agent import IQLConfig
from hw5_exploration.agents.offline import OfflineBCConfig
from hw5_exploration.agents.two_headed import TwoHeadedConfig
from infrastructure.config import Config

Settings = dict[str, Any]

MEDIUM, LARGE = "course/RoomsMedium-v0", "course/RoomsLarge-v0"

# A maze pays 0 or 1, so a return is a success rate.
MAZE: Settings = {"target_return": 0.95, "eval_episodes": 100, "hidden": (64,), "lr_schedule": "linear"}
PPO: Settings = MAZE | {
    "num_envs": 64,
    "rollout_steps": 32,
    "epochs": 4,
    "minibatch_size": 1024,
    "lr": 6e-3,
    "entropy_coef": 0.02,
}

rnd_large = TwoHeadedConfig(
    about="RND, with PPO and two value heads", **PPO, env=LARGE, total_steps=240_000, bonus_coef=3, bonus_updates=8
)
PRESETS: dict[str, Config] = {
    "rnd_large": rnd_large,
    "rnd_medium_roaming": replace(
        rnd_large,
        about="The bonus drowns the reward, so it only roams: the source of the explored data",
        target_return=None,
        env=MEDIUM,
        total_steps=60_000,
        bonus_coef=1000,
    ),
}
