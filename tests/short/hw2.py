"""IMPALA acts in this process, where the exercises are traced. `test_actors` starts the real processes."""

SHORT = {"actors": 0}
