"""One answer key and one sandbox serve all these tests, since each takes seconds to make."""

import csv
import functools
import io
import json
import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest

from autograder.__main__ import main
from autograder.staff.grading import classroom
from autograder.staff.grading.intake.archives import File
from autograder.staff.grading.intake.placing import place
from autograder.staff.grading.key import load_key
from autograder.staff.grading.marking import worker
from autograder.staff.grading.marking.worker import CODE, Marker, Setup, Work
from autograder.staff.grading.settings import Limits, load_settings, reading
from benchmarks.made_up_class import blocks, solved_with

EQUATIONS = "hw2_policy_gradient/agents/policy_gradient.py"
CRITIC = "hw2_policy_gradient/critics/value_critic.py"
POLICY = "hw2_policy_gradient/policies/mlp_policy.py"
WRITEUP = "hw2_policy_gradient/writeup.md"
LIMITS = Limits(seconds=2, memory_mb=300)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Whichever test first needs the answer key waits half a minute for it."""
    for item in items:
        if item.path.parent == Path(__file__).parent and "key" in item.fixturenames:
            item.add_marker(pytest.mark.slow)


def homework(*solved, **answers):
    """Homework 2's files, with these exercises solved and this code in those. Names have no `hw2.`."""
    codes = {name: blocks()[f"hw2.{name}"].code for name in solved} | answers
    return solved_with(2, {f"hw2.{name}": code for name, code in codes.items()})


def as_files(contents):
    encoded = {name: data.encode() if isinstance(data, str) else data for name, data in contents.items()}
    return [
        File(tuple(name.split("/")), len(data), functools.partial(io.BytesIO, data))
        for name, data in encoded.items()
    ]


def write_tree(folder, contents):
    for name, data in contents.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data.encode() if isinstance(data, str) else data)
    return folder


def rows_of(path, **options):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file, **options))


_references = functools.cache(reading.load_exercises_and_labs)


@pytest.fixture(autouse=True)
def references_read_once(monkeypatch):
    """Reading them would be most of the time that a small class takes."""
    monkeypatch.setattr(reading, "load_exercises_and_labs", _references)


@pytest.fixture(scope="session")
def staff(tmp_path_factory):
    """A folder with settings and a fixed private seed, which parallel workers share."""
    base = tmp_path_factory.getbasetemp()
    folder = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "staff"
    for name, text in {"course.toml": "format = 1\n", ".grading/seed.txt": "for the tests\n"}.items():
        if not (folder / name).exists():
            (write_tree(tmp_path_factory.mktemp("draft"), {name: text}) / name).replace(
                _with_parent(folder / name)
            )
    return folder


def _with_parent(path):
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    return path


@pytest.fixture(scope="session")
def key(staff):
    return load_key(load_settings(staff / "course.toml"), 2)


@pytest.fixture(scope="session")
def marker(key):
    with closing(Marker(Setup(key.packed, LIMITS, (), allow_no_isolation=True))) as marker:
        yield marker


@pytest.fixture
def confined(marker):
    if marker.sandbox.isolation.holes:
        pytest.skip("this machine has no isolation")


@pytest.fixture
def marks(marker):
    """The marks of the exercises that some files attempt, by their short names."""

    def of(contents):
        found = marker.mark(Work(place(as_files(contents), marker.key.starter, marker.key.earlier)))[CODE][
            "marks"
        ]
        return {name.removeprefix("hw2."): mark for name, mark in found.items() if mark["status"] != "todo"}

    return of


def results(tmp_path, student):
    """What the `grade` fixture wrote for a student, in Gradescope's format."""
    return json.loads((tmp_path / f"out/students/{student}/results.json").read_text(encoding="utf-8"))


def scores(rows):
    return {name: row["score"] for name, row in rows.items()}


def writeup(**answers):
    """A submission's `writeup.md`, with the headings Q1 and Q2."""
    sections = {"Q1": "", "Q2": ""} | answers
    return {WRITEUP: "".join(f"## {name}\n\n{text}\n\n" for name, text in sections.items())}


@pytest.fixture
def grade(tmp_path, staff, marker, monkeypatch, capsys):
    """Runs the command on `tmp_path/class`, with the shared sandbox. Returns the rows of grades.csv by student."""
    monkeypatch.setattr(classroom, "open_executor", lambda **_: ThreadPoolExecutor(1))
    monkeypatch.setattr(worker, "_marker", lambda setup: marker)
    monkeypatch.setattr(classroom, "load_key", lambda *_: marker.key)
    shutil.copytree(staff, tmp_path, dirs_exist_ok=True)

    def run(*args, path="class", out="out", status=0):
        where = [tmp_path / path, "--hw", 2, "--out", tmp_path / out, "--settings", tmp_path / "course.toml"]
        found = main(["grade", *map(str, [*where, *args])])
        run.printed = "".join(capsys.readouterr())
        assert found == status, run.printed
        return None if status else {row["student"]: row for row in rows_of(tmp_path / out / "grades.csv")}

    return run
