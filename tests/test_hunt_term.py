"""A bug hunt through a term, by the commands alone: release, hints, repairs, a fix, submit, grade."""

import json
import shutil

import pytest

from autograder.staff.faults import pool_of
from autograder.staff.grading.settings import load_settings
from autograder.staff.planting import planted_faults
from benchmarks.made_up_class import blocks, core, solved_with
from tests.conftest import edit, keep_only, python
from tests.grading.conftest import rows_of, write_tree
from tests.test_term import autograder

pytestmark = pytest.mark.full

POOL = pool_of(2)


def test_a_hunt_through_a_term(course, tmp_path):
    keep_only(course, 2)
    shutil.rmtree(course / ".grading", ignore_errors=True)
    write_tree(course, {"course.toml": "[hw2]\npoints = { hunt = 30 }\n", ".grading/seed.txt": "autumn"})
    ana, script = tmp_path / "ana", tmp_path / "ana" / POOL.file
    assert "keys to them are in" in autograder("starter", ana, "--hw", 2, "--solutions", 2, cwd=course)
    first, second = planted_faults(POOL, load_settings(course / "course.toml"))
    assert script.read_text(encoding="utf-8") == POOL.planted([first, second])
    assert [*ana.glob("**/hw2_*/hunt.py")] == [script]
    shipped = " ".join(
        path.read_bytes().decode(errors="replace") for path in ana.rglob("*") if path.is_file()
    )
    assert not [text for own in POOL.faults for text in (own.key, *own.hints) if text in shipped]
    key = (course / ".grading/hw2-hunt.md").read_text(encoding="utf-8")
    assert [own for own in POOL.faults if own.key in key] == [first, second]
    handout = script.with_name("README.md").read_text(encoding="utf-8")
    assert (
        "| 30 (lab) |" in handout and "130 points in all: 100 for the exercises, 30 for the labs" in handout
    )
    row = {"id": "hw2.hunt", "file": POOL.file, "function": "train", "points": 30, "track": "lab"}
    assert row in json.loads(autograder("list", "--json", cwd=ana))

    def check(*flags):
        return python("-m", "autograder", "check", *flags, cwd=script.parent).stdout

    assert "TODO  hw2_policy_gradient/hunt.py\n    2 faults are left." in check("--only", "hw2.hunt")
    hinted = check("--hint", 2)
    assert "TODO  hw2_policy_gradient/hunt.py" in hinted and "FAIL" not in hinted
    assert [hint in hinted for hint in first.hints] == [True, True, False]
    assert "none among" in check("--only", "hw2.gae", "--hint")
    unsolved = python("hunt.py", cwd=script.parent).stdout
    assert "hw2.get_action is not written yet" in unsolved and "Traceback" not in unsolved

    write_tree(ana, solved_with(2, {own.id: blocks()[own.id].code for own in core(2)}))
    script.write_text(POOL.edited(POOL.planted([first, second]), first.repairs[0], ""), encoding="utf-8")
    edit(script, "51_200", "10_240")
    assert "Compare the instruments" in python(script, cwd=ana).stdout
    assert (ana / "runs/hw2_hunt/seed0/instruments.png").exists()
    assert "Lab: 0 of 2 labs pass, 15 of 48 points.\n" in check("--hw", 2)
    assert "1 fault is left" in python("-m", "pytest", "autograder", "-k", "hunt", cwd=ana).stdout
    said = autograder("submit", "--hw", 2, "--out", tmp_path / "inbox/Half.zip", cwd=ana)
    assert "the labs earn 15 of 30" in said and "1 fault is left" in said and "Warning" not in said

    # Staff reword the script, in the middle of the term. The repair stays, and so does the other fault.
    edit(course / POOL.file, "Steps N environments side by side.", "Steps N environments in turn.")
    autograder("starter", tmp_path / "fix.zip", cwd=course)
    before = script.read_text(encoding="utf-8")
    assert "hw2.hunt: its script changed.\n" in autograder("update", tmp_path / "fix.zip", cwd=ana)
    assert script.read_text(encoding="utf-8") == before.replace("side by side.", "in turn.")
    script.write_text(
        POOL.edited(script.read_text(encoding="utf-8"), second.repairs[0], ""), encoding="utf-8"
    )
    assert "the labs earn 30 of 30" in autograder(
        "submit", "--hw", 2, "--out", tmp_path / "inbox/Ana.zip", cwd=ana
    )

    options = ["--hw", 2, "--out", tmp_path / "graded", "--workers", 1, "--allow-no-isolation"]
    autograder("grade", tmp_path / "inbox", *options, cwd=course)
    rows = rows_of(tmp_path / "graded/grades.csv")
    assert {row["student"]: (row["score"], row["note"]) for row in rows} == {
        "Ana": ("130", ""),
        "Half": ("115", ""),
    }
