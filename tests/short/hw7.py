SHORT = {"total_steps": 48, "rollout_steps": 3, "warm_up_steps": 12, "max_episode_steps": 4, "gamma": 0.1}
