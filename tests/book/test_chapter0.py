"""Chapter 0's identities, its worked examples, and its PyTorch."""

import doctest
import itertools
import math
import re
from dataclasses import replace

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose

from autograder.staff.book.figures.chapter0 import DYNAMICS, GAMMA, POLICIES, REWARDS, backups
from infrastructure.errors import ROOT
from tests.book.formulas import kl
from tests.book.mdp import MDP

pytestmark = pytest.mark.homework(0)

PAGE = (ROOT / "docs/foundations.md").read_text(encoding="utf-8")
TEXT = " ".join(PAGE.split())
LAKE = MDP(DYNAMICS, REWARDS, np.array([1.0, 0.0]), GAMMA)
ROD, COIN, NET = POLICIES.values()


@pytest.fixture(params=range(4))
def case(request):
    mdp = MDP.random(request.param)
    return mdp, mdp.random_policy(request.param)


def look_ahead(mdp, values):
    return mdp.r + mdp.gamma * mdp.p @ values


def occupancies(mdp, policy, steps=200):
    """[steps, S]: d_t, found by pushing the start forward, with no Bellman equation."""
    return np.array([mdp.start @ np.linalg.matrix_power(mdp.transitions(policy), t) for t in range(steps)])


def summed_return(mdp, policy):
    per_step = occupancies(mdp, policy) @ (policy * mdp.r).sum(axis=1)
    return per_step @ mdp.gamma ** np.arange(len(per_step))


def entropy(p):
    return -np.sum(p * np.log(p))


def test_prerequisites():
    assert f"so $x = {sum(0.8**k for k in range(200)):g}$" in TEXT
    assert f"= {np.mean([*range(1, 7), *[1] * 6]):g}$" in TEXT
    means = np.random.default_rng(0).normal(0, 2, (4000, 100)).mean(axis=1)
    assert f"{{100}} = {means.std():.1f}$" in TEXT
    x, w = torch.tensor(0.0, requires_grad=True), torch.tensor(1.0, requires_grad=True)
    (torch.log(1 + torch.exp(2 * x)) + (w - 3) ** 2).backward()
    assert f"which is {x.grad:g} at $x = 0$" in TEXT
    assert f"so $w$ becomes {w.item() - 0.1 * w.grad:g}." in TEXT


def test_the_problem():
    for (s, state), (a, tool) in itertools.product(
        enumerate(["full", "depleted"]), enumerate(["rod", "net"])
    ):
        assert f"| {state} | {tool} | {REWARDS[s, a]:g} |" in TEXT
    assert_allclose(np.eye(2)[REWARDS.argmax(axis=1)], NET)


def test_markov_decision_processes(case):
    """The trajectories' probabilities add up to 1, and give the same expected return as the backups."""
    mdp, policy = case
    total = expected = 0
    for s0, a0, s1, a1, s2 in np.ndindex(4, 3, 4, 3, 4):
        chance = mdp.start[s0] * policy[s0, a0] * mdp.p[s0, a0, s1] * policy[s1, a1] * mdp.p[s1, a1, s2]
        total += chance
        expected += chance * (mdp.r[s0, a0] + mdp.gamma * mdp.r[s1, a1])
    one_step = (policy * mdp.r).sum(axis=1)
    assert_allclose([total, expected], [1, mdp.start @ (policy * look_ahead(mdp, one_step)).sum(axis=1)])


def test_returns_and_the_objective(case):
    mdp, policy = case
    rewards = np.random.default_rng(0).uniform(-1, 1, 200)
    first, second = (rewards[t:] @ GAMMA ** np.arange(200 - t) for t in (0, 1))
    assert first == pytest.approx(rewards[0] + GAMMA * second)
    assert np.abs(mdp.v(policy)).max() <= np.abs(mdp.r).max() / (1 - mdp.gamma)
    assert_allclose(replace(mdp, r=np.ones((4, 3))).v(policy), 1 / (1 - mdp.gamma))  # The bound is attained.
    assert f"3/(1 - 0.8) = {summed_return(LAKE, ROD):g}$" in TEXT
    assert f"1/(1 - 0.8) = {summed_return(LAKE, NET):g}$" in TEXT


def test_values_and_advantages(case):
    mdp, policy = case
    assert mdp.start @ mdp.v(policy) == pytest.approx(summed_return(mdp, policy))
    assert_allclose((policy * mdp.q(policy)).sum(axis=1), mdp.v(policy))
    assert_allclose((policy * mdp.advantages(policy)).sum(axis=1), 0, atol=1e-12)


def test_the_bellman_equations(case):
    mdp, policy = case
    summed = np.array([summed_return(replace(mdp, start=start), policy) for start in np.eye(4)])
    assert_allclose((policy * look_ahead(mdp, summed)).sum(axis=1), summed)


def test_the_bellman_equations_example():
    assert_allclose((COIN * REWARDS).sum(axis=1), [4, 0.5])
    assert_allclose(LAKE.transitions(COIN), [[0.5, 0.5], [0.25, 0.75]])
    assert "$x = {:g}$ and $y = {:g}$".format(*LAKE.v(COIN)) in TEXT
    assert rf"$5 + 0.8 \times {LAKE.v(COIN)[1]:g} = {LAKE.q(COIN)[0, 1]:g}$" in TEXT
    table = np.column_stack([LAKE.v(COIN), LAKE.q(COIN), LAKE.advantages(COIN)])
    for state, row in zip(["full", "depleted"], table, strict=True):
        assert f"| {state} | {' | '.join(f'{x:g}' for x in row)} |".replace("-", "−") in TEXT


def test_solving_by_repetition(case):
    mdp, policy = case
    exact, guess = mdp.v(policy), np.random.default_rng(0).normal(0, 10, 4)
    first, shifted = np.abs(guess - exact).max(), exact + 1
    for k in range(1, 20):
        guess, shifted = ((policy * look_ahead(mdp, table)).sum(axis=1) for table in (guess, shifted))
        assert np.abs(guess - exact).max() <= mdp.gamma**k * first
        assert_allclose(shifted - exact, mdp.gamma**k)  # A constant error attains the bound.


def test_solving_by_repetition_example():
    assert_allclose(
        [backups(policy, 200)[-1] for policy in (ROD, COIN, NET)], [LAKE.v(p) for p in (ROD, COIN, NET)]
    )
    assert f"look {np.argmax(backups(ROD, 9)[:, 0] > backups(NET, 9)[:, 0])} days ahead" in TEXT
    daily = occupancies(LAKE, COIN, 9) @ (COIN * REWARDS).sum(axis=1)
    assert_allclose(backups(COIN, 9)[1:, 0], np.cumsum(daily * GAMMA ** np.arange(9)))
    full = np.array([backups(policy, 20)[:, 0] for policy in (ROD, COIN, NET)])  # The figure's description.
    assert full[:, 1].argmax() == 2
    assert full[1, 2] == pytest.approx(full[2, 2])
    assert (full[:, 3:].argmax(axis=0) == 0).all()


def test_optimal_values(case):
    mdp, policy = case
    best = np.max([mdp.v(np.eye(3)[list(actions)]) for actions in np.ndindex(3, 3, 3, 3)], axis=0)
    assert_allclose(look_ahead(mdp, best).max(axis=1), best)
    assert_allclose(look_ahead(mdp, best), mdp.optimal_q())
    assert_allclose(mdp.v(np.eye(3)[look_ahead(mdp, best).argmax(axis=1)]), best)
    assert (mdp.v(policy) < best).all()
    chain = [best]
    for _ in range(60):
        chain.append((policy * look_ahead(mdp, chain[-1])).sum(axis=1))
    assert (np.diff(chain, axis=0) < 0).all()
    assert_allclose(chain[-1], mdp.v(policy), atol=1e-4)


def test_optimal_values_example():
    assert_allclose(LAKE.q(ROD), LAKE.optimal_q())
    assert "values {:g} when full and {:g} when depleted".format(*LAKE.v(ROD)) in TEXT
    assert r"= {:g}$ on a full lake and $1 + 0.8 \times 10 = {:g}$".format(*LAKE.q(ROD)[:, 1]) in TEXT


def test_where_a_policy_spends_its_time(case):
    mdp, policy = case
    d = (1 - mdp.gamma) * mdp.gamma ** np.arange(200) @ occupancies(mdp, policy)
    assert_allclose([d.sum(), *d], [1, *mdp.state_distribution(policy)])
    assert d @ (policy * mdp.r).sum(axis=1) / (1 - mdp.gamma) == pytest.approx(mdp.objective(policy))
    assert_allclose((1 - mdp.gamma) * mdp.start + mdp.gamma * np.einsum("s,sa,sat", d, policy, mdp.p), d)


def test_where_a_policy_spends_its_time_example():
    full, d = occupancies(LAKE, COIN)[:, 0], LAKE.state_distribution(COIN)[0]
    assert "the probabilities {:g}, {:g} and {:g}.".format(*full[:3]) in TEXT
    assert full[-1] == pytest.approx(1 / 3)
    assert d == pytest.approx(0.2 + 0.8 * (0.5 * d + 0.25 * (1 - d)))
    assert f"Its solution is $d = {d:g}$" in TEXT
    assert f"0.5) = {LAKE.objective(COIN):g}$, as we found" in TEXT


def test_learning_from_episodes(case):
    mdp, policy = case
    v = mdp.v(policy)
    td_errors = mdp.r[:, :, None] + mdp.gamma * v - v[:, None, None]  # [S, A, S]
    assert_allclose((mdp.p * td_errors).sum(axis=-1), mdp.advantages(policy))
    guess = np.random.default_rng(0).normal(0, 10, 4)
    mean_target = np.einsum("sa,sat,sat->s", policy, mdp.p, mdp.r[:, :, None] + mdp.gamma * guess)
    assert_allclose(mean_target, (policy * look_ahead(mdp, guess)).sum(axis=1))


def test_learning_from_episodes_examples():
    target = REWARDS[0, 0] + GAMMA * 10
    assert f"10 = {target:g}$, so the TD error is {target - 10:g}." in TEXT
    assert f"the estimate rises to {10 + 0.1 * (target - 10):g}." in TEXT
    assert f"15 = {look_ahead(LAKE, LAKE.v(ROD))[0, 0]:g}$, and not 3" in TEXT


@pytest.mark.parametrize("seed", range(10))
def test_comparing_distributions(seed):
    rng = np.random.default_rng(seed)
    (p, q), f = rng.dirichlet(np.ones(5), 2), rng.uniform(0, 3, 5)
    distance = np.abs(p - q).sum() / 2
    assert 0 == kl(p, p) < 2 * distance**2 <= kl(p, q)
    assert abs((p - q) @ f) <= 3 * distance == pytest.approx((p - q) @ (3 * (p > q)))
    assert kl(p, np.full(5, 0.2)) == pytest.approx(math.log(5) - entropy(p))
    assert kl(np.array([0.51, 0.49]), np.full(2, 0.5)) == pytest.approx(
        2 * 0.01**2, rel=1e-3
    )  # Pinsker is tight.

    sigma = rng.uniform(0.1, 2)
    x, width = np.linspace(-8 * sigma, 8 * sigma, 1001, retstep=True)
    density = np.exp(-((x / sigma) ** 2) / 2) / (sigma * math.sqrt(2 * math.pi))
    assert entropy(density) * width == pytest.approx(math.log(sigma) + math.log(2 * math.pi * math.e) / 2)


def test_comparing_distributions_example():
    p, q = np.array([0.5, 0.5]), np.array([0.9, 0.1])
    assert f"are {entropy(p):.3f} and {entropy(q):.3f}. The divergence is {kl(p, q):.3f} for" in TEXT
    assert (
        f"{kl(q, p):.3f} in the other order. The total variation distance is {abs(p - q).sum() / 2:g}."
        in TEXT
    )


def test_the_pytorch_that_rl_needs():
    session = "\n".join(re.findall(r"```pycon\n(.*?)```", PAGE, re.DOTALL))
    result = doctest.DocTestRunner().run(
        doctest.DocTestParser().get_doctest(session, {}, "chapter 0", None, 0)
    )
    assert result.failed == 0
    assert result.attempted == PAGE.count(">>> ") > 20


def test_a_constant_reward_can_change_the_best_policy_of_a_task_that_terminates():
    """In the first state, one action pays 1 and terminates, and the other pays nothing and stays."""
    task = MDP(np.eye(2)[[[1, 0], [1, 1]]], np.array([[1.0, 0.0], [0.0, 0.0]]), np.eye(2)[0], GAMMA)
    raised = replace(task, r=task.r + np.array([[1], [0]]))
    assert [mdp.optimal_q()[0].argmax() for mdp in (task, raised)] == [0, 1]


def test_check_yourself():
    net_wins = [
        replace(LAKE, gamma=g).objective(NET) > replace(LAKE, gamma=g).objective(ROD) for g in (0.499, 0.501)
    ]
    assert net_wins == [True, False]
    raised = replace(LAKE, r=REWARDS + 7)
    assert_allclose(raised.v(COIN), LAKE.v(COIN) + 7 / (1 - GAMMA))
    assert_allclose(raised.advantages(COIN), LAKE.advantages(COIN))
    assert f"= {LAKE.q(NET)[0, 0]:g}$, and the advantage is {LAKE.advantages(NET)[0, 0]:g}." in TEXT
    truth, predicted = torch.tensor([1.0, 2.0, 6.0]), torch.full((3, 1), 3.0, requires_grad=True)
    ((predicted - truth) ** 2).mean().backward()
    assert_allclose(predicted.grad, 0, atol=1e-6)
