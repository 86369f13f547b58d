"""A task in which every policy is worth exactly zero, so any other estimate is an error."""

from typing import Any

import gymnasium as gym
import numpy as np

from infrastructure.agent import Array


class Casino(gym.Env[Array, Any]):
    """Twenty fair games, each of which pays a standard normal number. The observation means nothing."""

    observation_space = gym.spaces.Box(-1, 1, (4,))
    action_space = gym.spaces.Discrete(20)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Array, dict[str, Any]]:
        super().reset(seed=seed)
        return self._observe(), {}

    def step(self, action: int) -> tuple[Array, float, bool, bool, dict[str, Any]]:
        return self._observe(), self.np_random.normal(), False, False, {}

    def _observe(self) -> Array:
        return self.np_random.uniform(-1, 1, 4).astype(np.float32)
