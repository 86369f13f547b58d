"""Homework 6's probes. They are imported in the handout's order."""

from autograder.checks.hw6 import maxent, gail, airl  # noqa: F401, I001
