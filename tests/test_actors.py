"""Actor processes and their queue, and the actor with a set lag."""

import copy
import dataclasses
import itertools
import multiprocessing
import os
import pickle
import shutil
import signal
from contextlib import closing, suppress

import numpy as np
import psutil
import pytest
import torch

from hw2_policy_gradient.agents.a2c_agent import A2CConfig
from hw2_policy_gradient.agents.impala_agent import IMPALAConfig
from infrastructure.actors import ActorProcesses, LaggingActor
from infrastructure.errors import CourseError
from infrastructure.exercises import swapped
from infrastructure.logger import read_metrics
from infrastructure.rl_trainer import Trainer
from tests import actor_jobs
from tests.actor_jobs import pool_of
from tests.conftest import edit, edit_solution, own_terminal, posix_only, python, start_python
from tests.test_processes import SCRIPT, record, wait_until

pytestmark = pytest.mark.homework(2)

SMALL = IMPALAConfig(num_envs=3, rollout_steps=4, hidden=(8,), total_steps=120, lr=0.05, max_episode_steps=10)
FLAGS = ["impala_trail", "--actors", 1, "--num-envs", 2, "--max-episode-steps", 10]


def take_until(pool, condition):
    wait_until(lambda: condition(pool.take()))


def alive(processes):
    def is_alive(process):
        with suppress(psutil.NoSuchProcess):
            return process.status() != psutil.STATUS_ZOMBIE

    return list(filter(is_alive, processes))


def test_a_slow_learner_holds_the_actors_back_and_serves_them_in_turn():
    orders, heard, results = itertools.count(), set(), []
    with closing(pool_of(actor_jobs.echo, count=3, queue_size=2, make_order=orders.__next__)) as pool:
        take_until(pool, lambda result: heard.add(result[0]) or len(heard) == 3)
        assert {type(process).__name__ for process in pool.processes} == {"SpawnProcess"}
        for _ in range(15):
            wait_until(lambda: all(actor.pipe.poll() for actor in pool._actors))
            results.append(pool.take())
            assert len(pool.queue) == 1  # It was full until this one was taken.
    numbers, given = zip(*results[-9:], strict=True)
    assert list(given) == list(range(given[0], given[0] + 9))
    assert sorted(numbers) == [0, 0, 0, 1, 1, 1, 2, 2, 2]
    assert multiprocessing.active_children() == []


def test_an_actor_that_is_killed_in_the_middle_of_a_message_is_reported_and_replaced(capfd):
    with closing(pool_of(actor_jobs.bulky)) as pool:
        for successor in range(1, 5):  # More deaths than are allowed in a row, but with results between.
            pool.take()
            wait_until(pool._actors[0].pipe.poll)
            pool.processes[0].kill()
            take_until(pool, lambda result, successor=successor: result[0] == successor)
        assert (pool.replaced, len(pool.processes)) == (4, 1)
    assert capfd.readouterr().err.count("Actor 0 died: its process ended with exit code") == 4


def test_an_actor_that_raises_is_reported_with_its_error_and_replaced(capfd):
    with closing(pool_of(actor_jobs.first_one_raises)) as pool:
        assert pool.take() == (1, 0)
    assert capfd.readouterr().err == "Actor 0 died: ZeroDivisionError: division by zero. Starting another.\n"


def test_an_actor_that_keeps_dying_is_given_up_on():
    with (
        closing(pool_of(actor_jobs.always_exits)) as pool,
        pytest.raises(CourseError, match=r"3 times.*code 7"),
    ):
        pool.take()
    assert multiprocessing.active_children() == []


def test_a_job_that_no_file_holds_is_refused(monkeypatch):
    def in_a_notebook(number):
        raise NotImplementedError

    with closing(pool_of(in_a_notebook)) as pool, pytest.raises(CourseError, match="top level"):
        pool.take()
    # Now it can be pickled by name, as in a notebook, but no other process can find that name.
    in_a_notebook.__module__, in_a_notebook.__qualname__ = actor_jobs.__name__, "in_a_notebook"
    monkeypatch.setattr(actor_jobs, "in_a_notebook", in_a_notebook, raising=False)
    with closing(pool_of(in_a_notebook)) as pool, pytest.raises(CourseError, match="top level"):
        pool.take()


@pytest.mark.parametrize("how", ["killed", pytest.param("Ctrl-C", marks=posix_only)])
def test_no_actor_outlives_its_learner_even_if_it_is_stuck(how):
    options = {"preexec_fn": own_terminal} if how == "Ctrl-C" else {}
    with start_python("-c", "from tests.actor_jobs import *; learn_for_ever()", **options) as learner:
        assert "stuck" in learner.stdout.readline()
        assert learner.stdout.readline()
        children = psutil.Process(learner.pid).children(recursive=True)
        assert len(children) >= 2
        learner.kill() if how == "killed" else os.killpg(learner.pid, signal.SIGINT)
        wait_until(lambda: not alive(children))
        assert learner.stdout.read() == ""


@pytest.mark.slow
def test_processes_act_with_the_weights_that_they_fetched_and_log_their_lag():
    trainer = Trainer(SMALL)
    policies, starts, lags = [], set(), []
    with closing(ActorProcesses(trainer, steps=4, count=1, queue_size=2)) as actors:
        while actors.pool.replaced == 0 or len(starts) < 12:
            policies.append(copy.deepcopy(trainer.agent.policy.net))
            rollout, _ = actors.collect()
            trainer.logger.write_row({})
            lags.append(int(trainer.logger.rows[-1]["policy_lag"]))
            torch.testing.assert_close(rollout.extras["logits"], policies[-1 - lags[-1]](rollout.obs))
            starts.add(rollout.obs[0].numpy().tobytes())
            trainer.agent.update(rollout)
            trainer.updates += 1
            if trainer.updates == 5:
                actors.pool.processes[0].kill()
    assert len(starts) == trainer.updates  # The replacement does not replay the first one's episodes.
    assert lags[0] == 0 < max(lags) <= 2
    assert trainer.logger.rows[-1]["actors_replaced"] == 1


@pytest.mark.full
def test_a_stand_in_that_an_actor_cannot_load_is_not_silently_dropped():
    with (
        swapped({"hw2.get_action": lambda: None}),
        pytest.raises(CourseError, match=r"hw2\.get_action.*--actors 0"),
    ):
        Trainer(dataclasses.replace(SMALL, actors=1)).train()
    assert multiprocessing.active_children() == []


def break_get_action(course, statement):
    """Keep the solved file as a released solution, and spoil the student's."""
    file = "hw2_policy_gradient/policies/mlp_policy.py"
    (course / "released" / file).parent.mkdir(parents=True)
    shutil.copy(course / file, course / "released" / file)
    edit(course / file, "import exercise", "import Unsolved, exercise")
    edit_solution(course, "hw2.get_action", {"batch = torch": f"{statement}\nbatch = torch"})
    return lambda *flags: python(course / "hw2_policy_gradient/run_hw2.py", *FLAGS, *flags, cwd=course)


@pytest.mark.full
def test_actors_borrow_what_the_learner_borrows_also_under_seeds(course):
    run = break_get_action(course, "raise Unsolved('hw2.get_action')")
    done = run("--total-steps", 160, "--borrow", "hw2.get_action", "--seeds", 3, "--out", "out")
    assert done.returncode == 0, done.stdout
    assert record(course / "out/seed3")["status"] == "finished"
    assert "policy_lag" in read_metrics(course / "out/seed3/metrics.jsonl")[-1]


@pytest.mark.full
@pytest.mark.parametrize(
    ("statement", "said"),
    [("raise Unsolved('hw2.get_action')", "add --borrow hw2.get_action"), ("1 / 0", "mlp_policy.py:")],
)
def test_a_fault_in_the_students_code_is_shown_once_as_theirs(course, statement, said):
    failed = break_get_action(course, statement)()
    assert (failed.returncode, failed.stdout.count(said)) == (1, 1)
    assert "Traceback" not in failed.stdout
    assert "Starting another" not in failed.stdout


@pytest.mark.full
@posix_only
def test_ctrl_c_saves_the_run_and_leaves_no_process_and_it_resumes(tmp_path):
    with start_python(
        SCRIPT, *FLAGS, "--total-steps", 40_000, "--out", tmp_path, preexec_fn=own_terminal
    ) as run:
        metrics = tmp_path / "metrics.jsonl"
        wait_until(lambda: metrics.exists() and len(read_metrics(metrics)) > 1)
        children = psutil.Process(run.pid).children(recursive=True)
        os.killpg(run.pid, signal.SIGINT)
        printed = run.stdout.read()
    wait_until(lambda: not alive(children))
    assert (run.returncode, record(tmp_path)["status"]) == (130, "interrupted")
    assert "Traceback" not in printed
    assert "died" not in printed
    assert python(SCRIPT, "impala_trail", "--out", tmp_path, "--resume").returncode == 0
    assert record(tmp_path)["env_steps"] == 40_000


@pytest.mark.parametrize("lag", [0, 3])
def test_the_lagging_actor_uses_the_weights_from_exactly_so_many_updates_ago(lag):
    trainer = Trainer(dataclasses.replace(SMALL, actors=0))
    actor, policies = LaggingActor(trainer, steps=4, lag=lag), []
    for trainer.updates in range(7):
        policies.append(copy.deepcopy(trainer.agent.policy.net))
        rollout, _ = actor.collect()
        fits = [rollout.extras["logits"].allclose(policy(rollout.obs), atol=1e-6) for policy in policies]
        assert [age for age, fit in enumerate(reversed(fits)) if fit] == [min(lag, trainer.updates)]
        trainer.agent.update(rollout)


def test_a_run_with_a_set_lag_repeats_exactly():
    def rows(seed):
        trainer = Trainer(dataclasses.replace(SMALL, actors=0, lag=2), seed=seed)
        trainer.train()
        return trainer.logger.rows

    assert rows(0) == rows(0) != rows(1)
    assert [row["policy_lag"] for row in rows(0)] == [0, 1, *[2] * 8]


def test_with_no_lag_impala_is_a2c_with_whole_returns():
    impala = Trainer(dataclasses.replace(SMALL, actors=0, value_coef=1.0))
    shared = {
        name: getattr(SMALL, name) for name in ("num_envs", "rollout_steps", "hidden", "total_steps", "lr")
    }
    a2c = Trainer(A2CConfig(**shared, max_episode_steps=10, entropy_coef=0.01, lam=1.0, value_coef=0.5))
    impala.train()
    a2c.train()
    torch.testing.assert_close(impala.agent.state_dict(), a2c.agent.state_dict(), atol=1e-3, rtol=0)


def test_a_set_lag_is_refused_with_processes():
    with pytest.raises(CourseError, match="--lag needs --actors 0"):
        dataclasses.replace(SMALL, lag=2)


def test_the_learners_statistics_are_those_of_all_that_the_actors_saw():
    trainer = Trainer(dataclasses.replace(SMALL, normalize_obs=True, normalize_rewards=True))
    actors, seen = ActorProcesses(trainer, steps=4, count=2, queue_size=2), []
    # Two actors in this process, which both fetch before either is heard.
    local = [pickle.loads(pickle.dumps(actors.pool.make_job(number)))() for number in range(2)]
    for actor in local:
        update = actor.normalizer.update
        actor.normalizer.update = lambda obs, *rest, update=update, **ended: (
            seen.append(obs) or update(obs, *rest, **ended)
        )
    for _ in range(3):
        unrolls = [actor(copy.deepcopy(actors.pool.make_order())) for actor in local]
        actors.pool.take = unrolls.pop
        actors.collect(), actors.collect()
    rows, moments = np.concatenate(seen).astype(float), trainer.normalizer.moments
    assert moments["obs"].count == moments["returns"].count == len(rows) == 72
    np.testing.assert_allclose([moments["obs"].mean, moments["obs"].variance], [rows.mean(0), rows.var(0)])
