"""Train each graded experiment on 20 seeds, and evaluate the saved runs as `grade` would.

Runs are kept, as in `benchmarks.learning`. The exit status is 1 if one of them is below its threshold.
"""

import argparse
import sys
from contextlib import closing
from pathlib import Path
from statistics import median

from autograder.staff.grading.intake.archives import on_disk
from autograder.staff.grading.intake.runs import find_runs
from autograder.staff.grading.key import load_key
from autograder.staff.grading.marking.experiments import mark_experiment
from autograder.staff.grading.marking.worker import Marker, Setup
from autograder.staff.grading.settings import load_settings
from benchmarks.learning import all_presets, finished_run
from infrastructure.terminal import exit_status


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("presets", nargs="*", help="the default is all that course.toml grades")
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--settings", type=Path, metavar="FILE")
    args = parser.parse_args()
    settings, missed = load_settings(args.settings), False
    print("| Preset | Threshold | Worst | Median | Seeds |\n|---|---|---|---|---|")
    for number, homework in settings.homeworks.items():
        names = [name for name in homework.experiments if name in args.presets or not args.presets]
        if not names:
            continue
        key = load_key(settings, number)
        with closing(Marker(Setup(key.packed, settings.limits, (), allow_no_isolation=True))) as marker:
            for name in names:
                experiment, returns = homework.experiments[name], []
                for seed in range(args.seeds):
                    folder = finished_run(name, all_presets([number])[name], seed)
                    runs = find_runs(list(on_disk(folder.path, (name,))), [name])[name]
                    mark = mark_experiment(name, runs, experiment.episodes, key, marker.sandbox)
                    returns.append(float("-inf") if mark.value is None else mark.value)
                    print(f"{name}, seed {seed}: {mark.message}", file=sys.stderr)
                worst, middle = min(returns), median(returns)
                print(
                    f"| `{name}` | {experiment.threshold:g} | {worst:.0f} | {middle:.0f} | {args.seeds} |",
                    flush=True,
                )
                missed |= worst < experiment.threshold
    return int(missed)


if __name__ == "__main__":
    sys.exit(exit_status(main))
