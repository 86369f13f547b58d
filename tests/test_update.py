"""`update` on whole trees."""

import itertools
import json
import shutil
import zipfile

import pytest

from autograder.release import ORIGINALS, Originals
from autograder.staff.grading.settings import load_settings
from autograder.staff.starter import starter_files
from autograder.updating import transaction
from autograder.updating.command import update
from autograder.updating.reading import read_release
from infrastructure.errors import ROOT, CourseError
from infrastructure.files import write_json
from tests.conftest import edit
from tests.grading.conftest import CRITIC, write_tree

WRITEUP, GAE = "hw2_policy_gradient/writeup.md", "autograder/references/hw2/gae.json"


@pytest.fixture(scope="module")
def starter():
    return dict(starter_files([2], [], load_settings()))


@pytest.fixture(scope="module")
def handed_out(starter):
    """Homework 2's starter, cut down to a few files of each kind."""
    kept = [
        CRITIC,
        WRITEUP,
        GAE,
        "release.json",
        "requirements.txt",
        "infrastructure/seeds.py",
        "docs/checks.md",
    ]
    return {name: starter[name] for name in [*kept, "hw2_policy_gradient/hw2.ipynb"]}


@pytest.fixture
def mine(tmp_path, handed_out):
    tree = write_tree(tmp_path / "my wörk", handed_out)
    write_json(tree / ORIGINALS, Originals.of(read_release(tree)).to_json())
    edit(tree / CRITIC, 'raise Unsolved("hw2.gae")', "return my_advantages")
    edit(tree / WRITEUP, "## Q2", "My answer.\n\n## Q2")
    edit(tree / "hw2_policy_gradient/hw2.ipynb", "import numpy as np", "import numpy as np  # Mine.")
    return write_tree(tree, {"hw2_policy_gradient/mine.py": "OWN = 1\n"})


@pytest.fixture
def release(tmp_path, handed_out):
    tree = write_tree(tmp_path / "release", handed_out | {"infrastructure/new.py": "NEW = 1\n"})
    edit(
        tree / CRITIC, 'lam: float,\n) -> Tensor:\n    """', 'lam: float,\n) -> Tensor:\n    """A new hint. '
    )
    edit(tree / GAE, '"hint":"', '"hint":"perhaps ')
    edit(tree / "hw2_policy_gradient/hw2.ipynb", "# Homework 2", "# Homework two")
    edit(tree / "requirements.txt", "rich==", "rich>=")
    (tree / "docs/checks.md").unlink()
    return tree


def state(tree):
    paths = (path for path in tree.rglob("*") if path.is_file() and "backups" not in path.parts)
    return {path.relative_to(tree).as_posix(): path.read_bytes() for path in paths if path.name != ".lock"}


@pytest.mark.slow
def test_it_keeps_the_work_backs_up_says_what_changed_and_can_be_run_twice(mine, release):
    before = state(mine)
    printed = update(mine, release)
    after = state(mine)
    assert "hw2.gae: its docstring changed; its hints changed." in printed
    assert "python install.py" in printed
    assert "Look at" not in printed
    assert b"return my_advantages" in after[CRITIC]
    assert b"A new hint." in after[CRITIC]
    assert all(word in after["hw2_policy_gradient/hw2.ipynb"] for word in (b"# Mine.", b"Homework two"))
    assert after.keys() ^ before.keys() == {"infrastructure/new.py", "docs/checks.md"}
    assert all(after[name] == before[name] for name in (WRITEUP, "hw2_policy_gradient/mine.py"))
    (backup,) = (mine / ".course/backups").iterdir()
    assert all(
        (backup / name).read_bytes() == before[name] for name in before if before[name] != after.get(name)
    )
    assert update(mine, release) == "Your tree is up to date."
    assert state(mine) == after


class Killed(BaseException):
    pass


@pytest.mark.slow
def test_a_kill_before_any_write_loses_nothing_and_the_next_run_finishes(
    mine, release, tmp_path, monkeypatch
):
    unbroken = shutil.copytree(mine, tmp_path / "unbroken")
    news = update(unbroken, release).splitlines()[0]
    for moment in itertools.count():
        tree, writes = shutil.copytree(mine, tmp_path / f"killed{moment}"), itertools.count()

        def dying(real, moment=moment, writes=writes):
            def write(*args):
                if next(writes) == moment:
                    raise Killed
                real(*args)

            return write

        try:
            with monkeypatch.context() as patch:
                for name in ("write_atomically", "write_json", "_put"):
                    patch.setattr(transaction, name, dying(getattr(transaction, name)))
                update(tree, release)
            break
        except Killed:
            assert b"return my_advantages" in (tree / CRITIC).read_bytes()
            assert news in update(tree, release)
            assert state(tree) == state(unbroken)
    assert moment > 15


def test_it_says_when_a_new_file_takes_the_place_of_the_students_own(mine, release):
    printed = update(write_tree(mine, {"install.py": "MINE"}), write_tree(release, {"install.py": "STAFFS"}))
    assert "Look at install.py: the staff's new file" in printed
    assert [path.read_bytes() for path in mine.glob(".course/backups/*/install.py")] == [b"MINE"]


def test_it_brings_the_traces_and_the_code_that_reads_them(starter, mine, release):
    new = ["autograder/references/hw2/ppo_update.trace", "autograder/tracing/telling.py"]
    update(mine, write_tree(release, {name: starter[name] for name in new}))
    assert [(mine / name).read_bytes() for name in new] == [(ROOT / name).read_bytes() for name in new]


def test_work_done_after_a_kill_is_kept(mine, release, monkeypatch):
    real = transaction._put

    def dying(tree, name, data):
        real(tree, name, data)
        if name == CRITIC:
            raise Killed

    with monkeypatch.context() as patch, pytest.raises(Killed):
        patch.setattr(transaction, "_put", dying)
        update(mine, release)
    edit(mine / CRITIC, "my_advantages", "later_work")
    assert "cut short" in update(mine, release)
    assert [
        (mine / CRITIC).read_text(encoding="utf-8").count(text) for text in ("later_work", "A new hint")
    ] == [1, 1]


def test_a_zip_with_a_wrapping_folder_updates_a_tree_from_windows(mine, release, tmp_path):
    for name, data in state(mine).items():
        (mine / name).write_bytes(b"\xef\xbb\xbf" * (name == CRITIC) + data.replace(b"\n", b"\r\n"))
    printed = update(mine, tmp_path / shutil.make_archive(tmp_path / "new", "zip", tmp_path, "release"))
    merged = (mine / CRITIC).read_bytes()
    assert "Look at" not in printed
    assert all(text in merged for text in (b"my_advantages", b"A new hint"))
    assert merged.count(b"\r\n") == merged.count(b"\n")


def test_a_tree_with_no_record_of_its_starter_keeps_its_work(mine, release):
    shutil.rmtree(mine / ".course")
    write_tree(mine, {"release.json": '{"format": 1, "homeworks": [2], "solutions": []}\n'})
    assert "hw2.gae: its docstring changed" in update(mine, release)
    after = state(mine)
    assert all(text in after[CRITIC] for text in (b"my_advantages", b"A new hint"))
    assert b"My answer." in after[WRITEUP]
    assert b"# Mine." in after["hw2_policy_gradient/hw2.ipynb"]
    assert update(mine, release) == "Your tree is up to date."


def test_a_release_of_another_homework_leaves_this_one_alone(mine, tmp_path):
    before = state(mine)
    other = {
        "release.json": '{"format": 1, "homeworks": [1], "solutions": []}',
        "hw1_imitation/__init__.py": "",
    }
    update(mine, write_tree(tmp_path / "other", other))
    assert all((mine / name).read_bytes() == before[name] for name in before if "hw2" in name)
    listed = json.loads((mine / "release.json").read_text(encoding="utf-8"))
    assert (listed["homeworks"], list(listed["schemes"])) == ([1, 2], ["hw2"])
    assert CRITIC in Originals.load(mine).texts


def test_a_change_to_the_infrastructure_is_merged_or_else_named(mine, release):
    edit(mine / "infrastructure/seeds.py", "import numpy", "import math\nimport numpy")
    edit(release / "infrastructure/seeds.py", "2**62", "2**61")
    assert "Look at" not in update(mine, release)
    assert all(text in (mine / "infrastructure/seeds.py").read_bytes() for text in (b"import math", b"2**61"))
    edit(mine / "infrastructure/seeds.py", "2**61", "7")
    edit(release / "infrastructure/seeds.py", "2**61", "8")
    assert "Look at infrastructure/seeds.py" in update(mine, release)


def test_an_older_release_is_taken_only_on_request(mine, release, tmp_path, handed_out):
    update(mine, release)
    with pytest.raises(CourseError, match="later release"):
        update(mine, write_tree(tmp_path / "older", handed_out))
    update(mine, tmp_path / "older", allow_older=True)
    assert b"A new hint" not in (mine / CRITIC).read_bytes()


def test_what_is_doubtful_is_refused_and_nothing_changes(mine, release, tmp_path):
    with zipfile.ZipFile(tmp_path / "out.zip", "w") as archive:
        archive.writestr("release.json", '{"format": 1}')
        archive.writestr("../outside.py", "")
    write_tree(
        tmp_path,
        {"half.zip": (tmp_path / "out.zip").read_bytes()[:50], "later/release.json": '{"format": 2}'},
    )
    before = state(mine)
    causes = {
        tmp_path / "absent": "Cannot read",
        tmp_path / "half.zip": "not a folder or a whole zip",
        tmp_path / "out.zip": "leads out",
        tmp_path / "later": "format 2",
        release / "infrastructure": "no starter",
        mine: "is the tree to be updated",
        shutil.copytree(mine, tmp_path / "a friend's"): "has a solution in it",
    }
    for source, cause in causes.items():
        with pytest.raises(CourseError, match=cause):
            update(mine, source)
    with pytest.raises(CourseError, match="solved course"):
        update(ROOT, release)
    edit(mine / CRITIC, "import torch", "import torch torch")
    with pytest.raises(CourseError, match=r"value_critic.py:\d+ has a syntax error"):
        update(mine, release)
    edit(mine / CRITIC, "import torch torch", "import torch")
    assert state(mine) == before
