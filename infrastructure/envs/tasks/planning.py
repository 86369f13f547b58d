"""Tasks whose rewards a planner can compute from observations."""

import gymnasium as gym

gym.register("course/Obstacles-v0", "infrastructure.envs.obstacles:Obstacles", max_episode_steps=30)
gym.register("course/HalfCheetah-v0", "infrastructure.envs.cheetah:make_cheetah", max_episode_steps=200)
