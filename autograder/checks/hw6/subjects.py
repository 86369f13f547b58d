"""The probe tasks ask whether an agent learns from the environment's reward, which this homework's never see."""

from autograder.wiring import Subject

SUBJECTS: dict[str, Subject] = {}
