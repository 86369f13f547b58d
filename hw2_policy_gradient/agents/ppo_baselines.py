"""Your PPO, unchanged, configured for comparison with the extensions' agents."""

from dataclasses import dataclass

import torch
from torch import nn

from hw2_policy_gradient.agents.ppo_agent import PPOConfig
from hw2_policy_gradient.critics.value_critic import ValueCritic
from hw2_policy_gradient.policies.mlp_policy import MLPPolicy
from hw2_policy_gradient.tasks import LevelsConfig
from infrastructure.encoder import build_features
from infrastructure.envs import Spaces
from infrastructure.pytorch_util import build_mlp


@dataclass(frozen=True, kw_only=True)
class MemorylessPPOConfig(PPOConfig):
    """The same as `PPOConfig`, as the baseline of the recurrent agents."""


@dataclass(frozen=True, kw_only=True)
class LevelsPPOConfig(LevelsConfig, PPOConfig):
    needs_discrete_actions = True

    # Make the policy and the critic two heads on one shared encoder, as is usual when the input is pixels.
    shared_encoder: bool = False

    def make_networks(self, spaces: Spaces, device: torch.device) -> tuple[MLPPolicy, ValueCritic]:
        if not self.shared_encoder:
            return super().make_networks(spaces, device)
        encoder, size = build_features(spaces, self.hidden)
        policy = MLPPolicy(nn.Sequential(encoder, build_mlp(size, spaces.num_choices, (), output_gain=0.01)))
        critic = ValueCritic(nn.Sequential(encoder, build_mlp(size, 1, ())))
        return policy.to(device), critic.to(device)
