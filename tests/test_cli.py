"""`run_hwN.py` and the plot command, in this process."""

import dataclasses
import itertools
import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
from PIL import Image
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import tests.toys  # noqa: F401
from hw2_policy_gradient.presets import PRESETS
from infrastructure import cli
from infrastructure.commands import plot
from infrastructure.errors import CourseError
from infrastructure.exercises import EXERCISES, swapped
from infrastructure.files import write_atomically
from infrastructure.logger import MetricsFile, read_metrics
from infrastructure.storage.checkpoints import Checkpoint
from infrastructure.terminal import exit_status
from infrastructure.tracking.experiment import Experiment, load_run, run_experiment, stored_config
from infrastructure.tracking.plotting import Curve, align
from infrastructure.tracking.run_folder import RunFolder

QUICK = "ppo_cartpole --total-steps 640 --rollout-steps 8 --epochs 1 --hidden 8 --max-episode-steps 30"


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def run(line, status=0):
        returned = cli.main("hw2_policy_gradient", line.split())
        printed = capsys.readouterr()
        assert returned == status, printed
        return printed.err if status == 1 else printed.out

    return run


def record(folder):
    return json.loads(Path(folder, "run.json").read_text(encoding="utf-8"))


def at_update(number, effect):
    """Swap in an update that has another effect on its call of this number."""
    calls, real = itertools.count(1), EXERCISES["hw2.ppo_update"].function
    return swapped({"hw2.ppo_update": lambda *args: effect(*args) if next(calls) == number else real(*args)})


def interrupt(agent, rollout):
    agent.critic.net[0].weight.data.fill_(float("nan"))  # Ctrl-C can land in the middle of a step.
    raise KeyboardInterrupt


def test_a_run_leaves_its_files_and_says_where(run):
    flags = "--out here --seed 3 --gif --tensorboard --normalize_rewards=false --target-return 475"
    printed = run(f"{QUICK} {flags}")
    stored = record("here")
    assert (
        stored | {"format": 1, "preset": "ppo_cartpole", "seed": 3, "status": "finished", "env_steps": 640}
        == stored
    )
    assert (stored["target_return"], stored["changed"]["normalize_rewards"]) == (475, False)
    assert load_run("here", PRESETS).evaluate() == stored["eval_return"]
    assert Image.open("here/policy.gif").n_frames > 2
    assert Image.open("here/curve.png").width > 500
    assert len(EventAccumulator("here/tensorboard").Reload().Scalars("policy_loss")) == 10
    assert all(words in printed for words in ("curve.png", "policy.gif", "left", "not reached"))
    assert "\x1b" not in printed


@pytest.mark.slow
def test_mujoco_is_filmed_with_no_display(run, monkeypatch):
    monkeypatch.setattr("infrastructure.tracking.video._has_opengl", lambda: False)
    run(f"{QUICK} --env HalfCheetah-v5 --out here --gif")
    assert Image.open("here/policy.gif").n_frames > 2
    assert record("here")["target_return"] is None
    assert [path.name for path in Path().iterdir()] == ["here"]


def test_the_same_command_gives_the_same_bytes_in_a_new_folder(run):
    run(QUICK)
    run(QUICK)
    for name in ("metrics.jsonl", "weights.safetensors"):
        assert (
            Path("runs/ppo_cartpole/seed0", name).read_bytes()
            == Path("runs/ppo_cartpole/seed0-2", name).read_bytes()
        )


def test_a_named_folder_is_never_overwritten(run):
    run(f"{QUICK} --out here")
    before = Path("here/weights.safetensors").read_bytes()
    assert "already holds a run" in run(f"{QUICK} --out here --seed 1", status=1)
    assert "--lr 0.5" in run("ppo_cartpole --out here --resume --lr 0.5", status=1)
    assert "a run of ppo_cartpole" in run("a2c_cartpole --out here --resume", status=1)
    assert "policy.gif" in run("--out here --resume --gif")
    assert Path("here/weights.safetensors").read_bytes() == before


def test_two_processes_cannot_share_a_folder(run):
    with RunFolder(Path("here")).locked():
        assert "Another process" in run(f"{QUICK} --out here", status=1)


def test_ctrl_c_saves_and_resume_finds_the_run(run):
    with at_update(4, interrupt):
        assert "--resume" in run(f"{QUICK} --seed 2", status=130)
    folder = Path("runs/ppo_cartpole/seed2")
    assert (record(folder)["status"], record(folder)["env_steps"]) == ("interrupted", 192)
    with (folder / "metrics.jsonl").open("a", encoding="utf-8") as file:
        file.write('{"env_steps": 256}\n{"env_st')  # As a killed run leaves it.
    run("ppo_cartpole --seed 2 --resume")
    assert [row["updates"] for row in read_metrics(folder / "metrics.jsonl")] == list(range(1, 11))
    assert record(folder)["status"] == "finished"


def test_a_nan_loss_stops_the_run_and_keeps_the_last_good_weights(run):
    with at_update(3, lambda agent, rollout: {"value_loss": float("nan")}):
        assert "at step 192: value_loss is nan" in run(f"{QUICK} --out here", status=1)
    assert (record("here")["status"], record("here")["env_steps"]) == ("diverged", 128)


def test_a_real_divergence_is_named_too(run):
    assert "diverged at step" in run(f"{QUICK} --out here --lr 1e30 --epochs 3", status=1)
    assert all(
        tensor.isfinite().all()
        for tensor in Checkpoint.load(Path("here/weights.safetensors")).tensors.values()
    )


def test_a_crash_shows_only_the_homeworks_frames(run):
    with swapped({"hw2.gae": lambda *args, **kwargs: None}):
        message = run(f"{QUICK} --out here", status=1)
    assert "ppo_agent.py:" in message
    assert "TypeError" in message
    assert "infrastructure" not in message
    assert not RunFolder(Path("here")).holds_a_run()


def test_a_later_crash_keeps_what_was_learned(run):
    with at_update(3, lambda agent, rollout: None):
        assert "must return a dict" in run(f"{QUICK} --out here", status=1)
    assert (record("here")["status"], record("here")["env_steps"]) == ("failed", 128)


def test_the_default_is_the_first_preset(run):
    names = [line.split()[0] for line in run("--list").splitlines()]
    assert names == list(PRESETS)
    assert f"{names[0]}. Add --list" in run("--total-steps 1")


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("ppo_cartpol", "Nearest: ppo_cartpole"),
        ("ppo_cartpole --gama 0.9", "Nearest: --gamma"),
        ("ppo_cartpole --env cartpole-v1", "Nearest: CartPole-v1"),
        ("ppo_cartpole --env CartPole-v7", "Nearest: CartPole-v"),
        ("ppo_cartpole --env Nope-v0 --seeds 0 1", "Unknown environment"),
        ("ppo_cartpole --env no_such_module:Thing-v0", "no_such_module"),
        ("ppo_cartpole --env Counts-v0", "action space Box"),
        ("ppo_cartpole --env Offset-v0 --gif", "Cannot draw"),
        ("ppo_cartpole --device gpu", "Unknown device"),
        ("ppo_cartpole --device cuda:99", "not available"),
        ("ppo_cartpole --out file/below", "Cannot write"),
        ("ppo_cartpole --gamma 1.5", "--gamma must be between 0 and 1"),
        ("ppo_cartpole --lr nan", "--lr must be a finite"),
        ("ppo_cartpole --lr fast", "--lr"),
        ("ppo_cartpole --lr-schedule slow", "--lr-schedule"),
        ("ppo_cartpole --hidden 8 0", "--hidden must be at least 1"),
        ("ppo_cartpole --eval-episodes 0", "at least 1"),
        ("ppo_cartpole --seed -1", "A seed must be"),
        ("ppo_cartpole --seeds 1 1", "twice"),
        ("ppo_cartpole --seed 1 --seeds 2", "not both"),
        ("ppo_cartpole --resume", "no run to resume"),
        ("ppo_cartpole a2c_cartpole", "Name one preset"),
        ("--seed 1 ppo_cartpole", "before its flags"),
        ("ppo_cartpole --borrow hw2.gae", "not been released"),
        ("ppo_cartpole --borrow hw2.gea", "Nearest: hw2.gae"),
    ],
)
def test_bad_input_gets_one_line_before_anything_is_written(run, line, words):
    Path("file").touch()
    (message,) = run(line, status=1).splitlines()
    assert words in message
    assert [path.name for path in Path().iterdir()] == ["file"]


def test_a_failed_write_leaves_the_old_file(tmp_path, monkeypatch):
    def disk_full(_):
        raise OSError(28, "No space left on device")

    write_atomically(tmp_path / "file", "old")
    monkeypatch.setattr("os.fsync", disk_full)
    with pytest.raises(CourseError, match="No space left"):
        write_atomically(tmp_path / "file", "new")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"old"]


def test_a_run_in_format_1_still_opens_plots_and_resumes(run):
    shutil.copytree(Path(__file__).parent / "stored/run-format-1", "old")
    saved = Checkpoint.load(Path("old/weights.safetensors"))
    torch.testing.assert_close(load_run("old", PRESETS).checkpoint().weights().tensors, saved.tensors)
    assert "curves.png" in run("--plot old")
    run("--out old --resume")
    assert (record("old")["status"], record("old")["env_steps"]) == ("finished", 640)


def test_a_program_resumes_a_run_whose_preset_has_since_been_described_in_other_words(tmp_path):
    folder = RunFolder(shutil.copytree(Path(__file__).parent / "stored/run-format-1", tmp_path / "old"))
    old = folder.read()
    config = dataclasses.replace(stored_config(old, PRESETS[old.preset]), about="Other words.")
    experiment = Experiment(preset=old.preset, config=config, seed=old.seed, out=folder.path, resume=True)
    assert run_experiment(experiment).status == "finished"


@pytest.mark.parametrize(
    ("name", "contents", "words"),
    [
        ("run.json", '{"format": 2}', "Update the course"),
        ("run.json", '{"format": 1}', "'preset' is missing"),
        ("run.json", '{"form', "damaged"),
        ("checkpoint.safetensors", "cut off", "Cannot read"),
        ("metrics.jsonl", "oops\n{}\n", "metrics.jsonl:1"),
    ],
)
def test_a_damaged_run_is_named_and_left_alone(run, name, contents, words):
    shutil.copytree(Path(__file__).parent / "stored/run-format-1", "old")
    Path("old", name).write_text(contents, encoding="utf-8")
    assert words in run("ppo_cartpole --out old --resume", status=1)
    assert Path("old", name).read_text(encoding="utf-8") == contents


@pytest.mark.slow
def test_the_plot_groups_seeds_and_separates_settings(run, capsys):
    for flags in ("--seed 0", "--seed 1", "--seed 1", "--lam 0.5"):
        run(f"{QUICK} {flags}")
    labels = [curve.label for curve in plot.load_curves([Path("runs")])]
    assert sorted(labels.count(label) for label in set(labels)) == [1, 2]
    assert plot.main(["runs", "--out", "all.svg", "--title", "$\\bad{$ <b>"]) == 0
    assert "(2 runs)" in Path("all.svg").read_text(encoding="utf-8")
    assert exit_status(lambda: plot.main(["runs", "--metric", "entrpy"])) == 1
    assert "Nearest: entropy" in capsys.readouterr().err


@pytest.mark.parametrize("is_restarted", [False, True])
def test_a_run_whose_folder_is_deleted_under_it_still_leaves_a_whole_curve(tmp_path, is_restarted):
    path, rows = tmp_path / "run/metrics.jsonl", [{"env_steps": step} for step in range(10, 60, 10)]
    write = MetricsFile(path, rows[:2])
    write(rows[2])
    shutil.rmtree(path.parent)
    if is_restarted:
        MetricsFile(path, rows[:1])
    for row in rows[3:]:
        write(row)
    assert read_metrics(path) == rows


def test_runs_are_aligned_without_extending_a_short_one():
    long = Curve("a", [{"env_steps": step, "x": step} for step in (10, 20, 30)])
    short = Curve("a", [{"env_steps": 10, "x": 0}, {"env_steps": 15}, {"env_steps": 25, "x": 3}])
    np.testing.assert_array_equal(align([short, long], "x")[1], [[0, 2, np.nan], [10, 20, 30]])


@pytest.mark.parametrize("ending", [[{"env_steps": 100}], [{"env_steps": 98, "x": 0}]])
def test_a_mean_curve_does_not_jump_where_a_run_of_the_same_length_has_no_last_value(ending):
    high = Curve("a", [{"env_steps": step, "x": 2} for step in (10, 80, 100)])
    low = Curve("a", [{"env_steps": 10, "x": 0}, {"env_steps": 80, "x": 0}, *ending])
    np.testing.assert_array_equal(align([low, high], "x")[1].mean(axis=0), [1, 1, 1])


def test_help_explains_each_command_and_two_commands_are_refused(capsys):
    assert cli.main("hw2_policy_gradient", ["--help"]) == 0
    printed = capsys.readouterr().out
    assert all(flag in printed and command.about in printed for flag, command in cli.COMMANDS.items())
    assert cli.main("hw2_policy_gradient", ["--report", "--sweep", "ppo_cartpole"]) == 1
    assert "separate commands" in capsys.readouterr().err


@pytest.mark.parametrize("flag", ["--plot", "--replay", "--sweep", "--report"])
def test_a_commands_help_names_it_as_the_student_typed_it(flag, capsys):
    with pytest.raises(SystemExit):
        cli.main("hw2_policy_gradient", [flag, "--help"])
    assert f"usage: run_hw2.py {flag}" in capsys.readouterr().out
