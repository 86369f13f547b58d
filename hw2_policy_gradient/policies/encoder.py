"""A network's hidden layers on their own, for several heads to share."""

from collections.abc import Sequence

from torch import nn

from infrastructure.pytorch_util import build_mlp


def build_encoder(input_size: int, hidden: Sequence[int]) -> tuple[nn.Module, int]:
    """An MLP less its output layer, and the number of features that it gives."""
    return build_mlp(input_size, 1, hidden)[:-1], hidden[-1] if hidden else input_size
