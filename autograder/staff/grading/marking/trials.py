"""Runs a student's exercises in a child, and judges what comes back."""

import dataclasses
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from autograder.references import Reference
from autograder.staff.grading.code.assembly import Program
from autograder.staff.grading.key import Inputs
from autograder.staff.grading.marking.replies import attempt_of
from autograder.staff.grading.sandbox.runner import Sandbox
from autograder.staff.grading.text import digest
from autograder.verdicts import Verdict, judge, trials_of
from autograder.worker import Attempt

MAX_MESSAGE = 6000


class Judged(NamedTuple):
    attempt: Attempt
    verdict: Verdict


def try_out(
    program: Program, exercises: Sequence[Inputs], solved: Sequence[str], sandbox: Sandbox
) -> list[Judged]:
    """One child runs all these exercises. It is given the solutions of the `solved` ones."""
    listed = [{"id": own.reference.id, "file": own.reference.file, "seed": own.seed} for own in exercises]
    job = {
        "job": "exercises",
        "exercises": listed,
        "modules": program.modules(solved),
        "helpers": program.helpers,
    }
    ending, results = sandbox.run(job), []
    for index, inputs in enumerate(exercises):
        attempt, skipped = attempt_of(ending, index, inputs.cases)
        verdict = _judge(inputs.reference, attempt)
        if verdict.status != "pass":  # A failed import, or a helper's syntax error, may be the cause.
            errors = [*program.left_out(inputs.reference.file)[:3], *skipped]
            lines = [
                verdict.message[:MAX_MESSAGE],
                *(f"This line was left out:\n{error}" for error in errors),
            ]
            verdict = dataclasses.replace(verdict, message="\n".join(lines))
        results.append(Judged(attempt, verdict))
    return results


def _judge(reference: Reference, attempt: Attempt) -> Verdict:
    """The diagnoses expect outputs that a probe made, and may not survive forged ones."""
    try:
        with np.errstate(all="ignore"):
            return judge(reference, attempt)
    except (ValueError, LookupError, TypeError, ArithmeticError):
        return Verdict("fail", "Its results have an unexpected form.")


def digest_of_outputs(inputs: Inputs, attempt: Attempt) -> str:
    """Of the wrong cases, to three places. The offset keeps round numbers away from a rounding's edge."""
    if attempt.fault:
        return digest(attempt.fault.summary)
    wrong = []
    for trial in trials_of(inputs.reference, attempt):
        if not trial.passed:
            with np.errstate(all="ignore"):
                outputs = {name: np.floor(1000 * v + 0.37).tolist() for name, v in trial.got.outputs.items()}
            wrong.append(
                [trial.number, trial.got.fault and trial.got.fault.summary, trial.got.changed, outputs]
            )
    return digest(wrong)
