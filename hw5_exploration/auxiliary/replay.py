"""A small replay of sequences. It is not saved, so a resumed run fills it again."""

from collections.abc import Callable
from dataclasses import fields

import torch
from torch import Tensor

from infrastructure.rollout import Rollout

STREAMS = [field.name for field in fields(Rollout) if field.name not in ("state", "extras")]


class SequenceReplay:
    """Keeps the newest `capacity` columns of the rollouts, each a sequence of T steps, with the agent's memory.

    Attributes:
        held: [T, sequences, ...], in no particular order.
    """

    held: Rollout

    def __init__(self, capacity: int) -> None:
        self.capacity, self.added = capacity, 0

    def add(self, rollout: Rollout) -> None:
        new = _combined(lambda stream: stream[:, -self.capacity :], rollout)
        if not self.added:
            self._ring = _combined(lambda x: x.new_zeros(len(x), self.capacity, *x.shape[2:]), new)
        count = new.rewards.shape[1]
        places = (self.added + torch.arange(count, device=new.rewards.device)) % self.capacity
        _combined(lambda ring, stream: ring.index_copy_(1, places, stream), self._ring, new)
        self.added += count
        self.held = _combined(lambda stream: stream[:, : self.added], self._ring)

    def sample(self, count: int) -> Rollout:
        """`[T, count, ...]`, drawn with replacement."""
        columns = torch.randint(self.held.rewards.shape[1], (count,))
        return _combined(lambda stream: stream[:, columns], self.held)


def _combined(function: Callable[..., Tensor], *rollouts: Rollout) -> Rollout:
    """The function of each `[T, N, ...]` stream, taken from all these rollouts."""
    streams = {name: function(*(getattr(each, name) for each in rollouts)) for name in STREAMS}
    state = {name: function(*(each.state[name] for each in rollouts)) for name in rollouts[0].state}
    return Rollout(**streams, state=state, extras={})
