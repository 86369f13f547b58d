SHORT = {"total_steps": 12, "labels_per_round": 4, "demonstrations": 2, "validation_episodes": 1}
