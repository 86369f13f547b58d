"""The mathematics and the worked examples of chapter 7."""

from dataclasses import replace
from fractions import Fraction
from itertools import count, product

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose

from hw7_multi_agent.critics.losses import team_target
from hw7_multi_agent.policies.moves import gumbel_softmax
from hw7_multi_agent.policies.sarnet import sarnet_attention, sarnet_memory
from hw7_multi_agent.presets import PRESETS
from infrastructure.recurrence import masked_unroll
from tests.book.formulas import slope, softmax
from tests.book.mdp import MDP
from tests.book.quotations import row, section
from tests.conftest import tuned

pytestmark = pytest.mark.homework(7)
seeds = pytest.mark.parametrize("seed", range(4))

PAYOFFS = np.array([[4, 0], [0, 2]])


def values_against(left):
    return PAYOFFS @ [left, 1 - left]


def game(seed):
    """An MDP over the joint actions of two agents, with the first one's reward, and a policy for each."""
    rng = np.random.default_rng([seed, 7])
    return MDP.random(seed, actions=6), rng.dirichlet(np.ones(2), 4), rng.dirichlet(np.ones(3), 4)


def joint(own, partner):
    return (own[:, :, None] * partner[:, None]).reshape(4, 6)


def averaged(table, partner):
    """A table over states and joint actions, averaged over the partner's action."""
    return np.einsum("sab...,sb->sa...", table.reshape(4, 2, 3, *table.shape[2:]), partner)


def seen_by_first(mdp, partner):
    return replace(mdp, p=averaged(mdp.p, partner), r=averaged(mdp.r, partner))


def score_gradient(mdp, policy, advantages):
    """E[Σ_t γ^t ∇ log π × advantage], for a table of logits."""
    scores = np.eye(policy.shape[1]) - policy[:, None]
    visits = mdp.state_distribution(policy) / (1 - mdp.gamma)
    return np.einsum("s,sa,sa,sak->sk", visits, policy, advantages, scores)


def numerical_gradient(objective, policy):
    return slope(lambda logits: objective(softmax(logits)), np.log(policy))


def first_entry_gradients(temperature):
    """Of a sample from two equal logits, at evenly spaced quantiles of the gap between their noises."""
    quantiles = (torch.arange(4000.0, dtype=torch.float64) + 0.5) / 4000
    noise = torch.stack([quantiles.logit(), 0 * quantiles], dim=1)
    logits = torch.zeros_like(noise, requires_grad=True)
    samples = gumbel_softmax(logits, noise, temperature=temperature, hard=True)
    return torch.autograd.grad(samples[:, 0].sum(), logits)[0][:, 0].numpy()


def example_attention(*heard):
    queries, keys = torch.tensor([[2.0, 0]] * 3), torch.tensor([[0.0, 1], [2, 0], [-1, 1]])
    weights = sarnet_attention(queries, keys, torch.ones(3, 2), hears=torch.tensor([heard] * 3))
    return keys @ queries[0] / 2**0.5, weights[0]


def test_the_problem_example():
    pooled, text = (900 * 0.1 + 100 * 0.9) / 1000, section(7, "The problem: a partner who changes")
    assert (
        f"frequency {pooled:.2f}, so your fitted values for left and right are ${row(values_against(pooled))}$"
        in text
    )
    assert f"present partner are ${row(values_against(0.9))}$" in text
    assert_allclose(*values_against(1 / 3))
    assert f"gives ${row(values_against(pooled))}$ again" in section(7, "MADDPG")


def test_markov_games_the_table_has_two_pure_equilibria():
    pairs = np.ndindex(2, 2)
    assert [(a, b) for a, b in pairs if PAYOFFS[a, b] == PAYOFFS[:, b].max() == PAYOFFS[a].max()] == [
        (0, 0),
        (1, 1),
    ]


@seeds
def test_markov_games_a_fixed_partner_makes_an_mdp_and_a_new_one_changes_it(seed):
    (mdp, own, partner), (_, _, later) = game(seed), game(seed + 10)
    assert_allclose(seen_by_first(mdp, partner).v(own), mdp.v(joint(own, partner)))
    assert np.abs(seen_by_first(mdp, partner).p - seen_by_first(mdp, later).p).max() > 0.05


@seeds
def test_independent_policy_gradients_are_unbiased(seed):
    mdp, own, partner = game(seed)
    alone, baseline = seen_by_first(mdp, partner), np.random.default_rng(seed).normal(size=(4, 1))
    exact = numerical_gradient(lambda policy: mdp.objective(joint(policy, partner)), own)
    assert_allclose(score_gradient(alone, own, alone.q(own) - baseline), exact, atol=1e-8)


@seeds
def test_independent_policy_gradients_add_up_under_shared_weights_and_rewards(seed):
    mdp = MDP.random(seed, actions=4)
    shared = game(seed)[1]

    def both(policy):
        return (policy[:, :, None] * policy[:, None]).reshape(4, 4)

    by_joint_action = score_gradient(mdp, both(shared), mdp.advantages(both(shared))).reshape(4, 2, 2)
    each_agents = by_joint_action.sum(axis=2), by_joint_action.sum(axis=1)
    assert_allclose(sum(each_agents), numerical_gradient(lambda p: mdp.objective(both(p)), shared), atol=1e-8)


@seeds
def test_independent_policy_gradients_leave_out_the_effect_on_anothers_return(seed):
    mdp, own, partner = game(seed)
    partners_mdp = replace(mdp, r=MDP.random(seed + 10, actions=6).r)
    views = [seen_by_first(each, partner) for each in (mdp, partners_mdp)]
    selfish, left_out = (score_gradient(view, own, view.q(own)) for view in views)
    exact = numerical_gradient(
        lambda policy: sum(each.objective(joint(policy, partner)) for each in (mdp, partners_mdp)), own
    )
    assert_allclose(selfish + left_out, exact, atol=1e-8)
    assert np.abs(left_out).max() > 1e-3


@pytest.mark.parametrize(("agents", "phrase"), [(2, "Two agents need"), (10, "ten agents need")])
def test_independent_policy_gradients_example(agents, phrase):
    presses = np.array(list(product((0, 1), repeat=agents)))
    estimates = (presses[:, 0] - 0.5) * presses.all(axis=1)
    assert estimates.mean() == 2.0**-agents / 2
    assert estimates.var() == pytest.approx(2.0**-agents * (1 - 2.0**-agents) / 4)
    episodes = estimates.var() / estimates.mean() ** 2
    assert episodes == pytest.approx(2**agents - 1)
    assert f"{phrase} {episodes:,.0f}" in section(7, "Independent policy gradients")


def test_giving_an_agent_a_memory_example():
    first = cell = torch.ones(1, requires_grad=True)
    for content in torch.linspace(-1, 1, 20):
        cell = 0.99 * cell + 0.5 * content.tanh()
    (survives,) = torch.autograd.grad(cell, first)
    assert f"then {survives.item():.2f} of the gradient survives 20" in section(7, "Recurrent policies")


@seeds
def test_centralised_critics_learn_from_stale_data_and_independent_ones_do_not(seed):
    (mdp, own, partner), (_, _, earlier) = game(seed), game(seed + 10)
    present, q = joint(own, partner), np.zeros((4, 6))
    for _ in range(150):  # Only the next actions come from a policy.
        q = mdp.r + mdp.gamma * mdp.p @ (present * q).sum(axis=1)
    assert_allclose(q, mdp.q(present))
    assert_allclose(averaged(q, partner), seen_by_first(mdp, partner).q(own))
    assert np.abs(averaged(q, partner) - seen_by_first(mdp, earlier).q(own)).max() > 0.05

    exact = numerical_gradient(lambda policy: mdp.objective(joint(policy, partner)), own)
    assert_allclose(score_gradient(mdp, present, q).reshape(4, 2, 3).sum(axis=2), exact, atol=1e-8)


@pytest.mark.parametrize("agents", [2, 5])
def test_centralised_critics_keep_the_noise_of_the_button_game(agents):
    presses = np.array(list(product((0, 1), repeat=agents)))
    own, centralised = presses[:, 0], presses.all(axis=1)
    independent = np.array([centralised[own == action].mean() for action in (0, 1)])[own]
    estimates = (own - 0.5) * np.array([centralised, independent])
    assert_allclose(*estimates.mean(axis=1))
    assert_allclose(estimates.var(axis=1) / estimates.mean(axis=1) ** 2, [2**agents - 1, 1])


@seeds
def test_the_gumbel_softmax_picks_exact_samples_at_any_temperature(seed):
    rng = np.random.default_rng(seed)
    logits, x = rng.normal(size=3), np.arange(-10, 30, 0.01)[:, None]
    below = np.exp(-np.exp(logits - x))
    assert_allclose(
        (np.exp(logits - x) * below.prod(axis=1, keepdims=True)).sum(axis=0) * 0.01, softmax(logits)
    )

    noise = torch.tensor(-np.log(-np.log(rng.random((30_000, 3)))))
    cold, hot = (gumbel_softmax(torch.tensor(logits), noise, temperature=t, hard=True) for t in (0.1, 5))
    assert torch.equal(cold, hot)
    assert_allclose(cold.mean(dim=0), softmax(logits), atol=0.01)
    firsts = (noise[:, 0] - noise[:, 1]).sigmoid()
    assert_allclose(np.quantile(firsts, [0.1, 0.5, 0.8]), [0.1, 0.5, 0.8], atol=0.01)


def test_the_gumbel_softmax_example():
    logits, noise = torch.tensor([0.5, 0.3, 0.2]).log(), torch.tensor([-0.2, 0.9, 0.1])
    text = section(7, "The Gumbel-softmax")
    assert f"sums are ${row(logits + noise)}$" in text
    for temperature in 1, 0.2:
        soft, hard = (gumbel_softmax(logits, noise, temperature=temperature, hard=h) for h in (False, True))
        assert rf"${row(soft)}$ at $\kappa={temperature}$" in text
        assert f"output is ${row(hard, None)}$" in text


def test_the_gumbel_softmax_trades_bias_against_variance():
    gradients = np.array([first_entry_gradients(temperature) for temperature in (5, 1, 0.3, 0.05)])
    means, deviations, text = gradients.mean(axis=1), gradients.std(axis=1), section(7, "The Gumbel-softmax")
    assert (np.diff([*means, 0.25]) > 0).all()
    assert (np.diff(deviations) > 0).all()
    assert means[-1] == pytest.approx(0.25, abs=1e-3)
    assert f"mean is only ${Fraction(means[1]).limit_denominator(1000)}$" in text
    assert f"to almost {deviations[-1]:.1f}" in text


def test_matd3_example():
    obs, next_obs = torch.tensor([[1.0], [2], [5]]), torch.tensor([[2.0], [3], [6]])
    ended, zero = torch.tensor([[False], [True], [False]]), {"sum": torch.zeros(1)}

    def running_sum(inputs):
        def step(o, state):
            return state["sum"] + o, {"sum": state["sum"] + o}

        return masked_unroll(step, [inputs], zero, ended=ended, initial=zero)[0]

    text = section(7, "MATD3 and replay through time")
    assert f"hidden states are ${row(running_sum(obs), None)}$" in text
    assert f"should therefore see ${row(running_sum(obs) + next_obs, None)}$" in text
    assert f"would give ${row(running_sum(next_obs), None)}$" in text


@seeds
def test_learning_to_communicate_the_listeners_gradient_reaches_the_speaker(seed):
    speaker, listener = torch.tensor(np.random.default_rng(seed).normal(size=(2, 3, 3)))
    obs = torch.tensor([1.0, -2, 0.5]).double()

    def speak(weights):
        return (weights @ obs).tanh()

    def loss(message):
        return -(listener @ message).log_softmax(0)[0]

    jacobian = torch.autograd.functional.jacobian
    chained = torch.tensordot(jacobian(loss, speak(speaker)), jacobian(speak, speaker), dims=1)
    steps = 1e-6 * torch.eye(9).double().reshape(9, 3, 3)
    slopes = [(loss(speak(speaker + step)) - loss(speak(speaker - step))) / 2e-6 for step in steps]
    assert_allclose(chained.flatten(), slopes, atol=1e-7)


@pytest.mark.parametrize("size", [1, 2, 5])
def test_attention_scores_have_unit_variance(size):
    signs = np.array(list(product((-1, 1), repeat=size)))
    assert np.var(signs @ signs.T / np.sqrt(size)) == pytest.approx(1)


def test_attention_example():
    scores, weights = example_attention(True, True, True)
    text = section(7, "Attention for communication")
    assert f"scores are ${row(scores)}$, and the weights are ${row(weights)}$" in text
    assert f"weights become ${row(example_attention(True, False, True)[1])}$" in text


def test_attention_a_message_enters_an_empty_memory_only_through_its_own_term():
    values, attention = torch.arange(6.0).reshape(3, 2), torch.eye(3).roll(1, 0)
    memory = sarnet_memory(
        torch.zeros(3, 2), values, attention, relate=lambda x: 3 * x + 1, write=lambda x: x
    )
    assert_allclose(memory, 1 + values.roll(1, 0))


def test_maddpg_and_in_practice_quote_the_presets():
    preset = PRESETS["matd3_spread2"]
    assert preset.q_penalty == preset.logit_penalty
    assert rf"$c_Q=c_\ell=10^{{{np.log10(preset.q_penalty):g}}}$" in section(7, "MADDPG")
    assert preset.straight_through
    assert all(each.share_weights for each in tuned(PRESETS).values())
    for name in filter(lambda name: "matd3" in name, PRESETS):
        assert f"$K={PRESETS[name].num_critics}$ critics" in section(7, "MATD3 and replay through time")
        assert PRESETS[name].policy_delay == 2
        assert f"our presets use {PRESETS[name].rollout_steps}." in section(7, "In practice")


def test_check_yourself():
    text = section(7, "Check yourself")
    games = next(n for n in count() if np.diff(values_against((90 + 0.9 * n) / (900 + n))) < 0)
    assert f"$n$ reaches {games}." in text

    targets = team_target(
        torch.ones(2), torch.full((1, 2), 5.0), next_alive=torch.tensor([False, True]), gamma=0.9
    )
    assert f"target is just {targets[0]:g}," in text
    assert targets[1] > 1

    scores, weights = example_attention(True, True, True)
    assert_allclose((scores + 3).softmax(0), weights, atol=1e-6)
    assert f"add up to only {1 - weights[1]:.2f}" in text
