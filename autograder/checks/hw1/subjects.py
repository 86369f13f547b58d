"""The probe tasks teach by reward, which no agent of homework 1 looks at."""

from autograder.wiring import Subject

SUBJECTS: dict[str, Subject] = {}
