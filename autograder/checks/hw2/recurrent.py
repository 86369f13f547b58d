"""Probes of the recurrent agents."""

import dataclasses
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import torch
from numpy.random import RandomState
from torch import Tensor, nn

from autograder.checks.hw2.policy import make_policy
from autograder.checks.hw2.updates import CHOICE, ROLLOUT_FIELDS, rollout_case, rollout_of
from autograder.checks.inputs import draw, ends, from_fields
from autograder.checks.stress import large, steep
from autograder.probes import Case, Function, Inputs, Outputs, WrongType, equation, probe, tensor
from autograder.updates import PlainSGD, effect_of, linear
from infrastructure.exercises import Unsolved
from infrastructure.recurrence import reset_where
from infrastructure.rollout import Rollout

FIRST = "at an episode's first step"
CHOICES = 2


@probe("hw2.lstm_input", points=3, stress=[large("previous_rewards")])
def lstm_input(function: Function, rng: RandomState) -> Iterator[Case]:
    for about, encoded, actions, rewards, choices in [
        ("two environments", [[0.5], [-2.0]], [2, 0], [3.0, -1.0], 3),
        ("an episode's first step", [[0.5], [-2.0]], [-1, 2], [0.0, 0.5], 3),
        ("the last action is never taken", [[0.5], [-2.0]], [1, 0], [3.0, -1.0], 3),
        ("one environment", draw(rng, 1, 2), [3], [-2.5], 4),
        ("every episode begins", draw(rng, 3, 4), [-1, -1, -1], [0.0, 0.0, 0.0], 2),
        ("a batch", draw(rng, 5, 2), [3, -1, 0, 1, 3], draw(rng, 5, scale=2) * [1, 0, 1, 1, 1], 4),
    ]:
        args = {"encoded": encoded, "previous_actions": actions, "previous_rewards": rewards}
        tags = (FIRST,) * (-1 in actions)
        yield equation(function, about, args, {"num_actions": choices}, grad=("encoded",), tags=tags)


@probe("hw2.a2c_lstm_update", points=6, stress=[steep("rewards")])
def a2c_lstm_update(function: Function, rng: RandomState) -> Iterator[Case]:
    def call(given: Inputs) -> Outputs:
        from hw2_policy_gradient.agents.a2c_lstm_agent import A2CLSTMAgent, A2CLSTMConfig

        agent = build_agent(A2CLSTMAgent, A2CLSTMConfig, given)
        return effect_of(lambda: function(agent, _as_acted(agent, given)), agent)

    for about, columns in ROLLOUTS:
        yield _recurrent_case(rng, call, about, columns, {})


@probe("hw2.sequence_minibatches", points=4)
def sequence_minibatches(function: Function, rng: RandomState) -> Iterator[Case]:
    def call(given: Inputs) -> Outputs:
        dicts: Inputs = {
            field: {name.split()[1]: value for name, value in given.items() if name.startswith(f"{field} ")}
            for field in ("state", "extras")
        }
        rollout = dataclasses.replace(rollout_of(given), **dicts)
        returned = function(rollout, given["order"], size=given["size"])
        batches: list[Any] = list(returned) if isinstance(returned, list | tuple | Iterator) else [None]
        if not all(isinstance(batch, Rollout) for batch in batches):
            raise WrongType(returned, "a list of rollouts")
        outputs: Outputs = {"number of minibatches": len(batches)}
        for number, batch in enumerate(batches):
            outputs[f"entries in the state and extras of minibatch {number}"] = [
                len(batch.state),
                len(batch.extras),
            ]
            fields = {name: getattr(batch, name) for name in (*ROLLOUT_FIELDS, "valid")}
            for name, value in (fields | batch.state | batch.extras).items():
                outputs[f"{name} of minibatch {number}"] = tensor(value)
        return outputs

    uneven = ("when the last minibatch is smaller",)
    for about, columns, order, size, tags in [
        ("one sequence each", ("X.", ".|"), [1, 0], 1, ()),
        ("a smaller last minibatch", ("X.", ".|", "|X"), [2, 0, 1], 2, uneven),
        ("a size above N", (".X.", "|.."), [1, 0], 4, uneven),
        ("four sequences", ("X..", ".|.", "..X", "|X."), [3, 1, 0, 2], 2, ()),
    ]:
        flags = ends(*columns)
        shape = flags["terminated"].shape
        inputs = {
            "obs": draw(rng, *shape, 1),
            "actions": np.arange(np.prod(shape)).reshape(shape),
            "rewards": draw(rng, *shape),
            "next_obs": draw(rng, *shape, 1),
            **flags,
            "valid": ~flags["truncated"][::-1],
            "state hidden": draw(rng, *shape, 1),
            "state reward": draw(rng, *shape),
            "extras targets": draw(rng, *shape),
            "order": np.array(order),
            "size": size,
        }
        yield Case(about=about, inputs=inputs, call=call, size=int(np.prod(shape)), tags=tags)


@probe("hw2.ppo_lstm_update", points=7, stress=[steep("rewards")])
def ppo_lstm_update(function: Function, rng: RandomState) -> Iterator[Case]:
    def call(given: Inputs) -> Outputs:
        from hw2_policy_gradient.agents.ppo_lstm_agent import PPOLSTMAgent, PPOLSTMConfig

        agent = build_agent(PPOLSTMAgent, PPOLSTMConfig, given)
        agent.orders = lambda count: list(given["orders"])
        one_step = len(given["orders"]) == 1
        return effect_of(lambda: function(agent, _as_acted(agent, given)), agent, one_step=one_step)

    for about, columns in [("two steps", ("..",)), *ROLLOUTS[2:]]:
        one = {"clip": 0.1, "orders": np.arange(len(columns))[None], "epochs": 1, "minibatch_sequences": 3}
        yield _recurrent_case(rng, call, f"{about}, in one minibatch", columns, one)
    own = {"orders": np.array([[2, 0, 1], [1, 2, 0]]), "epochs": 2, "minibatch_sequences": 2}
    own |= {"lr": 0.9, "clip": 0.03}  # An LSTM's outputs are small, so the ratios move slowly.
    several = ("with several minibatches",)
    yield _recurrent_case(rng, call, "two epochs of minibatches", (".X..", "..|.", "...."), own, several)


ROLLOUTS = [
    ("one step", (".",)),
    ("an episode that goes on", ("...",)),
    ("a terminated episode", (".X.",)),
    ("a time limit", (".|.",)),
    ("two environments", (".X..|", "..|..")),
]


def _recurrent_case(
    rng: RandomState,
    call: Function,
    about: str,
    columns: tuple[str, ...],
    settings: Inputs,
    tags: tuple[str, ...] = (),
) -> Case:
    """A rollout that begins in the middle of its episodes, and an LSTM between the linear networks."""
    count = len(columns)
    units = 1 if count == 1 else 3
    settings = {"lr": 0.6, "value_coef": 0.4, "lam": 0.6, "entropy_coef": 0.3, **settings}
    case = rollout_case(rng, call, about, columns, CHOICE, settings, tags)
    own = {
        "first hidden": draw(rng, count, units, scale=0.6),
        "first cell": draw(rng, count, units),
        "first action": rng.randint(CHOICES, size=count),
        "first reward": draw(rng, count),
        "encoder weight": draw(rng, 1, case.inputs["obs"].shape[-1]),
        "LSTM input weight": draw(rng, 4 * units, 1 + CHOICES + 1, scale=0.7),
        "LSTM hidden weight": draw(rng, 4 * units, units, scale=0.7),
        "policy weight": draw(rng, CHOICES, units),
        "critic weight": draw(rng, 1, units),
    }
    return dataclasses.replace(case, inputs=case.inputs | own, about=f"{about}; a small LSTM, and SGD")


def build_agent(agent_class: Any, config_class: Any, given: Inputs) -> Any:
    from hw2_policy_gradient.critics.value_critic import ValueCritic
    from hw2_policy_gradient.policies.lstm_memory import LSTMMemory

    cell = nn.LSTMCell(given["LSTM input weight"].shape[1], given["first cell"].shape[1], bias=False)
    cell.load_state_dict({"weight_ih": given["LSTM input weight"], "weight_hh": given["LSTM hidden weight"]})
    memory = LSTMMemory(linear(given["encoder weight"]), cell, CHOICES)
    policy, critic = make_policy(given["policy weight"], None), ValueCritic(linear(given["critic weight"]))
    sgd = partial(PlainSGD, lr=given["lr"])
    return agent_class(memory, policy, critic, sgd, from_fields(config_class, given))


@torch.no_grad()
def _as_acted(agent: Any, given: Inputs) -> Rollout:
    """The rollout, with the states that acting with the present weights would have stored, as in training."""
    rollout = rollout_of(given)
    first: dict[str, Tensor] = {
        name: given[f"first {name}"] for name in ("hidden", "cell", "action", "reward")
    }
    try:
        _, after = agent.memory.unroll(rollout, first)
    except Unsolved:  # Go on to the update, so that it counts as not written if it is not.
        return dataclasses.replace(rollout, state={name: value[None] for name, value in first.items()})
    initial = agent.initial_state(rollout.rewards.shape[1])
    states = [first] + [
        reset_where(ended, {name: value[t] for name, value in after.items()}, initial)
        for t, ended in enumerate((rollout.terminated | rollout.truncated)[:-1])
    ]
    return dataclasses.replace(
        rollout, state={name: torch.stack([s[name] for s in states]) for name in first}
    )
