"""Draws a policy out of a critic, using only the actions that are in the data."""

import torch
from torch import Tensor

from infrastructure.exercises import exercise


@exercise("hw5.weighted_likelihood")
def advantage_weighted_loss(
    log_probs: Tensor, advantages: Tensor, *, temperature: float, max_weight: float
) -> Tensor:
    """Cloning, in which a better action counts exponentially more (Peng et al., 2019; Nair et al., 2020).

        w_i = min(exp(A_i / λ), max_weight)
        L = −(1/B) Σ_i w_i log π(a_i | s_i)

    Args:
        log_probs: [B], of the data's actions.
        advantages: [B], used as they are. They may have been computed from a critic, so stop their
            gradient here. A / λ can be in the hundreds, and the result must stay finite.
        temperature: λ, above 0. The larger it is, the nearer this is to plain cloning.
        max_weight: the cap. The weights are not normalised.

    Returns:
        A scalar tensor whose gradient flows into `log_probs` only. No input may be changed.
    """
    # BEGIN SOLUTION
    weights = torch.exp(advantages.detach() / temperature).clamp(max=max_weight)
    return -(weights * log_probs).mean()
    # END SOLUTION
