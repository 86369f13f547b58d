"""The staff's settings: `course.toml`, and the private seed that is kept beside it."""

import re
import secrets
import tomllib
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from datetime import date, datetime
from decimal import Decimal
from pathlib import Path
from typing import Any, Literal
from zoneinfo import ZoneInfo, available_timezones

from autograder.references import Reference, load_references
from autograder.staff.grading.dates import parse_moment
from autograder.staff.grading.text import read_any_text
from infrastructure.errors import ROOT, CourseError, unknown
from infrastructure.files import require_format

FORMAT = 1
DEFAULT = ROOT / "course.toml"
MOODLE_COLUMNS = {
    "identifier": "Identifier",
    "name": "Full name",
    "email": "Email address",
    "group": "Group",
    "grade": "Grade",
    "maximum": "Maximum Grade",
    "submitted": "Last modified (submission)",
    "feedback": "Feedback comments",
}

Counts = Literal["required", "bonus", "uncounted"]


@dataclass(frozen=True)
class Limits:
    seconds: float = 5
    memory_mb: int = 400


@dataclass(frozen=True)
class LatePolicy:
    free_days: int = 0
    free_days_per_homework: int | None = None
    percent_per_day: Decimal = Decimal(0)
    grace_minutes: int = 0
    last_day: int | None = None  # Work that is more days late than this gets 0.


@dataclass(frozen=True)
class Experiment:
    points: Decimal
    threshold: float
    episodes: int = 20


@dataclass(frozen=True)
class Homework:
    due: datetime | None = None
    points: dict[str, Decimal] = field(default_factory=dict)
    bonus: dict[str, Decimal] = field(default_factory=dict)
    experiments: dict[str, Experiment] = field(default_factory=dict)
    written: dict[str, Decimal] = field(default_factory=dict)
    uncounted: frozenset[str] = frozenset()

    def worth(self, exercise: Reference) -> tuple[Decimal, Counts]:
        """An exercise's points, and how they count."""
        if exercise.id in self.bonus:
            return self.bonus[exercise.id], "bonus"
        is_required = exercise.id in self.points or (
            exercise.track == "core" and exercise.id not in self.uncounted
        )
        return self.points.get(
            exercise.id, Decimal(exercise.points)
        ), "required" if is_required else "uncounted"


@dataclass(frozen=True)
class Release:
    """What `starter` hands out when its flags do not say. No homeworks means all."""

    homeworks: tuple[int, ...] = ()
    solutions: tuple[int, ...] = ()


@dataclass(frozen=True)
class Settings:
    path: Path
    zone: ZoneInfo
    limits: Limits
    late: LatePolicy
    homeworks: dict[int, Homework]
    moodle: dict[str, str]
    release: Release = Release()

    @property
    def private(self) -> Path:
        """The folder of the seed and the answer keys. Only its owner can open it, and git ignores it."""
        folder = self.path.parent / ".grading"
        try:
            folder.mkdir(mode=0o700, exist_ok=True)
            if not (folder / ".gitignore").exists():
                (folder / ".gitignore").write_text("*\n", encoding="utf-8")
        except OSError as error:
            raise CourseError(f"Cannot write {folder}: {error.strerror}.") from error
        return folder

    def homework(self, number: int) -> Homework:
        return self.homeworks.get(number, Homework())

    def seed(self) -> str:
        """The private seed, which is made on first use."""
        path = self.private / "seed.txt"
        if not path.exists():
            path.write_text(secrets.token_hex(16) + "\n", encoding="utf-8")
            print(f"Made a private seed in {path}. Keep it: a regrade needs the same one.", flush=True)
        if not (seed := read_any_text(path).strip()):
            raise CourseError(f"{path} is empty. Put the seed back, or delete the file to get a new one.")
        return seed


class _Table:
    """A table of the file, whose faults are reported with their place."""

    def __init__(self, values: Any, place: str, known: Collection[str] | None = None) -> None:
        if not isinstance(values, dict):
            raise CourseError(f"{place.rstrip('.')} must be a table.")
        self.values: dict[str, Any] = values
        self.place = place
        for name in values:
            if known is not None and name not in known:
                raise unknown("setting", place + name, [place + option for option in known])

    def table(self, name: str, known: Collection[str] | None = None) -> "_Table":
        return _Table(self.values.get(name, {}), f"{self.place}{name}.", known)

    def number(self, name: str, default: Any = ..., *, low: float | None = 0, whole: bool = False) -> Any:
        if name not in self.values and default is not ...:
            return default
        value = self.values.get(name)
        is_number = type(value) is int or (isinstance(value, Decimal) and value.is_finite() and not whole)
        if not is_number or (low is not None and value < low):  # type: ignore[operator]
            wanted = ("a whole number" if whole else "a number") + (
                "" if low is None else f" of at least {low}"
            )
            raise CourseError(f"{self.place}{name} must be {wanted}.")
        return value if whole else Decimal(str(value))

    def listed(self, name: str, kind: type, example: str) -> list[Any]:
        values = self.values.get(name, [])
        if not isinstance(values, list) or any(type(value) is not kind for value in values):
            raise CourseError(f"{self.place}{name} must be a list, such as {example}.")
        return values

    def numbers(self) -> dict[str, Decimal]:
        return {name: self.number(name) for name in self.values}


def load_settings(path: Path | None = None) -> Settings:
    path = (path or DEFAULT).absolute()
    text = read_any_text(path)
    try:
        stored = tomllib.loads(text, parse_float=Decimal)
        require_format(Path("it"), stored.get("format", FORMAT), FORMAT)
        return _settings(path, stored)
    except (tomllib.TOMLDecodeError, CourseError) as error:
        raise CourseError(f"{path}: {error}") from error


def _settings(path: Path, stored: dict[str, Any]) -> Settings:
    references = load_references()
    numbers = {f"hw{reference.homework}": reference.homework for reference in references.values()}
    absent = [name for name in stored if re.fullmatch(r"hw\d+", name) and name not in numbers]
    top = _Table(
        stored, "", ["format", "time_zone", "limits", "late", "moodle", "release", *numbers, *absent]
    )
    zone_name = str(stored.get("time_zone", "UTC"))
    try:
        zone = ZoneInfo(zone_name)
    except (KeyError, ValueError, OSError) as error:
        raise unknown("time zone", zone_name, available_timezones()) from error
    limits, late = top.table("limits", vars(Limits())), top.table("late", vars(LatePolicy()))
    return Settings(
        path,
        zone,
        Limits(
            float(limits.number("seconds", Limits.seconds, low=0.01)),
            limits.number("memory_mb", Limits.memory_mb, low=50, whole=True),
        ),
        LatePolicy(
            **{name: late.number(name, whole=name != "percent_per_day") for name in late.values},
        ),
        {
            number: _homework(top.table(name, vars(Homework())), name, references)
            for name, number in numbers.items()
        },
        MOODLE_COLUMNS
        | {name: str(title) for name, title in top.table("moodle", MOODLE_COLUMNS).values.items()},
        _release(top.table("release", vars(Release()))),
    )


def _release(table: _Table) -> Release:
    if table.values.get("homeworks") == []:
        raise CourseError("release.homeworks is empty. List the homeworks, or leave it out to release all.")
    return Release(**{name: tuple(table.listed(name, int, "[1, 2]")) for name in table.values})


def _homework(table: _Table, name: str, exercise_ids: Mapping[str, Any]) -> Homework:
    def full_id(key: str) -> str:
        own = [exercise_id for exercise_id in exercise_ids if exercise_id.startswith(f"{name}.")]
        if (exercise_id := f"{name}.{key.removeprefix(f'{name}.')}") not in own:
            raise unknown("exercise", exercise_id, own)
        return exercise_id

    def by_exercise(kind: str) -> dict[str, Decimal]:
        return {full_id(key): value for key, value in table.table(kind).numbers().items()}

    def experiment(preset: str) -> Experiment:
        own = table.table("experiments").table(preset, ["points", "threshold", "episodes"])
        episodes = own.number("episodes", Experiment.episodes, low=1, whole=True)
        return Experiment(own.number("points"), float(own.number("threshold", low=None)), episodes)

    due = table.values.get("due")
    if due is not None and not isinstance(due, date | str):
        raise CourseError(f"{name}.due must be a date, such as 2026-02-03 23:59:00.")
    homework = Homework(
        due=None if due is None else parse_moment(str(due)),
        points=by_exercise("points"),
        bonus=by_exercise("bonus"),
        experiments={preset: experiment(preset) for preset in table.table("experiments").values},
        written=table.table("written").numbers(),
        uncounted=frozenset(map(full_id, table.listed("uncounted", str, '["gae"]'))),
    )
    if both := {*homework.points, *homework.bonus} & homework.uncounted:
        raise CourseError(f"{min(both)} is uncounted, and has points too.")
    if both := homework.points.keys() & homework.bonus.keys():
        raise CourseError(f"{min(both)} is under both points and bonus.")
    return homework
