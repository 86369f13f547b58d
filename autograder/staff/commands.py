"""The staff's commands of `python -m autograder`. Each imports what it needs, since every command loads this file."""

import argparse
from collections.abc import Callable
from pathlib import Path
from typing import Any


def new(args: argparse.Namespace) -> int:
    """Staff: write a new homework that works as it stands, with one example exercise."""
    from autograder.staff.scaffold import new_homework

    print(new_homework(args.number, args.name))
    return 0


def record(args: argparse.Namespace) -> int:
    """Staff: bring the references and the handouts' tables up to date, and list every broken edit."""
    from autograder.staff.record import record as run

    run(args.hw, args.only)
    return 0


def starter(args: argparse.Namespace) -> int:
    """Staff: build the students' tree, and prove that it holds no solution."""
    from autograder.staff.grading.settings import load_settings
    from autograder.staff.starter import build_starter

    print(build_starter(args.out, args.hw, args.solutions, load_settings(args.settings)))
    return 0


def grade(args: argparse.Namespace) -> int:
    """Staff: grade a class's submissions of one homework, in a sandbox."""
    from autograder.staff.grading.classroom import Options, grade_class

    print(grade_class(Options(**{name: value for name, value in vars(args).items() if name != "command"})))
    return 0


def gradebook(args: argparse.Namespace) -> int:
    """Staff: join the graded homeworks into the term's gradebook."""
    from autograder.staff.grading.points.gradebook import write_gradebook
    from autograder.staff.grading.settings import load_settings

    print(write_gradebook(args.folders, args.out, load_settings(args.settings), args.roster, args.columns))
    return 0


def exam(args: argparse.Namespace) -> int:
    """Staff: make a different exam paper for each student, with its key."""
    from autograder.staff.exams.command import list_topics, make_exam
    from autograder.staff.grading.settings import load_settings

    if args.topics:
        print(list_topics(args.hw))
    else:
        print(make_exam(args.hw, args.roster, args.out, args.name, load_settings(args.settings)))
    return 0


def mark_exam(args: argparse.Namespace) -> int:
    """Staff: mark an exam from a sheet of the students' answers."""
    from autograder.staff.exams.marking.command import mark_exam as run

    print(run(args.folder, args.answers))
    return 0


def gradescope(args: argparse.Namespace) -> int:
    """Staff: build one homework's autograder zip for Gradescope."""
    from autograder.staff.grading.gradescope.building import build_zip
    from autograder.staff.grading.settings import load_settings

    settings = load_settings(args.settings)
    out = args.out or settings.private / f"gradescope-hw{args.hw}.zip"
    print(
        build_zip(
            args.hw, out, settings, code_only=args.code_only, allow_no_isolation=args.allow_no_isolation
        )
    )
    return 0


def add_commands(add: Callable[..., argparse.ArgumentParser], add_list: Callable[..., None]) -> None:
    """`add` adds a command to the parser, and `add_list` gives a command a flag that takes several values."""
    own = add("new", new, hw=False)
    own.add_argument("number", type=int, metavar="N", help="a number that no homework has, such as 9")
    own.add_argument("name", metavar="NAME", help="such as my_topic, for the folder hw9_my_topic")
    add_list(add("record", record), "--only", "ID", "only these exercises, such as hw2.gae")
    own = add("starter", starter)
    own.add_argument("out", type=Path, metavar="OUT", help="a new or empty folder, or a new .zip")
    own.add_argument("--settings", type=Path, metavar="FILE", help="in place of course.toml")
    add_list(own, "--solutions", "M", "release these homeworks' solutions, for --borrow", int)
    own = add("exam", exam)
    own.add_argument(
        "--roster", type=Path, metavar="CSV", help="the class list; a column `student` is enough"
    )
    own.add_argument("--out", type=Path, metavar="DIR", help="a folder for this exam alone")
    own.add_argument("--name", default="exam", help="such as midterm; another name gives other questions")
    own.add_argument("--settings", type=Path, metavar="FILE", help="in place of course.toml")
    own.add_argument("--topics", action="store_true", help="list the topics and their templates, and stop")
    own = add("mark-exam", mark_exam, hw=False)
    own.add_argument("folder", type=Path, metavar="DIR", help="the exam's --out")
    add_list(own, "--answers", "CSV", "the sheets of answers, in place of DIR/answers.csv", Path)
    _add_grading_options(
        *(add(command.__name__, command, hw=False) for command in (grade, gradebook, gradescope))
    )


def _add_grading_options(
    grade: argparse.ArgumentParser, gradebook: argparse.ArgumentParser, gradescope: argparse.ArgumentParser
) -> None:
    def add_path(own: argparse.ArgumentParser, flag: str, metavar: str, about: str, **options: Any) -> None:
        own.add_argument(flag, type=Path, metavar=metavar, help=about, **options)

    for own in (grade, gradescope):
        own.add_argument("--hw", type=int, required=True, metavar="N", help="the homework")
        own.add_argument(
            "--code-only",
            action="store_true",
            help="leave out the experiments, the challenge and a lab that trains",
        )
        own.add_argument(
            "--allow-no-isolation",
            action="store_true",
            help="go on even if students' code cannot be confined",
        )
    for own in (grade, gradebook, gradescope):
        add_path(own, "--settings", "FILE", "in place of course.toml")
    add_path(
        grade, "path", "PATH", "a platform's download, or a folder with a folder or zip for each student"
    )
    add_path(
        grade, "--out", "DIR", "where the grades go; use the same one to go on or to regrade", required=True
    )
    for own in (grade, gradebook):
        add_path(own, "--roster", "CSV", "the class list: a sheet of your own, or the platform's export")
    about = "a sheet of extensions, overrides or marks, or a folder of them; give it again for more"
    add_path(grade, "--adjustments", "CSV", about, action="append")
    add_path(grade, "--earlier", "DIR", "earlier homeworks' --out, for the late days used", nargs="*")
    add_path(grade, "--canvas", "CSV", "Canvas's exported gradebook, to fill in")
    grade.add_argument("--canvas-column", metavar="TITLE", help="its column, if the title does not say")
    add_path(grade, "--moodle", "CSV", "Moodle's grading worksheet, to fill in")
    grade.add_argument("--rescale", action="store_true", help="scale scores to the maximum in those files")
    about = "train N of the challenge's runs again from their settings, and flag those that fall far short"
    grade.add_argument("--retrain", type=int, default=0, metavar="N", help=about)
    grade.add_argument("--fresh", action="store_true", help="run every submission again, changed or not")
    grade.add_argument(
        "--workers", type=int, metavar="N", help="local processes (default: one for each core)"
    )
    grade.add_argument("--cluster", metavar="ADDRESS", help="a Dask scheduler, in place of local processes")
    add_path(gradebook, "folders", "DIR", "each homework's --out", nargs="+")
    about = "a sheet of outside marks, such as an exam's; give it again for more"
    add_path(gradebook, "--columns", "CSV", about, action="append", default=[])
    add_path(gradebook, "--out", "CSV", "the file to write", default=Path("gradebook.csv"))
    add_path(gradescope, "--out", "ZIP", "the file to write (default: in .grading/, beside course.toml)")
