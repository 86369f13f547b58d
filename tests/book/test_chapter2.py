"""Chapter 2's identities and bounds, on exact MDPs, and the numbers of its worked examples."""

import itertools
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch

from autograder.staff.book.figures import chapter2 as figures
from hw2_policy_gradient.agents.policy_gradient import ppo_clip_loss
from hw2_policy_gradient.agents.vtrace import vtrace
from hw2_policy_gradient.critics.value_critic import gae
from hw2_policy_gradient.extension_presets import EXTENSION_PRESETS
from hw2_policy_gradient.presets import PRESETS
from hw2_policy_gradient.published_presets import PUBLISHED_PRESETS
from infrastructure.commands.flags import parse_flags
from tests.book.formulas import slope, softmax
from tests.book.mdp import MDP
from tests.conftest import tuned

pytestmark = pytest.mark.homework(2)
seeds = pytest.mark.parametrize("seed", range(3))

CHAPTER = Path(__file__).parents[2] / "hw2_policy_gradient" / "notes.md"
TEXT = " ".join(CHAPTER.read_text(encoding="utf-8").split())
HANDOUT = CHAPTER.with_name("README.md").read_text(encoding="utf-8")

# Rested or tired; walk or sprint.
RUNNER = MDP(np.tile(np.eye(2), (2, 1, 1)), np.array([[0, 1.0], [0, -1]]), np.array([1.0, 0]), 0.5)


def scores(policy):
    """[S, A, S, A]: the gradient of each log-probability of a tabular softmax policy."""
    states, actions = policy.shape
    return np.einsum("st,sab->satb", np.eye(states), np.eye(actions) - policy[:, None])


def trajectories(mdp, policy, steps):
    """Every trajectory of so many steps: [M] probabilities, [M, T + 1] states and [M, T] actions."""
    states, actions = mdp.r.shape
    paths = np.array(list(itertools.product(*[range(states), range(actions)] * steps, range(states))))
    s, a = paths[:, ::2], paths[:, 1::2]
    each_step = policy[s[:, :-1], a] * mdp.p[s[:, :-1], a, s[:, 1:]]
    return mdp.start[s[:, 0]] * each_step.prod(axis=1), s, a


def surrogate(mdp, old, new):
    return (
        mdp.state_distribution(old) @ (old * (new / old) * mdp.advantages(old)).sum(axis=1) / (1 - mdp.gamma)
    )


def penalty(mdp, old, new):
    kappa = np.abs(new - old).sum(axis=1).max() / 2
    return 4 * mdp.gamma * np.abs(mdp.advantages(old)).max() * kappa**2 / (1 - mdp.gamma) ** 2


def sprinting(chance):
    return np.tile([1 - chance, chance], (2, 1))


def one_episode(rewards, values, *, terminated):
    """The arguments of `gae` and `vtrace`, from T rewards and T + 1 values."""
    rewards, values = (torch.tensor(x, dtype=torch.float64)[:, None] for x in (rewards, values))
    last = torch.arange(len(rewards))[:, None] == len(rewards) - 1
    return (rewards, values[:-1], values[1:]), {
        "terminated": last & terminated,
        "truncated": last & (not terminated),
    }


@seeds
def test_the_policy_gradient_theorem_with_reward_to_go_and_baselines_is_unbiased(seed):
    mdp, steps = MDP.random(seed, states=3, actions=2), 3
    policy, discounts = mdp.random_policy(seed), mdp.gamma ** np.arange(steps)

    def objective(logits):
        chain, rewards = mdp.transitions(softmax(logits)), (softmax(logits) * mdp.r).sum(axis=1)
        return sum(
            discounts[t] * mdp.start @ np.linalg.matrix_power(chain, t) @ rewards for t in range(steps)
        )

    chances, s, a = trajectories(mdp, policy, steps)
    paid, psi = discounts * mdp.r[s[:, :-1], a], scores(policy)[s[:, :-1], a]
    to_go = paid[:, ::-1].cumsum(axis=1)[:, ::-1]  # γᵗ G_t
    baseline = np.random.default_rng(seed).normal(size=3)[s[:, :-1]]
    gradient = slope(objective, np.log(policy))
    for weights in (to_go[:, [0] * steps], to_go, to_go - discounts * baseline):
        assert np.einsum("m,mt,mtsa->sa", chances, weights, psi) == pytest.approx(gradient, abs=1e-8)
    undiscounted = np.einsum("m,mt,mtsa->sa", chances, to_go / discounts, psi)
    assert undiscounted != pytest.approx(gradient, abs=1e-4), (
        "REINFORCE's section says that dropping γᵗ is a bias"
    )


@seeds
def test_reward_to_go_gives_the_form_with_action_values(seed):
    mdp = MDP.random(seed)
    policy = mdp.random_policy(seed)
    visits = mdp.state_distribution(policy)[:, None] * policy / (1 - mdp.gamma)
    gradient = slope(lambda logits: mdp.objective(softmax(logits)), np.log(policy))
    for weights in (mdp.q(policy), mdp.advantages(policy)):
        assert np.einsum("sa,satb->tb", visits * weights, scores(policy)) == pytest.approx(gradient, abs=1e-8)


def test_learning_without_an_expert_and_the_levers_gradient():
    rewards, chances, psi = figures.LEVER_REWARDS, figures.LEVER_PROBABILITIES, figures.LEVER_SCORES
    logits = np.log(chances)
    assert psi == pytest.approx(scores(chances[None])[0, :, 0, 1])
    gradient = slope(lambda z: softmax(z) @ rewards, logits)[1]
    left, right = psi * rewards
    assert f"earns {chances @ rewards:g} on average" in TEXT
    assert f"$2q(1 - q) = {gradient:.3f}$" in TEXT
    assert (
        rf"{psi[1]:g} \times 6 = {right:g}$ a quarter of the time, and ${psi[0]:g} \times 4 = {left:g}$"
        in TEXT
    )
    assert f"its variance is {chances @ (psi * rewards - gradient) ** 2:.2f}," in TEXT


@seeds
def test_baselines_score_has_mean_zero_in_every_state(seed):
    policy = MDP.random(seed).random_policy(seed)
    psi = scores(policy)
    assert psi[1, 2] == pytest.approx(slope(lambda z: np.log(softmax(z))[1, 2], np.log(policy)), abs=1e-8)
    assert np.einsum("sa,satb->stb", policy, psi) == pytest.approx(0, abs=1e-12)


@seeds
def test_baselines_model_answer_to_the_handouts_first_question(seed):
    mdp = MDP.random(seed)
    policy = mdp.random_policy(seed)
    chances, returns, psi = policy[0], mdp.q(policy)[0], scores(policy)[0, :, 0, 0]
    best = np.average(returns, weights=chances * psi**2)
    tried = best * np.linspace(-1, 3, 9)
    estimates = psi * (returns - tried[:, None])
    variances = estimates**2 @ chances - (estimates @ chances) ** 2
    assert variances - variances[tried == 0] == pytest.approx(chances @ psi**2 * tried * (tried - 2 * best))


def test_baselines_table():
    rewards, chances, psi = figures.LEVER_REWARDS, figures.LEVER_PROBABILITIES, figures.LEVER_SCORES
    baselines = np.array([0, chances @ rewards, np.average(rewards, weights=chances * psi**2)])
    for baseline, estimates in zip(baselines, figures.lever_estimates(baselines), strict=True):
        mean = chances @ estimates
        cells = " | ".join(f"{x:.3f}" for x in (*estimates, mean, chances @ (estimates - mean) ** 2))
        assert f", {baseline:g} | {cells} |" in TEXT


@seeds
def test_baselines_best_has_the_least_variance(seed):
    mdp = MDP.random(seed)
    policy = mdp.random_policy(seed)
    chances, returns, psi = policy[0], mdp.q(policy)[0], scores(policy)[0, :, 0, 0]
    best = np.average(returns, weights=chances * psi**2)
    tried = best + np.linspace(-1, 1, 201)
    estimates = psi * (returns - tried[:, None])
    assert tried[np.argmin(estimates**2 @ chances - (estimates @ chances) ** 2)] == pytest.approx(best)


@seeds
@pytest.mark.parametrize("n", [1, 2, 3])
def test_generalised_advantage_estimation_bias_of_n_steps(seed, n):
    mdp = MDP.random(seed, states=3, actions=2)
    policy, error = mdp.random_policy(seed), np.random.default_rng(seed).normal(size=3)
    critic = mdp.v(policy) + error
    chances, s, a = trajectories(mdp, policy, n)
    estimates = (
        mdp.r[s[:, :-1], a] @ mdp.gamma ** np.arange(n) + mdp.gamma**n * critic[s[:, n]] - critic[s[:, 0]]
    )
    later_error = mdp.p @ np.linalg.matrix_power(mdp.transitions(policy), n - 1) @ error
    expected = mdp.advantages(policy) + mdp.gamma**n * later_error - error[:, None]
    for state, action in np.ndindex(expected.shape):
        given = chances * (s[:, 0] == state) * (a[:, 0] == action)
        assert np.average(estimates, weights=given) == pytest.approx(expected[state, action])


@seeds
def test_generalised_advantage_estimation_is_a_blend_of_n_step_estimates(seed):
    rng, steps = np.random.default_rng(seed), 7
    rewards, values, (gamma, lam) = rng.normal(size=steps), rng.normal(size=steps + 1), rng.uniform(0.5, 1, 2)
    discounts = gamma ** np.arange(steps)
    n_step = np.cumsum(discounts * rewards) + gamma * discounts * values[1:] - values[0]
    assert n_step == pytest.approx(np.cumsum(discounts * (rewards + gamma * values[1:] - values[:-1])))
    weights = (1 - lam) * lam ** np.arange(steps)
    weights[-1] += 1 - weights.sum()
    streams, ends = one_episode(rewards, values, terminated=False)
    assert gae(*streams, **ends, gamma=gamma, lam=lam)[0].item() == pytest.approx(weights @ n_step)


def test_generalised_advantage_estimation_example():
    def advantages(lam, *, terminated):
        streams, ends = one_episode([1, 0, 2], [2, 1.5, 1, 2], terminated=terminated)
        return gae(*streams, **ends, gamma=0.9, lam=lam).flatten().tolist()

    assert (
        "= {:g}$, then $0 + 0.9 \\times 1 - 1.5 = {:g}$, and finally $2 + 0 - 1 = {:g}$".format(
            *advantages(0, terminated=True)
        )
        in TEXT
    )
    first, second, third = advantages(0.5, terminated=True)
    assert rf"$\hat A_2 = {third:g}$, $\hat A_1 = {second:g}$ and $\hat A_0 = {first:g}$" in TEXT
    _, second, third = advantages(0.5, terminated=False)
    assert rf"would have been {third:g}, and we would have found $\hat A_1 = {second:g}$" in TEXT
    n = np.arange(1, 1000)
    assert f"looks about {n @ (0.05 * 0.95 ** (n - 1)):.0f} steps ahead" in TEXT


@seeds
def test_the_performance_difference_lemma(seed):
    mdp = MDP.random(seed)
    old, new = mdp.random_policy(seed), mdp.random_policy(seed + 10)
    gain = mdp.state_distribution(new) @ (new * mdp.advantages(old)).sum(axis=1) / (1 - mdp.gamma)
    assert gain == pytest.approx(mdp.objective(new) - mdp.objective(old))
    assert gain != pytest.approx(surrogate(mdp, old, new), abs=1e-4)


@seeds
def test_trust_regions_surrogate_touches_the_objective(seed):
    mdp = MDP.random(seed)
    old = mdp.random_policy(seed)
    assert surrogate(mdp, old, old) == pytest.approx(0, abs=1e-12)
    assert slope(lambda logits: surrogate(mdp, old, softmax(logits)), np.log(old)) == pytest.approx(
        slope(lambda logits: mdp.objective(softmax(logits)), np.log(old)), abs=1e-8
    )


@seeds
@pytest.mark.parametrize("step", [1e-3, 0.1, 1])
def test_trust_regions_bound_holds_at_each_step_of_its_proof(seed, step):
    mdp = MDP.random(seed)
    old = mdp.random_policy(seed)
    advantages = mdp.advantages(old)
    new = (1 - step) * old + step * np.eye(3)[advantages.argmax(axis=1)]
    kappa = np.abs(new - old).sum(axis=1).max() / 2
    assert np.abs((new * advantages).sum(axis=1)).max() <= 2 * np.abs(advantages).max() * kappa
    moved = np.abs(mdp.state_distribution(new) - mdp.state_distribution(old)).sum() / 2
    assert moved <= mdp.gamma * kappa / (1 - mdp.gamma)
    guaranteed = surrogate(mdp, old, new) - penalty(mdp, old, new)
    assert mdp.objective(new) - mdp.objective(old) >= guaranteed
    if step == 1e-3:
        assert guaranteed > 0.5 * (mdp.objective(new) - mdp.objective(old)) > 0


@seeds
def test_trust_regions_policies_run_side_by_side(seed):
    mdp = MDP.random(seed)
    old = mdp.random_policy(seed)
    new = 0.9 * old + 0.1 * mdp.random_policy(seed + 10)
    kappa, overlap = np.abs(new - old).sum(axis=1).max() / 2, np.minimum(old, new)
    assert overlap.sum(axis=1).min() == pytest.approx(1 - kappa)
    for t in range(1, 6):
        together, first, second = (
            mdp.start @ np.linalg.matrix_power(np.einsum("sa,san->sn", chances, mdp.p), t)
            for chances in (overlap, old, new)
        )
        assert np.abs(first - second).sum() / 2 <= 1 - together.sum() <= t * kappa


def test_trust_regions_runners_table():
    old = sprinting(0.2)
    visits, advantages = RUNNER.state_distribution(old), RUNNER.advantages(old)
    for name, row in zip(("Rested", "Tired"), np.c_[visits, RUNNER.v(old), advantages], strict=True):
        assert f"| {name} | {' | '.join(f'{x:g}' for x in row)} |" in TEXT
    assert "walking's advantage is ${:g}$ and sprinting's is {:g},".format(*visits @ advantages) in TEXT
    rise, fall = (term(RUNNER, old, sprinting(0.7)) for term in (surrogate, penalty))
    assert f"$S = {rise / 0.5:g}(q - 0.2)$" in TEXT
    assert rf"the bound is ${rise / 0.5:g}\kappa - {fall / 0.5**2:g}\kappa^2$" in TEXT


def test_trust_regions_runner_and_its_figure():
    old, chances = sprinting(0.2), np.linspace(0, 1, 501)
    drawn = figures.runner_gains(chances)
    assert RUNNER.advantages(old) == pytest.approx(figures.RUNNER_ADVANTAGES)
    for i in range(0, len(chances), 50):
        new = sprinting(chances[i])
        assert drawn["true gain"][i] == pytest.approx(RUNNER.objective(new) - RUNNER.objective(old))
        assert drawn["surrogate"][i] == pytest.approx(surrogate(RUNNER, old, new))
        assert drawn["lower bound"][i] == pytest.approx(drawn["surrogate"][i] - penalty(RUNNER, old, new))
    assert (drawn["lower bound"] <= drawn["true gain"] + 1e-12).all()
    assert f"the return is {RUNNER.objective(old):g}," in TEXT
    assert f"promises a gain of {drawn['surrogate'][-1]:g} at" in TEXT
    assert f"her return falls to {abs(RUNNER.objective(sprinting(1))):g}." in TEXT
    assert f"$M = {np.abs(RUNNER.advantages(old)).max():g}$" in TEXT
    assert f"largest at $q = {chances[drawn['lower bound'].argmax()]:g}$" in TEXT


def test_proximal_policy_optimisation():
    def earned(ratio):
        return -ppo_clip_loss(torch.tensor([ratio]).log(), torch.zeros(1), torch.tensor([2.0]), clip=0.2)

    assert f"ratios 0.7, 1.1 and 1.4 earn {earned(0.7):.1f}, {earned(1.1):.1f} and {earned(1.4):.1f}." in TEXT
    chances = np.linspace(0, 1, 501)
    drawn = figures.runner_gains(chances)
    assert (drawn["PPO's clipped objective"] <= drawn["surrogate"] + 1e-12).all()
    best = chances[drawn["PPO's clipped objective"].argmax()]
    assert (
        f"peak, at $q = {best:g}$, where the true return is {RUNNER.objective(sprinting(best)):.2f}" in TEXT
    )
    assert f"the ratio for sprinting is then {best / 0.2:g}:" in TEXT
    corners = chances[1:-1][np.abs(np.diff(drawn["PPO's clipped objective"], 2)) > 1e-9]
    first, second = corners[corners > 0.2]
    assert f"At $q = {first:g}$ sprinting's ratio reaches {first / 0.2:g}," in TEXT
    assert second == best
    assert f"until walking's ratio reaches {(1 - second) / 0.8:g}." in TEXT


@seeds
def test_memory_lag_and_generalisation_vtrace_caps_each_factor_of_the_product(seed):
    rng = np.random.default_rng(seed)
    rewards, values, ratios = rng.normal(size=5), rng.normal(size=6), rng.uniform(0.5, 2, 5)
    streams, ends = one_episode(rewards, values, terminated=False)
    errors = 0.9 ** np.arange(5) * (rewards + 0.9 * values[1:] - values[:-1])
    for own, earlier, third in [(1.2, 0.9, 1.5), (np.inf, np.inf, np.inf)]:
        caps = {"clip_rho": own, "clip_c": earlier, "clip_pg_rho": third}
        targets, advantages = vtrace(*streams, torch.tensor(ratios).log()[:, None], **ends, gamma=0.9, **caps)
        weights = np.cumprod([1, *ratios.clip(max=earlier)[:-1]]) * ratios.clip(max=own)
        assert targets[0].item() - values[0] == pytest.approx(weights @ errors)
        later = np.append(targets[1:].numpy(), values[-1])
        assert advantages[:, 0].numpy() == pytest.approx(
            ratios.clip(max=third) * (rewards + 0.9 * later - values[:-1])
        )


@pytest.mark.parametrize("name", [name for name in tuned(PRESETS) if name not in PUBLISHED_PRESETS])
def test_in_practice_and_the_handout_describe_every_preset(name):
    preset, is_core = PRESETS[name], name not in EXTENSION_PRESETS
    assert preset.normalize_obs == (is_core and name.startswith(("a2c", "ppo")))
    assert preset.normalize_rewards == is_core
    assert preset.lr_schedule == "linear"
    assert f"to a norm of {preset.max_grad_norm:g}," in HANDOUT
    assert (getattr(preset, "entropy_coef", 0) == 0) == is_core


def test_the_handouts_flags_switch_the_extras_off():
    flags = " ".join(re.findall(r"\| `(--[^`]+)` \|", HANDOUT)).split()
    _, changes = parse_flags(flags, PRESETS["ppo_cartpole"], prog="run_hw2.py")
    assert changes == {
        "normalize_obs": False,
        "normalize_rewards": False,
        "lr_schedule": "constant",
        "max_grad_norm": None,
    }


def test_check_yourself():
    mean, log_std = torch.tensor(0.0, requires_grad=True), torch.tensor(2.0).log().requires_grad_()
    (3 * torch.distributions.Normal(mean, log_std.exp()).log_prob(torch.tensor(1.0))).backward()
    assert f"these are {mean.grad:.2f} and ${log_std.grad:.2f}$" in TEXT
    old, new = sprinting(0.2), sprinting(1)
    assert surrogate(RUNNER, old, new) > 0 > RUNNER.objective(new) - RUNNER.objective(old)


@seeds
def test_baselines_adding_to_every_reward_leaves_the_gradient(seed):
    mdp = MDP.random(seed)
    raised, logits = replace(mdp, r=mdp.r + 100), np.log(mdp.random_policy(seed))
    assert slope(lambda z: raised.objective(softmax(z)), logits) == pytest.approx(
        slope(lambda z: mdp.objective(softmax(z)), logits), abs=1e-6
    )
