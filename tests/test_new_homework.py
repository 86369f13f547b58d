"""`python -m autograder new`, and what the commands say of a homework that was begun by hand."""

import json
import shutil

import pytest

from autograder.__main__ import main
from autograder.staff import homework_parts, record, scaffold
from autograder.staff.markers import first_sentence
from infrastructure.errors import ROOT, CourseError
from infrastructure.homeworks import homework_folders
from tests.conftest import copy_course, keep_only, python, succeeds
from tests.grading.conftest import rows_of, write_tree

NUMBER = max(homework_folders()) + 1
BY_HAND = {
    f"hw{NUMBER}_mine/agents/losses.py": f'''\
from math import e

from infrastructure.exercises import exercise


@exercise("hw{NUMBER}.scaled")
def scaled(values):
    """Multiply by e."""
    # BEGIN SOLUTION
    return e * values
    # END SOLUTION
''',
    f"autograder/checks/hw{NUMBER}/__init__.py": f"""\
from autograder.probes import equation, probe


@probe("hw{NUMBER}.scaled", points=1)
def scaled(function, rng):
    yield equation(function, "three", {{"values": rng.rand(3)}})
""",
    f"autograder/staff/hw{NUMBER}/scaled.py": """\
from autograder.staff.variants import Mistake

MISTAKES = [Mistake("added", "it adds.", {"*": "+"})]
""",
}


def refusal(*args, cwd):
    process = python(*args, cwd=cwd)
    assert (process.returncode != 0, "Traceback" in process.stdout) == (True, False), process.stdout
    return process.stdout


def files_in(course):
    return {path for path in course.rglob("*") if path.is_file() and path.suffix != ".pyc"}


@pytest.mark.full
def test_a_new_homework_is_tidy_passes_its_check_and_is_released(course, tmp_path):
    keep_only(course, NUMBER)
    succeeds("-m", "autograder", "new", NUMBER, "my_topic", cwd=course)
    own = [f"hw{NUMBER}_my_topic", f"autograder/checks/hw{NUMBER}", f"autograder/staff/hw{NUMBER}"]
    succeeds("-m", "ruff", "check", *own, cwd=course)
    succeeds("-m", "ruff", "format", "--check", *own, cwd=course)
    assert "1 of 1 exercises pass" in succeeds("-m", "autograder", "check", cwd=course / own[0])
    assert "All 1 exercises are todo" in succeeds("-m", "autograder", "starter", tmp_path / "out", cwd=course)


@pytest.mark.full
@pytest.mark.parametrize(
    ("number", "name"), [(NUMBER, "a"), (99, "a2_".ljust(scaffold.MAX_NAME_LENGTH, "z"))]
)
def test_a_new_homework_goes_through_a_whole_term_as_it_stands(course, tmp_path, number, name):
    shutil.copytree(ROOT / "tests", course / "tests", ignore=shutil.ignore_patterns("__pycache__"))
    succeeds("-m", "autograder", "new", number, name, cwd=course)
    folder, hw = course / f"hw{number}_{name}", ["--hw", number]
    assert "Wrote" not in succeeds("-m", "autograder", "record", *hw, cwd=course)
    notebook = (folder / f"hw{number}.ipynb").read_bytes()
    succeeds("-m", "autograder.staff.notebooks", cwd=course)
    assert (folder / f"hw{number}.ipynb").read_bytes() == notebook
    succeeds("-m", "ruff", "check", ".", cwd=course)
    succeeds("-m", "ruff", "format", "--check", ".", cwd=course)
    succeeds("-m", "mypy", cwd=course)
    tested = succeeds("-m", "pytest", "tests", "autograder", "-v", *hw, cwd=course)
    for file in ("gate", "presets", "notebooks", "bands", "report", "merging", "seeds", "exercises"):
        assert f"test_{file}.py::" in tested
    succeeds("-m", "benchmarks.mutation", *hw, cwd=course)

    mine = tmp_path / "mine"
    succeeds("-m", "autograder", "starter", mine, *hw, cwd=course)
    inside, script = mine / folder.name, f"run_hw{number}.py"
    assert "is not written yet" in refusal(script, cwd=inside)
    shutil.copytree(mine, tmp_path / "class/idle")
    shutil.copy(folder / "agents/es_agent.py", inside / "agents")
    succeeds(script, "--out", tmp_path / "run", cwd=inside)
    run = json.loads((tmp_path / "run/run.json").read_text(encoding="utf-8"))
    assert run["eval_return"] >= run["target_return"]
    succeeds(script, "--report", "--seeds", 0, "--workers", 1, cwd=inside)
    assert (inside / "report.html").read_text(encoding="utf-8").count('class="picture"') == 1
    succeeds("-m", "autograder", "submit", *hw, "--out", tmp_path / "class/keen.zip", cwd=inside)
    options = ["--out", tmp_path / "graded", "--workers", 1, "--allow-no-isolation"]
    succeeds("-m", "autograder", "grade", tmp_path / "class", *hw, *options, cwd=course)
    scores = {row["student"]: float(row["score"]) for row in rows_of(tmp_path / "graded/grades.csv")}
    assert scores == {"idle": 0, "keen": 100}


@pytest.fixture
def root(tmp_path, monkeypatch):
    """An almost empty course, for `new` in this process."""
    write_tree(
        tmp_path, {"hw2_mine/a.py": "", "autograder/staff/hw3/a.py": "", "hw4_gone/__pycache__/a.pyc": ""}
    )
    monkeypatch.setattr(scaffold, "ROOT", tmp_path)
    return tmp_path


@pytest.mark.parametrize(
    ("number", "name", "cause"),
    [
        (2, "other", "Homework 2 exists already"),
        (3, "other", "hw3. Choose another number"),
        (0, "topic", "from 1 to 99"),
        (100, "topic", "from 1 to 99"),
        (9, "hw9_topic", "without its number"),
        (9, "x" * 41, "40 characters at most"),
        *(
            (9, name, "lower-case")
            for name in ("My_Topic", "my topic", "my-topic", "../up", "_a", "a_", "3d", "é", "")
        ),
    ],
)
def test_a_bad_name_or_a_taken_number_is_refused_in_one_line(root, capsys, number, name, cause):
    before = files_in(root)
    assert main(["new", str(number), name]) == 1
    (message,) = capsys.readouterr().err.splitlines()
    assert cause in message
    assert files_in(root) == before


def test_a_step_that_fails_leaves_no_homework_behind(root, capsys):
    write_tree(root, {"autograder/__init__.py": "raise SystemExit('The disk is full.')"})
    before = files_in(root)
    assert main(["new", "4", "topic"]) == 1  # Only bytecode is left of the last homework 4.
    assert "No homework was written, because that step failed:\nThe disk is full." in capsys.readouterr().err
    assert files_in(root) == before


@pytest.fixture(scope="module")
def by_hand(tmp_path_factory):
    """A course whose one homework has only an exercise, a probe and a staff file, and has been recorded."""
    course = copy_course(tmp_path_factory.mktemp("by_hand") / "course")
    keep_only(course, NUMBER)
    write_tree(course, BY_HAND)
    assert f"hw{NUMBER}_mine/__init__.py: " in refusal("-m", "autograder", "record", cwd=course)
    write_tree(course, {f"hw{NUMBER}_mine/__init__.py": "", "class/ana/notes.py": ""})
    succeeds("-m", "autograder", "record", cwd=course)
    return course


@pytest.mark.slow
def test_record_writes_a_missing_text_with_its_imports(by_hand):
    text = (by_hand / f"autograder/staff/hw{NUMBER}/recorded/scaled.txt").read_text(encoding="utf-8")
    assert text.splitlines()[1:] == [
        "from math import e",
        "# BEGIN SOLUTION",
        "return e * values",
        "# END SOLUTION",
    ]


@pytest.mark.parametrize(("homeworks", "left"), [([], []), ([2], ["hw8"])])
def test_record_deletes_the_references_of_a_homework_that_was_removed(tmp_path, monkeypatch, homeworks, left):
    write_tree(tmp_path, {"hw2/gone.json": "", "hw8/gone.json": ""})
    monkeypatch.setattr(record, "FOLDER", tmp_path)
    for name in ("all_blocks", "hunt_files", "challenge_files", "scratch_files"):
        monkeypatch.setattr(record, name, dict)
    monkeypatch.setattr(record, "homework_folders", lambda: {2: tmp_path / "hw2_mine"})
    record.record(homeworks)
    assert [path.parent.name for path in files_in(tmp_path)] == left


@pytest.mark.slow
@pytest.mark.parametrize(
    "command",
    [
        "autograder.staff.notebooks",
        "autograder starter ../out",
        f"autograder grade class --hw {NUMBER} --out ../graded --workers 1",
        "pytest tests/test_gate.py -k handout",
        pytest.param("pytest tests/test_presets.py tests/test_wiring.py", marks=pytest.mark.full),
    ],
)
def test_a_command_names_all_that_a_homework_begun_by_hand_lacks(by_hand, command):
    if command.startswith("pytest"):
        shutil.copytree(ROOT / "tests", by_hand / "tests", dirs_exist_ok=True)
    said = refusal("-m", *command.split(), cwd=by_hand)
    for file in ("README.md", "presets.py", f"run_hw{NUMBER}.py", f"hw{NUMBER}.py"):
        assert f"hw{NUMBER}_mine/{file}: " in said
    assert f"autograder/staff/hw{NUMBER}/answers.md: " in said
    assert "__init__.py" not in said


def test_two_homeworks_with_one_number_are_refused_and_a_copy_is_not(tmp_path, monkeypatch):
    monkeypatch.setattr(homework_parts, "ROOT", tmp_path)
    monkeypatch.setattr(homework_parts, "homework_folders", lambda: homework_folders(tmp_path))

    def add(folder, package):
        write_tree(tmp_path, {f"{folder}/__init__.py": "", f"{folder}/run_hw8.py": f'main("{package}")'})

    add("hw8_shipped", "hw8_shipped")
    add("hw8_shipped_copy", "hw8_shipped")
    homework_parts.require_parts([8], ["script"])
    add("hw8_mine", "hw8_mine")
    with pytest.raises(CourseError, match="hw8_mine and hw8_shipped are both homework 8"):
        homework_parts.require_parts([8], ["script"])


def test_an_exercises_summary_is_the_first_sentence_of_its_docstring():
    assert first_sentence("Keep the equal. Drop the rest.") == "Keep the equal"
    assert first_sentence("As Shao et al. do.\n\nMore.") == "As Shao et al. do"


def test_the_templates_hold_every_part_that_is_not_generated():
    written = {path.name.removesuffix(".txt") for path in scaffold.TEMPLATES.rglob("*.txt")}
    wanted = {
        path.format(folder="", number="N").rpartition("/")[2] for path, _ in homework_parts.PARTS.values()
    }
    assert wanted - written == {"hwN"}  # The folders of probes and of references.
