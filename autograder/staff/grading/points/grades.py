"""Each student's grade for one homework."""

import dataclasses
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal

from autograder.staff.grading.intake.platforms import Student, Submission, labels, numbered
from autograder.staff.grading.marking.marks import Mark
from autograder.staff.grading.points.adjustments import Adjustment, Row
from autograder.staff.grading.points.items import Item
from autograder.staff.grading.points.lateness import Settlement, days_late, extended
from autograder.staff.grading.settings import Homework, Settings
from autograder.staff.grading.state import Record
from autograder.staff.grading.text import folded
from infrastructure.errors import CourseError, unknown

RESERVED = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\.|$)", re.IGNORECASE)


@dataclass
class Grade:
    label: str  # The student's name, made unique.
    student: Student
    submission: Submission
    adjustment: Adjustment = field(default_factory=Adjustment)
    folder: str = ""
    points: dict[str, Decimal] = field(default_factory=dict)  # By item. An unmarked written answer has none.
    earned: Decimal = Decimal(0)
    days_late: int = 0
    settlement: Settlement = field(default_factory=lambda: Settlement(Decimal(0)))
    problem: str = ""
    looks: list[str] = field(default_factory=list)  # Why a person should look.

    @property
    def score(self) -> Decimal:
        return self.settlement.score


def enrol(submissions: Sequence[Submission], rows: Sequence[Row]) -> tuple[list[Grade], list[str]]:
    """A grade for each student, with their adjustments, and a warning for each row that matches nobody."""
    pairs = [(student, submission) for submission in submissions for student in submission.students]
    names = labels([student for student, _ in pairs])
    grades = [Grade(label, *pair) for label, pair in zip(names, pairs, strict=True)]
    directory, warnings = _Directory(grades), []
    for row in sorted(rows, key=lambda row: "submission" not in row.values):
        grade = directory.find(row.who, row.place)
        if partner := row.values.get("submission"):
            if not (owner := directory.find([partner], row.place)):
                raise CourseError(f"{row.place}: {unknown('submission', partner, names)}")
            if grade is None:
                student_id, email, name = row.who
                grade = Grade(name or student_id or email, Student(name, student_id, email), owner.submission)
                grades.append(grade)
                directory.add(grade)
            grade.submission = owner.submission
        if grade:
            grade.adjustment.update(row.values, row.place)
        else:
            missing = unknown("student", next(filter(None, row.who)), names)
            warnings.append(f"{row.place} was not used, since that student handed nothing in. {missing}")
    unique = numbered([grade.label for grade in grades], str)
    for grade, label, folder in zip(
        grades, unique, numbered([*map(_folder_name, unique)], str.casefold), strict=True
    ):
        grade.label, grade.folder = label, folder
    return sorted(grades, key=lambda grade: (folded(grade.label), grade.label)), warnings


class _Directory:
    """Finds a student by label, id, email or name."""

    def __init__(self, grades: Sequence[Grade]) -> None:
        self._exact: dict[str, Grade] = {}
        self._loose: dict[str, list[Grade]] = defaultdict(list)
        for grade in grades:
            self.add(grade)

    def add(self, grade: Grade) -> None:
        self._exact[grade.label] = grade
        for word in {folded(word) for word in (grade.label, *vars(grade.student).values()) if word}:
            self._loose[word].append(grade)

    def find(self, words: Sequence[str], place: str) -> Grade | None:
        for word in filter(None, words):
            found = self._loose.get(folded(word), [])
            if (
                len(found) > 1
                and sum(grade.student.name == word for grade in found) == 1
                and word in self._exact
            ):
                return self._exact[word]
            if len(found) > 1:
                raise CourseError(
                    f"{place}: '{word}' could be {' or '.join(g.label for g in found)}. Say which."
                )
            if found:
                return found[0]
        return None


def _folder_name(label: str) -> str:
    """A name that every system allows for a folder."""
    name = re.sub(r'[/\\:*?"<>|]|^\.|[. ]$', "_", label.encode()[:120].decode(errors="ignore")) or "_"
    return f"_{name}" if RESERVED.match(name) else name


def final_marks(record: Record, items: Sequence[Item]) -> dict[str, Mark]:
    """The marks of these items, with each experiment held against its threshold."""
    stored, marks = record.marks, {}
    for item in items:
        if item.kind != "written":
            marks[item.name] = mark = stored.get(item.name) or Mark("error", record.problem)
            if item.threshold is not None and mark.value is not None:
                message = f"{mark.message} It needs {item.threshold:g}."
                status = "pass" if mark.value >= item.threshold else "fail"
                marks[item.name] = dataclasses.replace(mark, status=status, message=message)  # type: ignore[arg-type]
    return marks


def add_up(grade: Grade, record: Record, marks: Mapping[str, Mark], items: Sequence[Item]) -> None:
    automatic = {
        item.name: item.points * (marks[item.name].status == "pass") for item in items if item.name in marks
    }
    grade.points = automatic | grade.adjustment.points
    counted = [item.name for item in items if item.counts != "uncounted"]
    grade.earned = sum((grade.points.get(name, Decimal(0)) for name in counted), Decimal(0))
    grade.settlement = Settlement(grade.earned)
    grade.problem = record.problem
    reasons = [record.problem, *record.notes, *(marks[name].look for name in counted if name in marks)]
    grade.looks += dict.fromkeys(filter(None, reasons))


def count_late_days(grade: Grade, homework: Homework, settings: Settings) -> None:
    adjustment = grade.adjustment
    due, submitted = adjustment.due or homework.due, adjustment.submitted or grade.submission.time
    if due and submitted:
        due = extended(due, adjustment.extension or Decimal(0), settings.zone)
        grade.days_late = days_late(submitted, due, settings.zone, settings.late.grace_minutes)
    elif due and grade.submission.marked_late and adjustment.score is None:
        grade.looks.append(
            "It is marked late, with no time. Nothing was taken off: put the time under `submitted`."
        )
