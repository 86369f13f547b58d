"""Homework 2's probes. They are imported in the handout's order."""

from autograder.checks.hw2 import policy, equations, updates, recurrent, impala, daac  # noqa: F401, I001
