"""Games as DQN sees them: observations are `[channels, height, width]` uint8, from 0 to 255.

The course calls `make_env` with `form="pixels"`. This module is kept for code that imports it.
"""

from infrastructure.envs.making import Env, make_env
from infrastructure.envs.suites import ATARI_FRAMES, is_atari

__all__ = ["ATARI_FRAMES", "has_pixels", "is_atari", "make_pixel_env"]


def has_pixels(env_id: str) -> bool:
    return is_atari(env_id) or env_id.rpartition(":")[2].startswith("MinAtar/")


def make_pixel_env(env_id: str, *, max_episode_steps: int | None = None, render: bool = False) -> Env:
    return make_env(env_id, max_episode_steps=max_episode_steps, render=render, form="pixels")
