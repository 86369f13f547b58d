"""Tasks for imitation learning. Each has a coached form, on which its expert is trained."""

import gymnasium as gym

for name, steps in {"Obstacle": 30, "Track": 200}.items():
    entry_point = f"infrastructure.envs.{name.lower()}:{name}"
    gym.register(f"course/{name}-v0", entry_point, max_episode_steps=steps)
    gym.register(f"course/{name}Coached-v0", entry_point, max_episode_steps=steps, kwargs={"coached": True})
