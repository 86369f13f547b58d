"""Pong, reduced to what a small CNN can learn on a CPU in minutes."""

import math
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.spaces import Box, Discrete

from infrastructure.agent import Array

SCREEN_ROWS = 210
FIELD_TOP, FIELD_BOTTOM = 34, 194  # The score is above these rows of the emulator's screen.
BACKGROUND = 87  # The field's shade of grey.
CONTRAST = 4  # The ball covers less than a pixel of a small frame, so it is faint.
STAY, UP, DOWN = 0, 2, 3  # The other three actions do the same, with the fire button pressed.


class Field(gym.ObservationWrapper[Array, Any, Array]):
    """Crops a grey frame of any size to the playing field, and makes its background black."""

    def __init__(self, env: gym.Env[Array, Any]) -> None:
        super().__init__(env)
        height, width = env.observation_space.shape or ()
        top, bottom = math.ceil(FIELD_TOP * height / SCREEN_ROWS), FIELD_BOTTOM * height // SCREEN_ROWS
        self.rows = slice(top, bottom)
        self.observation_space = Box(0, 255, (bottom - top, width), np.uint8)

    def observation(self, frame: Array) -> Array:
        brightness = CONTRAST * (frame[self.rows].astype(np.int16) - BACKGROUND)
        return brightness.clip(0, 255).astype(np.uint8)


class ThreeActions(gym.ActionWrapper[Array, Any, int]):
    """The paddle stays, goes up or goes down."""

    def __init__(self, env: gym.Env[Array, Any]) -> None:
        super().__init__(env)
        self.action_space = Discrete(3)

    def action(self, action: int) -> int:
        return (STAY, UP, DOWN)[action]
