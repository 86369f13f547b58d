"""The sheet of answers: a row for each paper, with its short answers as written and the points of its written parts."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from itertools import pairwise
from pathlib import Path

from autograder.short_answers import Misconception
from autograder.staff.exams.marking.record import StoredExam, StoredPaper, StoredQuestion
from autograder.staff.grading.people.columns import cells_by_role, identifying, names_someone, role_of
from autograder.staff.grading.people.students import Directory, Student, may_be_one
from autograder.staff.grading.spreadsheets import (
    Sheet,
    heading,
    parse_number,
    read_sheet,
    show_number,
    to_csv,
)
from autograder.staff.grading.text import read_bytes, students_named
from infrastructure.errors import CourseError, unknown

FILE = "answers.csv"
PAPER = "paper"
MOST_FAULTS_SHOWN = 20
DAY_NUMBER = re.compile(
    r"[45]\d{4}"
)  # What a spreadsheet shows for a date in a cell that is formatted as text.


@dataclass(frozen=True)
class Mark:
    question: StoredQuestion
    points: Decimal
    is_passed: bool | None  # By the short answer, or else by half the points. None if it awaits a person.
    is_typed: bool  # Whether the cell of its short answer holds anything.
    is_unmarked: bool  # Whether the points of its written part are missing.
    causes: Sequence[Misconception]


def blank_sheet(exam: StoredExam) -> str:
    rows = ([str(paper.number), paper.label, *[""] * len(exam.columns)] for paper in exam.papers)
    # The byte-order mark makes Excel read it as UTF-8.
    return "\ufeff" + to_csv([[PAPER, "student", *exam.columns], *rows])


def read_marks(exam: StoredExam, paths: Sequence[Path]) -> dict[StoredPaper, list[Mark]]:
    """The marks of those who sat the exam. Markers may share it out by rows or by columns, in several sheets."""
    cells: dict[StoredPaper, dict[str, tuple[str, str]]] = {paper: {} for paper in exam.papers}
    faults: list[str] = []
    for path in paths:
        sheet = read_sheet(path.name, read_bytes(path), _is_header, "a column named paper or student, and Q1")
        faults += _gather(exam, sheet, cells)
    sat = {paper: own for paper, own in cells.items() if any(text for text, _ in own.values())}
    for question in exam.blueprint:
        if question.short and (
            lacking := [paper.label for paper, own in sat.items() if question.name not in own]
        ):
            faults.append(f"No sheet has a column {question.name} for {students_named(lacking)}.")
    marks = {
        paper: [_mark(question, own, faults) for question in paper.questions] for paper, own in sat.items()
    }
    if faults:
        more = [f"There are {len(faults) - MOST_FAULTS_SHOWN} more."] * (len(faults) > MOST_FAULTS_SHOWN)
        advice = "Nothing was marked. For an answer that cannot be read, or is not one answer, type x."
        raise CourseError("\n".join([*faults[:MOST_FAULTS_SHOWN], *more, advice]))
    if not marks:
        raise CourseError(f"{', '.join(map(str, paths))} holds no answer yet.")
    return marks


def _is_header(titles: list[str]) -> bool:
    return (PAPER in titles or names_someone(titles)) and any(map(_column_named, titles))


def _column_named(title: str) -> str | None:
    match = re.fullmatch(r"(?:q|question)? ?(\d+)\.?( ?\(?written\)?)?", heading(title))
    return f"Q{int(match[1])}{' written' * bool(match[2])}" if match else None


def _gather(
    exam: StoredExam, sheet: Sheet, cells: Mapping[StoredPaper, dict[str, tuple[str, str]]]
) -> Iterator[str]:
    """Adds each cell with its place, and yields the faults."""
    known, columns = exam.columns, [_column_named(title) for title in sheet.header]
    for title, column in zip(sheet.header, columns, strict=True):
        # A derivation has no short answer, so its plain name can only mean its points.
        if (
            column not in known
            and f"{column} written" not in known
            and re.match(r"q\w* ?\d|\d", heading(title))
        ):
            raise unknown(f"column in {sheet.name}:", title, known)
    columns = [f"{column} written" if column and column not in known else column for column in columns]
    finder = _Finder(exam, sheet)
    for line, row in sheet.rows:
        place = f"{sheet.name}, line {line}"
        typed = [(column, cell.strip()) for column, cell in zip(columns, row, strict=True) if column]
        if row == sheet.header:
            continue
        if sheet.delimiter == "," and line in sheet.uneven and (number := _split_number(exam, typed)):
            yield (
                f"{place}: it has not as many cells as there are headings. If {number} is one number, write it "
                "with a point. Otherwise, mend the commas at the row's end."
            )
            continue
        try:
            paper = finder.paper_of(row, place)
        except CourseError as error:
            yield from [str(error)] * any(text for _, text in typed)
            continue
        for column, text in typed:
            earlier, first = cells[paper].get(column, ("", ""))
            if not earlier:
                cells[paper][column] = text, place
            elif text and earlier.casefold() != text.casefold():
                yield f"{column} of {paper.label} is '{earlier}' in {first}, but '{text}' in {place}."


def _split_number(exam: StoredExam, typed: Sequence[tuple[str, str]]) -> str:
    """The first two cells that may be one number, whose decimal comma was not in quotes."""
    exact = [own.name for own in exam.blueprint if own.short and own.short.is_a_line]
    pairs = (f"{left},{right}" for (column, left), (_, right) in pairwise(typed) if column not in exact)
    return next((pair for pair in pairs if re.fullmatch(r"[-+−]?\d+,\d+", pair)), "")


class _Finder:
    """Finds a row's paper by its number, by its student, or by both if they agree."""

    def __init__(self, exam: StoredExam, sheet: Sheet) -> None:
        self.papers, self.column = {paper.number: paper for paper in exam.papers}, sheet.column(PAPER)
        self.roles = [role_of(title) for title in sheet.header]
        self.directory = Directory[StoredPaper]()
        for paper in exam.papers:
            self.directory.add(paper, paper.student.joined(Student(paper.label)))

    def paper_of(self, row: Sequence[str], place: str) -> StoredPaper:
        who = cells_by_role(self.roles, row)
        words = identifying(who)
        if self.column is not None and (number := row[self.column].strip()):
            paper = self.papers.get(int(float(number))) if re.fullmatch(r"\d+(\.0*)?", number) else None
            if paper is None:
                raise CourseError(f"{place}: there is no paper {number}.")
            found = {word: own for word in words if (own := self.directory.find(word))}
            other = [word for word, own in found.items() if paper not in own]
            if not found:  # A misspelt name passes, and so does one that was saved as ???.
                names = [name for name in (*who["student"], *who["name"]) if "?" not in name]
                other = [name for name in names if not may_be_one(name, paper.label)]
            if other:
                raise CourseError(
                    f"{place}: paper {paper.number} is that of {paper.label}, and not of {other[0]}."
                )
            return paper
        if not words:
            raise CourseError(f"{place}: it names no paper and no student.")
        if paper := self.directory.only(words, place, lambda own: own.label):
            return paper
        raise CourseError(
            f"{place}: {unknown('student', words[0], (own.label for own in self.papers.values()))}"
        )


def _mark(question: StoredQuestion, cells: Mapping[str, tuple[str, str]], faults: list[str]) -> Mark:
    points, is_passed = Decimal(0), None
    causes: Sequence[Misconception] = ()
    column = question.name
    short, written = (cells.get(own, ("", ""))[0] for own in (column, question.written_column))
    try:
        if question.short:
            _, is_passed, causes = question.short.judge(short)
            if DAY_NUMBER.fullmatch(short) and not (is_passed or causes):
                raise CourseError(
                    f"'{short}' is the number of a date, which a spreadsheet may have made of a fraction."
                )
            points += (question.points - question.written_points) * is_passed
        column = question.written_column
        if written:
            points += _written_points(written, question)
            is_passed = is_passed if question.short else 2 * points >= question.points
    except CourseError as error:
        faults.append(f"{cells[column][1]}, {column}: {error}")
    is_unmarked = bool(question.written_points) and not written
    return Mark(question, points, is_passed, bool(short), is_unmarked, causes)


def _written_points(text: str, question: StoredQuestion) -> Decimal:
    """`3` or, as a marker writes it, `3/4`."""
    given, slash, out_of = text.lstrip("'").partition("/")
    points = Decimal(0) if text.lower() in ("-", "x", "blank") else parse_number(given)
    if not 0 <= points <= question.written_points or (
        slash and parse_number(out_of) != question.written_points
    ):
        raise CourseError(f"'{text}' must be points from 0 to {show_number(question.written_points)}.")
    return points
