"""Train presets on several seeds, and print how many reached their target, and how long they took.

Runs are kept, so the same command again runs only what is missing or has new settings. The exit status
is 1 if a preset reaches its target on fewer than 9 seeds in 10, or an extension on fewer than 4 in 5.
"""

import argparse
import contextlib
import dataclasses
import hashlib
import io
import shutil
import sys
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from statistics import fmean, median

from filelock import FileLock

from infrastructure.commands.report import Runs, Variant, average
from infrastructure.config import Config
from infrastructure.errors import unknown
from infrastructure.files import read_versioned_json, write_json
from infrastructure.homeworks import all_presets
from infrastructure.logger import as_text
from infrastructure.terminal import exit_status
from infrastructure.tracking.experiment import Experiment, run_experiment, stored_config
from infrastructure.tracking.run_folder import RunFolder, RunRecord

RUNS = Path("runs/benchmark")
FIRST_FRESH_SEED = 200  # Presets are tuned on the seeds below it.
# Presets that run only when named. `benchmarks.challenges` measures the latter.
APART = ("_long", "_challenge")


def is_core(name: str, preset: Config) -> bool:
    return not (name.endswith(APART) or preset.about.startswith(("Extension", "Warm-up")))


def fresh_seeds(count: int) -> range:
    return range(FIRST_FRESH_SEED, FIRST_FRESH_SEED + count)


def seeds_for(name: str, preset: Config) -> range:
    if name.endswith(APART):
        return fresh_seeds(3)
    return fresh_seeds(10 if is_core(name, preset) and preset.target_return is not None else 5)


def is_current(record: RunRecord, preset: Config) -> bool:
    """Whether a run has ended, and had the settings that the preset has now."""
    stored = stored_config(record, preset)
    has_its_settings = dataclasses.replace(stored, target_return=preset.target_return) == preset
    return has_its_settings and record.has_ended


def finished_run(name: str, preset: Config, seed: int, *, folder_name: str | None = None) -> RunFolder:
    folder = RunFolder(RUNS / (folder_name or name) / f"seed{seed}")
    with FileLock(f"{folder.path}.lock"):  # Two commands, one on each core, may need the same run.
        if folder.record.exists():
            if is_current(folder.read(), preset):
                return folder
            shutil.rmtree(folder.path)
        with contextlib.redirect_stdout(io.StringIO()):
            run_experiment(Experiment(preset=name, config=preset, seed=seed, out=folder.path, pictures=False))
        if folder.read().status == "interrupted":  # The run has caught Ctrl-C, and must not be measured.
            raise KeyboardInterrupt
    return folder


def kept_result(settings: str, compute: Callable[[], float]) -> float:
    """A number that belongs to no run, such as a point of a study. Its figure and its claims share it."""
    path = RUNS / "results" / f"{hashlib.sha256(settings.encode()).hexdigest()[:16]}.json"
    if not path.exists():
        write_json(path, {"format": 1, "settings": settings, "value": compute()})
    return read_versioned_json(path, 1)["value"]


def benchmark_runs(seeds: Sequence[int]) -> Runs:
    presets = all_presets()

    def find(variant: Variant, seed: int) -> RunFolder:
        return finished_run(variant.preset, variant.config(presets), seed, folder_name=variant.folder_name)

    return Runs(presets, seeds, find, kept_result)


def count_reached(returns: Iterable[float | None], target: float) -> int:
    """A run that diverged has no return, and is a miss."""
    return sum(value is not None and value >= target for value in returns)


def is_reliable(reached: int, runs: int, *, core: bool = False) -> bool:
    """A core preset must reach its target on 9 seeds in 10, and any other on 4 in 5."""
    return 10 * reached >= (9 if core else 8) * runs


def as_cell(value: float | None) -> str:
    if value is None:
        return "diverged"
    return as_text(value) if abs(value) < 20 else f"{value:.0f}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "presets",
        nargs="*",
        help="the default is all but the _long ones, the challenges and those that download",
    )
    parser.add_argument("--hw", type=int, nargs="+", default=[])
    parser.add_argument(
        "--seeds", type=int, nargs="+", help="the default is ten fresh ones for a core target, or else five"
    )
    args = parser.parse_args()
    presets = all_presets(args.hw)
    for name in set(args.presets) - presets.keys():
        raise unknown("preset", name, presets)

    print(
        "| Preset | Target | Reached | Evaluation return, by seed | Mean training return | Steps | Seconds |"
    )
    print("|---|---|---|---|---|---|---|")
    missed = False
    usual = [name for name, preset in presets.items() if not (name.endswith(APART) or preset.downloads)]
    for name in args.presets or usual:
        seeds = args.seeds or seeds_for(name, presets[name])
        folders = [finished_run(name, presets[name], seed) for seed in seeds]
        records = [folder.read() for folder in folders]
        returns = [record.eval_return for record in records]
        goal = "none | "
        if (target := presets[name].target_return) is not None:
            reached = count_reached(returns, target)
            missed |= not is_reliable(reached, len(returns), core=is_core(name, presets[name]))
            goal = f"{target:g} | {reached} of {len(returns)}"
        each = ", ".join(map(as_cell, returns))
        area = fmean(average(name)(benchmark_runs(seeds)))
        seconds = median(record.cpu_s for record in records)
        steps = median(record.steps for record in records)
        print(f"| `{name}` | {goal} | {each} | {as_cell(area)} | {steps:,.0f} | {seconds:.0f} |", flush=True)
    return int(missed)


if __name__ == "__main__":
    sys.exit(exit_status(main))
