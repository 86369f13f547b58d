"""Steps of experience, real or imagined."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import torch
from torch import Tensor

from infrastructure.replay_buffer import Batch


@dataclass(frozen=True)
class Transitions:
    """B separate steps. Indexing picks the same rows of every field, as it would of one tensor.

    Attributes:
        obs, next_obs: [B, D].
        actions: [B, A].
        rewards: [B].
        terminated: [B] bool.
    """

    obs: Tensor
    actions: Tensor
    rewards: Tensor
    next_obs: Tensor
    terminated: Tensor

    @classmethod
    def of(cls, batch: Batch) -> Self:
        return cls(batch.obs, batch.actions, batch.rewards, batch.next_obs, batch.terminated)

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        """The rows of all the parts, one part after another."""
        return cls(*map(torch.cat, zip(*(vars(part).values() for part in parts), strict=True)))

    def __len__(self) -> int:
        return len(self.rewards)

    def __getitem__(self, rows: Tensor | slice) -> Self:
        return type(self)(*(field[rows] for field in vars(self).values()))

    def as_batch(self, *, gamma: float) -> Batch:
        """These steps as homework 3's agents take them."""
        ones = torch.ones_like(self.rewards)
        return Batch(**vars(self), discounts=gamma * ones, weights=ones)
