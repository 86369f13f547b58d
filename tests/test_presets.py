"""A few steps of every preset, in one process."""

import dataclasses
import functools
import importlib
import itertools
import pkgutil
import re
from unittest import mock

import pytest
import torch

from autograder.staff.variants import edited_files, staff_file
from infrastructure.exercises import EXERCISES, swapped
from infrastructure.fast.adam import FusedAdam
from infrastructure.homeworks import all_presets
from infrastructure.rl_trainer import Trainer
from tests import short
from tests.conftest import by_homework, lacks_box2d
from tests.solved import BLOCKS, REFERENCES

# A preset that downloads a model is trained in test_hugging_face.py, on a tiny one.
PRESETS = {
    name: preset
    for name, preset in all_presets([]).items()
    if not (preset.downloads or lacks_box2d(preset.env))
}
each_preset = pytest.mark.parametrize(
    "name", by_homework(lambda number: [name for name in all_presets([number]) if name in PRESETS])
)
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
    used = {k: v for k, v in settings.items() if hasattr(preset, k) and k not in preset.unused_settings}
    return dataclasses.replace(preset, **used)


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


@each_preset
@pytest.mark.slow
def test_a_preset_trains_on_the_graded_code(name):
    assert exercises_run_by(name)
    assert re.fullmatch(r"[a-z0-9]+(_[a-z0-9]+)+", name)
    assert PRESETS[name].about


@each_preset
@pytest.mark.slow
def test_a_preset_says_so_if_it_needs_an_extension(name):
    needs_one = any(REFERENCES[exercise].track == "extension" for exercise in exercises_run_by(name))
    assert PRESETS[name].about.startswith(("Extension", "Warm-up")) or not needs_one


@pytest.mark.slow
def test_every_exercise_is_run_by_a_preset():
    short = [name for name in PRESETS if not name.endswith("_long")]
    assert set().union(*map(exercises_run_by, short)) == set(REFERENCES)


UPDATES = [name for name, block in BLOCKS.items() if name.endswith("update") or ".step()" in block.code]


def as_function(name, source):
    """An exercise's function, from another text of its file."""
    with mock.patch.dict(EXERCISES):
        exec(compile(source, BLOCKS[name].file, "exec"), {"__name__": __name__})
        return EXERCISES[name].function


def weights_after_training(preset, stand_ins):
    trainer = Trainer(shortened(preset))
    trainer.measuring = False
    with swapped(stand_ins):
        trainer.train()
    return trainer.checkpoint().part("agent")


def presets_that_run(name):
    """One for each kind of config, so that an update also meets the later homeworks that wrap it."""
    kinds = set()
    for key, preset in PRESETS.items():
        is_candidate = type(preset) not in kinds and not key.endswith("_long")
        if is_candidate and name in exercises_run_by(key):
            kinds.add(type(preset))
            yield preset


@pytest.mark.parametrize("name", UPDATES)
@pytest.mark.parametrize("most_presets", [1, pytest.param(None, marks=pytest.mark.full)])
@pytest.mark.slow
def test_a_correct_update_trains_its_preset_as_it_would_in_plain_pytorch(name, most_presets):
    block, presets = BLOCKS[name], list(itertools.islice(presets_that_run(name), most_presets))
    assert presets
    assert staff_file(name).ALTERNATIVES
    for about, edit in staff_file(name).ALTERNATIVES.items():
        stand_ins = {name: as_function(name, edited_files(block, edit)[block.file])}
        for preset in presets:
            trained = weights_after_training(preset, stand_ins)
            with (
                mock.patch.object(FusedAdam, "_step", FusedAdam._ordinary_step),
                torch.nn.modules.module.register_module_forward_hook(lambda *_: None),  # No layer is skipped.
            ):
                plain = weights_after_training(preset, stand_ins)
            torch.testing.assert_close(trained, plain, rtol=1e-3, atol=1e-3, msg=f"{about}: {{}}".format)


def test_an_update_that_logs_its_learning_rate_trains_under_a_joined_optimizer():
    update, rates = EXERCISES["hw3.dqn_update"].function, []

    def logging(agent, batch):
        rates.append(agent.optimizer.param_groups[0]["lr"])
        return update(agent, batch)

    weights_after_training(PRESETS["cql_medium"], {"hw3.dqn_update": logging})
    assert rates[0] == PRESETS["cql_medium"].lr
