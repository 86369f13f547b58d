"""The settings of the off-policy loop, and its random warm-up."""

from __future__ import annotations

import copy
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import torch

from infrastructure.agent import Agent, Array, Decision, State
from infrastructure.collectors import FixedSteps
from infrastructure.config import Config, bounded
from infrastructure.envs import Spaces
from infrastructure.errors import CourseError
from infrastructure.replay_buffer import ReplayBuffer, Store

if TYPE_CHECKING:
    from infrastructure.rl_trainer import Trainer


@dataclass(frozen=True, kw_only=True)
class OffPolicyConfig(Config):
    # Transitions that the replay buffer keeps.
    buffer_size: int = bounded(1_000_000, low=1)
    # Steps taken with random actions, before learning starts.
    warm_up_steps: int = bounded(1000, low=0)
    # Steps in each environment between rounds of updates.
    rollout_steps: int = bounded(8, low=1)
    # Updates in each round.
    updates_per_round: int = bounded(16, low=1)
    # Transitions in each update.
    batch_size: int = bounded(128, low=1)

    def make_store(self, spaces: Spaces, device: torch.device) -> Store:
        return self.make_buffer(ReplayBuffer, spaces, device)

    def make_buffer(self, kind: type[ReplayBuffer], spaces: Spaces, device: torch.device) -> ReplayBuffer:
        """A buffer no larger than this run can fill."""
        if self.normalize_obs or self.normalize_rewards:
            raise CourseError(
                "A replay buffer would keep values scaled by stale statistics. Turn --normalize-* off."
            )
        capacity = min(self.buffer_size, self.total_steps + self.rollout_steps * self.num_envs)
        return kind(spaces, capacity=capacity, num_envs=self.num_envs, gamma=self.gamma, device=device)

    def train(self, trainer: Trainer) -> None:
        runner = trainer.make_runner(RandomAtFirst(trainer, steps=self.warm_up_steps))
        trainer.off_policy(
            FixedSteps(runner, torch.device("cpu"), steps=self.rollout_steps),
            warm_up_steps=self.warm_up_steps,
            updates=self.updates_per_round,
            batch_size=self.batch_size,
        )


class RandomAtFirst(Agent[Any]):
    """Takes random actions for a trainer's first steps, and leaves the rest to its agent."""

    def __init__(self, trainer: Trainer, *, steps: int) -> None:
        super().__init__()
        self.trainer, self.steps = trainer, steps
        self.space = copy.deepcopy(trainer.envs.spaces.actions)
        self.space.seed(trainer.seed + trainer.env_steps)

    def initial_state(self, num_envs: int) -> State:
        return self.trainer.agent.initial_state(num_envs)

    def remember(self, state: State, rewards: Array) -> State:
        return self.trainer.agent.remember(state, rewards)

    def act(self, obs: Array, state: State, *, deterministic: bool = False) -> Decision:
        if self.trainer.env_steps < self.steps:
            return Decision(np.array([self.space.sample() for _ in obs]), state)
        return self.trainer.agent.act(obs, state, deterministic=deterministic)
