"""Grade a made-up class of homework 2, code only, and check every score.

Every submission differs, and a tenth are broken. The time includes recording the answer key. The exit status
is 1 if a score is wrong, or if a class of 300 takes more than 5 minutes or 2 GB.

A worker marks each submission by itself, so only the first process's work can grow faster than the class.
`--copies` measures that cheaply, on a class made of copies whose marks are already stored.
"""

import argparse
import csv
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from autograder.staff.grading.marking.worker import CODE
from autograder.staff.grading.output.folder import OutputFolder
from benchmarks.made_up_class import write_class
from benchmarks.process_tree import Cost, measure
from infrastructure.errors import ROOT
from infrastructure.terminal import exit_status

HOMEWORK = 2


def grade(folder: Path, name: str, workers: int, **options: Any) -> Cost:
    command = [sys.executable, "-m", "autograder", "grade", folder / f"class-{name}", "--hw", HOMEWORK]
    command += ["--out", folder / f"graded-{name}", "--settings", folder / "course.toml"]
    return measure([*command, "--code-only", "--workers", workers], cwd=ROOT, **options)


def grade_copies(folder: Path, size: int, copies: int) -> Cost:
    """Read every zip, compare every pair and write every output, but run no student's code."""
    name = f"{size}x{copies}"
    marked, copied = (OutputFolder(folder / f"graded-{own}", HOMEWORK) for own in (size, name))
    (folder / f"class-{name}").mkdir()
    with copied.locked():
        for path in (folder / f"class-{size}").iterdir():
            for copy in range(copies):
                shutil.copy(path, folder / f"class-{name}/{path.stem}-{copy}.zip")
                record = marked.records.load(path.stem)
                if not record.problem:
                    # Equal copies would leave no code rare, and make the comparison too easy.
                    record.parts[CODE]["prints"] = [value ^ copy for value in record.of_code("prints")]
                copied.records.save(f"{path.stem}-{copy}", record)
    return grade(folder, name, 1, stdout=subprocess.DEVNULL)


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--students", type=int, default=300)
    parser.add_argument("--copies", type=int, nargs="*", default=[1, 10])
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--keep", type=Path, metavar="DIR", help="a new folder, in which the files are left")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder, size = (args.keep or Path(scratch)).resolve(), args.students
        expected = write_class(folder / f"class-{size}", HOMEWORK, size)
        shutil.copy(ROOT / "course.toml", folder)
        cost = grade(folder, str(size), args.workers)
        with (folder / f"graded-{size}/grades.csv").open(encoding="utf-8") as file:
            scores = {row["student"]: int(row["score"]) for row in csv.DictReader(file)}
        wrong = [name for name in expected if scores.get(name) != expected[name]]
        print(f"{size} students: {cost}. Wrong scores: {wrong or 'none'}.", flush=True)
        for copies in args.copies:
            print(
                f"{size * copies} students, already marked: {grade_copies(folder, size, copies)}.", flush=True
            )
    return int(bool(wrong) or (size == 300 and (cost.wall_s > 300 or cost.peak_mb > 2000)))


if __name__ == "__main__":
    sys.exit(exit_status(main))
