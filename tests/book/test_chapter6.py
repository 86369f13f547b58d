"""The mathematics and the worked examples of chapter 6."""

from dataclasses import replace
from itertools import product

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose

from hw6_inverse_rl.agents.learners import AdversarialPPOConfig, AdversarialSACConfig
from hw6_inverse_rl.critics.airl import airl_logits
from hw6_inverse_rl.critics.gail import gail_reward
from hw6_inverse_rl.critics.losses import gradient_penalty
from hw6_inverse_rl.policies.soft_policy import expected_visits, soft_value_iteration
from hw6_inverse_rl.presets import PRESETS
from tests.book.formulas import kl, occupancy
from tests.book.mdp import MDP
from tests.book.quotations import row, section

pytestmark = pytest.mark.homework(6)
seeds = pytest.mark.parametrize("seed", range(4))

HORIZON = 3


def deterministic(successors, rewards, gamma=0.9):
    """An MDP that starts in state 0, from [S, A] next states and [S] rewards."""
    p = np.eye(len(rewards))[np.array(successors)]
    return MDP(p, np.outer(rewards, np.ones(p.shape[1])), np.eye(len(rewards))[0], gamma)


COMMUTE = deterministic([[1, 0], [1, 0]], [0, 1])  # The field and then home; left and then right.


def small(seed):
    """An MDP with few enough episodes to list, [S, F] features, and weights."""
    rng = np.random.default_rng(seed)
    return MDP.random(seed, states=3, actions=2), rng.normal(size=(3, 2)), rng.normal(size=2)


def soft_policies(mdp, rewards):
    return soft_value_iteration(torch.tensor(rewards).double(), torch.tensor(mdp.p), horizon=HORIZON).numpy()


def soft_values(mdp, rewards, steps=HORIZON):
    v = np.zeros(len(rewards))
    for _ in range(steps):
        v = np.logaddexp.reduce(rewards[:, None] + mdp.p @ v, axis=1)
    return v


def discounted_soft_solution(mdp):
    """The soft values and the soft-optimal policy, at temperature 1."""
    v = np.zeros(len(mdp.r))
    for _ in range(300):
        q = mdp.r + mdp.gamma * mdp.p @ v
        v = np.logaddexp.reduce(q, axis=1)
    return v, np.exp(q - v[:, None])


def visits(mdp, policies):
    return expected_visits(*map(torch.tensor, (policies, mdp.p, mdp.start))).numpy()


def episodes(mdp, policies):
    """Every episode: [E, T] states, [E, T] actions and [E] probabilities."""
    pairs = np.array(list(product(np.ndindex(mdp.r.shape), repeat=HORIZON)))
    states, actions = pairs[..., 0], pairs[..., 1]
    moves = mdp.p[states[:, :-1], actions[:, :-1], states[:, 1:]].prod(axis=1)
    choices = policies[range(HORIZON), states, actions].prod(axis=1)
    return states, actions, mdp.start[states[:, 0]] * moves * choices


def log_likelihood(mdp, expert, policies):
    """Of the expert's actions, under the policies. With the two equal, it is minus their entropy."""
    states, actions, probabilities = episodes(mdp, expert)
    return probabilities @ np.log(policies[range(HORIZON), states, actions]).sum(axis=1)


def random_policies(mdp, seed):
    return np.array([mdp.random_policy(HORIZON * seed + step) for step in range(HORIZON)])


def two_occupancies(seed):
    mdp = MDP.random(seed)
    return (occupancy(mdp, mdp.random_policy(seed + shift)) for shift in (0, 10))


def cross_entropy(expert, learner, logits):
    return (expert * np.logaddexp(0, -logits) + learner * np.logaddexp(0, logits)).sum()


def best_logits(expert, learner):
    """By Newton's method on the cross-entropy, with no use of the formula."""
    logits = np.zeros_like(expert)
    for _ in range(30):
        d = 1 / (1 + np.exp(-logits))
        logits -= (learner * d - expert * (1 - d)) / ((expert + learner) * d * (1 - d))
    return logits


def shaped(mdp, potential):
    return replace(mdp, r=mdp.r + mdp.gamma * mdp.p @ potential - potential[:, None])


def airl_ambiguities(mdp):
    """A basis, as rows [g, h], of the changes to g and h that leave f the same on every transition."""
    one_hot = np.eye(len(mdp.r))
    steps = [np.r_[one_hot[s], mdp.gamma * one_hot[t] - one_hot[s]] for s, _, t in np.argwhere(mdp.p)]
    return np.linalg.svd(steps)[2][np.linalg.matrix_rank(steps) :]


def ring(moves, rewards):
    return deterministic((np.arange(4)[:, None] + moves) % 4, rewards)


@seeds
def test_reward_ambiguity_shaping_lowers_every_value_by_the_potential(seed):
    mdp, potential = MDP.random(seed), np.random.default_rng(seed).normal(0, 3, 4)
    other, policy = shaped(mdp, potential), mdp.random_policy(seed)
    assert_allclose(other.q(policy), mdp.q(policy) - potential[:, None])
    assert_allclose(other.advantages(policy), mdp.advantages(policy))
    assert_allclose(other.optimal_q(), mdp.optimal_q() - potential[:, None])


def test_reward_ambiguity_example():
    other, text = shaped(COMMUTE, np.array([5, 0])), section(6, "Reward ambiguity and shaping")
    left, right = other.optimal_q()[0]
    assert f"in the field are ${row(COMMUTE.optimal_q()[0], 1)}$" in text
    assert f"now pays ${other.r[0, 0]:.1f}$, and staying there pays ${other.r[0, 1]:.1f}$" in text
    assert f"become ${row([left, right], 1)}$, and left still wins by {left - right:.1f}" in text


def test_reward_ambiguity_shaping_misleads_only_if_the_old_dynamics_are_built_in():
    potential, swapped = np.array([0, 5]), replace(COMMUTE, p=COMMUTE.p[:, ::-1])
    stored = shaped(COMMUTE, potential).r
    assert f"left in the field pays {stored[0, 0]:.1f}." in section(6, "Reward ambiguity and shaping")
    stay, go_home = replace(swapped, r=stored).optimal_q()[0]
    assert stay > go_home
    stay, go_home = shaped(swapped, potential).optimal_q()[0]
    assert stay < go_home


@seeds
def test_soft_value_iteration_one_step_is_worth_the_log_sum_exp_less_a_divergence(seed):
    rng = np.random.default_rng(seed)
    q, policy = rng.normal(size=4), rng.dirichlet(np.ones(4))
    z = np.exp(q).sum()
    assert policy @ (q - np.log(policy)) == pytest.approx(np.log(z) - kl(policy, np.exp(q) / z))


@seeds
def test_soft_value_iteration_maximises_reward_plus_entropy(seed):
    mdp, features, weights = small(seed)
    rewards = features @ weights

    def objective(policies):
        return visits(mdp, policies) @ rewards - log_likelihood(mdp, policies, policies)

    best = soft_policies(mdp, rewards)
    assert objective(best) == pytest.approx(mdp.start @ soft_values(mdp, rewards))
    for other, share in product(range(3), (0.01, 1)):
        assert objective((1 - share) * best + share * random_policies(mdp, other)) < objective(best)


def test_soft_value_iteration_example():
    rewards, text = COMMUTE.r[:, 0], section(6, "Soft value iteration")
    last, policies = soft_values(COMMUTE, rewards, 1), soft_policies(COMMUTE, rewards)
    assert f"$V_2={row(last)}$" in text
    assert f"left is worth {last[1]:.2f} and right is worth {last[0]:.2f}" in text
    assert f"probability {policies[1, 0, 0]:.2f}, and $V_1={row(soft_values(COMMUTE, rewards, 2))}$" in text
    assert f"also goes left with probability {policies[0, 0, 0]:.2f}" in text


@seeds
def test_maximum_entropy_episodes_are_exponential_in_their_reward_if_deterministic(seed):
    rng = np.random.default_rng(seed)
    rewards = rng.normal(size=3)
    mdp = deterministic(rng.integers(3, size=(3, 2)), rewards)
    states, _, probabilities = episodes(mdp, soft_policies(mdp, rewards))
    possible = probabilities > 0
    totals = rewards[states[possible]].sum(axis=1)
    assert_allclose(probabilities[possible], np.exp(totals - soft_values(mdp, rewards)[0]))


@seeds
def test_maximum_entropy_likelihood_and_its_gradient(seed):
    mdp, features, weights = small(seed)
    expert = random_policies(mdp, seed)
    states, _, probabilities = episodes(mdp, expert)
    counts = probabilities @ features[states].sum(axis=1)
    assert_allclose(visits(mdp, expert) @ features, counts)

    def fit(weights):
        return log_likelihood(mdp, expert, soft_policies(mdp, features @ weights))

    assert fit(weights) == pytest.approx(weights @ counts - mdp.start @ soft_values(mdp, features @ weights))
    slopes = [(fit(weights + step) - fit(weights - step)) / 2e-5 for step in 1e-5 * np.eye(2)]
    assert_allclose(
        slopes, counts - visits(mdp, soft_policies(mdp, features @ weights)) @ features, atol=1e-7
    )
    for step in np.random.default_rng(seed).normal(0, 2, (5, 2)):
        assert fit(weights + step) + fit(weights - step) < 2 * fit(weights)


@seeds
def test_maximum_entropy_the_fitted_policy_is_the_most_random_that_matches(seed):
    mdp, features, _ = small(seed)
    expert, feature = random_policies(mdp, seed), features[:, 0]
    low, high = -200.0, 200.0
    for _ in range(45):
        weight = (low + high) / 2
        fitted = soft_policies(mdp, weight * feature)
        gradient = (visits(mdp, expert) - visits(mdp, fitted)) @ feature
        low, high = (weight, high) if gradient > 0 else (low, weight)
    assert gradient == pytest.approx(0, abs=1e-9)
    assert -log_likelihood(mdp, fitted, fitted) > -log_likelihood(mdp, expert, expert)


def test_maximum_entropy_example():
    def policies(weight):
        return soft_policies(COMMUTE, np.array([0, weight]))

    states, _, probabilities = episodes(COMMUTE, policies(1))
    at_home, text = probabilities @ states, section(6, "Maximum-entropy inverse RL")
    assert f"${row(at_home)}$ at the three steps, which makes {at_home.sum():.2f} visits" in text
    assert f"1.8 visits, the gradient is {1.8 - at_home.sum():.2f}" in text
    weight = 1.0
    for _ in range(30):
        weight += 3 * (1.8 - visits(COMMUTE, policies(weight))[1])
    assert rf"stops rising at $\theta={weight:.2f}$" in text
    assert policies(weight)[0, 0, 0] == pytest.approx(0.9)


@seeds
def test_occupancy_measures_give_the_return_and_the_policy(seed):
    mdp = MDP.random(seed)
    policy = mdp.random_policy(seed)
    rho = occupancy(mdp, policy)
    assert (rho * mdp.r).sum() / (1 - mdp.gamma) == pytest.approx(mdp.objective(policy))
    assert_allclose(rho / rho.sum(axis=1, keepdims=True), policy)


@seeds
def test_gail_the_best_discriminator_measures_the_jensen_shannon_divergence(seed):
    expert, learner = two_occupancies(seed)
    logits, mixture = best_logits(expert, learner), (expert + learner) / 2
    assert_allclose(logits, np.log(expert / learner))
    constant = cross_entropy(expert, expert, best_logits(expert, expert))
    divergences = kl(expert, mixture) + kl(learner, mixture)
    assert divergences > 0
    assert cross_entropy(expert, learner, logits) == pytest.approx(constant - divergences)
    assert (learner * logits).sum() == pytest.approx(-kl(learner, expert))


@seeds
def test_gail_a_fixed_discriminator_gives_the_learner_the_right_gradient(seed):
    mdp, (expert, _) = MDP.random(seed), two_occupancies(seed)
    policy, other = mdp.random_policy(20), mdp.random_policy(21)
    nearby = [policy + step * (other - policy) for step in (1e-5, -1e-5)]
    logits = torch.tensor(best_logits(expert, occupancy(mdp, policy)))
    learned = replace(mdp, r=gail_reward(logits, form="positive").numpy())
    losses = [
        cross_entropy(expert, rho, best_logits(expert, rho)) for rho in (occupancy(mdp, p) for p in nearby)
    ]
    assert_allclose(
        np.diff(losses), (1 - mdp.gamma) * np.diff([learned.objective(p) for p in nearby]), rtol=1e-5
    )


@seeds
@pytest.mark.parametrize("form", ["positive", "negative", "logit"])
def test_gail_the_expert_earns_more_than_the_learner_under_every_reward(seed, form):
    expert, learner = two_occupancies(seed)
    rewards = gail_reward(torch.tensor(best_logits(expert, learner)), form=form).numpy()
    assert (expert * rewards).sum() > (learner * rewards).sum()


def test_gail_example_and_table_of_rewards():
    expert, learner = np.array([0.6, 0.3, 0.1]), np.array([0.2, 0.3, 0.5])
    logits, text = best_logits(expert, learner), section(6, "GAIL as occupancy matching")
    d = 1 / (1 + np.exp(-logits))
    assert f"$D^*={row(d)}$, and the logits are ${row(logits)}$" in text
    assert f"mean logit is ${learner @ logits:.2f}$" in text
    assert_allclose(-np.log(1 - d), np.log(1 + np.exp(logits)))
    assert_allclose(np.log(d), -np.log(1 + np.exp(-logits)))


@seeds
def test_the_gradient_penalty_of_a_linear_network(seed):
    rng = np.random.default_rng(seed)
    w, (expert, learner) = torch.tensor(rng.normal(size=3)), torch.tensor(rng.normal(size=(2, 5, 3)))
    penalty = gradient_penalty(lambda z: z @ w, expert, learner, torch.tensor(rng.random(5)))
    assert_allclose(penalty, (w.norm() - 1) ** 2)


@seeds
def test_airl_the_best_remainder(seed):
    mdp = MDP.random(seed)
    expert, learner = mdp.random_policy(seed), mdp.random_policy(seed + 10)
    f = best_logits(occupancy(mdp, expert), occupancy(mdp, learner)) + np.log(learner)
    ratios = mdp.state_distribution(expert) / mdp.state_distribution(learner)
    assert_allclose(f, np.log(expert) + np.log(ratios)[:, None])


@seeds
def test_airl_the_logit_of_its_discriminator(seed):
    g, h, next_h, log_pi = torch.tensor(np.random.default_rng(seed).normal(size=(4, 5)))
    logits = airl_logits(g, h, next_h, log_pi, terminated=torch.zeros(5, dtype=torch.bool), gamma=0.9)
    f = g + 0.9 * next_h - h
    assert_allclose(logits.sigmoid(), f.exp() / (f.exp() + log_pi.exp()), rtol=1e-6)


@seeds
def test_airl_seeing_the_next_state_does_not_change_the_best_logit(seed):
    p, (expert, learner) = MDP.random(seed).p, two_occupancies(seed)
    logits = best_logits(expert[..., None] * p, learner[..., None] * p)
    assert_allclose(logits - best_logits(expert, learner)[..., None], 0, atol=1e-9)


@pytest.mark.parametrize("alpha", [0.5, 1, 2])
def test_airl_sac_counts_the_entropy_once_at_any_temperature(alpha):
    mdp = MDP.random(0)  # Its reward stands for f.
    _, policy = discounted_soft_solution(mdp)
    paid = mdp.r - np.log(policy) + alpha * np.log(policy)
    _, found_by_sac = discounted_soft_solution(replace(mdp, r=paid / alpha))
    assert_allclose(found_by_sac, policy)


@seeds
def test_airl_the_advantage_as_a_reward_clones_under_any_dynamics(seed):
    _, expert = discounted_soft_solution(MDP.random(seed))
    v, policy = discounted_soft_solution(replace(MDP.random(seed + 10), r=np.log(expert)))
    assert_allclose(v, 0, atol=1e-12)
    assert_allclose(policy, expert)


@seeds
def test_airl_recovers_the_reward_up_to_a_constant(seed):
    rewards = np.random.default_rng(seed).normal(size=4)
    mdp = ring([-1, 0, 1], rewards)
    v, expert = discounted_soft_solution(mdp)
    assert_allclose(shaped(mdp, v).r, np.log(expert))
    (change,) = airl_ambiguities(mdp)
    assert_allclose(change / change[-1], [1 - mdp.gamma] * 4 + [1] * 4)


def test_airl_example():
    (v, expert), text = discounted_soft_solution(COMMUTE), section(6, "AIRL and recovering a reward")
    assert f"are ${row(v)}$, and the expert presses left with probability {expert[0, 0]:.2f}" in text
    assert rf"is ${shaped(COMMUTE, v).r[0, 0]:.2f}$, which is indeed $\log{expert[0, 0]:.2f}$" in text
    assert_allclose(v, 10 * np.log(1 + np.exp(0.9)) + [0, 1])
    assert len(airl_ambiguities(COMMUTE)) == 1
    swapped = replace(COMMUTE, p=COMMUTE.p[:, ::-1])
    for name, rewards in (r"\log\pi_E", np.log(expert)), ("g", COMMUTE.r + 7):
        _, policy = discounted_soft_solution(replace(swapped, r=rewards))
        assert f"trained on ${name}$ goes home with probability {policy[0, 1]:.2f}" in text


@seeds
def test_in_practice_weighting_whole_episodes_gives_credit_for_luck(seed):
    mdp, features, weights = small(seed)
    rewards = features @ weights
    states, actions, probabilities = episodes(mdp, np.full((HORIZON, 3, 2), 0.5))
    weighted = probabilities * np.exp(rewards[states].sum(axis=1))
    first_steps = np.zeros((3, 2))
    np.add.at(first_steps, (states[:, 0], actions[:, 0]), weighted)

    v = np.zeros(3)
    for _ in range(HORIZON):
        q = rewards[:, None] + np.log(mdp.p @ np.exp(v))
        v = np.logaddexp.reduce(q, axis=1)
    assert_allclose(first_steps / first_steps.sum(axis=1, keepdims=True), np.exp(q - v[:, None]))
    gamble = np.array([0, 10])
    assert f"at {np.log(np.exp(gamble).mean()):.2f} instead of {gamble.mean():g}." in section(
        6, "In practice"
    )


def test_the_presets_are_as_the_chapter_describes_them():
    sac, ppo = (
        [preset for preset in PRESETS.values() if isinstance(preset, kind)]
        for kind in (AdversarialSACConfig, AdversarialPPOConfig)
    )
    assert len(sac) > len(ppo)
    assert {preset.entropy_coef for preset in ppo} == {0}
    assert AdversarialSACConfig.reward == "logit"
    assert PRESETS["maxent_meadow"].weight_decay > 0


@seeds
def test_check_yourself_on_soft_policies(seed):
    mdp, features, weights = small(seed)
    assert_allclose(soft_policies(mdp, features @ weights)[-1], 0.5)
    assert 1.9 < visits(COMMUTE, soft_policies(COMMUTE, np.array([0, 4 + 4 * seed])))[1] < 2


def test_check_yourself_on_discriminators():
    text, (logit,) = section(6, "Check yourself"), best_logits(np.array([0.4]), np.array([0.1]))
    assert rf"$D^*={1 / (1 + np.exp(-logit)):.1f}$, and the logit is $\log4={logit:.2f}$" in text
    expert, learner = two_occupancies(0)
    for fall in (best_logits(expert, learner) - best_logits(0.1 * expert, 0.9 * learner)).flat:
        assert f"falls by {fall:.2f}" in text


def test_check_yourself_a_ring_is_not_decomposable():
    changes = airl_ambiguities(ring([-1, 1], np.zeros(4)))[:, :4]
    assert np.linalg.matrix_rank(changes) == 2
    assert_allclose(changes[:, :2], changes[:, 2:], atol=1e-12)
