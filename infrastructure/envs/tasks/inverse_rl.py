"""Tasks for inverse reinforcement learning."""

import gymnasium as gym

MAZE = "infrastructure.envs.maze:Maze"

gym.register("course/Meadow-v0", "infrastructure.envs.meadow:Meadow", max_episode_steps=16)
gym.register("course/Maze-v0", MAZE, max_episode_steps=40)
gym.register("course/MazeMoved-v0", MAZE, max_episode_steps=40, kwargs={"moved": True})
gym.register("course/MazeCoached-v0", MAZE, max_episode_steps=20, kwargs={"coached": True})
