"""A challenge's marks, its leaderboard and `--retrain`, in the sandbox."""

import dataclasses
import json
import re
from types import SimpleNamespace

import pytest

from autograder.labs import load_labs
from autograder.staff.challenges import tuned_settings
from autograder.staff.grading.intake.runs import Run
from autograder.staff.grading.marking import experiments
from autograder.staff.grading.marking.challenges import mark_challenge
from autograder.staff.grading.output.leaderboard import alias_of
from hw2_policy_gradient.challenge import CHALLENGE, PRESET
from infrastructure.files import read_text
from infrastructure.tracking.experiment import Experiment, run_experiment
from tests.grading.conftest import homework, results, write_tree

SETTINGS = tuned_settings(2) | {"total_steps": 9600, "hidden": (24,), "num_envs": 4, "epochs": 4}
FOLDER = f"runs/{CHALLENGE.preset}"


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    out, config = tmp_path_factory.mktemp("run"), PRESET.with_settings(SETTINGS)
    run_experiment(
        Experiment(preset=CHALLENGE.preset, config=config, out=out, seed=3, changed=tuple(SETTINGS))
    )
    return json.loads(read_text(out / "run.json")), (out / "weights.safetensors").read_bytes()


@pytest.fixture
def hand_in(trained, marker, tmp_path, monkeypatch):
    """The tiers are moved, so that the short run reaches silver, and an untrained policy none."""
    record, weights = trained
    tiers = [share * record["eval_return"] for share in (0.7, 0.8, 1.2)]
    lab = marker.key.challenge
    monkeypatch.setattr(marker.key, "challenge", dataclasses.replace(lab, rules=lab.rules | {"tiers": tiers}))

    def write(student, settings=None, folder=FOLDER, **fields):
        own = record | {"config": record["config"] | (settings or {}), "wall_s": len(student)} | fields
        files = {f"{folder}/run.json": json.dumps(own), f"{folder}/weights.safetensors": weights}
        write_tree(tmp_path / "class" / student, files)

    return write


def result_of(tmp_path, student):
    tests = results(tmp_path, student)["tests"]
    return next(test for test in tests if test["name"] == "hw2.challenge")["output"]


def test_points_go_by_the_private_return_and_a_run_that_breaks_the_rules_is_refused(grade, hand_in, tmp_path):
    hand_in("Ana <b>", eval_return=9000)
    hand_in("Ana <b>", {"max_episode_steps": 1000}, folder="runs/longer", eval_return=9999)
    causes = {
        "Over": ({"total_steps": 10**6}, {}, "is not within the budget of 30,000"),
        "Overrun": ({}, {"env_steps": 50_000}, "comes to 50,000"),
        "Wrapped": ({"wrappers": ["mine:Easy"]}, {}, '--wrappers ["mine:Easy"]'),
        "Damaged": ({}, {"env_steps": "few"}, "it is damaged"),
        "Typed": ({"gamma": "high"}, {}, "'gamma' must be a number"),
        "Resized": ({"hidden": [25]}, {}, "do not fit this agent"),
    }
    for student, (settings, fields, _) in causes.items():
        hand_in(student, settings, **fields)
    write_tree(tmp_path / "class/Nothing", homework("pg_loss"))
    assert {(row["score"], row["max_score"]) for row in grade().values()} == {("0", "100"), ("6", "100")}, (
        "Older settings give older totals."
    )

    write_tree(tmp_path, {"course.toml": "[hw2]\npoints = { challenge = 18 }\n"})
    rows = grade()
    assert "0 new or changed" in grade.printed
    assert {name: row["hw2.challenge"] for name, row in rows.items() if row["hw2.challenge"] != "0"} == {
        "Ana <b>": "13.5"
    }
    assert "averaged 9000 for the student" in rows["Ana <b>"]["note"]
    for student, (_, _, cause) in causes.items():
        assert cause in result_of(tmp_path, student)
    assert "No run of" in result_of(tmp_path, "Nothing")

    alias = alias_of(["Ana <b>"], "for the tests")
    public, report = (read_text(tmp_path / f"out/{name}.html") for name in ("leaderboard", "report"))
    assert alias in public and "silver" in public
    assert not re.search(r"Ana|hidden=|students/", public)
    assert alias in report and "Ana &lt;b&gt;" in report and "hidden=[24]" in report
    assert (
        sorted(alias in read_text(path) for path in tmp_path.glob("out/students/*/*"))
        == [False] * 14 + [True] * 2
    )

    write_tree(tmp_path, {"out/adjustments.csv": "student,hw2.challenge\nAna <b>,0\n"})
    assert grade()["Ana <b>"]["score"] == "0"
    assert not (tmp_path / "out/leaderboard.html").exists()
    rows = grade("--code-only")
    assert "hw2.challenge" not in rows["Nothing"] and rows["Nothing"]["max_score"] == "100"


def test_retraining_flags_settings_that_did_not_give_the_weights_and_changes_no_score(
    grade, hand_in, tmp_path
):
    write_tree(tmp_path, {"course.toml": "[hw2]\npoints = { challenge = 18 }\n"})
    hand_in("Honest")
    hand_in("Forged run", {"total_steps": 8, "rollout_steps": 2})
    rows = grade("--retrain", 5)
    assert "Retraining 2 runs" in grade.printed
    assert grade.printed.count("Isolation:") == 1
    assert {name: (row["score"], "Trained again" in row["note"]) for name, row in rows.items()} == {
        "Honest": ("13.5", False),
        "Forged run": ("13.5", True),
    }
    assert read_text(tmp_path / "out/report.html").count("far short") == 1
    assert "Trained again" in grade()["Forged run"]["note"], "The folder keeps the result."
    hand_in("Forged run")
    assert "Trained again" not in grade()["Forged run"]["note"]
    grade("--retrain", 1, "--code-only", status=1)
    assert "cannot go with --code-only" in grade.printed


def test_a_better_run_that_is_lost_needs_a_look_and_none_starts_after_the_deadline(monkeypatch):
    bronze, _, gold = CHALLENGE.tiers
    key, tried = SimpleNamespace(challenge=load_labs()["hw2.challenge"]), []
    monkeypatch.setattr(experiments, "run_in_sandbox", lambda _, job, *__: tried.append(job) or job["config"])
    slow = Run("slow", {"problem": "It was stopped."}, b"")
    unlucky = Run("unlucky", {"return": 0}, b"", claim=gold)
    fair, good = (Run("sound", {"return": value}, b"", claim=value) for value in (bronze, gold))

    mark, _ = mark_challenge([slow, fair], key, None)
    assert mark.share == 0.5 and all(
        "slow could not be evaluated" in own for own in (mark.look, mark.message)
    )
    assert f"averaged {gold} for the student" in mark_challenge([unlucky, fair], key, None)[0].look
    assert not mark_challenge([slow, good], key, None)[0].look
    tried.clear()
    assert mark_challenge([fair, good], key, None, deadline=0)[0].share == 0.5 and len(tried) == 1


def test_an_alias_follows_from_the_student_and_the_private_seed_alone():
    assert alias_of(["Ana"], "autumn") == alias_of(["ana"], "autumn") != alias_of(["Ana"], "spring")
    assert (
        alias_of(["Ana", "Ben"], "autumn")
        == alias_of(["Ben", "Ana"], "autumn")
        != alias_of(["Ana"], "autumn")
    )
    assert len({alias_of([f"student {number}"], "autumn") for number in range(3000)}) == 3000
