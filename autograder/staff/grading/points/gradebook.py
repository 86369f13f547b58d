"""`python -m autograder gradebook`: the term's homeworks and outside marks, weighted, with a letter."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from decimal import Decimal
from fractions import Fraction
from pathlib import Path

from autograder.staff.grading.people.columns import cells_by_role, identifying, names_someone, role_of
from autograder.staff.grading.people.roster import Roster, read_roster
from autograder.staff.grading.people.students import Directory, Student, labels
from autograder.staff.grading.points.term import Account, Term, load_homeworks
from autograder.staff.grading.settings import Gradebook, Settings
from autograder.staff.grading.spreadsheets import (
    NUMBER,
    heading,
    parse_number,
    read_sheet,
    show_number,
    to_csv,
)
from autograder.staff.grading.text import counted, folded, read_bytes, students_named
from infrastructure.errors import CourseError, unknown
from infrastructure.files import write_atomically

EXCUSED = "EX"
EXCUSES = (EXCUSED, "EXCUSED")
CANVAS_NOTES = ("manual posting", "muted")  # In a row of their own, below the headings.
Cell = Decimal | str  # Points, `EXCUSED`, or "" for none.


def write_gradebook(
    folders: Sequence[Path],
    out: Path,
    settings: Settings,
    roster: Path | None = None,
    sheets: Sequence[Path] = (),
) -> str:
    """A row for each student, and a column for each homework and each outside mark. Returns a summary."""
    if out.resolve() in [path.resolve() for path in (*sheets, *filter(None, [roster]))]:
        raise CourseError(f"{out} is one of the inputs. Choose another --out.")
    people = read_roster(str(roster), read_bytes(roster), settings.moodle) if roster else Roster()
    homeworks, term, lines = load_homeworks(folders), Term(settings.late, people), []
    for scores in homeworks:
        settled = zip(scores.students, term.add(scores.homework, scores.students), strict=True)
        if changed := [row.student.name for row, settlement in settled if row.given != settlement.score]:
            lines.append(
                f"Homework {scores.homework}: with the whole term's late days, {len(changed)} of the scores differ "
                f"from its grades.csv, such as that of {changed[0]}. Grade it again with --earlier."
            )
        if scores.is_partial:
            lines.append(
                f"Homework {scores.homework} was last graded with --code-only, so some of its points are in "
                "neither its scores nor its maximum. Grade it again without."
            )
        if unmarked := [row.student.name for row in scores.students if row.unmarked and row.override is None]:
            lines.append(
                f"Homework {scores.homework}: written answers are unmarked, and count as 0, for "
                f"{students_named(unmarked)}."
            )
    term.add_the_rest_of_the_roster()
    lines += term.warnings()
    strangers = [own.student.name for own in term.accounts if len(people.match(own.student, "")) != 1]
    if roster and strangers:
        lines.append(f"The roster has no single match for {students_named(strangers)}.")

    most = {f"hw{scores.homework}": scores.max_score for scores in homeworks}
    outside = _Outside(term.accounts, settings.gradebook, most)
    for path in sheets:
        lines += outside.read(path)
    given = {name: points for name, points in settings.gradebook.outside.items() if name in outside.columns}
    weigher = _Weigher(settings.gradebook, most, given)
    rows = []
    has_sections = any(account.student.section for account in term.accounts)
    for account, label in outside.labels.items():
        cells: dict[str, Cell] = dict.fromkeys([*most, *given], "")
        cells |= {f"hw{number}": own.score for number, own in account.homeworks.items() if own}
        cells |= outside.of(account)
        student, left = account.student, settings.late.free_days - account.free_days
        rows.append(
            {"student": label, "id": student.id, "email": student.email}
            | ({"section": student.section} if has_sections else {})
            | weigher.columns(cells)
            | {"free_days_used": Decimal(account.free_days), "free_days_left": Decimal(left)}
        )
    if not rows:
        raise CourseError("These folders hold no student.")
    rows.sort(key=lambda row: folded(str(row["student"])))
    # The byte-order mark makes Excel read names as UTF-8.
    write_atomically(out, "\ufeff" + to_csv([list(rows[0]), *(list(row.values()) for row in rows)]))

    for name in given:
        if empty := [str(row["student"]) for row in rows if row[name] == ""]:
            lines.append(f"{name} is empty, and counts as 0, for {students_named(empty)}.")
    if absent := weigher.absent():
        lines.append(f"There are no marks for {', '.join(absent)} yet, so the percent is of the rest.")
    return "\n".join(
        [*lines, f"Wrote {counted(len(rows), 'student')} and {', '.join([*most, *given])} to {out}."]
    )


class _Outside:
    """The marks that were not given by `grade`, such as an exam's. A sheet can also excuse a homework."""

    def __init__(
        self, accounts: Sequence[Account], rules: Gradebook, homeworks: Mapping[str, Decimal]
    ) -> None:
        self.rules, self.homeworks, self.columns = rules, homeworks, set[str]()
        self._cells: dict[Account, dict[str, tuple[Cell, str]]] = {account: {} for account in accounts}
        self._directory = Directory[Account]()
        self.labels = dict(zip(accounts, labels([own.student for own in accounts]), strict=True))
        for account, label in self.labels.items():
            self._directory.add(account, account.student.joined(Student(label)))

    def of(self, account: Account) -> dict[str, Cell]:
        return {name: value for name, (value, _) in self._cells[account].items()}

    def read(self, path: Path) -> Iterator[str]:
        """Yields warnings."""
        sheet = read_sheet(str(path), read_bytes(path), names_someone, "a column named student")
        known = {heading(name): name for name in (*self.rules.outside, *self.homeworks)}
        # Canvas puts its id after each title.
        names = [known.get(heading(re.sub(r"\(\d+\)\s*$", "", title))) for title in sheet.header]
        roles = [None if name else role_of(title) for name, title in zip(names, sheet.header, strict=True)]
        if unused := [
            t for t, name, role in zip(sheet.header, names, roles, strict=True) if t and not (name or role)
        ]:
            yield f"{path}: not used, since [gradebook] outside does not name them: {', '.join(unused[:8])}."
        if not any(names):
            wanted = ", ".join(self.rules.outside) or "none so far"
            raise CourseError(
                f"{path} has no column that course.toml names under [gradebook] outside: {wanted}."
            )
        unheeded = []
        for line, cells in sheet.rows:
            place, who = f"{path}, line {line}", cells_by_role(roles, cells)
            filled = [
                (name, cell.strip()) for name, cell in zip(names, cells, strict=True) if name and cell.strip()
            ]
            words = identifying(who)
            if heading(cells[0]) == "points possible":
                self._check_maxima(filled, place)
                continue
            if cells == sheet.header or all(heading(text) in CANVAS_NOTES for _, text in filled):
                continue
            if not words:
                raise CourseError(f"{place}: it names no student.")
            if account := self._directory.only(words, place, self.labels.__getitem__):
                for name, text in filled:
                    if name not in self.homeworks or text.upper() in EXCUSES:
                        self._set(account, name, text, place)
                    else:
                        unheeded.append(name)
            else:
                missing = unknown("student", words[0], self.labels.values())
                yield f"{place} was not used. {missing} To add a student, give --roster."
        if unheeded:
            yield (
                f"{path}: the scores under {', '.join(dict.fromkeys(unheeded))} were not used. To change one, give "
                "`grade` a sheet with the column `score`."
            )

    def _check_maxima(self, filled: Sequence[tuple[str, str]], place: str) -> None:
        for name, text in filled:
            if (
                name in self.rules.outside
                and NUMBER.fullmatch(text)
                and parse_number(text) != self.rules.outside[name]
            ):
                raise CourseError(
                    f"{place}: '{name}' has {text} points, but {show_number(self.rules.outside[name])} in course.toml."
                )

    def _set(self, account: Account, name: str, text: str, place: str) -> None:
        value: Cell = EXCUSED
        if text.upper() not in EXCUSES:
            try:
                value = parse_number(text)
            except CourseError as error:
                raise CourseError(
                    f"{place}: {error} Write {EXCUSED} for a student who is excused."
                ) from error
            if re.fullmatch(r"[1-9]\d{0,2}[.,]\d{3}", text) and 1000 * value <= self.rules.outside[name]:
                options = " or ".join(map(show_number, (value, 1000 * value)))
                raise CourseError(
                    f"{place}: '{text}' could be {options}. Write it with no thousands separator, or with two decimals."
                )
            if not 0 <= value <= self.rules.outside[name]:
                allowed = f"from 0 to {show_number(self.rules.outside[name])}"
                raise CourseError(f"{place}: '{name}' must be {allowed}, not {text}.")
        earlier, first = self._cells[account].setdefault(name, (value, place))
        if earlier != value:
            raise CourseError(
                f"{name} of {self.labels[account]} is {earlier} in {first}, but {value} in {place}."
            )
        self.columns.add(name)


class _Weigher:
    """Works in exact fractions, so that no rounding decides a letter."""

    def __init__(
        self, rules: Gradebook, homeworks: Mapping[str, Decimal], outside: Mapping[str, Decimal]
    ) -> None:
        self.rules, self.most = rules, {**homeworks, **outside}
        self.pool = [name for name in homeworks if name not in rules.weights and homeworks[name]]
        if self.pool and rules.weights and "homework" not in rules.weights:
            raise CourseError(f"gradebook.weights has no weight for {self.pool[0]}, and none for `homework`.")

    def absent(self) -> list[str]:
        present = [*self.most, *["homework"] * bool(self.pool)]
        return [name for name in (self.rules.weights or self.rules.outside) if name not in present]

    def columns(self, cells: Mapping[str, Cell]) -> dict[str, Cell]:
        points = {name: Decimal(cell or 0) for name, cell in cells.items() if cell != EXCUSED}
        shares = {
            name: Fraction(own) / Fraction(self.most[name]) for name, own in points.items() if self.most[name]
        }
        # Of two equally low, the one with more points goes. The last one is never dropped.
        pool = sorted(
            (name for name in self.pool if name in shares), key=lambda name: (shares[name], -self.most[name])
        )
        dropped = pool[: min(self.rules.drop_lowest, len(pool) - 1)]
        total = sum((points[name] for name in points if name not in dropped), Decimal(0))
        most = sum((self.most[name] for name in points if name not in dropped), Decimal(0))
        columns = {**cells, "total": total, "max_total": most}
        if self.rules == Gradebook():
            return columns

        if kept := pool[len(dropped) :]:
            shares["homework"] = sum((shares[name] for name in kept), Fraction(0)) / len(kept)
        weights = {name: Fraction(weight) for name, weight in self.rules.weights.items() if name in shares}
        above, below = Fraction(total), Fraction(most)
        if self.rules.weights:
            above = sum((weight * shares[name] for name, weight in weights.items()), Fraction(0))
            below = sum(weights.values(), Fraction(0))
        columns |= {"dropped": " ".join(sorted(dropped))} if self.rules.drop_lowest else {}
        percent = 100 * above / below if below else None
        columns["percent"] = "" if percent is None else Decimal(math.floor(100 * percent)) / 100
        if letters := self.rules.letters:
            reached = [
                name for name, least in letters.items() if percent is not None and percent >= Fraction(least)
            ]
            columns["letter"] = max(reached, key=letters.__getitem__, default="")
        return columns
