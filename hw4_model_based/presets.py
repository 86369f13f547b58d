"""Homework 4's experiments. A variant is its plain preset with one thing changed."""

from dataclasses import replace
from typing import Any

from hw4_model_based.agents.mbpo_agent import MBPOConfig
from hw4_model_based.agents.mpc_agent import MPCConfig
from infrastructure.config import Config

Settings = dict[str, Any]

FITTING: Settings = {"lr": 5e-3, "lr_schedule": "linear", "max_grad_norm": None}
OBSTACLES: Settings = FITTING | {"env": "course/Obstacles-v0", "total_steps": 3000, "num_envs": 10, "warm_up_steps": 600, "rollout_steps": 15, "hidden": (32, 32), "horizon": 8, "model_steps":150}
PENDULUM: Settings = FITTING | {"env": "Pendulum-v1", "total_steps": 1600, "num_envs": 4, "warm_up_steps": 400, "rollout_steps": 25, "hidden": (32, 32), "horizon": 15}
REACHER: Settings = FITTING | {"env": "Reacher-v5", "total_steps": 3000, "num_envs": 10, "warm_up_steps": 500, "rollout_steps": 25, "horizon": 10, "model_steps":200}
