"""Tasks for imitation learning."""

import gymnasium as gym

OBSTACLE = "infrastructure.envs.obstacle:Obstacle"

gym.register("course/Obstacle-v0", OBSTACLE, max_episode_steps=40)
gym.register("course/ObstacleCoached-v0", OBSTACLE, max_episode_steps=40, kwargs={"coached": True})
