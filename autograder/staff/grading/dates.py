"""Dates as people and platforms write them."""

import re
import warnings
from datetime import datetime

from dateutil import parser

from infrastructure.errors import CourseError

END_OF_DAY = datetime(2000, 1, 1, 23, 59, 59)
UNSET = (datetime(2000, 1, 1), datetime(2001, 3, 3, 1))


def parse_moment(text: str) -> datetime:
    """A date, with a time or else at its end. It has a time zone only if the text gives an offset."""
    advice = "Write it as 2026-02-03 23:59."
    orders = (False,) if re.match(r"\s*\d{4}", text) else (False, True)
    try:
        with warnings.catch_warnings(action="error"):  # As for PST, which names no one offset.
            readings = [
                [parser.parse(text, default=unset, dayfirst=order) for unset in UNSET] for order in orders
            ]
    except (ValueError, OverflowError, Warning) as error:
        raise CourseError(f"'{text}' is not a date. {advice}") from error
    moment, other = readings[0]
    if moment.date() != other.date():
        raise CourseError(f"'{text}' is not a whole date. {advice}")
    if moment != readings[-1][0]:
        raise CourseError(f"'{text}' could have its day or its month first. {advice}")
    return moment if moment == other else datetime.combine(moment, END_OF_DAY.time(), moment.tzinfo)
