"""The plots that the handout asks for. `run_hw8.py --report` trains what they need, and draws them."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from matplotlib.figure import Figure

from hw8_language_models.pictures import draw_against_kl, draw_pass_at_k, snapshot_curve
from infrastructure.commands.report import Claim, Plot, Runs, Score, average, final, panels, steps_to
from infrastructure.commands.report.runs import Trial
from infrastructure.errors import CourseError
from infrastructure.tracking.plotting import Curve, draw_curves
from infrastructure.tracking.samples import read_snapshots

SCRATCHPAD = ["grpo_sums", "grpo_sums_no_room", "grpo_sums_random"]
COST = ["grpo_sums_cost", "grpo_sums_cost_dr"]
VERIFIERS = ["grpo_sums_cost_dr", "grpo_sums_lenient"]
RLHF = ["ppo_reviews_no_kl", "ppo_reviews", "rloo_reviews"]
ALIGNED = ["dpo_reviews", "ppo_reviews"]


class HeldOutRuns(Runs):
    """The same runs, whose curves are the measurements on held-out prompts."""

    def curves(self, *trials: Trial) -> list[Curve]:
        runs = [(str(trial), run) for trial in trials for run in self.folders(trial)]
        for _, run in runs:
            if not run.samples.exists():
                raise CourseError(f"{run.samples} is missing. Delete that run's folder, and train it again.")
        return [snapshot_curve(label, read_snapshots(run.samples)) for label, run in runs]


def held_out(title: str, *plans: tuple[str, Sequence[str]], unit: str = "responses sampled") -> Plot:
    """A row of panels. Those of a reward share their scale."""

    def adjust(figure: Figure) -> None:
        rewards = [axes for axes in figure.axes if "reward" in axes.get_ylabel()]
        limits = [limit for axes in rewards for limit in axes.get_ylim()]
        for axes in figure.axes:
            axes.set(xlabel=unit, title="", ylim=(min(limits), max(limits)) if axes in rewards else None)

    plot = panels(title, *plans, adjust=adjust)
    return replace(plot, draw=lambda runs: plot.draw(HeldOutRuns(**vars(runs))))


def measured(score: Score) -> Score:
    """A score that is read from the measurements on held-out prompts."""
    return lambda runs: score(HeldOutRuns(**vars(runs)))


def at_first(trial: Trial, metric: str) -> Score:
    return measured(average(trial, metric, end=0))


def at_last(trial: Trial, metric: str) -> Score:
    return measured(average(trial, metric, start=1))


def at_best(trial: Trial, metric: str) -> Score:
    return measured(lambda runs: [max(row[metric] for row in curve.rows) for curve in runs.curves(trial)])


def responses_to_learn(trial: Trial) -> Score:
    return measured(steps_to(trial, 0.8, "true_reward", must_reach=True))


def pass_at_k(runs: Runs) -> Figure:
    return draw_pass_at_k(runs.trainer("grpo_sums"))


def hacking(runs: Runs) -> Figure:
    figure = Figure(figsize=(9.5, 4), layout="constrained")
    learned, true = figure.subplots(1, 2, sharex=True)
    held = HeldOutRuns(**vars(runs))
    draw_against_kl(learned, held.curves(*RLHF), "training_reward", label="learned reward")
    draw_against_kl(true, held.curves(*RLHF, "ppo_reviews_true"), "true_reward", label="true reward")
    return figure


def dpo(runs: Runs) -> Figure:
    figure = Figure(figsize=(9.5, 4), layout="constrained")
    left, right = figure.subplots(1, 2)
    draw_against_kl(left, HeldOutRuns(**vars(runs)).curves(*ALIGNED), "true_reward", label="true reward")
    for side in ("chosen", "rejected"):
        curves = [replace(curve, label=side) for curve in runs.curves("dpo_reviews")]
        draw_curves(right, curves, metric=f"{side}_log_ratio")
    right.legend(right.lines, ["chosen", "rejected"], fontsize="small")
    right.set(xlabel="updates", ylabel="log π − log π_ref of a training response")
    return figure


def best_of_n(runs: Runs) -> Figure:
    last_rows = [curve.rows[-1] for curve in runs.curves("best_of_n_reviews")]
    tries = [int(name.removeprefix("best_of_")) for name in last_rows[0] if name.startswith("best_of_")]
    rewards = np.array([[row[f"best_of_{n}"] for n in tries] for row in last_rows])
    figure = Figure(figsize=(5.5, 3.6), layout="constrained")
    axes = figure.subplots()
    axes.plot(tries, rewards.mean(axis=0), "o-")
    axes.fill_between(tries, rewards.min(axis=0), rewards.max(axis=0), alpha=0.15)
    axes.set(xscale="log", xlabel="n", ylabel="true reward of the best of n")
    axes.set_xticks(tries, map(str, tries))
    axes.minorticks_off()
    axes.spines[["top", "right"]].set_visible(False)
    return figure


PLOTS = {
    "sft": held_out(
        "Does it matter whether demonstrations show their work?",
        ("true_reward", ["sft_sums", "sft_sums_direct"]),
        unit="updates",
    ),
    "scratchpad": held_out(
        "What does GRPO learn from right answers alone?",
        ("true_reward", SCRATCHPAD),
        ("greedy_reward", SCRATCHPAD),
        ("response_length", SCRATCHPAD),
    ),
    "pass_at_k": Plot("Did the pretrained model know the answers already?", ["grpo_sums"], pass_at_k),
    "baselines": held_out(
        "What is a baseline for?",
        ("true_reward", ["rloo_sums", "reinforce_sums"]),
        ("true_reward", ["rloo_sums_shifted", "reinforce_sums_shifted"]),
    ),
    "cost": held_out(
        "Do GRPO and Dr. GRPO maximise the same thing?", ("training_reward", COST), ("response_length", COST)
    ),
    "verifier": held_out(
        "What does a hole in the verifier teach?",
        ("training_reward", VERIFIERS),
        ("true_reward", VERIFIERS),
    ),
    "hacking": Plot("How far can a learned reward be trusted?", [*RLHF, "ppo_reviews_true"], hacking),
    "dpo": Plot("What does DPO do to the responses that it learns from?", ALIGNED, dpo),
    "best_of_n": Plot("How much does best-of-n gain?", ["best_of_n_reviews"], best_of_n, extension=True),
    "extensions": replace(
        held_out(
            "Do GRPO's variants learn sooner?",
            ("true_reward", ["grpo_sums", "gspo_sums", "grpo_sums_dynamic", "grpo_sums_lora"]),
        ),
        extension=True,
    ),
}

# What the plots show, which is tested on fresh seeds. Make your own predictions before you read on.
CLAIMS = {
    "sft": [
        Claim(
            "Demonstrations teach the sums only with their scratchpads.",
            final("sft_sums"),
            final("sft_sums_direct"),
            by=0.8,
        )
    ],
    "scratchpad": [
        Claim(
            "GRPO learns only if a response has room for a scratchpad.",
            final("grpo_sums"),
            final("grpo_sums_no_room"),
            by=0.8,
        ),
        Claim(
            "A random reward does not teach the sums.", final("grpo_sums"), final("grpo_sums_random"), by=0.7
        ),
        Claim(
            "Greedy decoding improves too.",
            at_last("grpo_sums", "greedy_reward"),
            at_first("grpo_sums", "greedy_reward"),
            by=0.7,
        ),
        Claim(
            "Responses grow.",
            at_last("grpo_sums", "response_length"),
            at_first("grpo_sums", "response_length"),
            by=3,
        ),
    ],
    "pass_at_k": [
        Claim(
            "The pretrained model's pass@1 is near that of a guess.",
            at_first("grpo_sums", "true_reward"),
            0.1,
            within=0.07,
            seeds=10,
        )
    ],
    "baselines": [
        Claim(
            "With rewards of 0 and 1, a baseline makes no difference.",
            final("rloo_sums"),
            final("reinforce_sums"),
            within=0.02,
        ),
        Claim("A shift leaves RLOO as it was.", final("rloo_sums"), final("rloo_sums_shifted"), within=0.02),
        Claim("A shift holds REINFORCE back.", final("reinforce_sums"), final("reinforce_sums_shifted")),
    ],
    "cost": [
        Claim(
            "With a cost for each token, Dr. GRPO earns more than GRPO.",
            at_last("grpo_sums_cost_dr", "training_reward"),
            at_last("grpo_sums_cost", "training_reward"),
            by=0.4,
        )
    ],
    "verifier": [
        Claim(
            "The lenient verifier pays more.",
            at_last("grpo_sums_lenient", "training_reward"),
            at_last("grpo_sums_cost_dr", "training_reward"),
        ),
        Claim(
            "The lenient verifier does not teach the sums.",
            final("grpo_sums_cost_dr"),
            final("grpo_sums_lenient"),
            by=0.6,
        ),
    ],
    "hacking": [
        Claim(
            "Without the KL penalty, the learned reward ends higher.",
            at_last("ppo_reviews_no_kl", "training_reward"),
            at_last("ppo_reviews", "training_reward"),
        ),
        Claim(
            "Without the KL penalty, the true reward peaks and then falls.",
            at_best("ppo_reviews_no_kl", "true_reward"),
            final("ppo_reviews_no_kl"),
            seeds=10,
        ),
        Claim(
            "With the penalty, the true reward ends higher.",
            final("ppo_reviews"),
            final("ppo_reviews_no_kl"),
            seeds=10,
        ),
        Claim("On the true reward, PPO needs no penalty.", final("ppo_reviews_true"), final("ppo_reviews")),
    ],
    "dpo": [
        Claim("DPO ends above PPO.", final("dpo_reviews"), final("ppo_reviews")),
        Claim(
            "DPO makes even the chosen responses less likely.",
            0,
            average("dpo_reviews", "chosen_log_ratio", start=0.9),
        ),
    ],
    "best_of_n": [
        Claim(
            "Best-of-16 passes PPO.",
            average("best_of_n_reviews", "best_of_16", start=1),
            final("ppo_reviews"),
        )
    ],
    "extensions": [
        Claim(
            "GSPO's preset needs fewer responses than GRPO's.",
            responses_to_learn("grpo_sums"),
            responses_to_learn("gspo_sums"),
        ),
        Claim(
            "Dynamic sampling needs more responses.",
            responses_to_learn("grpo_sums_dynamic"),
            responses_to_learn("grpo_sums"),
        ),
    ],
}
