"""Inputs that several probes use."""

import dataclasses
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.random import RandomState

from autograder.outcomes import TERMINATED, TRUNCATED
from autograder.probes import Inputs
from infrastructure.agent import Array

DISCRETE, CONTINUOUS = "for discrete actions", "for continuous actions"


def draw(rng: RandomState, *shape: int, scale: float = 1.0) -> Array:
    """Numbers of both signs, of order `scale`, none near zero, and short enough to copy onto paper."""
    return np.round(rng.choice([-1, 1], shape) * rng.uniform(0.2, 1.5, shape) * scale, 2)


def ends(*columns: str) -> Inputs:
    """`[T, N]` flags from a string for each environment: `.` goes on, `X` terminates, `|` is cut, `#` is both.

    Ends are placed and not drawn, since a random draw can leave out the very case that matters.
    """
    marks = np.array([list(column) for column in columns]).T
    return {"terminated": np.isin(marks, ["X", "#"]), "truncated": np.isin(marks, ["|", "#"])}


def from_fields(dataclass: Any, given: Inputs) -> Any:
    """A config or a batch, from those inputs that are named after its fields."""
    return dataclass(**{f.name: given[f.name] for f in dataclasses.fields(dataclass) if f.name in given})


def tags_of(flags: Inputs) -> tuple[str, ...]:
    return (TERMINATED,) * bool(flags["terminated"].any()) + (TRUNCATED,) * bool(flags["truncated"].any())


def successors(rng: RandomState, current: Array, flags: Inputs, *, scale: float = 1.0) -> Array:
    """What each step reached: the next row of `current`, except at an episode's end and at the last step."""
    reached = draw(rng, *current.shape, scale=scale)
    continues = ~(flags["terminated"] | flags["truncated"])[:-1]
    reached[:-1][continues] = current[1:][continues]
    return reached


def column(*values: float) -> Array:
    """A `[T, 1]` stream."""
    return np.array(values, dtype=float)[:, None]


def streams(rng: RandomState) -> Iterator[tuple[str, Inputs, Inputs]]:
    """Rollouts that end in every way: a description, then rewards, values and next values, then flags."""
    for about, rewards, values, next_values, marks in [
        ("one episode", (1, 2, 4), (2, -1, 3), (-1, 3, 0), "..X"),
        ("two episodes, the first terminated", (1, 2, 4), (2, -1, 3), (-1, 6, 0), ".XX"),
        ("two episodes, the first cut by a time limit", (1, 2, 4), (2, -1, 3), (-1, 6, 0), ".|X"),
        ("an episode that goes on after the rollout", (1, 2, 4), (2, -1, 3), (-1, 3, 8), "..."),
        ("a step that is both terminated and truncated", (1, 2, 4), (2, -1, 3), (-1, 6, 8), ".#X"),
        ("a time limit at the rollout's last step", (1, 2, 4), (2, -1, 3), (-1, 3, 8), "..|"),
    ]:
        numbers = {
            "rewards": column(*rewards),
            "values": column(*values),
            "next_values": column(*next_values),
        }
        yield about, numbers, ends(marks)
    for about, flags in [
        ("one step in four environments", ends(".", "X", "|", "#")),
        ("two environments", ends(".X.", "|..")),
        ("many episodes", ends("X..|...X.", "...X|....", "..#.....|")),
    ]:
        values_drawn = draw(rng, *flags["terminated"].shape)
        numbers = {"rewards": draw(rng, *values_drawn.shape), "values": values_drawn}
        yield about, numbers | {"next_values": successors(rng, values_drawn, flags)}, flags
