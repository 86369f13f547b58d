"""What must be true of homework 7's networks and agents, beyond each exercise's own check."""

import shutil
import sys
from dataclasses import replace

import numpy as np
import pytest
import torch
from PIL import Image
from torch import nn

from benchmarks.scripted_teams import spread_scale
from hw7_multi_agent import film
from hw7_multi_agent.agents.ic3net_agent import IC3NetConfig
from hw7_multi_agent.agents.maddpg_agent import MADDPGConfig
from hw7_multi_agent.agents.matd3_agent import MATD3Config, WithCriticMemory
from hw7_multi_agent.agents.vpg_agent import VPGConfig
from hw7_multi_agent.critics.joint_actions import replace_own, told_to_all
from hw7_multi_agent.models.layers import TeamGRU, TeamLinear, TeamMLP
from hw7_multi_agent.models.recurrent import Recurrent
from hw7_multi_agent.pictures import attention_over_an_episode, watch
from hw7_multi_agent.policies.actors import CHANNELS
from hw7_multi_agent.policies.encoder import Thoughts
from hw7_multi_agent.policies.moves import Choices, Forces
from hw7_multi_agent.presets import PRESETS
from infrastructure.cli import main
from infrastructure.collectors import FixedSteps, WholeEpisodes
from infrastructure.errors import ROOT, CourseError
from infrastructure.recurrence import first_state
from infrastructure.rl_trainer import Trainer
from infrastructure.seeds import evaluation_seeds
from infrastructure.tracking.experiment import load_run
from infrastructure.tracking.run_folder import RunFolder
from infrastructure.tracking.video import save_gif

pytestmark = pytest.mark.homework(7)

SMALL = {"hidden": (8,), "num_envs": 2, "total_steps": 48, "max_episode_steps": 4, "gamma": 0.5}
REPLAY = {**SMALL, "rollout_steps": 3, "warm_up_steps": 12, "batch_size": 4, "updates_per_round": 1}
VPG, MADDPG, MATD3 = VPGConfig(**SMALL), MADDPGConfig(**REPLAY), MATD3Config(**REPLAY)
IC3NET = IC3NetConfig(**SMALL, message_feedback=True)
each_algorithm = pytest.mark.parametrize("config", [VPG, MADDPG, MATD3], ids=["vpg", "maddpg", "matd3"])
each_critic = pytest.mark.parametrize("config", [MADDPG, MATD3], ids=["maddpg", "matd3"])
each_channel = pytest.mark.parametrize("channel", CHANNELS)


def agent_and_obs(config, **changes):
    """An untrained agent, and [3, 5, A, O] observations in which everyone is alive."""
    trainer = Trainer(replace(config, **changes))
    obs = torch.randn(3, 5, *trainer.envs.spaces.obs.shape)
    obs[..., -1] = 1
    return trainer.agent, obs


def logits_over_time(actor, obs):
    if not isinstance(actor, Recurrent):
        return actor(obs)
    state, outputs = actor.initial_state(obs.shape[1]), []
    for step in obs:
        logits, state = actor(step, state)
        outputs.append(logits)
    return torch.stack(outputs)


def influences(actor, obs):
    """[A, A] bool: whether agent i's logits ever depend on what agent j saw."""
    logits = logits_over_time(actor, obs.requires_grad_())
    rows = [torch.autograd.grad(own.sum(), obs, retain_graph=True)[0] for own in logits.unbind(2)]
    return torch.stack(rows).abs().sum(dim=(1, 2, 4)) > 0


def qs_of(agent, obs, joint):
    if isinstance(agent.critics, Recurrent):
        summaries, _ = agent.critics(obs, agent.critics.initial_state(len(obs)))
        return agent.critics.value(summaries, joint, obs[..., -1] > 0)
    return agent.critics(obs, joint)


@pytest.mark.parametrize("config", [MADDPG, *(replace(VPG, channel=name) for name in CHANNELS)])
def test_with_shared_weights_permuting_the_agents_permutes_the_outputs(config):
    order = [2, 0, 3, 1]
    for share in (True, False):
        agent, obs = agent_and_obs(config, env="course/Exits-v0", share_weights=share)
        obs[1:, :2, 1] = 0
        straight, permuted = (logits_over_time(agent.actor, each) for each in (obs, obs[:, :, order]))
        assert torch.allclose(straight[:, :, order], permuted, atol=1e-5) == share


@each_channel
def test_a_masked_agent_has_no_influence_on_the_others_actions(channel):
    agent, obs = agent_and_obs(VPG, channel=channel)
    obs[:, :, 1, -1] = 0
    assert influences(agent.actor, obs)[0].tolist() == [True, False, channel != "none"]


@each_channel
def test_no_message_crosses_between_teams_or_a_cut_channel(channel):
    agent, obs = agent_and_obs(VPG, env="course/Tag-v0", channel=channel)
    alone, teams = torch.eye(4).bool(), torch.block_diag(torch.ones(3, 3), torch.ones(1, 1)).bool()
    with agent.actor.channel_cut():
        assert influences(agent.actor, obs).equal(alone)
    assert influences(agent.actor, obs).equal(alone if channel == "none" else teams)


@pytest.mark.parametrize("channel", ["commnet", "tarmac"])
@pytest.mark.parametrize("message_feedback", [False, True])
def test_a_baseline_remembers_an_agent_that_has_left_only_with_feedback(channel, message_feedback):
    agent, obs = agent_and_obs(VPG, channel=channel, message_feedback=message_feedback)
    obs[1:, :, 1] = 0
    last_logits = logits_over_time(agent.actor, obs.requires_grad_())[-1, :, 0]
    assert torch.autograd.grad(last_logits.sum(), obs)[0][0, :, 1].any() == message_feedback


def test_a_shut_gate_stops_an_agents_message_but_not_its_hearing():
    agent, obs = agent_and_obs(IC3NET)
    obs, state = obs[0].requires_grad_(), agent.initial_state(5)
    state["silent"][:, 1] = 1
    logits, _ = agent.actor(obs, state)
    for listener, heard in enumerate([[True, False, True], [True, True, True]]):
        (gradient,) = torch.autograd.grad(logits[:, listener].sum(), obs, retain_graph=True)
        assert gradient.ne(0).any(dim=2).any(dim=0).tolist() == heard
    assert agent.actor.attention(obs, state)[0].tolist() == [[0, 0, 0.5], [0.5, 0, 0.5], [0.5, 0, 0]]


def test_the_gate_is_independent_of_the_move_and_earns_no_entropy_bonus():
    agent, obs = agent_and_obs(IC3NET, env="course/Speaker-v0")
    logits, state = agent.actor(obs[0], agent.initial_state(5))
    moves, is_open = (
        agent.actor.head(state["hidden"], state["memory"]),
        agent.actor.gate(state["hidden"]).sigmoid(),
    )
    expected = torch.cat([moves.softmax(-1) * is_open, moves.softmax(-1) * (1 - is_open)], dim=-1)
    torch.testing.assert_close(logits.softmax(-1), expected)
    torch.testing.assert_close(
        agent.moves.entropies(logits), Choices(agent.actor.head.available).entropies(moves)
    )


def test_an_unroll_replays_the_sampled_gates_and_their_owners_rewards_train_them():
    trainer = Trainer(replace(IC3NET, num_envs=32, gamma=0, lr=0.01))
    agent, rollout = trainer.agent, WholeEpisodes(trainer.make_runner(), trainer.device).collect()[0]
    shut = (rollout.extras["pairs"] >= 5).float()
    assert 0 < shut.mean() < 0.3
    assert rollout.state["silent"][1:].equal(shut[:-1])
    assert rollout.actions.equal(rollout.extras["pairs"] % 5)
    logits, _ = agent.actor.unroll(rollout, agent.initial_state(32))
    torch.testing.assert_close(logits, agent.actor(rollout.obs, rollout.state)[0])
    assert agent.read_out(rollout).log_probs.shape == shut.shape

    before = agent.actor.gate.bias.detach().clone()
    metrics = agent.update(replace(rollout, rewards=shut * torch.tensor([1, -1, 1])))
    assert (agent.actor.gate.bias - before).sign().flatten().tolist() == [-1, 1, -1]
    assert metrics["gates_open"] == pytest.approx(1 - shut[:-1].sum() / shut.numel())


def test_ic3net_refuses_continuous_actions():
    with pytest.raises(CourseError, match="needs discrete actions"):
        Trainer(replace(IC3NET, env="tests.relay", env_options=("actions=continuous",)))


def test_the_marked_holder_is_the_agent_whose_note_names_the_listener():
    trainer = Trainer(replace(VPG, env="course/Exits-v0", channel="tarmac"))
    obs, _ = trainer.config.make_env().reset(seed=evaluation_seeds(trainer.seed, 1)[0])
    holders = list(watch(trainer)[0].holders)
    assert obs[holders, 6:10].argmax(axis=1).tolist() == [0, 1, 2, 3]
    frames = attention_over_an_episode(trainer).axes
    first_grid = next(axes for axes in frames if axes.get_xlabel())
    assert [frame.get_xy() for frame in first_grid.patches] == [
        (j - 0.5, i - 0.5) for i, j in enumerate(holders)
    ]
    assert watch(Trainer(replace(VPG, channel="tarmac")))[0].holders == ()


@each_critic
@pytest.mark.parametrize("centralised", [True, False])
def test_a_critic_sees_the_living_if_centralised_and_else_only_its_own_agent(config, centralised):
    agent, obs = agent_and_obs(config, centralised=centralised, num_critics=2, hidden=(32,))
    obs, actions = obs[0], torch.randn(5, 3, 5, requires_grad=True)
    obs[:, 1, -1] = 0
    qs = qs_of(agent, obs.requires_grad_(), told_to_all(actions))
    assert qs.shape == (2, 5, 3)
    assert not qs[0].allclose(qs[1])
    for gradient in torch.autograd.grad(qs[1, :, 2].sum(), [obs, actions]):
        assert gradient.ne(0).any(dim=2).any(dim=0).tolist() == [centralised, False, True]


@each_critic
@pytest.mark.parametrize("share", [True, False])
def test_with_shared_critics_swapping_two_agents_swaps_their_values(config, share):
    agent, obs = agent_and_obs(config, share_weights=True, share_critics=share, num_critics=2)
    obs, joint, order = obs[0], torch.randn(5, 3, 3, 5), [1, 0, 2]
    qs, swapped = qs_of(agent, obs, joint), qs_of(agent, obs[:, order], joint[:, order][:, :, order])
    assert torch.allclose(qs[..., [1, 0]], swapped[..., :2], atol=1e-6) == share
    assert not qs[0].allclose(qs[1])


@pytest.mark.parametrize(("share", "owners"), [(True, [0, 0, 0, 1, 2, 2, 2, 3]), (False, list(range(8)))])
def test_no_critic_is_shared_between_twins_or_between_teams(share, owners):
    agent, _ = agent_and_obs(MADDPG, env="course/Tag-v0", share_critics=share, num_critics=2)
    assert agent.critics.views.owners == owners


def test_the_activation_reaches_the_actor_and_the_critics_and_an_unknown_one_is_refused():
    (relu, obs), (silu, _) = (agent_and_obs(MADDPG, activation=name) for name in ("relu", "silu"))
    joint = torch.randn(3, 5, 3, 3, 5)
    silu.load_state_dict(relu.state_dict())
    assert not relu.actor(obs).allclose(silu.actor(obs))
    assert not relu.critics(obs, joint).allclose(silu.critics(obs, joint))
    with pytest.raises(CourseError, match="Nearest: silu"):
        replace(MADDPG, activation="sillu")


@pytest.mark.parametrize("name", ["maddpg_spread2", "maddpg_spread", "matd3_spread2"])
def test_a_target_on_spread_closes_four_fifths_of_the_gap_to_the_scripted_team(name):
    *_, target = spread_scale(*PRESETS[name].env_options, episodes=2000)
    assert PRESETS[name].target_return == pytest.approx(target, abs=0.25)


@each_critic
def test_no_gradient_reaches_another_agents_actor_through_the_stored_actions(config):
    agent, obs = agent_and_obs(config)
    logits = logits_over_time(agent.actor, obs)[0]
    stored, fresh = (agent.moves.relaxed(logits, agent.moves.noise(logits)) for _ in range(2))
    qs_of(agent, obs[0], replace_own(stored, fresh))[0, :, 1].sum().backward()
    reached = sum(p.grad.flatten(1).abs().sum(dim=1) for p in agent.actor.parameters() if p.grad is not None)
    assert (reached > 0).tolist() == [False, True, False]


@each_algorithm
def test_acting_needs_no_critic(config):
    trainer = Trainer(config)
    before = trainer.evaluate()
    for name in dict(trainer.agent.named_children()).keys() - {"actor", "moves"}:
        delattr(trainer.agent, name)
    assert trainer.evaluate() == before
    assert trainer.make_runner().step()[0].actions.shape == (2, 3)


@pytest.mark.parametrize("config", [replace(VPG, channel="sarnet"), MADDPG, replace(MATD3, channel="tarmac")])
def test_the_lines_of_python_that_run_do_not_grow_with_the_agents(config):
    def lines(agents):
        trainer, count = Trainer(replace(config, env_options=(f"N={agents}",), total_steps=18)), 0
        trainer.measuring, _ = False, trainer.store  # The buffer is built once, as the networks are.

        def trace(frame, event, _):
            nonlocal count
            count += event == "line"
            module = frame.f_globals.get("__name__", "")
            return trace if module.startswith(("hw7_", "infrastructure.envs.teams")) else None

        before = sys.gettrace()
        sys.settrace(trace)
        try:
            trainer.train()
        finally:
            sys.settrace(before)
        return count

    assert lines(3) == lines(10) > 100


@each_algorithm
@pytest.mark.parametrize("actions", ["discrete", "continuous"])
@pytest.mark.slow
def test_each_algorithm_trains_unequal_teams_whose_agents_leave(config, actions):
    """The environment itself asserts that each action is legal, and comes from an agent that is still there."""
    options = {"env": "tests.relay", "env_options": (f"actions={actions}",), "first_team": "red"}
    trainer = Trainer(replace(config, **options, **({} if config is MADDPG else {"channel": "sarnet"})))
    before = nn.utils.parameters_to_vector(trainer.agent.actor.parameters())
    trainer.train()
    assert not nn.utils.parameters_to_vector(trainer.agent.actor.parameters()).equal(before)
    assert trainer.evaluate() == (2 * 1 + 4 * 2) / 2


def test_stored_memories_are_those_of_an_unbroken_pass():
    trainer = Trainer(replace(MATD3, channel="sarnet", num_envs=1))
    agent = trainer.agent
    collector = WithCriticMemory(FixedSteps(trainer.make_runner(), trainer.device, steps=3), agent.critics, 1)
    for _ in range(5):  # Episodes last 4 steps, so they end within sequences, and at the end of the fourth.
        trainer.store.add(collector.collect()[0])
    batch = trainer.store.gather(np.arange(5))
    for network in (agent.actor, agent.critics):
        outputs, after = network.unroll(batch, batch.state)
        torch.testing.assert_close(outputs[0], network(batch.obs[0], batch.state)[0])
        torch.testing.assert_close(outputs[1, :1], network(batch.obs[1], first_state(after))[0][:1])
        for name, value in after.items():
            torch.testing.assert_close(value[-1, :3], batch.state[name][1:4])
            assert batch.state[name].flatten(1).any(dim=1).tolist() == [False, True, True, True, False]


def test_priorities_change_which_sequences_are_drawn_and_their_weights():
    trainer = Trainer(replace(MATD3, priority_alpha=0.6))
    trainer.train()
    weights = trainer.store.sample(50).weights
    assert weights.min() < weights.max() == 1


def test_the_true_value_is_the_first_teams_discounted_return():
    trainer = Trainer(replace(MADDPG, env="tests.relay", first_team="red", max_episode_steps=1))
    assert trainer.config.measure(trainer)["true_q"] == 1.5 + 1.5 / 2 + 1 / 4 + 1 / 8


@pytest.mark.parametrize("owners", [[0, 1, 2], [0, 0, 0], [1, 0, 1]])
@pytest.mark.parametrize("outputs", [1, 4])
def test_each_agent_goes_through_its_owners_weights(owners, outputs):
    layer, net, inputs = (
        TeamLinear(owners, 2, outputs),
        TeamMLP(owners, [2, 3, outputs]),
        torch.randn(4, 5, 3, 2),
    )
    nn.init.normal_(layer.bias)
    for agent, owner in enumerate(owners):
        own = inputs[:, :, agent]
        torch.testing.assert_close(layer(inputs)[:, :, agent], own @ layer.weight[owner] + layer.bias[owner])
        torch.testing.assert_close(
            net(inputs)[:, :, agent], (own @ net[0].weight[owner]).relu() @ net[1].weight[owner]
        )


def test_the_gru_is_torchs():
    ours, theirs = TeamGRU([0, 1], 3, 4), nn.GRUCell(3, 4, bias=False)
    theirs.weight_ih.data, theirs.weight_hh.data = ours.from_inputs.weight[1].T, ours.from_hidden.weight[1].T
    inputs, hidden = torch.randn(5, 2, 3), torch.randn(5, 2, 4)
    torch.testing.assert_close(
        ours(ours.from_inputs(inputs), hidden)[:, 1], theirs(inputs[:, 1], hidden[:, 1])
    )


def test_the_baselines_by_hand():
    queries, keys = torch.ones(1, 3, 4), torch.tensor([1.0, 3, 9]).log()[None, :, None].expand(1, 3, 4) / 2
    thoughts = Thoughts(None, None, queries, keys, torch.tensor([4.0, 8, 16])[None, :, None].expand(1, 3, 4))
    hears = torch.tensor([[[1, 1, 0], [1, 1, 1], [0, 0, 1]]]).bool()
    for name, expected in {"none": [0, 0, 0], "commnet": [8, 10, 0], "tarmac": [7, 172 / 13, 16]}.items():
        assert CHANNELS[name]([0], 4)(thoughts, queries, hears)[0, :, 0].tolist() == pytest.approx(expected)


def test_moves_agree_with_torchs_distributions_and_leave_out_padding():
    available = torch.tensor([[True, True, False], [True, True, True]])
    logits = torch.randn(4, 5, 2, 3).masked_fill(~available, -1e9)
    normal = torch.distributions.Normal(logits[..., 0, :2].tanh(), 0.3)
    for moves, theirs, own in [
        (Choices(available), torch.distributions.Categorical(logits=logits[..., 0, :2]), np.s_[..., 0]),
        (Forces(available, std=0.3), torch.distributions.Independent(normal, 1), np.s_[..., 0, :2]),
    ]:
        actions = moves.choose(logits, deterministic=False)
        torch.testing.assert_close(moves.log_probs(logits, actions)[..., 0], theirs.log_prob(actions[own]))
        torch.testing.assert_close(moves.entropies(logits)[..., 0], theirs.entropy())
        assert not moves.vectors(actions)[..., 0, 2].any()
        assert not moves.relaxed(logits, moves.noise(logits))[..., 0, 2].any()


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"normalize_obs": True}, "normalize-obs"),
        ({"normalize_rewards": True}, "stale"),
        ({"channel": "sarnett"}, "Nearest: sarnet"),
        ({"hidden": ()}, "at least one width"),
    ],
)
def test_settings_that_cannot_work_are_refused(changes, message):
    with pytest.raises(CourseError, match=message):
        Trainer(replace(MATD3, **changes)).train()


def frames_in(path):
    with Image.open(path) as gif:
        return gif.n_frames


@pytest.mark.slow
def test_a_run_on_mpe2_itself_is_saved_filmed_and_loaded(tmp_path):
    flags = "--env mpe2.simple_push_v3 --env-options max_cycles=2 continuous_actions=true --num-envs 1 --gif"
    flags += " --total-steps 8 --warm-up-steps 2 --hidden 8 --batch-size 2 --eval-episodes 20 --gamma 0.05"
    assert main("hw7_multi_agent", ["sarnet_exits_matd3", *flags.split(), "--out", str(tmp_path)]) == 0
    assert (tmp_path / "attention.png").exists()
    assert frames_in(tmp_path / "policy.gif") >= 1
    assert load_run(tmp_path, PRESETS).evaluate() == RunFolder(tmp_path).read().eval_return


def test_a_stored_run_is_filmed_with_its_attention(tmp_path, monkeypatch):
    trainer = load_run(shutil.copytree(ROOT / "tests/stored/sarnet-run-format-1", tmp_path / "run"), PRESETS)
    assert trainer.evaluate() > 2.7
    moments = watch(trainer)
    save_gif(trainer, tmp_path / "agents.gif")
    monkeypatch.setattr(film, "EPISODES", 1)
    assert film.main([str(tmp_path / "run")]) == 0
    assert frames_in(tmp_path / "run/attention.gif") == len(moments)
    assert frames_in(tmp_path / "agents.gif") == len(moments) + 1  # It also shows where the last step led.
    np.testing.assert_allclose(moments[0].attention.sum(axis=1), 1, atol=1e-5)
    with trainer.agent.actor.channel_cut():
        np.testing.assert_array_equal(watch(trainer)[0].attention, np.eye(4))
    with pytest.raises(CourseError, match="no channel"):
        watch(Trainer(MADDPG))
