"""`pytest autograder --submission PATH`: each exercise's test gives that student's result."""

from collections.abc import Iterator
from pathlib import Path

import pytest

from autograder.engine import Result
from autograder.labs import ChallengeLab, Scratch, load_exercises_and_labs
from autograder.staff.grading.marking.marks import Mark
from autograder.staff.grading.settings import load_settings
from autograder.staff.grading.single import code_marks, homeworks_in
from autograder.staff.scheme import as_counted
from autograder.verdicts import Verdict
from infrastructure.errors import CourseError


class SubmissionChecker:
    """Stands in for `Checker`. A homework is graded when its first exercise is asked for."""

    def __init__(self, path: Path, settings: Path | None, *, allow_no_isolation: bool) -> None:
        self.path, self.allow_no_isolation = path, allow_no_isolation
        self.settings, self.references = load_settings(settings), load_exercises_and_labs()
        self.homeworks = sorted(
            {reference.homework for reference in self.references.values()} & {*homeworks_in(path)}
        )
        self._marks: dict[str, Mark] = {}
        self._isolation: set[str] = set()

    def would_train(self, exercise_id: str) -> bool:
        return isinstance(self.references[exercise_id], Scratch)

    def check(self, exercise_ids: list[str]) -> Iterator[Result]:
        for reference in (self.references[name] for name in exercise_ids):
            if isinstance(reference, ChallengeLab):
                pytest.skip(f"{reference.id} is a saved run, and not code. `grade` evaluates it.")
            if reference.id not in self._marks:
                self._grade(reference.homework, code_only=not isinstance(reference, Scratch))
            mark = self._marks[reference.id]
            counted = as_counted(reference, self.settings.homework(reference.homework))
            yield Result(counted, Verdict(mark.status, mark.message, mark.mistake), line=0)

    def close(self) -> None:
        """Each homework's sandbox has been closed already."""

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        for line in sorted(filter(None, self._isolation)):
            terminalreporter.write_line(line)

    def _grade(self, homework: int, *, code_only: bool) -> None:
        try:
            marks, isolation = code_marks(
                self.path,
                homework,
                self.settings,
                allow_no_isolation=self.allow_no_isolation,
                code_only=code_only,
            )
        except CourseError as error:
            pytest.exit(str(error), returncode=pytest.ExitCode.USAGE_ERROR)
        self._marks |= marks
        self._isolation.add(isolation)
