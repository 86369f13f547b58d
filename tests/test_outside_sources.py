"""Agreement with material that is kept beside the repository. These tests are skipped where it is absent."""

import json

import pytest
import torch
from torch.distributions import Categorical

from autograder.references import load_references
from hw2_policy_gradient.agents.policy_gradient import discounted_returns, policy_gradient_loss, ppo_clip_loss
from hw2_policy_gradient.critics.value_critic import gae
from hw2_policy_gradient.policies.mlp_policy import entropy_bonus, log_prob
from hw3_q_actor_critic.critics.targets import double_q_target, n_step_returns, td_target
from hw3_q_actor_critic.policies.squashed_gaussian import tanh_gaussian_log_prob
from infrastructure.errors import ROOT

SHARED = ROOT.parent / "shared"
pytestmark = pytest.mark.skipif(
    not (SHARED / "oracles/rlax.json").exists(), reason="no outside material here"
)


def rlax(formula):
    """RLax's inputs and outputs for a formula, with lists as tensors."""

    def tensors(values):
        return {
            name: torch.tensor(value) if isinstance(value, list) else value for name, value in values.items()
        }

    cases = json.loads((SHARED / "oracles/rlax.json").read_text(encoding="utf-8"))[formula]["cases"]
    assert cases
    return [(tensors(case["inputs"]), tensors(case["outputs"])) for case in cases]


def as_columns(inputs):
    return {name: value[:, None] if torch.is_tensor(value) else value for name, value in inputs.items()}


def agree(got, expected):
    torch.testing.assert_close(got, torch.as_tensor(expected), rtol=1e-4, atol=1e-5)


def test_returns_and_gae():
    for inputs, outputs in rlax("bootstrapped_returns"):
        del inputs["values"]
        agree(discounted_returns(**as_columns(inputs))[:, 0], outputs["returns"])
    for inputs, outputs in rlax("gae"):
        agree(gae(**as_columns(inputs))[:, 0], outputs["advantages"])


def test_policy_losses_and_their_gradients():
    for inputs, outputs in rlax("policy_gradient_loss"):
        policy = Categorical(logits=(logits := inputs["logits"].requires_grad_()))
        agree(
            loss := policy_gradient_loss(log_prob(policy, inputs["actions"]), inputs["advantages"]),
            outputs["loss"],
        )
        agree(entropy_bonus(policy), outputs["entropy"])
        agree(torch.autograd.grad(loss, logits)[0], outputs["grad_logits"])
    for inputs, outputs in rlax("ppo_clip_loss"):
        log_ratio = inputs["log_ratio"].requires_grad_()
        loss = ppo_clip_loss(
            log_ratio, torch.zeros_like(log_ratio), inputs["advantages"], clip=inputs["clip"]
        )
        agree(loss, outputs["loss"])
        agree(torch.autograd.grad(loss, log_ratio)[0], outputs["grad_log_ratio"])


def test_n_step_returns():
    for inputs, outputs in rlax("n_step_returns"):
        del inputs["values"]
        agree(n_step_returns(**as_columns(inputs))[:, 0], outputs["returns"])


def test_q_targets():
    for inputs, outputs in rlax("q_td_errors"):
        q = inputs["q"].gather(1, inputs["actions"][:, None])[:, 0]
        rewards, online, target = inputs["rewards"], inputs["next_q_online"], inputs["next_q_target"]
        ends = {"terminated": inputs["terminated"], "gamma": inputs["gamma"]}
        agree(td_target(rewards, target, **ends) - q, outputs["single"])
        agree(double_q_target(rewards, online, target, **ends) - q, outputs["double"])


def test_the_squashed_gaussian():
    for inputs, outputs in rlax("tanh_gaussian_log_prob"):
        agree(tanh_gaussian_log_prob(**inputs), outputs["log_prob"])


TOPICS = {
    "epsilon_greedy",
    "dqn_target",
    "sac",
    "actor_critic",
    "prioritised_replay",
    "td3",
    "returns",
    "gae",
    "advantage_normalisation",
    "baseline",
    "pg_loss",
    "policy_distribution",
    "get_action",
    "a2c",
    "ppo",
}
OTHER_NAMES = {
    "actor-uses-one-critic": "only-first-critic",
    "value-target-from-stale-advantages": "critic-not-trained",
    "nstep-bootstrap-through-terminal": "bootstraps-after-termination",
}
NO_SUCH_CODE = {
    "no-random-warmup": "The warm-up is provided.",
    "redq-pair-drawn-with-replacement": "No subset of critics is drawn.",
    "tanh-correction-on-scaled-action": "The exercise never sees the bounds.",
    "per-total-omits-last-item": "The sum tree is provided.",
    "actor-ignores-lower-bound": "The stretching is provided.",
    "gae-terminal-uses-q-value": "GAE is given no Monte Carlo values.",
    "ppo-value-clip-takes-min": "The value loss is not clipped.",
    "ppo-value-clip-around-current": "The value loss is not clipped.",
}


def test_every_catalogued_mistake_that_applies_is_known():
    known = {mistake["name"] for reference in load_references().values() for mistake in reference.mistakes}
    catalogue = json.loads((SHARED / "mistakes.json").read_text(encoding="utf-8"))
    wanted = {OTHER_NAMES.get(m["name"], m["name"]) for m in catalogue if m["topic"] in TOPICS}
    assert wanted - known == NO_SUCH_CODE.keys()
