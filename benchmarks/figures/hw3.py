"""Homework 3's figures."""

from matplotlib.figure import Figure

from benchmarks.figures.panels import RETURN, panels

HERE = "hw3_q_actor_critic/figures"
N_STEP = ["nstep_dqn_acrobot", "nstep_dqn_acrobot_n1", "nstep_dqn_acrobot_n60"]
SAC = ["sac_pendulum", "sac_pendulum_hot", "sac_pendulum_auto"]


def target_network() -> Figure:
    names = ["dqn_cartpole_unstopped", "dqn_cartpole_no_target"]
    figure = panels((RETURN, names), ("q_error", names))
    figure.axes[1].set_yscale("symlog", linthresh=100)
    figure.axes[1].set_ylim(bottom=-100)
    return figure


def critics() -> Figure:
    names = ["td3_pendulum", "td3_pendulum_one_critic", "td3_pendulum_ddpg"]
    figure = panels((RETURN, names), ("q_error", names))
    figure.axes[1].set_ylim(-60, 60)  # The first few errors are far larger, and would hide the gap.
    return figure


FIGURES = {
    f"{HERE}/target_network.png": target_network,
    f"{HERE}/overestimation.png": lambda: panels(
        ("predicted_q", ["dqn_casino", "double_dqn_casino"]),
        ("q_error", ["dqn_cartpole_unstopped", "double_dqn_cartpole_unstopped"]),
    ),
    f"{HERE}/temperature.png": lambda: panels((RETURN, SAC), ("entropy", SAC)),
    f"{HERE}/n_step.png": lambda: panels((RETURN, N_STEP), ("predicted_q", N_STEP)),
    f"{HERE}/critics.png": critics,
}
