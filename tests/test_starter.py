import json
import re
import shutil

import pytest
import yaml

from autograder.__main__ import STAFF_COMMANDS
from autograder.labs import load_labs
from autograder.references import load_references
from autograder.staff.markers import all_blocks, find_blocks, homework_folders
from autograder.staff.starter import build_starter, with_imports
from autograder.updating.reading import read_release
from benchmarks.made_up_class import renamed
from infrastructure.errors import ROOT, CourseError
from infrastructure.experts import expert_names
from infrastructure.writeup import COMMENT
from tests.conftest import edit, edit_solution, keep_only, python
from tests.test_notebooks import execute

pytestmark = pytest.mark.slow

QUICK = ["ppo_cartpole", "--total-steps", 64, "--rollout-steps", 8, "--max-episode-steps", 10]


@pytest.fixture(scope="module")
def starter(tmp_path_factory):
    out = tmp_path_factory.mktemp("starter") / "my starter"
    build_starter(out)
    return out


def test_every_exercise_is_todo_and_scores_zero(starter, tmp_path):
    process = python("-m", "autograder", "check", "--json", tmp_path / "out.json", cwd=starter)
    rows = json.loads((tmp_path / "out.json").read_text(encoding="utf-8"))["exercises"]
    assert {row["id"]: row["status"] for row in rows} == dict.fromkeys([*all_blocks(), *load_labs()], "todo")
    assert process.returncode == 1
    assert "pass, 0 of" in process.stdout
    assert f"{len(rows)} failed" in python("-m", "pytest", "autograder", cwd=starter).stdout


def test_nothing_for_staff_is_shipped_and_every_link_works(starter):
    assert not [
        path
        for path in starter.rglob("*")
        if path.name in ("staff", "tests", "benchmarks", "released", "answers.md", "rubric.md")
    ]
    assert (starter / "project/run_project.py").exists()
    assert len(list(starter.glob("hw*/practice.json"))) == len(list(starter.glob("hw*/README.md")))
    assert "Question 1 of" in python("-m", "autograder", "quiz", "--hw", 2, cwd=starter, input="q").stdout
    assert "is for staff" in python("-m", "autograder", "record", cwd=starter).stdout
    for page in starter.rglob("*.md"):
        shown = COMMENT.sub("", page.read_text(encoding="utf-8"))
        for link in re.findall(r"\]\((?!http)([^)#]+)", re.sub(r"`[^`\n]*`", "", shown)):
            assert (page.parent / link).exists(), f"{page}: {link}"


def test_its_help_lists_only_the_students_commands(starter):
    theirs, ours = (python("-m", "autograder", "--help", cwd=tree).stdout for tree in (starter, ROOT))
    assert "submit" in theirs and "Staff" not in theirs
    assert "Staff: grade" in ours
    assert re.findall(r"(?m)^ +(\S+)\s+Staff:", ours) == list(STAFF_COMMANDS)


def test_core_is_green_once_the_required_exercises_pass(starter, tmp_path):
    tree = shutil.copytree(starter, tmp_path / "tree")
    required = [name for name, own in load_references().items() if own.homework == 2 and own.track == "core"]
    for name in required:
        file = all_blocks()[name].file
        source = (tree / file).read_text(encoding="utf-8")
        block = next(own for own in find_blocks(source, file) if own.id == name)
        (tree / file).write_text(block.replaced(all_blocks()[name].code), encoding="utf-8")
    assert python("-m", "autograder", "check", "--core", "--hw", 2, cwd=tree).returncode == 0
    inside = python("-m", "pytest", "--core", cwd=tree / "hw2_policy_gradient")
    assert inside.returncode == 0 and f"{len(required)} passed" in inside.stdout
    for words in ([], ["autograder", "--hw", 2]):
        listed = python(
            "-m", "pytest", *words, "--collect-only", "-q", cwd=tree / "hw2_policy_gradient"
        ).stdout
        assert "hw2.vtrace" in listed and "hw3." not in listed
    refused = python("-m", "autograder", "check", "--core", "--only", "hw2.vtrace", cwd=tree)
    assert "hw2.vtrace is not a required exercise" in refused.stdout


def test_its_workflow_and_dev_container_are_part_of_a_release(starter):
    files = read_release(starter)
    job = yaml.safe_load(files[".github/workflows/checks.yml"])["jobs"]["check"]
    assert job["strategy"]["matrix"]["homework"] == list(homework_folders())
    assert json.loads(files[".devcontainer/devcontainer.json"])["postCreateCommand"].split()[-1] in files


def test_running_it_names_the_missing_exercise(starter):
    process = python("run_hw2.py", cwd=starter / "hw2_policy_gradient")
    file, line = re.search(r"at (\S+):(\d+)", process.stdout).groups()
    assert (
        'raise Unsolved("hw2.get_action")'
        in (starter / file).read_text(encoding="utf-8").splitlines()[int(line) - 1]
    )
    assert "python -m autograder check --only hw2.get_action" in process.stdout
    assert "Traceback" not in process.stdout
    assert process.returncode == 1


def test_its_notebook_stops_with_a_friendly_message(starter):
    with pytest.raises(Exception, match=r"Exercise hw2\.get_action is not written yet") as caught:
        execute(starter / "hw2_policy_gradient/hw2.ipynb")
    assert "Traceback" not in str(caught.value)


def test_a_folder_that_is_in_use_is_refused(starter):
    with pytest.raises(CourseError, match="not empty"):
        build_starter(starter)


def test_a_released_solution_can_be_borrowed_and_the_run_says_so(tmp_path):
    build_starter(tmp_path, [2], solutions=[2])
    assert not list(tmp_path.rglob("hw3*"))
    chapter = (tmp_path / "docs/foundations.md").read_text(encoding="utf-8")
    assert "Chapter 3 shows" in " ".join(chapter.split())  # Its link went with the homework.
    for block in all_blocks().values():
        if block.id.startswith("hw2.") and block.id != "hw2.gae":
            shutil.copy(ROOT / block.file, tmp_path / block.file)
    edit_solution(
        tmp_path, "hw2.gae", 'from infrastructure.exercises import Unsolved\nraise Unsolved("hw2.gae")'
    )
    released, not_borrowed = tmp_path / "released", all_blocks()["hw2.value_loss"]
    (released / not_borrowed.file).write_text(not_borrowed.replaced("return 1 / 0"), encoding="utf-8")
    script = "hw2_policy_gradient/run_hw2.py"
    assert "add --borrow hw2.gae" in python(script, *QUICK, cwd=tmp_path).stdout
    assert python(script, *QUICK, "--borrow", "hw2.gae", "--out", "mine", cwd=tmp_path).returncode == 0
    assert json.loads((tmp_path / "mine/run.json").read_text(encoding="utf-8"))["borrowed"] == ["hw2.gae"]


def test_an_earlier_homework_comes_along():
    assert with_imports([3]) == [2, 3]


@pytest.mark.full
def test_homework_1_stands_alone_with_its_experts_and_trains_once_it_is_solved(tmp_path):
    build_starter(tmp_path, [1])
    assert [path.name for path in tmp_path.glob("hw*")] == ["hw1_imitation"]
    assert expert_names(tmp_path / "infrastructure/experts") == expert_names()
    quick = {"cwd": tmp_path / "hw1_imitation"}
    assert "is not written yet" in python("run_hw1.py", "bc_track", "--total-steps", 2, **quick).stdout
    for file in {block.file for block in all_blocks().values() if block.id.startswith("hw1.")}:
        shutil.copy(ROOT / file, tmp_path / file)
    assert python("run_hw1.py", "bc_track", "--total-steps", 2, **quick).returncode == 0


def test_an_exercise_from_an_earlier_homework_is_named_as_such(starter):
    printed = python("run_hw3.py", "ac_cartpole", cwd=starter / "hw3_q_actor_critic").stdout
    assert "Homework 3 builds on this exercise from homework 2" in printed


def test_a_leak_or_a_bad_marker_leaves_no_starter(course):
    keep_only(course, 2)
    handout = course / "hw2_policy_gradient/README.md"
    edit(handout, "\n", "\n" + renamed(all_blocks()["hw2.gae"].code, "_mine"))
    assert (
        "README.md holds the solution of hw2.gae"
        in python("-m", "autograder", "starter", "out", "--hw", 2, cwd=course).stdout
    )
    edit(course / all_blocks()["hw2.gae"].file, "# END SOLUTION", "# END SOLUTON")
    assert re.search(
        r"value_critic.py:\d+: misspelt", python("-m", "autograder", "starter", "out", cwd=course).stdout
    )
    assert not [path for path in course.iterdir() if path.name == "out" or path.name.startswith(".starter")]
