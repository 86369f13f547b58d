"""Your agents on tasks from the literature. `docs/results.md` sets their returns beside published ones."""

from dataclasses import replace
from typing import Any

from hw2_policy_gradient.agents.ppo_agent import PPOConfig
from hw2_policy_gradient.extension_presets import impala_lstm_minatar
from infrastructure.config import Config

Settings = dict[str, Any]

# Many environments and large minibatches spread PyTorch's cost for each call over more steps.
CONTROL: Settings = {
    "num_envs": 32,
    "rollout_steps": 128,
    "minibatch_size": 512,
    "normalize_obs": True,
    "normalize_rewards": True,
    "lr_schedule": "linear",
}
GRID_GAME: Settings = {
    "num_envs": 64,
    "normalize_rewards": True,  # The first, rare rewards then stand out from the critic's errors.
    "lr_schedule": "linear",
    "eval_episodes": 100,
}

PUBLISHED_PRESETS: dict[str, Config] = {
    "ppo_lunarlander": PPOConfig(
        about="Extension: PPO lands on the moon (needs Box2D)",
        **Settings(CONTROL, rollout_steps=64),
        env="LunarLander-v3",
        target_return=242,
        total_steps=900_000,  # It learns to hover first, and some seeds take 400,000 steps to begin landing.
        epochs=8,
        gamma=0.995,
        lr=2e-3,
        entropy_coef=0.005,
        eval_episodes=40,
    ),
    "ppo_doorkey": PPOConfig(
        about="Extension: PPO fetches a key and opens a door, in MiniGrid",
        **GRID_GAME,
        env="MiniGrid-DoorKey-8x8-v0",
        wrappers=("infrastructure.envs.standard:OneHotVector",),
        target_return=0.9,
        total_steps=1_500_000,  # Its first rewards come by chance, and some seeds need most of these steps.
        stop_at_return=0.96,
        epochs=3,
        minibatch_size=512,
        hidden=(64,),
        lr=2e-3,
        entropy_coef=0.04,  # Until the first rewards, the advantages are noise. This keeps the policy exploring.
    ),
    "ppo_breakout": PPOConfig(
        about="Extension: PPO with a CNN, on MinAtar's Breakout (pip install minatar)",
        **GRID_GAME,
        env="MinAtar/Breakout-v1",
        target_return=15,
        total_steps=900_000,
        epochs=2,
        hidden=(),
        lam=0.7,
        lr=2e-3,
        entropy_coef=0.08,  # With little entropy, the policy can stop exploring at a return of 5.
    ),
    "ppo_hopper_long": PPOConfig(
        about="PPO learns to hop: about 6 minutes",
        **Settings(CONTROL, num_envs=16, minibatch_size=256),
        env="Hopper-v5",
        target_return=2400,
        total_steps=1_800_000,
        gamma=0.993,  # With 0.99 it often falls before the time limit, and with 0.995 it can hop too slowly.
        lr=8e-4,
        initial_log_std=-0.3,  # With less noise, it can settle for standing still.
    ),
    "ppo_walker2d_long": PPOConfig(
        about="PPO learns to walk: about 7 minutes",
        **CONTROL,
        env="Walker2d-v5",
        target_return=3400,
        total_steps=2_000_000,
        lr=6e-4,
        initial_log_std=-0.5,
    ),
    "ppo_halfcheetah_long": PPOConfig(
        about="PPO learns to run: about 3 minutes",
        # With CONTROL's larger batches, some seeds settle in a slow gait.
        **Settings(CONTROL, num_envs=8, rollout_steps=256, minibatch_size=256),
        env="HalfCheetah-v5",
        target_return=5800,
        total_steps=1_500_000,
        lr=6e-4,
        gamma=0.98,
        lam=0.92,
        initial_log_std=-1.0,
    ),
    "impala_minatar_long": replace(
        impala_lstm_minatar,
        about="Extension: one recurrent IMPALA plays three MinAtar games, in about 2 minutes (pip install minatar)",
        more_envs=("MinAtar/SpaceInvaders-v1", "MinAtar/Freeway-v1"),
        target_return=5,  # For the mean of the games' returns. Random play's is under 2.
        total_steps=1_000_000,
        num_envs=48,
        gamma=0.97,
        lr=3e-3,
        entropy_coef=0.002,  # Freeway's advantages are small, and a larger bonus can outweigh them.
    ),
    "ppo_pong_long": PPOConfig(
        about="PPO beats Pong on small frames, in about 20 minutes (pip install ale-py opencv-python-headless)",
        env="ALE/Pong-v5",
        env_options=("screen_size=[20, 43]", "repeat_action_probability=0", "obs_type=grayscale"),
        wrappers=("hw2_policy_gradient.pong:Field", "hw2_policy_gradient.pong:ThreeActions"),
        target_return=0,
        total_steps=1_400_000,
        num_envs=16,
        rollout_steps=128,
        epochs=3,
        hidden=(),
        lam=0.92,
        lr_schedule="linear",
        entropy_coef=0.01,
    ),
}
