"""Probes of DAgger: collecting a trajectory, mixing two policies, and relabelling."""

import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.random import RandomState

from autograder.checks.inputs import CONTINUOUS, DISCRETE, draw
from autograder.outcomes import SINGLE, TERMINATED, TRUNCATED
from autograder.probes import Case, Function, Inputs, Outputs, WrongType, probe
from infrastructure.agent import Array
from infrastructure.datasets import Dataset


class Corridor:
    """It starts at the seed, each action moves it, and step t pays 10 t. It ends at step `length`."""

    def __init__(self, *, length: int, terminates: bool, truncates: bool, size: int = 1) -> None:
        self.length, self.flags, self.size = length, (terminates, truncates), size

    def reset(self, *, seed: int | None = None, options: object = None) -> tuple[Array, dict[str, Any]]:
        self.steps, self.obs = 0, (-50.0 if seed is None else seed) + np.arange(self.size, dtype=np.float32)
        return self.obs.copy(), {}

    def step(self, action: Array) -> tuple[Array, float, bool, bool, dict[str, Any]]:
        self.steps += 1
        self.obs = self.obs + np.sum(action)
        terminated, truncated = (flag and self.steps == self.length for flag in self.flags)
        overrun = self.steps >= self.length + 3  # So that a loop which misses the end still stops.
        return self.obs.copy(), 10.0 * self.steps, terminated or overrun, truncated or overrun, {}


def _arrays(result: object) -> Outputs:
    if not isinstance(result, Dataset):
        raise WrongType(result, "a Dataset")
    return result.arrays()


@probe("hw1.trajectory", points=12)
def trajectory(function: Function, rng: RandomState) -> Iterator[Case]:
    def call(given: Inputs) -> Outputs:
        calls = itertools.count(1)

        def policy(obs: Array) -> Array:
            """Like a random policy, it answers differently if it is asked again."""
            if given["is_discrete"]:
                return np.asarray((obs[..., 0] + next(calls)) % 3, dtype=np.int64)
            return obs + next(calls)

        flags = {"terminates": given["terminates"], "truncates": given["truncates"]}
        env = Corridor(length=given["episode length"], size=1 + given["is_discrete"], **flags)
        return _arrays(function(env, policy, max_steps=given["max_steps"], seed=given["seed"]))

    limited = "when max_steps stops it"
    for about, length, terminates, truncates, max_steps, tag in [
        ("the task ends", 3, True, False, 9, TERMINATED),
        ("the time limit is reached", 2, False, True, 9, TRUNCATED),
        ("max_steps comes first", 6, True, False, 3, limited),
        ("the task ends at max_steps", 3, True, False, 3, TERMINATED),
        ("both flags are set", 2, True, True, 9, TERMINATED),
        ("an episode of one step", 1, True, False, 4, TERMINATED),
        ("max_steps is 1", 4, False, True, 1, limited),
    ]:
        ending = {"episode length": length, "terminates": terminates, "truncates": truncates}
        inputs = {"seed": int(rng.randint(1, 6)), "max_steps": max_steps, **ending, "is_discrete": False}
        about += ". The first obs is the seed, the n-th action is obs + n, and next_obs is obs + action"
        yield Case(about=about, inputs=inputs, call=call, tags=(tag, CONTINUOUS))
    inputs = {"seed": 0, "max_steps": 9, "episode length": 4, "terminates": True, "truncates": False}
    tags = (TERMINATED, DISCRETE, "when the seed is 0")
    yield Case(about="discrete actions", inputs=inputs | {"is_discrete": True}, call=call, tags=tags)


@probe("hw1.mixture", points=6)
def mixture(function: Function, rng: RandomState) -> Iterator[Case]:
    def call(given: Inputs) -> Outputs:
        settings = {name: given[name] for name in ("decay", "round_number", "coin")}
        action = function(given["obs"].numpy(), lambda obs: obs - 10, lambda obs: obs + 10, **settings)
        if not isinstance(action, np.ndarray):
            raise WrongType(action, "an action, which is a NumPy array")
        return {"action": action}

    # For each schedule, coins just under β and just over it.
    for decay, round_number, coins in [
        (0.5, 2, (0.24, 0.26, 0.25, 0.1, 0.9)),
        (0.5, 0, (0.0, 0.99)),
        (0.8, 1, (0.79, 0.81)),
        (0.9, 3, (0.72, 0.74)),
        (0.0, 0, (0.7,)),
        (0.0, 1, (0.0, 0.3)),
        (1.0, 7, (0.99,)),
    ]:
        for coin in coins:
            inputs = {"obs": draw(rng, 2), "decay": decay, "round_number": round_number, "coin": coin}
            about = "the expert's action is obs + 10, and the learner's is obs − 10"
            yield Case(about=about, inputs=inputs, call=call, tags=("in round 0",) * (round_number == 0))


@probe("hw1.aggregate", points=10)
def aggregate(function: Function, rng: RandomState) -> Iterator[Case]:
    def steps(given: Inputs, name: str) -> Dataset:
        obs, actions = given[f"{name}.obs"].numpy(), given[f"{name}.actions"].numpy()
        rows = np.arange(len(obs))
        ends = {"terminated": rows == len(obs) - 1, "truncated": (rows == 0) & (len(obs) > 2)}
        return Dataset(obs=obs, actions=actions, rewards=obs[:, 0] + 1, next_obs=-obs, **ends)

    def call(given: Inputs) -> Outputs:
        def expert(obs: Array) -> Array:
            return np.asarray(obs).argmax(axis=-1) if given["is_discrete"] else 10 * np.asarray(obs)[..., :2]

        data, visited = steps(given, "data"), steps(given, "visited")
        before = [values.copy() for dataset in (data, visited) for values in dataset.arrays().values()]
        arrays = _arrays(function(data, visited, expert))
        after = [values for dataset in (data, visited) for values in dataset.arrays().values()]
        return arrays | {
            "actions are integers": arrays["actions"].dtype.kind == "i",
            "an input was changed": not all(map(np.array_equal, before, after)),
        }

    def case(about: str, arrays: list[Any], kind: str) -> Case:
        names = ("data.obs", "data.actions", "visited.obs", "visited.actions")
        inputs: Inputs = dict(zip(names, map(np.array, arrays), strict=True))
        tags = (kind,) + (SINGLE,) * (len(inputs["visited.obs"]) == 1)
        return Case(about=about, inputs=inputs | {"is_discrete": kind == DISCRETE}, call=call, tags=tags)

    tenfold = "the expert's action is 10 × obs, cut to two components"
    yield case(tenfold, [[[1.0]], [[7.0]], [[2.0], [3.0]], [[0.5], [-0.5]]], CONTINUOUS)
    for old, new in [(4, 5), (4, 1)]:
        yield case(
            tenfold, [draw(rng, old, 3), draw(rng, old, 2), draw(rng, new, 3), draw(rng, new, 2)], CONTINUOUS
        )
    choices = [[[0.0, 1.0, 2.0], [1.0, 3.0, 2.0]], [0, 1], np.eye(3)[[2, 0, 1, 1]], [0, 0, 2, 1]]
    yield case("the expert picks the largest component of obs", choices, DISCRETE)
