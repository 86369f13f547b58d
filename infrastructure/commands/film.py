"""Record a GIF of a saved run's policy. The run may be unfinished, and of any homework."""

import argparse
from collections.abc import Mapping, Sequence
from contextlib import closing
from pathlib import Path

from infrastructure.borrowing import released_solutions
from infrastructure.config import Config
from infrastructure.errors import CourseError
from infrastructure.exercises import swapped
from infrastructure.homeworks import all_presets
from infrastructure.tracking.experiment import load_run
from infrastructure.tracking.run_folder import RunFolder, runs_below
from infrastructure.tracking.video import require_rendering, save_gif


def main(presets: Mapping[str, Config], argv: Sequence[str], *, prog: str) -> int:
    parser = argparse.ArgumentParser(prog=f"{prog} --replay", description=__doc__)
    parser.add_argument(
        "run", type=Path, metavar="RUN", help="a run's folder, such as runs/ppo_cartpole/seed0"
    )
    parser.add_argument("--out", type=Path, metavar="FILE", help="the default is policy.gif, in that folder")
    args = parser.parse_args(argv)
    folder = _only_run(args.run)
    out, record = args.out or folder.gif, folder.read()
    if out.suffix.lower() != ".gif":
        raise CourseError(f"--out must end in .gif, not be {out}.")
    if not folder.weights.exists():
        raise CourseError(f"{folder.path} has no {folder.weights.name}, so there is no policy to record.")
    trainer = load_run(folder.path, presets if record.preset in presets else all_presets())
    with closing(trainer.envs), swapped(released_solutions(record.borrowed)):
        require_rendering(trainer.config)
        save_gif(trainer, out)
    print(f"GIF: {out}")
    return 0


def _only_run(path: Path) -> RunFolder:
    """The run at a path: its folder, one of its files, or a folder that holds just that run."""
    folder = RunFolder(path.parent if path.is_file() else path)
    found = [folder.path] if folder.record.exists() else sorted(run.path for run in runs_below(path))
    if len(found) > 1:
        raise CourseError(f"{path} holds {len(found)} runs. Name one, such as {found[0]}.")
    return RunFolder(found[0])
