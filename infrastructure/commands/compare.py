"""Compare two groups of saved runs: interquartile means and the probability of improvement, with 95% intervals."""

import argparse
import dataclasses
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from infrastructure.commands.flags import add_metric_flag
from infrastructure.config import flag
from infrastructure.errors import CourseError
from infrastructure.logger import read_metrics
from infrastructure.tracking.comparison import Comparison
from infrastructure.tracking.plotting import Curve, save_figure
from infrastructure.tracking.provenance import changed_since
from infrastructure.tracking.run_folder import RUNS, TASK_SETTINGS, RunFolder, RunRecord

Run = tuple[RunFolder, RunRecord]

# A change to one of these voids a preset's target. The evaluation stays the same, so the scores are comparable.
TRAINING_ONLY = ("pretrained", "reward_source", "reward_model")


@dataclasses.dataclass
class Group:
    """The runs below one folder that have ended, by their task and their seed."""

    path: Path
    tasks: dict[str, dict[int, Run]]

    @classmethod
    def read(cls, path: Path, *, other: Path) -> "Group":
        """If the `other` group lies inside this folder, as a wrapper's runs do, take only the runs directly in it."""
        is_outer = path.resolve() in other.resolve().parents
        files = path.glob("*/run.json") if is_outer else path.rglob("run.json")
        group = cls(path, {})
        for file in sorted(files, key=lambda file: file.stat().st_mtime):
            group._add(RunFolder(file.parent))
        if not group.tasks:
            raise CourseError(
                f"There is no finished run {'directly in' if is_outer else 'in or below'} {path}."
            )
        for first, *others in (runs.values() for runs in group.tasks.values()):
            for run in others:
                group._require_alike(first, run)
            if any(changed_since(first[1].code | first[1].own_code, r.code | r.own_code) for _, r in others):
                print(f"The code changed between the runs in {path}, so they may not be of one method.")
        return group

    def scores(self, task: str, metric: str) -> list[float]:
        return [self.tasks[task][seed][1].score(metric) for seed in sorted(self.tasks[task])]

    def curves(self, task: str, letter: str) -> list[Curve]:
        runs = self.tasks[task].values()
        return [Curve(f"{letter}: {record.preset}", read_metrics(folder.metrics)) for folder, record in runs]

    def _add(self, folder: RunFolder) -> None:
        record = folder.read()
        if not record.has_ended:
            print(f"{folder.path} is left out, since it has not finished.")
            return
        runs = self.tasks.setdefault(_task_of(record), {})
        if record.seed in runs:
            earlier = runs[record.seed][0]
            if earlier.path.parent != folder.path.parent:
                self._require_alike(runs[record.seed], (folder, record))
            print(f"{earlier.path} is left out, since {folder.path} is a later run of its seed.")
        runs[record.seed] = folder, record

    def _require_alike(self, one: Run, other: Run) -> None:
        if difference := _difference(one[1], other[1]):
            raise CourseError(
                f"{self.path} mixes runs of different {difference}: {one[0].path} and {other[0].path}. "
                "Train the older seeds again, or name a folder with one setting's runs."
            )


def main(argv: Sequence[str], *, prog: str) -> int:
    parser = argparse.ArgumentParser(prog=f"{prog} --compare", description=__doc__)
    parser.add_argument(
        "a", type=Path, metavar="A", help="a folder of runs, or a preset that has one in runs/"
    )
    parser.add_argument("b", type=Path, metavar="B", help="likewise; both may hold several environments")
    parser.add_argument("--out", type=Path, default=Path("comparison.png"), help="a .png, .pdf or .svg file")
    add_metric_flag(parser)
    args = parser.parse_args(argv)

    first, second = _folder(args.a), _folder(args.b)
    a, b = Group.read(first, other=second), Group.read(second, other=first)
    pairs = _paired_tasks(a, b)
    comparison = Comparison.of(
        (str(a.path), str(b.path)),
        [a.scores(own, args.metric) for own, _ in pairs],
        [b.scores(own, args.metric) for _, own in pairs],
        args.metric,
    )
    for own, other in pairs:
        count = len(a.tasks[own])
        print(f"{own}: {count} run{'s' * (count != 1)} of A, and {len(b.tasks[other])} of B")
        if own != other:
            comparison.notes.append(f"A ran on {own}, and B on {other}. Their scores may not be comparable.")
    for letter, group in {"A": a, "B": b}.items():
        for task in sorted(group.tasks.keys() - {task for pair in pairs for task in pair}):
            comparison.notes.append(f"Only {letter} has runs on {task}, so those are left out.")
    print(f"\n{comparison.as_text()}")
    curves = a.curves(pairs[0][0], "A") + b.curves(pairs[0][1], "B") if len(pairs) == 1 else []
    save_figure(comparison.as_figure(curves), args.out)
    print(f"Plot: {args.out}")
    return 0


def _folder(path: Path) -> Path:
    return RUNS / path if not path.exists() and (RUNS / path).is_dir() else path


def _paired_tasks(a: Group, b: Group) -> list[tuple[str, str]]:
    """The tasks that both ran on. With one task each, they may differ, since a wrapper may be the very question."""
    if len(a.tasks) == len(b.tasks) == 1:
        return list(zip(a.tasks, b.tasks, strict=True))
    if not (shared := a.tasks.keys() & b.tasks.keys()):
        raise CourseError(
            f"No task has runs in both folders. {a.path} has {', '.join(a.tasks)}, and {b.path} has "
            f"{', '.join(b.tasks)}. Name folders with one task each."
        )
    return [(task, task) for task in sorted(shared)]


def _task_of(record: RunRecord) -> str:
    def words(value: Any) -> str:
        return " ".join(map(str, value)) if isinstance(value, list) else str(value)

    given = [
        name for name in TASK_SETTINGS if name not in ("env", *TRAINING_ONLY) and record.settings.get(name)
    ]
    return " ".join(
        [str(record.config.get("env")), *(f"{flag(n)} {words(record.settings[n])}" for n in given)]
    )


def _difference(one: RunRecord, other: RunRecord) -> str | None:
    """What keeps two runs on one task from being samples of the same method."""
    if one.preset != other.preset:
        return "presets"
    names = sorted(one.settings.keys() & other.settings.keys() - {"about", "target_return"})
    return next((flag(name) for name in names if one.settings[name] != other.settings[name]), None)
