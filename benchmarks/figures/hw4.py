"""Homework 4's figures."""

from collections.abc import Sequence
from functools import partial

from matplotlib.figure import Figure

from benchmarks.learning import finished_run
from hw4_model_based.models.forecasts import forecast, plot_forecast
from hw4_model_based.presets import PRESETS
from hw4_model_based.studies import STUDIES, plot_study
from infrastructure.experiment import load_run
from infrastructure.logger import read_metrics
from infrastructure.plotting import Curve, draw_curves

HERE = "hw4_model_based/figures"
SEEDS = [0]  # The handout names them.
MBPO = ["mbpo_pendulum", "sac_pendulum_ratio4", "sac_pendulum_ratio1"]


def curves_of(names: Sequence[str]) -> list[Curve]:
    runs = [(name, finished_run(name, PRESETS[name], seed)) for name in names for seed in SEEDS]
    return [Curve(name, read_metrics(run.metrics), PRESETS[name].target_return) for name, run in runs]


def pendulum_forecast() -> Figure:
    run = finished_run("shooting_pendulum", PRESETS["shooting_pendulum"], 0)
    return plot_forecast(forecast(load_run(run.path, PRESETS)))


def planners() -> Figure:
    figure = Figure(figsize=(12, 3.4), layout="constrained")
    for axes, task in zip(figure.subplots(1, 3), ("obstacles", "pendulum", "reacher"), strict=True):
        draw_curves(axes, curves_of([f"shooting_{task}", f"cem_{task}"]), title=PRESETS[f"cem_{task}"].env)
    return figure


def mbpo() -> Figure:
    """The same validation returns against real steps, and against SAC's gradient steps."""
    figure = Figure(figsize=(9.5, 3.6), layout="constrained")
    clocks = {"env_steps": "real steps", "sac_steps": "SAC's gradient steps"}
    for axes, (clock, label) in zip(figure.subplots(1, 2), clocks.items(), strict=True):
        curves = [
            Curve(curve.label, [row | {"env_steps": row[clock]} for row in curve.rows if clock in row])
            for curve in curves_of(MBPO)
        ]
        draw_curves(axes, curves, metric="validation_return", title="Pendulum-v1")
        axes.axhline(-200, color="grey", linestyle="--", linewidth=1)
        axes.set_xlabel(label)
    return figure


FIGURES = {
    f"{HERE}/forecast.png": pendulum_forecast,
    f"{HERE}/planners.png": planners,
    f"{HERE}/mbpo.png": mbpo,
    **{f"{HERE}/{name}.png": partial(plot_study, study, SEEDS) for name, study in STUDIES.items()},
}
