"""The challenges' rules, and what a student is told. `benchmarks.challenges` measures their settings."""

import dataclasses
import json
import re
import shutil

import pytest

from autograder import submitting
from autograder.challenges import best_entry, is_dormant
from autograder.labs import load_labs
from autograder.staff import record
from autograder.staff.challenges import challenge_files, recorded_challenge, tuned_settings, tuned_texts
from autograder.staff.grading.sandbox import evaluating
from autograder.staff.grading.settings import load_settings
from autograder.staff.leaks import find_leaks
from autograder.staff.starter import hidden_texts
from infrastructure import cli
from infrastructure.errors import ROOT, CourseError
from infrastructure.files import read_text
from infrastructure.homeworks import all_presets
from infrastructure.tracking.challenges import Challenge, challenge_of
from infrastructure.tracking.run_folder import RunFolder, RunRecord, as_stored
from tests.conftest import SHIPPED_HOMEWORKS, by_homework

PACKAGE, PRESETS = "hw2_policy_gradient", all_presets()
RULES = challenge_of(PACKAGE)
PRESET = PRESETS[RULES.preset]
each_challenge = pytest.mark.parametrize("number", by_homework(lambda n: [n] * (n in challenge_files())))


def stored(preset=PRESET, **changes):
    return as_stored(dataclasses.asdict(dataclasses.replace(preset, **changes)))


@each_challenge
def test_the_reference_and_the_handout_have_the_codes_terms(number):
    lab = recorded_challenge(number)
    handout = read_text((ROOT / lab.file).with_name("README.md")).replace("−", "-")
    tiers = " | ".join(f"{least:,g}" for least in lab.challenge.tiers)
    assert f"| {lab.challenge.budget:,} {lab.challenge.unit} | {tiers} |" in handout
    assert re.search(rf"(?m)^\*\*Q\d+\.\*\*.*`{lab.id}`", handout)
    assert PRESETS[lab.challenge.preset].target_return is None


def test_recording_only_a_lab_counts_it_and_its_changed_reference(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(record, "_write", lambda path, text: None)
    monkeypatch.setattr(record, "FOLDER", tmp_path)
    monkeypatch.setattr(record, "lab_path", lambda name: tmp_path / name)
    record.record(only=["hw2.challenge"])
    assert "and 1 lab. References changed: 1." in capsys.readouterr().out


@each_challenge
def test_the_shipped_settings_and_the_staffs_keep_the_rules_and_differ_in_several(number):
    challenge, settings = recorded_challenge(number).challenge, tuned_settings(number)
    preset = PRESETS[challenge.preset]
    assert [challenge.breach(stored(preset)), challenge.breach(stored(preset, **settings))] == ["", ""]
    assert sum(getattr(preset, name) != value for name, value in settings.items()) == len(settings) >= 3


@each_challenge
def test_grading_takes_the_free_settings_from_a_run_and_all_else_from_the_preset(number):
    lab = recorded_challenge(number)
    preset, package = PRESETS[lab.challenge.preset], lab.file.partition("/")[0]
    request = {"package": package, "config": dict.fromkeys(lab.challenge.fixed, "other") | {"lr": 0.125}}
    assert evaluating._students_config(request, preset) == dataclasses.replace(preset, lr=0.125)


def test_every_shipped_homework_has_a_challenge_and_labs_are_about_a_third_of_it():
    settings, defaults = load_settings(), {name: lab.points for name, lab in load_labs().items()}
    for number in SHIPPED_HOMEWORKS:
        homework = settings.homework(number)
        labs = sum(homework.points.values())
        assert f"hw{number}.challenge" in homework.points
        assert homework.points.items() <= defaults.items()
        assert 0.29 < labs / (100 + sum(own.points for own in homework.experiments.values()) + labs) < 0.37


def test_the_leak_scan_finds_the_staffs_settings_and_no_handout_has_them(tmp_path):
    texts = tuned_texts(challenge_files())
    assert len(texts) == len(challenge_files()) and texts.keys() <= hidden_texts([]).keys()
    for path in (
        own for name in ("challenge.py", "presets.py", "README.md") for own in ROOT.glob(f"hw*/{name}")
    ):
        shutil.copy(path, tmp_path / f"{path.parent.name}-{path.name}")
    assert find_leaks(tmp_path, texts) == []
    (tmp_path / "notes.md").write_text(f"Try {tuned_settings(2)}.", encoding="utf-8")
    assert find_leaks(tmp_path, texts) == ["notes.md holds the staff's settings for hw2.challenge"]


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"lr": 0.1, "hidden": (9,), "total_steps": 100}, None),
        ({"env": "Pendulum-v1"}, '--env "Pendulum-v1"'),
        ({"env_options": ("healthy_reward=99",)}, "--env-options"),
        ({"wrappers": ("mine:Easy",)}, "--wrappers"),
        ({"max_episode_steps": 999}, "--max-episode-steps 999, where the challenge has 300"),
        ({"eval_episodes": 20}, "--eval-episodes"),
        ({"stop_at_return": 2500}, "--stop-at-return"),
        ({"total_steps": 30_001}, "--total-steps, 30001, is not within the budget of 30,000"),
        ({"num_envs": 8, "rollout_steps": 256}, None),
        ({"num_envs": 100, "rollout_steps": 1000}, "comes to 100,000"),
    ],
)
def test_a_change_to_the_task_or_the_budget_is_named(changes, cause):
    found = RULES.breach(stored(**changes))
    assert cause in found if cause else not found


def test_a_setting_that_takes_free_text_is_fixed_without_being_named():
    rules = Challenge.of("bc_challenge", PRESETS["gail_maze"], tiers=(1, 2, 3), also_fixed=["demonstrations"])
    assert {"data", "demonstrations"} <= rules.fixed.keys()
    assert rules.fixed.keys().isdisjoint(["about", "method", "reward", "lr_schedule"])


@pytest.mark.parametrize(
    ("name", "options", "cause"),
    [
        ("ppo_hard", {"tiers": (1, 2, 3)}, "ALGORITHM_TASK_challenge"),
        ("ppo_challenge", {"tiers": (3, 2, 1)}, "three rising tiers"),
        ("ppo_challenge", {"tiers": (1, 2, 3), "also_fixed": ["gama"]}, "Nearest: gamma"),
    ],
)
def test_a_badly_written_challenge_is_refused(name, options, cause):
    with pytest.raises(CourseError, match=cause):
        Challenge.of(name, PRESET, **options)


def test_a_return_on_a_tiers_edge_reaches_it():
    rules = dataclasses.replace(RULES, tiers=[-9, -7, -5])
    assert [rules.share_of(value) for value in (-9.1, -9, -7, -5.1, -5, float("nan"))] == [
        0,
        0.5,
        0.75,
        0.75,
        1,
        0,
    ]
    assert rules.verdict(-8) == "It reaches bronze. Silver needs -7."
    assert [rules.is_far_short(value, of=-4.9) for value in (-5.1, -7)] == [False, True]
    assert not rules.is_far_short(-5, of=0)


def test_a_run_says_its_tier_or_why_it_does_not_count(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    quick = [RULES.preset, "--total-steps", "16", "--rollout-steps", "2"]
    assert cli.main(PACKAGE, quick) == 0
    assert capsys.readouterr().out.endswith(f"It reaches no tier. Bronze needs {RULES.tiers[0]}.\n")
    assert cli.main(PACKAGE, [*quick, "--eval-episodes", "1"]) == 0
    first, *_, last = capsys.readouterr().out.splitlines()
    assert first.startswith("Warning: this run will not count for the challenge: it has --eval-episodes 1,")
    assert "It does not count for the challenge" in last


def test_check_and_submit_take_the_best_run_that_counts(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("autograder.challenges.ROOT", tmp_path)
    monkeypatch.setattr("autograder.saved._present_digests", dict)
    lab = dataclasses.replace(recorded_challenge(2), required=True)
    bronze, silver, gold = RULES.tiers

    def after(name, value, *, steps=30_000, borrowed=(), **changes):
        folder = RunFolder(tmp_path / "runs" / name)
        record = RunRecord(preset=RULES.preset, seed=0, config=stored(**changes), status="finished")
        folder.write(dataclasses.replace(record, eval_return=value, env_steps=steps, borrowed=borrowed))
        folder.weights.touch()
        entry = best_entry(lab)
        return entry.verdict.status, entry.share, entry.run and entry.run.folder.path.name

    optional = dataclasses.replace(lab, required=False)
    assert "You have no finished run" in best_entry(lab).verdict.message
    assert [is_dormant(lab), is_dormant(optional)] == [False, True]
    assert after("easier", gold, env="CartPole-v1") == ("todo", 0, None)
    assert 'does not count: it has --env "CartPole-v1"' in best_entry(lab).verdict.message
    assert after("longer", gold, steps=60_000) == ("todo", 0, None)
    assert after("diverged", None) == ("todo", 0, None)
    assert after("poor", bronze - 1) == ("fail", 0, "poor")
    assert after("sweeps/fair", silver) == ("fail", 0.75, "fair")
    assert after("borrowed", silver + 1, borrowed=["hw2.gae"]) == ("fail", 0.75, "fair")
    assert (best_entry(optional).verdict.status, is_dormant(optional)) == ("todo", False)
    assert after("good", gold) == ("pass", 1, "good")

    standing = submitting.Standing()
    submitting._add_challenge(standing, lab)
    assert [name.rpartition("/")[2] for name in standing.files] == ["run.json", "weights.safetensors"]
    assert json.loads(read_text(standing.files[f"runs/{RULES.preset}/run.json"]))["eval_return"] == gold
