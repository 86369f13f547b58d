"""The claims of each homework's experiments, and the benchmarks that judge claims and races."""

import importlib
import math
import re
from types import SimpleNamespace

import pytest
from scipy import stats

from benchmarks import time_to_target
from benchmarks.claims import all_claims, difference, judged
from benchmarks.referee import Referee, Result
from infrastructure.commands.report import Claim, average, steps_to
from infrastructure.files import read_text
from infrastructure.homeworks import homework_folders
from infrastructure.tracking.plotting import Curve
from tests.conftest import ROOT, by_homework


@pytest.mark.parametrize("number", by_homework(lambda number: [number]))
def test_every_plot_has_a_claim(number):
    experiments = importlib.import_module(f"{homework_folders()[number].name}.experiments")
    assert {plot for plot, claims in experiments.CLAIMS.items() if claims} == experiments.PLOTS.keys()


def test_the_page_of_claims_lists_those_that_the_experiments_state():
    listed = re.findall(r"^\| (\d) \| `(\w+)` \| (.+?) \|", read_text(ROOT / "docs/claims.md"), re.MULTILINE)
    stated = [(str(number), plot, claim.says) for number, plot, claim in all_claims(range(1, 9))]
    assert listed == stated


def test_the_interval_is_welchs_and_against_a_number_it_is_students():
    a, b = [3.0, 4.5, 9.0, 5.5, 6.0], [1.0, 1.5, 0.5]
    assert difference(a, b)[1:] == pytest.approx(stats.ttest_ind(a, b, equal_var=False).confidence_interval())
    assert difference(a, [0] * 5)[1:] == pytest.approx(stats.ttest_1samp(a, 0).confidence_interval())


@pytest.mark.parametrize(
    ("a", "b", "options", "holds"),
    [
        ([5, 6, 7], [1, 2, 3], {}, True),
        ([1, 2, 3], [5, 6, 7], {}, False),
        ([5, 6, 7], [1, 2, 3], {"by": 3}, False),  # The means differ by 4, but the interval begins at 1.7.
        ([1, 1, 1], [0, 0, 0], {}, True),
        ([1, 1, 1], [1, 1, 1], {}, False),
        ([5, 6, math.nan], [1, 2, 3], {}, False),
        ([5, 6, 7], [5, 6, 7], {"within": 3}, True),
        ([0, 6, 12], [0, 6, 12], {"within": 3}, False),  # Runs that show nothing do not show a tie.
    ],
)
def test_a_claim_holds_only_if_its_whole_interval_agrees(a, b, options, holds):
    claim = Claim("It is so.", lambda runs: a, lambda runs: b, **options)
    verdict, cells = judged(claim, SimpleNamespace(seeds=range(3)))
    assert verdict == holds
    assert ("not" in cells[-1]) != holds


def test_scores_are_read_from_a_curve():
    rows = [{"env_steps": step, "episodes": 1, "train_return": step / 10} for step in (0, 10, 20, 100)]
    runs = SimpleNamespace(curves=lambda trial: [Curve(trial, rows)])
    assert average("a")(runs) == pytest.approx([5])
    assert average("a", start=0.8)(runs) == pytest.approx([9])
    assert (steps_to("a", 1.5)(runs), steps_to("a", 11)(runs)) == ([20], [100])
    assert math.isnan(steps_to("a", 11, must_reach=True)(runs)[0])


def test_the_referee_ends_a_run_at_its_first_try_with_a_good_policy():
    referee = Referee("CartPole-v1", target=100, period=10, seed=0)

    def train():
        for step in range(1, 100):
            weights = [0, 0, 1, 1] if step >= 15 else [0, 0, 0, 0]
            referee.look(step, lambda obs, weights=weights: (obs @ weights > 0).astype(int))

    result = referee.time(train)
    assert (result.steps, result.reached) == (20, True)


def test_the_referee_gives_up_at_the_first_try_after_its_time_limit():
    referee = Referee("CartPole-v1", target=100, period=10, seed=0, most_seconds=0)
    result = referee.time(lambda: [referee.look(step, lambda obs: [0] * len(obs)) for step in range(1, 100)])
    assert (result.steps, result.reached) == (10, False)


@pytest.mark.parametrize(("ours", "is_met"), [((1, True), True), ((3, True), False), ((1, False), False)])
def test_a_race_is_won_only_by_arriving_soon_enough(ours, is_met):
    seconds, reached = ours
    sides = {"peer": [Result(20, 1, 500, True)], "ours": [Result(seconds, 1, 500, reached)]}
    assert time_to_target.table_rows("pqn_cartpole", sides)[1] == is_met


def test_a_new_time_limit_runs_a_peer_again_only_if_it_was_stopped(tmp_path, monkeypatch):
    limits = []

    def arrives_after_30_seconds(side, workload, referee):
        limits.append(referee.most_seconds)
        return Result(min(referee.most_seconds, 30), 1, 500, referee.most_seconds >= 30)

    monkeypatch.setattr(time_to_target, "RESULTS", tmp_path / "races.json")
    monkeypatch.setattr(time_to_target, "peer", arrives_after_30_seconds)
    results = [
        time_to_target.result("peer", "pqn_cartpole", 0, limit) for limit in (10, 10, 40, 50, math.inf)
    ]
    assert limits == [10, 40]
    assert [own.cpu_s for own in results] == [10, 10, 30, 30, 30]
