"""The staff's own sheet: extensions, overrides, and marks for written answers."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from decimal import Decimal
from typing import Any

from autograder.staff.grading.dates import parse_moment
from autograder.staff.grading.points.items import Item
from autograder.staff.grading.spreadsheets import heading, parse_number, read_sheet, show_number
from autograder.staff.grading.text import clean_name, folded
from infrastructure.errors import CourseError, unknown

WHO = ("id", "email", "student")  # The first that is filled in says whose row it is.
FOR_STAFF = ("note", "notes", "comment", "comments", "remarks", "reason", "name", "section", "homework", "hw")
FIELDS = ("extension", "due", "submitted", "score", "submission", "feedback")
MAX_EXTENSION = 366


@dataclass
class Adjustment:
    points: dict[str, Decimal] = field(default_factory=dict)  # By item.
    extension: Decimal | None = None  # In days.
    due: datetime | None = None
    submitted: datetime | None = None
    score: Decimal | None = None  # The final score, whatever else holds.
    submission: str | None = None  # Whose work this student is graded on.
    feedback: str | None = None

    def update(self, values: dict[str, Any], place: str) -> None:
        for name, value in values.items():
            own = vars(self) if name in FIELDS else self.points
            if own.get(name) not in (None, value):
                raise CourseError(f"{place}: an earlier row gives this student another '{name}'.")
            own[name] = value


@dataclass(frozen=True)
class Row:
    place: str
    who: list[str]  # Each of `WHO`, or "".
    values: dict[str, Any]


def read_adjustments(
    name: str, data: bytes, homework: int, items: Sequence[Item], ignored: Collection[str]
) -> list[Row]:
    """The rows for this homework. An empty cell changes nothing. `ignored` are items that this run leaves out."""
    sheet = read_sheet(name, data, lambda titles: not {*WHO}.isdisjoint(titles), "a column named student")
    by_heading = {heading(item.name.removeprefix(f"hw{homework}.")): item for item in items}
    titles = [heading(title).removeprefix(f"hw{homework}.") for title in sheet.header]
    if repeated := [title for title in titles if title and titles.count(title) > 1]:
        raise CourseError(f"{name} has two columns named '{repeated[0]}'.")
    rows = []
    for line, cells in sheet.rows:
        filled = {title: cell.strip() for title, cell in zip(titles, cells, strict=True) if cell.strip()}
        try:
            if cells == sheet.header or not _is_for(homework, filled.get("homework") or filled.get("hw")):
                continue
            who = [clean_name(re.sub(r"^'(?=[=+@-])", "", filled.get(title, ""))) for title in WHO]
            skipped = {*WHO, *FOR_STAFF, *map(heading, ignored)}
            wanted = {
                t: text for t, text in filled.items() if t not in skipped and not re.match(r"hw\d+\.", t)
            }
            if wanted and not any(who):
                raise CourseError("it names no student.")
            values = dict(_value(title, text, by_heading) for title, text in wanted.items())
        except CourseError as error:
            raise CourseError(f"{name}, line {line}: {error}") from error
        if values:
            rows.append(Row(f"{name}, line {line}", who, values))
    return rows


def _is_for(homework: int, text: str | None) -> bool:
    if text is None:
        return True
    if not (match := re.fullmatch(r"(?:hw|homework)? ?(\d+)(?:[.,]0+)?", folded(text))):
        raise CourseError(f"'{text}' is not a homework's number.")
    return int(match[1]) == homework


def _value(title: str, text: str, items: dict[str, Item]) -> tuple[str, Any]:
    if title in ("due", "submitted"):
        return title, parse_moment(text)
    if title in ("submission", "feedback"):
        return title, text
    if title not in (*FIELDS, *items):
        error = unknown("column", title, [*FIELDS, *items, *FOR_STAFF[:1]])
        advice = " A written question needs points under `written` in course.toml." * bool(
            re.match(r"q\d", title)
        )
        raise CourseError(f"{error}{advice}" if title else f"'{text}' is under no heading.")
    value = parse_number(re.sub(r"(?i)\s*days?$", "", text) if title == "extension" else text)
    most = (
        items[title].points if title in items else Decimal(MAX_EXTENSION if title == "extension" else "inf")
    )
    if not 0 <= value <= most:
        allowed = f"from 0 to {show_number(most)}" if most.is_finite() else "at least 0"
        raise CourseError(f"'{title}' must be {allowed}, not {text}.")
    return items[title].name if title in items else title, value
