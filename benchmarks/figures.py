"""Draw the handouts' figures from runs on seeds 0 to 4 (0 to 2 for extensions), training any that are missing."""

import argparse
import sys

from matplotlib.figure import Figure

from benchmarks.learning import all_presets, finished_run, seeds_for
from infrastructure.errors import ROOT
from infrastructure.logger import read_metrics
from infrastructure.plotting import Curve, draw_curves, save_figure
from infrastructure.terminal import exit_status

RETURN = "train_return"
HW2, HW3 = "hw2_policy_gradient/figures", "hw3_q_actor_critic/figures"
REINFORCE = [
    f"reinforce_cartpole{variant}" for variant in ("", "_no_baseline", "_whole_episode", "_normalized")
]
CARTPOLE = (RETURN, ["reinforce_cartpole", "a2c_cartpole", "ppo_cartpole"])
TARGET_NETWORK = ["dqn_cartpole_unstopped", "dqn_cartpole_no_target"]
N_STEP = ["nstep_dqn_acrobot", "nstep_dqn_acrobot_n1", "nstep_dqn_acrobot_n60"]
TD3 = ["td3_pendulum", "td3_pendulum_one_critic", "td3_pendulum_ddpg"]
SAC = ["sac_pendulum", "sac_pendulum_hot", "sac_pendulum_auto"]
LAMBDA = (RETURN, ["ppo_pendulum", "ppo_pendulum_lam0", "ppo_pendulum_lam1"])

# For each file, its panels: a metric, and the presets to draw.
FIGURES: dict[str, list[tuple[str, list[str]]]] = {
    "docs/curves.png": [(RETURN, REINFORCE[:3]), LAMBDA, (RETURN, ["sac_pendulum", "td3_pendulum"])],
    f"{HW2}/reinforce.png": [(RETURN, REINFORCE)],
    f"{HW2}/algorithms.png": [CARTPOLE, (RETURN, ["a2c_inverted_pendulum", "ppo_inverted_pendulum"])],
    f"{HW2}/ppo.png": [LAMBDA, (RETURN, ["ppo_pendulum", "ppo_pendulum_no_clip"])],
    f"{HW3}/target_network.png": [(RETURN, TARGET_NETWORK), ("q_error", TARGET_NETWORK)],
    f"{HW3}/overestimation.png": [
        ("predicted_q", ["dqn_casino", "double_dqn_casino"]),
        ("q_error", ["dqn_cartpole_unstopped", "double_dqn_cartpole_unstopped"]),
    ],
    f"{HW3}/temperature.png": [(RETURN, SAC), ("entropy", SAC)],
    f"{HW3}/n_step.png": [(RETURN, N_STEP), ("predicted_q", N_STEP)],
    f"{HW3}/critics.png": [(RETURN, TD3), ("q_error", TD3)],
}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", default=[""], help="only the files whose path holds one of these")
    words, presets = parser.parse_args().words, all_presets([])
    for file, panels in FIGURES.items():
        if not any(word in file for word in words):
            continue
        figure = Figure(figsize=(1.5 + 4 * len(panels), 4.4), layout="constrained")
        for axes, (metric, names) in zip(
            figure.subplots(1, len(panels), squeeze=False)[0], panels, strict=True
        ):
            curves = [
                Curve(
                    name,
                    read_metrics(finished_run(name, presets[name], seed).metrics),
                    presets[name].target_return,
                )
                for name in names
                for seed in seeds_for(presets[name])
            ]
            draw_curves(axes, curves, metric=metric, title=presets[names[0]].env)
            if legend := axes.get_legend():
                legend.set_loc("upper center")
                legend.set_bbox_to_anchor((0.5, -0.2))
            if metric == "q_error" and names == TARGET_NETWORK:
                axes.set_yscale("symlog", linthresh=100)
                axes.set_ylim(bottom=-100)
            if metric == "q_error" and names == TD3:
                axes.set_ylim(-60, 60)  # The first few errors are far larger, and would hide the gap.
        save_figure(figure, ROOT / file)
    return 0


if __name__ == "__main__":
    sys.exit(exit_status(main))
