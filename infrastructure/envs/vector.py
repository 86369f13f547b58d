"""Several copies of an environment, stepped together."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol, cast

import numpy as np
from gymnasium.spaces import Box
from gymnasium.vector import AutoresetMode, SyncVectorEnv

from infrastructure.agent import Array
from infrastructure.envs.making import Env
from infrastructure.envs.spaces import Spaces


class EnvStep(NamedTuple):
    """The result of one step in N environments. An environment whose episode ended is already reset."""

    next_obs: Array  # What the step reached, before any reset.
    rewards: Array
    terminated: Array
    truncated: Array
    obs: Array  # What to act on next, after any reset.


class Envs(Protocol):
    """N environments. The loops know nothing else, so a batched or multi-agent task needs only this."""

    num_envs: int
    spaces: Spaces

    def reset(self, seeds: Sequence[int] | None = None) -> Array: ...

    def step(self, actions: Array) -> EnvStep: ...

    def close(self) -> None: ...


class GymEnvs:
    """`Envs` made of Gymnasium environments."""

    def __init__(self, make: Callable[[], Env], num_envs: int) -> None:
        # Gymnasium's default resets on the next step, which adds a false transition to each episode.
        self._envs = SyncVectorEnv([make] * num_envs, copy=False, autoreset_mode=AutoresetMode.SAME_STEP)
        self.num_envs = num_envs
        self.spaces = Spaces(
            cast(Box, self._envs.single_observation_space), cast(Box, self._envs.single_action_space)
        )

    def reset(self, seeds: Sequence[int] | None = None) -> Array:
        obs, _ = self._envs.reset(seed=None if seeds is None else list(seeds))
        return np.array(obs, dtype=self.spaces.obs_dtype)

    def step(self, actions: Array) -> EnvStep:
        shared_obs, rewards, terminated, truncated, info = self._envs.step(actions)
        next_obs = obs = np.array(shared_obs, dtype=self.spaces.obs_dtype)
        if "final_obs" in info:
            next_obs = obs.copy()
            for index in np.flatnonzero(terminated | truncated):
                next_obs[index] = info["final_obs"][index]
        return EnvStep(next_obs, rewards, terminated, truncated, obs)

    def close(self) -> None:
        self._envs.close()
