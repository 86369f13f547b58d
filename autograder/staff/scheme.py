"""Carries `course.toml`'s choice of what counts into a starter, so that students see the points that they can earn."""

import dataclasses

from autograder.references import Reference
from autograder.release import Scheme
from autograder.staff.grading.settings import Homework
from autograder.staff.grading.spreadsheets import plain_number


def as_counted(reference: Reference, homework: Homework) -> Reference:
    """The reference with the staff's points. Its track is `core` if it is required."""
    points, counts = homework.worth(reference)
    return dataclasses.replace(
        reference, points=plain_number(points), track="core" if counts == "required" else "extension"
    )


def scheme_for(homework: Homework) -> Scheme:
    return Scheme(
        bonus=list(homework.bonus),
        experiments={
            preset: {"points": plain_number(own.points), "threshold": own.threshold}
            for preset, own in homework.experiments.items()
        },
        written={name: plain_number(points) for name, points in homework.written.items()},
    )
