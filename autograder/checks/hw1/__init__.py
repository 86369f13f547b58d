"""Homework 1's probes. They are imported in the handout's order."""

from autograder.checks.hw1 import cloning, dagger, flow  # noqa: F401
