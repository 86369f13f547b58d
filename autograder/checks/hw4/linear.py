"""Known linear dynamics, on which a planner can be checked with no learned model in the way."""

from dataclasses import dataclass

import torch
from torch import Tensor

from infrastructure.envs.known_rewards import Rules


class LinearModel:
    """Member k predicts `[obs, actions] @ weights[k]`, from `[K, D + A, D]` weights. It counts its calls."""

    def __init__(self, weights: Tensor) -> None:
        self.weights, self.members, self.calls = weights, len(weights), 0

    def predict(self, obs: Tensor, actions: Tensor, /) -> Tensor:
        self.calls += 1
        if obs.shape[:-1] != actions.shape[:-1] or len(obs) != self.members:
            raise ValueError(
                "The model needs states and actions with the same leading axes, the first of size K."
            )
        return torch.einsum("k...i,kid->k...d", torch.cat([obs, actions], dim=-1).float(), self.weights)


@dataclass(frozen=True)
class Cart:
    """A state is a position and a speed, and an action is a push. Each step costs |s′|² + `effort` a².

    The states along a plan are linear in its actions, so the best plan solves a least-squares problem.
    """

    effort: float = 0.5

    @property
    def model(self) -> LinearModel:
        """position′ = position + speed / 2 + push / 4, and speed′ = speed + push."""
        return LinearModel(torch.tensor([[[1.0, 0.0], [0.5, 1.0], [0.25, 1.0]]]))

    @property
    def rules(self) -> Rules:
        return Rules(lambda _, pushes, reached: -reached.square().sum(-1) - self.effort * pushes[..., 0] ** 2)

    def score(self, obs: Tensor, plans: Tensor) -> Tensor:
        """The [N, C] undiscounted returns of [N, C, H, 1] plans from [N, 2] states, in closed form."""
        drift, response = self._least_squares(obs, plans.shape[2])
        return -(drift[:, None] + plans[..., 0].float() @ response).square().sum(dim=-1)

    def best_plans(self, obs: Tensor, horizon: int) -> Tensor:
        """[N, H, 1], if pushes have no bounds."""
        drift, response = self._least_squares(obs, horizon)
        return torch.linalg.solve(response @ response.T, -response @ drift.T).T[..., None]

    def _least_squares(self, obs: Tensor, horizon: int) -> tuple[Tensor, Tensor]:
        """The 3H numbers whose squares are the cost: [N, 3H] with no push, and [H, 3H] for each unit push."""
        steps = torch.arange(horizon)
        since = steps - steps[:, None]  # [push, step]
        is_felt, position, speed = (since >= 0).float(), obs[:, :1], obs[:, 1:].expand(-1, horizon)
        drift = [position + speed * (steps + 1) / 2, speed, 0 * speed]
        response = [is_felt * (0.25 + since / 2), is_felt, self.effort**0.5 * torch.eye(horizon)]
        return torch.cat(drift, dim=1), torch.cat(response, dim=1)


def reward_of_everything(obs: Tensor, actions: Tensor, next_obs: Tensor) -> Tensor:
    """A reward that notices if its arguments are swapped or are from the wrong step."""
    return next_obs[..., 0] - 0.5 * obs[..., -1] + 0.25 * actions[..., -1]


REWARD = "next_obs[0] − obs[−1] / 2 + action[−1] / 4"
"""`reward_of_everything`, as a failing case shows it."""
