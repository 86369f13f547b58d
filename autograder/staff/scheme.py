"""Carries `course.toml`'s choice of what counts into a starter, so that students see the points that they can earn."""

import dataclasses
from decimal import Decimal

from autograder.references import Reference
from autograder.release import Scheme
from autograder.staff.grading.settings import Homework


def as_counted(reference: Reference, homework: Homework) -> Reference:
    """The reference with the staff's points. Its track is `core` if it is required."""
    points, counts = homework.worth(reference)
    return dataclasses.replace(
        reference, points=_plain(points), track="core" if counts == "required" else "extension"
    )


def scheme_for(homework: Homework) -> Scheme:
    return Scheme(
        bonus=list(homework.bonus),
        experiments={
            preset: {"points": _plain(own.points), "threshold": own.threshold}
            for preset, own in homework.experiments.items()
        },
        written={name: _plain(points) for name, points in homework.written.items()},
    )


def _plain(points: Decimal) -> float:
    return int(points) if points == points.to_integral_value() else float(points)
