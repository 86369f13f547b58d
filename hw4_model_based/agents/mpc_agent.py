"""Model-predictive control (Nagabandi et al., 2018; Chua et al., 2018): plan, take one step, and plan again."""

import math
import zlib
from dataclasses import dataclass
from functools import partial
from typing import Literal, get_args

import torch
from torch import Tensor

from hw3_q_actor_critic.policies.action_range import ActionRange
from hw4_model_based.agents.model_based import ModelBasedConfig
from hw4_model_based.models.dynamics import DynamicsModel
from hw4_model_based.models.rollouts import plan_returns
from hw4_model_based.models.transitions import Transitions
from hw4_model_based.policies.cem import Refit, refine_plan, refit_to_elites
from hw4_model_based.policies.mppi import refit_by_weights
from hw4_model_based.policies.shooting import plan_scores, random_shooting, sample_plans
from infrastructure.agent import Agent, Array, Decision, Metrics, State
from infrastructure.config import bounded
from infrastructure.envs import Spaces
from infrastructure.envs.known_rewards import Rules, rules_of
from infrastructure.errors import CourseError, unknown
from infrastructure.optimizers import OptimizerFactory
from infrastructure.replay_buffer import Batch

Planner = Literal["shooting", "cem", "mppi"]


@dataclass(frozen=True, kw_only=True)
class MPCConfig(ModelBasedConfig):
    # How to search for a plan. MPPI is an extension.
    planner: Planner = "shooting"
    # The steps in a plan, H.
    horizon: int = bounded(10, low=1)
    # Each planned action is held for this many of those steps, which leaves fewer numbers to search for.
    hold: int = bounded(1, low=1)
    # The plans that are scored at once for each environment, C.
    candidates: int = bounded(200, low=1)
    # A plan is ruled out if any member's return for it is further from zero than this.
    return_limit: float = bounded(1e4, low=1e-12)
    # CEM and MPPI: how many times candidates are drawn and scored.
    iterations: int = bounded(4, low=1)
    # CEM and MPPI: the Gaussian's first deviation, as a share of half the range of the actions.
    initial_std: float = bounded(0.5, low=1e-12)
    # CEM and MPPI: start from what is left of the last step's plan, and not from the middle of the range.
    warm_start: bool = False
    # CEM: the best candidates, E, to which the Gaussian is refitted.
    elites: int = bounded(6, low=1)
    # CEM: the share of the old Gaussian that a refit keeps, β.
    smoothing: float = bounded(0.1, 0, 1)
    # MPPI: a plan that scores this much less than another has 1/e of its weight, λ.
    temperature: float = bounded(0.1, low=1e-12)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.planner not in get_args(Planner):
            raise unknown("planner", str(self.planner), get_args(Planner))
        if self.planner == "cem" and self.elites > self.candidates:
            raise CourseError(
                f"--elites ({self.elites}) cannot be more than --candidates ({self.candidates})."
            )

    @property
    def plan_length(self) -> int:
        """The actions that a planner chooses for each plan."""
        return math.ceil(self.horizon / self.hold)

    def make_agent(
        self, spaces: Spaces, make_optimizer: OptimizerFactory, device: torch.device
    ) -> "MPCAgent":
        rules, model = rules_of(self.env), self.make_model(spaces, make_optimizer, device)
        # Plans are compared on a Gaussian head's means. With draws, the luckiest plan would win.
        return MPCAgent(model.eval(), rules, ActionRange.of(spaces).to(device), self)

    def make_refit(self) -> Refit:
        if self.planner == "mppi":
            return partial(refit_by_weights, temperature=self.temperature)
        return partial(refit_to_elites, elites=self.elites, smoothing=self.smoothing)


class MPCAgent(Agent[Batch]):
    """It has no policy network. All that it learns is the model, and all that it remembers is a plan."""

    def __init__(self, model: DynamicsModel, rules: Rules, bounds: ActionRange, config: MPCConfig) -> None:
        super().__init__()
        self.model, self.rules, self.bounds, self.config = model, rules, bounds, config

    def initial_state(self, num_envs: int) -> State:
        return {"plan": self.bounds.centre.expand(num_envs, self.config.plan_length, -1)}

    def score(self, obs: Tensor, plans: Tensor) -> Tensor:
        """[N, C] scores, for plans whose actions have yet to be held."""
        config = self.config
        held = plans[:, :, torch.arange(config.horizon) // config.hold]
        returns = plan_returns(self.model, self.rules, obs, held, gamma=config.gamma)
        return plan_scores(returns, limit=config.return_limit)

    def act(self, obs: Array, state: State, *, deterministic: bool = False) -> Decision:
        config, low, high = self.config, self.bounds.low, self.bounds.high
        # A search needs randomness. Seeding it from the observations makes an evaluation repeatable.
        seed = zlib.crc32(obs.tobytes()) if deterministic else int(torch.randint(2**32, ()))
        generator = torch.Generator(low.device).manual_seed(seed)
        score = partial(self.score, torch.as_tensor(obs, device=low.device))
        shape = (len(obs), config.candidates, config.plan_length)

        if config.planner == "shooting":
            plans = sample_plans(shape, low=low, high=high, generator=generator)
            return Decision(random_shooting(score, plans).cpu().numpy(), state)

        noise = torch.randn(config.iterations, *shape, len(low), generator=generator, device=low.device)
        std = (config.initial_std * self.bounds.scale).expand_as(state["plan"])
        plan = refine_plan(score, config.make_refit(), state["plan"], std, noise, low=low, high=high).float()
        return Decision(plan[:, 0].cpu().numpy(), self._one_step_on(plan) if config.warm_start else state)

    def update(self, batch: Batch) -> Metrics:
        return self.config.refit(self.model, Transitions.of(batch))

    def _one_step_on(self, plan: Tensor) -> State:
        """What is left of a plan after one step, which is only a part of an action that is held."""
        following = torch.cat([plan[:, 1:], self.bounds.centre.expand(len(plan), 1, -1)], dim=1)
        return {"plan": plan.lerp(following, 1 / self.config.hold)}
