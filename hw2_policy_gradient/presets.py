"""Homework 2's experiments. A variant is its plain preset with one thing changed."""

from dataclasses import replace
from typing import Any

from hw2_policy_gradient import challenge
from hw2_policy_gradient.agents.a2c_agent import A2CConfig
from hw2_policy_gradient.agents.ppo_agent import PPOConfig
from hw2_policy_gradient.agents.reinforce_agent import ReinforceConfig
from hw2_policy_gradient.extension_presets import EXTENSION_PRESETS
from hw2_policy_gradient.published_presets import PUBLISHED_PRESETS
from infrastructure.config import Config

Settings = dict[str, Any]

# Reward normalisation keeps the critic's targets near 1, and learning-rate decay lets the final policy settle.
STEADY: Settings = {"normalize_rewards": True, "lr_schedule": "linear"}
CARTPOLE: Settings = STEADY | {"env": "CartPole-v1", "target_return": 475}
CONTINUOUS: Settings = STEADY | {"normalize_obs": True}
INVERTED_PENDULUM: Settings = CONTINUOUS | {
    "env": "InvertedPendulum-v5",
    "target_return": 950,
    "initial_log_std": -0.5,
}

reinforce_cartpole = ReinforceConfig(
    about="REINFORCE with reward-to-go and a baseline", **CARTPOLE, total_steps=200_000, num_envs=4, lr=2e-3
)
ppo_pendulum = PPOConfig(
    about="PPO on Pendulum, with λ = 0.9",
    **CONTINUOUS,
    env="Pendulum-v1",
    target_return=-220,
    total_steps=150_000,
    rollout_steps=200,
    lr=2e-3,
    lam=0.9,
)

PRESETS: dict[str, Config] = {
    "reinforce_cartpole": reinforce_cartpole,
    "reinforce_cartpole_no_baseline": replace(
        reinforce_cartpole,
        about="REINFORCE without the baseline",
        target_return=None,
        baseline=False,
    ),
    "reinforce_cartpole_whole_episode": replace(
        reinforce_cartpole,
        about="REINFORCE without the baseline or reward-to-go",
        target_return=None,
        baseline=False,
        reward_to_go=False,
    ),
    "reinforce_cartpole_normalized": replace(
        reinforce_cartpole,
        about="Normalised advantages in place of the baseline",
        baseline=False,
        normalize_advantages=True,
    ),
    "a2c_cartpole": A2CConfig(
        about="A2C, with 16 steps between updates",
        **CARTPOLE,
        total_steps=200_000,
        rollout_steps=16,
        lr=2e-3,
        normalize_obs=True,
    ),
    "a2c_inverted_pendulum": A2CConfig(
        about="A2C with continuous actions",
        **INVERTED_PENDULUM,
        total_steps=150_000,
        rollout_steps=16,
        lr=1.5e-3,
    ),
    "ppo_cartpole": PPOConfig(
        about="PPO, with 10 epochs on each rollout",
        **CARTPOLE,
        total_steps=80_000,
        rollout_steps=128,
        lr=2e-3,
        normalize_obs=True,
    ),
    "ppo_inverted_pendulum": PPOConfig(
        about="PPO with continuous actions", **INVERTED_PENDULUM, total_steps=80_000, rollout_steps=64
    ),
    "ppo_pendulum": ppo_pendulum,
    "ppo_pendulum_lam0": replace(
        ppo_pendulum, about="PPO on Pendulum, with λ = 0", target_return=None, lam=0.0
    ),
    "ppo_pendulum_lam1": replace(
        ppo_pendulum, about="PPO on Pendulum, with λ = 1", target_return=None, lam=1.0
    ),
    "ppo_pendulum_no_clip": replace(
        ppo_pendulum,
        about="PPO on Pendulum, without clipping",
        target_return=None,
        clip=1e6,
    ),
    challenge.CHALLENGE.preset: challenge.PRESET,
    **EXTENSION_PRESETS,
    **PUBLISHED_PRESETS,
}
