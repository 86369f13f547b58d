import csv
import os
import subprocess
import sys
import time
from concurrent.futures import wait
from functools import partial

import numpy as np
import psutil
import pytest

from hw2_policy_gradient.presets import PRESETS
from infrastructure import cli
from infrastructure.commands.sweep.plan import plan
from infrastructure.commands.sweep.summary import bootstrap_interval, interquartile_mean
from infrastructure.logger import read_metrics
from infrastructure.processes.executors import WorkerDied, open_executor
from infrastructure.processes.parallel import run_in_parallel
from tests.conftest import edit, edit_solution, python, start_python
from tests.test_processes import wait_until

SMALL = ["a2c_cartpole", "--total-steps", "256", "--max-episode-steps", "20"]
SCRIPT = "hw2_policy_gradient/run_hw2.py"
UPDATE = "hw2_policy_gradient/agents/a2c_agent.py"


def summary(folder):
    with (folder / "summary.csv").open(encoding="utf-8") as file:
        return {row["settings"]: row for row in csv.DictReader(file)}


def test_the_interquartile_mean_drops_a_quarter_at_each_end():
    assert interquartile_mean(np.array([1000, 1, 2, 3, 4, 5, -1000, 0])) == 2.5
    assert interquartile_mean(np.array([1, 2, 9])) == 4


def test_the_interval_covers_the_truth_about_as_often_as_it_says():
    intervals = [bootstrap_interval(runs) for runs in np.random.RandomState(1).randn(60, 20)]
    assert sum(low < 0 < high for low, high in intervals) >= 52
    assert np.mean([high - low for low, high in intervals]) == pytest.approx(0.95, abs=0.15)


def test_each_combination_gets_its_own_flags_and_a_folder_that_windows_takes(tmp_path):
    grid = ["hidden=8,16 16", "env=a:B/C-v0,a/B:C-v0"]
    points = plan(PRESETS["a2c_cartpole"], {"initial_log_std": -1e-5}, grid, tmp_path)
    assert [point.config.hidden for point in points] == [(8,), (8,), (16, 16), (16, 16)]
    assert len({point.folder for point in points}) == 4
    assert all(point.folder.parent == tmp_path and ":" not in point.folder.name for point in points)


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("--grid lr", "such as lr=1e-3,3e-3"),
        ("--grid rl=1,2", "Unknown setting 'rl'"),
        ("--grid lr=1,", "empty value"),
        ("--grid lr=1,one", "--lr cannot be 'one'"),
        ("--grid lr=1,1.0", "same value twice"),
        ("--grid gamma=0.5,2", "--gamma must be between"),
        ("--grid lr=1 --lr 2", "set twice"),
        ("--grid env=CartPole-v1,Nope-v0", "Unknown environment"),
        ("--workers 0", "at least 1"),
        ("--workers 2 --cluster here:1", "not both"),
        ("--resume", "neither --resume"),
    ],
)
def test_bad_input_is_refused_before_any_run(capsys, tmp_path, flags, words):
    assert cli.main("hw2_policy_gradient", ["--sweep", *SMALL, "--out", str(tmp_path), *flags.split()]) == 1
    assert words in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


def test_a_dead_worker_costs_only_its_own_job():
    with open_executor(workers=2) as executor:
        futures = [executor.submit(os._exit, 1), *(executor.submit(pow, 2, n) for n in range(4))]
        wait(futures)
    assert isinstance(futures[0].exception(), WorkerDied)
    assert [future.result() for future in futures[1:]] == [1, 2, 4, 8]


def test_leaving_the_executor_ends_a_running_job():
    with open_executor(workers=1) as executor:
        worker = psutil.Process(executor.submit(os.getpid).result())
        executor.submit(time.sleep, 600)
    assert not worker.is_running()


@pytest.mark.slow
def test_a_failed_run_costs_only_itself_and_is_all_that_runs_again(course):
    line = "        config = self.config\n"
    edit(course / UPDATE, "import torch\n", "import torch\nimport infrastructure.plotting  # An old path.\n")
    edit(course / UPDATE, line, line + "        assert config.lr < 0.1, 'too hot'\n")
    command = [SCRIPT, "--sweep", *SMALL, "--seeds", 3, "--grid", "lr=0.01,0.5", "--out", "out"]
    source = "import gymnasium as gym\ngym.register('Goal-v0', 'infrastructure.envs.classic:CartPole')\n"
    (course / "my_envs.py").write_text(source, encoding="utf-8")
    command += ["--env", "my_envs:Goal-v0"]
    first = python(*command, cwd=course)
    assert (first.returncode, "too hot" in first.stdout) == (1, True)
    assert [row["missing"] for row in summary(course / "out").values()] == ["0", "1"]
    (kept,) = (course / "out").rglob("run.json")
    stamp = kept.stat().st_mtime_ns

    edit(course / UPDATE, "config.lr < 0.1", "True")
    second = python(*command, cwd=course)
    assert second.returncode == 0, second.stdout
    assert "1 of 2 runs are done already" in second.stdout
    assert "before the code last changed" in second.stdout
    assert kept.stat().st_mtime_ns == stamp
    assert all(float(row["iqm"]) > 0 for row in summary(course / "out").values())
    assert (course / "out/summary.png").exists()


@pytest.mark.full
def test_a_cluster_without_the_course_runs_the_present_code_and_outlives_a_worker(course, tmp_path):
    distributed = pytest.importorskip("distributed")
    edit_solution(course, "hw2.a2c_update", {"return {": 'return {"mine": 7.0, '})
    bare = {"cwd": tmp_path, "env": {k: v for k, v in os.environ.items() if k != "PYTHONPATH"}}
    bare |= {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    dask, known = (
        [sys.executable, "-m"],
        ["--scheduler-file", "scheduler.json", "--host", "127.0.0.1", "--no-dashboard"],
    )
    scheduler = [
        *dask,
        "distributed.cli.dask_scheduler",
        *known,
        "--port",
        "0",
        "--dashboard-address",
        "127.0.0.1:0",
    ]
    worker = [
        *dask,
        "distributed.cli.dask_worker",
        *known,
        "--nthreads",
        "1",
        "--no-nanny",
        "--memory-limit",
        "0",
    ]
    processes = [psutil.Popen(command, **bare) for command in (scheduler, worker, worker)]
    try:
        with distributed.Client(scheduler_file=tmp_path / "scheduler.json", timeout=240) as client:
            client.wait_for_workers(2, timeout=240)
            flags = ["--seeds", 0, 1, "--out", "out", "--cluster", client.scheduler.address]
        with start_python(SCRIPT, "--sweep", *SMALL, *flags, cwd=course) as sweep:
            wait_until(lambda: sweep.poll() is not None or any(p.children() for p in processes[1:]))
            victim = next(process for process in processes[1:] if process.children())
            (training,) = victim.children()
            victim.kill()
            printed = sweep.stdout.read()
        assert sweep.returncode == 0, printed
        assert not training.is_running() or training.status() == psutil.STATUS_ZOMBIE
    finally:
        for process in processes:
            if process.poll() is None:
                process.kill()
            process.wait()
    assert summary(course / "out")["as given"]["finished"] == "2"
    assert [read_metrics(path)[-1]["mine"] for path in (course / "out").rglob("metrics.jsonl")] == [7, 7]


def test_parallel_jobs_each_get_their_own_status(capfd):
    jobs = [partial(int, 0), partial(os._exit, 9), partial(int, "no number"), partial(int, 3)]
    assert run_in_parallel(jobs) == [0, 1, 1, 3]
    printed = capfd.readouterr().err
    assert ("Its process died" in printed, "no number" in printed) == (True, True)
