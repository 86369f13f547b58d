"""The steps and the tiny networks that this homework's probes share."""

from typing import Any

import numpy as np
from numpy.random import RandomState
from torch import Tensor, nn

from autograder.checks.inputs import draw
from autograder.outcomes import SINGLE, TERMINATED
from autograder.probes import Inputs

FIELDS = ("obs", "actions", "next_obs", "terminated")
GOES_ON, ONE_ENDS, ALONE = [False, False], [True, False], [False]
MIXED = [False, True, False, False, True]


class Square(nn.Module):
    """(w · x)² / 2 + w · x: the simplest network whose slope depends on its input. `[B, F]` gives `[B]`."""

    def __init__(self, weight: Tensor) -> None:
        super().__init__()
        self.weight = nn.Parameter(weight.detach().clone())

    def forward(self, inputs: Tensor) -> Tensor:
        sums = inputs @ self.weight
        return sums.square() / 2 + sums


def draw_steps(rng: RandomState, terminated: list[bool], *, owner: str = "") -> Inputs:
    size = len(terminated)
    width = 1 if size == 2 else 3
    columns = (
        draw(rng, size, width),
        draw(rng, size, min(width, 2)),
        draw(rng, size, width),
        np.array(terminated),
    )
    return {owner + name: column for name, column in zip(FIELDS, columns, strict=True)}


def steps_of(given: Inputs, *, owner: str = "") -> Any:
    from hw6_inverse_rl.steps import Steps

    return Steps(*(given[owner + name] for name in FIELDS))


def tags_for(terminated: list[bool]) -> tuple[str, ...]:
    return (TERMINATED,) * any(terminated) + (SINGLE,) * (len(terminated) == 1)
