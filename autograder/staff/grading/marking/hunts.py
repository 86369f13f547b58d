"""Marks one student's bug hunt. Each fault that is mended earns its share, and each new one cancels a share."""

from collections.abc import Sequence

from autograder.hunts import PLANTED, Finding, how_many, judge_hunt
from autograder.labs import Hunt
from autograder.staff.grading.code.assembly import Program
from autograder.staff.grading.key import Inputs, Key
from autograder.staff.grading.marking.marks import Mark
from autograder.staff.grading.marking.replies import attempt_of
from autograder.staff.grading.sandbox.runner import Sandbox


def mark_hunt(name: str, program: Program, key: Key, sandbox: Sandbox) -> Mark:
    """The script runs whole, as it came. Nothing that it lacks is taken from the starter's, or from the sound one."""
    lab, sources = key.labs[name], program.sources
    file, needs = lab.private.reference.file, key.needs[name]
    if problem := sources.problems.get(file):
        return Mark("error", problem, detail=problem, look=problem)
    if sources.labs.get(file, lab.handed_out).strip() == lab.handed_out.strip():
        return Mark("todo", f"{file} is unchanged, or was not handed in. {how_many(PLANTED)}")

    finding, ran_out_of_time = _run(program, lab.private, needs, sandbox)
    if finding.verdict.status == "error" and not (program.is_whole or ran_out_of_time):
        # It may use something that no exercise does.
        program = Program(program.course, sources, pruned=False)
        finding, ran_out_of_time = _run(program, lab.private, needs, sandbox)
    status, detail = finding.verdict.status, finding.verdict.message
    if status == "pass":
        return Mark("pass")
    if status == "fail":
        return Mark("fail", detail.partition("\n")[0], detail=detail, share=finding.mended / PLANTED)
    if ran_out_of_time:
        message = f"It did not finish within {sandbox.limits.seconds:g} s for a part."
        return Mark("error", message, detail=detail, look=f"{name} ran out of time.")
    # The student may read only what comes from a child that held no solution and no private input.
    public = _run(program, lab.public, [], sandbox)[0].verdict
    return Mark("error", public.message if public.status == "error" else "It raised an error.", detail=detail)


def _run(program: Program, inputs: Inputs, solved: Sequence[str], sandbox: Sandbox) -> tuple[Finding, bool]:
    """What was found, and whether the child ran out of time."""
    hunt = inputs.reference
    assert isinstance(hunt, Hunt)
    job = {
        "job": "exercises",
        "exercises": [{"id": hunt.id, "file": hunt.file, "seed": inputs.seed}],
        "modules": program.modules(solved) | {hunt.file: (program.sources.labs[hunt.file], None)},
        "helpers": program.helpers,
    }
    attempt, _ = attempt_of(sandbox.run(job), 0, inputs.cases)
    return judge_hunt(hunt, attempt), attempt.ran_out_of_time
