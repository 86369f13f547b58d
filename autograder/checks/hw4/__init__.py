"""Homework 4's probes. They are imported in the handout's order."""

from autograder.checks.hw4 import dynamics, planning, mbpo  # noqa: F401, I001
