import numpy as np
import pytest
import torch
from gymnasium.spaces import Box, Discrete

from hw2_policy_gradient.agents.policy_gradient import discounted_returns
from infrastructure.agent import Decision
from infrastructure.collectors import FixedSteps, WholeEpisodes
from infrastructure.envs import EnvStep, Spaces
from infrastructure.normalization import Normalizer
from infrastructure.runner import Runner
from tests.toys import Counter, Idle, runner_of

CPU = torch.device("cpu")


@pytest.mark.parametrize("truncates", [False, True])
def test_only_real_transitions_are_stored_with_their_own_flags(truncates):
    rollout, episodes = FixedSteps(runner_of(Counter(truncates=truncates)), CPU, steps=6).collect()
    assert rollout.obs.flatten().tolist() == [0, 1] * 3
    assert rollout.next_obs.flatten().tolist() == [1, 2] * 3
    assert rollout.truncated.flatten().tolist() == [False, truncates] * 3
    assert rollout.terminated.flatten().tolist() == [False, not truncates] * 3
    assert [(e.total_reward, e.length) for e in episodes] == [(2, 2)] * 3
    assert (rollout.rewards.dtype, rollout.actions.dtype) == (torch.float32, torch.int64)


def test_an_episode_runs_on_into_the_next_rollout():
    collector = FixedSteps(runner_of(Counter(length=3)), CPU, steps=2)
    assert collector.collect()[1] == []
    rollout, episodes = collector.collect()
    assert rollout.obs.flatten().tolist() == [2, 0]
    assert episodes[0].total_reward == 3


def test_whole_episodes_start_afresh_and_pad_the_short_ones():
    collector = WholeEpisodes(runner_of(Counter(length=2), Counter(length=5)), CPU)
    for _ in range(2):
        rollout, episodes = collector.collect()
        assert rollout.obs[0].flatten().tolist() == [0, 0]
        assert rollout.valid.T.tolist() == [[True] * 2 + [False] * 3, [True] * 5]
        assert [episode.length for episode in episodes] == [2, 5]


def test_statistics_count_every_step_and_episodes_keep_their_raw_return():
    runner = runner_of(Counter(length=4), Counter(length=4), normalize=True)
    rollout, episodes = FixedSteps(runner, CPU, steps=12).collect()
    assert runner.normalizer.moments["returns"].count == 24
    assert runner.normalizer.moments["obs"].count == 24 + 2
    assert {episode.total_reward for episode in episodes} == {4}
    assert (rollout.rewards != 1).all()
    torch.testing.assert_close(rollout.next_obs[:3], rollout.obs[1:4])


class Remembering(Idle):
    def __init__(self):
        super().__init__()
        self.cell = torch.nn.GRUCell(1, 3)

    def initial_state(self, num_envs):
        return {"hidden": torch.ones(3).expand(num_envs, 3)}

    def act(self, obs, state, *, deterministic=False):
        hidden = self.cell(torch.as_tensor(obs), state["hidden"])
        return Decision(super().act(obs, state).actions, {"hidden": hidden}, {"output": hidden})


def test_a_recurrent_agent_can_replay_its_rollout_from_the_first_state():
    agent = Remembering()
    collector = FixedSteps(
        runner_of(Counter(length=2), Counter(length=3, truncates=True), agent=agent), CPU, steps=7
    )
    collector.collect()
    rollout, _ = collector.collect()
    hidden = rollout.state["hidden"][0]
    assert (hidden != 1).all()
    for t in range(7):
        hidden = agent.cell(rollout.obs[t], hidden)
        torch.testing.assert_close(hidden, rollout.extras["output"][t])
        hidden = torch.where((rollout.terminated[t] | rollout.truncated[t])[:, None], 1.0, hidden)


class Teams:
    """Two environments of three agents, who are paid their own number for two steps."""

    num_envs, spaces = 2, Spaces(Box(0, 9, (3, 4)), Discrete(2))

    def reset(self, seeds=None):
        self.t = 0
        return np.zeros((2, 3, 4), dtype=np.float32)

    def step(self, actions):
        self.t += 1
        reached, ended = np.full((2, 3, 4), self.t, dtype=np.float32), np.full(2, self.t == 2)
        return EnvStep(
            reached, np.tile([0.0, 1, 2], (2, 1)), ended, ended & False, self.reset() if ended[0] else reached
        )


class Team(Idle):
    def act(self, obs, state, *, deterministic=False):
        return Decision(np.zeros((2, 3), dtype=np.int64))


def test_several_agents_add_an_axis_that_the_equations_accept():
    normalizer = Normalizer((3, 4), obs=True, rewards=False, gamma=1)
    runner = Runner(Teams(), Team(), normalizer, seeds=[0, 1], training=True)
    rollout, episodes = FixedSteps(runner, CPU, steps=4).collect()
    assert (rollout.obs.shape, rollout.actions.shape, rollout.valid.shape) == (
        (4, 2, 3, 4),
        (4, 2, 3),
        (4, 2),
    )
    assert [episode.total_reward for episode in episodes] == [2] * 4
    ends = {"terminated": rollout.terminated[..., None], "truncated": rollout.truncated[..., None]}
    returns = discounted_returns(rollout.rewards, 0 * rollout.rewards, **ends, gamma=1.0)
    assert returns[:, 0].tolist() == [[0, 2, 4], [0, 1, 2]] * 2
