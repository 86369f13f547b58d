"""Time otter-grader on the first submissions of `benchmarks.grading`'s class, with the same checks.

It runs as `otter run`, with no Docker and so no isolation. Install it apart from the course:

    pip install --target ../otter otter-grader
    python -m benchmarks.grading_otter ../otter
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

from benchmarks.made_up_class import core, write_class
from benchmarks.process_tree import measure
from infrastructure.errors import ROOT
from infrastructure.files import read_text, write_atomically
from infrastructure.terminal import exit_status

# The submission's folder is made a course of its own, so that the probes run on its files.
SCRIPT = """
import sys
sys.path.insert(0, {folder!r})
from autograder.references import load_references
from autograder.verdicts import judge
from autograder.worker import Attempt
from autograder.worker_main import HomeworkImporter, answer, prepare_torch
prepare_torch()
references, importer = load_references(), HomeworkImporter()
def status(name):
    request = dict(id=name, file=references[name].file, seed=2, edited=None, seconds=60, import_seconds=60)
    return judge(references[name], Attempt.from_json(answer(request, importer, lambda: None))).status
"""
TEST = """
from otter.test_files import test_case
OK_FORMAT = False
name = {name!r}
@test_case(points={points})
def test(status):
    assert status(name) == "pass"
"""


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("otter", type=Path, help="the folder that otter-grader is installed in")
    parser.add_argument("--students", type=int, default=3, choices=range(1, 10), help="the tenth is broken")
    args = parser.parse_args()
    otter = [sys.executable, "-m", "otter"]
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        options = {"cwd": folder, "env": os.environ | {"PYTHONPATH": str(args.otter.resolve())}}
        for exercise in core(2):
            test = TEST.format(name=exercise.id, points=exercise.points)
            write_atomically(folder / f"tests/{exercise.id.replace('.', '_')}.py", test)
        subprocess.run([*otter, "generate"], check=True, **options)  # type: ignore[call-overload]
        for name, expected in write_class(folder / "class", 2, args.students).items():
            with zipfile.ZipFile(folder / f"class/{name}.zip") as archive:
                archive.extractall(folder / name)
            for shared in ("infrastructure", "autograder"):
                shutil.copytree(ROOT / shared, folder / name / shared)
            write_atomically(folder / f"{name}.py", SCRIPT.format(folder=str(folder / name)))
            command = [*otter, "run", f"{name}.py", "-a", "autograder.zip", "-o", name, "--no-logo"]
            cost = measure(command, stdout=subprocess.DEVNULL, **options)  # type: ignore[arg-type]
            tests = json.loads(read_text(folder / name / "results.json"))["tests"]
            print(
                f"{name}: {cost}. Score {sum(test.get('score', 0) for test in tests):g}; ours is {expected}."
            )
    return 0


if __name__ == "__main__":
    sys.exit(exit_status(main))
