"""The table of published results."""

from dataclasses import replace

import numpy as np
import pytest

from benchmarks import learning, published, summary
from benchmarks.published import RESULTS, Result, rows_of
from infrastructure.errors import ROOT, CourseError
from infrastructure.files import read_text
from infrastructure.homeworks import all_presets
from infrastructure.tracking.run_folder import RunRecord

PRESETS = all_presets()


def record(eval_return, cpu_s=30.0, **more):
    return RunRecord(
        preset="a", seed=0, config={}, env_steps=5000, cpu_s=cpu_s, eval_return=eval_return, **more
    )


@pytest.mark.parametrize(
    ("records", "verdict"),
    [
        ([record(11)] * 4 + [record(9)], "yes"),
        ([record(11)] * 3 + [record(9), record(None)], "**no**: return too low"),
        ([record(11)] * 4 + [record(11, cpu_s=61)], "**no**: too slow"),
        ([record(11)] * 4, "**no**: runs missing"),
        ([], "**no**: runs missing"),
    ],
)
def test_a_row_is_met_by_four_seeds_in_five_with_every_run_in_time(records, verdict):
    (row,), is_met = rows_of("a", Result(10, 1), {"Task": 10}, records, seeds=5)
    assert row.endswith(f"| {verdict} |")
    assert is_met == (verdict == "yes")


def test_a_high_return_on_one_game_does_not_make_up_for_another():
    records = [record(50, eval_returns={"A": 1, "B": 99})]
    rows, is_met = rows_of("a", Result(None, 1), {"A": 2, "B": 2}, records, seeds=1)
    assert [row.endswith("| yes |") for row in rows] == [False, True]
    assert not is_met


def test_random_play_scores_what_it_is_known_to_on_cartpole():
    assert published.random_return("CartPole-v1") == pytest.approx(22.2, abs=2.5)


def test_it_trains_only_when_asked_and_its_status_says_whether_the_goal_is_met(tmp_path, monkeypatch, capsys):
    for module in (learning, summary):
        monkeypatch.setattr(module, "RUNS", tmp_path)
    tiny = replace(PRESETS["ppo_cartpole"], total_steps=8, rollout_steps=1, epochs=1, eval_episodes=1)
    monkeypatch.setattr(published, "all_presets", lambda: {"tiny": tiny})
    monkeypatch.setattr(published, "PUBLISHED_PRESETS", {"tiny": tiny})
    monkeypatch.setattr(published, "RESULTS", {"tiny": Result(1, 1, seeds=1)})
    assert published.main(["--kept"]) == 1
    assert "runs missing" in capsys.readouterr().out
    with pytest.raises(CourseError, match="no kept run"):
        published.main(["--kept", "--figure"])
    assert not any(tmp_path.iterdir())
    assert published.main([]) == published.main(["--kept"]) == 0
    published.RESULTS["tiny"] = Result(500, 1, seeds=1)
    assert published.main(["--kept"]) == 1
    with pytest.raises(CourseError, match="ppo_cartpole"):
        published.main(["ppo_cartpole"])


@pytest.mark.parametrize("name", [name for name, result in RESULTS.items() if result.goal is not None])
def test_a_presets_target_is_no_lower_than_its_goal(name):
    assert PRESETS[name].target_return >= RESULTS[name].goal


@pytest.mark.parametrize("name", RESULTS)
def test_the_page_has_a_row_with_the_published_return(name):
    row = f"| `{name}` on {PRESETS[name].env} | {RESULTS[name].published} |"
    assert row in read_text(ROOT / "docs/results.md")


def test_small_pong_shows_only_what_moves_and_has_three_different_actions():
    pytest.importorskip("ale_py")
    env, heights = PRESETS["ppo_pong_long"].make_env(), []
    assert env.action_space.n == 3
    env.reset(seed=0)
    for action in (0, 1, 2):
        for _ in range(4):
            obs, *_ = env.step(action)
        frame = obs.reshape(4, 32, 20)[-1]
        heights.append(np.flatnonzero(frame[:, 17]).mean())  # The agent's paddle is in this column.
    stayed, raised, lowered = heights
    assert raised < stayed
    assert raised < lowered
    assert 0 < np.count_nonzero(frame) < 25
