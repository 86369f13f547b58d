"""Homework 2's figures, and the README's."""

from dataclasses import replace

import numpy as np
from matplotlib.figure import Figure

from benchmarks.figures.panels import RETURN, panels
from benchmarks.learning import finished_run, seeds_for
from hw2_policy_gradient.extension_presets import impala_trail_lag
from infrastructure.logger import read_metrics

HERE = "hw2_policy_gradient/figures"
REINFORCE = [
    f"reinforce_cartpole{variant}" for variant in ("", "_no_baseline", "_whole_episode", "_normalized")
]
LAMBDA = (RETURN, ["ppo_pendulum", "ppo_pendulum_lam0", "ppo_pendulum_lam1"])
LEVELS = ["daac_trail", "ppo_trail", "ppo_trail_shared"]
LAGS = (0, 8, 16, 32)


def last_tenth(metric: str, *, lag: int, correction: bool) -> list[float]:
    """For each seed, a metric's mean over the last tenth of an IMPALA run."""
    config = replace(
        impala_trail_lag, lag=lag, correction=correction or lag == 0
    )  # With no lag, ρ is 1 anyway.
    name = f"impala_trail_lag{'' if lag == impala_trail_lag.lag else lag}{'' if config.correction else '_uncorrected'}"
    runs = [read_metrics(finished_run(name, config, seed).metrics) for seed in seeds_for(config)]
    return [float(np.mean([row[metric] for row in rows[-len(rows) // 10 :]])) for rows in runs]


def against_lag() -> Figure:
    figure = Figure(figsize=(9.5, 3.6), layout="constrained")
    for axes, metric in zip(figure.subplots(1, 2), (RETURN, "entropy"), strict=True):
        for correction, label in [(True, "V-trace"), (False, "no correction")]:
            values = np.array([last_tenth(metric, lag=lag, correction=correction) for lag in LAGS])
            print(f"{metric}, {label}, at lags {LAGS}: {values.mean(axis=1).round(2)}")
            axes.plot(LAGS, values.mean(axis=1), "o-", label=label)
            axes.fill_between(LAGS, values.min(axis=1), values.max(axis=1), alpha=0.15)
        axes.set(xlabel="policy lag, in updates", ylabel=f"final {metric.replace('_', ' ')}", xticks=LAGS)
        axes.spines[["top", "right"]].set_visible(False)
        axes.legend(fontsize="small")
    return figure


FIGURES = {
    "docs/curves.png": lambda: panels(
        (RETURN, REINFORCE[:3]), LAMBDA, (RETURN, ["sac_pendulum", "td3_pendulum"])
    ),
    f"{HERE}/reinforce.png": lambda: panels((RETURN, REINFORCE)),
    f"{HERE}/algorithms.png": lambda: panels(
        (RETURN, ["reinforce_cartpole", "a2c_cartpole", "ppo_cartpole"]),
        (RETURN, ["a2c_inverted_pendulum", "ppo_inverted_pendulum"]),
    ),
    f"{HERE}/ppo.png": lambda: panels(LAMBDA, (RETURN, ["ppo_pendulum", "ppo_pendulum_no_clip"])),
    f"{HERE}/memory.png": lambda: panels((RETURN, ["a2c_lstm_tmaze", "ppo_lstm_tmaze", "ppo_tmaze"])),
    f"{HERE}/lag.png": against_lag,
    f"{HERE}/levels.png": lambda: panels(("seen_return", LEVELS), ("held_out_return", LEVELS)),
}
