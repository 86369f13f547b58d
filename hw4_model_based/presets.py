"""Homework 4's experiments. A variant is its plain preset with one thing changed."""

from dataclasses import replace
from typing import Any

from hw4_model_based.agents.mbpo_agent import MBPOConfig
from hw4_model_based.agents.mpc_agent import MPCConfig
from infrastructure.config import Config

Settings = dict[str, Any]

# Planning runs the model millions of times, so it is kept small.
MPC: Settings = {"hidden": (32, 32), "lr": 5e-3, "lr_schedule": "linear", "max_grad_norm": None, "gamma": 1.0}
OBSTACLES: Settings = MPC | {
    "env": "course/Obstacles-v0",
    "total_steps": 2000,
    "num_envs": 10,
    "warm_up_steps": 400,
    "rollout_steps": 10,
    "horizon": 6,
    "hold": 2,
}
PENDULUM: Settings = MPC | {
    "env": "Pendulum-v1",
    "total_steps": 1200,
    "num_envs": 2,
    "warm_up_steps": 400,
    "rollout_steps": 50,
    "horizon": 15,
    "hold": 3,
}
REACHER: Settings = MPC | {
    "env": "Reacher-v5",
    "total_steps": 2500,
    "num_envs": 10,
    "warm_up_steps": 500,
    "rollout_steps": 25,
    "model_steps": 200,
    "horizon": 12,
    "hold": 3,
}
