"""Devices, seeds and small networks."""

import itertools
import math
import random
from collections.abc import Iterator, Sequence

import numpy as np
import torch
from torch import Tensor, nn

from infrastructure.errors import CourseError, unknown


def pick_device(name: str) -> torch.device:
    """The device for `cpu`, `cuda`, `cuda:N`, `mps` or `auto` (the best that this machine has)."""
    if name == "cpu":
        return torch.device(name)
    present = [f"cuda:{index}" for index in range(torch.cuda.device_count())]
    present += ["mps"] if torch.backends.mps.is_available() else []
    if name == "auto":
        return torch.device(present[0] if present else "cpu")
    if name.partition(":")[0] not in ("cuda", "mps"):
        raise unknown("device", name, ["cpu", "cuda", "mps", "auto"])
    if name not in present and f"{name}:0" not in present:
        raise CourseError(f"Device '{name}' is not available here. Use --device cpu or --device auto.")
    return torch.device(name)


def seed_everything(seed: int) -> None:
    """Seed every generator that a solution might draw from."""
    random.seed(seed)
    np.random.seed(seed)
    torch.manual_seed(seed)


def build_mlp(
    input_size: int, output_size: int, hidden: Sequence[int], *, output_gain: float = 1.0
) -> nn.Sequential:
    """A tanh network with orthogonal weights. A small `output_gain` starts its outputs near zero."""
    sizes = [input_size, *hidden]
    layers: list[nn.Module] = []
    for inputs, outputs in itertools.pairwise(sizes):
        layers += [_orthogonal_linear(inputs, outputs, gain=math.sqrt(2)), nn.Tanh()]
    return nn.Sequential(*layers, _orthogonal_linear(sizes[-1], output_size, gain=output_gain))


def _orthogonal_linear(inputs: int, outputs: int, *, gain: float) -> nn.Linear:
    layer = nn.Linear(inputs, outputs)
    nn.init.orthogonal_(layer.weight, gain)
    nn.init.zeros_(layer.bias)
    return layer


class SplitLogits(nn.Module):
    """Turns `[..., sum(choices)]` scores into `[..., len(choices), max(choices)]` logits, a row per choice.

    A row with fewer options is padded with a logit so low that its probability is zero. It is
    finite, because 0 × −∞ would make an entropy NaN.
    """

    def __init__(self, choices: Sequence[int]) -> None:
        super().__init__()
        self.choices = list(choices)

    def forward(self, scores: Tensor) -> Tensor:
        width = max(self.choices)
        rows = scores.split(self.choices, dim=-1)
        return torch.stack(
            [nn.functional.pad(row, (0, width - row.shape[-1]), value=-1e9) for row in rows], -2
        )


def shuffled_minibatches(count: int, *, size: int, epochs: int) -> Iterator[Tensor]:
    """Indices that cover `range(count)` once per epoch, in a new order each time."""
    for _ in range(epochs):
        yield from torch.randperm(count).split(size)
