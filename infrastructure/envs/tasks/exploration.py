"""Mazes with a sparse reward, for exploration and offline RL."""

import gymnasium as gym

TIME_LIMITS = {"Small": 40, "Medium": 60, "Large": 100}


def _register(size: str, suffix: str = "", kind: str = "Rooms", **options: object) -> None:
    gym.register(
        f"course/Rooms{size}{suffix}-v0",
        "infrastructure.envs.array_tasks:OneCopy",
        max_episode_steps=TIME_LIMITS[size],
        kwargs={"task": f"infrastructure.envs.rooms:{kind}", "size": size.lower(), **options},
    )


for _size in TIME_LIMITS:
    _register(_size)
    _register(_size, "Pixels", "PixelRooms")
_register("Medium", "Anywhere", anywhere=True)
_register("Medium", "Channels", "TelevisionRooms", channels=4)
_register("Medium", "Snow", "TelevisionRooms", channels=None)
