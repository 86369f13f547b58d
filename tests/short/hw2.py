"""IMPALA acts in this process, where the exercises are traced. `test_actors` starts the real processes."""

SHORT = {"actors": 0, "num_envs": 3}  # Each of a preset's tasks needs an environment of its own.
