"""Runs an exercise's solution, recorded text, mistakes and alternatives, for the outputs that its reference holds.

Stored outputs are kept for as long as they still hold. Their last digits differ between machines, and between
equivalent wordings of a solution, and that is no reason to send every student a new reference.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from autograder.outcomes import RTOL, Outcome
from autograder.references import Reference
from autograder.staff.markers import Block
from autograder.staff.recorded_texts import text_path
from autograder.staff.variants import (
    BrokenEdit,
    Edit,
    Mistake,
    all_edits,
    alternative_label,
    edited_files,
    edited_text,
    mistake_label,
    staff_file,
    staff_path,
)
from autograder.worker import Attempt, Worker
from infrastructure.errors import CourseError, in_course

# The share of a check's tolerance by which stored outputs may be off. The rest is left for students' rounding.
DRIFT = 0.1

Stored = dict[str, Any]
Signature = dict[str, Stored]  # A mistake's outcomes where they differ from the right ones, by case index.


class Recording:
    """One exercise's outputs on one seed. `stored` is its present reference, if it has one.

    Attributes:
        expected, mistakes: as a `Reference` holds them.
        forms: the edit that gave each signature.
        problems: a line for each broken edit. Unless it is empty, `mistakes` is incomplete.
    """

    def __init__(self, block: Block, worker: Worker, seed: int, stored: Reference | None) -> None:
        self.block, self.worker, self.seed, self.stored = block, worker, seed, stored
        self.problems: list[str] = []
        self.solution = self._run_solution()
        text = self._run_text()
        self.expected = self._expected(text)
        self._right = [Outcome.from_json(outcome) for outcome in self.expected]
        self._seen: list[tuple[str, list[Outcome]]] = [("the solution", self._right)]
        self.mistakes: list[Stored] = []
        self.forms: list[Edit] = []

        if self._differing(text.outcomes, self._right):
            self.problems.append(self._out_of_step(text))
            for label, edit in all_edits(block.id):
                self._applies(label, edit)  # To run them would only repeat that problem.
            return
        self.mistakes = [self._mistake(mistake) for mistake in staff_file(block.id).MISTAKES]
        for name, edit in staff_file(block.id).ALTERNATIVES.items():
            outcomes = self._run_edit(label := alternative_label(name), edit)
            if outcomes is not None and (cases := self._differing(outcomes, self._right)):
                self._note(label, f"fails {self._describe(cases[0], outcomes)}")

    def _run(self, files: dict[str, str]) -> Attempt:
        return self.worker.run(self.block.id, self.block.file, seed=self.seed, edited=files)

    def _run_solution(self) -> Attempt:
        solution = self._run({self.block.file: self.block.source})
        if faults := solution.faults:
            raise CourseError(f"The solution of {self.block.id} fails its own probe:\n{faults[0].detail}")
        if any(outcome.changed for outcome in solution.outcomes):
            raise CourseError(f"The solution of {self.block.id} changes an input in place.")
        if effects := [outcome.side_effect for outcome in solution.outcomes if outcome.side_effect]:
            raise CourseError(f"The solution of {self.block.id} has a side effect. {effects[0]}")
        return solution

    def _run_text(self) -> Attempt:
        edited = edited_files(self.block, {})
        return self.solution if edited[self.block.file] == self.block.source else self._run(edited)

    def _expected(self, text: Attempt) -> list[Stored]:
        """The stored outputs, if the recorded text still gives them and the solution passes. Else the solution's."""
        if self.stored and not any(
            self._differing(attempt.outcomes, self.stored.outcomes) for attempt in (self.solution, text)
        ):
            rows = zip(text.outcomes, self.stored.outcomes, self.solution.cases, strict=True)
            if all(
                np.allclose(values, old.outputs[name], DRIFT * RTOL, DRIFT * case.atol, equal_nan=True)
                for new, old, case in rows
                for name, values in new.outputs.items()
            ):
                return self.stored.expected
        return [outcome.to_reference() for outcome in self.solution.outcomes]

    def _mistake(self, mistake: Mistake) -> Stored:
        signatures = []
        for number, form in enumerate(mistake.forms, start=1):
            if (outcomes := self._run_edit(label := mistake_label(mistake, number), form)) is None:
                continue
            twin = next((name for name, seen in self._seen if not self._telling(outcomes, seen)), None)
            if twin is None:
                self._seen.append((mistake.name, outcomes))
                signatures.append(self._signature(mistake.name, outcomes))
                self.forms.append(form)
            elif twin != mistake.name:
                self._note(label, f"gives the same outputs as {twin}. Add a case that tells them apart.")
        return {"name": mistake.name, "hint": mistake.hint, "signatures": signatures}

    def _signature(self, name: str, outcomes: Sequence[Outcome]) -> Signature:
        """The stored signature that these outcomes still match, or else a new one."""
        new = {str(index): outcomes[index].to_reference() for index in self._telling(outcomes, self._right)}
        known = self.stored.mistakes if self.stored else []
        for old in (own for mistake in known if mistake["name"] == name for own in mistake["signatures"]):
            whole = [Outcome.from_json(old.get(str(i), right)) for i, right in enumerate(self.expected)]
            if old.keys() == new.keys() and not self._telling(outcomes, whole):
                return old
        return new

    def _applies(self, label: str, edit: Edit) -> bool:
        try:
            edited_text(self.block, edit)
        except BrokenEdit as error:
            self._note(label, error.problem)
            return False
        return True

    def _run_edit(self, label: str, edit: Edit) -> list[Outcome] | None:
        """The edit's outcome on each case, or None if it is broken. A mistake may crash, but not by a typo."""
        if not self._applies(label, edit):
            return None
        attempt = self._run(edited_files(self.block, edit))
        faults = attempt.faults
        typos = [fault for fault in faults if fault.summary.startswith(("NameError", "UnboundLocalError"))]
        if typos or len(attempt.outcomes) != len(self.solution.cases):
            self._note(label, f"does not run:\n{(typos or faults)[-1].detail}")
            return None
        return attempt.outcomes

    def _differing(self, got: Sequence[Outcome], expected: Sequence[Outcome]) -> list[int]:
        """The indices of the cases in which a check would tell these apart. That is all, if either lacks a case."""
        cases = self.solution.cases
        if not len(got) == len(expected) == len(cases):
            return list(range(len(cases)))
        return [i for i, case in enumerate(cases) if not got[i].matches(expected[i], case.atol)]

    def _telling(self, got: Sequence[Outcome], expected: Sequence[Outcome]) -> list[int]:
        """Those of the differing cases by which a mistake is known, which are the ordinary ones."""
        return [i for i in self._differing(got, expected) if not self.solution.cases[i].hint]

    def _describe(self, index: int, outcomes: Sequence[Outcome]) -> str:
        fault = outcomes[index].fault
        return f"case {index + 1} ({self.solution.cases[index].about})" + (
            f": {fault.summary}" if fault else "."
        )

    def _note(self, label: str, problem: str) -> None:
        self.problems.append(f"{staff_path(self.block.id)}: {label} {problem}")

    def _out_of_step(self, text: Attempt) -> str:
        if len(text.outcomes) == len(self._right):
            index = self._differing(text.outcomes, self._right)[0]
            symptom = f"They differ in {self._describe(index, text.outcomes)}"
        else:
            symptom = f"The recorded text does not run:\n{text.faults[-1].detail}"
        return (
            f"{in_course(str(text_path(self.block.id)))}: this recorded text no longer behaves as the solution of "
            f"{self.block.id} does.\n{symptom}\n"
            "If you only meant to reword the solution, it now has a bug. See: "
            f"python -m autograder check --only {self.block.id}\n"
            "If you meant to change what it does, make the same change in the recorded text. Or delete that file:\n"
            "`record` then writes it afresh from the solution, and lists the edits that no longer fit."
        )
