"""Optimisers with gradient clipping and a learning-rate schedule built in."""

import math
from collections.abc import Callable, Iterable
from typing import Literal, Protocol

import torch
from torch import Tensor, nn

Schedule = Literal["constant", "linear", "cosine"]

SCHEDULES: dict[Schedule, Callable[[float], float]] = {
    "constant": lambda progress: 1.0,
    "linear": lambda progress: 1 - progress,
    "cosine": lambda progress: (1 + math.cos(math.pi * progress)) / 2,
}


class Optimizer(Protocol):
    """What an update needs of an optimiser."""

    def zero_grad(self, set_to_none: bool = True) -> None: ...

    def step(self) -> None: ...


OptimizerFactory = Callable[[Iterable[nn.Parameter]], Optimizer]
"""Agents are handed one of these, so that training can give them Adam and a check plain SGD."""


class Optimizers:
    """The factory used in training. It keeps what it makes, to schedule it and to save it."""

    def __init__(
        self, *, lr: float, schedule: Schedule = "constant", max_grad_norm: float | None = None
    ) -> None:
        self.lr = self.initial_lr = lr
        self.schedule = SCHEDULES[schedule]
        self.max_grad_norm = max_grad_norm
        self.made: list[torch.optim.Optimizer] = []

    def __call__(self, parameters: Iterable[nn.Parameter]) -> Optimizer:
        """An Adam optimiser that clips these parameters' joint gradient before each step."""
        trained = list(parameters)
        optimizer = torch.optim.Adam(trained, lr=self.lr, eps=1e-5, fused=True)
        if (limit := self.max_grad_norm) is not None:

            def clip(*_: object) -> None:
                nn.utils.clip_grad_norm_(trained, limit, foreach=trained[0].is_cpu or None)

            optimizer.register_step_pre_hook(clip)
        self.made.append(optimizer)
        return optimizer

    def set_progress(self, progress: float) -> None:
        """Set the learning rate for this share of the run, from 0 to 1."""
        self.lr = self.initial_lr * self.schedule(progress)
        for optimizer in self.made:
            for group in optimizer.param_groups:
                group["lr"] = self.lr

    def state_dict(self) -> dict[str, Tensor]:
        """Adam's moments, under names such as `0.3.exp_avg`: optimiser, parameter, quantity."""
        return {
            f"{number}.{parameter}.{name}": value
            for number, optimizer in enumerate(self.made)
            for parameter, state in optimizer.state_dict()["state"].items()
            for name, value in state.items()
        }

    def load_state_dict(self, tensors: dict[str, Tensor]) -> None:
        states: list[dict[int, dict[str, Tensor]]] = [{} for _ in self.made]
        for key, value in tensors.items():
            number, parameter, name = key.split(".")
            states[int(number)].setdefault(int(parameter), {})[name] = value.clone()
        for optimizer, state in zip(self.made, states, strict=True):
            optimizer.load_state_dict({**optimizer.state_dict(), "state": state})
