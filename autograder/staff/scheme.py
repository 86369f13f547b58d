"""Carries `course.toml`'s terms into a starter, so that students see what they can earn, and by when."""

import dataclasses
import re
from collections.abc import Sequence

from autograder.labs import Lab, required_points
from autograder.references import Reference
from autograder.release import Scheme
from autograder.staff.grading.points.lateness import in_zone
from autograder.staff.grading.settings import Homework, LatePolicy, Settings
from autograder.staff.grading.spreadsheets import plain_number, show_number
from autograder.staff.grading.text import counted
from infrastructure.errors import unknown
from infrastructure.homeworks import all_presets

END_OF_TABLE = "<!-- /exercises -->"


def as_counted(reference: Reference, homework: Homework) -> Reference:
    """The reference with the staff's points. An exercise's track is `core` if it is required."""
    points, counts = homework.worth(reference)
    if isinstance(reference, Lab):
        return dataclasses.replace(reference, points=plain_number(points), required=counts == "required")
    return dataclasses.replace(
        reference, points=plain_number(points), track="core" if counts == "required" else "extension"
    )


def scheme_for(number: int, settings: Settings) -> Scheme:
    homework = settings.homework(number)
    presets = all_presets([number]) if homework.experiments else {}
    if strays := [name for name in homework.experiments if name not in presets]:
        raise unknown(f"preset of homework {number} in {settings.path.name}:", strays[0], presets)
    return Scheme(
        bonus=list(homework.bonus),
        experiments={
            name: {
                "points": plain_number(own.points),
                "threshold": own.threshold,
                "task": presets[name].task_settings,
            }
            for name, own in homework.experiments.items()
        },
        written={name: plain_number(points) for name, points in homework.written.items()},
        due=in_zone(homework.due, settings.zone).isoformat() if homework.due else None,
        time_zone=settings.zone.key,
        late_policy=_in_words(settings.late),
        seconds_per_case=settings.limits.seconds,
    )


def with_terms(handout: str, number: int, settings: Settings, references: Sequence[Reference]) -> str:
    """The handout, with a paragraph below its table of exercises. `references` are the homework's, as counted."""
    terms = scheme_for(number, settings).terms(*required_points(references))
    if not settings.homework(number).written:  # If staff name the questions, their list decides.
        for lab in (own for own in references if isinstance(own, Lab) and not own.required):
            handout = _with_optional_question(handout, lab)
    return handout.replace(END_OF_TABLE, f"{END_OF_TABLE}\n\n{' '.join(terms)}\n")


def _with_optional_question(handout: str, lab: Lab) -> str:
    """A question that names the lab in its first line is marked, so that `submit` does not ask for its answer."""
    return re.sub(rf"(?m)^\*\*Q\d+\.\*\*(?=.*`{re.escape(lab.id)}`)", r"\g<0> (Optional.)", handout)


def _in_words(policy: LatePolicy) -> str:
    sentences = []
    if policy.grace_minutes:
        sentences.append(f"Work counts as late after a further {policy.grace_minutes} minutes.")
    if policy.free_days and policy.percent_per_day:
        each = policy.free_days_per_homework
        limit = f", of which one homework can use {each}" * (each is not None)
        sentences.append(f"You have {counted(policy.free_days, 'free late day')} for the term{limit}.")
    if policy.percent_per_day:
        which = "Any other started day" if policy.free_days else "Each started day"
        sentences.append(f"{which} of lateness costs {show_number(policy.percent_per_day)}% of the score.")
    if policy.last_day is not None:
        how_late = f"more than {counted(policy.last_day, 'day')} late" if policy.last_day else "late"
        sentences.append(f"Work that is {how_late} gets 0.")
    return " ".join(sentences)
