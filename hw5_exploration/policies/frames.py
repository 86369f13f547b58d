"""The encoder that the policy, the critic and the auxiliary tasks share."""

from collections.abc import Sequence
from contextlib import closing

import numpy as np
import torch
from torch import Tensor, nn

from infrastructure.envs.making import make_raw
from infrastructure.errors import CourseError
from infrastructure.pytorch_util import build_mlp

FILTERS, KERNEL, STRIDE = 16, 4, 2


def frame_shape(env_id: str) -> tuple[int, ...]:
    """(C, H, W), or an error if the task is not played from pixels."""
    with closing(make_raw(env_id)) as env:
        space = env.observation_space
    shape = space.shape or ()
    if space.dtype != np.uint8 or len(shape) != 3 or min(shape[1:]) < KERNEL:
        raise CourseError(
            f"This agent needs [channels, height, width] bytes, but {env_id} has observations of shape "
            f"{list(shape)}. Try --env course/RoomsSmallPixels-v0."
        )
    return shape


class FrameEncoder(nn.Module):
    """Turns flat frames, `[..., C × H × W]` from 0 to 255, into `[..., size]` features."""

    def __init__(self, shape: Sequence[int], hidden: Sequence[int]) -> None:
        super().__init__()
        self.shape = tuple(shape)
        self.convolution = nn.Sequential(
            nn.Conv2d(shape[0], FILTERS, KERNEL, STRIDE), nn.ReLU(), nn.Flatten()
        )
        width = self.convolution(torch.zeros(1, *shape)).shape[1]
        self.layers, self.size = build_mlp(width, 1, hidden, activation=nn.ReLU)[:-1], [width, *hidden][-1]

    def frames(self, obs: Tensor) -> Tensor:
        """`[..., C, H, W]`, from 0 to 1."""
        return obs.unflatten(-1, self.shape) / 255

    def forward(self, obs: Tensor) -> Tensor:
        centred = 4 * self.frames(obs.reshape(-1, obs.shape[-1])) - 2
        return self.layers(self.convolution(centred)).reshape(*obs.shape[:-1], self.size)
