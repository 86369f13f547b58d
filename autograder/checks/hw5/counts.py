"""Probes of the count-based bonus."""

from collections.abc import Iterator

import numpy as np
from numpy.random import RandomState

from autograder.outcomes import SINGLE
from autograder.probes import Case, Function, Inputs, Outputs, equation, probe, tensor

NEGATIVE = "when an observation is negative"


def codes_case(function: Function, about: str, args: Inputs, keywords: Inputs, *tags: str) -> Case:
    """Like `equation`, for a result that may not be floats."""
    inputs = {name: np.array(values) for name, values in args.items()} | keywords

    def call(given: Inputs) -> Outputs:
        codes = tensor(function(*(given[name] for name in args), **keywords))
        return {"result": codes, "its type is an integer or bool": not codes.is_floating_point()}

    size = len(inputs["obs"])
    return Case(about=about, inputs=inputs, call=call, size=size, tags=tags + (SINGLE,) * (size == 1))


@probe("hw5.discretize", points=4)
def discretize(function: Function, rng: RandomState) -> Iterator[Case]:
    yield codes_case(function, "positive numbers", {"obs": [[0.2], [0.9], [1.3]]}, {"width": 0.5})
    yield codes_case(function, "either side of 0", {"obs": [[-0.2], [0.2], [-0.9]]}, {"width": 0.5}, NEGATIVE)
    yield codes_case(function, "on the lines", {"obs": [[0.0], [0.5], [-1.0]]}, {"width": 0.5}, NEGATIVE)
    for size, axes, width in [(1, 3, 0.25), (5, 2, 0.3), (2, 4, 2.0)]:
        inside = rng.randint(-6, 7, (size, axes)) + rng.choice([0.2, 0.4, 0.7], (size, axes))
        args = {"obs": np.round(inside * width, 3)}
        yield codes_case(function, f"B = {size} and D = {axes}", args, {"width": width}, NEGATIVE)


@probe("hw5.simhash", points=5)
def simhash(function: Function, rng: RandomState) -> Iterator[Case]:
    planes = [[1.0, 0.0], [1.0, -1.0], [-2.0, 1.0]]
    yield codes_case(function, "two points", {"obs": [[2.0, 1.0], [-1.0, 0.5]], "planes": planes}, {})
    on_one = {"obs": [[1.0, 1.0], [0.0, 0.0]], "planes": planes}
    yield codes_case(function, "points on a plane", on_one, {}, "for a point on a plane")
    for size, axes, bits in [(1, 3, 4), (3, 3, 3), (5, 3, 7), (4, 1, 2)]:
        # An odd number of odd products is never zero, so no rounding can change a side.
        obs, normals = (rng.choice([-5, -3, -1, 1, 3, 5], (rows, axes)) / 4 for rows in (size, bits))
        yield codes_case(
            function, f"B = {size}, D = {axes} and K = {bits}", {"obs": obs, "planes": normals}, {}
        )


@probe("hw5.count_bonus", points=5)
def count_bonus(function: Function, rng: RandomState) -> Iterator[Case]:
    for about, counts, slots, tags in [
        ("two states", [3, 15, 8], [1, 0], ()),
        ("a state that is new", [3, 0, 8], [1, 2], ("for a state that is new",)),
        ("a state that comes twice", [3, 15, 8], [2, 0, 2], ("when a slot repeats",)),
        ("one state", rng.randint(1, 30, 4), [2], ()),
        ("a batch", rng.permutation(30)[:7], rng.randint(7, size=9), ("when a slot repeats",)),
    ]:
        yield equation(function, about, {"counts": counts, "slots": slots}, tags=tags, batch="slots")
