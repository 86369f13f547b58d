"""Plots learning curves. Runs that share a label are drawn as their mean, with their range shaded."""

import io
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter
from numpy.typing import NDArray

from infrastructure.errors import CourseError
from infrastructure.files import write_atomically
from infrastructure.logger import Row, return_name, steps_of
from infrastructure.tracking.bands import Band

IMAGE_FORMATS = ("png", "pdf", "svg")
# One for each label, so that curves differ by more than colour. Dashes are kept for the target.
MARKERS = ("", "s", "^", "D", "v", "P", "X", "*", "<", ">", "p")
SAME_LENGTH = 1.05  # The last rollout is always completed, so runs of one preset can differ by this factor.


@dataclass(frozen=True)
class Curve:
    """One run's rows of metrics."""

    label: str
    rows: Sequence[Row]
    target: float | None = None
    # The range of correct code's curves. It is drawn only if the plot has one label.
    band: Band | None = None

    def points(self, metric: str) -> list[tuple[int, float]]:
        """The steps at which a metric was logged, each with its value."""
        named = ((row, return_name(row) if metric == "train_return" else metric) for row in self.rows)
        return [(steps_of(row), row[name]) for row, name in named if name in row]


def plot_curves(curves: Sequence[Curve], *, metric: str = "train_return", title: str = "") -> Figure:
    """A figure of `draw_curves`. It is made without pyplot, so it needs no display."""
    figure = Figure(figsize=(7, 4), layout="constrained")
    draw_curves(figure.subplots(), curves, metric=metric, title=title)
    return figure


def draw_curves(
    axes: Axes,
    curves: Sequence[Curve],
    *,
    metric: str = "train_return",
    title: str = "",
    styles: Mapping[str, int] | None = None,
) -> None:
    """For each label, the mean over its runs, shaded from the lowest run to the highest.

    `styles` numbers each label's colour and marker. Without it, the labels take the next ones in turn.
    """
    drawn = [curve for curve in curves if curve.points(metric)]
    lines, labels = list[Artist](), list[str]()
    band = drawn[0].band if len({curve.label for curve in drawn}) == 1 else None
    if band is not None and metric == "train_return":
        lines.append(
            axes.fill_between(band.steps, band.low, band.high, color="grey", alpha=0.25, linewidth=0)
        )
        labels.append(f"correct code ({band.seeds} seeds, smoothed)")
    for index, label in enumerate(dict.fromkeys(curve.label for curve in drawn), start=len(axes.lines)):
        steps, values = align([curve for curve in drawn if curve.label == label], metric)
        style, colour = (styles[label], f"C{styles[label]}") if styles else (index, None)
        marker = MARKERS[style % len(MARKERS)] or ("o" if len(steps) == 1 else "")
        every = max(1, len(steps) // 8)  # Staggered, so that curves that coincide show all their markers.
        marked = (index * every // 3 % every, every)
        mean = np.nanmean(values, axis=0)
        (line,) = axes.plot(steps, mean, color=colour, marker=marker, markevery=marked, markersize=5)
        if len(values) > 1:
            low, high = np.nanmin(values, axis=0), np.nanmax(values, axis=0)
            axes.fill_between(steps, low, high, color=line.get_color(), alpha=0.15, linewidth=0)
        lines.append(line)
        labels.append(label if len(values) == 1 else f"{label} ({len(values)} runs)")
    if metric == "train_return":
        for target in sorted({curve.target for curve in drawn if curve.target is not None}):
            lines.append(axes.axhline(target, color="grey", linestyle="--", linewidth=1))
            labels.append(f"target {target:g}")
    rows = [row for curve in drawn for row in curve.rows]
    for start in sorted({row.get("offline_updates", 0) for row in rows if row["env_steps"]} - {0}):
        lines.append(axes.axvline(start, color="black", linestyle=":", linewidth=1))
        labels.append("fine-tuning starts")
    if lines:
        for text in axes.legend(lines, labels, fontsize="small").get_texts():
            text.set_parse_math(False)
    axes.set_title(title, parse_math=False)
    units = dict.fromkeys("environment steps" if row["env_steps"] else "offline updates" for row in rows)
    axes.set_xlabel(" + ".join(units) or "environment steps")
    is_validated = any("validation_return" in row and return_name(row) != metric for row in rows)
    is_offline = metric == "train_return" and is_validated
    axes.set_ylabel("return" if is_offline else metric.replace("_", " "), parse_math=False)
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.2)


def align(curves: Sequence[Curve], metric: str) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """The runs' values on one grid of steps: `[S]` and `[runs, S]`, with NaN outside a run's own span.

    A run keeps its last value until just after its last row, so that it does not drop out of the final mean.
    """
    points = [np.array(curve.points(metric)).T for curve in curves]
    grid = max((steps for steps, _ in points), key=lambda steps: steps[-1])
    values = np.array([np.interp(grid, x, y, left=np.nan) for x, y in points])
    ends = np.array([[steps_of(curve.rows[-1])] for curve in curves])
    return grid, np.where(grid <= SAME_LENGTH * ends, values, np.nan)


def save_figure(figure: Figure, path: Path) -> None:
    image_format = path.suffix.removeprefix(".").lower()
    if image_format not in IMAGE_FORMATS:
        raise CourseError(f"Cannot save a plot as {path}: its name must end in .png, .pdf or .svg.")
    image = io.BytesIO()
    figure.savefig(image, format=image_format, dpi=110)
    write_atomically(path, image.getvalue())
