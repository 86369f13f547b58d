"""Homework 5's experiments. A variant is its plain preset with one thing changed."""

from dataclasses import replace
from typing import Any

from hw5_exploration.agents.awac_agent import AWACConfig
from hw5_exploration.agents.cql_agent import CQLConfig
from hw5_exploration.agents.curious import CuriousDQNConfig, CuriousPPOConfig
from hw5_exploration.agents.iql_agent import IQLConfig
from hw5_exploration.agents.offline import OfflineBCConfig
from hw5_exploration.agents.two_headed import TwoHeadedConfig
from hw5_exploration.agents.unreal import RandalConfig, UnrealConfig, UnrealLSTMConfig
from infrastructure.config import Config

Settings = dict[str, Any]

MEDIUM, LARGE = "course/RoomsMedium-v0", "course/RoomsLarge-v0"

# A maze pays 1 at its goal, so a return is a success rate.
MAZE: Settings = {"target_return": 0.95, "eval_episodes": 100, "hidden": (64,), "lr_schedule": "linear"}
PPO: Settings = MAZE | {
    "num_envs": 64,
    "rollout_steps": 32,
    "epochs": 4,
    "minibatch_size": 1024,
    "lr": 6e-3,
    "entropy_coef": 0.02,
}
HARD: Settings = PPO | {"env": LARGE, "total_steps": 240_000}
OFFLINE: Settings = MAZE | {
    "env": MEDIUM,
    "total_steps": 1200,
    "gamma": 0.95,
    "hidden": (64, 64),
    "lr": 3e-3,
    "max_grad_norm": None,
}
NO_TASKS: Settings = {"reward_coef": 0.0, "replay_coef": 0.0, "pixel_coef": 0.0}
TASKS: Settings = {"reward_coef": 0.03, "replay_coef": 1.0, "pixel_coef": 0.1}
A2C: Settings = (
    MAZE
    | TASKS
    | {
        "env": "course/RoomsSmallPixels-v0",
        "total_steps": 60_000,
        "num_envs": 32,
        "rollout_steps": 10,
        "gamma": 0.95,
        "lam": 1.0,
        "lr": 2e-3,
        "lr_schedule": "constant",
        "entropy_coef": 0.01,
        "max_grad_norm": None,
    }
)
FINE_TUNING: Settings = {
    "env": "course/RoomsMediumAnywhere-v0",
    "data": "explored",
    "data_episodes": 10,
    "offline_steps": 1000,
    "total_steps": 5000,
    "updates_per_round": 8,
}


def without_target(preset: Config, about: str, **changes: Any) -> Config:
    return replace(preset, about=about, target_return=None, **changes)


count_large = TwoHeadedConfig(
    about="Counts on a grid, with PPO and two value heads", **HARD, bonus="grid", bonus_coef=0.5
)
rnd_large = TwoHeadedConfig(about="RND, with PPO and two value heads", **HARD, bonus_coef=3, bonus_updates=8)
in_medium = {
    "count": replace(count_large, env=MEDIUM, total_steps=120_000),
    "rnd": replace(rnd_large, env=MEDIUM, total_steps=120_000),
    "icm": replace(rnd_large, env=MEDIUM, total_steps=120_000, bonus="icm"),
}
rnd_dqn_medium = CuriousDQNConfig(
    about="RND's bonus added to DQN's rewards",
    **MAZE,
    env=MEDIUM,
    total_steps=60_000,
    num_envs=16,
    rollout_steps=16,
    updates_per_round=8,
    gamma=0.95,
    lr=3e-3,
    double_q=True,
    target_period=20,
    exploration_share=0.05,
    final_epsilon=0.1,
    bonus_coef=2,
    bonus_updates=1,
)
count_mountaincar = CuriousPPOConfig(
    about="Counts added to PPO's rewards get a car up a hill",
    **PPO | {"target_return": -140, "eval_episodes": 20, "minibatch_size": 512, "entropy_coef": 0.0},
    env="MountainCar-v0",
    total_steps=120_000,
    lam=0.98,
    normalize_obs=True,
    normalize_rewards=True,
    bonus="grid",
    bonus_coef=0.2,
)
unreal_small = UnrealConfig(about="Extension: A2C from pixels, with the three auxiliary tasks", **A2C)
randal_medium = RandalConfig(
    about="Extension: RND's PPO from pixels, with the three auxiliary tasks",
    **PPO | TASKS | {"lr": 3e-3, "minibatch_size": 512, "epochs": 2},
    env="course/RoomsMediumPixels-v0",
    total_steps=100_000,
    bonus_coef=3,
    bonus_updates=8,
    replay_batch=8,
)
offline = {
    "cql": CQLConfig(about="CQL, on random and explored episodes", **OFFLINE, tau=0.1, target_period=1),
    "awac": AWACConfig(about="AWAC, on the same", **OFFLINE, tau=0.1),
    "iql": IQLConfig(about="IQL, on the same", **OFFLINE, tau=0.1),
}
cql_medium_narrow = replace(
    offline["cql"], about="CQL on ten explored episodes", data="explored", data_episodes=10, gamma=0.97
)

PRESETS: dict[str, Config] = {
    "count_large": count_large,
    "rnd_large": rnd_large,
    "ppo_large": CuriousPPOConfig(
        about="With no bonus, PPO never finds the goal", **HARD | {"target_return": None}, bonus="none"
    ),
    "count_medium_simhash": replace(in_medium["count"], about="Counts by SimHash", bonus="simhash"),
    "rnd_dqn_medium": rnd_dqn_medium,
    "dqn_medium": without_target(rnd_dqn_medium, "The same DQN with no bonus", bonus="none"),
    "count_mountaincar": count_mountaincar,
    "ppo_mountaincar": without_target(count_mountaincar, "The same PPO with no bonus", bonus="none"),
    "rnd_medium_roaming": without_target(
        in_medium["rnd"],
        "The bonus drowns the reward, so it only roams: the source of the explored data",
        total_steps=60_000,
        bonus_coef=1000,
    ),
    **{f"{name}_medium": preset for name, preset in offline.items()},
    "bc_medium": OfflineBCConfig(
        about="Cloning the same data does not reach the goal", **OFFLINE | {"target_return": None}
    ),
    "iql_medium_random": without_target(offline["iql"], "Random data never shows the goal", data="random"),
    "cql_medium_narrow": cql_medium_narrow,
    "dqn_medium_narrow": without_target(
        cql_medium_narrow, "With no penalty, Q promises too much", cql_alpha=0
    ),
    **{
        f"{name}_medium_finetune": replace(
            preset, about=f"{name.upper()} on ten episodes, and then online, from any start", **FINE_TUNING
        )
        for name, preset in offline.items()
    },
    **{
        f"{name}_medium": replace(preset, about=f"Extension: the {name} bonus, with the television off")
        for name, preset in in_medium.items()
    },
    **{
        f"{name}_medium_{kind}": without_target(
            preset,
            f"Extension: the {name} bonus, with a television that shows {shown}",
            env=f"course/RoomsMedium{kind.title()}-v0",
        )
        for kind, shown in {"channels": "four channels", "snow": "snow"}.items()
        for name, preset in in_medium.items()
    },
    "unreal_small": unreal_small,
    "unreal_lstm_small": UnrealLSTMConfig(about="Extension: the same with an LSTM", **A2C),
    "unreal_small_none": replace(
        unreal_small, about="Extension: with no auxiliary task, which is A2C", **NO_TASKS
    ),
    **{
        f"unreal_small_{task}": replace(
            unreal_small,
            about=f"Extension: with {name} alone",
            **NO_TASKS | {f"{task}_coef": TASKS[f"{task}_coef"]},
        )
        for task, name in {
            "reward": "reward prediction",
            "replay": "value replay",
            "pixel": "pixel control",
        }.items()
    },
    "randal_medium": randal_medium,
    "randal_medium_no_tasks": replace(randal_medium, about="Extension: its RND half", **NO_TASKS),
    "randal_medium_no_bonus": without_target(randal_medium, "Extension: its auxiliary half", bonus_coef=0),
}
