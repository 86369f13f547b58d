"""What `python hunt.py` does round a bug hunt's script: it reads the flags, seeds, trains, and draws the page."""

import argparse
import inspect
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeVar

import torch

from infrastructure.borrowing import released_solutions
from infrastructure.errors import CourseError
from infrastructure.exercises import homework_of, swapped
from infrastructure.logger import as_text
from infrastructure.pytorch_util import seed_everything
from infrastructure.terminal import exit_status
from infrastructure.tracking.instrument_page import PANELS, Panel
from infrastructure.tracking.monitor import Monitor
from infrastructure.tracking.run_folder import MAX_SEED, unused_folder
from infrastructure.tracking.student import default_seeds

BAND = "hunt_band.json"  # Beside the script: the range of the sound script's runs.

Settings = TypeVar("Settings")


def run_hunt(
    train: Callable[[Settings, int], Monitor],
    settings: Settings,
    *,
    panels: Sequence[Panel] = (),
    argv: Sequence[str] | None = None,
) -> int:
    """Run a script's `train`, and return the exit status. `panels` are drawn after the usual ones."""
    parser = argparse.ArgumentParser(prog="hunt.py", description="Train, and draw the run's instruments.")
    parser.add_argument("--seed", type=int, metavar="S", help="the default is your own first seed")
    parser.add_argument("--out", type=Path, metavar="DIR", help="the default is a new folder under runs/")
    about = "use these exercises' released solutions"
    parser.add_argument("--borrow", nargs="+", default=[], metavar="ID", help=about)
    args = parser.parse_args(argv)

    def command() -> int:
        folder = Path(inspect.getfile(train)).resolve().parent
        homework = homework_of(folder.name)
        seed = default_seeds(1)[0] if args.seed is None else args.seed
        if not 0 <= seed <= MAX_SEED:
            raise CourseError(f"--seed must be from 0 to {MAX_SEED}, not {seed}.")
        with swapped(released_solutions(args.borrow)):
            monitor = seeded_run(train, settings, seed)
        page = monitor.save(
            args.out or unused_folder(f"hw{homework}_hunt", seed),
            title=f"Homework {homework}'s bug hunt, seed {seed}",
            band=folder / BAND if (folder / BAND).exists() else None,
            panels=(*PANELS, *panels),
        )
        if returns := [row["eval_return"] for row in monitor.finish() if "eval_return" in row]:
            print(f"The last evaluation's return is {as_text(returns[-1])}.")
        print(f"Compare the instruments with the sound script's band: {page}")
        return 0

    return exit_status(command)


def seeded_run(train: Callable[[Settings, int], Monitor], settings: Settings, seed: int) -> Monitor:
    """Train with torch set up as the trainer sets it up."""
    torch.set_num_threads(1)
    torch.distributions.Distribution.set_default_validate_args(False)
    seed_everything(seed)
    return train(settings, seed)
