"""`mark-exam`, and short answers as people type them."""

import csv
import shutil

import pytest

from autograder.__main__ import main
from autograder.short_answers import Misconception, ShortAnswer, read_number
from autograder.staff.exams.marking.analysis import Item
from autograder.staff.grading.people.students import Student
from autograder.staff.grading.points.gradebook import _Outside
from autograder.staff.grading.points.term import Account
from autograder.staff.grading.settings import load_settings
from infrastructure.errors import CourseError
from tests.exams.conftest import NAMES, papers_in
from tests.grading.conftest import rows_of


@pytest.mark.parametrize(
    "typed", ["3/4", "0,75", " .75 ", "'3/4", "=3/4", "¾", "75%", "+0.750", "1,5 / 2", "7.5e-1"]
)
def test_three_quarters(typed):
    assert read_number(typed) == 0.75


@pytest.mark.parametrize(
    ("typed", "number"), [("−1 1/2", -1.5), ("1½", 1.5), ("– 2", -2), ("Line 3", 3), ("none", 0)]
)
def test_other_numbers(typed, number):
    assert read_number(typed) == number


@pytest.mark.parametrize(
    "typed", ["04-Mar", "3/4/2027", "2027-03-04 00:00:00", "Mar-04", "03. Apr", "3月4日"]
)
def test_a_fraction_that_became_a_date_is_named(typed):
    with pytest.raises(CourseError, match="is a date"):
        read_number(typed)


@pytest.mark.parametrize("typed", ["b", "1/0", "nan", "1 2", "1.2.", "2 or 3"])
def test_what_is_no_number_is_refused(typed):
    with pytest.raises(CourseError):
        read_number(typed)


def test_none_is_an_answer_only_where_a_line_is_asked_for():
    assert ShortAnswer(0, 0, [], []).judge("none").is_right
    assert ShortAnswer(0, 0.015, [], []).judge("none").is_blank


def test_letters_and_their_numbers():
    slip = Misconception("slip", "a hint.")
    key = ShortAnswer("B", 0, ["−1.5", "0.75", "2"], [("A", [slip]), ("C", [])])
    assert all(key.judge(typed).is_right for typed in ("b", "(B)", "b.", "3/4"))
    assert key.judge("-1,5").causes == [slip]
    assert key.judge(" ").is_blank and not key.judge("x").is_right
    for typed in ("d", "a, b", "7"):
        with pytest.raises(CourseError, match="A to C"):
            key.judge(typed)


@pytest.mark.parametrize(
    ("students", "strongest", "is_flagged"),
    [(12, 0.75, False), (12, 0.5, True), (60, 0.75, True), (60, 0.8, False)],
)
def test_one_student_does_not_make_a_reversal(students, strongest, is_flagged):
    assert bool(Item(None, students, 0.9, strongest, 1.0, []).flag) == is_flagged


@pytest.fixture
def folder(exam, tmp_path):
    for name in ("exam.json", "answers.csv"):
        shutil.copy(exam / name, tmp_path)
    return tmp_path


def perfect_rows(folder):
    rows = rows_of(folder / "answers.csv")
    for row, paper in zip(rows, papers_in(folder), strict=True):
        for number, question in enumerate(paper["questions"], start=1):
            answer = question["answer"]
            typed = answer.lower() if isinstance(answer, str) else f"{answer:.2f}".replace(".", ",")
            row |= {
                name: own
                for name, own in [(f"Q{number}", typed), (f"Q{number} written", question["written_points"])]
                if name in row
            }
    return rows


def mark(folder, *sheets, delimiter=","):
    paths = [folder / f"typed{index}.csv" for index in range(len(sheets))]
    for path, rows in zip(paths, sheets, strict=True):
        with path.open("w", encoding="utf-8", newline="") as file:
            writer = csv.DictWriter(file, rows[0], delimiter=delimiter)
            writer.writeheader()
            writer.writerows(rows)
    return main(["mark-exam", str(folder), "--answers", *map(str, paths)])


@pytest.mark.slow
@pytest.mark.homework(2)
class TestASheet:
    @pytest.mark.parametrize("delimiter", ",;")
    def test_gives_marks_misconceptions_and_the_gradebooks_column(self, folder, exam, delimiter, capsys):
        rows, first = perfect_rows(folder), papers_in(folder)[0]["questions"][0]
        rows[0]["Q1"] = first["wrong"][0]["answer"]
        rows[1]["Q1"] = ""
        assert mark(folder, rows[:-1], delimiter=delimiter) == 0
        assert f"no mark, for 1 student: {NAMES[-1]}" in capsys.readouterr().out
        marks = rows_of(folder / "marks.csv")
        assert [float(row["score"]) for row in marks] == [60 - first["points"]] * 2 + [60] * 9
        assert first["wrong"][0]["causes"][0]["name"] in marks[0]["misconceptions"]
        assert not marks[1]["misconceptions"]
        assert marks[3]["student"] == "'=1+1"
        assert "&lt;b&gt;Zoë" in (folder / "report.html").read_text(encoding="utf-8")

        accounts = [Account(Student(name)) for name in NAMES]
        outside = _Outside(accounts, load_settings(exam.parent / "course.toml").gradebook, {})
        assert list(outside.read(folder / "gradebook_column.csv")) == []
        assert [outside.of(account).get("midterm") for account in accounts[2:]] == [60] * 9 + [None]

    def test_may_be_shared_out_by_columns_and_name_students_in_any_way(self, folder):
        rows = perfect_rows(folder)[:1]
        short = [{key: value for key, value in rows[0].items() if "written" not in key and key != "student"}]
        written = [
            {"Name": "byron, ada"}
            | {key.lower(): value for key, value in rows[0].items() if "written" in key}
        ]
        assert mark(folder, short, written) == 0
        assert rows_of(folder / "marks.csv")[0]["score"] == "60"

    def test_has_all_its_faults_named_at_once(self, folder, capsys):
        rows = perfect_rows(folder)
        written = next(key for key in rows[0] if "written" in key)
        rows[0]["Q1"], rows[1][written], rows[2]["student"], rows[3]["paper"] = "what", "99", NAMES[0], "77"
        assert mark(folder, [*rows, rows[5] | {"Q2": "x"}]) == 1
        said = capsys.readouterr().err
        for fault in (
            "line 2, Q1: 'what'",
            f"line 3, {written}: '99'",
            "line 4: paper 3",
            "no paper 77",
            "'x' in",
        ):
            assert fault in said
        assert not (folder / "marks.csv").exists()

    def test_that_lacks_a_column_is_refused(self, folder, capsys):
        rows = perfect_rows(folder)
        del rows[1]["Q2"]
        assert mark(folder, rows[:1], rows[1:2]) == 1
        assert f"No sheet has a column Q2 for 1 student: {NAMES[1]}." in capsys.readouterr().err

    @pytest.mark.parametrize("rest", [0, 1], ids=["too short", "too long"])
    def test_with_a_decimal_comma_outside_quotes_is_refused(self, folder, rest, capsys):
        sheet = folder / "answers.csv"
        header = sheet.read_text(encoding="utf-8").splitlines()[0]
        sheet.write_text(f"{header}\n1,,0,75{',' * (header.count(',') - 2) * rest}", encoding="utf-8")
        assert main(["mark-exam", str(folder)]) == 1
        assert "If 0,75 is one number" in capsys.readouterr().err

    @pytest.mark.parametrize(("name", "status"), [("Ada Bryon", 0), ("???", 0), ("Grace Hopper", 1)])
    def test_of_another_class_is_refused_but_a_misspelt_name_passes(self, folder, name, status):
        assert mark(folder, [perfect_rows(folder)[0] | {"student": name}]) == status

    def test_with_the_number_of_a_date_is_refused(self, folder, capsys):
        index = next(n for n, own in enumerate(papers_in(folder)[0]["questions"]) if own["tolerance"])
        assert mark(folder, [perfect_rows(folder)[0] | {f"Q{index + 1}": "46085"}]) == 1
        assert "the number of a date" in capsys.readouterr().err

    def test_with_only_written_points_for_a_student_warns(self, folder, capsys):
        rows = perfect_rows(folder)
        rows[0] |= {name: "" for name in rows[0] if name[0] == "Q" and "written" not in name}
        assert mark(folder, rows) == 0
        assert f"no short answers, which count as 0, for 1 student: {NAMES[0]}" in capsys.readouterr().out

    def test_with_an_unknown_question_is_refused(self, folder, capsys):
        assert mark(folder, [perfect_rows(folder)[0] | {"Q77": "1"}]) == 1
        assert "Q77" in capsys.readouterr().err

    def test_flags_only_the_question_that_the_strongest_miss(self, folder, capsys):
        rows = perfect_rows(folder)
        for row in rows[:4]:
            row["Q1"] = "x"
        for row in rows[4:]:
            row["Q2"] = row["Q3"] = row["Q4"] = "x"
        assert mark(folder, rows) == 0
        flags = [line for line in capsys.readouterr().out.splitlines() if line.startswith("Look at")]
        assert len(flags) == 1 and flags[0].startswith("Look at Q1,")
