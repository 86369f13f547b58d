"""A bonus changes the values that the probe tasks ask for, and an offline agent never meets them."""

from autograder.wiring import Subject

SUBJECTS: dict[str, Subject] = {}
