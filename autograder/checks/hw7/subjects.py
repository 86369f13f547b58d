"""The probe tasks have one agent, and this homework's algorithms take teams."""

from autograder.wiring import Subject

SUBJECTS: dict[str, Subject] = {}
