"""Homework 3's experiments. A variant is its plain preset with one thing changed."""

from dataclasses import replace
from typing import Any

from hw3_q_actor_critic import challenge
from hw3_q_actor_critic.agents.ac_agent import ACConfig
from hw3_q_actor_critic.agents.dqn_agent import DQNConfig
from hw3_q_actor_critic.agents.n_step_sac import NStepSACConfig
from hw3_q_actor_critic.agents.sac_agent import SACConfig
from hw3_q_actor_critic.agents.tabular import TabularConfig
from hw3_q_actor_critic.agents.td3_agent import TD3Config
from hw3_q_actor_critic.pqn_presets import PQN_PRESETS
from infrastructure.config import Config

Settings = dict[str, Any]

CLIFF: Settings = {"env": "CliffWalking-v1", "target_return": -13, "max_episode_steps": 100, "num_envs": 1}
PENDULUM: Settings = {
    "env": "Pendulum-v1",
    "target_return": -200,
    "total_steps": 12_000,
    "num_envs": 4,
    "updates_per_round": 24,
    "gamma": 0.98,
    "tau": 0.02,
    "lr": 3e-3,
    "lr_schedule": "linear",
    "max_grad_norm": None,
    "eval_episodes": 100,  # A return depends so much on the starting angle that 20 would leave it to luck.
}
DDPG: Settings = {"num_critics": 1, "smoothing_std": 0, "policy_delay": 1}
LOCOMOTION: Settings = {
    "total_steps": 240_000,
    "num_envs": 4,
    "warm_up_steps": 5000,
    "batch_size": 128,
    "hidden": (128, 128),
    "lr": 2e-3,
    "lr_schedule": "linear",
    "tau": 0.01,
    "max_grad_norm": None,
    "alpha": 0.1,
}

dqn_cartpole = DQNConfig(
    about="DQN, with a target network",
    env="CartPole-v1",
    target_return=475,
    total_steps=70_000,
    # Once the pole never falls, new data says nothing about falling, and DQN can forget. So stop early.
    stop_at_return=500,
    num_envs=4,
    rollout_steps=16,
    lr=2e-3,
    lr_schedule="linear",
    max_grad_norm=10,
    target_period=50,
    # Values grow large here. With the usual δ of 1, the rare steps at which the pole falls get too little weight.
    huber_delta=30,
)
dqn_cartpole_unstopped = replace(
    dqn_cartpole,
    about="DQN without early stopping",
    target_return=None,
    stop_at_return=None,
)
dqn_casino = DQNConfig(
    about="DQN in a casino where every true Q-value is 0",
    env="course/Casino-v0",
    total_steps=20_000,
    num_envs=4,
    rollout_steps=16,
    buffer_size=2000,
    gamma=0.9,
    max_grad_norm=10,
)
nstep_dqn_acrobot = DQNConfig(
    about="Extension: DQN with 4-step returns",
    env="Acrobot-v1",
    target_return=-110,
    total_steps=50_000,
    num_envs=4,
    rollout_steps=16,
    lr_schedule="linear",
    max_grad_norm=10,
    n_step=4,
    # About one greedy episode in 100 never swings up, and its −500 would lower the mean of 20 episodes by 20.
    eval_episodes=200,
)
nstep_dqn_rooms = DQNConfig(
    about="Extension: DQN with 5-step returns, in a maze whose only reward is at the goal",
    env="course/RoomsMediumAnywhere-v0",
    target_return=0.95,
    total_steps=16_000,
    num_envs=16,
    updates_per_round=8,
    gamma=0.95,
    lr=3e-3,
    lr_schedule="linear",
    max_grad_norm=10,
    target_period=10,
    final_epsilon=0.1,
    exploration_share=0.5,
    n_step=5,
    eval_episodes=100,
)
sac_pendulum = SACConfig(about="SAC, with a fixed temperature of 0.1", **PENDULUM)
td3_pendulum = TD3Config(about="Extension: TD3", **PENDULUM)
td3_pucks = TD3Config(
    about="Extension: TD3 with 16 action dimensions, and little data",
    env="course/Pucks-v0",
    target_return=-5.5,
    total_steps=4000,
    num_envs=4,
    warm_up_steps=500,
    updates_per_round=24,
    gamma=0.95,
    lr_schedule="linear",
    max_grad_norm=None,
    eval_episodes=100,
    # These three are the best that we found for DDPG.
    lr=6e-3,
    tau=0.2,
    exploration_std=0.5,
)

PRESETS: dict[str, Config] = {
    "dqn_cartpole": dqn_cartpole,
    "dqn_cartpole_unstopped": dqn_cartpole_unstopped,
    "dqn_cartpole_no_target": replace(
        dqn_cartpole_unstopped,
        about="In effect no target network: it is copied at every update",
        target_period=1,
    ),
    "dqn_cartpole_dueling": replace(dqn_cartpole, about="Extension: a dueling head", dueling=True),
    "dqn_casino": dqn_casino,
    "dqn_breakout": DQNConfig(
        about="Extension: a convolutional DQN on MinAtar (pip install minatar)",
        env="MinAtar/Breakout-v1",
        target_return=10,
        total_steps=400_000,
        num_envs=16,
        updates_per_round=12,
        batch_size=64,
        buffer_size=100_000,
        warm_up_steps=5000,
        hidden=(128,),
        lr_schedule="linear",
        max_grad_norm=10,
        target_period=250,
        final_epsilon=0.02,
        double_q=True,
        n_step=3,
        eval_episodes=100,
    ),
    "dqn_pong_long": DQNConfig(
        about="Extension: Atari, in about 5 hours and 2 GB (pip install ale-py opencv-python-headless)",
        env="ALE/Pong-v5",
        target_return=10,
        total_steps=1_500_000,
        num_envs=4,
        rollout_steps=4,
        updates_per_round=4,
        batch_size=32,
        buffer_size=200_000,
        warm_up_steps=20_000,
        hidden=(512,),
        lr=1e-4,
        max_grad_norm=10,
        target_period=500,
        final_epsilon=0.01,
        exploration_share=0.1,
        clip_rewards=True,
        double_q=True,
        n_step=3,
    ),
    "double_dqn_cartpole": replace(dqn_cartpole, about="Double DQN", double_q=True),
    "double_dqn_cartpole_unstopped": replace(
        dqn_cartpole_unstopped,
        about="Double DQN without early stopping",
        double_q=True,
    ),
    "double_dqn_casino": replace(dqn_casino, about="Double DQN in the same casino", double_q=True),
    "nstep_dqn_acrobot": nstep_dqn_acrobot,
    "nstep_dqn_acrobot_n1": replace(
        nstep_dqn_acrobot,
        about="Extension: 1-step returns (plain DQN)",
        target_return=None,
        n_step=1,
    ),
    "nstep_dqn_acrobot_n60": replace(
        nstep_dqn_acrobot,
        about="Extension: DQN with 60-step returns",
        target_return=None,
        n_step=60,
    ),
    "nstep_dqn_rooms": nstep_dqn_rooms,
    "nstep_dqn_rooms_n1": replace(
        nstep_dqn_rooms,
        about="Extension: 1-step returns, with the target period that suits them best",
        target_return=None,
        n_step=1,
        target_period=30,
    ),
    "nstep_dqn_rooms_n60": replace(
        nstep_dqn_rooms,
        about="Extension: 60-step returns, which reach the end of every episode",
        target_return=None,
        n_step=60,
    ),
    "per_dqn_cartpole": replace(dqn_cartpole, about="Extension: prioritised replay", priority_alpha=0.6),
    "ac_cartpole": ACConfig(
        about="An actor-critic built on your homework 2",
        env="CartPole-v1",
        target_return=475,
        lr=3e-3,
        lr_schedule="linear",
        normalize_obs=True,
        normalize_rewards=True,
    ),
    "sac_pendulum": sac_pendulum,
    "sac_pendulum_hot": replace(
        sac_pendulum,
        about="SAC with a temperature of 5",
        target_return=None,
        alpha=5,
    ),
    "sac_pendulum_auto": replace(
        sac_pendulum,
        about="Extension: SAC with a learned temperature, starting at 5",
        alpha=5,
        learn_alpha=True,
    ),
    "sac_lunarlander": NStepSACConfig(
        about="Extension: SAC lands a spacecraft, with 16-step returns",
        env="LunarLanderContinuous-v3",
        target_return=260,
        # At first the lander learns to hover. A shorter time limit and long returns both help it past that.
        max_episode_steps=400,
        n_step=16,
        total_steps=800_000,
        stop_at_return=275,  # Its small buffer soon forgets the crashes, and a good policy can then get worse.
        num_envs=16,
        warm_up_steps=5000,
        buffer_size=40_000,
        updates_per_round=12,
        batch_size=256,
        gamma=0.995,
        tau=0.02,
        lr=3e-3,
        lr_schedule="linear",
        max_grad_norm=None,
        alpha=0.2,
        eval_episodes=50,
    ),
    "sac_hopper_long": SACConfig(
        about="SAC learns to hop, in about 8 minutes", env="Hopper-v5", target_return=2000, **LOCOMOTION
    ),
    "sac_halfcheetah_long": SACConfig(
        about="SAC learns to run, in about 10 minutes", env="HalfCheetah-v5", target_return=6000, **LOCOMOTION
    ),
    "td3_pendulum": td3_pendulum,
    "td3_pendulum_one_critic": replace(
        td3_pendulum,
        about="Extension: TD3 with one critic",
        num_critics=1,
    ),
    "td3_pendulum_ddpg": replace(
        td3_pendulum,
        about="Extension: DDPG, which is TD3 with one critic, no smoothing and no policy delay",
        **DDPG,
    ),
    "td3_pucks": td3_pucks,
    "td3_pucks_ddpg": replace(
        td3_pucks, about="Extension: DDPG on the same task", target_return=None, **DDPG
    ),
    **PQN_PRESETS,
    "value_iteration_cliff": TabularConfig(
        about="Warm-up: value iteration", **CLIFF, value_iteration=True, total_steps=3000, rollout_steps=100
    ),
    "q_learning_cliff": TabularConfig(
        about="Warm-up: tabular Q-learning", **CLIFF, total_steps=12_000, lr=0.5
    ),
    challenge.CHALLENGE.preset: challenge.PRESET,
}
