"""Checks exercises, each after those that it depends on. `check`, pytest and the notebooks all use this."""

import functools
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from autograder.challenges import best_entry
from autograder.diagnoses.repairs import look_further
from autograder.hunts import PLANTED, judge_hunt, untouched
from autograder.labs import ChallengeLab, Hunt, Scratch, load_exercises_and_labs
from autograder.passes import Passes
from autograder.references import PUBLIC_SEED, Reference
from autograder.scratch.checking import check_scratch, would_train
from autograder.tracing.telling import explained
from autograder.verdicts import Verdict, judge, trials_of
from autograder.worker import SECONDS_PER_CASE, Worker
from infrastructure.errors import ROOT
from infrastructure.exercises import homework_of


@dataclass(frozen=True)
class Result:
    reference: Reference
    verdict: Verdict
    line: int  # Where the student's code begins, or 0 if that is not known.
    waits_for: "Result | None" = None  # If it is blocked: the exercise to fix first.
    done: float = 0  # If it is a lab that does not pass: the part of it that is done.

    @property
    def share(self) -> float:
        """Of its points."""
        return 1 if self.verdict.status == "pass" else self.done

    @property
    def is_passed_over(self) -> bool:
        """Whether it is an optional lab that has not been begun, which fails no run of the checks."""
        reference = self.reference
        return reference.track == "lab" and not reference.is_required and self.verdict.status == "todo"

    @property
    def place(self) -> str:
        return f"{self.reference.file}:{self.line}" if self.line else self.reference.file


class Checker:
    """Keeps a worker process running between calls, and reads the student's files again at each call.

    With `keeps_passes`, an exercise that has passed is not run again until code that it ran has changed.
    """

    def __init__(self, *, seconds_per_case: float = SECONDS_PER_CASE, keeps_passes: bool = False) -> None:
        self._passes = Passes() if keeps_passes else None
        self.references = load_exercises_and_labs()
        self.worker = Worker(seconds_per_case=seconds_per_case)
        self.seed = PUBLIC_SEED  # It draws the tasks of a lab that trains.

    def would_train(self, exercise_id: str) -> bool:
        reference = self.references[exercise_id]
        return isinstance(reference, Scratch) and would_train(reference)

    def set_aside(self, ids: Sequence[str], *, named: Collection[str]) -> tuple[list[str], list[Scratch]]:
        """The ids to check, and the labs to leave out, because they would train and have not been named."""
        listed = [name for name in ids if name in named or not self.would_train(name)]
        others = (self.references[name] for name in ids if name not in listed)
        return listed, [lab for lab in others if isinstance(lab, Scratch)]

    def check(self, exercise_ids: Sequence[str]) -> Iterator[Result]:
        """Each exercise's result, as soon as it is known. Their dependencies are checked too, but not listed."""
        if self._passes:
            self._passes.read_files()

        @functools.cache
        def result_of(exercise_id: str) -> Result:
            match reference := self.references[exercise_id]:
                case Hunt():
                    return self.check_hunt(reference, map(result_of, reference.needs))
                case Scratch():
                    verdict, share = check_scratch(reference, self.worker, self.seed)
                    return Result(reference, verdict, 0, done=share)
                case ChallengeLab():
                    entry = best_entry(reference)
                    return Result(reference, entry.verdict, 0, done=entry.share)
            return self._check_exercise(reference, map(result_of, reference.needs))

        return map(result_of, exercise_ids)

    def check_hunt(self, hunt: Hunt, needs: Iterable[Result], *, rungs: int = 0) -> Result:
        """`rungs` is how many hints to give."""
        if hunt.is_untouched() and not rungs:
            return Result(hunt, untouched(hunt), 0)
        if blocked := _blocked(hunt, needs, line=0):
            return blocked
        finding = judge_hunt(hunt, self.worker.run(hunt.id, hunt.file), rungs=rungs)
        verdict = finding.verdict
        if verdict.status == "fail" and hunt.is_untouched():
            verdict = replace(verdict, status="todo")
        return Result(hunt, verdict, 0, done=finding.mended / PLANTED)

    def close(self) -> None:
        self.worker.close()

    def _check_exercise(self, reference: Reference, needs: Iterable[Result]) -> Result:
        line, is_untouched = _find_block(reference)
        if is_untouched:
            return Result(reference, Verdict("todo"), line)
        if blocked := _blocked(reference, needs, line=line):
            return blocked
        verdict = self._examine(reference)
        return Result(reference, verdict, verdict.line or line)

    def _examine(self, reference: Reference) -> Verdict:
        if self._passes and (verdict := self._passes.verdict_of(reference.id)):
            return verdict
        verdict = examine(reference, self.worker)
        if self._passes and verdict.status == "pass":
            self._passes.add(reference.id, verdict, self.worker.called)
        return verdict


def examine(reference: Reference, worker: Worker, *, edited: Mapping[str, str] | None = None) -> Verdict:
    """Run one exercise as its files are now, or with the texts in `edited` in place of some, and judge it."""
    attempt = worker.run(reference.id, reference.file, edited=edited)
    try_edits = functools.partial(worker.try_edits, reference.id, reference.file, edited or {})
    verdict = judge(reference, attempt, functools.partial(look_further, reference, try_edits))
    if verdict.status != "fail" or verdict.line:
        return verdict
    trace = functools.partial(worker.trace, reference.id, reference.file, edited=edited)
    return explained(verdict, reference, trials_of(reference, attempt), trace)


def _blocked(reference: Reference, needs: Iterable[Result], *, line: int) -> Result | None:
    """None if all its needs have passed."""
    if not (failed := [need for need in needs if need.verdict.status != "pass"]):
        return None
    names = [
        need if homework_of(need) == reference.homework else f"{need} (from homework {homework_of(need)})"
        for need in (result.reference.id for result in failed)
    ]
    verdict = Verdict("blocked", f"It needs {', '.join(names)} to pass first.")
    return Result(reference, verdict, line, failed[0].waits_for or failed[0])


def _find_block(reference: Reference) -> tuple[int, bool]:
    """The first line of an exercise's block, and whether the block is still as the starter had it.

    This reads text, not syntax, since a student's file may not parse and may have lost its markers.
    """
    try:
        source = (ROOT / reference.file).read_text(encoding="utf-8", errors="replace")
    except OSError:
        return 1, False
    quoted_id = rf"""["']{re.escape(reference.id)}["']"""
    decorator = re.search(rf"@exercise\(\s*{quoted_id}", source)
    if decorator is None:
        return 1, False
    rest = source[decorator.end() :].partition("@exercise")[0]
    marker = re.search(r"# BEGIN SOLUTION.*\n", rest)
    line = 1 + source.count("\n", 0, decorator.end() + marker.end() if marker else decorator.start())
    if marker is None or re.search(r"^\s*return\b", rest[: marker.start()], re.MULTILINE):
        return line, False
    return line, re.match(
        rf"\s*raise Unsolved\({quoted_id}\)\s*# END SOLUTION", rest[marker.end() :]
    ) is not None
