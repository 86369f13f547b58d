"""Prioritised replay (Schaul et al., 2016): see surprising transitions more often, and correct for it."""

from functools import partial

import torch
from torch import Tensor

from infrastructure.exercises import exercise
from infrastructure.replay_buffer import NStepBuffer, PrioritizedBuffer, ReplayBuffer, Store

FLOOR = 1e-3


@exercise("hw3.priorities", track="extension")
def priorities(td_errors: Tensor, *, alpha: float, floor: float) -> Tensor:
    """How much each transition deserves to be replayed. The buffer draws in proportion to this.

        p = (|δ| + floor)^α

    Args:
        td_errors: [B], δ. They carry no gradient, and may not be changed.
        alpha: α. At 0 every transition is equally likely.
        floor: keeps a transition with no error from never being seen again.

    Returns:
        A [B] tensor, not normalised.
    """
    # BEGIN SOLUTION
    return (torch.abs(td_errors) + floor) ** alpha
    # END SOLUTION


@exercise("hw3.importance_weights", track="extension")
def importance_weights(probabilities: Tensor, *, size: int, beta: float) -> Tensor:
    """Weights that undo the bias of drawing some transitions more often than others.

        w_i = (size × P_i)^(−β), and then divided by the largest w in this batch

    Args:
        probabilities: [B], P: the chance that one draw from the buffer gives each of these transitions.
            They carry no gradient, and may not be changed.
        size: the number of transitions in the buffer. It cancels in the division.
        beta: β. At 1 the bias is undone in full.

    Returns:
        A [B] tensor whose largest entry is 1.
    """
    # BEGIN SOLUTION
    weights = (size * probabilities) ** -beta
    return weights / weights.max()
    # END SOLUTION


def prioritized(buffer: ReplayBuffer | NStepBuffer, *, alpha: float, first_beta: float) -> Store:
    """The buffer, drawn from by priority unless α is 0. β rises to 1 over the run."""
    if alpha == 0:
        return buffer

    def weights(chances: Tensor, size: int, progress: float) -> Tensor:
        return importance_weights(chances, size=size, beta=first_beta + progress * (1 - first_beta))

    return PrioritizedBuffer(
        buffer, priorities=partial(priorities, alpha=alpha, floor=FLOOR), weights=weights
    )
