"""Draw the pictures in docs/debugging.md, training the runs that are missing.

Each picture is one run on seed 3, over the band of its unchanged preset on seeds 0 to 2.
"""

import argparse
import dataclasses
import shlex
import sys
from collections.abc import Mapping
from typing import Any, NamedTuple

from matplotlib.figure import Figure

from benchmarks.bands import runs_of
from benchmarks.learning import finished_run
from infrastructure.config import flag
from infrastructure.errors import ROOT, unknown
from infrastructure.homeworks import all_presets
from infrastructure.logger import read_metrics
from infrastructure.terminal import exit_status
from infrastructure.tracking.instrument_bands import InstrumentBand
from infrastructure.tracking.instrument_page import PANELS, plot_instruments
from infrastructure.tracking.plotting import save_figure

SEED, BAND_SEEDS = 3, (0, 1, 2)


class Case(NamedTuple):
    preset: str
    changes: Mapping[str, Any]
    # One from each panel that is shown, in order. With none, the whole page is shown.
    metrics: tuple[str, ...]

    @property
    def arguments(self) -> str:
        """What to put after `run_hwN.py`, to repeat the run."""
        values = {flag(name): own[0] if isinstance(own, tuple) else own for name, own in self.changes.items()}
        flags = [
            f"{name} {str(own).lower() if isinstance(own, bool) else shlex.quote(str(own))}"
            for name, own in values.items()
        ]
        return " ".join([self.preset, *flags, f"--seed {SEED}"])


CASES = {
    "healthy": Case("ppo_pendulum", {}, ()),
    "slow_target": Case(
        "sac_pendulum", {"tau": 0.0002}, ("train_return", "true_value", "explained_variance")
    ),
    "idle_critic": Case(
        "ppo_pendulum", {"value_coef": 0}, ("train_return", "true_value", "explained_variance")
    ),
    "narrow_policy": Case("ppo_pendulum", {"initial_log_std": -3}, ("train_return", "entropy", "approx_kl")),
    "long_steps": Case("ppo_pendulum", {"lr": 0.03}, ("train_return", "approx_kl", "clip_fraction")),
    "raw_rewards": Case(
        "ppo_pendulum", {"normalize_rewards": False}, ("train_return", "grad_norm", "reward_rms")
    ),
    "wide_policy": Case(
        "ppo_pendulum", {"entropy_coef": 0.3}, ("train_return", "entropy", "saturated_fraction")
    ),
    "large_inputs": Case(
        "ppo_pendulum",
        {"normalize_obs": False, "wrappers": ("gymnasium.wrappers:RescaleObservation(-1e3,1e3)",)},
        ("train_return", "obs_rms", "explained_variance"),
    ),
}


def picture(name: str, case: Case) -> Figure:
    preset = all_presets()[case.preset]
    folder_name = f"debugging_{name}" if case.changes else None
    run = finished_run(
        case.preset, dataclasses.replace(preset, **case.changes), SEED, folder_name=folder_name
    )
    band = InstrumentBand.of(runs_of(case.preset, preset, BAND_SEEDS))
    panels = [panel for metric in case.metrics for panel in PANELS if metric in panel.metrics]
    return plot_instruments(
        read_metrics(run.metrics), title=case.arguments, band=band, panels=panels or PANELS
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=list(CASES), help="only these pictures")
    for name in parser.parse_args().names:
        if name not in CASES:
            raise unknown("picture", name, CASES)
        file = f"docs/figures/debugging_{name}.png"
        save_figure(picture(name, CASES[name]), ROOT / file)
        print(file, flush=True)
    return 0


if __name__ == "__main__":
    sys.exit(exit_status(main))
