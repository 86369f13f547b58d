"""What every bonus is."""

from abc import ABC, abstractmethod
from typing import NamedTuple

from torch import Tensor, nn

from infrastructure.agent import Metrics


class Steps(NamedTuple):
    """B steps, with no reward: a bonus never sees one."""

    obs: Tensor
    actions: Tensor
    next_obs: Tensor


class Bonus(nn.Module, ABC):
    """Pays for what it has not met before."""

    def prepare(self, steps: Steps) -> None:
        """Look at fresh steps before they are paid for, to keep any statistics."""

    @abstractmethod
    def forward(self, steps: Steps) -> Tensor:
        """[B] bonuses. Asking changes nothing, so a replayed step is not a new visit."""

    @abstractmethod
    def update(self, steps: Steps) -> Metrics:
        """Get used to these steps."""
