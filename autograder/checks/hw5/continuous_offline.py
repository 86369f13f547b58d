"""Probes of the two offline methods for continuous actions."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from numpy.random import RandomState

from autograder.checks.hw2.policy import make_policy
from autograder.checks.hw3.updates import ALONE, BATCH_FIELDS, GOES_ON, MIXED, ONE_ENDS, LinearCritics
from autograder.checks.inputs import draw, from_fields
from autograder.checks.stress import large, steep
from autograder.outcomes import SINGLE, TERMINATED
from autograder.probes import Case, Function, Inputs, Outputs, equation, probe
from autograder.updates import PlainSGD, effect_of, linear
from infrastructure.replay_buffer import Batch


@probe("hw5.td3_bc_loss", points=3, stress=[large("q", "policy_actions")])
def td3_bc_loss(function: Function, rng: RandomState) -> Iterator[Case]:
    mixed = np.append(draw(rng, 3), [1.2, -0.7])
    for about, q, actions, data, alpha in [
        ("two states", [1.0, 3.0], [[0.5], [0.0]], [[0.0], [1.0]], 2.5),
        ("negative values", [-1.0, -3.0], [[0.5], [0.0]], [[0.0], [1.0]], 2.5),
        ("small values", [0.002, 0.006], [[0.5], [0.0]], [[0.0], [1.0]], 0.01),
        ("α = 0", [1.0, 3.0], [[0.5], [0.0]], [[0.0], [1.0]], 0.0),
        ("one state", [-0.8], draw(rng, 1, 2), draw(rng, 1, 2), 0.6),
        ("a batch", mixed, draw(rng, 5, 3), draw(rng, 5, 3), 0.8),
    ]:
        args = {"q": q, "policy_actions": actions, "data_actions": data}
        tags = ("when a value is negative",) * bool(np.array(q).min() < 0)
        tags += ("when an action has several components",) * (np.array(actions).shape[1] > 1)
        yield equation(function, about, args, {"alpha": alpha}, grad=("q", "policy_actions"), tags=tags)


@probe("hw5.continuous_iql_update", points=5, stress=[steep("rewards")])
def continuous_iql_update(function: Function, rng: RandomState) -> Iterator[Case]:
    def call(given: Inputs) -> Outputs:
        from hw2_policy_gradient.critics.value_critic import ValueCritic
        from hw3_q_actor_critic.critics.q_networks import Critics
        from hw5_exploration.agents.continuous_iql_agent import ContinuousIQLAgent, ContinuousIQLConfig

        agent = ContinuousIQLAgent(
            make_policy(given["policy weight"], given["log_std"]),
            Critics(LinearCritics(given["critic weights"])),
            Critics(LinearCritics(given["target critic weights"])).requires_grad_(False),
            partial(PlainSGD, lr=given["lr"]),
            from_fields(ContinuousIQLConfig, given),
            v_net=ValueCritic(linear(given["v weight"])),
        )
        batch = Batch(**{name: given[name] for name in (*BATCH_FIELDS, "weights")})
        return effect_of(lambda: function(agent, batch), agent)

    for about, flags, count, cap in [
        ("one critic", GOES_ON, 1, 2.5),
        ("a terminated step", ONE_ENDS, 1, 2.5),
        ("two critics", GOES_ON, 2, 2.5),
        ("one step", ALONE, 2, 2.5),
        ("a batch, and three critics", MIXED, 3, 0.8),
    ]:
        size = len(flags)
        axes, joints = (1, 1) if size < 3 else (4, 2)
        inputs: Inputs = {name: draw(rng, size, axes, scale=0.5) for name in ("obs", "next_obs")}
        inputs |= {"actions": draw(rng, size, joints, scale=0.5), "rewards": draw(rng, size)}
        inputs |= {"terminated": np.array(flags), "discounts": np.round(rng.uniform(0.4, 0.9, size), 1)}
        inputs |= {"weights": np.round(np.linspace(0.3, 0.9, size), 2)}  # They must have no effect.
        inputs |= {
            "policy weight": draw(rng, joints, axes, scale=0.5),
            "log_std": np.array([0.3, -0.2][:joints]),
        }
        inputs |= {f"{name} weights": draw(rng, count, axes + joints) for name in ("critic", "target critic")}
        inputs |= {"v weight": draw(rng, 1, axes, scale=0.7)}
        inputs |= {"lr": 0.2, "tau": 0.3, "temperature": 0.8, "max_weight": cap, "expectile": 0.8}
        tags = (TERMINATED,) * any(flags) + (SINGLE,) * (size == 1) + ("with several critics",) * (count > 1)
        tags += ("when an action has several components",) * (joints > 1)
        yield Case(about=f"{about}; linear networks, and SGD", inputs=inputs, call=call, tags=tags, size=size)
