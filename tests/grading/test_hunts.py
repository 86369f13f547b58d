"""A bug hunt's marks, in the sandbox."""

import pytest

from autograder.staff.faults import pool_of
from autograder.staff.grading.settings import load_settings
from autograder.staff.planting import planted_faults
from tests.grading.conftest import CRITIC, homework, results, write_tree

POOL = pool_of(2)


@pytest.fixture
def planted(staff):
    return planted_faults(POOL, load_settings(staff / "course.toml"))


def result_of(tmp_path, student):
    return next(test for test in results(tmp_path, student)["tests"] if test["name"] == "hw2.hunt")


def test_each_fault_that_is_mended_earns_half(grade, key, planted, tmp_path):
    given = POOL.planted(planted)
    half = POOL.edited(given, planted[0].repairs[0], "")
    whole = POOL.edited(half, planted[1].repairs[0], "")
    assert key.lab_files[POOL.file] == given
    assert POOL.file not in key.starter | key.earlier | key.solved
    with_helper = whole.replace("MAX_COST, term", "cost(), term").replace(
        "\nMAX_T", "\nfrom mine import cost\nMAX_T"
    )
    scripts = {
        "Untouched": {POOL.file: given},
        "Comment": {POOL.file: f"{given}# Nothing found.\n"},
        "Half": {POOL.file: half},
        "Whole": {"Hunt (1).py": whole.replace("\n", "\r\n").encode("utf-8-sig")},
        "Helper": {POOL.file: with_helper, "mine.py": "def cost():\n    return 16\n", CRITIC: "def (:"},
        "Deleted": {POOL.file: whole.replace("def evaluate", "def score")},
        "Older": {},
        "Earlier": {"hw1_imitation/hunt.py": whole},
    }
    for student, files in scripts.items():
        write_tree(tmp_path / "class" / student, (homework("pg_loss") if student != "Whole" else {}) | files)
    rows = grade()
    assert (rows["Half"]["score"], rows["Half"]["max_score"]) == ("6", "100"), (
        "Older settings give older totals."
    )

    write_tree(tmp_path, {"course.toml": "[hw2]\npoints = { hunt = 25 }\n"})
    rows = grade("--code-only")
    assert "0 new or changed" in grade.printed
    earned = {student: row["hw2.hunt"] for student, row in rows.items() if row["hw2.hunt"] != "0"}
    assert earned == {"Half": "12.5", "Whole": "25", "Helper": "25"}
    assert (rows["Half"]["score"], rows["Half"]["max_score"]) == ("18.5", "125")
    assert (rows["Older"]["score"], rows["Older"]["note"]) == ("6", "")
    assert result_of(tmp_path, "Half")["output"] == "It earns partial credit.\n1 fault is left."
    assert result_of(tmp_path, "Untouched")["extra_data"]["status"] == "todo"
    assert "has no attribute 'evaluate'" in result_of(tmp_path, "Deleted")["output"]


@pytest.mark.full
def test_a_script_that_never_ends_costs_only_the_hunt(grade, tmp_path):
    write_tree(tmp_path / "class/Ana", homework("pg_loss") | {POOL.file: "while True:\n    pass\n"})
    assert grade()["Ana"]["score"] == "6"
    assert "did not finish" in result_of(tmp_path, "Ana")["output"]
