"""The plots that the handout asks for. `run_hw2.py --report` trains what they need, and draws them."""

import numpy as np
from matplotlib.figure import Figure

from infrastructure.commands.report import (
    RETURN,
    Claim,
    Plot,
    Runs,
    Score,
    Variant,
    average,
    final,
    gain,
    panels,
    steps_to,
)

REINFORCE = [f"reinforce_cartpole{end}" for end in ("", "_no_baseline", "_whole_episode", "_normalized")]
LEVELS = ["daac_trail", "ppo_trail", "ppo_trail_shared"]
HILLS = ["daac_hills", "ppo_hills_shared"]
WIDER = Variant("ppo_hills_shared", hidden=(16, 16), epochs=8)
LAGS = (0, 8, 16, 32)
LAGGING = {
    "V-trace": [Variant("impala_trail_lag", lag=lag) for lag in LAGS],
    "no correction": [Variant("impala_trail_lag_uncorrected", lag=lag) for lag in LAGS],
}


def last_tenth(runs: Runs, trial: Variant, metric: str) -> list[float]:
    """For each seed, a metric's mean over the last tenth of the run."""
    series = [[value for _, value in curve.points(metric)] for curve in runs.curves(trial)]
    return [float(np.mean(values[-len(values) // 10 :])) for values in series]


def against_lag(runs: Runs) -> Figure:
    figure = Figure(figsize=(9.5, 3.6), layout="constrained")
    for axes, metric in zip(figure.subplots(1, 2), (RETURN, "entropy"), strict=True):
        for (label, trials), style in zip(LAGGING.items(), ("o-", "s--"), strict=True):
            values = np.array([last_tenth(runs, trial, metric) for trial in trials])
            axes.plot(LAGS, values.mean(axis=1), style, label=label)
            axes.fill_between(LAGS, values.min(axis=1), values.max(axis=1), alpha=0.15)
        axes.set(xlabel="policy lag, in updates", ylabel=f"final {metric.replace('_', ' ')}", xticks=LAGS)
        axes.spines[["top", "right"]].set_visible(False)
        axes.legend(fontsize="small")
    return figure


def scatter(score: Score) -> Score:
    """How far each seed's score lies from the seeds' mean."""
    return lambda runs: np.abs((scores := np.array(score(runs))) - scores.mean()).tolist()


def at_lag(line: str, lag: int, metric: str = RETURN) -> Score:
    return lambda runs: last_tenth(runs, LAGGING[line][LAGS.index(lag)], metric)


def held_out(trial: str | Variant) -> Score:
    return average(trial, "held_out_return", start=1)


def generalisation_gap(preset: str) -> Score:
    return gain(average(preset, "seen_return", start=1), held_out(preset))


PLOTS = {
    "reinforce": panels("How much does each change to REINFORCE help?", (RETURN, REINFORCE)),
    "algorithms": panels(
        "How many steps does each algorithm need?",
        (RETURN, ["reinforce_cartpole", "a2c_cartpole", "ppo_cartpole"]),
        (RETURN, ["a2c_inverted_pendulum", "ppo_inverted_pendulum"]),
    ),
    "ppo": panels(
        "What are GAE's λ and PPO's clipping for?",
        (RETURN, ["ppo_pendulum", "ppo_pendulum_lam0", "ppo_pendulum_lam1"]),
        (RETURN, ["ppo_pendulum", "ppo_pendulum_no_clip"]),
    ),
    "memory": panels(
        "Does the T-maze need a recurrent policy?",
        (RETURN, ["a2c_lstm_tmaze", "ppo_lstm_tmaze", "ppo_tmaze"]),
        extension=True,
    ),
    "lag": Plot(
        "How much policy lag can V-trace correct?",
        [trial for trials in LAGGING.values() for trial in trials],
        against_lag,
        extension=True,
    ),
    "levels": panels(
        "When does sharing an encoder hurt?",
        ("held_out_return", LEVELS),
        ("seen_return", [*HILLS, WIDER]),
        ("held_out_return", [*HILLS, WIDER]),
        extension=True,
    ),
}

# What the plots show, which is tested on fresh seeds. Make your own predictions before you read on.
CLAIMS: dict[str, list[Claim]] = {
    "reinforce": [
        Claim(
            "Reward-to-go speeds learning up.",
            average("reinforce_cartpole_no_baseline"),
            average("reinforce_cartpole_whole_episode"),
        ),
        Claim(
            "A baseline speeds it up further.",
            average("reinforce_cartpole"),
            average("reinforce_cartpole_no_baseline"),
        ),
        Claim(
            "Reward-to-go is the larger of those two gains.",
            gain(average("reinforce_cartpole_no_baseline"), average("reinforce_cartpole_whole_episode")),
            gain(average("reinforce_cartpole"), average("reinforce_cartpole_no_baseline")),
        ),
        Claim(
            "Normalised advantages end as well as a learned baseline.",
            final("reinforce_cartpole_normalized"),
            final("reinforce_cartpole"),
            within=25,
            seeds=10,
        ),
    ],
    "algorithms": [
        Claim(
            "On CartPole, REINFORCE needs more steps than PPO.",
            steps_to("reinforce_cartpole", 450),
            steps_to("ppo_cartpole", 450, must_reach=True),
            seeds=10,
        ),
        Claim(
            "On CartPole, A2C needs more steps than PPO.",
            steps_to("a2c_cartpole", 450),
            steps_to("ppo_cartpole", 450, must_reach=True),
            seeds=20,
        ),
        Claim(
            "On InvertedPendulum, A2C needs more steps than PPO.",
            steps_to("a2c_inverted_pendulum", 900),
            steps_to("ppo_inverted_pendulum", 900, must_reach=True),
            seeds=10,
        ),
        Claim(
            "A2C's seeds differ more in those steps than PPO's.",
            scatter(steps_to("a2c_cartpole", 450)),
            scatter(steps_to("ppo_cartpole", 450, must_reach=True)),
            seeds=10,
        ),
    ],
    "ppo": [
        Claim("λ = 0.9 learns faster than λ = 1.", average("ppo_pendulum"), average("ppo_pendulum_lam1")),
        Claim("λ = 0.9 learns faster than λ = 0.", average("ppo_pendulum"), average("ppo_pendulum_lam0")),
        Claim("Without clipping, PPO does not learn.", -900, final("ppo_pendulum_no_clip")),
    ],
    "memory": [
        Claim("Without an LSTM, PPO can only guess.", final("ppo_tmaze"), 0.5, within=0.1),
        Claim("With an LSTM, PPO solves the T-maze.", final("ppo_lstm_tmaze"), 0.9),
        Claim("With an LSTM, A2C solves it too.", final("a2c_lstm_tmaze"), 0.9),
        Claim(
            "A2C needs more steps than PPO.",
            steps_to("a2c_lstm_tmaze", 0.9),
            steps_to("ppo_lstm_tmaze", 0.9, must_reach=True),
        ),
    ],
    "lag": [
        Claim(
            "With V-trace, a lag of 32 costs no return.",
            at_lag("V-trace", 32),
            at_lag("V-trace", 0),
            within=0.03,
        ),
        Claim(
            "At a lag of 32, V-trace returns more than no correction.",
            at_lag("V-trace", 32),
            at_lag("no correction", 32),
            seeds=10,
        ),
        Claim(
            "Without the correction, lag lowers the entropy.",
            at_lag("no correction", 0, "entropy"),
            at_lag("no correction", 32, "entropy"),
        ),
    ],
    "levels": [
        Claim("On the flat trail even DAAC overfits.", generalisation_gap("daac_trail"), 0.1),
        Claim(
            "There, a shared encoder does about as well.",
            held_out("ppo_trail_shared"),
            held_out("daac_trail"),
            within=0.2,
        ),
        Claim(
            "On the hills, DAAC beats a shared encoder on held-out levels.",
            held_out("daac_hills"),
            held_out("ppo_hills_shared"),
            by=0.05,
            seeds=30,
        ),
        Claim(
            "The shared encoder has the larger generalisation gap.",
            generalisation_gap("ppo_hills_shared"),
            generalisation_gap("daac_hills"),
            seeds=10,
        ),
        Claim(
            "A shared encoder of twice the width suffers less.",
            held_out(WIDER),
            held_out("ppo_hills_shared"),
            seeds=10,
        ),
    ],
}
