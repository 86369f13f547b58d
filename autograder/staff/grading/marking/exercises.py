"""Marks one student's exercises."""

import functools
from dataclasses import replace

from autograder.diagnoses.known import WHOLE
from autograder.staff.grading.code.assembly import Program
from autograder.staff.grading.key import Inputs, Key
from autograder.staff.grading.marking.marks import Mark
from autograder.staff.grading.marking.near_misses import near_misses
from autograder.staff.grading.marking.trials import Judged, digest_of_outputs, try_out
from autograder.staff.grading.sandbox.runner import Sandbox

WITHOUT_A_CASE = {
    "fail": "Its results are not the expected ones.",
    "error": "It raised an error.",
    "todo": "It still raises Unsolved.",
    "blocked": "It calls another exercise, which is not written and is not among those that it is said to need.",
}


class Examiner:
    """The private inputs decide, with the solutions in place of the exercises that one needs.

    That child can read those inputs and solutions, so the student gets only its status. The explanation
    comes from another child, with the public inputs.

    Those solutions, and the top-level statements that are left out, both make the code differ from what the
    student ran. So an exercise that fails is tried again with less changed, and any pass counts.

    Attributes:
        marks: those that are known so far.
    """

    def __init__(self, program: Program, key: Key, sandbox: Sandbox) -> None:
        self.program, self.key, self.sandbox = program, key, sandbox
        self.marks = {name: mark for name in key.private if (mark := self._without_running(name))}

    def try_together(self) -> None:
        """A child costs more than most checks, so those that need no solution first share one.

        Only a pass counts there: any other result might be another exercise's fault.
        """
        names = [name for name in self.key.private if name not in self.marks and not self.key.needs[name]]
        if len(names) > 2:
            results = try_out(self.program, [self.key.private[name] for name in names], [], self.sandbox)
            passed = (name for name, own in zip(names, results, strict=True) if own.verdict.status == "pass")
            self.marks |= dict.fromkeys(passed, Mark("pass"))

    def try_alone(self, name: str) -> None:
        """The exercises that it needs must have been marked."""
        private, needs = self.key.private[name], self.key.needs[name]
        program, (attempt, verdict) = self.program, self._run(self.program, private, needs)
        if verdict.status != "pass" and not attempt.ran_out_of_time and self._whole:
            again = self._run(self._whole, private, needs)
            if again.attempt.fault is None:
                program, (attempt, verdict) = self._whole, again
            elif again.attempt.ran_out_of_time:
                self._whole = None  # Its top-level code may never end, and would cost that time again.
        mark = Mark("fail" if verdict.status == "blocked" else verdict.status, detail=verdict.message)
        if attempt.ran_out_of_time:
            limit = f"It did not finish within {self.sandbox.limits.seconds:g} s for a case."
            look = f"{name} ran out of time."
            mark = replace(
                mark, message=f"{limit} Is there a loop that never ends?", outputs="time", look=look
            )
        elif verdict.status == "error" and self._passes_with_own_needs(program, name):
            mark = Mark("pass")
        elif verdict.status != "pass":
            near = list(near_misses(attempt, private.reference, self.key.public[name].reference))
            outputs, message = digest_of_outputs(private, attempt), WITHOUT_A_CASE[verdict.status]
            mark = self._explained(program, name, replace(mark, message=message, outputs=outputs, near=near))
        self.marks[name] = mark

    @functools.cached_property
    def _whole(self) -> Program | None:
        """The program with all its top-level statements, if some were left out."""
        return (
            None
            if self.program.is_whole
            else Program(self.program.course, self.program.sources, pruned=False)
        )

    def _passes_with_own_needs(self, program: Program, name: str) -> bool:
        """It may use something that the student added to an exercise that it calls, such as an argument.

        The solution still stands in for one that fails. An earlier homework's has no mark here, so it is tried
        both ways.
        """
        needs = self.key.needs[name]
        own = [
            need
            for need in needs
            if need in program.functions
            and not program.is_unwritten(need, "")
            and self.marks.get(need, Mark("pass")).status == "pass"
        ]
        changed = [need for need in own if need in self.marks or program.has_changed_signature(need)]
        for kept in filter(None, dict.fromkeys(map(tuple, (own, changed)))):
            solved = [need for need in needs if need not in kept]
            if self._run(program, self.key.private[name], solved).verdict.status == "pass":
                return True
        return False

    def _without_running(self, name: str) -> Mark | None:
        program, reference = self.program, self.key.private[name].reference
        if problem := program.sources.problems.get(reference.file):
            return Mark("error", problem, detail=problem)
        if problem := program.syntax_error(name, reference.file):
            return Mark("error", problem, detail=f"It has a syntax error.\n{problem}", outputs="syntax")
        if name in program.moved and name not in program.functions:
            return None
        if program.is_unwritten(name, reference.file):
            return Mark("todo", "It is not written yet.")
        if name not in program.functions:
            lost = f'{reference.file} has no function {reference.function} with @exercise("{name}").'
            message = "\n".join([lost, *program.left_out(reference.file)[:1]])
            return Mark("error", message, detail=message, look=f"{name} was not found in its file.")
        return None

    def _explained(self, program: Program, name: str, mark: Mark) -> Mark:
        """Add the mistake's name and a failing case. From a child with a solution, only our own hint is taken."""
        public, needs = self.key.public[name], self.key.needs[name]
        unproven = [need for need in needs if need not in self.marks or self.marks[need].status != "pass"]
        verdict = self._run(program, public, needs if unproven else []).verdict
        if verdict.status == "pass":
            if mark.status != "error" and self._passes_with_own_needs(program, name):
                return Mark("pass")
            message = "It passes on the public inputs, but not on other inputs of the same kind."
            return replace(mark, message=message, look=f"{name} passes on the public inputs only.")

        hints = {known["name"]: known["hint"] for known in public.reference.mistakes}
        if verdict.mistake in hints and (message := WHOLE + hints[verdict.mistake]) in verdict.message:
            mark = replace(mark, mistake=verdict.mistake, message=message)
        if not unproven:
            return replace(mark, message=verdict.message)
        if self.key.private.keys().isdisjoint(unproven):  # They are an earlier homework's, and may be right.
            own = self._run(program, public, []).verdict
            if own.status == "pass" and mark.status != "error" and self._passes_with_own_needs(program, name):
                return Mark("pass")
            if (own.status, own.mistake) == (verdict.status, verdict.mistake):
                return replace(mark, message=own.message)
        advice = f"It was graded with the solution of {', '.join(unproven)}. Once yours pass, `check` shows a case."
        return replace(mark, message=f"{mark.message}\n{advice}")

    def _run(self, program: Program, inputs: Inputs, solved: list[str]) -> Judged:
        return try_out(program, [inputs], solved, self.sandbox)[0]
