"""Print one table of the runs that `benchmarks.learning` has kept, for the presets as they stand. It trains nothing.

Only fresh seeds count, and not those that the presets were tuned on.
"""

import sys
from collections.abc import Sequence
from statistics import median

from benchmarks.learning import APART, FIRST_FRESH_SEED, RUNS, as_cell, count_reached, is_core, is_current
from infrastructure.config import Config
from infrastructure.homeworks import all_presets, homework_folders
from infrastructure.terminal import exit_status
from infrastructure.tracking.run_folder import RunFolder, RunRecord


def kept_runs(name: str, preset: Config) -> list[RunRecord]:
    records = (RunFolder(path.parent).read() for path in (RUNS / name).glob("seed*/run.json"))
    return [record for record in records if record.seed >= FIRST_FRESH_SEED and is_current(record, preset)]


def reached(records: Sequence[RunRecord], target: float | None) -> str:
    if target is None or not records:
        return f"{len(records)} run" if records else "not run"
    return f"{count_reached((record.eval_return for record in records), target)} of {len(records)}"


def row(homework: int, name: str, preset: Config) -> list[str]:
    records, target = kept_runs(name, preset), preset.target_return
    returns = [record.eval_return for record in records if record.eval_return is not None]
    return [
        f"{homework}{'' if is_core(name, preset) else '+'}",
        f"`{name}`",
        "none" if target is None else f"{target:g}",
        reached(records, target),
        f"{as_cell(median(returns))} ({as_cell(min(returns))})" if returns else "",
        f"{median(record.cpu_s for record in records) / 60:.2f}" if records else "",
    ]


def main() -> int:
    print("| Homework | Preset | Target | Reached | Median (worst) | Minutes |\n" + "|---" * 6 + "|")
    for number in homework_folders():
        for name, preset in all_presets([number]).items():
            if not name.endswith(APART):
                print(f"| {' | '.join(row(number, name, preset))} |")
    return 0


if __name__ == "__main__":
    sys.exit(exit_status(main))
