"""The shape of `infrastructure`, and the import paths of earlier releases."""

import importlib
import inspect
import shutil
import sys
from types import SimpleNamespace

import gymnasium as gym
import pytest
import torch

from autograder.staff.markers import all_blocks
from autograder.staff.starter import build_starter
from hw3_q_actor_critic.presets import PRESETS
from hw6_inverse_rl.agents.adversarial import AdversarialAgent
from infrastructure import _moved
from infrastructure.agent import Agent, Wrapper
from infrastructure.envs import tasks
from infrastructure.errors import ROOT
from infrastructure.homeworks import all_presets
from infrastructure.rl_trainer import Trainer
from infrastructure.tracking.run_folder import TASK_SETTINGS
from tests.conftest import edit, python

OLD_PATHS = [*_moved.MOVED, "report.command", "sweep.plan"]


def test_the_top_level_holds_few_modules():
    assert len(list((ROOT / "infrastructure").glob("[!_]*.py"))) <= 28


@pytest.mark.parametrize("path", OLD_PATHS)
def test_an_old_path_gives_the_very_same_module(path):
    module = importlib.import_module(f"infrastructure.{path}")
    assert module is sys.modules[_moved.new_name(f"infrastructure.{path}")]
    assert module.__name__ == module.__spec__.name != f"infrastructure.{path}"
    parent, _, name = f"infrastructure.{path}".rpartition(".")
    assert getattr(importlib.import_module(parent), name) is module


@pytest.mark.parametrize("path", ["report.nothing", "reporter", "envs.mazes"])
def test_a_path_that_never_existed_is_still_missing(path):
    with pytest.raises(ModuleNotFoundError):
        importlib.import_module(f"infrastructure.{path}")


def test_a_module_added_to_the_tasks_folder_still_registers_its_task(tmp_path, monkeypatch):
    source = 'import gymnasium as gym\ngym.register("mine/Added-v0", "mine:Added")\n'
    (tmp_path / "added.py").write_text(source, encoding="utf-8")
    monkeypatch.setattr(tasks, "__path__", [*tasks.__path__, str(tmp_path)])
    tasks._import_added_modules()
    assert gym.registry.pop("mine/Added-v0").entry_point == "mine:Added"


def test_no_module_of_the_courses_own_tasks_is_imported_before_it_is_needed(monkeypatch):
    imported = []
    monkeypatch.setattr(tasks, "importlib", SimpleNamespace(import_module=imported.append))
    tasks._import_added_modules()
    assert imported == []


def test_the_plot_command_runs_under_its_old_name(tmp_path):
    ran = python("-m", "infrastructure.plot", "tests/stored/run-format-1", "--out", tmp_path / "plot.png")
    assert (ran.returncode, (tmp_path / "plot.png").exists()) == (0, True), ran.stdout


@pytest.mark.full
def test_a_tree_from_the_first_release_updates_itself_and_its_old_imports_work(released, tmp_path):
    old, mine = released, tmp_path / "mine"
    assert python("-m", "autograder", "starter", mine, "--hw", 2, cwd=old).returncode == 0
    for path in old.glob("hw2_*/*/*.py"):
        (mine / path.relative_to(old)).write_bytes(path.read_bytes())
    critic = mine / "hw2_policy_gradient/critics/value_critic.py"
    edit(critic, "import torch\n", "import torch\nfrom infrastructure.sum_tree import SumTree\n")
    edit(critic, "    deltas = ", "    assert SumTree\n    deltas = ")
    edit(mine / "infrastructure/plotting.py", "\nimport ", "\n1 / 0\nimport ")  # An edited file stays behind.

    build_starter(tmp_path / "new", [2])
    updated = python("-m", "autograder", "update", tmp_path / "new", cwd=mine)
    assert "infrastructure/plotting.py is no longer in the release" in updated.stdout
    assert not (mine / "infrastructure/sum_tree.py").exists()
    assert "hw2.hunt is new" in updated.stdout
    assert "2 faults are left" in python("-m", "autograder", "check", "--hint", cwd=mine).stdout
    shutil.copy(ROOT / "hw2_policy_gradient/hunt.py", mine / "hw2_policy_gradient")
    assert "infrastructure.sum_tree" in critic.read_text(encoding="utf-8")
    quick = ["ppo_cartpole", "--total-steps", "64", "--rollout-steps", "8", "--out", "run"]
    for command in (
        [
            "-m",
            "autograder",
            "check",
            "--only",
            "hw2.hunt",
            *(name for name in all_blocks() if name[:4] == "hw2."),
        ],
        ["hw2_policy_gradient/run_hw2.py", *quick],
        ["-c", "from infrastructure.plotting import Curve"],
    ):
        ran = python(*command, cwd=mine)
        assert ran.returncode == 0, ran.stdout


def test_a_wrapper_forwards_the_whole_agent():
    methods = {name for name, value in vars(Agent).items() if inspect.isfunction(value) and name[0] != "_"}
    calls = []

    def recorder(name):
        return lambda self, *args, **options: calls.append((name, args, options)) or name

    wrapper = Wrapper(type("Spy", (Agent,), {name: recorder(name) for name in methods} | {"period": 3})())
    for name in methods:
        parameters = inspect.signature(getattr(wrapper, name)).parameters.values()
        args = tuple(p.name for p in parameters if p.kind is not p.KEYWORD_ONLY)
        options = {p.name: p.name for p in parameters if p.kind is p.KEYWORD_ONLY}
        assert getattr(wrapper, name)(*args, **options) in (name, None)
        assert calls.pop() == (name, args, options)
    assert wrapper.period == 3


def test_an_adversarial_agent_passes_the_schedule_on_to_a_dqn():
    trainer = Trainer(PRESETS["dqn_cartpole"])
    AdversarialAgent(trainer.agent, torch.nn.Linear(1, 1), trainer.optimizers, None).set_progress(1.0)
    assert trainer.agent.epsilon == pytest.approx(trainer.config.final_epsilon)


def test_a_run_is_on_another_task_for_submit_exactly_when_it_is_for_training_and_grading():
    assert set(TASK_SETTINGS) == {name for preset in all_presets().values() for name in preset.task_settings}
