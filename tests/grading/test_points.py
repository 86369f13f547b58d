"""Settings, sheets, late days and the term's gradebook."""

import re
import shutil
from datetime import datetime
from decimal import Decimal
from zoneinfo import ZoneInfo

import pytest

from autograder.__main__ import main
from autograder.references import load_references
from autograder.staff.grading.dates import Calendar
from autograder.staff.grading.people.students import Student
from autograder.staff.grading.points.adjustments import read_adjustments
from autograder.staff.grading.points.items import Item
from autograder.staff.grading.points.lateness import days_late, settle
from autograder.staff.grading.points.term import Score, Scores
from autograder.staff.grading.settings import LatePolicy, PartialCredit, load_settings
from autograder.staff.grading.spreadsheets import to_csv
from infrastructure.errors import ROOT, CourseError
from infrastructure.homeworks import all_presets
from tests.conftest import SHIPPED_HOMEWORKS
from tests.grading.conftest import rows_of, write_tree

ITEMS = [Item("hw2.gae", "exercise", Decimal(12)), Item("Q1", "written", Decimal(2))]
SHEET = "student,Q1,gae,extension,note\nJosé,1.5,,2,ill\n"


def settings_from(text, folder):
    return load_settings(write_tree(folder, {"course.toml": text}) / "course.toml")


def test_the_courses_own_settings_grade_only_presets_that_exist_and_are_meant_to_learn():
    for number, homework in load_settings().homeworks.items():
        assert homework.experiments or number not in SHIPPED_HOMEWORKS, f"Homework {number} has none."
        for name, experiment in homework.experiments.items():
            assert experiment.threshold < all_presets([number])[name].target_return


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("format = 2", "Update the course"),
        ("[late\n", "line 1"),
        ('time_zone = "America/Los Angeles"', "America/Los_Angeles"),
        ("[late]\nfree_day = 1", "Nearest: late.free_days"),
        ("[late]\nfree_days = 1.5", "a whole number"),
        ("[hw2]\npoints = { gea = 1 }", "hw2.gae"),
        ("[hw2]\npoints = { gae = -1 }", "at least 0"),
        ("[hw2]\npoints = { gae = nan }", "must be a number"),
        ('[hw2]\ndue = "3/4/2026"', "day or its month"),
        ("hw2.written = { Q66 = 2 }", "question of homework 2: 'Q66'. Nearest: Q6"),
        ('hw2.written = { "question 66b" = 2 }', "question of homework 2"),
        ('hw2 = { written = { Q1 = 2 }, markers = { Ana = ["Q2"] } }', "markers.Ana has Q2"),
        (
            'hw2 = { written = { Q1 = 2 }, markers = { Ana = { section = ["A"] } } }',
            "Nearest: hw2.markers.Ana.sections",
        ),
        ("hw2.due = 2027-02-03 23:59\n", "needs its seconds"),
        ("hw02.due = 2027-02-03", "Nearest: hw2"),
        ('hw2.markers = ["Ana"]', "nothing to mark"),
        ("partial_credit.edge_case = 150", "at most 100"),
        ('date_order = "European"', '"DMY"'),
        ("[hw2.experiments]\nppo_cartpole = { points = 1 }", "ppo_cartpole.threshold"),
    ],
)
def test_bad_settings_name_the_cause(text, cause, tmp_path):
    with pytest.raises(CourseError, match=cause):
        settings_from(text, tmp_path)


def test_each_course_gets_its_own_seed_and_keeps_it_out_of_git(tmp_path):
    first, second = (settings_from("", tmp_path / name) for name in "ab")
    assert first.seed() == first.seed() != second.seed()
    assert (first.private / ".gitignore").read_text(encoding="utf-8") == "*\n"


@pytest.mark.parametrize(
    ("text", "moment"),
    [
        ("2026-02-03", "2026-02-03 23:59:59"),
        ("2026-02-03T09:15+01:00", "2026-02-03 09:15:00+01:00"),
        ("13.02.2026 09:15", "2026-02-13 09:15:00"),
        ("2/13/26 9:15 PM", "2026-02-13 21:15:00"),
        ("Tuesday, February 3, 2026, 9:15 AM", "2026-02-03 09:15:00"),
        ("Mittwoch, 3. Februar 2027, 23:59", "2027-02-03 23:59:00"),
        ("martes, 2 de marzo de 2027, 00:00", "2027-03-02 00:00:00"),
        ("2027年02月3日 星期三 23:59", "2027-02-03 23:59:00"),
        ("3 février 2027", "2027-02-03 23:59:59"),
        ("Feb 3, 2027 11.05 PM", "2027-02-03 23:05:00"),
        ("2027/02/03 11:05:00 PM GMT+1", "2027-02-03 23:05:00+01:00"),
        ("Wed Feb 03 2027 23:05:00 GMT-0800", "2027-02-03 23:05:00-08:00"),
        ("3. Februar 2027, 23:05 UTC+5:30", "2027-02-03 23:05:00+05:30"),
    ],
)
def test_dates_are_read_as_spreadsheets_write_them(text, moment):
    assert str(Calendar().read(text)) == moment


@pytest.mark.parametrize(
    ("text", "order", "moment"),
    [
        ("2/11/2027 10:00", "DMY", "2027-11-02 10:00:00"),
        ("2/11/2027 10:00", "MDY", "2027-02-11 10:00:00"),
        ("Mi, 03.02.2027, 10:00", "DMY", "2027-02-03 10:00:00"),
        ("2027-02-11 10:00", "DMY", "2027-02-11 10:00:00"),
        ("Jan 29 at 3:12pm", None, "2027-01-29 15:12:00"),
        ("Dec 30 by 3pm", None, "2026-12-30 15:00:00"),
        ("29 janv. à 15:12", None, "2027-01-29 15:12:00"),
    ],
)
def test_the_settings_settle_the_order_and_the_due_date_settles_the_year(text, order, moment):
    assert str(Calendar(order, near=datetime(2027, 1, 28)).read(text)) == moment


@pytest.mark.parametrize(
    "text",
    [
        "Mi, 03.02.2027",
        "02/03/2026",
        "Feb 3",
        "Feb 3, 2027 at midnight",
        "46056",
        "3",
        "soon",
        "2026-02-03 09:15 PST",
        "-",
    ],
)
def test_a_doubtful_date_is_refused(text):
    with pytest.raises(CourseError, match="Write it as"):
        Calendar().read(text)


@pytest.mark.parametrize(
    ("submitted", "grace", "days"),
    [
        ("2026-03-07 23:59:40", 0, 0),
        ("2026-03-08 07:59+00:00", 0, 0),
        ("2026-03-08 08:00+00:00", 0, 1),
        ("2026-03-08 00:14", 15, 0),
        ("2026-03-08 23:59", 0, 1),
        ("2026-03-09 00:00", 0, 2),  # The clocks went forward, so only 23 hours have passed.
    ],
)
def test_late_days_follow_the_courses_clocks(submitted, grace, days):
    due, zone = datetime(2026, 3, 7, 23, 59), ZoneInfo("America/Los_Angeles")
    assert days_late(Calendar().read(submitted), due, zone, grace) == days


@pytest.mark.parametrize(
    ("days", "used", "score", "free"),
    [
        (0, 0, "87", 0),
        (2, 0, "87", 2),
        (3, 0, "76.125", 2),
        (2, 2, "76.125", 1),
        (2, 9, "65.25", 0),
        (6, 0, "0", 0),
    ],
)
def test_free_days_are_spent_before_points(days, used, score, free):
    policy = LatePolicy(free_days=3, free_days_per_homework=2, percent_per_day=Decimal("12.5"), last_day=5)
    settlement = settle(Decimal(87), None, days, used, policy)
    assert (settlement.score, settlement.free_days) == (Decimal(score), free)


@pytest.mark.parametrize(
    "data",
    [
        SHEET.encode("utf-8-sig"),
        SHEET.encode("cp1252"),
        SHEET.replace(",", "\t").encode("utf-16"),
        ("sep=;\r\n" + SHEET.replace(",", ";").replace("1.5", "1,5")).encode(),
        ("Marks, week 2\n\n" + SHEET + ",,,,\n").encode(),
        ' Student ,q1,HW2.GAE,Extension,hw3.polyak,homework\n José ,"1,5",,2 days,1,hw2\nBen,9,,,,3\n'.encode(),
    ],
)
def test_adjustments_are_read_as_spreadsheets_save_them(data):
    (row,) = read_adjustments("a.csv", data, 2, ITEMS, (), Calendar())
    assert (row.who[-1], row.values) == ("José", {"Q1": Decimal("1.5"), "extension": 2})


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("student,Q1\nAna,3", "line 2: 'q1' must be from 0 to 2"),
        ("student,Q1\nAna,good", "line 2: 'good' is not a number"),
        ("student,Q2\nAna,1", "needs points under `written`"),
        ("student,extention\nAna,1", "Nearest: extension"),
        ("student,Q1\nRivera, Ana,1", "more cells than headings"),
        ("student,Q1,q1\nAna,1,2", "two columns"),
        ("student,Q1\n,1", "names no student"),
        ("who,Q1\nAna,1", "a column named student"),
        ("PK\3\4", "Save it as CSV"),
    ],
)
def test_a_bad_sheet_names_the_line_and_the_cause(text, cause):
    with pytest.raises(CourseError, match=cause):
        read_adjustments("a.csv", text.encode(), 2, ITEMS, (), Calendar())


def test_no_comment_hides_the_rows_of_a_sheet():
    text = "student;Q1;Q1 comment\nAna;1;{}\nBen;2;\nCy;0;Give the axes, name, units\n"
    rows = read_adjustments("a.csv", text.format('"Two\nlines"').encode(), 2, ITEMS, (), Calendar())
    assert [(row.line, row.values["Q1"]) for row in rows] == [(2, 1), (4, 2), (5, 0)]
    with pytest.raises(CourseError, match="line 2: a quotation mark is opened and never closed"):
        read_adjustments("a.csv", text.format('"Why?').encode(), 2, ITEMS, (), Calendar())


def test_a_formula_stays_text_and_a_number_stays_a_number():
    row = ["=1+1", " @A1", "-2+3", "-", "-2", Decimal("-1.50"), Decimal(100)]
    assert to_csv([row]) == "'=1+1,' @A1,'-2+3,-,-2,-1.5,100\r\n"


def test_the_gradebook_spends_late_days_in_order_and_keeps_namesakes_apart(tmp_path, capsys):
    shutil.copytree(ROOT / "tests/stored/grades-format-1", tmp_path / "two")
    later = [(Student("Ana R.", "12"), 2), (Student("Ana Rivera", "13"), 2), (Student("ben"), 0)]
    Scores(3, Decimal(50), [Score(who, Decimal(50), None, days, Decimal(50)) for who, days in later]).save(
        tmp_path
    )
    settings_from("[late]\nfree_days = 3\npercent_per_day = 10", tmp_path)
    options = ["--out", tmp_path / "term.csv", "--settings", tmp_path / "course.toml"]
    assert main(["gradebook", *map(str, [tmp_path, tmp_path / "two", *options])]) == 0
    assert [[*row.values()] for row in rows_of(tmp_path / "term.csv")] == [
        ["Ana R.", "12", "ana@example.edu", "6", "45", "51", "150", "3", "0"],
        ["Ana Rivera", "13", "", "", "50", "50", "150", "2", "1"],
        ["ben", "", "", "0", "50", "50", "150", "0", "3"],
    ]
    assert "Grade it again with --earlier" in capsys.readouterr().out


def test_the_first_releases_settings_mean_what_they_did(tmp_path):
    text = (ROOT / "tests/stored/course-format-1.toml").read_text(encoding="utf-8")
    settings = settings_from(re.sub(r"(?m)^# (\w+ = )", r"\1", text), tmp_path)  # With its examples in use.
    second, third = settings.homework(2), settings.homework(3)
    assert (settings.release.solutions, settings.late.free_days, settings.date_order) == ((1,), 3, None)
    assert (str(second.due), second.points, second.uncounted) == (
        "2027-02-03 23:59:00",
        {"hw2.gae": 15},
        {"hw2.entropy"},
    )
    assert (second.experiments["ppo_cartpole"].threshold, sum(second.written.values())) == (300, 14)
    assert (third.bonus, third.markers, third.partial_credit) == ({"hw3.n_step": 3}, {}, PartialCredit())


def test_the_settings_say_what_is_released_and_what_counts(tmp_path):
    text = '[release]\nhomeworks = [1, 2]\n[hw2]\nuncounted = ["gae"]\npoints = { vtrace = 3 }\n'
    settings, references = settings_from(text, tmp_path), load_references()
    assert (settings.release.homeworks, settings.release.solutions) == ((1, 2), ())
    counts = [
        settings.homework(2).worth(references[f"hw2.{name}"])[1] for name in ("gae", "vtrace", "returns")
    ]
    assert counts == ["uncounted", "required", "required"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[release]\nhomeworks = 2", "must be a list"),
        ("[release]\nhomeworks = []", "is empty"),
        ('[hw2]\nuncounted = ["gea"]', "Nearest: hw2.gae"),
        ('[hw2]\nuncounted = ["gae"]\npoints = { gae = 1 }', "has points too"),
    ],
)
def test_a_doubtful_release_or_choice_of_exercises_is_refused(tmp_path, text, cause):
    with pytest.raises(CourseError, match=cause):
        settings_from(text, tmp_path)
