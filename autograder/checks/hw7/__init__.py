"""Homework 7's probes. They are imported in the handout's order."""

from autograder.checks.hw7 import vpg, maddpg, matd3, sarnet  # noqa: F401, I001
