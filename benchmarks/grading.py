"""Grade a made-up class of homework 2, code only, and check every score.

Every submission differs, and a tenth are broken. The time includes recording the answer key. The exit status
is 1 if a score is wrong, or if a class of 300 takes more than 5 minutes or 2 GB.
"""

import argparse
import csv
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.made_up_class import write_class
from benchmarks.process_tree import measure
from infrastructure.errors import ROOT
from infrastructure.terminal import exit_status

HOMEWORK = 2


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--students", type=int, nargs="+", default=[300], help="a class of each size")
    parser.add_argument(
        "--written", type=int, help="exercises that each attempts (default: all the core ones)"
    )
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--keep", type=Path, metavar="DIR", help="work here, and leave the files")
    args = parser.parse_args()
    missed = False
    with tempfile.TemporaryDirectory() as scratch:
        folder = args.keep or Path(scratch)
        for size in args.students:
            download, out = folder / f"class-{size}", folder / f"graded-{size}"
            expected = write_class(download, HOMEWORK, size, written=args.written)
            settings = shutil.copy(ROOT / "course.toml", folder)
            command = [sys.executable, "-m", "autograder", "grade", download, "--hw", HOMEWORK, "--out", out]
            command += ["--code-only", "--settings", settings, "--workers", args.workers]
            cost = measure(command, cwd=ROOT)
            again = measure(command, cwd=ROOT, stdout=subprocess.DEVNULL)
            with (out / "grades.csv").open(encoding="utf-8") as file:
                scores = {row["student"]: int(row["score"]) for row in csv.DictReader(file)}
            wrong = [name for name in expected if scores.get(name) != expected[name]]
            print(
                f"{size} students: {cost}. Again, with no change: {again}. Wrong scores: {wrong or 'none'}."
            )
            missed |= bool(wrong) or (size == 300 and (cost.wall_s > 300 or cost.peak_mb > 2000))
    return int(missed)


if __name__ == "__main__":
    sys.exit(exit_status(main))
