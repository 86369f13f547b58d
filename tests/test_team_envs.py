"""The batched tasks against mpe2, and any PettingZoo environment as padded arrays."""

import itertools
import re

import numpy as np
import pytest
from pettingzoo.test import parallel_api_test

from benchmarks.scripted_teams import scripts_on_sarnets_tasks
from infrastructure.envs.teams import TeamEnvs, is_alive
from infrastructure.envs.teams.junction import BRAKE, GAS, OFF_ROAD
from infrastructure.envs.teams.making import TASKS
from infrastructure.errors import ROOT, CourseError
from infrastructure.files import read_text

pytestmark = pytest.mark.homework(7)

TWINS = [
    ("course/Spread-v0", "mpe2.simple_spread_v4", ()),
    ("course/Spread-v0", "mpe2.simple_spread_v4", ("N=6",)),
    ("course/Speaker-v0", "mpe2.simple_speaker_listener_v4", ()),
    ("course/Tag-v0", "mpe2.simple_tag_v4", ()),
]


def random_actions(envs, rng):
    return rng.integers(envs.spaces.action_sizes, size=(envs.num_envs, envs.spaces.num_agents))


@pytest.mark.parametrize(("ours", "theirs", "options"), TWINS)
def test_a_batched_task_is_mpe2s_step_for_step(ours, theirs, options):
    """Actions are held for a while, so that agents collide, reach top speed and leave the square."""
    fast, slow = (TeamEnvs(name, options).envs(1) for name in (ours, theirs))
    assert fast.spaces == slow.spaces
    np.testing.assert_allclose(fast.reset([3]), slow.reset([3]), atol=1e-6)
    rng, rewards = np.random.default_rng(0), []
    for step in range(200 if "Tag" in ours else 60):
        if step % 7 == 0:
            actions = random_actions(fast, rng)
        got, expected = fast.step(actions), slow.step(actions)
        for name, value in got._asdict().items():
            np.testing.assert_allclose(
                value, getattr(expected, name), atol=1e-5, err_msg=f"{name}, step {step}"
            )
        rewards.append(got.rewards[0])
    if "Tag" in ours:
        assert np.max(rewards) >= 10
        assert any(0 < -reward[3] < 10 for reward in rewards)
    if "Spread" in ours:
        assert np.ptp(rewards, axis=1).max() >= 0.5, "Some agents collided."


@pytest.mark.parametrize("name", TASKS)
def test_each_copy_of_a_batch_moves_as_it_would_alone(name):
    together, alone, rng = TeamEnvs(name).envs(5), TeamEnvs(name).envs(1), np.random.default_rng(0)
    together.reset(range(5))
    for field, value in vars(together.task).items():
        if isinstance(value, np.ndarray) and len(value) == 5 and len(vars(alone.task)[field]) == 1:
            setattr(alone.task, field, value[3:4].copy())
    for _ in range(6):
        actions = random_actions(together, rng)
        np.testing.assert_allclose(
            together.task.advance(actions)[0][3:4], alone.task.advance(actions[3:4])[0]
        )
        np.testing.assert_allclose(together.task.observe()[3:4], alone.task.observe())


@pytest.mark.parametrize("name", TASKS)
def test_a_task_follows_the_parallel_api_and_is_the_same_through_it(name):
    parallel_api_test(TeamEnvs(name).parallel_env(), num_cycles=30)
    envs, env, rng = TeamEnvs(name).envs(1), TeamEnvs(name).joint_env(), np.random.default_rng(0)
    np.testing.assert_array_equal(envs.reset([1])[0], env.reset(seed=1)[0])
    ended = False
    while not ended:
        actions = random_actions(envs, rng)
        step, (obs, rewards, terminated, truncated, _) = envs.step(actions), env.step(actions[0])
        np.testing.assert_equal(
            (step.next_obs[0], step.rewards[0], step.terminated[0]), (obs, rewards, terminated)
        )
        ended = terminated or truncated
        assert ended == (step.terminated | step.truncated)[0]
    assert env.render().shape == (320, 320, 3)


def test_in_exits_an_agents_own_side_changes_nothing_that_it_sees_and_cancels_in_its_reward():
    """So whatever it does alone, its return over the four sides adds up to 0."""
    seen, paid = [], []
    for side in range(4):
        envs, rng = TeamEnvs("course/Exits-v0").envs(50), np.random.default_rng(0)
        envs.reset(range(50))
        envs.task.sides[:, 0] = side
        paid.append([envs.task.advance(random_actions(envs, rng))[0][:, 0] for _ in range(6)])
        seen.append(envs.task.observe()[:, 0])
    assert all((other == seen[0]).all() for other in seen)
    assert np.any(paid)
    assert not np.sum(paid, axis=0).any()


def test_in_exits_the_notes_are_enough_and_agents_leave_at_different_times():
    envs = TeamEnvs("course/Exits-v0").envs(500)
    obs = envs.reset(range(500))
    sides = (obs[..., 6:10].swapaxes(1, 2) @ obs[..., 10:14]).argmax(axis=-1)
    steps = [(envs.task.advance(sides)[0], is_alive(envs.task.observe())) for _ in range(4)]
    assert sum(rewards for rewards, _ in steps).mean() == pytest.approx(3, abs=0.1)
    assert [alive.mean() for _, alive in steps] == pytest.approx([1, 2 / 3, 1 / 3, 0], abs=0.05)
    assert not envs.task.observe().any()


def test_a_glimpse_shows_the_side_at_the_start_of_each_episode_and_never_after():
    envs = TeamEnvs("course/Exits-v0", ("N=2", "told=True", "glimpse=True")).envs(20)
    obs, is_first, rng = envs.reset(range(20)), np.ones(20, bool), np.random.default_rng(0)
    for _ in range(15):
        np.testing.assert_array_equal(obs[..., 6:10], np.eye(4)[envs.task.sides] * is_first[:, None, None])
        step = envs.step(random_actions(envs, rng))
        obs, is_first = step.obs, step.terminated | step.truncated


@pytest.mark.parametrize("cut", [False, True])
def test_unequal_agents_are_padded_and_may_leave_early(cut):
    envs = TeamEnvs("tests.relay", [f"cut={cut}"], first_team="red").envs(1)
    spaces = envs.spaces
    assert (spaces.obs_sizes, spaces.action_sizes, spaces.teams) == ((5, 2, 3), (2, 6, 3), (0, 0, 1))
    first = [[1, 0, 0, 0, 0, 1], [0, 0, 0, 0, 0, 1], [0.2, 0.2, 0.2, 0, 0, 1]]
    np.testing.assert_allclose(envs.reset([0])[0], first)
    steps = [envs.step(np.array([[1, 5, 2]])) for _ in range(4)]
    assert [step.rewards[0].tolist() for step in steps] == [[1, 2, 3]] * 2 + [[0, 2, 3]] * 2
    assert [spaces.score(step.rewards)[0] for step in steps] == [1.5, 1.5, 1, 1]
    assert [is_alive(step.next_obs)[0].tolist() for step in steps] == [
        [1, 1, 1],
        [0, 1, 1],
        [0, 1, 1],
        [0, cut, cut],
    ]
    assert not steps[1].next_obs[0, 0].any()
    assert [(step.terminated[0], step.truncated[0]) for step in steps] == [(0, 0)] * 3 + [(not cut, cut)]
    np.testing.assert_allclose(steps[-1].obs[0], first)


@pytest.mark.parametrize(
    ("kind", "joint", "expected"),
    [
        ("discrete", [1, 5, 2], [6, [1, 3], 2]),
        ("continuous", [[0.5, 9, 9], [-3, 0.5, 9], [0.25, -3, 0]], [[3], [[-2, 1]], [0.25, -3, 0]]),
    ],
)
def test_each_agent_gets_an_action_of_its_own_space(kind, joint, expected):
    env = TeamEnvs("tests.relay", [f"actions={kind}"]).joint_env()
    env.reset()
    env.step(np.array(joint))
    assert [np.asarray(action).tolist() for action in env.env.taken[0].values()] == expected


def test_our_time_limit_truncates():
    envs = TeamEnvs("tests.relay", max_episode_steps=3).envs(1)
    envs.reset()
    *_, last = (envs.step(np.zeros((1, 3), int)) for _ in range(3))
    assert (last.terminated[0], last.truncated[0], is_alive(last.next_obs)[0].tolist()) == (0, 1, [0, 1, 1])


def test_adversaries_are_a_team_and_only_like_teammates_are_of_a_kind():
    tag, speaker = (TeamEnvs(f"course/{name}-v0").envs(1).spaces for name in ("Tag", "Speaker"))
    assert (tag.teams, tag.kinds, speaker.teams, speaker.kinds) == (
        (0, 0, 0, 1),
        [0, 0, 0, 1],
        (0, 0),
        [0, 1],
    )
    assert TeamEnvs("course/Tag-v0", first_team="agent").envs(1).spaces.teams == (1, 1, 1, 0)


@pytest.mark.parametrize(
    ("task", "message"),
    [
        (TeamEnvs("course/Spraed-v0"), "Nearest: course/Spread-v0"),
        (TeamEnvs("CartPole-v1"), "Unknown multi-agent environment"),
        (TeamEnvs(""), "Unknown multi-agent environment"),
        (TeamEnvs("no_such.module"), "Cannot import"),
        (TeamEnvs("json"), "no `parallel_env`"),
        (TeamEnvs("course/Spread-v0", ["N"]), "name=value"),
        (TeamEnvs("course/Spread-v0", ["N="]), "name=value"),
        (TeamEnvs("course/Tag-v0", ["N=3"]), "has no option 'N'"),
        (TeamEnvs("course/Tag-v0", first_team="red"), "no agent's name starts with that: adversary_0"),
        (TeamEnvs("course/Junction-v0", ["arrival_rate=1.5"]), "between 0 and 1"),
        (TeamEnvs("course/Junction-v0", ["arrival_rate=often"]), "between 0 and 1"),
        (TeamEnvs("course/Navigation-v0", ["agents_seen=-1"]), "agents_seen must be a whole number"),
        (TeamEnvs("tests.relay", ["actions=mixed"]), "the same kind"),
        (TeamEnvs("tests.relay", ["actions=nested"]), "needs Discrete"),
        *(
            (TeamEnvs(f"course/{name}-v0", [f"N={value}"]), "whole number")
            for name, value in itertools.product(
                ["Spread", "Exits", "Junction", "Navigation"], ["0", "2.5", "three"]
            )
        ),
    ],
)
def test_a_task_that_cannot_be_made_says_why(task, message):
    with pytest.raises(CourseError, match=message):
        task.envs(1)


def junction_by_hand(arrivals, actions, agents):
    """The rewards of one junction, found a car at a time on the grid. A car is [row, column, road, age]."""
    cars, rewards = [None] * agents, []
    for due, chosen in zip(arrivals, actions, strict=False):
        for number, car in enumerate(cars):
            if car:
                car[car[2]] += chosen[number] == GAS
                car[3] += 1
                cars[number] = car if car[car[2]] < 7 else None
        for road in np.flatnonzero(due):
            if None in cars:
                cars[cars.index(None)] = [[0, 3, 0, 0], [3, 0, 1, 0]][road]
        places = [car[:2] for car in cars if car]
        rewards.append([-10 * (places.count(car[:2]) > 1) - 0.01 * car[3] if car else 0 for car in cars])
    return np.array(rewards)


def test_the_junction_is_the_same_a_car_at_a_time():
    envs, rng = (
        TeamEnvs("course/Junction-v0", ["N=4"], max_episode_steps=99).envs(8),
        np.random.default_rng(0),
    )
    envs.reset(range(8))
    actions = (rng.random((40, 8, 4)) < 0.2).astype(int)
    steps = [envs.step(each) for each in actions]
    rewards, seen = np.array([step.rewards for step in steps]), np.array([step.obs for step in steps])
    for copy, arrivals in enumerate(envs.task.arrivals):
        np.testing.assert_allclose(rewards[:, copy], junction_by_hand(arrivals, actions[:, copy], 4))
    assert envs.task.arrivals.mean() == pytest.approx(0.3, abs=0.03)
    assert 0 < (rewards <= -10).mean() < 0.5
    np.testing.assert_array_equal(seen[..., 15], rewards <= -10)
    np.testing.assert_array_equal(seen[..., 14], (actions == BRAKE) & (rewards % 10 != 0))


def test_a_driver_cannot_see_the_car_that_it_is_about_to_hit():
    task = TeamEnvs("course/Junction-v0", ["N=2", "arrival_rate=0"]).envs(2).task
    task.cells[:], task.roads[:] = [[2, 2], [2, OFF_ROAD]], [0, 1]
    np.testing.assert_array_equal(task.observe()[0, 0], task.observe()[1, 0])
    assert task.observe()[0, :, :14].argmax(axis=-1).tolist() == [2, 9]
    assert task.observe()[1, 1].tolist() == [0] * 16 + [1]
    np.testing.assert_allclose(task.advance(np.full((2, 2), GAS))[0], [[-10.01, -10.01], [-0.01, 0]])


def test_in_navigation_each_agent_sees_only_the_nearest_and_has_its_own_reward():
    task = TeamEnvs("course/Navigation-v0", ["N=3", "landmarks_seen=2", "agents_seen=1"]).envs(1).task
    task.places[0] = [0, 0.25, 2j, 0.9, -0.1j, 0.5 + 2j]
    np.testing.assert_allclose(task.observe()[0, 0], [0, 0, 0, 0, 0, -0.1, 0.9, 0, 0.25, 0, 1])
    np.testing.assert_allclose(task.observe()[0, 2], [0, 0, 0, 2, 0.5, 0, 0, -2.1, 0, -2, 1])
    rewards, _ = task.advance(np.zeros((1, 3), int))  # From rest, nobody moves in the first step.
    np.testing.assert_allclose(rewards[0], [-0.1 - 1, -np.hypot(0.25, 0.1) - 1 - 1, -0.5 - 1])
    assert TeamEnvs("course/Navigation-v0").envs(1).spaces.obs_sizes == (18,) * 6
    assert TeamEnvs("course/Navigation-v0", ["N=2"]).envs(1).reset().shape == (1, 2, 11)


def test_the_scripted_teams_score_what_the_handout_says():
    handout = read_text(ROOT / "hw7_multi_agent/README.md")
    said = re.search(r"Random drivers score .*? if they share", handout, re.DOTALL)[0]
    scores = scripts_on_sarnets_tasks().values()
    assert re.findall(r"−(\d+(?:\.\d)?)", said) == [f"{-score:.2g}" for score in scores]
