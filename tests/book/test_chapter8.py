"""The mathematics and the worked examples of chapter 8."""

import math
from itertools import combinations, product

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose

from autograder.staff.book.figures.chapter8 import (
    LEARNED_REWARDS,
    REFERENCE,
    TRUE_REWARDS,
    grpo_weight,
    optimum,
)
from hw2_policy_gradient.critics.value_critic import gae
from hw8_language_models.agents.dpo_agent import dpo_loss
from hw8_language_models.agents.grpo_agent import grpo_loss
from hw8_language_models.agents.reward_agent import preference_loss
from hw8_language_models.agents.sft_agent import sft_loss
from hw8_language_models.critics.advantages import group_advantages, token_rewards
from hw8_language_models.evaluation import best_of_n, pass_at_k
from tests.book.formulas import kl
from tests.book.quotations import row, section

pytestmark = pytest.mark.homework(8)
seeds = pytest.mark.parametrize("seed", range(3))

PRIME = np.array([0.5, 0.3, 0.2])  # yes; no; no 7×13
# Every response of up to three tokens, from a vocabulary of EOS, which is 0, and one word.
RESPONSES = torch.tensor([[0, 0, 0], [1, 0, 0], [1, 1, 0], [1, 1, 1]])
MASK = torch.arange(3) < torch.tensor([[1], [2], [3], [3]])


def tensor(values):
    return torch.tensor(values, dtype=torch.float64)


def says(heading, *phrases):
    text = section(8, heading)
    assert [phrase for phrase in phrases if phrase not in text] == []


def gradient(value, weights):
    return torch.autograd.grad(value, weights, retain_graph=True)[0]


class Model:
    """A random policy and reference over RESPONSES. Each has two logits for each of the three states."""

    def __init__(self, seed):
        rng = np.random.default_rng(seed)
        self.logits = tensor(rng.normal(size=(3, 2))).requires_grad_()
        self.ref_logits, self.rewards = tensor(rng.normal(size=(3, 2))), tensor(rng.normal(size=4))
        self.tokens, self.ref_tokens = (
            logits.log_softmax(dim=1)[range(3), RESPONSES] * MASK for logits in (self.logits, self.ref_logits)
        )
        self.log_probs, self.ref_log_probs = self.tokens.sum(dim=1), self.ref_tokens.sum(dim=1)
        self.probs = self.log_probs.exp()
        self.kl = self.probs @ (self.log_probs - self.ref_log_probs)

    def gradient(self, value):
        return gradient(value, self.logits)

    def mean_update(self, rewards, kind, size):
        """The mean of ψ A, over every possible group."""
        groups = torch.tensor(list(product(range(4), repeat=size)))
        terms = (self.log_probs[groups] * group_advantages(rewards[groups], kind=kind)).mean(dim=1)
        return self.gradient(self.probs.detach()[groups].prod(dim=1) @ terms)

    def mean_loss_gradient(self, advantages, *, beta=0.0, average="constant"):
        """The mean gradient of GRPO's loss at its first step, on a batch of one response."""
        columns = zip(self.tokens, self.tokens.detach(), self.ref_tokens, advantages, MASK, strict=True)
        options = {"clip_low": 0.2, "clip_high": 0.2, "beta": beta, "average": average}
        losses = [
            grpo_loss(*(x[None] for x in inputs), mask=mask[None], **options) for *inputs, mask in columns
        ]
        return self.gradient(self.probs.detach() @ torch.stack(losses))


def test_the_tree_the_cache_and_the_sft_loss():
    assert_allclose([0.5, 0.5 * 0.6, 0.5 * 0.4], PRIME)
    assert Model(0).probs.sum().item() == pytest.approx(1)
    uncached = sum(10 + written for written in range(100))
    says("A language model as a policy", f"$10+99={10 + 99}$ positions", f"dots+{10 + 99}={uncached}$")
    loss = sft_loss(tensor([[0.5, 0.4, 1]]).log(), mask=torch.ones(1, 3, dtype=torch.bool))
    says("Supervised fine-tuning", f"/3={loss:.2f}$")


@pytest.mark.parametrize(("p", "k"), [(0.1, 2), (0.6, 3), (0.3, 5)])
def test_pass_at_k_is_unbiased_and_the_tempting_formula_is_too_low(p, k):
    counts = np.arange(6)
    chances = np.array([math.comb(5, c) * p**c * (1 - p) ** (5 - c) for c in counts])
    estimates = [pass_at_k(torch.arange(5)[None] < c, k=k) for c in range(6)]
    assert chances @ estimates == pytest.approx(1 - (1 - p) ** k)
    assert chances @ (1 - (1 - counts / 5) ** k) < 1 - (1 - p) ** k - 0.01


def test_the_examples_of_pass_at_k():
    says(
        "Measuring with pass@k",
        f"{math.comb(3, 2)} of the {math.comb(5, 2)} pairs fail",
        f"The estimate is {pass_at_k(torch.arange(5)[None] < 2, k=2):.2f}",
        f"formula gives {1 - (1 - 2 / 5) ** 2:.2f}",
        f"a pass@8 of {1 - 0.7**8:.2f}",
    )


@seeds
def test_rloo_is_unbiased_and_the_groups_mean_only_shrinks_it(seed):
    model = Model(seed)
    true = model.gradient(model.probs @ model.rewards)
    assert_allclose(model.mean_update(model.rewards, "rloo", 3), true)
    assert_allclose(model.mean_update(model.rewards, "dr_grpo", 3), 2 / 3 * true)


@seeds
def test_grpo_weights_a_prompt_as_the_figure_shows(seed):
    model, correct = Model(seed), tensor([0, 1, 0, 1])
    success = model.probs @ correct
    weight = grpo_weight(success.detach().numpy(), 4)
    assert_allclose(
        model.mean_update(correct, "grpo", 4), model.gradient(success) * tensor(weight), rtol=1e-3
    )


def test_large_groups_climb_the_arcsine():
    success = tensor([0.1, 0.5, 0.8]).requires_grad_()
    slopes = gradient(2 * success.sqrt().asin().sum(), success)
    assert_allclose(slopes, (success * (1 - success)).detach() ** -0.5)
    assert_allclose(grpo_weight(success.detach().numpy(), 500), slopes, rtol=0.01)
    says(
        "Baselines from a group", f"by {0.25**-0.5:.1f} when $p=0.5$, and by {(0.01 * 0.99) ** -0.5:.1f} when"
    )


def test_the_example_of_a_group():
    rloo, centred, grpo = (
        row(group_advantages(tensor([[1, 0, 0, 0]]), kind=kind)[0]) for kind in ("rloo", "dr_grpo", "grpo")
    )
    says("Baselines from a group", f"${rloo}$ from RLOO, and ${centred}$ from", f"GRPO gives ${grpo}$")


@seeds
def test_a_constant_weight_gives_the_policy_gradient_and_a_responses_mean_does_not(seed):
    model = Model(seed)
    advantages = model.rewards - 0.3
    assert_allclose(-3 * model.mean_loss_gradient(advantages), model.gradient(model.probs @ model.rewards))
    per_token = model.gradient(model.probs @ (advantages / MASK.sum(dim=1)))
    assert_allclose(-model.mean_loss_gradient(advantages, average="response"), per_token)


@pytest.mark.parametrize("average", ["response", "token", "constant"])
def test_the_table_of_weights(average):
    zeros, mask = torch.zeros(2, 8), torch.arange(8) < torch.tensor([[2], [6]])
    log_probs = zeros.clone().requires_grad_()
    options = {"mask": mask, "clip_low": 0.2, "clip_high": 0.2, "beta": 0.0, "average": average}
    short, long = -1 / gradient(grpo_loss(log_probs, zeros, zeros, torch.ones(2), **options), log_probs)[:, 0]
    table_row = section(8, "GRPO and the ways to average").split(f"| `{average}` |")[1].split(" | |")[0]
    assert f"| 1/{short:.0f}, 1/{long:.0f}" in table_row


@seeds
def test_both_estimates_sum_to_the_divergence_of_whole_responses(seed):
    model = Model(seed)
    k1 = model.tokens - model.ref_tokens
    for estimate in k1, (-k1).exp() - 1 + k1:
        assert (model.probs @ estimate.sum(dim=1)).item() == pytest.approx(model.kl.item())


@seeds
def test_k3_in_the_loss_follows_the_other_divergence_in_each_state(seed):
    model = Model(seed)
    visits = model.probs.detach() @ MASK.double()
    log_probs, ref_log_probs = model.logits.log_softmax(dim=1), model.ref_logits.log_softmax(dim=1)
    other_order = visits @ (ref_log_probs.exp() * (ref_log_probs - log_probs)).sum(dim=1)
    followed = 3 * model.mean_loss_gradient(torch.zeros(4), beta=1.0)
    assert_allclose(followed, model.gradient(other_order))
    assert not torch.allclose(followed, model.gradient(model.kl), rtol=0.01)


@seeds
def test_token_rewards_to_go_give_the_gradient_of_the_regularised_objective(seed):
    model = Model(seed)
    rewards = token_rewards(model.rewards, model.tokens.detach(), model.ref_tokens, mask=MASK, beta=0.4)
    objective = model.probs @ model.rewards - 0.4 * model.kl
    assert (model.probs @ rewards.sum(dim=1)).item() == pytest.approx(objective.item())
    to_go = rewards.flip(1).cumsum(dim=1).flip(1)
    surrogate = model.probs.detach() @ (model.tokens * to_go).sum(dim=1)
    assert_allclose(model.gradient(surrogate), model.gradient(objective))


def first_token(no):
    """The logit of `no`, the probabilities of `yes` and `no`, and k1 and k3 for each."""
    logit = tensor(no).logit().requires_grad_()
    probs = torch.stack([-logit, logit]).sigmoid()
    k1 = (probs / 0.5).log()
    return logit, probs, k1, 0.5 / probs - 1 + k1


def spread(probs, values):
    return (probs @ (values - probs @ values).square()).sqrt().item()


def test_the_example_of_the_estimates_and_their_gradients():
    logit, probs, k1, k3 = first_token(0.8)
    sampled = probs.detach()
    true = gradient(probs @ k1, logit)
    assert_allclose(gradient(sampled @ (probs.log() * k1.detach()), logit), true)
    assert_allclose(gradient(sampled @ (probs / sampled * k3), logit), true)
    assert_allclose(gradient(sampled @ k1, logit), 0, atol=1e-12)
    scores = torch.stack([gradient(log_prob, logit) for log_prob in probs.log()])
    weighted, u, (k1_yes, k1_no) = sampled * scores, 0.5 / sampled, k1.detach()
    says(
        "Staying near a reference",
        f"$k_1$ is ${row(k1.detach())}$ and $k_3$ is ${row(k3.detach())}$",
        f"the mean {sampled @ k3.detach():.2f}",
        f"are {spread(probs, k1):.2f} and {spread(probs, k3):.2f}",
        f"scores are ${row(scores, None)}$, or ${row(weighted)}$ when",
        f"$u$ is ${row(u, None)}$",
        f"reward gives ${weighted[1]:.2f}\\times({-k1_yes:.2f}+{k1_no:.2f})={true:.2f}$",
        f"loss gives ${weighted[1]:.2f}\\times({u[0]:g}-{u[1]:g})={gradient(sampled @ k3, logit):.2f}$",
    )


def test_near_the_reference_k3_pulls_as_the_divergence_does():
    logit, probs, k1, k3 = first_token(0.51)
    assert_allclose(gradient(probs.detach() @ k3, logit), gradient(probs @ k1, logit), rtol=1e-3)


def test_the_preference_loss():
    margins = tensor([-2, 0.5]).requires_grad_()
    loss = preference_loss(margins + 7, tensor([7, 7]))
    assert_allclose(2 * gradient(loss, margins), -(-margins.detach()).sigmoid())

    best = tensor(3.0).log().requires_grad_()
    least = preference_loss(best * tensor([1, 1, 1, 0]), best * tensor([0, 0, 0, 1]))
    assert_allclose(gradient(least, best), 0, atol=1e-12)
    says("Learning a reward from preferences", f"log3={best.item():.2f}$", f"its loss is {least.item():.2f}")


def test_the_example_of_ppo():
    old, reference = tensor([[0.8, 0.5, 1]]).log(), tensor([[0.5, 0.4, 1]]).log()
    rewards = token_rewards(tensor([2]), old, reference, mask=torch.ones(1, 3, dtype=torch.bool), beta=0.5).T
    values, last = tensor([[1.1], [1.5], [2]]), torch.tensor([[False], [False], [True]])
    ends = {"terminated": last, "truncated": torch.zeros_like(last)}
    errors, advantages = (gae(rewards, values, values.roll(-1), **ends, gamma=1.0, lam=lam) for lam in (0, 1))
    says(
        "PPO with per-token rewards",
        f"the rewards are ${row(rewards)}$",
        f"the TD errors are ${row(errors)}$",
        f"the advantages are ${row(advantages)}$",
    )


@seeds
def test_the_objective_is_a_constant_less_the_divergence_from_the_optimum(seed):
    rng = np.random.default_rng(seed)
    (policy, reference), rewards, beta = rng.dirichlet(np.ones(5), 2), rng.normal(size=5), 0.7
    best, log_z = optimum(reference, rewards, beta), np.log(reference @ np.exp(rewards / beta))
    assert_allclose(rewards, beta * np.log(best / reference) + beta * log_z)
    assert_allclose(policy @ rewards - beta * kl(policy, reference), beta * log_z - beta * kl(policy, best))


def test_the_examples_of_the_optimum():
    says("The KL-regularised optimum", *(f"to ${row(optimum(PRIME, [0, 1, 2], beta))}$" for beta in (1, 0.5)))


def test_the_example_and_the_bound_of_over_optimisation():
    betas = np.arange(500, 9, -1) / 100
    policies = np.array([optimum(REFERENCE, LEARNED_REWARDS, beta) for beta in betas])
    true, learned = policies @ TRUE_REWARDS, policies @ LEARNED_REWARDS
    assert (np.diff(learned) > 0).all()
    slack = np.abs(LEARNED_REWARDS - TRUE_REWARDS).max() * np.sqrt([2 * kl(p, REFERENCE) for p in policies])
    assert (true - REFERENCE @ TRUE_REWARDS >= learned - REFERENCE @ LEARNED_REWARDS - slack).all()
    says(
        "Over-optimisation",
        f"starts at {REFERENCE @ TRUE_REWARDS:.2f}, and peaks at {true.max():.2f}",
        f"when $\\beta={betas[true.argmax()]:.2f}$",
        f"the probability {policies[-1, 3]:.2f}, and the true reward is ${true[-1]:.2f}$",
    )


def pair_loss(log_probs, ref_log_probs, chosen, rejected, beta):
    """DPO's loss on one pair, from [responses, T] log-probabilities that are 0 on the padding."""
    sides = [values[[index]] for values in (log_probs, ref_log_probs) for index in (chosen, rejected)]
    mask = torch.ones_like(sides[0], dtype=torch.bool)
    return dpo_loss(*sides, chosen_mask=mask, rejected_mask=mask, beta=beta)


@seeds
def test_with_every_pair_judged_dpo_is_at_rest_at_the_optimum(seed):
    model = Model(seed)
    logits = (
        tensor(optimum(model.ref_log_probs.exp().numpy(), model.rewards.numpy(), 0.6)).log().requires_grad_()
    )
    loss = sum(
        (model.rewards[a] - model.rewards[b]).sigmoid()
        * pair_loss(logits.log_softmax(dim=0)[:, None], model.ref_log_probs[:, None], a, b, 0.6)
        for a, b in product(range(4), repeat=2)
    )
    assert_allclose(gradient(loss, logits), 0, atol=1e-12)


@seeds
def test_dpos_gradient_and_what_a_step_does_to_the_chosen_response(seed):
    model, beta, rate = Model(seed), 0.6, 1e-6
    chosen, rejected = (model.gradient(model.log_probs[index]) for index in (2, 1))
    implicit = beta * (model.log_probs.detach() - model.ref_log_probs)
    pull = beta * (implicit[1] - implicit[2]).sigmoid()
    slope = model.gradient(pair_loss(model.tokens, model.ref_tokens, 2, 1, beta))
    assert_allclose(slope, -pull * (chosen - rejected), atol=1e-12)
    assert_allclose(slope[0], 0, atol=1e-12)  # The pair shares its first token.

    after = (model.logits - rate * slope).log_softmax(dim=1)[range(3), RESPONSES[2]].sum()
    predicted = rate * pull * (chosen * (chosen - rejected)).sum()
    assert_allclose((after - model.log_probs[2]).item(), predicted, rtol=1e-4)


def test_the_example_of_likelihood_displacement():
    reference, theta = tensor(PRIME).log(), tensor([0, -1]).requires_grad_()
    start, end = (reference + theta[:, None] * tensor([0, 2, 1])).log_softmax(dim=1)
    before, after = (pair_loss(policy[:, None], reference[:, None], 2, 1, 1.0) for policy in (start, end))
    assert (gradient(before + after, theta) > 0).all()
    assert end[2] < start[2]
    says(
        "Direct preference optimisation",
        f"log2={before.item():.2f}$",
        f"fallen to {after.item():.2f}, and the probabilities are ${row(end.detach().exp())}$",
    )


def test_the_extensions():
    scores, rewards = np.random.default_rng(0).normal(size=(2, 6))
    winners = [max(subset, key=scores.__getitem__) for subset in combinations(range(6), 3)]
    estimate = best_of_n(tensor(scores)[None], tensor(rewards)[None], n=3)
    assert estimate == pytest.approx(rewards[winners].mean())
    best_of_three = np.diff(np.cumsum([0, *REFERENCE]) ** 3)
    assert (best_of_three <= 3 * REFERENCE).all()
    assert kl(best_of_three, REFERENCE) <= math.log(3)
    says(
        "Four extensions",
        f"multiply to {1.05**100:.1f}",
        f"which is {0.9**8 + 0.1**8:.2f} for",
        f"have {4096**2 // (2 * 8 * 4096)} times fewer",
    )


def test_the_answers():
    _, probs, k1, k3 = first_token(0.99)
    conditioned = optimum(PRIME, [0, 1, 1], 0.01)
    assert kl(conditioned, PRIME) == pytest.approx(math.log(2))
    says(
        "Check yourself",
        f"times0.6={0.55 * 0.6:.2f}$",
        f"\\pm{group_advantages(tensor([[5, 2]]), kind='grpo')[0, 0]:.2f}$",
        f"$k_3={k3[0].item():.1f}$, while $k_1={k1[0].item():.1f}$",
        f"are {spread(probs, k3):.2f} for $k_3$ and {spread(probs, k1):.2f} for $k_1$",
        f"gives ${row(conditioned, 1)}$",
    )
