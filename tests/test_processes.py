"""`run_hwN.py` as a user starts it, and stops it."""

import json
import os
import signal
import time

import pytest

from infrastructure.errors import ROOT
from infrastructure.logger import read_metrics
from tests.conftest import edit, edit_solution, own_terminal, posix_only, python, start_python

pytestmark = pytest.mark.slow

SCRIPT = ROOT / "hw2_policy_gradient/run_hw2.py"
SMALL = ["ppo_cartpole", "--rollout-steps", "8", "--epochs", "1", "--max-episode-steps", "30"]


def record(folder):
    return json.loads((folder / "run.json").read_text(encoding="utf-8"))


def wait_until(condition):
    deadline = time.monotonic() + 240
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_it_runs_the_code_beside_it_and_not_another_copy(course):
    edit(course / "hw2_policy_gradient/presets.py", 'about="', 'about="MY COPY ')
    edit_solution(course, "hw2.pg_loss", {"return -": "return "})
    inside = {"cwd": course / "hw2_policy_gradient", "env": os.environ | {"PYTHONPATH": str(ROOT)}}
    assert "MY COPY" in python("run_hw2.py", "--list", **inside).stdout
    assert "FAIL" in python("-m", "autograder", "check", "--only", "hw2.pg_loss", **inside).stdout


def test_parallel_seeds_equal_single_runs(tmp_path):
    together = python(SCRIPT, *SMALL, "--total-steps", 256, "--seeds", 0, 1, "--out", "both", cwd=tmp_path)
    assert together.returncode == 0, together.stdout
    python(SCRIPT, *SMALL, "--total-steps", 256, "--seed", 1, "--out", "one", cwd=tmp_path)
    zero, one, alone = (
        read_metrics(tmp_path / name / "metrics.jsonl") for name in ("both/seed0", "both/seed1", "one")
    )
    assert zero != one == alone


def test_a_killed_run_resumes_from_its_last_save(tmp_path):
    eager = (
        "import sys; from infrastructure import cli, rl_trainer; rl_trainer.SECONDS_BETWEEN_SAVES = 0; "
        "cli.main('hw2_policy_gradient', sys.argv[1:])"
    )
    with start_python("-c", eager, *SMALL, "--total-steps", 12800, "--out", tmp_path) as process:
        process.stdout.readline()  # What the agent sees.
        process.stdout.readline()  # A tenth of the way.
        process.kill()
    assert record(tmp_path)["status"] == "running"
    saved = [
        row
        for row in read_metrics(tmp_path / "metrics.jsonl")
        if row["env_steps"] <= record(tmp_path)["env_steps"]
    ]
    assert saved
    assert python(SCRIPT, "ppo_cartpole", "--out", tmp_path, "--resume").returncode == 0
    rows = read_metrics(tmp_path / "metrics.jsonl")
    assert rows[: len(saved)] == saved
    assert [row["env_steps"] for row in rows] == list(range(128, 12801, 128))


@posix_only
def test_ctrl_c_stops_and_saves_parallel_seeds(tmp_path):
    flags = ["--total-steps", 1_000_000, "--seeds", 0, "--out", tmp_path]
    with start_python(SCRIPT, *SMALL, *flags, preexec_fn=own_terminal) as process:
        metrics = tmp_path / "seed0/metrics.jsonl"
        wait_until(lambda: metrics.exists() and len(read_metrics(metrics)) > 1)
        os.killpg(process.pid, signal.SIGINT)
        printed = process.stdout.read()
    assert (process.returncode, record(tmp_path / "seed0")["status"]) == (130, "interrupted")
    assert record(tmp_path / "seed0")["env_steps"] > 0
    assert "Traceback" not in printed
