"""Discrete and continuous action distributions. `logits` and `noise` are `[..., A, U]`."""

import math
from abc import ABC, abstractmethod

import torch
from torch import Tensor, nn

from infrastructure.exercises import exercise

NEVER = -1e9  # The logit that masks an unavailable action. It is finite, since 0 × −∞ would be NaN.


@exercise("hw7.gumbel_softmax")
def gumbel_softmax(logits: Tensor, noise: Tensor, *, temperature: float, hard: bool) -> Tensor:
    """The Gumbel-softmax: a differentiable approximation to sampling from softmax(logits) (Jang et al., 2017).

        soft = softmax((logits + noise) / temperature)       over the last axis

    With `hard`, this is the straight-through estimator: the result's value is the one-hot vector of soft's
    largest entry, and its gradient is that of soft.

    Values and gradients must stay finite when logits are hundreds apart.

    Args:
        logits: [..., U], with any leading axes. Some may be `NEVER`.
        noise: [..., U], already sampled from the Gumbel distribution.

    Returns:
        [..., U] floats, whose gradient flows into `logits`. No input may be changed.
    """
    # BEGIN SOLUTION
    soft = ((logits + noise) / temperature).softmax(dim=-1)
    if not hard:
        return soft
    one_hot = nn.functional.one_hot(soft.argmax(dim=-1), num_classes=soft.shape[-1])
    # The straight-through estimator: the term in brackets is zero, but has the gradient of `soft`.
    return one_hot + (soft - soft.detach())
    # END SOLUTION


class Moves(nn.Module, ABC):
    """An action distribution. The environment takes *actions*, and a critic takes `[..., A, U]` *vectors*."""

    available: Tensor  # [A, U] bool: the entries that are not padding.

    def __init__(self, available: Tensor) -> None:
        super().__init__()
        self.register_buffer("available", available, persistent=False)

    @abstractmethod
    def noise(self, like: Tensor) -> Tensor:
        """Sample noise with the shape of `like`, for `relaxed`."""

    @abstractmethod
    def choose(self, logits: Tensor, *, deterministic: bool) -> Tensor:
        """The most probable actions if `deterministic`, and otherwise a sample."""

    @abstractmethod
    def vectors(self, actions: Tensor) -> Tensor:
        """Stored actions as a critic's input vectors. A discrete action becomes one-hot."""

    @abstractmethod
    def relaxed(self, logits: Tensor, noise: Tensor) -> Tensor:
        """A reparameterised sample of action vectors, whose gradient flows into the logits."""

    @abstractmethod
    def log_probs(self, logits: Tensor, actions: Tensor) -> Tensor:
        """[..., A]: the log-probability of each agent's action."""

    @abstractmethod
    def entropies(self, logits: Tensor) -> Tensor:
        """[..., A]: the entropy of each agent's policy."""


class Choices(Moves):
    """Discrete actions: each agent has a categorical distribution."""

    def __init__(self, available: Tensor, *, temperature: float = 1.0, hard: bool = True) -> None:
        super().__init__(available)
        self.temperature, self.hard = temperature, hard

    def noise(self, like: Tensor) -> Tensor:
        return -(-torch.rand_like(like).clamp(min=1e-20).log()).log()

    def choose(self, logits: Tensor, *, deterministic: bool) -> Tensor:
        return (logits if deterministic else logits + self.noise(logits)).argmax(dim=-1)

    def vectors(self, actions: Tensor) -> Tensor:
        return torch.eye(self.available.shape[1], device=actions.device)[actions]

    def relaxed(self, logits: Tensor, noise: Tensor) -> Tensor:
        return gumbel_softmax(logits, noise, temperature=self.temperature, hard=self.hard)

    def log_probs(self, logits: Tensor, actions: Tensor) -> Tensor:
        return -nn.functional.cross_entropy(logits.movedim(-1, 1), actions, reduction="none")

    def entropies(self, logits: Tensor) -> Tensor:
        scores = logits.movedim(-1, 1).log_softmax(dim=1)  # Far quicker than over a short last axis.
        return -(scores.exp() * scores).sum(dim=1)


class Forces(Moves):
    """Continuous actions in [−1, 1]: tanh of the logits, plus Gaussian noise with a fixed standard deviation."""

    def __init__(self, available: Tensor, *, std: float) -> None:
        super().__init__(available)
        self.std = std

    def noise(self, like: Tensor) -> Tensor:
        return torch.randn_like(like)

    def choose(self, logits: Tensor, *, deterministic: bool) -> Tensor:
        return logits.tanh() if deterministic else logits.tanh() + self.std * self.noise(logits)

    def vectors(self, actions: Tensor) -> Tensor:
        return actions.clamp(-1, 1) * self.available

    def relaxed(self, logits: Tensor, noise: Tensor) -> Tensor:
        return self.vectors(logits.tanh() + self.std * noise)

    def log_probs(self, logits: Tensor, actions: Tensor) -> Tensor:
        each = torch.distributions.Normal(logits.tanh(), self.std).log_prob(actions)
        return (each * self.available).sum(dim=-1)

    def entropies(self, logits: Tensor) -> Tensor:
        each = math.log(self.std * math.sqrt(math.tau * math.e))
        return each * self.available.expand_as(logits).sum(dim=-1)
