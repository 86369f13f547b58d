"""Tasks for imitation learning. Each has a coached form, on which its expert is trained."""

import gymnasium as gym

OBSTACLE, TRACK = "infrastructure.envs.obstacle:Obstacle", "infrastructure.envs.track:Track"

gym.register("course/Obstacle-v0", OBSTACLE, max_episode_steps=30)
gym.register("course/ObstacleCoached-v0", OBSTACLE, max_episode_steps=30, kwargs={"coached": True})
gym.register("course/Track-v0", TRACK, max_episode_steps=600)
gym.register("course/TrackCoached-v0", TRACK, max_episode_steps=200, kwargs={"coached": True})
