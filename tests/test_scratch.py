"""The labs that are written from an empty file: their tasks, their host, their contract and their verdicts."""

import json
from collections import defaultdict
from types import SimpleNamespace

import gymnasium as gym
import pytest
from gymnasium.utils.env_checker import check_env

from autograder.__main__ import main
from autograder.labs import load_labs
from autograder.outcomes import Fault
from autograder.references import PUBLIC_SEED
from autograder.scratch.abilities import ABILITIES, host_for
from autograder.scratch.checking import trainer
from autograder.scratch.contract import actions_of
from autograder.scratch.guest import BrokenContract, HostedEnv, train_and_act
from autograder.scratch.host import Seen
from autograder.scratch.judging import Lesson, judge_scratch
from autograder.staff.leaks import find_leaks
from autograder.staff.programs import (
    bugs_of,
    make_scratch,
    program_secrets,
    programs_of,
    scratch_files,
    stub_of,
)
from autograder.worker_main import as_fault
from benchmarks.scratch import PASSES, first_failure
from infrastructure.borrowing import released_solutions
from infrastructure.envs.tasks.probe_tasks import ProbeEnv
from infrastructure.errors import CourseError
from tests.conftest import python
from tests.toys import TABULAR

PPO, DQN = load_labs()["hw2.scratch"], load_labs()["hw3.scratch"]


def judged(source, lab=DQN, seed=0):
    """The verdict and the share, with the program run in this process."""

    def train(ability, actions):
        host, names = host_for(lab, ability, actions, seed), {}
        try:
            exec(source, names)
            train_and_act(SimpleNamespace(**names), host.answer, steps=host.budget, seed=host.seed)
        except Exception as error:
            return Lesson(ability, host.seen, as_fault(error))
        return Lesson(ability, host.seen)

    return judge_scratch(lab, source, train)


def changed(old, new):
    assert TABULAR.count(old) == 1
    return TABULAR.replace(old, new)


@pytest.mark.parametrize("number", scratch_files())
def test_the_staffs_files_are_whole_and_the_reference_is_fresh(number):
    lab, programs = load_labs()[f"hw{number}.scratch"], programs_of(number)
    assert lab == make_scratch(number)
    kinds = {actions_of(lab, text) for text in programs.values()}
    assert len(programs) >= 3 and kinds == ({"both"} if lab.actions else {"discrete", "continuous"})
    bugs = bugs_of(number)
    assert len({bug.planted(number) for bug in bugs} - {*programs.values()}) == len(bugs) >= 10
    assert {"bootstrapping", "time limits", "action bounds", "exploration"} <= {bug.missing for bug in bugs}
    assert judge_scratch(lab, stub_of(number), None)[0].status == "todo"
    assert actions_of(lab, stub_of(number))


def test_the_leak_scan_knows_the_programs_and_not_the_stub(tmp_path):
    (tmp_path / "stub.py").write_text(stub_of(3), encoding="utf-8")
    (tmp_path / "notes.md").write_text(programs_of(3)["sac"].replace("alpha =", "alpha  ="), encoding="utf-8")
    leaks = find_leaks(tmp_path, program_secrets([2, 3]))
    assert "notes.md holds learn of the program 'sac' for hw3.scratch" in leaks
    assert all(line.startswith("notes.md") for line in leaks)


@pytest.mark.parametrize("gamma", [0.9, 0.99])
@pytest.mark.parametrize("ability", ABILITIES)
def test_each_tasks_best_action_is_the_best_by_value_iteration(ability, gamma):
    for seed in range(5):
        states, values = host_for(DQN, ability, "discrete", seed).task.states, defaultdict(float)

        def worth(move, values=values):
            return move.reward + gamma * (not move.terminated) * values[move.to]

        for _ in states:
            values |= {
                name: max(map(worth, filter(None, [s.move, s.otherwise]))) for name, s in states.items()
            }
        assert all(worth(s.move) > worth(s.otherwise) + 0.5 for s in states.values() if s.otherwise)
        assert len({tuple(state.obs) for state in states.values()}) == len(states)


def test_the_seed_draws_every_task_that_earns_points():
    for name, ability in ABILITIES.items():
        first, again, other = (host_for(PPO, name, "both", seed).task for seed in (1, 1, 2))
        assert first == again and (first != other) == ability.counts
        assert first.continuous == (name == "action bounds")


@pytest.mark.parametrize("actions", ["discrete", "continuous"])
@pytest.mark.parametrize("ability", [name for name, own in ABILITIES.items() if not own.counts])
def test_a_probe_task_is_the_one_that_wiring_uses(ability, actions):
    hosted = HostedEnv(host_for(DQN, ability, actions, 0).answer)
    real = ProbeEnv(ABILITIES[ability].draw, continuous=actions == "continuous")
    assert (hosted.observation_space, hosted.action_space) == (real.observation_space, real.action_space)
    for _ in range(20):
        obs, action = hosted.reset()[0], hosted.action_space.sample()
        while real.reset()[0] != obs:
            pass
        assert hosted.step(action)[1:4] == pytest.approx(real.step(action)[1:4], abs=1e-6)


@pytest.mark.filterwarnings("ignore:.*(symmetric|render|spec)")
@pytest.mark.parametrize("actions", ["discrete", "continuous"])
@pytest.mark.parametrize("ability", ["bootstrapping", "action bounds"])
def test_gymnasium_accepts_the_environments(ability, actions):
    host = host_for(DQN, ability, actions, 0)
    check_env(HostedEnv(host.answer))
    envs = gym.vector.SyncVectorEnv([lambda: HostedEnv(host.answer)] * 3)
    envs.reset(seed=1)
    before = host.seen.steps
    envs.step(envs.action_space.sample())
    assert host.seen.steps == before + 3


def test_the_budget_is_shared_and_cannot_be_passed_by_catching_the_error():
    host = host_for(DQN, "learning from rewards", "discrete", 0)
    envs, taken = [HostedEnv(host.answer) for _ in range(3)], 0
    for env in envs * DQN.steps:
        env.reset()
        try:
            taken += bool(env.step(0))
        except BrokenContract as error:
            assert "budget of 2048 steps" in str(error)
    assert taken == host.seen.steps == DQN.steps


def test_the_host_refuses_whatever_is_no_message_and_tests_a_policy_once():
    host = host_for(DQN, "bootstrapping", "continuous", 0)
    host.answer(["make"]), host.answer(["reset", 0, None])
    actions = [[], [None], ["1"], [[0.5]], [float("nan")], [0.1, 0.1], 0.5]
    for message in [
        None,
        {},
        [],
        ["step"],
        ["step", 1, [0]],
        ["step", -1, [0]],
        ["acted", []],
        ["reset", 0, "a"],
    ]:
        assert "refused" in host.answer(message)
    assert all("refused" in host.answer(["step", 0, action]) for action in actions)
    assert host.seen == Seen()
    assert "refused" in host.answer(["step", 0, [10**400]]) and host.seen.stray
    count = len(host.answer(["trained"])["value"])
    assert "refused" in host.answer(["step", 0, [0.5]])
    assert "value" in host.answer(["acted", [[0.5]] * count])
    assert "refused" in host.answer(["acted", [[-0.5]] * count])
    assert (host.seen.states, host.seen.wrong) == (2, 1)


def test_a_correct_program_passes():
    assert [judged(TABULAR, seed=seed)[0].status for seed in range(3)] == ["pass"] * 3


@pytest.mark.parametrize(
    ("old", "new", "missing", "shown"),
    [
        ("lambda obs: best(obs)", "lambda obs: first", "learning-from-rewards", 0),
        ("lambda obs: best(obs)", "lambda obs: env.action_space.sample()", "learning-from-rewards", 0),
        ("q[obs.tobytes()]", "q[obs.sum() > 0]", "reading-the-observation", 0),
        ("0.99 *", "0 *", "bootstrapping", 2),
        ("(not terminated)", "1", "termination", 5),
        ("(not terminated)", "(not (terminated or truncated))", "time-limits", 5),
        ("env.action_space.sample()", "best(obs)", "exploration", 3),
        ("int(env.action_space.start)", "0", "action-bounds", 5),
    ],
)
def test_a_failure_names_the_missing_ability_and_earns_the_others(old, new, missing, shown):
    verdict, share = judged(changed(old, new))
    assert (verdict.status, verdict.mistake) == ("fail", missing)
    assert f"Missing: {missing.replace('-', ' ')}." in verdict.message
    assert share * 6 == pytest.approx(shown)


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        (
            "import numpy",
            "from infrastructure.rollout import Rollout\nimport numpy",
            ":2 imports infrastructure, which is part of the course",
        ),
        ("    env =", "    from . import agents\n    env =", "imports hw3_q_actor_critic, which is part"),
        ("import numpy", "import scipy, numpy", "imports scipy. This file stands alone"),
        ("    env =", "    __import__(str(1))\n    env =", "a module by a computed name"),
        ('"discrete"', '"dqn"', 'needs the line ACTIONS = "discrete"'),
        ("import numpy as np", "import numpy as", f"{DQN.file}:2\n    import numpy as\nSyntaxError"),
        ("def train(", "def learn(", "must define `train"),
        ("return lambda obs: best(obs)", "return q", "must return a policy"),
        (
            "lambda obs: best(obs)",
            "lambda obs: (best(obs), None)",
            "cannot be used. An action must be one integer",
        ),
        ("range(steps // 2)", "range(steps + 1)", "over its budget of 2048 steps"),
        ("env.reset()[0] if terminated or truncated else reached", "reached", "needs a `reset`"),
    ],
)
def test_a_broken_contract_is_an_error_that_names_the_cause(old, new, said):
    verdict, share = judged(changed(old, new))
    assert (verdict.status, share) == ("error", 0) and said in verdict.message


def test_the_starters_raise_counts_only_where_train_cannot_get_past_it():
    left = 'raise NotImplementedError("hw3.scratch")\n'
    in_a_branch = changed("    first, q =", f"    if env.action_space.shape:\n        {left}    first, q =")
    for source in (in_a_branch, f"{TABULAR}    {left}", stub_of(3) + TABULAR):
        assert judged(source)[0].status == "pass"
    for source in ("", changed("    first, q =", f"    {left}    first, q ="), TABULAR + stub_of(3)):
        assert judged(source)[0].status == "todo"


def test_a_script_may_import_anything_for_its_own_use():
    assert actions_of(DQN, TABULAR + 'if __name__ == "__main__":\n    import matplotlib\n') == "discrete"


def test_a_time_out_ends_the_check():
    def train(ability, actions):
        fault = Fault("timeout", "", "Stopped.") if ability == "termination" else None
        return Lesson(ability, Seen(wrong=0), fault)

    verdict, share = judge_scratch(DQN, TABULAR, train)
    assert (verdict.status, share) == ("error", 2 / 6)
    assert "Not tried yet: time limits, exploration, action bounds." in verdict.message


def test_it_trains_only_when_it_is_named(monkeypatch, capsys, tmp_path):
    asked = []
    monkeypatch.setattr("autograder.checking.select", lambda *_, **__: [PPO.id])
    monkeypatch.setattr(
        "autograder.worker.Worker.train",
        lambda _, request, cases: asked.append(request["seed"]) or {"seen": {"wrong": 0}, "fault": None},
    )

    def stored(*flags):
        assert main(["check", "--json", str(tmp_path / "out.json"), *flags]) == 0
        results = json.loads((tmp_path / "out.json").read_bytes())
        return {row["id"]: row["status"] for row in results["exercises"]}, results["not_run"]

    assert stored() == ({}, [PPO.id])
    assert capsys.readouterr().out.strip() == PPO.not_run and not asked
    assert stored("--only", PPO.id, "--seed", "7") == ({PPO.id: "pass"}, [])
    assert "18 of 18 points" in capsys.readouterr().out and asked == [7] * len(ABILITIES)
    assert main(["check", "--seed", "7"]) == 1 and "Name one" in capsys.readouterr().err


def test_a_lab_cannot_be_borrowed():
    with pytest.raises(CourseError, match="it is a lab"):
        released_solutions([PPO.id])


@pytest.mark.slow
def test_the_worker_trains_the_solved_ppo_and_points_at_a_crash(worker):
    assert trainer(PPO, worker, 0)("time limits", "both").passed
    crashing = {DQN.file: changed("range(steps // 2)", "range(steps + 1)")}
    fault = trainer(DQN, worker, 0, crashing)("learning from rewards", "discrete").fault
    assert f"{DQN.file}:" in fault.detail and "env.step(action)" in fault.detail


@pytest.mark.full
@pytest.mark.parametrize("number", scratch_files())
def test_each_program_passes_and_each_bug_is_named_on_the_public_seed(number, worker):
    lab = make_scratch(number)
    assert {first_failure(lab, text, PUBLIC_SEED, worker) for text in programs_of(number).values()} == {
        PASSES
    }
    # These two are caught on only some seeds, as docs/measurements.md says.
    unreliable = {2: "terminal-step-bootstraps", 3: "epsilon-gone-in-a-few-steps"}[number]
    for bug in (bug for bug in bugs_of(number) if bug.name != unreliable):
        assert first_failure(lab, bug.planted(number), PUBLIC_SEED, worker) == bug.missing, bug.name


@pytest.mark.full
def test_pytest_skips_it_unless_it_is_named():
    assert "1 skipped" in python("-m", "pytest", "autograder", "-k", "hw2.scr").stdout
    assert "1 passed" in python("-m", "pytest", "autograder", "-k", "hw2.scratch").stdout
