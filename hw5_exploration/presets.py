"""Homework 5's core experiments. A variant is its plain preset with one thing changed."""

from dataclasses import replace

from hw5_exploration.agents.awac_agent import AWACConfig
from hw5_exploration.agents.cql_agent import CQLConfig
from hw5_exploration.agents.curious import CuriousDQNConfig, CuriousPPOConfig
from hw5_exploration.agents.iql_agent import IQLConfig
from hw5_exploration.agents.offline import OfflineBCConfig
from hw5_exploration.agents.two_headed import TwoHeadedConfig
from hw5_exploration.extension_presets import EXTENSION_PRESETS
from hw5_exploration.settings import COUNT, MAZE, MEDIUM, PPO, RND, Settings, without_target
from infrastructure.config import Config

LARGE: Settings = {"env": "course/RoomsLarge-v0", "total_steps": 240_000}
OFFLINE: Settings = MAZE | {
    "env": MEDIUM,
    "total_steps": 1000,
    "gamma": 0.95,
    "hidden": (64, 64),
    "lr": 3e-3,
    "max_grad_norm": None,
}
TEN_EPISODES: Settings = {"data": "explored", "data_episodes": 10}
FINE_TUNING: Settings = TEN_EPISODES | {
    "env": "course/RoomsMediumAnywhere-v0",
    "offline_steps": 1000,
    "total_steps": 4000,
    "updates_per_round": 8,
}

count_mountaincar = replace(
    CuriousPPOConfig(**PPO),
    about="Counts added to PPO's rewards get a car up a hill",
    env="MountainCar-v0",
    target_return=-160,
    eval_episodes=20,
    total_steps=120_000,
    minibatch_size=512,
    entropy_coef=0.0,
    lam=0.98,
    normalize_obs=True,
    normalize_rewards=True,
    bonus="grid",
    bonus_coef=0.2,
)
offline = {
    "cql": CQLConfig(about="CQL, on random and explored episodes", **OFFLINE, tau=0.1, target_period=1),
    "awac": AWACConfig(about="AWAC, on the same", **OFFLINE, tau=0.1),
    "iql": replace(IQLConfig(about="IQL, on the same", **OFFLINE, tau=0.1), total_steps=1600),
}
cql_medium_narrow = replace(offline["cql"], about="CQL on ten explored episodes", **TEN_EPISODES, gamma=0.97)

PRESETS: dict[str, Config] = {
    "count_large": TwoHeadedConfig(about="Counts on a grid, with PPO and two value heads", **COUNT, **LARGE),
    "rnd_large": TwoHeadedConfig(about="RND, with PPO and two value heads", **RND, **LARGE),
    "ppo_large": without_target(
        CuriousPPOConfig(**PPO, **LARGE), "With no bonus, PPO does not find the goal", bonus="none"
    ),
    "count_medium_simhash": replace(
        TwoHeadedConfig(**COUNT), about="Counts by SimHash", env=MEDIUM, total_steps=120_000, bonus="simhash"
    ),
    "rnd_dqn_medium": CuriousDQNConfig(
        about="RND's bonus added to DQN's rewards",
        **MAZE,
        env=MEDIUM,
        total_steps=80_000,
        num_envs=16,
        rollout_steps=16,
        updates_per_round=8,
        gamma=0.95,
        lr=3e-3,
        double_q=True,
        target_period=20,
        exploration_share=0.05,
        final_epsilon=0.3,
        bonus_coef=0.25,
    ),
    "count_mountaincar": count_mountaincar,
    "ppo_mountaincar": without_target(count_mountaincar, "The same PPO with no bonus", bonus="none"),
    "rnd_medium_roaming": without_target(
        TwoHeadedConfig(**RND, env=MEDIUM, total_steps=60_000),
        "The bonus drowns the reward, so it only roams: the source of the explored data",
        bonus_coef=1000,
    ),
    **{f"{name}_medium": preset for name, preset in offline.items()},
    "bc_medium": without_target(OfflineBCConfig(**OFFLINE), "Cloning the same data misses the goal"),
    "iql_medium_random": without_target(
        offline["iql"], "Random data never shows the goal", data="random", total_steps=1000
    ),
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
    **EXTENSION_PRESETS,
}
