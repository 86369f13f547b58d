SHORT = {"bonus_hidden": (4,), "bonus_updates": 2, "data_episodes": 4, "offline_steps": 48, "replay_batch": 2}
