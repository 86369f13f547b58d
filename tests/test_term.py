"""A term in both roles, by the commands alone: release, solve, submit, fix, update, submit, grade, gradebook."""

import re
import shutil
import zipfile

import pytest

from benchmarks.made_up_class import blocks, core, solved_with
from tests.conftest import edit, edit_solution, keep_only, python, succeeds
from tests.grading.conftest import CRITIC, EQUATIONS, POLICY, rows_of, write_tree
from tests.grading.test_written import page_data, png

pytestmark = pytest.mark.slow

SETTINGS = """\
[release]
homeworks = [2]

[late]
free_days = 3
percent_per_day = 10

[hw2]
due = 2020-02-03 23:59:00
uncounted = ["entropy"]
points = { gae = 20.5 }
written = { Q1 = 4, Q2 = 2 }
experiments = { ppo_cartpole = { points = 5, threshold = 8 } }
"""
QUICK = ["--total-steps", 64, "--rollout-steps", 8, "--hidden", 8]
UNPORTABLE = """\
import threading, tests.tool
from infrastructure.pytorch_util import ONE
threading.Thread(target=int).start()
open("log.txt", "w").close()
open("one.txt").close()
exec(open("two.py").read())
import importlib.util
spec = importlib.util.spec_from_file_location("tool", "tests/tool.py")
spec.loader.exec_module(importlib.util.module_from_spec(spec))
"""


def autograder(*args, cwd):
    return succeeds("-m", "autograder", *args, cwd=cwd)


def move(course, exercise_id, destination):
    """As staff might, in the middle of a term."""
    block = blocks()[exercise_id]
    function = (
        block.source[block.source.index(f'@exercise("{exercise_id}")') :].partition("\n\n\n")[0].rstrip()
        + "\n"
    )
    header = "import torch\nfrom torch import Tensor\n\nfrom infrastructure.exercises import exercise\n\n\n"
    write_tree(course, {destination: header + function})
    module = destination.removesuffix(".py").replace("/", ".")
    edit(course / block.file, function, f"from {module} import {block.function}\n")
    edit(course / f"autograder/references/{exercise_id.replace('.', '/')}.json", block.file, destination)


def test_a_term(course, tmp_path):
    keep_only(course, 2)
    write_tree(course, {"course.toml": SETTINGS})
    inbox, points = tmp_path / "inbox", {own.id: own.points for own in core(2)}
    most = 100 - points["hw2.entropy"] - points["hw2.gae"] + 20.5

    assert "Wrote homework 2 to" in autograder("starter", tmp_path / "ana", cwd=course)
    ana = tmp_path / "ana"
    handout = (ana / "hw2_policy_gradient/README.md").read_text(encoding="utf-8")
    terms = [
        f"worth {most + 5 + 6} points in all",
        "due on Monday 3 February 2020 at 23:59, UTC",
        "3 free late days",
    ]
    assert all(text in handout for text in ("| 20.5 |", *terms))
    assert "## Q3" not in (ana / "hw2_policy_gradient/writeup.md").read_text(encoding="utf-8")
    answers = {name: blocks()[name].code for name in points}
    write_tree(ana, solved_with(2, answers))
    edit(ana / EQUATIONS, "\nfrom ", "\nfrom hw2_policy_gradient.mine import minus\nfrom ")
    edit_solution(ana, "hw2.pg_loss", {"return -(log": "return minus(1) * (log"})
    write_tree(ana, {"hw2_policy_gradient/mine.py": "def minus(x):\n    return -x\n"})
    edit(ana / "hw2_policy_gradient/writeup.md", "## Q2", "Its mean is zero. ![](runs/a.png)\n\n## Q2")
    write_tree(ana, {"runs/a.png": png()})

    # Ben has one mistake, and hands in before the fix.
    ben = shutil.copytree(ana, tmp_path / "ben")
    edit_solution(ben, "hw2.gae", {"gamma * lam": "lam"})
    # His `hw2.entropy`, which is not counted, does all that cannot be done for staff.
    write_tree(
        ben,
        {
            "infrastructure/extra.py": "",
            "one.txt": "1",
            "two.py": "",
            "tests/tool.py": "import hypothesis, numpy, os",
        },
    )
    edit(ben / "infrastructure/pytorch_util.py", "import torch\n", "import torch\nONE = 1\n")
    write_tree(
        ben, {POLICY: solved_with(2, answers | {"hw2.entropy": UNPORTABLE + answers["hw2.entropy"]})[POLICY]}
    )
    said = autograder("submit", "--hw", 2, "--out", inbox / "Ben.zip", cwd=ben)
    warned = said.partition("not be graded as it ran here:\n")[2].partition("\n\n")[0].splitlines()
    assert [re.sub(r":\d+", "", line).split(",")[0].strip() for line in warned] == [
        "infrastructure/extra.py is new",
        "infrastructure/pytorch_util.py has been edited",
        "tests/tool.py imports hypothesis",
        f"{POLICY} starts a thread",
        f"{POLICY} opens one.txt",
        f"{POLICY} opens two.py",
        f"{POLICY} opens tests/tool.py",
    ]
    assert all(text in said for text in (*terms, "the due date has passed", "Staff may give you fewer"))
    missing, undecided = said.split("For staff to decide:")
    assert all(
        text in missing for text in ("hw2.gae (20.5 points) fails", "ppo_cartpole (5 points) has no", "Q2 (2")
    )
    assert all(text in undecided for text in ("hw2.ppo_update", "Q1 (4 points)"))

    move(course, "hw2.pg_loss", "hw2_policy_gradient/agents/losses.py")
    edit(
        course / CRITIC,
        'lam: float,\n) -> Tensor:\n    """',
        'lam: float,\n) -> Tensor:\n    """Go backwards. ',
    )
    autograder("starter", tmp_path / "fix.zip", cwd=course)
    inside = ana / "hw2_policy_gradient"
    said = autograder("update", tmp_path / "fix.zip", cwd=inside)
    assert "hw2.gae: its docstring changed." in said
    assert "hw2.pg_loss: it moved to hw2_policy_gradient/agents/losses.py" in said
    assert "Go backwards." in (ana / CRITIC).read_text(encoding="utf-8")
    assert python("run_hw2.py", "ppo_cartpole", *QUICK, cwd=inside).returncode == 0
    said = autograder("submit", "--hw", 2, "--out", inbox / "Ana.zip", cwd=inside)
    assert f"12 of 12 required exercises pass: {most} of {most} points." in said
    assert "Warning" not in said
    assert "ppo_cartpole (5 points): your run averaged" in said.partition("For staff to decide:")[2]
    with zipfile.ZipFile(inbox / "Ana.zip") as archive:
        assert not [
            name for name in archive.namelist() if name.startswith(("autograder", "infrastructure", "."))
        ]
    assert (inbox / "Ana.zip").stat().st_size < 150_000

    graded = write_tree(tmp_path / "graded", {"adjustments.csv": "student,Q1,Q2\nAna,4,0\nBen,3,0\n"})
    autograder("grade", inbox, "--hw", 2, "--out", graded, "--workers", 1, "--allow-no-isolation", cwd=course)
    expected = {"Ana": most + 5 + 4, "Ben": most - 20.5 + 3}
    rows = rows_of(graded / "grades.csv")
    assert {row["student"]: float(row["score"]) for row in rows} == expected
    assert [row["note"].partition(". ")[0] for row in rows] == [
        "",
        "hw2.entropy passed for the student, but not here",
    ]
    assert "<img" in page_data(graded / "marking/all.html")["questions"][0]["answers"][0]["html"]
    assert {float(row["max_score"]) for row in rows} == {most + 5 + 6}
    autograder("gradebook", graded, "--out", tmp_path / "term.csv", cwd=course)
    assert {row["student"]: float(row["hw2"]) for row in rows_of(tmp_path / "term.csv")} == expected
