"""Probes of the three offline methods."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import torch
from numpy.random import RandomState

from autograder.checks.hw2.policy import make_policy
from autograder.checks.hw3.updates import ALONE, BATCH_FIELDS, GOES_ON, MIXED, ONE_ENDS
from autograder.checks.inputs import draw, from_fields
from autograder.checks.stress import certain, large, steep
from autograder.outcomes import SINGLE, TERMINATED
from autograder.probes import Case, Function, Inputs, Outputs, equation, probe
from autograder.updates import PlainSGD, effect_of, linear
from infrastructure.replay_buffer import Batch

LARGE, CAPPED = "when a value is large", "when a weight is capped"


@probe("hw5.cql_penalty", points=9)
def cql_penalty(function: Function, rng: RandomState) -> Iterator[Case]:
    for about, q, actions, temperature, tags in [
        ("two states", [[1.0, 0.0, -1.0], [0.5, 2.0, 1.0]], [0, 2], 1.0, ()),
        ("a temperature", [[1.0, 0.0, -1.0], [0.5, 2.0, 1.0]], [0, 2], 0.5, ()),
        ("one state", draw(rng, 1, 3), [1], 2.0, ()),
        ("as many states as actions", draw(rng, 3, 3), [1, 2, 2], 0.7, ()),
        ("a batch", draw(rng, 5, 4), [3, 0, 1, 1, 2], 0.4, ()),
        ("large values", [[3.0, 1.0], [-4.0, -2.0], [1.0, 2.0]], [1, 0, 1], 0.01, (LARGE,)),
    ]:
        tags += ("when the temperature is not 1",) * (temperature != 1)
        args = {"q": q, "actions": actions}
        yield equation(function, about, args, {"temperature": temperature}, grad=("q",), tags=tags)


@probe("hw5.weighted_likelihood", points=8)
def weighted_likelihood(function: Function, rng: RandomState) -> Iterator[Case]:
    for about, advantages, temperature, cap, tags in [
        ("two actions", [1.0, -1.0], 1.0, 20.0, ()),
        ("a temperature", [1.0, -1.0], 2.0, 20.0, ()),
        ("the cap", [1.0, -1.0, 0.2], 0.5, 3.0, (CAPPED,)),
        ("one action", draw(rng, 1), 0.8, 20.0, ()),
        ("a batch", np.append(draw(rng, 5), 1.4), 0.6, 2.5, (CAPPED,)),
        ("large advantages", [3.0, -3.0], 0.01, 4.0, (CAPPED, LARGE)),
    ]:
        args = {"log_probs": -np.abs(draw(rng, np.size(np.array(advantages)))), "advantages": advantages}
        keywords = {"temperature": temperature, "max_weight": cap}
        tags += ("when the temperature is not 1",) * (temperature != 1)
        yield equation(function, about, args, keywords, grad=tuple(args), tags=tags)


def update_cases(rng: RandomState, call: Function, **settings: float) -> Iterator[Case]:
    for about, flags, cap in [
        ("two steps", GOES_ON, 9.0),
        ("a terminated step", ONE_ENDS, 9.0),
        ("one step", ALONE, 9.0),
        ("a batch", MIXED, 1.1),
    ]:
        size = len(flags)
        axes, choices, scale = (1, 2, 1.0) if size < 3 else (4, 3, 0.5)
        inputs: Inputs = {name: draw(rng, size, axes, scale=scale) for name in ("obs", "next_obs")}
        inputs |= {"actions": (1 + np.arange(size)) % choices, "rewards": draw(rng, size)}
        inputs |= {"terminated": np.array(flags), "discounts": np.round(rng.uniform(0.4, 0.9, size), 1)}
        inputs |= {
            f"{name} weight": draw(rng, choices, axes, scale=0.7) for name in ("policy", "q", "target")
        }
        inputs |= {"v weight": draw(rng, 1, axes, scale=0.7)} if "expectile" in settings else {}
        inputs |= {"lr": 0.2, "tau": 0.3, "temperature": 0.8, "max_weight": cap, **settings}
        tags = (TERMINATED,) * any(flags) + (SINGLE,) * (size == 1)
        yield Case(about=f"{about}; linear networks, and SGD", inputs=inputs, call=call, tags=tags, size=size)


def effect_on(
    function: Function, agent_class: Any, config_class: Any, given: Inputs, **others: Any
) -> Outputs:
    networks = linear(given["q weight"]), linear(given["target weight"]).requires_grad_(False)
    sgd, config = partial(PlainSGD, lr=given["lr"]), from_fields(config_class, given)
    agent = agent_class(make_policy(given["policy weight"], None), *networks, sgd, config, **others)
    batch = Batch(**{name: given[name] for name in BATCH_FIELDS}, weights=torch.ones_like(given["rewards"]))
    return effect_of(lambda: function(agent, batch), agent)


@probe("hw5.awac_update", points=12, stress=[steep("rewards"), certain])
def awac_update(function: Function, rng: RandomState) -> Iterator[Case]:
    def call(given: Inputs) -> Outputs:
        from hw5_exploration.agents.awac_agent import AWACAgent, AWACConfig

        return effect_on(function, AWACAgent, AWACConfig, given)

    return update_cases(rng, call)


@probe("hw5.expectile_loss", points=6, stress=[large("errors")])
def expectile_loss(function: Function, rng: RandomState) -> Iterator[Case]:
    for about, errors, expectile in [
        ("one error of each sign", [2.0, -1.0], 0.9),
        ("τ = 1/2", [2.0, -1.0], 0.5),
        ("an error of zero", [0.0, 0.5, -3.0], 0.7),
        ("one error", draw(rng, 1), 0.8),
        ("a batch, with τ below 1/2", np.append(draw(rng, 5), [0.4, -0.3]), 0.2),
    ]:
        tags = ("when τ is not 1/2",) * (expectile != 0.5)
        yield equation(
            function, about, {"errors": errors}, {"expectile": expectile}, grad=("errors",), tags=tags
        )


@probe("hw5.iql_update", points=12, stress=[steep("rewards"), certain])
def iql_update(function: Function, rng: RandomState) -> Iterator[Case]:
    def call(given: Inputs) -> Outputs:
        from hw2_policy_gradient.critics.value_critic import ValueCritic
        from hw5_exploration.agents.iql_agent import IQLAgent, IQLConfig

        return effect_on(function, IQLAgent, IQLConfig, given, v_net=ValueCritic(linear(given["v weight"])))

    return update_cases(rng, call, expectile=0.8)
