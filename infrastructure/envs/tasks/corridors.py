"""A task for testing memory, and one for testing generalisation."""

import gymnasium as gym

ONE_COPY = "infrastructure.envs.array_tasks:OneCopy"

gym.register("course/TMaze-v0", ONE_COPY, kwargs={"task": "infrastructure.envs.t_maze:TMaze"})
gym.register("course/Trail-v0", ONE_COPY, kwargs={"task": "infrastructure.envs.trail:Trail", "levels": 12})
