"""Homework 7's experiments. A variant is its plain preset with one thing changed."""

from typing import Any

from hw7_multi_agent.agents.maddpg_agent import MADDPGConfig
from hw7_multi_agent.agents.matd3_agent import MATD3Config
from hw7_multi_agent.agents.vpg_agent import VPGConfig

C: dict[str, Any] = {"lr_schedule": "linear", "eval_episodes": 200, "gamma": 0.9}
PRESETS = {
    "ex": VPGConfig(
        env="course/Exits-v0",
        share_weights=True,
        num_envs=64,
        hidden=(32,),
        lr=1e-2,
        total_steps=100_000,
        channel="sarnet",
        **C,
    ),
    "vs": VPGConfig(
        env="course/Spread-v0",
        share_weights=True,
        num_envs=64,
        hidden=(32,),
        lr=1e-2,
        total_steps=400_000,
        normalize_rewards=True,
        **C,
    ),
    "ms": MADDPGConfig(
        env="course/Speaker-v0",
        num_envs=32,
        rollout_steps=5,
        updates_per_round=4,
        batch_size=128,
        lr=5e-3,
        total_steps=80_000,
        warm_up_steps=2000,
        tau=0.05,
        **C,
    ),
    "ts": MATD3Config(
        env="course/Speaker-v0",
        num_envs=32,
        hidden=(32,),
        updates_per_round=3,
        lr=1e-2,
        total_steps=60_000,
        warm_up_steps=2000,
        tau=0.1,
        **C,
    ),
}
