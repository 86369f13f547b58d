"""Homework 6's figures."""

from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from benchmarks.figures.panels import RETURN, panels
from benchmarks.learning import all_presets, finished_run
from hw6_inverse_rl.pictures import draw_reward, meadow_rewards
from hw6_inverse_rl.presets import PRESETS
from infrastructure.experiment import load_run
from infrastructure.experts import load_expert

HERE = "hw6_inverse_rl/figures"
COUNTS, SEEDS = (1, 3, 10), range(3)


def first_run(name: str) -> Any:
    return load_run(finished_run(name, PRESETS[name], 0).path, PRESETS)


def meadow() -> Figure:
    agent = first_run("maxent_meadow").agent
    return meadow_rewards(agent.meadow, agent.rewards().numpy())


def final_returns(name: str, count: int) -> list[Any]:
    preset: Any = all_presets([1, 6])[name]
    label = name if count == preset.demonstrations else f"{name}_from_{count}"
    return [finished_run(label, replace(preset, demonstrations=count), s).read().eval_return for s in SEEDS]


def demonstrations() -> Figure:
    figure = Figure(figsize=(10, 3.8), layout="constrained")
    for axes, task in zip(figure.subplots(1, 2), ("pendulum", "maze"), strict=True):
        for shift, name in zip(
            (-0.06, 0, 0.06), (f"{kind}_{task}" for kind in ("bc", "gail", "airl")), strict=True
        ):
            returns, places = np.array([final_returns(name, count) for count in COUNTS]), np.arange(3) + shift
            print(name, dict(zip(COUNTS, returns.round(1).tolist(), strict=True)), flush=True)
            (line,) = axes.plot(places, returns.mean(axis=1), label=name)
            axes.plot(places, returns, ".", color=line.get_color())
        expert = load_expert(task)
        axes.axhline(expert.mean_return, color="grey", linestyle="--", linewidth=1, label="expert")
        axes.set_xticks(range(3), map(str, COUNTS))
        axes.set(xlabel="demonstrations", ylabel="evaluation return", title=expert.env)
        axes.spines[["top", "right"]].set_visible(False)
        axes.legend(fontsize="small")
    figure.axes[1].set_ylim(-1, 36)
    return figure


def transfer() -> Figure:
    figure = Figure(figsize=(8, 6.6), layout="constrained")
    rewards = {"gail_maze": "GAIL's logit", "airl_maze": "AIRL's g"}
    for (before, after), (name, title) in zip(figure.subplots(2, 2), rewards.items(), strict=True):
        source = first_run(name)
        reward = source.agent.discriminator.portable_reward
        draw_reward(before, source, reward, f"{title}, where it was learned")
        draw_reward(after, first_run(f"{name}_moved"), reward, f"{title}, with the wall moved")
    return figure


FIGURES = {
    f"{HERE}/meadow.png": meadow,
    f"{HERE}/learning.png": lambda: panels(
        (RETURN, ["gail_maze", "airl_maze", "airl_maze_state"]), (RETURN, ["gail_pendulum", "airl_pendulum"])
    ),
    f"{HERE}/bias.png": lambda: panels(
        (RETURN, ["gail_cartpole", "gail_cartpole_negative"]),
        (RETURN, ["gail_cartpole_no_expert", "gail_cartpole_negative_no_expert"]),
    ),
    f"{HERE}/demonstrations.png": demonstrations,
    f"{HERE}/transfer.png": transfer,
}
