"""The plots that the handout asks for. `run_hw6.py --report` trains what they need, and draws them."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure

from hw6_inverse_rl.pictures import draw_reward, meadow_rewards
from infrastructure.commands.report import (
    RETURN,
    Claim,
    Plot,
    Runs,
    Score,
    Variant,
    average,
    final,
    panels,
    steps_to,
)
from infrastructure.experts import load_expert

COUNTS = (1, 3, 10)
TASKS = {task: [f"{kind}_{task}" for kind in ("bc", "gail", "airl")] for task in ("pendulum", "maze")}
REWARDS = {"gail_maze": "GAIL's logit", "airl_maze": "AIRL's g"}


def meadow(runs: Runs) -> Figure:
    agent: Any = runs.trainer("maxent_meadow").agent
    return meadow_rewards(agent.meadow, agent.rewards().numpy())


def with_each_count(name: str) -> list[Variant]:
    return [Variant(name, demonstrations=count) for count in COUNTS]


def from_one(name: str) -> Score:
    return final(Variant(name, demonstrations=1))


def against_demonstrations(runs: Runs) -> Figure:
    figure = Figure(figsize=(10, 3.8), layout="constrained")
    for axes, (task, names) in zip(figure.subplots(1, 2), TASKS.items(), strict=True):
        for shift, style, name in zip((-0.06, 0, 0.06), ("-", "-.", ":"), names, strict=True):
            returns = np.array([runs.final_returns(trial) for trial in with_each_count(name)])
            (line,) = axes.plot(np.arange(3) + shift, returns.mean(axis=1), style, label=name)
            axes.plot(np.arange(3) + shift, returns, ".", color=line.get_color())
        expert = load_expert(task)
        axes.axhline(expert.mean_return, color="grey", linestyle="--", linewidth=1, label="expert")
        axes.set_xticks(range(3), map(str, COUNTS))
        axes.set(xlabel="demonstrations", ylabel="evaluation return", title=expert.env)
        axes.spines[["top", "right"]].set_visible(False)
        axes.legend(fontsize="small")
    figure.axes[1].set_ylim(-1, 36)
    return figure


def transfer(runs: Runs) -> Figure:
    figure = Figure(figsize=(8, 6.6), layout="constrained")
    for (before, after), (name, title) in zip(figure.subplots(2, 2), REWARDS.items(), strict=True):
        source: Any = runs.trainer(name)
        reward = source.agent.discriminator.portable_reward
        draw_reward(before, source, reward, f"{title}, where it was learned")
        draw_reward(after, runs.trainer(f"{name}_moved"), reward, f"{title}, with the wall moved")
    return figure


PLOTS = {
    "meadow": Plot("Which reward explains the expert?", ["maxent_meadow"], meadow),
    "bias": panels(
        "Does GAIL need the expert?",
        (RETURN, ["gail_cartpole", "gail_cartpole_negative"]),
        (RETURN, ["gail_cartpole_no_expert", "gail_cartpole_negative_no_expert"]),
    ),
    "learning": panels(
        "Do GAIL and AIRL reach the expert?",
        (RETURN, ["gail_maze", "airl_maze"]),
        (RETURN, ["gail_pendulum", "airl_pendulum"]),
    ),
    "demonstrations": Plot(
        "How many demonstrations does it take?",
        [trial for names in TASKS.values() for name in names for trial in with_each_count(name)],
        against_demonstrations,
    ),
    "transfer": Plot(
        "Which reward transfers when the wall moves?",
        [name + end for name in REWARDS for end in ("", "_moved")],
        transfer,
    ),
}

# What the plots show, which is tested on fresh seeds. Make your own predictions before you read on.
CLAIMS = {
    "meadow": [
        Claim(
            "The learned reward brings the policy's visits nearer to the expert's.",
            average("maxent_meadow", "feature_gap", end=0.05),
            average("maxent_meadow", "feature_gap", start=0.9),
        ),
    ],
    "bias": [
        Claim(
            "A positive reward with no expert beats a negative one with an expert.",
            final("gail_cartpole_no_expert"),
            final("gail_cartpole_negative"),
            by=50,
        ),
        Claim(
            "The positive reward learns sooner with no expert.",
            average("gail_cartpole_no_expert", end=0.5),
            average("gail_cartpole", end=0.5),
        ),
        Claim(
            "With no expert, the negative reward drops the pole sooner than a random policy's 22 steps.",
            22,
            final("gail_cartpole_negative_no_expert"),
        ),
    ],
    "learning": [
        Claim(
            "In the maze GAIL learns sooner than AIRL.",
            steps_to("airl_maze", 20),
            steps_to("gail_maze", 20, must_reach=True),
        ),
        Claim(
            "In the maze GAIL's training curve ends higher.",
            average("gail_maze", start=0.9),
            average("airl_maze", start=0.9),
        ),
        Claim(
            "In the maze their evaluations are about equal.", final("gail_maze"), final("airl_maze"), within=2
        ),
    ],
    "demonstrations": [
        Claim(
            "From one demonstration of Pendulum, GAIL far exceeds cloning.",
            from_one("gail_pendulum"),
            from_one("bc_pendulum"),
            by=500,
            seeds=15,  # An occasional seed fails completely, so five give a wide interval.
        ),
        Claim(
            "From one demonstration of Pendulum, AIRL far exceeds cloning.",
            from_one("airl_pendulum"),
            from_one("bc_pendulum"),
            by=300,
            seeds=15,
        ),
        Claim(
            "From three demonstrations of the maze, cloning is as good as GAIL.",
            final(Variant("bc_maze", demonstrations=3)),
            final(Variant("gail_maze", demonstrations=3)),
            within=5,
            seeds=10,
        ),
    ],
    "transfer": [
        Claim(
            "AIRL's reward transfers when the wall moves, and GAIL's does not.",
            final("airl_maze_moved"),
            final("gail_maze_moved"),
            by=25,
        ),
    ],
}
