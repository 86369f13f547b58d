"""Judges an attempt at one exercise against its reference. No student's code runs here."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from autograder.diagnoses import Diagnosis, diagnose
from autograder.diagnoses.diagnosis import best_effort
from autograder.examples import describe, smallest_failure
from autograder.outcomes import Fault, Trial, ordinary
from autograder.references import Reference
from autograder.worker import Attempt
from infrastructure.errors import CourseError

Status = Literal["pass", "fail", "todo", "blocked", "error"]
LookFurther = Callable[[list[Trial], Diagnosis | None], Diagnosis | None]


@dataclass(frozen=True)
class Verdict:
    status: Status
    message: str = ""
    mistake: str | None = None
    line: int = 0  # Where the fault lies in the student's file, if that is known.


def judge(reference: Reference, attempt: Attempt, look_further: LookFurther | None = None) -> Verdict:
    """`look_further` may improve on the diagnosis by running the student's code again. It never changes the status."""
    faults = attempt.faults
    if early := next((fault for fault in faults if fault.kind in ("unsolved", "timeout")), attempt.fault):
        return _unfinished(reference, early, attempt)
    trials = trials_of(reference, attempt)
    if all(trial.passed for trial in trials):
        return Verdict("pass")

    found: Diagnosis | None = None
    if attempt.parameters[: len(reference.parameters)] != reference.parameters and faults:
        signature = f"{reference.function}({', '.join(reference.parameters)})"
        found = Diagnosis("signature-changed", f"Its parameters are fixed: {signature}.")
    else:
        with best_effort():
            found = diagnose(reference, trials)
            found = look_further(trials, found) if look_further else found
    # The case must show what the diagnosis says. Else a crash comes first, since it is what `error` reports.
    showing = [trial for trial in trials if found and trial.number in found.cases and not trial.passed]
    failed = [trial for trial in trials if not trial.passed]
    failed = ordinary(failed) or failed
    shown = smallest_failure(showing or [trial for trial in failed if trial.got.fault] or failed)
    lines = [*(found.lines() if found else []), shown.got.fault.detail if shown.got.fault else ""]
    lines += describe(shown)
    lines += closing_lines(reference, shown.number)
    status: Status = "error" if any(t.got.fault and t.got.fault.kind == "crash" for t in failed) else "fail"
    message = "\n".join(filter(None, lines))
    return Verdict(status, message, found.name, found.line) if found else Verdict(status, message)


def trials_of(reference: Reference, attempt: Attempt) -> list[Trial]:
    if len(attempt.cases) != len(reference.outcomes):
        raise CourseError(f"The reference of {reference.id} is stale. Staff: run python -m autograder record")
    rows = zip(attempt.cases, reference.outcomes, attempt.outcomes, strict=True)
    return [Trial(number, *row) for number, row in enumerate(rows, start=1)]


def _unfinished(reference: Reference, fault: Fault, attempt: Attempt) -> Verdict:
    if fault.kind == "unsolved" and fault.summary == reference.id:
        return Verdict("todo", f"It still reaches the `raise Unsolved` at {fault.detail}.")
    if fault.kind == "unsolved":
        return Verdict("blocked", f"It calls {fault.summary}, which is not written yet.")
    if fault.kind == "timeout":
        lines = ["It did not finish. Is there a loop that never ends?", fault.detail]
        lines += [_debug_hint(reference, len(attempt.outcomes))] if attempt.outcomes else []
        return Verdict("error", "\n".join(lines), "endless-loop")
    return Verdict("error", fault.detail)


def closing_lines(reference: Reference, case_number: int) -> list[str]:
    reading = [f"Read about it: {reference.section}"] if reference.section else []
    return [*reading, _debug_hint(reference, case_number)]


def _debug_hint(reference: Reference, case_number: int) -> str:
    return f"Step through it: python -m autograder debug {reference.id} --case {case_number}"
