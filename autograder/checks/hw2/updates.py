"""Probes of homework 2's three updates."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import torch
from numpy.random import RandomState

from autograder.checks.hw2.policy import SEVERAL, make_policy
from autograder.checks.inputs import CONTINUOUS, DISCRETE, draw, ends, from_fields, successors, tags_of
from autograder.checks.stress import certain, steep
from autograder.outcomes import SINGLE
from autograder.probes import Case, Function, Inputs, Outputs, probe
from autograder.updates import PlainSGD, effect_of, linear
from infrastructure.rollout import Rollout

ROLLOUT_FIELDS = ("obs", "actions", "rewards", "next_obs", "terminated", "truncated")
# The shape of one action, and whether it is continuous.
CHOICE, CHOICES, NUMBER, NUMBERS = ((), False), ((2,), False), ((1,), True), ((3,), True)


def rollout_case(
    rng: RandomState,
    call: Function,
    about: str,
    columns: tuple[str, ...],
    action: tuple[tuple[int, ...], bool],
    settings: Inputs,
    tags: tuple[str, ...] = (),
) -> Case:
    """A rollout whose episodes end as `columns` say, and linear networks with no bias."""
    flags = ends(*columns)
    (shape, continuous), steps = action, flags["terminated"].shape
    obs_size = 1 if len(columns) == 1 else 4
    scale = 1 / obs_size**0.5
    obs = draw(rng, *steps, obs_size, scale=scale)
    inputs = {
        "obs": obs,
        "actions": draw(rng, *steps, *shape) if continuous else rng.randint(2, size=(*steps, *shape)),
        "rewards": draw(rng, *steps),
        "next_obs": successors(rng, obs, flags, scale=scale),
        **flags,
        "policy weight": draw(rng, *shape, *([] if continuous else [2]), obs_size, scale=0.5),
        **({"log_std": np.abs(draw(rng, *shape, scale=0.3)) + 0.2} if continuous else {}),
        "critic weight": draw(rng, 1, obs_size),
        **{"lr": 0.2, "gamma": 0.8, **settings},
    }
    size = flags["terminated"].size
    tags += (CONTINUOUS if continuous else DISCRETE, *tags_of(flags)) + (SEVERAL,) * (
        action in (CHOICES, NUMBERS)
    )
    tags += ("with several environments",) * (len(columns) > 1) + (SINGLE,) * (size == 1)
    about += "; linear networks, and SGD"
    return Case(about=about, inputs=inputs, call=call, tags=tags, size=int(np.sum(inputs.get("valid", size))))


def rollout_of(given: Inputs) -> Rollout:
    valid = given.get("valid", torch.ones_like(given["terminated"]))
    return Rollout(**{name: given[name] for name in ROLLOUT_FIELDS}, valid=valid)


settings_of = from_fields  # Its name in the first release, which an instructor's own probes may import.


def build_agent(agent_class: Any, config_class: Any, given: Inputs) -> tuple[Any, Rollout]:
    from hw2_policy_gradient.critics.value_critic import ValueCritic

    policy = make_policy(given["policy weight"], given.get("log_std"))
    critic = ValueCritic(linear(given["critic weight"]))
    sgd = partial(PlainSGD, lr=given["lr"])
    return agent_class(policy, critic, sgd, from_fields(config_class, given)), rollout_of(given)


@probe("hw2.reinforce_update", points=10, stress=[steep("rewards"), certain])
def reinforce_update(function: Function, rng: RandomState) -> Iterator[Case]:
    def call(given: Inputs) -> Outputs:
        from hw2_policy_gradient.agents.reinforce_agent import ReinforceAgent, ReinforceConfig

        agent, rollout = build_agent(ReinforceAgent, ReinforceConfig, given)
        return effect_of(lambda: function(agent, rollout), agent)

    padded = ("..X.|", "....X", ".|X..")
    for about, columns, action, reward_to_go, baseline, normalize in [
        ("one episode", (".X",), CHOICE, True, False, False),
        ("a baseline", (".X",), CHOICE, True, True, False),
        ("the whole episode's return", (".X",), CHOICE, False, False, False),
        ("normalised advantages", ("..X",), CHOICE, True, True, True),
        ("a time limit", (".|",), NUMBER, True, True, False),
        ("padding", (".X.",), CHOICE, True, True, False),
        ("one step", ("X",), NUMBER, True, True, False),
        ("three episodes", padded, NUMBERS, True, True, True),
        ("three episodes, each with one return", padded, CHOICES, False, True, False),
        ("three episodes and no baseline", padded, CHOICE, False, False, True),
    ]:
        flags = ends(*columns)
        ended = flags["terminated"] | flags["truncated"]
        valid = np.cumsum(ended, axis=0) - ended == 0
        switches = {"reward_to_go": reward_to_go, "baseline": baseline, "normalize_advantages": normalize}
        tags = tuple(f"when {name} is {'on' if on else 'off'}" for name, on in switches.items())
        tags += ("when there is padding",) * (not valid.all())
        yield rollout_case(
            rng, call, about, columns, action, {"valid": valid, "value_coef": 0.4, **switches}, tags
        )


ACTOR_CRITIC_ROLLOUTS = [
    ("an episode that goes on", ("...",), CHOICE),
    ("a terminated episode", (".X.",), CHOICE),
    ("a time limit", (".|.",), CHOICE),
    ("a Gaussian policy", ("...",), NUMBER),
    ("one step", (".",), NUMBER),
    ("two environments", (".X..|", "..|.."), NUMBERS),
    ("three environments", (".X..X", "..|..", "....."), CHOICES),
]


@probe("hw2.a2c_update", points=10, stress=[steep("rewards"), certain])
def a2c_update(function: Function, rng: RandomState) -> Iterator[Case]:
    def call(given: Inputs) -> Outputs:
        from hw2_policy_gradient.agents.a2c_agent import A2CAgent, A2CConfig

        agent, rollout = build_agent(A2CAgent, A2CConfig, given)
        return effect_of(lambda: function(agent, rollout), agent)

    for about, columns, action in ACTOR_CRITIC_ROLLOUTS:
        yield rollout_case(
            rng, call, about, columns, action, {"value_coef": 0.4, "lam": 0.6, "entropy_coef": 0.3}
        )


@probe("hw2.ppo_update", points=13, stress=[steep("rewards"), certain])
def ppo_update(function: Function, rng: RandomState) -> Iterator[Case]:
    def call(given: Inputs) -> Outputs:
        from hw2_policy_gradient.agents.ppo_agent import PPOAgent, PPOConfig

        agent, rollout = build_agent(PPOAgent, PPOConfig, given)
        planned = given["minibatches"]
        agent.minibatches = lambda count: (rows[rows < count] for rows in planned)
        return effect_of(lambda: function(agent, rollout), agent, one_step=len(planned) == 1)

    settings = {"value_coef": 0.4, "lam": 0.6, "entropy_coef": 0.3, "clip": 0.1}
    for about, columns, action in ACTOR_CRITIC_ROLLOUTS:
        everything = np.arange(len("".join(columns)))[None]
        yield rollout_case(
            rng, call, f"{about}, in one minibatch", columns, action, settings | {"minibatches": everything}
        )
    for columns, action, size, lr in [
        (("....",), CHOICE, 2, 0.9),
        ((".X..|", "..|.."), NUMBERS, 5, 0.2),
        ((".X..X", "..|..", "....."), CHOICES, 5, 0.6),
    ]:
        count = len("".join(columns))
        planned = np.concatenate([rng.permutation(count), rng.permutation(count)]).reshape(-1, size)
        own = settings | {"minibatches": planned, "lr": lr}
        yield rollout_case(
            rng, call, "two epochs of minibatches", columns, action, own, ("with several minibatches",)
        )
