"""Marks one exercise of one student."""

import dataclasses
from collections.abc import Mapping

import numpy as np

from autograder.staff.grading.code.assembly import Program
from autograder.staff.grading.key import Inputs, Key
from autograder.staff.grading.marking.marks import Mark
from autograder.staff.grading.marking.replies import NO_REPLY, attempt_of
from autograder.staff.grading.sandbox.runner import Sandbox
from autograder.staff.grading.text import digest
from autograder.verdicts import Verdict, judge, trials_of
from autograder.worker import Attempt

MAX_MESSAGE = 6000
WITHOUT_A_CASE = {
    "fail": "Its results are not the expected ones.",
    "error": "It raised an error.",
    "todo": "It still raises Unsolved.",
    "blocked": "It calls another exercise, which is not written and is not among those that it is said to need.",
}


def mark_exercise(
    name: str, program: Program, earlier: Mapping[str, Mark], key: Key, sandbox: Sandbox
) -> Mark:
    """The private inputs decide, with the solutions in place of the exercises that this one needs.

    That child can read those solutions and inputs, so the student gets only its status. The explanation
    comes from another child, with the public inputs.
    """
    private = key.private[name]
    file = private.reference.file
    if problem := program.sources.problems.get(file) or program.syntax_error(name, file):
        return Mark("error", problem, detail=problem)
    if program.is_unwritten(name, file):
        return Mark("todo", "It is not written yet.")
    if name not in program.functions:
        lost = f'{file} has no function {private.reference.function} with @exercise("{name}").'
        message = "\n".join([lost, *(part.message for part in program.broken[file][:1])])
        return Mark("error", message, detail=message, look=f"{name} was not found in its file.")

    attempt, verdict = _run(program, private, key.needs[name], sandbox)
    if verdict.status == "pass":
        return Mark("pass")
    mark = Mark("fail" if verdict.status == "blocked" else verdict.status, detail=verdict.message)
    if attempt.fault and attempt.fault.summary == NO_REPLY and attempt.fault.kind == "timeout":
        mark = dataclasses.replace(mark, look=f"{name} was stopped at a hard limit.")
    if verdict.mistake == "endless-loop":
        message = f"It did not finish within {sandbox.limits.seconds:g} s for a case. Is there a loop that never ends?"
        return dataclasses.replace(mark, message=message, outputs="time limit")

    mark = dataclasses.replace(
        mark, message=WITHOUT_A_CASE[verdict.status], outputs=_digest_of_outputs(private, attempt)
    )
    return _explained(mark, name, program, earlier, key, sandbox)


def _explained(
    mark: Mark, name: str, program: Program, earlier: Mapping[str, Mark], key: Key, sandbox: Sandbox
) -> Mark:
    """Add the mistake's name and a failing case. From a child with a solution, only our own hint is taken."""
    public, needs = key.public[name], key.needs[name]
    unproven = [need for need in needs if need not in earlier or earlier[need].status != "pass"]
    _, verdict = _run(program, public, needs if unproven else [], sandbox)
    if verdict.status == "pass":
        message = "It passes on the public inputs, but not on other inputs of the same kind."
        return dataclasses.replace(mark, message=message, look=f"{name} passes on the public inputs only.")
    hint = next(
        (known["hint"] for known in public.reference.mistakes if known["name"] == verdict.mistake), None
    )
    if hint and hint in verdict.message:
        mark = dataclasses.replace(
            mark, mistake=verdict.mistake, message=f"This matches a known mistake: {hint}"
        )
    if not unproven:
        return dataclasses.replace(mark, message=verdict.message)
    if not any(
        need in earlier for need in unproven
    ):  # They are an earlier homework's, and may well be right.
        _, own = _run(program, public, [], sandbox)
        if (own.status, own.mistake) == (verdict.status, verdict.mistake):
            return dataclasses.replace(mark, message=own.message)
    advice = (
        f"It was graded with the solution of {', '.join(unproven)}. Once yours passes, `check` shows a case."
    )
    return dataclasses.replace(mark, message=f"{mark.message}\n{advice}")


def _run(program: Program, inputs: Inputs, solved: list[str], sandbox: Sandbox) -> tuple[Attempt, Verdict]:
    reference = inputs.reference
    job = {"job": "exercise", "id": reference.id, "file": reference.file, "seed": inputs.seed}
    ending = sandbox.run(job | {"modules": program.modules(solved), "helpers": program.helpers})
    attempt, skipped = attempt_of(ending, inputs.cases)
    try:
        with np.errstate(all="ignore"):
            verdict = judge(reference, attempt)
    except (
        ValueError,
        KeyError,
        IndexError,
        TypeError,
        ArithmeticError,
    ):  # No diagnosis expects forged outputs.
        verdict = Verdict("fail", WITHOUT_A_CASE["fail"])
    if verdict.status == "pass":
        return attempt, verdict
    # These may be the cause, as when an import failed or a helper has a syntax error.
    helpers = [part for file in program.helpers for part in program.broken[file]]
    unparsed = [
        part.message
        for part in program.broken.get(reference.file, []) + helpers
        if "@exercise" not in part.text
    ]
    left_out = [f"This line was left out:\n{error}" for error in [*unparsed[:3], *skipped]]
    return attempt, dataclasses.replace(
        verdict, message="\n".join([verdict.message[:MAX_MESSAGE], *left_out])
    )


def _digest_of_outputs(inputs: Inputs, attempt: Attempt) -> str:
    """Of the wrong cases, to three places. The offset keeps round numbers away from a rounding's edge."""
    if attempt.fault:
        return digest(attempt.fault.summary)
    with np.errstate(all="ignore"):
        return digest(
            *(
                [
                    trial.number,
                    trial.got.fault and trial.got.fault.summary,
                    trial.got.changed,
                    {
                        name: np.floor(values * 1000 + 0.37).tolist()
                        for name, values in trial.got.outputs.items()
                    },
                ]
                for trial in trials_of(inputs.reference, attempt)
                if not trial.passed
            )
        )
