"""Homework 4 has no agent for the probe tasks, whose rewards a model-based agent is not told."""

from autograder.wiring import Subject

SUBJECTS: dict[str, Subject] = {}
