"""Train each graded experiment on 20 seeds, and evaluate the saved runs as `grade` would.

Runs are kept, as in `benchmarks.learning`. Three agents that stop after their first update are evaluated too.
The exit status is 1 if a trained run is below its threshold, or one of those three reaches it.
"""

import argparse
import sys
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from statistics import median

from autograder.staff.grading.intake.archives import on_disk
from autograder.staff.grading.intake.runs import SubmittedCode, find_runs
from autograder.staff.grading.key import load_key
from autograder.staff.grading.marking.experiments import mark_experiment
from autograder.staff.grading.marking.worker import Marker, Setup
from autograder.staff.grading.settings import load_settings
from benchmarks.learning import as_cell, finished_run
from infrastructure.errors import CourseError
from infrastructure.homeworks import all_presets
from infrastructure.terminal import exit_status
from infrastructure.tracking.run_folder import RunFolder

UNTRAINED_SEEDS = 3


def graded_return(name: str, folder: RunFolder, episodes: int, marker: Marker) -> float:
    runs = find_runs(list(on_disk(folder.path, (name,))), [name], SubmittedCode({}, ()))[name]
    mark = mark_experiment(name, runs, episodes, marker.key, marker.sandbox)
    print(f"{folder.path}: {mark.message}", file=sys.stderr)
    if mark.value is None:
        raise CourseError(mark.message)
    return mark.value


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("presets", nargs="*", help="the default is all that course.toml grades")
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--settings", type=Path, metavar="FILE")
    args = parser.parse_args()
    settings, missed = load_settings(args.settings), False
    print("| Homework | Preset | Threshold | Worst | Median | Best untrained |\n|---|---|---|---|---|---|")
    for number, homework in settings.homeworks.items():
        names = [name for name in homework.experiments if name in args.presets or not args.presets]
        if not names:
            continue
        key = load_key(settings, number)
        with closing(Marker(Setup(key.packed, settings.limits, (), allow_no_isolation=True))) as marker:
            for name in names:
                experiment, preset = homework.experiments[name], all_presets([number])[name]
                trained = [finished_run(name, preset, seed) for seed in range(args.seeds)]
                untrained = [
                    finished_run(name, replace(preset, total_steps=1), seed, folder_name=f"{name}_untrained")
                    for seed in range(UNTRAINED_SEEDS)
                ]
                good, bad = (
                    [graded_return(name, folder, experiment.episodes, marker) for folder in folders]
                    for folders in (trained, untrained)
                )
                cells = " | ".join(map(as_cell, (min(good), median(good), max(bad))))
                print(f"| {number} | `{name}` | {experiment.threshold:g} | {cells} |", flush=True)
                missed |= not max(bad) < experiment.threshold <= min(good)
    return int(missed)


if __name__ == "__main__":
    sys.exit(exit_status(main))
