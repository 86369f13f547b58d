"""A few steps of every preset, in one process."""

import dataclasses
import functools
import importlib
import pkgutil
import re

import pytest

from autograder.references import load_references
from benchmarks.learning import all_presets
from infrastructure.exercises import EXERCISES, swapped
from infrastructure.rl_trainer import Trainer
from tests import short

PRESETS, REFERENCES = all_presets([]), load_references()
SHORT = {
    "warm_up_steps": 24,
    "updates_per_round": 2,
    "batch_size": 8,
    "target_period": 2,
    "total_steps": 96,
    "num_envs": 2,
    "rollout_steps": 12,
    "max_episode_steps": 10,
    "hidden": (8,),
}


def shortened(preset):
    settings, homework = dict(SHORT), type(preset).__module__.partition("_")[0]
    if homework in [module.name for module in pkgutil.iter_modules(short.__path__)]:
        settings |= importlib.import_module(f"tests.short.{homework}").SHORT
    return dataclasses.replace(preset, **{k: v for k, v in settings.items() if hasattr(preset, k)})


@functools.cache
def exercises_run_by(name):
    called = set()

    def traced(exercise):
        return lambda *args, **kwargs: called.add(exercise.id) or exercise.function(*args, **kwargs)

    if PRESETS[name].env.startswith("ALE/"):
        pytest.importorskip("ale_py")  # It has no wheel for the newest Python.
    trainer = Trainer(shortened(PRESETS[name]))
    trainer.measuring = not name.endswith("_long")  # A shorter preset of its kind does that more cheaply.
    before = trainer.checkpoint().part("agent")
    with swapped({exercise.id: traced(exercise) for exercise in EXERCISES.values()}):
        trainer.train()
    assert any(not after.equal(before[key]) for key, after in trainer.checkpoint().part("agent").items())
    return called


@pytest.mark.parametrize("name", PRESETS)
def test_a_preset_trains_on_the_graded_code(name):
    assert exercises_run_by(name)
    assert re.fullmatch(r"[a-z0-9]+(_[a-z0-9]+)+", name)
    assert PRESETS[name].about


@pytest.mark.parametrize("name", PRESETS)
def test_a_preset_says_so_if_it_needs_an_extension(name):
    needs_one = any(REFERENCES[exercise].track == "extension" for exercise in exercises_run_by(name))
    assert PRESETS[name].about.startswith(("Extension", "Warm-up")) or not needs_one


def test_every_exercise_is_run_by_a_preset():
    short = [name for name in PRESETS if not name.endswith("_long")]
    assert set().union(*map(exercises_run_by, short)) == set(REFERENCES)
