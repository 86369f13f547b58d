"""What a homework's `experiments.py` is made of. Its `PLOTS` holds a `Plot` for each figure of the handout."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from infrastructure.commands.report.runs import Runs, Trial, as_variant
from infrastructure.tracking.comparison import Comparison
from infrastructure.tracking.plotting import draw_curves
from infrastructure.tracking.run_folder import EVAL_RETURN

RETURN = "train_return"


@dataclass(frozen=True)
class Plot:
    """One figure of a handout, and of a report.

    Attributes:
        title: the question that it answers.
        needs: all that `draw` will ask for, so that it can be trained beforehand, side by side.
        extension: whether it needs an optional exercise. A report leaves such plots out unless asked.
    """

    title: str
    needs: Sequence[Trial]
    draw: Callable[[Runs], Figure]
    extension: bool = False


def panels(
    title: str,
    *plans: tuple[str, Sequence[Trial]],
    extension: bool = False,
    adjust: Callable[[Figure], object] | None = None,
) -> Plot:
    """A row of learning curves, with a panel for each metric and its trials.

    Panels of one metric on one task have the same vertical scale. `adjust` has the last word.
    """

    def draw(runs: Runs) -> Figure:
        figure = Figure(figsize=(1.5 + 4 * len(plans), 4.4), layout="constrained")
        row = figure.subplots(1, len(plans), squeeze=False)[0]
        curves = [runs.curves(*trials) for _, trials in plans]
        styles = shared_styles([[curve.label for curve in own] for own in curves])
        first_of: dict[tuple[str, str], Axes] = {}
        for axes, (metric, trials), own in zip(row, plans, curves, strict=True):
            env = as_variant(trials[0], runs.presets).config(runs.presets).env
            if (first := first_of.setdefault((metric, env), axes)) is not axes:
                axes.sharey(first)
            draw_curves(axes, own, metric=metric, title=env, styles=styles)
            if legend := axes.get_legend():
                legend.set_loc("upper center")
                legend.set_bbox_to_anchor((0.5, -0.2))
        if adjust is not None:
            adjust(figure)
        return figure

    return Plot(title, list(dict.fromkeys(trial for _, trials in plans for trial in trials)), draw, extension)


def shared_styles(labels_by_panel: Sequence[Sequence[str]]) -> dict[str, int]:
    """Number the labels' colours and markers, so that a trial looks the same in every panel.

    A variant, such as `cql_medium_finetune`, looks like its base, `cql_medium`, unless a panel would then
    hold two curves that look alike.
    """
    styles: dict[str, int] = {}
    for label in dict.fromkeys(label for labels in labels_by_panel for label in labels):
        beside = {styles.get(other) for labels in labels_by_panel if label in labels for other in labels}
        bases = [base for base in styles if label.startswith((f"{base}_", f"{base} "))]
        free = [styles[base] for base in sorted(bases, key=len) if styles[base] not in beside]
        styles[label] = free[-1] if free else len(set(styles.values()))
    return styles


def versus(title: str, a: Trial, b: Trial, *, metric: str = EVAL_RETURN) -> Plot:
    """Two trials as `--compare` draws them: interquartile means, the probability of improvement, and curves."""

    def draw(runs: Runs) -> Figure:
        labels = as_variant(a, runs.presets).label, as_variant(b, runs.presets).label
        comparison = Comparison.of(
            labels, [runs.final_returns(a, metric)], [runs.final_returns(b, metric)], metric
        )
        return comparison.as_figure(runs.curves(a, b))

    return Plot(title, [a, b], draw)
