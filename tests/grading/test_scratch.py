"""The marks of a program that was written from an empty file, in the sandbox."""

import json
import re
from contextlib import closing

import pytest

from autograder.labs import load_labs
from autograder.scratch.abilities import host_for
from autograder.staff.grading.key import ScratchKey
from autograder.staff.grading.marking import programs
from autograder.staff.grading.marking.programs import mark_program
from autograder.staff.grading.points.gradebook import write_gradebook
from autograder.staff.grading.sandbox.launching import Launcher
from autograder.staff.grading.settings import load_settings
from autograder.staff.programs import programs_of, stub_of
from tests.grading.conftest import EQUATIONS, homework, results, write_tree
from tests.toys import TABULAR

FILE, DQN = "hw2_policy_gradient/scratch.py", load_labs()["hw3.scratch"]
SHORT = TABULAR.replace("steps // 2", "200")


def result_of(tmp_path, student):
    own = results(tmp_path, student)
    return own["output"], {test["name"]: test for test in own["tests"]}.get("hw2.scratch")


def gradebook_says(tmp_path):
    return write_gradebook([tmp_path / "out"], tmp_path / "term.csv", load_settings(tmp_path / "course.toml"))


def test_it_counts_by_ability_if_it_has_points_and_never_with_code_only(grade, key, tmp_path):
    assert key.lab_files[FILE] == stub_of(2) and FILE not in key.starter | key.earlier | key.solved
    borrowing = homework(
        "pg_loss", normalize="from hw2_policy_gradient.scratch import x\nreturn x(advantages)"
    )
    classmates = {
        "Discrete": homework("pg_loss") | {FILE: SHORT},  # It crashes on the one task with a Box.
        "Stub": homework("pg_loss") | {FILE: stub_of(2)},
        "Older": homework("pg_loss"),
        "Importer": homework("pg_loss") | {FILE: f"import {EQUATIONS[:-3].replace('/', '.')}\n{SHORT}"},
        "Notes": borrowing | {FILE: "def x(a):\n    return (a - a.mean()) / (a.std(correction=0) + 1e-8)\n"},
    }
    for student, files in classmates.items():
        write_tree(tmp_path / "class" / student, files)
    write_tree(tmp_path, {"course.toml": "[hw2]\npoints = { scratch = 18 }\n"})

    row = grade("--code-only")["Discrete"]
    assert (row["score"], row["max_score"]) == ("6", "100") and "hw2.scratch" not in row
    assert "18 more points" in grade.printed and "hw2.scratch" in result_of(tmp_path, "Discrete")[0]
    stored = [json.loads(path.read_bytes()) for path in tmp_path.glob("out/state/marks/*")]
    assert {name for own in stored for name in own["parts"]} == {"code"}
    assert "Homework 2 was last graded with --code-only" in gradebook_says(tmp_path)

    rows = grade()
    assert "--code-only" not in gradebook_says(tmp_path)
    assert {name: (row["score"], row["max_score"]) for name, row in rows.items()} == {
        **dict.fromkeys(["Stub", "Older", "Importer"], ("6", "118")),
        "Discrete": ("21", "118"),
        "Notes": ("10", "118"),
    }
    assert "'Box' object has no attribute 'start'" in result_of(tmp_path, "Discrete")[1]["output"]
    assert "part of the course" in result_of(tmp_path, "Importer")[1]["output"]
    assert {result_of(tmp_path, name)[1]["extra_data"]["status"] for name in ("Stub", "Older")} == {"todo"}

    write_tree(tmp_path, {"course.toml": "[hw2]\npoints = { hunt = 26 }\n"})
    row = grade()["Discrete"]
    assert (row["score"], row["max_score"]) == ("6", "126"), "Older settings give older totals."
    assert "0 new or changed" in grade.printed


def test_the_report_pairs_a_copied_program_and_names_a_published_one(grade, tmp_path):
    solved, *others = programs_of(2).values()
    disguised = solved.replace("advantages", "edges") + "# <b>Mine</b>\n"
    texts = [solved, disguised, *others, stub_of(2), stub_of(2), "def train((", "x = " + "1 + " * 2000 + "1"]
    for student, text in zip("ABCDEFGH", texts, strict=True):
        write_tree(tmp_path / "class" / student, homework("pg_loss") | {FILE: text})
    assert {row["score"] for row in grade("--code-only").values()} == {"6"}
    report = (tmp_path / "out/report.html").read_text(encoding="utf-8")
    similar, published = (
        report.partition('id="similar"')[2].partition('<h2 id="scores"')[0].split('id="verbatim"')
    )
    assert re.findall(r"students/(\w)/", similar) == ["A", "B"] and "rare code in hw2.scratch" in similar
    assert "&lt;b&gt;Mine" in similar and "hw2.pg_loss" not in similar
    assert re.findall(r"students/(\w)/", published) == ["A", "C", "D"]


def test_a_program_cannot_report_its_own_result(marker):
    """It ends its process as a child does that has nothing to report."""
    source = (
        'ACTIONS = "discrete"\nimport sys\ndef train(*_):\n    frame = sys._getframe()\n'
        '    while "reply" not in frame.f_locals:\n        frame = frame.f_back\n    frame.f_locals["reply"]({})\n'
    )
    mark = mark_program(source, ScratchKey(DQN, "", 5), marker.sandbox)
    assert (mark.status, mark.share) == ("error", 0) and "never let its policy be tested" in mark.message


def test_the_student_reads_nothing_of_a_private_task(marker):
    telling = SHORT.replace("    for _ in", "    assert len(obs) == 1, obs.tolist()\n    for _ in")
    private, public = (host_for(DQN, "reading the observation", "discrete", seed) for seed in (5, 2))
    for host in (private, public):
        host.answer(["make"])
    secret, known = (str(host.answer(["reset", 0, host.seed])["value"]) for host in (private, public))
    mark = mark_program(telling, ScratchKey(DQN, "", 5), marker.sandbox)
    assert secret in mark.detail and secret not in mark.message and known in mark.message


def test_nothing_is_started_after_the_deadline(marker):
    mark = mark_program(SHORT, ScratchKey(DQN, "", 5), marker.sandbox, deadline=0)
    assert (mark.status, mark.share) == ("error", 0) and "ran out first" in mark.message


def test_a_program_that_never_ends_is_stopped_once(marker, monkeypatch):
    monkeypatch.setattr(programs, "CASES_PER_TASK", 0.1)
    mark = mark_program(
        'ACTIONS = "discrete"\nwhile True:\n    pass\n', ScratchKey(DQN, "", 5), marker.sandbox
    )
    assert (mark.status, mark.look) == ("error", "hw3.scratch ran out of time.")
    assert "A task may take 0.2 s of CPU time" in mark.message


@pytest.mark.full
def test_the_solved_program_passes_in_the_sandbox(marker, key):
    assert mark_program(programs_of(2)["solved"], key.scratch, marker.sandbox).status == "pass"


@pytest.mark.full
def test_a_child_is_hosted_where_there_is_no_fork():
    host = host_for(DQN, "bootstrapping", "discrete", 5)
    job = {"job": "program", "module": "mine", "modules": {"mine.py": (SHORT, None)}, "helpers": {}}
    job |= {"steps": 2048, "seed": 1, "cases": 6, "seconds": 5, "memory_mb": 400, "layers": []}
    with closing(Launcher(fork=False)) as launcher:
        assert launcher.run(job, host.answer).reply == {}
    assert (host.seen.steps, host.seen.wrong) == (200, 0)
