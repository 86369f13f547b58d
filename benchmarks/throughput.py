"""Time this course's trainer on one workload of `peer_sb3.py`, and print the same line of JSON.

The networks, batch sizes, environments and gradient steps are the peer's. Only training is timed, on one
thread. What differs costs no time: A2C uses Adam and not RMSprop, and PPO's clip does not decay.
"""

import argparse
import json
import sys
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

import torch

from hw2_policy_gradient.agents.a2c_agent import A2CConfig
from hw2_policy_gradient.agents.ppo_agent import PPOConfig
from hw2_policy_gradient.critics.value_critic import ValueCritic
from hw2_policy_gradient.policies.mlp_policy import MLPPolicy
from hw3_q_actor_critic.agents.dqn_agent import DQNConfig
from hw3_q_actor_critic.agents.sac_agent import SACConfig
from hw3_q_actor_critic.agents.td3_agent import TD3Config
from infrastructure.config import Config
from infrastructure.envs import Spaces
from infrastructure.pytorch_util import build_mlp
from infrastructure.rl_trainer import Trainer
from infrastructure.terminal import exit_status


@dataclass(frozen=True, kw_only=True)
class ReluPPOConfig(PPOConfig):
    def make_networks(self, spaces: Spaces, device: torch.device) -> tuple[MLPPolicy, ValueCritic]:
        (size,) = spaces.actions.shape or ()
        means, values = (
            build_mlp(spaces.obs_size, outputs, self.hidden, output_gain=gain, activation=torch.nn.ReLU)
            for outputs, gain in ((size, 0.01), (1, 1.0))
        )
        policy = MLPPolicy(means, torch.full((size,), self.initial_log_std))
        return policy.to(device), ValueCritic(values).to(device)


# One update after every step of one environment.
STEP_BY_STEP: dict[str, Any] = {
    "num_envs": 1, "rollout_steps": 1, "updates_per_round": 1, "batch_size": 256, "max_grad_norm": None,
}  # fmt: skip
SAC: dict[str, Any] = STEP_BY_STEP | {"hidden": (256, 256), "alpha": 1.0, "learn_alpha": True}

# The peer first learns one step after its warm-up, so each warm-up here is one step longer than its.
# fmt: off
WORKLOADS: dict[str, Config] = {
    "ppo_cartpole": PPOConfig(
        total_steps=100_000, rollout_steps=32, minibatch_size=256, epochs=20, gamma=0.98, lam=0.8,
        lr=1e-3, lr_schedule="linear",
    ),
    "a2c_cartpole": A2CConfig(total_steps=500_000, rollout_steps=5, lam=1.0, lr=7e-4),
    "dqn_cartpole": DQNConfig(
        total_steps=50_000, num_envs=1, rollout_steps=256, updates_per_round=128, target_period=128,
        batch_size=64, buffer_size=100_000, warm_up_steps=1001, hidden=(256, 256), lr=2.3e-3,
        max_grad_norm=10, exploration_share=0.16, final_epsilon=0.04,
    ),
    "sac_pendulum": SACConfig(**SAC, env="Pendulum-v1", total_steps=20_000, warm_up_steps=101, lr=1e-3),
    "td3_pendulum": TD3Config(
        **STEP_BY_STEP, env="Pendulum-v1", total_steps=20_000, warm_up_steps=10_001, hidden=(400, 300),
        lr=1e-3, gamma=0.98, buffer_size=200_000,
    ),
    "ppo_halfcheetah": ReluPPOConfig(
        env="HalfCheetah-v5", total_steps=1_000_000, num_envs=1, rollout_steps=512, minibatch_size=64,
        epochs=20, gamma=0.98, lam=0.92, lr=2.0633e-5, clip=0.1, entropy_coef=0.000401762,
        value_coef=0.58096, max_grad_norm=0.8, initial_log_std=-2.0, hidden=(256, 256),
        normalize_obs=True, normalize_rewards=True,
    ),
    "sac_halfcheetah": SACConfig(
        **SAC, env="HalfCheetah-v5", total_steps=1_000_000, warm_up_steps=10_001, lr=3e-4,
    ),
    "dqn_pong": DQNConfig(
        env="ALE/Pong-v5", total_steps=1_000_000, num_envs=1, rollout_steps=4, updates_per_round=1,
        target_period=250, batch_size=32, buffer_size=100_000, warm_up_steps=1001, hidden=(512,), lr=1e-4,
        max_grad_norm=10, exploration_share=0.1, final_epsilon=0.01, clip_rewards=True,
    ),
}
# fmt: on


def run(name: str, seed: int, steps: int | None, *, device: str, cuda_graph: bool) -> dict[str, str | float]:
    torch.set_num_threads(1)
    config = WORKLOADS[name] if steps is None else replace(WORKLOADS[name], total_steps=steps)
    trainer = Trainer(config, seed=seed, device=device, cuda_graph=cuda_graph)
    trainer.measuring = False  # The peer plays no extra episodes to test its critic, either.
    trainer.train()
    return {
        "workload": name,
        "steps": trainer.env_steps,
        "gradient_steps": max(optimizer.steps_taken for optimizer in trainer.optimizers.made),
        "wall_s": round(trainer.wall_s, 2),
        "cpu_s": round(trainer.cpu_s, 2),
        "steps_per_s": round(trainer.env_steps / trainer.wall_s, 1),
        "eval_return": round(trainer.evaluate(), 1),
    }


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workload", choices=WORKLOADS)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--steps", type=int, help="environment steps (default: the peer's budget)")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--cuda-graph", action="store_true")
    args = parser.parse_args()
    if args.steps is not None and args.steps < 1:
        parser.error("--steps must be at least 1")
    print(
        json.dumps(run(args.workload, args.seed, args.steps, device=args.device, cuda_graph=args.cuda_graph))
    )
    return 0


if __name__ == "__main__":
    sys.exit(exit_status(main))
