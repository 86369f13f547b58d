"""The autograder's command line.

Each command imports what it needs, so that `doctor` starts with no package installed, and `update` in a
half-updated tree.
"""

import argparse
import json
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from autograder.release import PROJECT, STATE, UNFINISHED
from infrastructure.errors import ROOT, CourseError
from infrastructure.exercises import homework_of
from infrastructure.terminal import exit_status

Command = Callable[[argparse.Namespace], int]

STAFF_COMMANDS = ("new", "record", "starter", "exam", "mark-exam", "grade", "gradebook", "gradescope")
HAS_STAFF_COMMANDS = (Path(__file__).parent / "staff/commands.py").exists()


def check(args: argparse.Namespace) -> int:
    """Check exercises, and name the mistakes. The exit status is 0 only if all pass."""
    from autograder.checking import run_checks

    options = {name: getattr(args, name) for name in ("core", "watch", "json", "time_limit", "hint", "seed")}
    return int(not run_checks(args.hw, args.only, **options))


def list_exercises(args: argparse.Namespace) -> int:
    """List the exercises and labs, with their files and points."""
    from autograder.labs import load_exercises_and_labs
    from autograder.references import select

    references = load_exercises_and_labs()
    fields = ("id", "file", "function", "points", "track")
    rows = [{name: getattr(references[key], name) for name in fields} for key in select(references, args.hw)]
    if args.json:
        print(json.dumps(rows, indent=2))
    else:
        for row in rows:
            print("{id:26} {points:3} points  {track:9}  {file}: {function}".format(**row))
    return 0


def debug(args: argparse.Namespace) -> int:
    """Rerun one case of a check under the debugger."""
    from autograder.labs import ChallengeLab, Scratch, load_labs
    from autograder.references import PUBLIC_SEED, load_references, select

    if isinstance(lab := load_labs().get(args.id), Scratch):
        from autograder.scratch.debugging import debug_scratch

        return int(not debug_scratch(lab, args.case, PUBLIC_SEED if args.seed is None else args.seed))
    if args.seed is not None:
        raise CourseError(f"--seed draws the tasks of a lab that trains, and {args.id} is not one.")
    if lab:
        advice = "" if isinstance(lab, ChallengeLab) else f" Run: python -m pdb {lab.file}"
        raise CourseError(f"{lab.id} is a lab, and has no cases to step through.{advice}")
    references = load_references()
    (exercise_id,) = select(references, only=[args.id])
    from autograder.debug import debug as run

    run(references[exercise_id], args.case)
    return 0


def wiring(args: argparse.Namespace) -> int:
    """Train each agent for seconds on tiny tasks with known values, to find faults between exercises."""
    from autograder.references import load_references, select

    references = load_references()
    homeworks = sorted({homework_of(name) for name in select(references, args.hw)})
    from autograder.wiring import check_wiring

    return int(not check_wiring(homeworks, args.agent))


def quiz(args: argparse.Namespace) -> int:
    """Practise for the exam, on questions that you work out by hand."""
    from autograder.quiz import run_quiz

    run_quiz(args.hw, args.topic)
    return 0


def submit(args: argparse.Namespace) -> int:
    """Say what a homework or a project still lacks, and write the zip to hand in."""
    from autograder.project_submission import submit_project
    from autograder.submitting import submit as submit_homework

    print(submit_project(args.project, args.out) if args.hw is None else submit_homework(args.hw, args.out))
    return 0


def doctor(args: argparse.Namespace) -> int:
    """Try Python, torch, each environment, rendering and the notebook kernel, and give a fix for each failure."""
    from autograder.doctor.command import doctor as run

    return run(verbose=args.verbose)


def student(args: argparse.Namespace) -> int:
    """Enter your name and id, once. Reports then carry them, and your default seeds follow from the id."""
    from autograder.enrolling import enter_student

    print(enter_student(args.name, args.id))
    return 0


def update(args: argparse.Namespace) -> int:
    """Take in a newer starter, and keep your work."""
    from autograder.updating.command import update as run

    print(run(args.tree, args.release, allow_older=args.allow_older))
    return 0


def _seed(text: str) -> int:
    if not (text.isdecimal() and int(text) < 2**32):
        raise argparse.ArgumentTypeError(f"it must be a whole number from 0 to {2**32 - 1}, not {text}")
    return int(text)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="python -m autograder", description="Checks the course's exercises."
    )
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def add(name: str, command: Command, *, hw: bool = True) -> argparse.ArgumentParser:
        own = commands.add_parser(name, description=command.__doc__, help=command.__doc__)
        own.set_defaults(command=command)
        if hw:
            add_list(own, "--hw", "N", "only these homeworks", int)
        return own

    def add_list(own: argparse.ArgumentParser, flag: str, metavar: str, about: str, kind: type = str) -> None:
        own.add_argument(flag, nargs="+", action="extend", default=[], type=kind, metavar=metavar, help=about)

    own = add("check", check)
    add_list(own, "--only", "ID", "only these exercises, such as hw2.gae")
    own.add_argument(
        "--core", action="store_true", help="only the required exercises: no extension and no lab"
    )
    own.add_argument("--json", type=Path, metavar="FILE", help="write the results here too")
    own.add_argument("--watch", action="store_true", help="check again whenever a file is saved")
    about = "a hint for a bug hunt: 1 is which instrument, 2 which part, 3 what idea"
    own.add_argument("--hint", nargs="?", type=int, choices=(1, 2, 3), const=1, default=0, help=about)
    own.add_argument("--time-limit", type=float, metavar="S", help="seconds for one case")
    seeds: dict[str, Any] = {
        "type": _seed,
        "metavar": "N",
        "help": "another draw of the tasks of a lab that trains",
    }
    own.add_argument("--seed", **seeds)
    add("list", list_exercises).add_argument("--json", action="store_true", help="print JSON")
    own = add("debug", debug, hw=False)
    own.add_argument("id", metavar="ID", help="the exercise, such as hw2.gae")
    own.add_argument("--case", type=int, default=1, help="the case's number, as a failed check gives it")
    own.add_argument("--seed", **seeds)
    add_list(add("wiring", wiring), "--agent", "NAME", "only these agents, such as ppo")
    own = add("quiz", quiz, hw=False)
    own.add_argument("--hw", type=int, required=True, metavar="N", help="the homework")
    add_list(own, "--topic", "TOPIC", "only these topics")
    own = add("submit", submit, hw=False)
    what = own.add_mutually_exclusive_group(required=True)
    what.add_argument("--hw", type=int, metavar="N", help="the homework")
    what.add_argument(
        "--project",
        nargs="?",
        const="",
        metavar="DIR",
        help="a project: this folder if it is one, or project/",
    )
    own.add_argument("--out", type=Path, metavar="ZIP", help="the default is hwN- or project-submission.zip")
    add("doctor", doctor, hw=False).add_argument("--verbose", action="store_true", help="list every trial")
    own = add("student", student, hw=False)
    add_list(own, "--name", "NAME", "as your instructor knows you")
    add_list(own, "--id", "ID", "your student number or login")
    own = add("update", update, hw=False)
    own.add_argument("release", type=Path, metavar="RELEASE", help="the newer starter: a folder or a zip")
    own.add_argument(
        "--tree", type=Path, default=ROOT, metavar="DIR", help="the tree to update, if not this one"
    )
    own.add_argument("--allow-older", action="store_true", help="go back to a release that you had before")
    if HAS_STAFF_COMMANDS:
        from autograder.staff.commands import add_commands

        add_commands(add, add_list)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    words = sys.argv[1:] if argv is None else argv
    if words and words[0] in STAFF_COMMANDS and not HAS_STAFF_COMMANDS:
        print(f"`{words[0]}` is for staff, and runs in a clone of the solved course.", file=sys.stderr)
        return 1
    args = _parser().parse_args(words)
    if args.command is not update and (ROOT / UNFINISHED).exists():
        print("An update was cut short. Run it again: python -m autograder update RELEASE", file=sys.stderr)
    return exit_status(lambda: _run(args))


def _run(args: argparse.Namespace) -> int:
    if any(ROOT.glob(f"{STATE}/backups/*/{PROJECT}")) and not (ROOT / UNFINISHED).exists():
        from autograder.updating.project import restore_project

        if note := restore_project(ROOT):
            print(note, file=sys.stderr)
    return args.command(args)


if __name__ == "__main__":
    sys.exit(main())
