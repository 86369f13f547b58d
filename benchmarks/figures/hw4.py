"""Homework 4's figures."""

from functools import partial

from matplotlib.figure import Figure

from benchmarks.figures.panels import RETURN, panels
from benchmarks.learning import finished_run
from hw4_model_based.models.forecasts import forecast, plot_forecast
from hw4_model_based.presets import PRESETS
from hw4_model_based.studies import STUDIES, plot_study
from infrastructure.experiment import load_run
from infrastructure.logger import read_metrics
from infrastructure.plotting import Curve, draw_curves

HERE = "hw4_model_based/figures"
SEEDS = range(3)  # Of the studies, and of MBPO's comparison.
MBPO = ["mbpo_pendulum", "sac_pendulum_ratio4", "sac_pendulum_ratio1"]


def pendulum_forecast() -> Figure:
    run = finished_run("shooting_pendulum", PRESETS["shooting_pendulum"], 0)
    return plot_forecast(forecast(load_run(run.path, PRESETS)))


def mbpo() -> Figure:
    """The same validation returns against real steps, and against SAC's gradient steps."""
    runs = [
        (name, read_metrics(finished_run(name, PRESETS[name], s).metrics)) for name in MBPO for s in SEEDS
    ]
    figure = Figure(figsize=(9.5, 3.6), layout="constrained")
    for axes, clock in zip(figure.subplots(1, 2), ("env_steps", "sac_steps"), strict=True):
        curves = [
            Curve(name, [row | {"env_steps": row[clock]} for row in rows if clock in row])
            for name, rows in runs
        ]
        draw_curves(axes, curves, metric="validation_return", title="Pendulum-v1")
        axes.set_xlabel("real steps" if clock == "env_steps" else "SAC's gradient steps")
    return figure


FIGURES = {
    f"{HERE}/forecast.png": pendulum_forecast,
    f"{HERE}/planners.png": lambda: panels(
        *((RETURN, [f"shooting_{task}", f"cem_{task}"]) for task in ("obstacles", "pendulum", "reacher"))
    ),
    f"{HERE}/mbpo.png": mbpo,
    **{f"{HERE}/{name}.png": partial(plot_study, study, SEEDS) for name, study in STUDIES.items()},
}
