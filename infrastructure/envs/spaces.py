"""The shapes that an agent must read and write."""

import math
from dataclasses import dataclass

import gymnasium as gym


@dataclass(frozen=True)
class Spaces:
    """One environment's observations and actions."""

    obs: gym.spaces.Box
    actions: gym.spaces.Box | gym.spaces.Discrete | gym.spaces.MultiDiscrete

    @property
    def obs_size(self) -> int:
        return math.prod(self.obs.shape)
