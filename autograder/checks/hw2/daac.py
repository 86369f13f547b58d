"""Probes of DAAC."""

import dataclasses
import itertools
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from numpy.random import RandomState
from torch import nn

from autograder.checks.hw2.updates import CHOICE, rollout_case, rollout_of
from autograder.checks.inputs import draw, from_fields
from autograder.checks.stress import steep
from autograder.outcomes import SINGLE
from autograder.probes import Case, Function, Inputs, Outputs, probe, tensor
from autograder.updates import PlainSGD, effect_of, linear

FEATURES, CHOICES = 2, 3
SEVERAL_STEPS = "with several minibatches"
SETTINGS = {"lr": 0.3, "clip": 0.1, "advantage_coef": 0.2, "entropy_coef": 0.3, "value_coef": 0.4}


def _weights(rng: RandomState, obs_size: int) -> Inputs:
    return {
        "encoder weight": draw(rng, FEATURES, obs_size, scale=0.8),
        "policy weight": draw(rng, CHOICES, FEATURES, scale=0.7),
        "advantage weight": draw(rng, 1, FEATURES + CHOICES, scale=0.7),
    }


def _policy(given: Inputs) -> Any:
    from hw2_policy_gradient.policies.advantage_policy import AdvantagePolicy

    encoder = nn.Sequential(linear(given["encoder weight"]), nn.Tanh())
    return AdvantagePolicy(
        encoder, linear(given["policy weight"]), linear(given["advantage weight"]), CHOICES
    )


def _agent(given: Inputs) -> Any:
    """Its minibatches are the planned ones: `given["minibatches"]` is [epochs, steps, rows]."""
    from hw2_policy_gradient.agents.daac_agent import DAACAgent, DAACConfig
    from hw2_policy_gradient.critics.value_critic import ValueCritic

    critic, sgd = ValueCritic(linear(given["critic weight"])), partial(PlainSGD, lr=given["lr"])
    agent: Any = DAACAgent(_policy(given), critic, sgd, from_fields(DAACConfig, given))
    agent.minibatches = lambda count, *, epochs: (
        rows[rows < count]
        for epoch in itertools.islice(itertools.cycle(given["minibatches"]), epochs)
        for rows in epoch
    )
    return agent


def _plan(rng: RandomState, count: int, *, steps: int) -> Inputs:
    if steps == 1:
        return {"minibatches": np.arange(count)[None, None]}
    return {"minibatches": np.stack([rng.permutation(count).reshape(steps, -1) for _ in range(3)])}


@probe("hw2.advantage_head", points=3)
def advantage_head(function: Function, rng: RandomState) -> Iterator[Case]:
    def call(given: Inputs) -> Outputs:
        policy = _policy(given)
        result = tensor(function(policy, given["obs"], given["actions"]))
        if result.requires_grad:
            result.square().sum().backward()
        gradients = {
            f"gradient of the squared results for {name}": 0 * weight if weight.grad is None else weight.grad
            for name, weight in policy.named_parameters()
        }
        return {"result": result} | gradients

    for about, actions, obs_size in [
        ("two samples", [2, 0], 1),
        ("the last action is never taken", [1, 0], 1),
        ("one sample", [2], 4),
        ("observations as wide as the features", [1, 2, 0], FEATURES),
        ("a batch", [1, 2, 0, 0, 2, 1, 2], 4),
    ]:
        size = len(actions)
        inputs = {"obs": draw(rng, size, obs_size), "actions": np.array(actions), **_weights(rng, obs_size)}
        about += "; the encoder is tanh of a linear layer, and both heads are linear"
        yield Case(about=about, inputs=inputs, call=call, size=size, tags=(SINGLE,) * (size == 1))


@probe("hw2.daac_policy_update", points=5, stress=[steep("advantages")])
def daac_policy_update(function: Function, rng: RandomState) -> Iterator[Case]:
    def call(given: Inputs) -> Outputs:
        agent, samples = _agent(given), [given[name] for name in ("obs", "actions", "advantages")]
        return effect_of(lambda: function(agent, *samples), agent, one_step=given["epochs"] == 1)

    for about, size, obs_size, steps in [
        ("one minibatch", 3, 1, 1),
        ("one sample", 1, 4, 1),
        ("two epochs of minibatches", 4, 1, 2),
        ("two epochs of larger minibatches", 15, 4, 3),
    ]:
        inputs = {
            "obs": draw(rng, size, obs_size, scale=obs_size**-0.5),
            "actions": rng.permutation(size) % CHOICES,
            "advantages": draw(rng, size) + 0.1,
            **_weights(rng, obs_size),
            "critic weight": draw(rng, 1, obs_size),
            **SETTINGS,
            **{"epochs": min(steps, 2), "value_epochs": 3},
            **_plan(rng, size, steps=steps),
        }
        tags = (SINGLE,) * (size == 1) + (SEVERAL_STEPS,) * (steps > 1)
        yield Case(about=f"{about}; tiny networks, and SGD", inputs=inputs, call=call, size=size, tags=tags)


@probe("hw2.daac_update", points=5, stress=[steep("rewards")])
def daac_update(function: Function, rng: RandomState) -> Iterator[Case]:
    def call(given: Inputs) -> Outputs:
        agent, rollout = _agent(given), rollout_of(given)
        calls, one_step = 2 * given["value_period"], given["value_epochs"] == 1
        return effect_of(lambda: function(agent, rollout), agent, calls=calls, one_step=one_step)

    for about, columns, steps, period in [
        ("an episode that goes on", ("...",), 1, 1),
        ("a terminated episode", (".X.",), 1, 1),
        ("a time limit", (".|.",), 1, 1),
        ("a critic that learns from every second rollout", ("...",), 1, 2),
        ("three epochs for the critic, and one for the policy", (".X..|", "..|.."), 2, 1),
    ]:
        settings = SETTINGS | {"lam": 0.6, "epochs": 1, "value_epochs": 2 * steps - 1, "value_period": period}
        settings |= _plan(rng, len("".join(columns)), steps=steps)
        tags = (SEVERAL_STEPS,) * (steps > 1) + ("when value_period is above 1",) * (period > 1)
        case = rollout_case(rng, call, about, columns, CHOICE, settings, tags)
        inputs = case.inputs | _weights(rng, case.inputs["obs"].shape[-1])
        yield dataclasses.replace(case, inputs=inputs, about=f"{about}; tiny networks, and SGD")
