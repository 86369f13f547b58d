"""The experiments of homework 2's extensions: recurrent policies, IMPALA and DAAC."""

from dataclasses import replace
from typing import Any

from hw2_policy_gradient.agents.a2c_lstm_agent import A2CLSTMConfig
from hw2_policy_gradient.agents.daac_agent import DAACConfig
from hw2_policy_gradient.agents.impala_agent import IMPALAConfig
from hw2_policy_gradient.agents.impala_lstm_agent import IMPALALSTMConfig
from hw2_policy_gradient.agents.ppo_baselines import LevelsPPOConfig, MemorylessPPOConfig
from hw2_policy_gradient.agents.ppo_lstm_agent import PPOLSTMConfig
from hw2_policy_gradient.tasks import HILLY_TRAIL, TRAIL
from infrastructure.config import Config

Settings = dict[str, Any]

# In both tasks a return is 0 or 1, so the mean return is a success rate, which takes many episodes to measure.
COMMON: Settings = {"eval_episodes": 200, "entropy_coef": 0.01, "lr_schedule": "linear"}
T_MAZE: Settings = COMMON | {
    "env": "course/TMaze-v0",
    "num_envs": 32,
    "rollout_steps": 16,
    "hidden": (16,),
    "lr": 1e-2,
}
TRAIL_TASK: Settings = COMMON | {"env": TRAIL, "target_return": 0.95, "hidden": (64,)}
LEVELS: Settings = TRAIL_TASK | {
    "total_steps": 80_000,
    "num_envs": 128,
    "rollout_steps": 16,
    "lr": 3e-3,
    "epochs": 2,
    "minibatch_size": 512,
}
HILLS: Settings = LEVELS | {
    "env": HILLY_TRAIL,
    "levels": 16,
    "total_steps": 80_000,
    "hidden": (8, 8),
    "lr": 2e-2,
}

impala_trail = IMPALAConfig(
    about="Extension: IMPALA, with two actor processes",
    **TRAIL_TASK,
    total_steps=64_000,
    num_envs=32,
    rollout_steps=8,
    lr=7e-3,
)
impala_trail_lag = replace(
    impala_trail, about="Extension: IMPALA in one process, with a policy lag of 16 updates", actors=0, lag=16
)
ppo_trail = LevelsPPOConfig(about="Extension: PPO on 12 generated levels, with two networks", **LEVELS)
impala_lstm_minatar = IMPALALSTMConfig(
    about="Extension: IMPALA with a CNN and an LSTM, on two MinAtar games at once (pip install minatar)",
    env="MinAtar/Breakout-v1",
    more_envs=("MinAtar/SpaceInvaders-v1",),
    target_return=10,
    total_steps=200_000,
    actors=0,
    num_envs=24,
    rollout_steps=10,
    hidden=(),
    lr=5e-3,
    lr_schedule="linear",
    eval_episodes=50,
)

EXTENSION_PRESETS: dict[str, Config] = {
    "a2c_lstm_tmaze": A2CLSTMConfig(
        about="Extension: A2C with an LSTM, in the T-maze",
        **T_MAZE,
        target_return=0.95,
        total_steps=120_000,
    ),
    "ppo_lstm_tmaze": PPOLSTMConfig(
        about="Extension: PPO with an LSTM, on minibatches of sequences",
        **T_MAZE | {"lr": T_MAZE["lr"] / 2},  # At A2C's learning rate, it can unlearn the task.
        target_return=0.95,
        total_steps=30_000,
    ),
    "ppo_tmaze": MemorylessPPOConfig(
        about="Extension: PPO without an LSTM, in the T-maze",
        **T_MAZE,
        total_steps=120_000,
        epochs=4,
    ),
    "impala_trail": impala_trail,
    "impala_trail_lag": impala_trail_lag,
    "impala_trail_lag_uncorrected": replace(
        impala_trail_lag,
        about="Extension: the same lag without V-trace",
        target_return=None,
        correction=False,
    ),
    "impala_lstm_minatar": impala_lstm_minatar,
    "daac_trail": DAACConfig(about="Extension: DAAC on 12 generated levels", **LEVELS, value_epochs=4),
    "ppo_trail": ppo_trail,
    "ppo_trail_shared": replace(
        ppo_trail, about="Extension: the policy and the critic share an encoder", shared_encoder=True
    ),
    "daac_hills": DAACConfig(
        about="Extension: DAAC on levels whose values must be memorised",
        **Settings(HILLS, epochs=4),
        value_epochs=16,
    ),
    "ppo_hills_shared": LevelsPPOConfig(
        about="Extension: PPO with a shared encoder on the same levels",
        **Settings(HILLS, epochs=16, target_return=None),
        value_coef=1.0,
        shared_encoder=True,
    ),
}
