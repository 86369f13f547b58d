"""Run the Gradescope zip in a copy of its folders, with this Python in place of the one that `setup.sh` makes.

The exit status is 1 if a submission would not fit in 768 MB, or in 10 minutes on half a core.
"""

import argparse
import json
import shutil
import sys
import tempfile
import zipfile
from pathlib import Path

from autograder.staff.grading.gradescope.building import build_zip
from autograder.staff.grading.settings import load_settings
from benchmarks.made_up_class import ACCIDENTS, blocks, core, solved_with
from benchmarks.process_tree import measure
from infrastructure.files import read_text, write_atomically
from infrastructure.terminal import exit_status


def unpack(built: Path, root: Path) -> Path:
    """Lay out the folders as Gradescope does."""
    with zipfile.ZipFile(built) as archive:
        archive.extractall(root / "source")
    shutil.copy(root / "source/run_autograder", root)
    (root / "run_autograder").chmod(0o755)
    (root / "submission").mkdir()
    python = root / "course/venv/bin/python"
    write_atomically(python, f'#!/bin/sh\nexec "{sys.executable}" "$@"\n')
    python.chmod(0o755)
    return root


def run_command(root: Path) -> list[str]:
    return ["env", f"COURSE_PREFIX={root / 'course'}", str(root / "run_autograder")]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hw", type=int, default=2)
    parser.add_argument(
        "--runs", type=Path, metavar="DIR", help="saved runs to hand in with the correct code"
    )
    parser.add_argument("--settings", type=Path, metavar="FILE")
    args = parser.parse_args()
    names = [reference.id for reference in core(args.hw)]
    submissions = {"correct": {name: blocks()[name].code for name in names}}
    submissions |= {kind: dict.fromkeys(names, ACCIDENTS[kind]) for kind in ("memory hog", "endless loop")}
    missed = False
    with tempfile.TemporaryDirectory() as scratch:
        built = Path(scratch, "autograder.zip")
        build_zip(args.hw, built, load_settings(args.settings), code_only=False, allow_no_isolation=False)
        for kind, answers in submissions.items():
            root = unpack(built, Path(scratch, kind))
            for name, text in solved_with(args.hw, answers).items():
                write_atomically(root / "submission" / name, text)
            if args.runs and kind == "correct":
                shutil.copytree(args.runs, root / "submission/runs")
            cost = measure(run_command(root), every=0.1, cwd=root)
            score = json.loads(read_text(root / "results/results.json"))["score"]
            print(f"Every exercise {kind}: score {score}, {cost}", flush=True)
            missed |= cost.peak_mb > 768 or 2 * cost.cpu_s > 600
    return int(missed)


if __name__ == "__main__":
    sys.exit(exit_status(main))
