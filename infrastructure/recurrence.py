"""Replays a recurrent network over stored steps, forgetting at each episode's end as `Runner` does."""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor

from infrastructure.agent import State


def masked_unroll(
    step: Callable[..., tuple[Tensor, State]],
    inputs: Sequence[Tensor],
    state: State,
    *,
    ended: Tensor,
    initial: State,
) -> tuple[Tensor, State]:
    """Run `step` through time. Gradients flow back along an episode, and never into the one before it.

    Args:
        step: called as `step(*inputs_at_t, state)`. It returns an `[N, ...]` output and the new state.
        inputs: each [T, N, ...].
        state: the memory before the first step, each [N, ...], of any type.
        ended: [T, N] bool. Step t was the last of its episode, so step t + 1 starts from `initial`.
        initial: the memory at an episode's start, shaped like `state`.

    Returns:
        The outputs, [T, N, ...], and the memory after each step and before any reset, each [T, N, ...].
        That is the memory with which to read `next_obs`.
    """
    outputs, states = [], []
    # One `unbind` is far cheaper to differentiate than T indexings.
    steps = zip(*(stream.unbind() for stream in inputs), strict=True)
    for inputs_now, ended_now, any_ended in zip(steps, ended, ended.any(dim=1).tolist(), strict=True):
        output, state = step(*inputs_now, state)
        outputs.append(output)
        states.append(state)
        if any_ended:
            state = reset_where(ended_now, state, initial)
    return torch.stack(outputs), {name: torch.stack([each[name] for each in states]) for name in state}


def reset_where(ended: Tensor, state: State, initial: State) -> State:
    """`state`, with the rows of `initial` wherever the `[N]` flags say so."""
    return {
        name: torch.where(ended.to(value.device).view(-1, *[1] * (value.ndim - 1)), initial[name], value)
        for name, value in state.items()
    }


def first_state(states: State) -> State:
    """The `[N, ...]` memory before a sequence's first step, out of the `[T, N, ...]` that a rollout stores."""
    return {name: value[0] for name, value in states.items()}
