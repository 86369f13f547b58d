"""Makes `pytest autograder` run the same checks as `python -m autograder check`."""

import importlib.util
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import pytest

from autograder.engine import Checker, Result
from autograder.labs import SCRATCH, load_exercises_and_labs
from autograder.references import select
from infrastructure.errors import CourseError

collect_ignore = ["staff"]


def pytest_addoption(pluginmanager: pytest.PytestPluginManager) -> None:
    pluginmanager.import_plugin("autograder.pytest_plugin")  # A student may have replaced pytest.ini.


def pytest_configure(config: pytest.Config) -> None:
    try:
        select(load_exercises_and_labs(), config.getoption("--hw", []))
        if path := config.getoption("--submission", None):
            _grade_submission(config, path)
    except CourseError as error:
        raise pytest.UsageError(str(error)) from error


def _grade_submission(config: pytest.Config, path: Path) -> None:
    if importlib.util.find_spec("autograder.staff") is None:
        raise CourseError("--submission is for staff, and runs in a clone of the solved course.")
    plugin = importlib.import_module("autograder.staff.grading.plugin").SubmissionChecker(
        path, config.getoption("--settings"), allow_no_isolation=config.getoption("--allow-no-isolation")
    )
    config.pluginmanager.register(plugin, "submission")
    config.option.hw = config.option.hw or plugin.homeworks


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    if "exercise_id" in metafunc.fixturenames:
        homeworks, core = metafunc.config.getoption("--hw", []), metafunc.config.getoption("--core", False)
        metafunc.parametrize("exercise_id", select(load_exercises_and_labs(), homeworks, core=core))


@pytest.fixture(scope="session")
def checker(pytestconfig: pytest.Config) -> Iterator[Checker]:
    with closing(pytestconfig.pluginmanager.get_plugin("submission") or Checker()) as checker:
        yield checker


@pytest.fixture
def result(checker: Checker, exercise_id: str, pytestconfig: pytest.Config) -> Result:
    """A lab that trains is checked only if `-k` or a test's id names it."""
    keywords = pytestconfig.getoption("-k")
    is_named = SCRATCH in keywords or any(exercise_id in text for text in pytestconfig.args)
    if checker.would_train(exercise_id) and not is_named:
        pytest.skip(f"{exercise_id} trains, so it runs only when named: -k {exercise_id}")
    return next(checker.check([exercise_id]))
