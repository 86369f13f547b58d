"""Probes of PQN's target and update."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from numpy.random import RandomState

from autograder.checks.hw2.updates import rollout_of
from autograder.checks.hw3.transitions import ranked
from autograder.checks.inputs import column, draw, ends, from_fields, streams, successors, tags_of
from autograder.checks.stress import large, steep
from autograder.outcomes import SINGLE
from autograder.probes import Case, Function, Inputs, Outputs, equation, probe
from autograder.updates import PlainSGD, effect_of, linear

SEVERAL_ENVS = "with several environments"


@probe("hw3.q_lambda", points=6, stress=[large("rewards", "next_q")])
def q_lambda(function: Function, rng: RandomState) -> Iterator[Case]:
    def case(about: str, args: Inputs, flags: Inputs, gamma: float, lam: float, *tags: str) -> Case:
        settings = flags | {"gamma": gamma, "lam": lam}
        return equation(function, about, args, settings, grad=tuple(args), tags=tags + tags_of(flags))

    on_paper = {"rewards": column(1, 2, 4), "next_q": np.array([[[-1.0, -3.0]], [[2.0, 6.0]], [[8.0, 5.0]]])}
    for about, numbers, flags in streams(rng):
        steps, envs = flags["terminated"].shape
        if envs == 1:
            yield case(about, on_paper, flags, 0.5, 0.8)
        else:
            next_q = ranked(rng, steps * envs, 5).reshape(steps, envs, 5)
            yield case(
                about, {"rewards": numbers["rewards"], "next_q": next_q}, flags, 0.9, 0.7, SEVERAL_ENVS
            )
    for gamma, lam in [(1.0, 1.0), (0.5, 0.0), (0.0, 0.5)]:
        yield case(
            "the end of a range", on_paper, ends("..."), gamma, lam, "when a setting is exactly 0 or 1"
        )


@probe("hw3.pqn_update", points=8, stress=[steep("rewards")])
def pqn_update(function: Function, rng: RandomState) -> Iterator[Case]:
    def call(given: Inputs) -> Outputs:
        from hw3_q_actor_critic.agents.pqn_agent import PQNAgent, PQNConfig

        sgd = partial(PlainSGD, lr=given["lr"])
        agent: Any = PQNAgent(linear(given["q weight"]), sgd, from_fields(PQNConfig, given))
        rollout, planned = rollout_of(given), given["minibatches"]
        agent.minibatches = lambda count: (rows[rows < count] for rows in planned)
        return effect_of(lambda: function(agent, rollout), agent, one_step=len(planned) == 1)

    for about, columns, size in [
        ("an episode that goes on", ("...",), None),
        ("a terminated episode", (".X.",), None),
        ("a time limit", (".|.",), None),
        ("one step", (".",), None),
        ("two environments", (".X..|", "..|.."), None),
        ("two epochs of minibatches", ("....",), 2),
        ("two epochs of minibatches", (".X...X", "..|..."), 4),
    ]:
        flags = ends(*columns)
        shape, count = flags["terminated"].shape, flags["terminated"].size
        choices, obs_size, scale = (2, 1, 1.0) if len(columns) == 1 else (3, 4, 0.5)
        obs = draw(rng, *shape, obs_size, scale=scale)
        shuffled = np.concatenate([rng.permutation(count), rng.permutation(count)])
        inputs = {
            "obs": obs,
            "actions": (1 + rng.permutation(count).reshape(shape)) % choices,
            "rewards": draw(rng, *shape),
            "next_obs": successors(rng, obs, flags, scale=scale),
            **flags,
            "q weight": ranked(rng, obs_size, choices).T.copy(),
            "minibatches": shuffled.reshape(-1, size) if size else np.arange(count)[None],
            **{"lr": 0.4, "gamma": 0.8, "lam": 0.6},
        }
        tags = tags_of(flags) + (SEVERAL_ENVS,) * (len(columns) > 1) + (SINGLE,) * (count == 1)
        tags += ("with several minibatches",) * bool(size)
        yield Case(
            about=f"{about}; a linear network, and SGD", inputs=inputs, call=call, tags=tags, size=count
        )
