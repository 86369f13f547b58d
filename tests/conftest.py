import gc
import importlib.util
import os
import re
import shutil
import signal
import subprocess
import sys
from contextlib import closing
from unittest import mock

import pytest
import torch
from hypothesis import settings
from matplotlib.figure import Figure

from autograder.staff.homework_parts import require_parts
from autograder.staff.markers import all_blocks
from autograder.staff.variants import edited_files
from autograder.worker import Worker
from infrastructure.errors import ROOT, CourseError
from infrastructure.homeworks import homework_folders
from infrastructure.tracking import experiment

settings.register_profile("course", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("course")
torch.set_num_threads(1)

LONGEST = ("test_gate", "test_term", "test_starter", "test_notebooks", "test_processes", "test_sweep")

# The rules on a homework's size bind these, and not one that an instructor adds.
SHIPPED_HOMEWORKS = range(1, 9)

# Text, with stderr folded into stdout.
CAPTURED = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "encoding": "utf-8"}


def python(*args, cwd=ROOT, **options):
    """Run Python to its end."""
    return subprocess.run([sys.executable, *map(str, args)], cwd=cwd, timeout=600, **CAPTURED, **options)


def succeeds(*args, **options):
    """What Python prints, if it ends well."""
    process = python(*args, **options)
    assert process.returncode == 0, process.stdout
    return process.stdout


def start_python(*args, cwd=ROOT, **options):
    return subprocess.Popen([sys.executable, *map(str, args)], cwd=cwd, **CAPTURED, **options)


def own_terminal():
    """A `preexec_fn`, after which a signal to the process's group acts as Ctrl-C does."""
    os.setsid()
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def copy_course(destination):
    skipped = shutil.ignore_patterns(
        ".venv", ".git", "runs", "build", "*.egg-info", "__pycache__", ".*_cache", "tests"
    )
    return shutil.copytree(ROOT, destination, ignore=skipped)


def keep_only(course, homework):
    """Take the other homeworks out of a copy, which makes its commands quicker."""
    for folder in [*course.glob("hw*"), *course.glob("autograder/*/hw*")]:
        if folder.name.partition("_")[0] != f"hw{homework}":
            shutil.rmtree(folder)


def homeworks_of(item):
    """The homeworks that a test is about: by its mark, or by an exercise, file or folder among its parameters."""
    values = map(str, item.callspec.params.values()) if hasattr(item, "callspec") else []
    named = {int(match[1]) for value in values if (match := re.search(r"(?:^|[/\\])hw(\d+)[._]\w", value))}
    return named | {mark.args[0] for mark in item.iter_markers("homework")}


def lacks_box2d(env_id):
    """Whether this task needs Box2D and it is missing, as it is on the newest Pythons, for which it has no wheel."""
    return env_id.startswith("LunarLander") and importlib.util.find_spec("Box2D") is None


def tuned(presets):
    """Those that a chapter's advice describes. A challenge's settings are untuned on purpose."""
    return {name: preset for name, preset in presets.items() if not name.endswith("_challenge")}


def by_homework(values_of):
    """Parameters for a test: `values_of(number)` for each homework, each marked as that homework's."""
    return [
        pytest.param(value, marks=pytest.mark.homework(number))
        for number in homework_folders()
        for value in values_of(number)
    ]


def pytest_collection_modifyitems(config, items):
    if wanted := set(config.getoption("--hw", [])):
        config.hook.pytest_deselected(items=[item for item in items if not wanted & homeworks_of(item)])
        items[:] = [item for item in items if wanted & homeworks_of(item)]
    # The longest files go first, so that two workers finish together.
    items.sort(key=lambda item: item.path.stem not in LONGEST)


def pytest_collection_finish():
    gc.freeze()  # Each full collection would otherwise scan torch, Sphinx and every test again.


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    """A test file that imports a part which a new homework lacks reports the lack, in place of a traceback."""
    report = yield
    if report.failed and re.search(r"No module named '(autograder\.checks\.)?hw\d", report.longreprtext):
        try:
            require_parts()
        except CourseError as error:
            report.longrepr = str(error)
    return report


def edit_solution(course, exercise_id, change):
    """Write an edit of the exercise's recorded text into a copy of the course, however its solution is worded."""
    for file, text in edited_files(all_blocks(course)[exercise_id], change).items():
        (course / file).write_text(text, encoding="utf-8")


def edit(path, old, new):
    text = path.read_text(encoding="utf-8")
    assert old in text
    path.write_text(text.replace(old, new, 1), encoding="utf-8")


posix_only = pytest.mark.skipif(os.name != "posix", reason="sends a signal")


@pytest.fixture(autouse=True, scope="session")
def _blank_page_of_instruments():
    """Drawing the page takes longer than most tests' runs. `test_instruments` puts the real one back."""
    with mock.patch.object(experiment, "plot_instruments", lambda *_, **__: Figure(figsize=(0.1, 0.1))):
        yield


@pytest.fixture
def course(tmp_path):
    """A copy of the solved course that a test may change, in an awkward path."""
    return copy_course(tmp_path / "my cöurse")


@pytest.fixture
def released(tmp_path):
    """The solved course as it was first released."""
    archive = tmp_path / "released.zip"
    if subprocess.run(["git", "archive", "-o", archive, "1b40058"], cwd=ROOT).returncode:
        pytest.skip("needs the repository's history")
    shutil.unpack_archive(archive, tmp_path / "released")
    return tmp_path / "released"


@pytest.fixture(scope="session")
def worker():
    with closing(Worker(seconds_per_case=30)) as worker:
        yield worker
