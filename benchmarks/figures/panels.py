"""A row of panels, each with the learning curves of a few presets."""

from collections.abc import Sequence

from matplotlib.figure import Figure

from benchmarks.learning import all_presets, finished_run, seeds_for
from infrastructure.logger import read_metrics
from infrastructure.plotting import Curve, draw_curves

RETURN = "train_return"


def panels(*plans: tuple[str, Sequence[str]]) -> Figure:
    """A panel for each metric and its presets."""
    presets = all_presets([])
    figure = Figure(figsize=(1.5 + 4 * len(plans), 4.4), layout="constrained")
    for axes, (metric, names) in zip(figure.subplots(1, len(plans), squeeze=False)[0], plans, strict=True):
        runs = [
            (name, finished_run(name, presets[name], s)) for name in names for s in seeds_for(presets[name])
        ]
        curves = [Curve(name, read_metrics(run.metrics), presets[name].target_return) for name, run in runs]
        draw_curves(axes, curves, metric=metric, title=presets[names[0]].env)
        if legend := axes.get_legend():
            legend.set_loc("upper center")
            legend.set_bbox_to_anchor((0.5, -0.2))
    return figure
