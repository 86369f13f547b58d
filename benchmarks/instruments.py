"""Train presets, and print the share of the CPU time that the instruments and their page take.

The instruments' own calls are timed within one run, since two runs differ by more than the effect. The exit status is
1 if the readings take 5% or more of any run.
"""

import argparse
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from unittest import mock

import torch
from torch.optim.optimizer import register_optimizer_step_pre_hook as register

from infrastructure.config import Config
from infrastructure.errors import unknown
from infrastructure.homeworks import all_presets
from infrastructure.instruments import watching as watching_module
from infrastructure.rl_trainer import Trainer
from infrastructure.terminal import exit_status
from infrastructure.tracking.instrument_page import plot_instruments
from infrastructure.tracking.plotting import save_figure

PRESETS = (
    *("sac_pendulum", "dagger_track", "matd3_spread2", "ppo_cartpole", "iql_medium", "bc_pendulum"),
    *("rnd_medium_roaming", "gail_cartpole", "vpg_exits_told", "q_learning_cliff"),
)


class Stopwatch:
    def __init__(self) -> None:
        self.seconds = 0.0

    def timed(self, function: Callable[..., Any]) -> Callable[..., Any]:
        def call(*args: Any) -> Any:
            before, start = time.process_time(), time.process_time()
            result = function(*args)
            # Reading the clock takes time too.
            self.seconds += time.process_time() - start - (start - before)
            return result

        return call


def cost(config: Config) -> tuple[float, float, float]:
    """The CPU seconds of training, of the readings within that, and of drawing the page."""
    trainer, readings, page = Trainer(config), Stopwatch(), Stopwatch()
    own, watching = trainer.instruments, trainer.instruments.watching

    @contextmanager
    def timed_watching(is_due: bool) -> Iterator[None]:
        block = readings.timed(watching)(is_due)
        readings.timed(block.__enter__)()
        yield
        readings.timed(block.__exit__)(None, None, None)

    with (
        mock.patch.multiple(
            own, watching=timed_watching, read_validation=readings.timed(own.read_validation)
        ),
        mock.patch.multiple(
            own.recent, add=readings.timed(own.recent.add), add_step=readings.timed(own.recent.add_step)
        ),
        mock.patch.object(watching_module, register.__name__, lambda hook: register(readings.timed(hook))),
    ):
        trainer.train()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "page.png")
        page.timed(lambda: save_figure(plot_instruments(trainer.logger.rows, title=""), path))()
    return trainer.cpu_s, readings.seconds, page.seconds


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("presets", nargs="*", default=PRESETS)
    names, presets = parser.parse_args().presets, all_presets()
    for name in set(names) - presets.keys():
        raise unknown("preset", name, presets)
    torch.set_num_threads(1)
    print("| Preset | Training, s | Readings | Page, s |\n|---|---|---|---|")
    shares = []
    for name in names:
        training, readings, page = cost(presets[name])
        shares.append(readings / training)
        print(f"| `{name}` | {training:.1f} | {shares[-1]:.1%} | {page:.2f} |", flush=True)
    return int(max(shares) >= 0.05)


if __name__ == "__main__":
    sys.exit(exit_status(main))
