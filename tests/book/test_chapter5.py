"""The mathematics and the worked examples of chapter 5."""

from dataclasses import replace
from itertools import product
from math import comb

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose

from hw5_exploration.bonuses.counts import count_bonus, simhash
from hw5_exploration.bonuses.episodic import episodic_bonus
from hw5_exploration.bonuses.scaling import running_sums
from hw5_exploration.critics.offline_losses import conservative_penalty, expectile_loss
from hw5_exploration.critics.two_heads import intrinsic_advantages
from hw5_exploration.policies.extraction import advantage_weighted_loss, td3_bc_loss
from hw5_exploration.presets import PRESETS
from tests.book.formulas import occupancy
from tests.book.mdp import MDP
from tests.book.quotations import row, section

pytestmark = pytest.mark.homework(5)
seeds = pytest.mark.parametrize("seed", range(4))

BEHAVIOUR, VALUES = np.array([0.7, 0.2, 0.1]), np.array([0, 0.5, 1])


def hoeffding_bonus(tries, delta=0.05):
    return np.sqrt(np.log(2 / delta) / (2 * tries))


def backup(mdp, policy, q):
    return mdp.r + mdp.gamma * mdp.p @ (policy * q).sum(axis=1)


def return_error(mdp, policy, q):
    return mdp.start @ (policy * q).sum(axis=1) - mdp.objective(policy)


def normalised(weights):
    return weights / weights.sum(axis=-1, keepdims=True)


def conservative_values(mdp, policy, behaviour, alpha, *, push_up=True):
    """Gradient descent on the chapter's loss, scaled for each entry, with fresh targets at each step."""
    q = np.zeros_like(mdp.r)
    for _ in range(300):
        gradient = behaviour * (q - backup(mdp, policy, q)) + alpha * (policy - push_up * behaviour)
        q = q - 0.9 * gradient / behaviour
    return q


def expectiles(values, probabilities, tau):
    """By iterating the chapter's weighted mean. Also returns the reweighted distribution."""
    reweighted = probabilities
    for _ in range(values.shape[-1] + 2):
        v = (reweighted * values).sum(axis=-1, keepdims=True)
        reweighted = normalised(probabilities * np.where(values > v, tau, 1 - tau))
    return v[..., 0], reweighted


def test_the_problem_takes_luck_exponentially_long_and_memory_linearly():
    def episodes_with_memory(code):
        guesses, episodes = [0] * len(code), 1
        while wrong := [place for place, button in enumerate(code) if guesses[place] != button]:
            guesses[wrong[0]], episodes = 1, episodes + 1
        return episodes

    assert max(map(episodes_with_memory, product((0, 1), repeat=6))) == episodes_with_memory([1] * 6)
    text = section(5, "The problem: a reward that luck does not find")
    assert f"once in {2**20:,} episodes" in text
    assert f"within {episodes_with_memory([1] * 20)} episodes" in text


def test_optimism_the_bonus_covers_a_sample_mean():
    def miss_probability(tries, mean, width):
        misses = [wins for wins in range(tries + 1) if abs(wins / tries - mean) > width]
        return sum(comb(tries, wins) * mean**wins * (1 - mean) ** (tries - wins) for wins in misses)

    for tries, mean in product((4, 20, 100), (0.1, 0.5, 0.7)):
        assert miss_probability(tries, mean, hoeffding_bonus(tries)) <= 0.05
    assert miss_probability(100, 0.5, hoeffding_bonus(100) / 2) > 0.05


@seeds
def test_optimism_a_choice_loses_at_most_twice_its_bonus(seed):
    rng = np.random.default_rng(seed)
    means, bonuses = rng.random((5000, 2)), hoeffding_bonus(rng.integers(10, 100, (5000, 2)))
    estimates = means + bonuses * rng.choice([-1, 0, 1], means.shape)
    chosen = np.arange(5000), (estimates + bonuses).argmax(axis=1)
    assert 0.95 < ((means.max(axis=1) - means[chosen]) / (2 * bonuses[chosen])).max() <= 1


@seeds
def test_optimism_a_bonus_that_covers_one_backup_bounds_the_optimal_values(seed):
    mdp, rng = MDP.random(seed), np.random.default_rng(seed)
    best = mdp.optimal_q()
    sampled = replace(mdp, p=rng.multinomial(10, mdp.p) / 10, r=mdp.r + rng.normal(0, 0.1, mdp.r.shape))
    shortfall = best - sampled.r - mdp.gamma * sampled.p @ best.max(axis=1)

    def with_bonus(bonus):
        return replace(sampled, r=sampled.r + bonus).optimal_q()

    assert (with_bonus(np.abs(shortfall)) >= best - 1e-12).all()
    assert_allclose(with_bonus(shortfall), best)
    assert (with_bonus(shortfall - 0.01) < best).all()


@seeds
def test_optimism_the_scaled_bonus_covers_a_sampled_backup(seed):
    mdp, tries = MDP.random(seed), 20
    mdp = replace(mdp, r=(mdp.r + 1) / 2)
    best, bonus = mdp.optimal_q(), hoeffding_bonus(tries) / (1 - mdp.gamma)
    samples = mdp.r[..., None] + mdp.gamma * best.max(axis=1)
    assert 0 <= samples.min() < samples.max() <= 1 / (1 - mdp.gamma)
    frequencies = np.random.default_rng(seed).multinomial(tries, mdp.p, (500, *mdp.r.shape)) / tries
    assert (np.abs((frequencies * samples).sum(axis=-1) - best) > bonus).mean(axis=0).max() <= 0.05


def test_optimism_example():
    text = section(5, "Optimism in the face of uncertainty")
    for mean, tries in (0.6, 100), (0.3, 4):
        assert f"mean of {mean} after {tries} tries has the bound {mean + hoeffding_bonus(tries):.2f}" in text


@pytest.mark.parametrize("degrees", [5, 30, 120])
def test_counting_a_simhash_bit_differs_in_proportion_to_the_angle(degrees):
    rng, angle = np.random.default_rng(degrees), np.radians(degrees)
    basis, _ = np.linalg.qr(rng.normal(size=(5, 2)))
    states = np.array([[1, 0], [3 * np.cos(angle), 3 * np.sin(angle)]]) @ basis.T
    first, second = simhash(torch.tensor(states), torch.tensor(rng.normal(size=(60_000, 5)))).numpy()
    assert (first != second).mean() == pytest.approx(angle / np.pi, abs=0.006)
    assert (first == second).reshape(-1, 3).all(axis=1).mean() == pytest.approx(
        (1 - angle / np.pi) ** 3, abs=0.012
    )


def test_counting_example():
    text = section(5, "Counting states that never repeat")
    assert f"5 degrees apart share a code with probability {(1 - 5 / 180) ** 24:.2f}" in text
    assert f"30 degrees apart with probability {(1 - 30 / 180) ** 24:.2f}" in text


@seeds
def test_random_network_distillation_in_a_table_decays_with_the_count(seed):
    target, predictor = np.random.default_rng(seed).normal(size=(2, 16))
    first = np.mean((predictor - target) ** 2)
    for visits in range(1, 11):
        predictor = predictor - 0.1 * (predictor - target)
        left = np.mean((predictor - target) ** 2) / first
        assert left == pytest.approx(0.9 ** (2 * visits))
    assert f"ten visits leave {left:.2f} of it" in section(5, "Random network distillation")


@seeds
def test_random_network_distillation_backward_and_forward_sums_vary_alike(seed):
    cycle = np.random.default_rng(seed).random(7)  # At a uniformly random phase, a cycle is stationary.
    bonuses = torch.tensor(np.tile(cycle, 12))[:, None]
    backward = running_sums(bonuses, torch.zeros(1), gamma=0.7)[-7:, 0].numpy()
    forward = [bonuses[start : start + 70, 0].numpy() @ 0.7 ** np.arange(70) for start in range(7)]
    assert not np.allclose(np.sort(backward), np.sort(forward))
    assert np.var(backward) == pytest.approx(np.var(forward))
    covariances = np.array([np.cov(cycle, np.roll(cycle, lag), bias=True)[0, 1] for lag in range(70)])
    j, k = np.indices((70, 70))
    assert np.var(backward) == pytest.approx((0.7 ** (j + k) * covariances[abs(j - k)]).sum())


@seeds
def test_two_value_heads_add_up(seed):
    task = MDP.random(seed)
    bonus, policy = replace(task, r=MDP.random(seed + 10).r), task.random_policy(seed)
    both = replace(task, r=task.r + 0.3 * bonus.r)
    assert_allclose(both.v(policy), task.v(policy) + 0.3 * bonus.v(policy))
    assert_allclose(both.advantages(policy), task.advantages(policy) + 0.3 * bonus.advantages(policy))


def test_novelty_within_an_episode_example():
    counts = torch.tensor([99] + [399] * 20)
    slots = torch.stack([torch.zeros(20, dtype=torch.int64), torch.arange(1, 21)], dim=1)  # Stay, and walk.
    never, nothing = torch.zeros(20, 2, dtype=torch.bool), torch.zeros(2, 21, dtype=torch.bool)
    plain = count_bonus(counts, slots.flatten()).reshape(20, 2).sum(dim=0)
    episodic = episodic_bonus(counts, slots, nothing, terminated=never, truncated=never)[0].sum(dim=0)
    text = section(5, "Extension: novelty within an episode")
    assert f"the global bonus pays them {plain[0]:g} and {plain[1]:g}," in text
    assert f"The product pays them {episodic[0]:g} and {episodic[1]:g}." in text


def test_distribution_shift_example():
    mdp = MDP(np.ones((1, 2, 1)), np.array([[0.1, 0]]), np.ones(1), 0.9)
    q = np.array([0.0, 3.0])
    for _ in range(5):
        q[0] = 0.1 + 0.9 * q.max()
    text = section(5, "Distribution shift in offline learning")
    assert f"no value can exceed {mdp.optimal_q().max():g}." in text
    assert rf"0.1+0.9\times3={q[0]:g}$" in text

    greedy = np.eye(2)[[q.argmax()]]
    residual = (q - backup(mdp, greedy, q[None]))[0, 1]
    assert mdp.objective(greedy) == 0
    assert rf"3-0.9\times3={residual:g}$" in text
    assert f"${residual:g}/(1-0.9)={return_error(mdp, greedy, q[None]):g}$" in text


@seeds
def test_distribution_shift_the_error_identity(seed):
    mdp = MDP.random(seed)
    policy, q = mdp.random_policy(seed), np.random.default_rng(seed).normal(size=mdp.r.shape)
    residual = q - backup(mdp, policy, q)
    assert_allclose(q - mdp.q(policy), replace(mdp, r=residual).q(policy))
    assert_allclose(return_error(mdp, policy, q), (occupancy(mdp, policy) * residual).sum() / (1 - mdp.gamma))


@seeds
def test_distribution_shift_the_coverage_bound(seed):
    mdp = MDP.random(seed)

    def share_of_bound(policy, data, q):
        coverage, residual = (occupancy(mdp, policy) / data).max(), q - backup(mdp, policy, q)
        bound = np.sqrt(coverage * (data * residual**2).sum()) / (1 - mdp.gamma)
        return abs(return_error(mdp, policy, q)) / bound

    policy, data = mdp.random_policy(seed), occupancy(mdp, mdp.random_policy(seed + 10))
    assert all(
        share_of_bound(policy, data, q) < 1 for q in np.random.default_rng(seed).normal(size=(20, 4, 3))
    )

    # It is attained when a fifth of the data follow the policy, and all of the residual lies there.
    first = np.eye(3)[[0] * 4]
    data = 0.2 * occupancy(mdp, first) + 0.8 * (1 - first) / 8
    assert share_of_bound(first, data, replace(mdp, r=mdp.r + first).q(first)) == pytest.approx(1)


@seeds
def test_conservative_q_learning_is_a_lower_bound(seed):
    mdp, alpha = MDP.random(seed), 0.1
    policy, behaviour = mdp.random_policy(seed), mdp.random_policy(seed + 10)
    q = conservative_values(mdp, policy, behaviour, alpha)
    assert_allclose(q - backup(mdp, policy, q), -alpha * (policy - behaviour) / behaviour)

    straying = mdp.state_distribution(policy) @ ((policy - behaviour) ** 2 / behaviour).sum(axis=1)
    assert return_error(mdp, policy, q) == pytest.approx(-alpha * straying / (1 - mdp.gamma))
    assert return_error(mdp, policy, q) < 0
    assert_allclose(conservative_values(mdp, behaviour, behaviour, alpha), mdp.q(behaviour))


def test_conservative_q_learning_example():
    bandit = MDP(np.ones((1, 2, 1)), np.array([[1, 0.5]]), np.ones(1), 0.0)
    policy = np.array([[0.5, 0.5]])
    (q,) = conservative_values(bandit, policy, np.array([[0.9, 0.1]]), 0.1)
    text = section(5, "Conservative Q-learning")
    assert f"learns the values ${row(q)}$" in text
    assert f"estimate, {q.mean():.2f}, is below its true return, {bandit.objective(policy):.2f}" in text


@seeds
def test_conservative_q_learning_the_soft_maximum_lemma(seed):
    rng, temperature = np.random.default_rng(seed), 0.4
    scores, policies = rng.normal(size=3), rng.dirichlet(np.ones(3), 500)

    def divergences(other):
        return (policies * np.log(policies / other)).sum(axis=1)

    for reference in rng.dirichlet(np.ones(3)), np.full(3, 1 / 3):
        weights = reference * np.exp(scores / temperature)
        maximum = temperature * np.log(weights.sum())
        objectives = policies @ scores - temperature * divergences(reference)
        assert_allclose(objectives, maximum - temperature * divergences(normalised(weights)))
        assert maximum - 0.02 < objectives.max() <= maximum

    penalty = conservative_penalty(torch.tensor(scores)[None], torch.tensor([1]), temperature=temperature)
    assert penalty.item() == pytest.approx(maximum + temperature * np.log(3) - scores[1])


@seeds
def test_conservative_q_learning_the_penalty_pushes_down_on_the_boltzmann_policy(seed):
    q = torch.tensor(np.random.default_rng(seed).normal(size=3), requires_grad=True)
    actions = torch.tensor(np.repeat(range(3), [7, 2, 1]))
    penalty = conservative_penalty(q.expand(10, 3), actions, temperature=0.4).mean()
    boltzmann = (q.detach() / 0.4).softmax(0).numpy()
    assert_allclose(torch.autograd.grad(penalty, q)[0], boltzmann - BEHAVIOUR)


def test_conservative_q_learning_bounds_the_boltzmann_policy_but_not_the_greedy_one():
    rewards, behaviour = np.array([1, 0.5]), np.array([0.9, 0.1])
    q = np.zeros(2)
    for _ in range(300):
        boltzmann = normalised(np.exp(q))
        q = q - behaviour * (q - rewards) - 0.1 * (boltzmann - behaviour)
    assert boltzmann @ q < boltzmann @ rewards
    assert q.max() > rewards.max() + 0.01


@seeds
@pytest.mark.parametrize("temperature", [0.1, 1])
def test_advantage_weighting_with_the_current_critic_settles_on_a_better_policy(seed, temperature):
    mdp = MDP.random(seed)
    policy = behaviour = mdp.random_policy(seed)
    for _ in range(100):
        before, policy = policy, normalised(behaviour * np.exp(mdp.advantages(policy) / temperature))
    assert_allclose(policy, before, atol=1e-9)
    assert ((behaviour * mdp.advantages(policy)).sum(axis=1) < 0).all()
    assert (mdp.v(policy) > mdp.v(behaviour)).all()


@seeds
@pytest.mark.parametrize("temperature", [0.1, 1, 10])
def test_advantage_weighting_improves_on_the_data(seed, temperature):
    mdp = MDP.random(seed)
    behaviour = mdp.random_policy(seed)
    improved = normalised(behaviour * np.exp(mdp.advantages(behaviour) / temperature))
    assert (mdp.v(improved) > mdp.v(behaviour)).all()


def test_advantage_weighting_example_minimises_the_weighted_loss():
    improved = normalised(BEHAVIOUR * np.exp(VALUES / 0.5))
    actions = np.repeat(range(3), [7, 2, 1])
    logits = torch.tensor(np.log(improved), requires_grad=True)
    advantages = torch.tensor(VALUES - BEHAVIOUR @ VALUES)[actions]
    loss = advantage_weighted_loss(logits.log_softmax(0)[actions], advantages, temperature=0.5, max_weight=20)
    assert_allclose(torch.autograd.grad(loss, logits)[0], 0, atol=1e-12)
    text = section(5, "Advantage weighting")
    assert f"the new policy is ${row(improved, 3)}$" in text
    assert f"rises from {BEHAVIOUR @ VALUES:.2f} to {improved @ VALUES:.2f}" in text


@seeds
@pytest.mark.parametrize("tau", [0.3, 0.7, 0.9])
def test_expectiles_are_weighted_means(seed, tau):
    samples = np.random.default_rng(seed).normal(size=9)
    v = torch.tensor(expectiles(samples, np.full(9, 1 / 9), tau)[0], requires_grad=True)
    (slope,) = torch.autograd.grad(expectile_loss(torch.tensor(samples) - v, expectile=tau), v)
    assert slope.item() == pytest.approx(0, abs=1e-6)


def test_expectiles_example():
    (lower, _), (v, _) = (expectiles(VALUES, BEHAVIOUR, tau) for tau in (0.7, 0.9))
    weights = BEHAVIOUR * np.where(v < VALUES, 0.9, 0.1)
    text = section(5, "Expectiles and implicit Q-learning")
    assert f"times the weights are ${row(weights)}$" in text
    assert f"${weights @ VALUES:.2f}/{weights.sum():.2f}={v:.2f}$" in text
    assert f"lowest at {lower:.2f} for tau 0.7, and at {v:.2f} for tau 0.9" in text
    assert f"the data's mean of {BEHAVIOUR @ VALUES:.2f}," in text
    assert rf"$\tau=0.99$ it rises to {expectiles(VALUES, BEHAVIOUR, 0.99)[0]:.2f}." in text
    assert f"We stop at {PRESETS['iql_medium'].expectile} in the homework" in text


@seeds
def test_expectiles_implicit_q_learning_evaluates_a_policy_within_the_data(seed):
    mdp, in_data = MDP.random(seed), np.array([True, True, False])
    behaviour = normalised(mdp.random_policy(seed) * in_data)
    best = replace(mdp, p=mdp.p[:, in_data], r=mdp.r[:, in_data]).optimal_q().max(axis=1)
    for tau in 0.7, 1 - 1e-7:
        v = np.zeros(4)
        for _ in range(120):
            q = np.where(in_data, mdp.r + mdp.gamma * mdp.p @ v, 100)
            v, implicit = expectiles(q, behaviour, tau)
        assert_allclose(v, mdp.v(implicit))
        assert (mdp.v(behaviour) < v).all()
        assert (v < best).all()
    assert_allclose(v, best, atol=1e-3)


@pytest.mark.parametrize("scale", [1, 2])
def test_td3_bc_example(scale):
    action, data = torch.zeros(1, requires_grad=True), torch.tensor([[0.2], [0.8]])
    for _ in range(30):
        q = scale * (8 + 4 * action)
        loss = td3_bc_loss(q.expand(2), action.expand(2, 1), data, alpha=1.08)
        action = action - 0.4 * torch.autograd.grad(loss, action)[0]
    text = section(5, "Continuous actions: TD3+BC and IQL")
    assert f"={action.item():.3g}$, whose value is {q.item() / scale:.3g}," in text
    assert r"for $\alpha=1.08$" in text


def test_in_practice_quotes_the_presets():
    text = section(5, "In practice")
    assert f"with $T={PRESETS['cql_medium'].cql_temperature}$ because" in text
    assert f"where we use {PRESETS['iql_medium'].max_weight:g}," in text
    td3_bc, iql = PRESETS["td3bc_halfcheetah"], PRESETS["iql_halfcheetah"]
    assert rf"two of {td3_bc.hidden[0]}, $\gamma={td3_bc.gamma}$ and $\alpha={td3_bc.alpha}$" in text
    assert rf"for IQL $\gamma={iql.gamma}$" in text


def test_check_yourself_on_bonuses():
    text = section(5, "Check yourself")
    tries = next(n for n in range(100, 1000) if hoeffding_bonus(n) <= hoeffding_bonus(100) / 2)
    assert f"takes {tries} tries" in text
    bonuses, values = torch.tensor([[0.2], [0.6]]), torch.tensor([[1.0], [2.0], [1.0]])
    errors, advantages = (intrinsic_advantages(bonuses, values, gamma=0.5, lam=lam)[:, 0] for lam in (0, 1))
    assert f"TD errors are ${row(errors, 1)}$" in text
    assert f"={advantages[0]:.2f}$" in text


@seeds
def test_check_yourself_without_the_push_upwards(seed):
    mdp = MDP.random(seed)
    policy, behaviour = mdp.random_policy(seed), mdp.random_policy(seed + 10)
    with_push, without = (
        conservative_values(mdp, policy, behaviour, 0.1, push_up=up) for up in (True, False)
    )
    assert (without < mdp.q(policy)).all()
    assert_allclose(with_push - without, 0.1 / (1 - mdp.gamma))
