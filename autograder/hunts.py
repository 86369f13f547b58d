"""Judges a bug hunt. It compares what the script's parts do with what the sound script's did, and counts faults."""

from dataclasses import dataclass

from autograder.labs import Hunt, Signature
from autograder.outcomes import close
from autograder.references import Reference
from autograder.verdicts import Verdict, trials_of
from autograder.worker import Attempt

PLANTED = 2
RUNGS = ("Which instrument", "Which part", "What idea")
OWN_MAKING = [
    "None in particular: this fault is not one that was planted.",
    "One that you have edited. Compare the script with the one that you were given.",
    "Each class and function must keep its name and its parameters, and do all that its docstring says. "
    "A test that you left in can count too, if it calls a part of the script again.",
]
ADVICE = (
    "Keep the names and the parameters of its classes and functions, "
    "and take out any print that needs the real agent or environment."
)
MASKED = "This hint is about one fault. Another can hide or change its symptom."


@dataclass(frozen=True)
class Finding:
    verdict: Verdict
    mended: int = 0  # Of the planted faults, less any new ones.


def judge_hunt(hunt: Hunt, attempt: Attempt, *, rungs: int = 0) -> Finding:
    """The verdict never says which faults are left, unless `rungs` asks for that many hints about one of them."""
    if fault := next(iter(attempt.faults), None):
        if fault.kind == "unsolved":
            return Finding(Verdict("blocked", f"It calls {fault.summary}, which is not written yet."))
        cause = "did not finish" if fault.kind == "timeout" else "raised an error"
        message = f"The script {cause} when its parts were run on stand-ins. {ADVICE}\n{fault.detail}"
        return Finding(Verdict("error", message))
    if not (left := faults_left(hunt, attempt)):
        return Finding(Verdict("pass"), PLANTED)
    lines = [how_many(len(left))]
    lines += [f"{title}: {hint}" for title, hint in zip(RUNGS[:rungs], left[0].hints, strict=False)]
    if rungs and len(left) > 1:
        lines.append(MASKED)
    if rungs < len(RUNGS):
        lines.append(hint_command(hunt, rungs + 1))
    return Finding(Verdict("fail", "\n".join(lines)), max(0, PLANTED - len(left)))


def untouched(hunt: Hunt) -> Verdict:
    optional = "" if hunt.is_required else " This lab is optional."
    return Verdict("todo", f"{how_many(PLANTED)}{optional}\n{hint_command(hunt, 1)}")


def faults_left(hunt: Hunt, attempt: Attempt) -> list[Signature]:
    """Each fault whose own outputs are wrong, and one more if those faults do not explain every wrong output."""
    wrong = wrong_outputs(hunt, attempt)
    left = [signature for signature in hunt.signatures if wrong.intersection(signature.own)]
    unexplained = wrong.difference(*(signature.own + signature.shared for signature in left))
    return left + [Signature(sorted(unexplained), [], OWN_MAKING)] * bool(unexplained)


def wrong_outputs(reference: Reference, attempt: Attempt) -> set[str]:
    """Each is named by its case and its own name. One that is missing is wrong."""
    return {
        f"{trial.case.about}: {name}"
        for trial in trials_of(reference, attempt)
        for name, expected in trial.expected.outputs.items()
        if name not in trial.got.outputs or not close(trial.got.outputs[name], expected, trial.case.atol)
    }


def how_many(count: int) -> str:
    return "1 fault is left." if count == 1 else f"{count} faults are left."


def hint_command(hunt: Hunt, rung: int) -> str:
    command = f"python -m autograder check --only {hunt.id} --hint"
    return f"For a hint: {command}" if rung == 1 else f"For the next hint: {command} {rung}"
