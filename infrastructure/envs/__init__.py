"""Environments, as the agents see them."""

import gymnasium as gym

from infrastructure.envs.making import make_env
from infrastructure.envs.spaces import Spaces
from infrastructure.envs.vector import Envs, EnvStep, GymEnvs

__all__ = ["EnvStep", "Envs", "GymEnvs", "Spaces", "make_env"]

gym.register("course/Casino-v0", "infrastructure.envs.casino:Casino", max_episode_steps=50)
