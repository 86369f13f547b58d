"""Makes `pytest autograder` run the same checks as `python -m autograder check`."""

from collections.abc import Iterator
from contextlib import closing

import pytest

from autograder.engine import Checker, Result
from autograder.references import load_references, select
from infrastructure.errors import CourseError

collect_ignore = ["staff"]


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption(
        "--hw", type=int, action="append", default=[], metavar="N", help="check only this homework"
    )


def pytest_configure(config: pytest.Config) -> None:
    try:
        select(load_references(), config.getoption("--hw", []))
    except CourseError as error:
        raise pytest.UsageError(str(error)) from error


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    if "exercise_id" in metafunc.fixturenames:
        metafunc.parametrize("exercise_id", select(load_references(), metafunc.config.getoption("--hw", [])))


@pytest.fixture(scope="session")
def checker() -> Iterator[Checker]:
    with closing(Checker()) as checker:
        yield checker


@pytest.fixture
def result(checker: Checker, exercise_id: str) -> Result:
    return next(checker.check([exercise_id]))
