"""Adds a term to an agent's loss without changing its `update`, by wrapping its optimiser.

Gradients accumulate: `a.backward()` and then `b.backward()` leave ∇a + ∇b = ∇(a + b) in `.grad`. So an optimiser that
calls `b.backward()` just before its step makes any update on the loss a into the same update on a + b.
"""

from collections.abc import Callable, Iterable
from typing import Any, TypeVar

import torch
from torch import Tensor, nn

from infrastructure.agent import Wrapper
from infrastructure.errors import CourseError
from infrastructure.optimizers import OptimizerFactory

__all__ = ["Experience", "JointOptimizer", "ReplacingOptimizer", "Wrapper", "joined", "require_joined"]

Experience = TypeVar("Experience")
"""What a learner's `update` takes, for a `Wrapper[Experience]` of your own that suits any learner."""


class JointOptimizer(torch.optim.Optimizer):
    """Adds the gradient of `extra_loss()` just before each step. Everything else goes to the wrapped optimiser."""

    def __init__(self, optimizer: torch.optim.Optimizer, extra_loss: nn.Module) -> None:
        self.optimizer, self.extra_loss = optimizer, extra_loss

    def step(self, closure: Callable[[], Any] | None = None) -> Any:
        with torch.enable_grad():
            loss = None if closure is None else closure()
            extra: Tensor = self.extra_loss()
            if extra.requires_grad:  # It is a constant when all its terms are switched off.
                extra.backward()
        self.optimizer.step()
        return loss

    def zero_grad(self, set_to_none: bool = True) -> None:
        self.optimizer.zero_grad(set_to_none)

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        self.optimizer.load_state_dict(state_dict)

    def __getattr__(self, name: str) -> Any:
        """`param_groups`, `state` and the hooks are the wrapped optimiser's own."""
        return getattr(self.optimizer, name)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.optimizer, self.extra_loss)


class ReplacingOptimizer(JointOptimizer):
    """Steps on `extra_loss()` alone: it first discards the gradient that the update has left."""

    def step(self, closure: Callable[[], Any] | None = None) -> Any:
        with torch.enable_grad():
            loss = None if closure is None else closure()
            self.zero_grad()
            self.extra_loss().backward(inputs=[own for group in self.param_groups for own in group["params"]])
        self.optimizer.step()
        return loss


def joined(make_optimizer: OptimizerFactory, extra_loss: nn.Module) -> OptimizerFactory:
    """Wrap an optimiser factory, so that its optimisers also minimise `extra_loss()` and train its parameters."""

    def make(parameters: Iterable[nn.Parameter]) -> torch.optim.Optimizer:
        return JointOptimizer(make_optimizer(_union(list(parameters), extra_loss.parameters())), extra_loss)

    return make


def require_joined(learner: nn.Module) -> None:
    """Refuse a learner that built its own optimiser, since that would silently drop the extra loss."""
    if not any(isinstance(value, JointOptimizer) for value in vars(learner).values()):
        raise CourseError(
            f"This preset adds a term to the loss through the optimiser, but your {type(learner).__name__} builds "
            "its own. Get it from make_optimizer instead."
        )


def _union(given: list[Any], extra: Iterable[nn.Parameter]) -> list[Any]:
    """Each parameter once. If `given` holds torch's parameter groups, the new parameters form one more group."""
    if not any(isinstance(item, dict) for item in given):
        return list(dict.fromkeys([*given, *extra]))
    for group in given:
        group["params"] = [group["params"]] if isinstance(group["params"], Tensor) else list(group["params"])
    grouped = {parameter for group in given for parameter in group["params"]}
    return [*given, {"params": [parameter for parameter in extra if parameter not in grouped]}]
