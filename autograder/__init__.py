"""Checks each exercise against recorded outputs, and names the mistake when one fails."""

from autograder.notebook import check

__all__ = ["check"]
