"""A task for testing estimates of value."""

import gymnasium as gym

gym.register("course/Casino-v0", "infrastructure.envs.casino:Casino", max_episode_steps=50)
