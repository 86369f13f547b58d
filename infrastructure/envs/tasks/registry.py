"""The Gymnasium id of each of the course's tasks. A task's module is imported only when the task is made."""

import gymnasium as gym

HERE = "infrastructure.envs.tasks"
ONE_COPY = "infrastructure.envs.array_tasks:OneCopy"  # For a task that is written for N copies at once.

# Imitation. An expert is trained on the coached form of its task, which has a shaped reward.
OBSTACLE, TRACK = f"{HERE}.obstacle:Obstacle", f"{HERE}.track:Track"
gym.register("course/Obstacle-v0", OBSTACLE, max_episode_steps=30)
gym.register("course/ObstacleCoached-v0", OBSTACLE, max_episode_steps=30, kwargs={"coached": True})
gym.register("course/Track-v0", TRACK, max_episode_steps=600)
gym.register("course/TrackCoached-v0", TRACK, max_episode_steps=200, kwargs={"coached": True})

# Partial observability, and generalisation.
gym.register("course/TMaze-v0", ONE_COPY, kwargs={"task": f"{HERE}.t_maze:TMaze"})
TRAIL = {"task": f"{HERE}.trail:Trail", "levels": 12}
gym.register("course/Trail-v0", ONE_COPY, kwargs=TRAIL)
gym.register("course/HillyTrail-v0", ONE_COPY, kwargs=TRAIL | {"levels": 16, "hills": 3.0, "contrast": 0.3})

# Overestimation, with discrete actions and with continuous ones.
gym.register("course/Casino-v0", f"{HERE}.casino:Casino", max_episode_steps=50)
gym.register("course/Pucks-v0", f"{HERE}.pucks:Pucks", max_episode_steps=40)

# Planning. The rewards of these tasks can be computed from observations.
gym.register("course/Obstacles-v0", f"{HERE}.obstacles:Obstacles", max_episode_steps=30)
gym.register("course/HalfCheetah-v0", f"{HERE}.cheetah:make_cheetah", max_episode_steps=200)

# Inverse RL.
MAZE = f"{HERE}.maze:Maze"
gym.register("course/Meadow-v0", f"{HERE}.meadow:Meadow", max_episode_steps=16)
gym.register("course/Maze-v0", MAZE, max_episode_steps=40)
gym.register("course/MazeMoved-v0", MAZE, max_episode_steps=40, kwargs={"moved": True})
gym.register("course/MazeCoached-v0", MAZE, max_episode_steps=20, kwargs={"coached": True})

# Exploration and offline RL: mazes with a sparse reward.
TIME_LIMITS = {"Small": 40, "Medium": 60, "Large": 100}


def _register_rooms(size: str, suffix: str = "", kind: str = "Rooms", **options: object) -> None:
    gym.register(
        f"course/Rooms{size}{suffix}-v0",
        ONE_COPY,
        max_episode_steps=TIME_LIMITS[size],
        kwargs={"task": f"{HERE}.rooms:{kind}", "size": size.lower(), **options},
    )


for _size in TIME_LIMITS:
    _register_rooms(_size)
    _register_rooms(_size, "Pixels", "PixelRooms")
_register_rooms("Medium", "Anywhere", anywhere=True)
_register_rooms("Medium", "Channels", "TelevisionRooms", channels=4)
_register_rooms("Medium", "Snow", "TelevisionRooms", channels=None)

# Exploration and auxiliary tasks.
CAR, ORCHARD = f"{HERE}.mountain_car:SparseMountainCar", f"{HERE}.orchard:Orchard"
gym.register("course/MountainCarSparse-v0", ONE_COPY, max_episode_steps=200, kwargs={"task": CAR})
gym.register("course/Orchard-v0", ONE_COPY, max_episode_steps=50, kwargs={"task": ORCHARD})
FAR_ORCHARD = {"task": f"{HERE}.orchard:FarOrchard", "forks": 7, "contrast": 17}
gym.register("course/OrchardFar-v0", ONE_COPY, max_episode_steps=60, kwargs=FAR_ORCHARD)
