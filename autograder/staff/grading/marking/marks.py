"""What came of one exercise or experiment, as it is stored."""

from dataclasses import dataclass
from typing import Literal

Status = Literal["pass", "fail", "todo", "error"]


@dataclass(frozen=True)
class Mark:
    status: Status
    message: str = ""  # For the student. None of it comes from a child that held a solution.
    mistake: str | None = None  # A known mistake's name.
    detail: str = ""  # For staff alone.
    outputs: str = ""  # Wrong answers with equal outputs have the same digest here.
    look: str = ""  # Why a person should look at it.
    value: float | None = None  # An experiment's mean return.
