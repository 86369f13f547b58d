"""A logged return must not depend on which episodes happened to end just then."""

import numpy as np
import pytest

from infrastructure.instruments.episodes import EpisodeWindow
from infrastructure.runner import Episode


def returns(window, *rows, is_last=False):
    """The logged return of each row, given its episodes as (environment, return)."""
    logged = []
    for row in rows:
        window.add(Episode(env, total, 1) for env, total in row)
        logged.append(window.take(is_last=is_last).get("train_return"))
    return logged


def test_early_finishers_and_time_outs_in_turn_make_no_sawtooth():
    early, late = [(0, -120)], [(1, -200), (2, -200), (3, -200)]
    assert returns(EpisodeWindow(4), early, late, early, [], late) == [None, -180, -180, None, -180]


def test_an_environment_with_many_short_episodes_weighs_no_more_than_another():
    assert returns(EpisodeWindow(2), [(0, 1), (0, 2), (0, 6), (1, 99)], [(1, 50)]) == [51, 28]


def test_a_run_too_short_for_every_environment_to_finish_still_ends_with_a_return():
    assert returns(EpisodeWindow(4), [(2, 7)], is_last=True) == [7]


def test_the_last_row_has_a_return_even_if_no_episode_has_just_ended():
    window = EpisodeWindow(2)
    assert returns(window, [(0, 1), (1, 3)], []) + returns(window, [], is_last=True) == [2, None, 2]


def test_with_no_environments_nothing_is_carried_into_the_next_row():
    assert returns(EpisodeWindow(0), [(0, 1), (1, 3)], [(0, 5)]) == [2, 5]


def test_each_task_is_averaged_over_its_own_environments():
    window, episodes = EpisodeWindow(3), [Episode(env, total, 1) for env, total in enumerate([1, 3, 8])]
    for episode, task in zip(episodes, "aab", strict=True):
        episode.task = task
    window.add(episodes)
    row = window.take()
    assert (row["train_return"], row["train_return/a"], row["train_return/b"]) == (4, 2, 8)


def test_a_fixed_policys_curve_is_level_at_its_mean_return():
    """A fifth of the episodes succeed in 20 to 60 steps, and the rest time out at 200."""
    rng, window, logged = np.random.default_rng(0), EpisodeWindow(256), []

    def length():
        return rng.integers(20, 60) if rng.random() < 0.2 else 200

    lengths = [length() for _ in range(256)]
    ends = np.array(lengths)
    for step in range(1, 2001):
        for env in np.flatnonzero(ends == step):
            window.add([Episode(env, float(lengths[env] < 200), lengths[env])])
            lengths[env] = length()
            ends[env] += lengths[env]
        if step % 20 == 0 and (row := window.take()):
            logged.append(row["train_return"])
    assert np.mean(logged) == pytest.approx(0.2, abs=0.03)
    # The plain mean of each row's episodes has a mean of 0.32, and a spread of 0.22.
    assert np.std(logged) < 0.05
