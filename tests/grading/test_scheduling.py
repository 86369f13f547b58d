"""Feeding a class to an executor."""

from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest

from autograder.staff.grading import scheduling
from autograder.staff.grading.state import Record
from infrastructure.errors import CourseError


@pytest.mark.parametrize("say_isolation", [True, False])
def test_a_cluster_without_the_course_stops_the_grading_and_blames_no_submission(monkeypatch, say_isolation):
    def without_the_course(setup):
        raise ModuleNotFoundError("No module named 'autograder'")

    monkeypatch.setattr(scheduling, "isolation_in_force", without_the_course)
    saved = {}
    records = SimpleNamespace(load=lambda _: Record(), save=saved.__setitem__)
    everyone = [SimpleNamespace(source="ana")]
    with (
        ThreadPoolExecutor(1) as executor,
        pytest.raises(CourseError, match=r"(?s)No module named.*scheduler"),
    ):
        scheduling.mark_class(
            everyone, lambda *_: ("work", {}), None, records, executor, 1, say_isolation=say_isolation
        )
    assert not saved
