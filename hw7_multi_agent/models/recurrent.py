"""What a recurrent actor and a recurrent critic have in common."""

from abc import ABC, abstractmethod
from collections.abc import Callable

import torch
from torch import Tensor, nn

from infrastructure.agent import State
from infrastructure.pytorch_util import device_of
from infrastructure.recurrence import masked_unroll
from infrastructure.rollout import Rollout
from infrastructure.sequence_buffer import Sequences


class Recurrent(nn.Module, ABC):
    """A network that reads all the agents' observations one step at a time."""

    state_shapes: dict[str, tuple[int, ...]]  # In one environment.

    @abstractmethod
    def forward(self, obs: Tensor, state: State) -> tuple[Tensor, State]:
        """One step: the outputs at `[..., A, O]` observations, and the memory after them.

        Any leading axes will do, if `state` has the same ones.
        """

    def initial_state(self, count: int) -> State:
        device = device_of(self)
        return {name: torch.zeros(count, *shape, device=device) for name, shape in self.state_shapes.items()}

    def unroll(self, steps: Rollout | Sequences, state: State) -> tuple[Tensor, State]:
        """Read `steps.obs` in order, starting from `state`, and starting afresh after each episode's end.

        Returns:
            The outputs, [T, B, ...], and the memory after each step and before any reset, each [T, B, ...].
        """
        return self._through_time(self, steps.obs, steps, state)

    def _through_time(
        self,
        step: Callable[..., tuple[Tensor, State]],
        inputs: Tensor,
        steps: Rollout | Sequences,
        state: State,
    ) -> tuple[Tensor, State]:
        ended = steps.terminated | steps.truncated
        own = {name: state[name] for name in self.state_shapes}
        return masked_unroll(step, [inputs], own, ended=ended, initial=self.initial_state(ended.shape[1]))
