"""Plot the learning curves of saved runs. Runs of one preset with the same settings are averaged into one curve."""

import argparse
import json
import sys
from collections.abc import Sequence
from pathlib import Path

from infrastructure.errors import CourseError, unknown
from infrastructure.logger import read_metrics
from infrastructure.terminal import exit_status
from infrastructure.tracking.bands import band_for
from infrastructure.tracking.plotting import Curve, plot_curves, save_figure
from infrastructure.tracking.run_folder import runs_below, setting_in_words


def load_curves(paths: Sequence[Path]) -> list[Curve]:
    """A curve for every run in or below these folders. Of repeats of one run, only the longest is kept."""
    curves: dict[tuple[str, str, int], Curve] = {}
    for path in paths:
        for folder in runs_below(path):
            record = folder.read()
            label = " ".join([record.preset, *(setting_in_words(*item) for item in record.changed.items())])
            band = band_for(record.preset, record.config)
            curve = Curve(label, read_metrics(folder.metrics), record.target_return, band)
            key = (label, json.dumps(record.config, sort_keys=True), record.seed)
            if key in curves:
                print(
                    f"Seed {record.seed} of {label} was run more than once; the longest, latest run is drawn."
                )
            if key not in curves or len(curve.rows) >= len(curves[key].rows):
                curves[key] = curve
    return list(curves.values())


def main(argv: Sequence[str] | None = None, *, prog: str = "python -m infrastructure.plot") -> int:
    parser = argparse.ArgumentParser(prog=prog, description=__doc__)
    parser.add_argument("runs", nargs="+", type=Path, help="run folders, or folders that hold them")
    parser.add_argument(
        "--metric", default="train_return", help="the metric to plot: any name in metrics.jsonl"
    )
    parser.add_argument("--title", default="", help="the plot's title")
    parser.add_argument("--out", type=Path, default=Path("curves.png"), help="a .png, .pdf or .svg file")
    args = parser.parse_args(argv)

    curves = load_curves(args.runs)
    logged = {name for curve in curves for row in curve.rows for name in row}
    if not logged:
        raise CourseError("These runs have logged nothing yet.")
    if not any(curve.points(args.metric) for curve in curves):
        raise unknown("metric", args.metric, logged)
    save_figure(plot_curves(curves, metric=args.metric, title=args.title), args.out)
    print(f"Plot: {args.out}")
    return 0


if __name__ == "__main__":
    sys.exit(exit_status(main))
