"""Probes of homework 3's four updates."""

import itertools
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import torch
from numpy.random import RandomState
from torch import Tensor, nn

from autograder.checks.hw2.policy import make_policy
from autograder.checks.hw2.updates import CHOICE, NUMBER, NUMBERS, rollout_case, rollout_of
from autograder.checks.inputs import draw, from_fields
from autograder.checks.stress import certain, steep
from autograder.outcomes import SINGLE, TERMINATED
from autograder.probes import Case, Function, Inputs, Outputs, probe, tensor
from autograder.updates import PlainSGD, effect_of, linear
from infrastructure.agent import Array
from infrastructure.replay_buffer import Batch

BATCH_FIELDS = ("obs", "actions", "rewards", "next_obs", "terminated", "discounts")
GOES_ON, ONE_ENDS, ALONE, MIXED = (
    [False, False],
    [True, False],
    [False],
    [False, True, False, False, True, False, False],
)


def _transitions(rng: RandomState, terminated: list[bool], actions: Array) -> Inputs:
    size = len(terminated)
    obs_size, scale = (1, 1.0) if size < 3 else (4, 0.5)
    return {
        "obs": draw(rng, size, obs_size, scale=scale),
        "actions": actions,
        "rewards": draw(rng, size),
        "next_obs": draw(rng, size, obs_size, scale=scale),
        "terminated": np.array(terminated),
        "discounts": np.round(rng.uniform(0.4, 0.9, size), 1),
    }


def _case(about: str, inputs: Inputs, call: Function, *tags: str) -> Case:
    size = len(inputs["rewards"])
    tags += (TERMINATED,) * bool(inputs["terminated"].any()) + (SINGLE,) * (size == 1)
    return Case(about=f"{about}; linear networks, and SGD", inputs=inputs, call=call, tags=tags, size=size)


def _batch(given: Inputs, **others: Any) -> Batch:
    weights = given.get("weights", torch.ones_like(given["rewards"]))
    return Batch(**{name: given[name] for name in BATCH_FIELDS}, weights=weights, **others)


def _sgd(given: Inputs) -> Any:
    return partial(PlainSGD, lr=given["lr"])


@probe("hw3.dqn_update", points=14, stress=[steep("rewards", "huber_delta")])
def dqn_update(function: Function, rng: RandomState) -> Iterator[Case]:
    def call(given: Inputs) -> Outputs:
        from hw3_q_actor_critic.agents.dqn_agent import DQNAgent, DQNConfig

        networks = linear(given["q weight"]), linear(given["target weight"]).requires_grad_(False)
        agent = DQNAgent(*networks, _sgd(given), from_fields(DQNConfig, given))
        reported: list[Tensor] = []
        batch = _batch(given, report_errors=lambda errors: reported.append(tensor(errors).detach().abs()))
        effect = effect_of(lambda: function(agent, batch), agent, calls=2 * given["target_period"])
        return effect | {"size of the errors first reported": reported[0] if reported else torch.zeros(0)}

    for about, flags, double_q, period, weighted, delta in [
        ("two steps", GOES_ON, False, 1, False, 5.0),
        ("a terminated step", ONE_ENDS, False, 1, False, 5.0),
        ("double Q", GOES_ON, True, 1, False, 5.0),
        ("weights, and large errors", GOES_ON, False, 1, True, 0.2),
        ("a slower target network", GOES_ON, False, 2, False, 5.0),
        ("one step", ALONE, False, 1, False, 5.0),
        ("a batch", MIXED, False, 3, True, 0.6),
        ("a batch, with double Q", MIXED, True, 2, True, 0.6),
    ]:
        size, choices = len(flags), 2 if len(flags) < 3 else 3
        inputs = _transitions(rng, flags, (1 + np.arange(size)) % choices)
        weight = draw(rng, choices, inputs["obs"].shape[1])
        inputs |= {"weights": np.round(np.linspace(0.3, 1, size), 2)} if weighted else {}
        inputs |= {
            "q weight": weight,
            "target weight": np.round(np.roll(weight, 1, axis=0) + 0.3, 2),
            "lr": 0.4,
        }
        inputs |= {"double_q": double_q, "huber_delta": delta, "target_period": period, "tau": 0.3}
        tags = [f"when double_q is {'on' if double_q else 'off'}"]
        tags += ["when the weights are not all 1"] * weighted + ["when target_period is above 1"] * (
            period > 1
        )
        yield _case(about, inputs, call, *tags)


@probe("hw3.ac_update", points=12, stress=[steep("rewards"), certain])
def ac_update(function: Function, rng: RandomState) -> Iterator[Case]:
    def call(given: Inputs) -> Outputs:
        from hw2_policy_gradient.critics.value_critic import ValueCritic
        from hw3_q_actor_critic.agents.ac_agent import ACAgent, ACConfig

        networks = (
            make_policy(given["policy weight"], given.get("log_std")),
            ValueCritic(linear(given["critic weight"])),
        )
        agent, rollout = ACAgent(*networks, _sgd(given), from_fields(ACConfig, given)), rollout_of(given)
        return effect_of(lambda: function(agent, rollout), agent, one_step=given["critic_steps"] == 1)

    for about, columns, action, refreshes, steps in [
        ("an episode that goes on", ("...",), CHOICE, 1, 1),
        ("a terminated episode", (".X.",), CHOICE, 1, 1),
        ("a time limit", (".|.",), NUMBER, 1, 1),
        ("one step", (".",), NUMBER, 1, 1),
        ("several steps of the critic", ("...",), CHOICE, 2, 3),
        ("two environments, and one choice", (".X.", "..."), CHOICE, 1, 1),
        ("two environments", (".X..|", "..|.."), NUMBERS, 3, 2),
    ]:
        tags = ("when the critic takes several steps",) * (steps > 1)
        yield rollout_case(
            rng, call, about, columns, action, {"target_refreshes": refreshes, "critic_steps": steps}, tags
        )


class LinearCritics(nn.Module):
    """One row of `weight` for each critic. `coupling` makes an action's slope depend on the observation."""

    def __init__(self, weight: Tensor, *, coupling: float = 0.0) -> None:
        super().__init__()
        self.coupling = coupling
        self.weight = nn.Parameter(weight.clone())

    def forward(self, inputs: Tensor) -> Tensor:
        return (self.weight @ inputs.T + self.coupling * inputs[:, 0] * inputs[:, -1])[..., None]


def _control_inputs(rng: RandomState, flags: list[bool], count: int, *, outputs_per_action: int) -> Inputs:
    """Transitions with continuous actions, uneven bounds, and weights for a policy and `count` critics."""
    size = 1 if len(flags) < 3 else 3
    inputs = _transitions(rng, flags, np.round(draw(rng, len(flags), size, scale=0.5) + 0.3, 2))
    obs_size = inputs["obs"].shape[1]
    return (
        inputs
        | {
            "weights": np.round(np.linspace(0.3, 0.9, len(flags)), 2),  # They must have no effect.
            "low": np.array([-0.6, -1.0, -0.5][:size]),
            "high": np.array([2.0, 1.4, 1.1][:size]),
            "policy weight": draw(rng, outputs_per_action * size, obs_size, scale=0.5),
            "critic weights": draw(rng, count, obs_size + size, scale=0.7),
            "target critic weights": draw(rng, count, obs_size + size, scale=0.7),
            "critics' weight on obs × action": 0.5,
            "lr": 0.2,
            "tau": 0.3,
        }
    )


def _control_parts(given: Inputs) -> tuple[Any, Any, Any]:
    from hw3_q_actor_critic.critics.q_networks import Critics
    from hw3_q_actor_critic.policies.action_range import ActionRange

    critics, targets = (
        Critics(LinearCritics(given[f"{name} weights"], coupling=given["critics' weight on obs × action"]))
        for name in ("critic", "target critic")
    )
    return ActionRange(given["low"].clone(), given["high"].clone()), critics, targets.requires_grad_(False)


class NotingTemperature(nn.Module):
    """A fixed temperature that keeps what it is given."""

    def __init__(self, alpha: float) -> None:
        super().__init__()
        self.alpha = alpha
        self.given: list[Tensor] = []

    def update(self, log_probs: Tensor) -> None:
        self.given.append(tensor(log_probs).detach().clone())


@probe("hw3.sac_update", points=14, stress=[steep("rewards")])
def sac_update(function: Function, rng: RandomState) -> Iterator[Case]:
    def agent_of(given: Inputs) -> Any:
        from hw3_q_actor_critic.agents.sac_agent import SACAgent, SACConfig
        from hw3_q_actor_critic.policies.squashed_gaussian import SquashedGaussianPolicy

        bounds, critics, targets = _control_parts(given)
        policy: Any = SquashedGaussianPolicy(linear(given["policy weight"]), bounds)
        # The noise depends on the observation alone, so the number and order of the draws do not matter.
        policy.noise = lambda obs: 0.7 * torch.sin(5 * obs[:, :1] + torch.arange(len(bounds.scale)))
        temperature: Any = NotingTemperature(given["alpha"])
        return SACAgent(policy, critics, targets, temperature, _sgd(given), SACConfig(tau=given["tau"]))

    def call(given: Inputs) -> Outputs:
        agent, batch = agent_of(given), _batch(given)
        effect = effect_of(lambda: function(agent, batch), agent)
        first = agent.temperature.given[0] if agent.temperature.given else torch.zeros(0)
        return effect | {"log-probabilities first given to the temperature": first}

    def with_fresh_noise(given: Inputs) -> Outputs:
        agent, draws = agent_of(given), itertools.count()
        sample, drawn, valued = agent.policy.sample, list[Tensor](), list[Tensor]()

        def noting_sample(obs: Tensor) -> tuple[Tensor, Tensor]:
            actions, log_probs = sample(obs)
            drawn.append(log_probs)
            if actions.requires_grad:  # The actor's loss sends a gradient into the actions that it values.
                actions.register_hook(lambda _: valued.append(log_probs))
            return actions, log_probs

        agent.policy.noise = lambda obs: 0.7 * torch.sin(5 * obs[:, :1] + next(draws))
        agent.policy.sample = noting_sample
        function(agent, _batch(given))
        others = [own for own in drawn if not any(own is other for other in valued)]
        is_other = any(own.equal(other) for own in agent.temperature.given for other in others)
        return {"the temperature gets the log-probabilities of the valued actions": not is_other}

    for about, flags, count in [
        ("one critic", GOES_ON, 1),
        ("a terminated step", ONE_ENDS, 1),
        ("two critics", GOES_ON, 2),
        ("one step", ALONE, 2),
        ("a batch", MIXED, 2),
    ]:
        inputs = _control_inputs(rng, flags, count, outputs_per_action=2) | {"alpha": 0.4}
        yield _case(
            f"{about}, and noise 0.7 sin(5 obs)", inputs, call, *["with several critics"] * (count > 1)
        )
    yield Case(
        about="noise that differs from one draw to the next",
        inputs=_control_inputs(rng, GOES_ON, 1, outputs_per_action=2) | {"alpha": 0.4},
        call=with_fresh_noise,
        hint="It samples twice at `batch.obs`: the critics value one draw's actions, and the log-probabilities "
        "are another's. Each call of `sample` draws new noise.",
    )


@probe("hw3.td3_update", points=10, stress=[steep("rewards")])
def td3_update(function: Function, rng: RandomState) -> Iterator[Case]:
    def call(given: Inputs) -> Outputs:
        from hw3_q_actor_critic.agents.td3_agent import TD3Agent, TD3Config
        from hw3_q_actor_critic.policies.deterministic import DeterministicPolicy

        bounds, critics, targets = _control_parts(given)
        policy = DeterministicPolicy(linear(given["policy weight"]), bounds)
        target_policy = DeterministicPolicy(linear(given["target policy weight"]), bounds).requires_grad_(
            False
        )
        agent: Any = TD3Agent(
            policy, critics, target_policy, targets, _sgd(given), from_fields(TD3Config, given)
        )
        agent.noise_like = lambda actions: given["noise"].clone()
        batch = _batch(given)
        return effect_of(lambda: function(agent, batch), agent, calls=2 * given["policy_delay"])

    for about, flags, count, delay in [
        ("one critic", GOES_ON, 1, 1),
        ("a terminated step", ONE_ENDS, 1, 1),
        ("two critics", GOES_ON, 2, 1),
        ("a delayed policy", GOES_ON, 1, 2),
        ("one step", ALONE, 2, 1),
        ("a batch", MIXED, 2, 3),
    ]:
        inputs = _control_inputs(rng, flags, count, outputs_per_action=1)
        inputs["target policy weight"] = draw(rng, *inputs["policy weight"].shape, scale=0.5)
        inputs |= {"noise": draw(rng, *inputs["actions"].shape, scale=1.5), "policy_delay": delay}
        inputs |= {"smoothing_std": 0.3, "smoothing_clip": 0.4}
        tags = ["with several critics"] * (count > 1) + ["when policy_delay is above 1"] * (delay > 1)
        yield _case(about, inputs, call, *tags)
