"""The plots that the handout asks for. `run_hw7.py --report` trains what they need, and draws them."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure

from hw7_multi_agent.pictures import attention_over_an_episode, watch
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
from infrastructure.tracking.experiment import load_run
from infrastructure.tracking.plotting import draw_curves

SPEAKER = ["maddpg_speaker", "maddpg_speaker_independent"]
TUNED_INDEPENDENT = Variant(SPEAKER[1], lr=4e-3, temperature=1.0, buffer_size=100_000, logit_penalty=1e-4)
ONE_CRITIC, TWIN_CRITICS = "maddpg_spread2", Variant("maddpg_spread2", num_critics=2)
GLIMPSE = ["maddpg_exits_glimpse", "matd3_exits_glimpse"]
TALKERS = ["commnet_exits", "tarmac_exits", "sarnet_exits"]
FORGETFUL = Variant("tarmac_exits", message_feedback=False)
METHODS = {
    "vpg": "no messages",
    "commnet": "CommNet",
    "ic3net": "IC3Net",
    "tarmac": "TarMAC",
    "sarnet": "SARNet",
}
CHANNELS = list(METHODS)[1:]


def hide_first_returns(figure: Figure) -> None:
    """Crop the y axis: the first returns are so low that they would hide the gap between the curves."""
    figure.axes[0].set_ylim(-30, -5)


def values(runs: Runs) -> Figure:
    trials: list[str | Variant] = [ONE_CRITIC, TWIN_CRITICS]
    figure = panels("", ("q_error", trials), (RETURN, trials)).draw(runs)
    errors = figure.axes[0]
    errors.axhline(0, color="grey", linewidth=1)
    # An untrained critic's error is far larger, and would hide the gap.
    errors.set(ylim=(-1, 1), ylabel="predicted Q minus true return")
    return figure


def with_and_without_messages(runs: Runs, name: str) -> list[tuple[float, float]]:
    """Each seed's evaluation return as it was trained, and with its channel cut."""
    returns = []
    for folder in runs.folders(name):
        trainer: Any = load_run(folder.path, runs.presets)
        whole = trainer.evaluate()
        with trainer.agent.actor.channel_cut():
            returns.append((whole, trainer.evaluate()))
    return returns


def cut(runs: Runs) -> Figure:
    figure = Figure(figsize=(7, 3.4), layout="constrained")
    axes, places = figure.subplots(), np.arange(len(TALKERS))
    returns = np.array([with_and_without_messages(runs, name) for name in TALKERS])  # [presets, seeds, 2]
    for shift, label, each in zip((-0.2, 0.2), ("as trained", "channel cut"), returns.T, strict=True):
        axes.bar(places + shift, each.mean(axis=0), width=0.38, label=label)
        axes.plot(places + shift, each.T, "k.", markersize=4)
    axes.set_xticks(places, TALKERS)
    axes.set(ylabel="evaluation return", title="course/Exits-v0")
    axes.axhline(0, color="grey", linewidth=1)
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(fontsize="small", loc="outside right upper")
    return figure


def five_teams(title: str, task: str) -> Plot:
    """Learning curves, and beside them each seed's evaluation return."""
    names = [f"{method}_{task}" for method in METHODS]

    def draw(runs: Runs) -> Figure:
        figure = Figure(figsize=(11, 4), layout="constrained")
        curves, ends = figure.subplots(1, 2)
        draw_curves(curves, runs.curves(*names), title=runs.presets[names[0]].env)
        for place, name in enumerate(names):
            returns = runs.final_returns(name)
            ends.plot(place + np.linspace(-0.15, 0.15, len(returns)), returns, "o", markersize=4)
            ends.hlines(np.mean(returns), place - 0.3, place + 0.3, color="black", linewidth=1)
        ends.set_xticks(range(len(names)), list(METHODS.values()))
        ends.set(ylabel="evaluation return", title="Each seed, and their mean")
        ends.spines[["top", "right"]].set_visible(False)
        return figure

    return Plot(title, names, draw, extension=True)


def when_cut(name: str) -> Score:
    return lambda runs: [alone for _, alone in with_and_without_messages(runs, name)]


def attention_to_holders(runs: Runs) -> list[float]:
    """Each seed's mean attention to the agent that holds the listener's note, while both are in the room."""
    means = []
    for folder in runs.folders("sarnet_exits"):
        trainer = load_run(folder.path, runs.presets)
        weights = [
            moment.attention[listener, holder]
            for episode in range(20)
            for moment in watch(trainer, episode=episode)
            for listener, holder in enumerate(moment.holders)
            if not np.isnan(moment.attention[[listener, holder]]).any()
        ]
        means.append(float(np.mean(weights)))
    return means


PLOTS = {
    "critics": panels("Does a critic need to see everyone?", (RETURN, SPEAKER), adjust=hide_first_returns),
    "particles": panels(
        "Does MADDPG learn to cooperate, and to compete?",
        (RETURN, ["maddpg_spread2"]),
        (RETURN, ["maddpg_tag"]),
    ),
    "values": Plot("Are the critics right?", [ONE_CRITIC, TWIN_CRITICS], values),
    "glimpse": panels("When does MATD3 beat MADDPG?", (RETURN, GLIMPSE)),
    "channels": panels(
        "Which kind of communication works?",
        (RETURN, ["vpg_exits", *TALKERS]),
        (RETURN, ["tarmac_exits", FORGETFUL]),
        (RETURN, ["sarnet_exits", "sarnet_exits_matd3"]),
    ),
    "cut": Plot("What is left when the channel is cut?", TALKERS, cut),
    "attention": Plot(
        "Whom does each agent attend to?",
        ["sarnet_exits"],
        lambda runs: attention_over_an_episode(runs.trainer("sarnet_exits")),
    ),
    "junction": five_teams("Which team has the fewest collisions?", "junction"),
    "navigation": five_teams("Do messages help agents that see their neighbours?", "navigation"),
}

# What the plots show, which is tested on fresh seeds. Make your own predictions before you read on.
CLAIMS: dict[str, list[Claim]] = {
    "critics": [
        Claim(
            "Centralised critics beat independent ones on Speaker.",
            final(SPEAKER[0]),
            final(SPEAKER[1]),
            by=3,
        ),
        Claim(
            "They also beat independent ones with settings of their own.",
            final(SPEAKER[0]),
            final(TUNED_INDEPENDENT),
            by=1,
        ),
        Claim("With centralised critics, the team beats a script with two words.", final(SPEAKER[0]), -11.4),
        Claim(
            "With independent critics, the team does no better than a script with two words.",
            -11.4,
            final(SPEAKER[1]),
        ),
    ],
    "particles": [
        Claim("MADDPG closes 80% of the gap to the scripted pair on Spread.", final("maddpg_spread2"), -8.8),
        Claim("The predators earn more than twice what random ones do.", final("maddpg_tag"), 8),
    ],
    "values": [
        Claim("One critic overestimates.", average(ONE_CRITIC, "q_error", start=0.25), 0),
        Claim("Twin critics underestimate.", 0, average(TWIN_CRITICS, "q_error", start=0.25)),
        Claim(
            "On Spread, twin critics hardly change the return.",
            final(ONE_CRITIC),
            final(TWIN_CRITICS),
            within=1,
        ),
    ],
    "glimpse": [
        Claim(
            "MATD3 beats MADDPG where an exit must be remembered.", final(GLIMPSE[1]), final(GLIMPSE[0]), by=1
        ),
        Claim("With no memory, MADDPG still earns more than its first step's reward.", final(GLIMPSE[0]), 1),
    ],
    "channels": [
        Claim("With no channel the return is 0.", final("vpg_exits"), 0, within=0.25),
        Claim("CommNet beats no channel.", final("commnet_exits"), final("vpg_exits"), by=1),
        Claim("TarMAC beats CommNet.", final("tarmac_exits"), final("commnet_exits"), by=0.75),
        Claim("SARNet beats CommNet.", final("sarnet_exits"), final("commnet_exits"), by=0.75),
        Claim("TarMAC ends level with SARNet.", final("tarmac_exits"), final("sarnet_exits"), within=0.2),
        Claim("TarMAC is worse without message feedback.", final("tarmac_exits"), final(FORGETFUL), by=0.1),
        Claim(
            "SARNet learns in fewer steps under MATD3.",
            steps_to("sarnet_exits", 2.5),
            steps_to("sarnet_exits_matd3", 2.5, must_reach=True),
        ),
    ],
    "cut": [
        Claim(f"With its channel cut, `{name}` earns 0.", when_cut(name), 0, within=0.3) for name in TALKERS
    ],
    "attention": [Claim("An agent attends mostly to the holder of its note.", attention_to_holders, 0.5)],
    "junction": [
        *(
            Claim(
                f"{METHODS[name]} beats no messages.", final(f"{name}_junction"), final("vpg_junction"), by=2
            )
            for name in ("commnet", "ic3net", "tarmac", "sarnet")
        ),
        Claim("CommNet beats TarMAC.", final("commnet_junction"), final("tarmac_junction"), seeds=10),
        Claim("IC3Net learns to open its gates.", average("ic3net_junction", "gates_open", start=0.8), 0.9),
    ],
    "navigation": [
        Claim(
            "With no messages, a team does far better than a random one's −40.",
            final("vpg_navigation"),
            -40,
            by=12,
        ),
        *(
            Claim(
                f"{METHODS[name]} ends level with no messages.",
                final(f"{name}_navigation"),
                final("vpg_navigation"),
                within=1.5,
            )
            for name in CHANNELS
        ),
    ],
}
