"""The off-policy loop, and the parts of homework 3 that students are given."""

import itertools
import json
import math
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch

import tests.toys  # noqa: F401
from autograder.updates import linear
from hw3_q_actor_critic.policies.action_range import ActionRange
from hw3_q_actor_critic.policies.deterministic import DeterministicPolicy
from hw3_q_actor_critic.policies.squashed_gaussian import SquashedGaussianPolicy
from hw3_q_actor_critic.presets import PRESETS
from infrastructure import cli
from infrastructure.exercises import EXERCISES, swapped
from infrastructure.pytorch_util import EnsembleMLP
from infrastructure.rl_trainer import Trainer
from infrastructure.tracking.experiment import load_run

pytestmark = pytest.mark.homework(3)

SMALL = {"total_steps": 320, "warm_up_steps": 64, "rollout_steps": 8, "updates_per_round": 2, "hidden": (8,)}
FLAGS = "--total-steps 320 --warm-up-steps 64 --rollout-steps 8 --updates-per-round 2 --hidden 8 --max-episode-steps 9"


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda line: cli.main("hw3_q_actor_critic", line.split())


def trained(name, **changes):
    trainer = Trainer(replace(PRESETS[name], **{"max_episode_steps": 9, **SMALL, **changes}))
    trainer.train()
    return trainer


@pytest.mark.parametrize("name", ["per_dqn_cartpole", "sac_pendulum_auto", "td3_pendulum"])
def test_a_seed_decides_everything_and_updates_wait_for_the_warm_up(name):
    first, again = trained(name), trained(name)
    assert first.logger.rows == again.logger.rows
    assert [row["updates"] for row in first.logger.rows] == list(range(0, 20, 2))


def test_the_warm_up_is_uniform_between_uneven_bounds():
    actions = trained("td3_pendulum", env="Matrix-v0", warm_up_steps=320).store.sample(2000).actions
    assert 0.1 <= actions.min() < actions.max() <= 0.2
    assert actions.std() == pytest.approx(0.1 / math.sqrt(12), rel=0.1)


def test_sac_learns_from_windows_of_up_to_n_steps():
    trainer = trained("sac_lunarlander", env="Pendulum-v1", num_envs=2, n_step=3, gamma=0.5)
    assert set(trainer.store.sample(500).discounts.tolist()) == {0.5, 0.25, 0.125}


def test_epsilon_and_beta_follow_their_schedules():
    betas, weights = [], EXERCISES["hw3.importance_weights"].function
    with swapped(
        {
            "hw3.importance_weights": lambda p, *, size, beta: (
                betas.append(beta) or weights(p, size=size, beta=beta)
            )
        }
    ):
        rows = trained("per_dqn_cartpole", exploration_share=0.5, final_epsilon=0).logger.rows
    assert [row["epsilon"] for row in rows] == pytest.approx([1, 0.8, 0.6, 0.4, 0.2, 0, 0, 0, 0, 0])
    assert (betas[0], betas[-1]) == pytest.approx((0.4 + 0.6 * 0.1, 0.4 + 0.6 * 0.9))


def test_the_true_value_is_the_discounted_return():
    rows = trained("dqn_cartpole", env="Offset-v0", gamma=0.5).logger.rows
    assert {row["true_q"] for row in rows} == {1.5}


def test_a_resumed_run_has_its_buffer_back(run):
    calls, update = itertools.count(1), EXERCISES["hw3.dqn_update"].function
    sizes, weights = [], EXERCISES["hw3.importance_weights"].function

    def interrupted(agent, batch):
        if next(calls) == 7:
            raise KeyboardInterrupt
        return update(agent, batch)

    with swapped({"hw3.dqn_update": interrupted}):
        assert run(f"per_dqn_cartpole {FLAGS} --n-step 2 --out here") == 130
    with swapped(
        {
            "hw3.importance_weights": lambda p, *, size, beta: (
                sizes.append(size) or weights(p, size=size, beta=beta)
            )
        }
    ):
        assert run("--out here --resume") == 0
    assert sizes[0] == 160 + 32
    assert load_run("here", PRESETS).agent.updates == 18
    assert not Path("here/buffer").exists()


def test_a_buffer_in_format_1_still_loads():
    store = Trainer(replace(PRESETS["per_dqn_cartpole"], **SMALL)).store
    store.load(Path(__file__).parent / "stored/buffer-format-1")
    batch = store.sample(50)
    assert len(store) == 160
    assert (batch.rewards == 1).all()
    assert batch.weights.min() < 1


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("dqn_pong_long --buffer-size 1000000000 --total-steps 1000000000", "needs 7071.0 GB"),
        ("dqn_cartpole --env Pendulum-v1", "needs Discrete actions"),
        ("sac_pendulum --env CartPole-v1", "needs continuous actions"),
        ("sac_pendulum --env CartPole-v1 --seeds 0 1", "needs continuous actions"),
        ("q_learning_cliff --env CartPole-v1", "needs a CliffWalking"),
        ("dqn_cartpole --normalize-obs", "stale statistics"),
        ("dqn_breakout", "pip install minatar"),
        ("dqn_pong_long --env ALE/Pnog-v5", "Nearest: ALE/Pong-v5"),
    ],
)
def test_bad_input_gets_one_line_before_anything_is_written(run, capsys, monkeypatch, line, words):
    if "pong" in line:
        pytest.importorskip("ale_py")
    monkeypatch.setitem(sys.modules, "minatar.gym", None)
    assert run(line) == 1
    (message,) = capsys.readouterr().err.splitlines()
    assert words in message
    assert not list(Path().iterdir())


@pytest.mark.parametrize(
    "line", ["q_learning_cliff --env FrozenLake-v1 --total-steps 50", f"dqn_breakout {FLAGS}"]
)
@pytest.mark.slow
def test_pictures(run, line):
    assert run(f"{line} --out here --gif") == 0
    assert Path("here/policy.gif").exists()
    assert Path("here/values.png").exists() == line.startswith("q_learning")
    assert json.loads(Path("here/run.json").read_text(encoding="utf-8"))["status"] == "finished"


def test_atari_frames_come_back_as_they_were_seen():
    pytest.importorskip("ale_py")
    trainer = Trainer(
        replace(PRESETS["dqn_pong_long"], total_steps=80, num_envs=1, max_episode_steps=30, n_step=1)
    )
    seen, add = [], trainer.store.add
    trainer.store.add = lambda rollout: (seen.append(rollout), add(rollout))
    object.__setattr__(trainer.config, "measure", lambda trainer: {})
    trainer.train()
    batch = trainer.store.gather(np.arange(80))
    assert (batch.obs.shape, batch.obs.dtype) == ((80, 4, 84, 84), torch.uint8)
    for field in ("obs", "next_obs"):
        assert getattr(batch, field).equal(torch.cat([getattr(rollout, field)[:, 0] for rollout in seen]))


def test_stretching_is_part_of_the_density():
    policy = SquashedGaussianPolicy(
        linear(torch.zeros(2, 1)), ActionRange(torch.tensor([-2.0]), torch.tensor([2.0]))
    )
    assert policy.log_prob(torch.ones(1, 1), torch.zeros(1, 1)).item() == pytest.approx(-1.6121, abs=1e-4)


def test_stored_actions_have_the_density_they_were_drawn_with_and_a_finite_one_at_the_bounds():
    torch.manual_seed(0)
    low, high = torch.tensor([-1.0, 3.0]), torch.tensor([5.0, 3.5])
    policy, obs = (
        SquashedGaussianPolicy(linear(0.3 * torch.randn(4, 1)), ActionRange(low, high)),
        torch.ones(50, 1),
    )
    actions, log_probs = policy.sample(obs)
    assert ((low < actions) & (actions < high)).all()
    torch.testing.assert_close(policy.log_prob(obs, actions), log_probs, rtol=0, atol=0.01)
    at_bounds = policy.log_prob(obs[:2], torch.stack([low, high]))
    assert at_bounds.isfinite().all()
    assert torch.autograd.grad(at_bounds.sum(), policy.net.weight)[0].isfinite().all()


def test_a_deterministic_policy_spans_uneven_bounds():
    policy = DeterministicPolicy(
        linear(torch.ones(1, 1)), ActionRange(torch.tensor([1.0]), torch.tensor([5.0]))
    )
    assert policy(torch.tensor([[-99.0], [0.0], [99.0]])).tolist() == [[1], [3], [5]]


def test_the_target_entropy_shifts_with_the_bounds_and_smoothing_noise_differs_by_row():
    assert Trainer(PRESETS["sac_pendulum_auto"]).agent.temperature.target_entropy == pytest.approx(
        -1 + math.log(2)
    )
    assert Trainer(PRESETS["td3_pendulum"]).agent.noise_like(torch.zeros(1000, 1)).std() == pytest.approx(
        1, abs=0.1
    )


def test_the_members_of_an_ensemble_are_independent():
    net = EnsembleMLP(2, 3, 1, [4])
    net(torch.randn(5, 3))[0].sum().backward()
    assert all(not weight.grad[1].any() for weight in net.parameters())
    assert any(weight.grad[0].any() for weight in net.parameters())
