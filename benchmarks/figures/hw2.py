"""Homework 2's figures, and the README's."""

from benchmarks.figures.panels import RETURN, panels

HERE = "hw2_policy_gradient/figures"
REINFORCE = [
    f"reinforce_cartpole{variant}" for variant in ("", "_no_baseline", "_whole_episode", "_normalized")
]
LAMBDA = (RETURN, ["ppo_pendulum", "ppo_pendulum_lam0", "ppo_pendulum_lam1"])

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
}
