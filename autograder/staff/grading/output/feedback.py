"""What a student gets: `results.json` in Gradescope's format, and a page. Neither holds a mark's `detail`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from autograder.staff.grading.marking.marks import Mark
from autograder.staff.grading.output.pages import render
from autograder.staff.grading.points.grades import Grade
from autograder.staff.grading.points.items import Item, max_score
from autograder.staff.grading.spreadsheets import plain_number, show_number

KINDS = {"bonus": "Bonus.", "uncounted": "It is optional, and does not count towards the score."}


@dataclass(frozen=True)
class Line:
    """One item of a student's result, or one change to its total."""

    name: str
    status: str
    score: Decimal
    most: Decimal
    message: str
    mistake: str | None = None


@dataclass(frozen=True)
class Feedback:
    homework: int
    grade: Grade
    most: Decimal
    lines: list[Line]  # Their scores add up to the grade's.
    notes: list[str]

    def results(self) -> dict[str, Any]:
        tests = [
            {
                "name": line.name,
                "score": plain_number(line.score),
                "max_score": plain_number(line.most),
                "status": "passed" if line.status in ("pass", "marked") else "failed",
                "output": line.message,
                "extra_data": {"status": line.status, "mistake": line.mistake},
            }
            for line in self.lines
        ]
        return {
            "score": plain_number(self.grade.score),
            "output": "\n".join(self.notes),
            **dict.fromkeys(["output_format", "test_output_format", "test_name_format"], "text"),
            "extra_data": {"format": 1, "max_score": plain_number(self.most)},
            "tests": tests,
        }

    def page(self) -> str:
        return render("feedback.html", **vars(self))

    def comment(self) -> str:
        """One line, for a platform's comment box."""
        lost = [
            f"{line.name}: {line.mistake or line.status}" for line in self.lines if line.score < line.most
        ]
        total = f"{show_number(self.grade.score)} of {show_number(self.most)}."
        return f"{total} Points were lost on {'; '.join(lost)}." if lost else total


def feedback_for(
    homework: int, grade: Grade, items: Sequence[Item], marks: Mapping[str, Mark], notes: Sequence[str]
) -> Feedback:
    lines = [_line(item, grade, marks.get(item.name)) for item in items]
    if grade.adjustment.score is not None:
        lines.append(
            Line("Adjustment", "marked", grade.score - grade.earned, Decimal(0), "Staff set the score.")
        )
    elif grade.days_late:
        days, settlement = f"{grade.days_late} day{'s' * (grade.days_late > 1)}", grade.settlement
        message = f"It was {days} late. Free late days used: {settlement.free_days}."
        lines.append(
            Line(
                "Lateness",
                "late" if settlement.penalty else "marked",
                -settlement.penalty,
                Decimal(0),
                message,
            )
        )
    shown = [*filter(None, [grade.problem, *notes, grade.adjustment.feedback])]
    return Feedback(homework, grade, max_score(items), lines, shown)


def _line(item: Item, grade: Grade, mark: Mark | None) -> Line:
    is_set = item.name in grade.adjustment.points
    score = grade.points.get(item.name, Decimal(0)) * (item.counts != "uncounted")
    most = item.points * (item.counts == "required")
    if mark is None:
        return Line(
            item.name, "marked" if is_set else "todo", score, most, "" if is_set else "It is not marked."
        )
    parts = [KINDS.get(item.counts), "Staff set these points." * is_set, mark.message]
    return Line(item.name, mark.status, score, most, "\n".join(filter(None, parts)), mark.mistake)
