"""The two ways in which this homework adds to an agent without changing it: wrap it, or join its optimiser."""

from collections.abc import Iterable
from typing import Any, TypeVar

import torch
from torch import Tensor, nn

from infrastructure.agent import Agent, Array, Decision, State
from infrastructure.optimizers import Optimizer, OptimizerFactory

Experience = TypeVar("Experience")


class Wrapper(Agent[Experience]):
    """Acts just as its learner does. A subclass decides what the learner gets to learn from."""

    def __init__(self, learner: Agent[Any]) -> None:
        super().__init__()
        self.learner, self.period = learner, learner.period

    def initial_state(self, num_envs: int) -> State:
        return self.learner.initial_state(num_envs)

    def set_progress(self, progress: float) -> None:
        self.learner.set_progress(progress)

    def act(self, obs: Array, state: State, *, deterministic: bool = False) -> Decision:
        return self.learner.act(obs, state, deterministic=deterministic)

    def remember(self, state: State, rewards: Array) -> State:
        return self.learner.remember(state, rewards)


class JointOptimizer:
    """Just before each step, adds the gradient of another loss. So the step descends the sum of the two."""

    def __init__(self, optimizer: Optimizer, extra_loss: nn.Module) -> None:
        self.optimizer, self.extra_loss = optimizer, extra_loss

    def zero_grad(self, set_to_none: bool = True) -> None:
        self.optimizer.zero_grad(set_to_none)

    def step(self) -> None:
        with torch.enable_grad():
            loss: Tensor = self.extra_loss()
            if loss.requires_grad:  # It is a constant when all its terms are switched off.
                loss.backward()
        self.optimizer.step()


def joined(make_optimizer: OptimizerFactory, extra_loss: nn.Module) -> OptimizerFactory:
    """An agent that is built with this factory also minimises `extra_loss()`, and trains that module's weights."""

    def make(parameters: Iterable[nn.Parameter]) -> Optimizer:
        each_once = dict.fromkeys([*parameters, *extra_loss.parameters()])
        return JointOptimizer(make_optimizer(each_once), extra_loss)

    return make
