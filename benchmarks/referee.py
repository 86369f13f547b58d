"""Times a run up to its first policy that reaches a return, whichever library trains it."""

import math
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from statistics import fmean
from typing import NamedTuple

import gymnasium as gym
import numpy as np
import torch

from infrastructure.agent import Array
from infrastructure.envs.making import make_raw
from infrastructure.seeds import evaluation_seeds

EPISODES = 20


class Result(NamedTuple):
    cpu_s: float
    steps: int
    best_return: float
    reached: bool


class Over(Exception):
    """Ends a run from inside its loop."""


@dataclass
class Referee:
    """Keeps the clock, which counts CPU seconds of training alone."""

    env_id: str
    target: float
    period: int
    seed: int
    most_seconds: float = math.inf
    seconds: float = 0.0
    steps: int = 0
    best: float = -math.inf

    def time(self, train: Callable[[], object]) -> Result:
        """`train` must call `look` between updates, and once more at its end."""
        self._since = time.process_time()
        with suppress(Over):
            train()
        return Result(self.seconds, self.steps, self.best, self.best >= self.target)

    def look(self, steps: int, act: Callable[[Array], Array], *, is_last: bool = False) -> None:
        is_due, self.steps = steps // self.period > self.steps // self.period, steps
        if is_due or is_last:
            self.seconds += time.process_time() - self._since
            self.best = max(self.best, self._mean_return(act))
            if self.best >= self.target or self.seconds >= self.most_seconds:
                raise Over
            self._since = time.process_time()

    def _mean_return(self, act: Callable[[Array], Array]) -> float:
        envs = gym.vector.SyncVectorEnv([lambda: make_raw(self.env_id)] * EPISODES)
        obs, _ = envs.reset(seed=list[int | None](evaluation_seeds(self.seed, EPISODES)))  # type: ignore[arg-type]
        totals, running = np.zeros(EPISODES), np.ones(EPISODES, dtype=bool)
        space = envs.single_action_space
        while running.any():
            with torch.no_grad(), torch.random.fork_rng(devices=[]):
                actions = act(obs)
            if isinstance(space, gym.spaces.Box):
                actions = actions.clip(space.low, space.high)
            obs, rewards, terminated, truncated, _ = envs.step(actions)
            totals += rewards * running
            running &= ~(terminated | truncated)
        envs.close()
        return fmean(totals)
