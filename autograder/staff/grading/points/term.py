"""The whole term: each homework's scores, joined by student, with the budget of late days spent in order."""

import dataclasses
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from pathlib import Path

from autograder.staff.grading.intake.platforms import Student, labels
from autograder.staff.grading.points.lateness import Settlement, settle
from autograder.staff.grading.settings import LatePolicy
from autograder.staff.grading.spreadsheets import to_csv
from autograder.staff.grading.text import folded
from infrastructure.errors import CourseError
from infrastructure.files import read_versioned_json, write_atomically, write_json

FORMAT = 1
SCORES = "scores.json"


@dataclass(frozen=True)
class Score:
    """One student's homework. `student.id` is empty unless it is the same for every homework."""

    student: Student
    earned: Decimal  # Before the late policy.
    override: Decimal | None
    days_late: int
    given: Decimal  # The score in grades.csv.


@dataclass(frozen=True)
class Scores:
    homework: int
    max_score: Decimal
    students: list[Score]

    def save(self, folder: Path) -> None:
        rows = [
            vars(row.student)
            | {"earned": str(row.earned), "override": None if row.override is None else str(row.override)}
            | {"days_late": row.days_late, "given": str(row.given)}
            for row in self.students
        ]
        stored = {
            "format": FORMAT,
            "homework": self.homework,
            "max_score": str(self.max_score),
            "students": rows,
        }
        write_json(folder / SCORES, stored)

    @classmethod
    def load(cls, folder: Path) -> "Scores":
        if not (folder / SCORES).is_file():
            raise CourseError(f"{folder} has no {SCORES}. Name the --out folder of a finished `grade`.")
        stored = read_versioned_json(folder / SCORES, FORMAT)
        try:
            rows = [
                Score(
                    Student(row["name"], row["id"], row["email"]),
                    Decimal(row["earned"]),
                    None if row["override"] is None else Decimal(row["override"]),
                    int(row["days_late"]),
                    Decimal(row["given"]),
                )
                for row in stored["students"]
            ]
            return cls(stored["homework"], Decimal(stored["max_score"]), rows)
        except (KeyError, TypeError, ValueError, ArithmeticError) as error:
            raise CourseError(f"{folder / SCORES} is damaged. Run `grade` again to rewrite it.") from error


@dataclass
class Person:
    student: Student
    homeworks: dict[int, Settlement] = field(default_factory=dict)

    @property
    def free_days(self) -> int:
        return sum(settlement.free_days for settlement in self.homeworks.values())


class Term:
    """Add the homeworks in order. Students are matched by id or email, or else by a name that is unique."""

    def __init__(self, policy: LatePolicy) -> None:
        self.policy = policy
        self.people: list[Person] = []
        self._by: dict[tuple[str, str], list[Person]] = defaultdict(list)

    def add(self, homework: int, scores: Sequence[Score]) -> list[Settlement]:
        names = Counter(folded(score.student.name) for score in scores)
        settled = []
        for score in scores:
            person = self._find(score.student, homework, by_name=names[folded(score.student.name)] == 1)
            settled.append(
                settle(score.earned, score.override, score.days_late, person.free_days, self.policy)
            )
            person.homeworks[homework] = settled[-1]
        return settled

    def _find(self, student: Student, homework: int, *, by_name: bool) -> Person:
        own = {
            kind: folded(getattr(student, kind)) for kind in ("id", "email", "name") if getattr(student, kind)
        }

        def may_be(person: Person, kind: str) -> bool:
            theirs = {other: folded(getattr(person.student, other)) for other in own.keys() - {"name"}}
            agrees = all(value in ("", own[other]) for other, value in theirs.items())
            return homework not in person.homeworks and (kind != "name" or (by_name and agrees))

        matches = ([p for p in self._by[kind, value] if may_be(p, kind)] for kind, value in own.items())
        person = next((found[0] for found in matches if len(found) == 1), None)
        if person is None:
            self.people.append(person := Person(student))
        known = {kind: value for kind, value in vars(student).items() if value}
        person.student = dataclasses.replace(person.student, **known)
        for token in own.items():
            if not any(other is person for other in self._by[token]):
                self._by[token].append(person)
        return person


def load_homeworks(folders: Sequence[Path]) -> list[Scores]:
    homeworks = sorted(map(Scores.load, folders), key=lambda scores: scores.homework)
    for number, count in Counter(scores.homework for scores in homeworks).items():
        if count > 1:
            raise CourseError(f"Two of the folders hold homework {number}. Name only one.")
    return homeworks


def write_gradebook(folders: Sequence[Path], out: Path, policy: LatePolicy) -> str:
    """A row for each student, and a column for each homework. Returns a summary."""
    homeworks, term, lines = load_homeworks(folders), Term(policy), []
    for scores in homeworks:
        settled = zip(scores.students, term.add(scores.homework, scores.students), strict=True)
        if changed := [row.student.name for row, settlement in settled if row.given != settlement.score]:
            lines.append(
                f"Homework {scores.homework}: with the whole term's late days, {len(changed)} of the scores differ "
                f"from its grades.csv, such as that of {changed[0]}. Grade it again with --earlier."
            )
    most = sum((scores.max_score for scores in homeworks), Decimal(0))
    columns = [f"hw{scores.homework}" for scores in homeworks]
    rows: list[list[str | Decimal]] = []
    for label, person in zip(labels([person.student for person in term.people]), term.people, strict=True):
        own = [person.homeworks.get(scores.homework) for scores in homeworks]
        total = sum((settlement.score for settlement in own if settlement), Decimal(0))
        cells: list[str | Decimal] = [settlement.score if settlement else "" for settlement in own]
        days = [Decimal(person.free_days), Decimal(policy.free_days - person.free_days)]
        rows.append([label, person.student.id, person.student.email, *cells, total, most, *days])
    header = ["student", "id", "email", *columns, "total", "max_total", "free_days_used", "free_days_left"]
    # The byte-order mark makes Excel read names as UTF-8.
    write_atomically(out, "\ufeff" + to_csv([header, *sorted(rows, key=lambda row: folded(str(row[0])))]))
    return "\n".join([*lines, f"Wrote {len(rows)} students and {', '.join(columns)} to {out}."])
