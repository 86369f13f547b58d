"""Homework 1's figures."""

from collections.abc import Sequence
from dataclasses import replace
from typing import cast

import numpy as np
from matplotlib.figure import Figure

from benchmarks.figures.panels import RETURN, panels
from benchmarks.learning import finished_run, seeds_for
from hw1_imitation.agents.cloning import CloningConfig
from hw1_imitation.paths import paths_of, plot_paths
from hw1_imitation.presets import PRESETS
from infrastructure.experiment import load_run
from infrastructure.experts import expert_for

HERE = "hw1_imitation/figures"


def final_returns(name: str, demonstrations: int) -> list[float | None]:
    """Each seed's evaluation return, when a preset is given so many demonstrations."""
    preset = cast(CloningConfig, PRESETS[name])
    if demonstrations != preset.demonstrations:
        name = f"{name}_{demonstrations}_demonstrations"
        preset = replace(preset, demonstrations=demonstrations, validation_episodes=1)
    return [finished_run(name, preset, seed).read().eval_return for seed in seeds_for(preset)]


def sweep(name: str, counts: Sequence[int]) -> Figure:
    """The final return against the number of demonstrations. It prints the numbers too."""
    returns = np.array([final_returns(name, count) for count in counts], dtype=float)
    for count, row in zip(counts, returns, strict=True):
        print(f"{name} --demonstrations {count}: mean {row.mean():.0f}, by seed {row.round().tolist()}")
    figure, env = Figure(figsize=(6, 3.6), layout="constrained"), PRESETS[name].env
    axes = figure.subplots()
    axes.plot(counts, returns, ".", color="C0", alpha=0.4)
    axes.plot(counts, returns.mean(axis=1), "o-", color="C0", label=f"{name} (5 runs)")
    axes.axhline(expert_for(env).mean_return, color="grey", linestyle="--", linewidth=1, label="expert")
    axes.set(title=env, xlabel="demonstrations", ylabel="evaluation return", xscale="log")
    axes.set_xticks(counts, map(str, counts))
    axes.minorticks_off()
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(fontsize="small")
    return figure


def paths(*names: str) -> Figure:
    """The demonstrations of the first preset, and then the paths of each one's policy, all on seed 0."""
    trainers = [load_run(finished_run(name, PRESETS[name], 0).path, PRESETS) for name in names]
    config = cast(CloningConfig, trainers[0].config)
    learned = {name: paths_of(trainer, 40) for name, trainer in zip(names, trainers, strict=True)}
    return plot_paths(config.env, {"demonstrations": config.dataset(trainers[0]), **learned})


FIGURES = {
    f"{HERE}/cloning.png": lambda: panels(
        (RETURN, ["bc_pendulum", "bc_pendulum_likelihood"]),
        (RETURN, ["bc_cartpole"]),
    ),
    f"{HERE}/demonstrations.png": lambda: sweep("bc_pendulum", [1, 3, 10, 50]),
    f"{HERE}/dagger.png": lambda: panels((RETURN, ["bc_track"]), (RETURN, ["dagger_track"])),
    f"{HERE}/track.png": lambda: paths("bc_track", "dagger_track"),
    f"{HERE}/obstacle.png": lambda: paths("bc_obstacle", "flow_obstacle"),
}
