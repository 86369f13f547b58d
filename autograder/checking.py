"""The `check` command. It runs the checks once, or with `--watch` again each time that a file is saved."""

import math
import time
from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path

from rich.console import Console

from autograder import report
from autograder.challenges import is_dormant
from autograder.engine import Checker, Result
from autograder.labs import Hunt, Scratch
from autograder.references import PUBLIC_SEED, select
from autograder.watch import saves
from autograder.worker import SECONDS_PER_CASE
from infrastructure.errors import ROOT, CourseError
from infrastructure.exercises import homework_of
from infrastructure.homeworks import number_of


def run_checks(
    homeworks: Sequence[int],
    only: Sequence[str],
    *,
    watch: bool,
    json: Path | None,
    time_limit: float | None,
    hint: int = 0,
    seed: int | None = None,
    core: bool = False,
) -> bool:
    """Run the checks and print the results. Returns whether all passed, but for optional labs not yet begun."""
    time_limit = SECONDS_PER_CASE if time_limit is None else time_limit
    if not 0 < time_limit < math.inf:
        raise CourseError("--time-limit must be a positive number of seconds.")
    with closing(Checker(seconds_per_case=time_limit, keeps_passes=watch)) as checker:
        ids = select(checker.references, homeworks, only, core=core)
        if seed is not None and not any(isinstance(checker.references[name], Scratch) for name in only):
            raise CourseError(
                "--seed draws the tasks of a lab that trains. Name one, as in --only hw2.scratch."
            )
        checker.seed = PUBLIC_SEED if seed is None else seed
        ids = [name for name in ids if name in only or not is_dormant(checker.references[name])]
        ids = _hunt_to_hint(checker, ids) if hint else ids
        latest: dict[str, Result] = {}
        for changed in saves() if watch else [[]]:
            if watch:
                Console().clear()
                checker.worker.start()
            listed, left_out = checker.set_aside(ids, named=only)
            stale = _affected(listed, changed)
            affected = [name for name in listed if name in stale or name not in latest]
            fresh = _with_hints(checker, affected, hint) if hint else checker.check(affected)
            results = (next(fresh) if name in affected else latest[name] for name in listed)
            shown = report.show(results, id_width=max(map(len, ids)), left_out=left_out)
            latest = {result.reference.id: result for result in shown}
            if json:
                report.save(shown, json, left_out=left_out)
            if watch:
                print(
                    f"Checked at {time.strftime('%X')}. Save a file to check again; Ctrl-C ends.", flush=True
                )
    counted = (own for own in latest.values() if own.reference.id in only or not own.is_passed_over)
    return all(result.verdict.status == "pass" for result in counted)


def _hunt_to_hint(checker: Checker, ids: Sequence[str]) -> list[str]:
    """Only the first hunt that is not finished, so that no later one is spoilt."""
    hunts = [name for name in ids if isinstance(checker.references[name], Hunt)]
    if not hunts:
        raise CourseError("--hint is for the bug hunts, and there is none among what you asked to check.")
    unfinished = (own.reference.id for own in checker.check(hunts[:-1]) if own.verdict.status != "pass")
    return [next(unfinished, hunts[-1])]


def _with_hints(checker: Checker, ids: Sequence[str], rungs: int) -> Iterator[Result]:
    for hunt in (checker.references[name] for name in ids):
        assert isinstance(hunt, Hunt)
        yield checker.check_hunt(hunt, checker.check(hunt.needs), rungs=rungs)


def _affected(ids: Sequence[str], changed: Sequence[Path]) -> list[str]:
    """A homework imports only earlier ones, so a change cannot affect those before it."""
    first = min((number_of(path.relative_to(ROOT).parts[0]) or 0 for path in changed), default=0)
    return [name for name in ids if homework_of(name) >= first]
