"""A discriminator that is simple enough to follow on paper."""

import torch
from torch import nn

from autograder.checks.hw6.airl import LinearPolicy
from autograder.updates import linear
from hw6_inverse_rl.critics.airl import AIRLDiscriminator, Form
from hw6_inverse_rl.steps import Steps

ONE_STEP = Steps(torch.tensor([[1.0]]), torch.tensor([[3.0]]), torch.tensor([[4.0]]), torch.tensor([False]))


def by_hand(*, form: Form = "logit", alpha: float = 0.0) -> AIRLDiscriminator:
    """At `ONE_STEP`: g = 2, h = 3, the next h = 12, γ = 1/2 and log π = −4."""
    g, h = (nn.Sequential(linear(torch.tensor([[weight]])), nn.Flatten(0)) for weight in (2.0, 3.0))
    return AIRLDiscriminator(g, h, LinearPolicy(torch.ones(1), alpha), obs_size=1, gamma=0.5, form=form)
