"""SAC with n-step returns (an extension). Only the replay buffer differs: the agent is yours, unchanged."""

from dataclasses import dataclass

import torch

from hw3_q_actor_critic.agents.sac_agent import SACConfig
from hw3_q_actor_critic.critics.targets import n_step_returns
from infrastructure.config import bounded
from infrastructure.envs import Spaces
from infrastructure.replay_buffer import NStepBuffer, ReplayBuffer, Store


@dataclass(frozen=True, kw_only=True)
class NStepSACConfig(SACConfig):
    # The n of n-step returns. They sum the rewards alone, so a target has an entropy bonus only where it bootstraps.
    n_step: int = bounded(1, low=1)

    def make_store(self, spaces: Spaces, device: torch.device) -> Store:
        steps = self.make_buffer(ReplayBuffer, spaces, device)
        return NStepBuffer(steps, n=self.n_step, n_step_returns=n_step_returns)
