"""Feeds a class to the executor, a few submissions at a time, so that memory does not grow with its size."""

import copy
import sys
import time
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_COMPLETED, Executor, Future, wait
from dataclasses import dataclass
from typing import Any

from autograder.staff.grading.intake.platforms import Submission
from autograder.staff.grading.marking.worker import Setup, Work, isolation_in_force, mark_work
from autograder.staff.grading.state import Record, Records
from infrastructure.errors import CourseError
from infrastructure.processes.executors import WorkerDied

SECONDS_BETWEEN_LINES = 10
FAILED = "The grader failed on it, and will try again in the next run: {!r}"

Planner = Callable[[Submission, Record], tuple[Work | None, dict[str, str]]]


@dataclass
class _Job:
    source: str
    record: Record
    work: Work
    digests: dict[str, str]
    is_retry: bool = False


def mark_class(
    submissions: Sequence[Submission],
    plan: Planner,
    setup: Setup,
    records: Records,
    executor: Executor,
    window: int,
    *,
    say_isolation: bool = True,
) -> int:
    """Each result is saved as it arrives. Returns how many submissions had something new to mark."""
    running: dict[Future[dict[str, Any]], _Job] = {}
    marked, said_at = 0, time.monotonic()

    def collect() -> None:
        for future in wait(running, return_when=FIRST_COMPLETED).done:
            job = running.pop(future)
            try:
                job.record.take(future.result(), job.digests)
            except Exception as error:
                if isinstance(error, CourseError) and not isinstance(error, WorkerDied):
                    raise
                if not job.is_retry:
                    job.is_retry = True
                    running[executor.submit(mark_work, setup, job.work)] = job
                    continue
                job.record.problem = FAILED.format(error)
            records.save(job.source, job.record)

    for number, submission in enumerate(submissions):
        record = records.load(submission.source)
        before = copy.copy(record)
        try:
            work, digests = plan(submission, record)
        except Exception as error:  # No submission may stop the class.
            work, record.problem = None, FAILED.format(error)
        if work is None:
            if record != before:
                records.save(submission.source, record)
            continue
        if not marked:
            isolation = _start_a_worker(executor, setup)
            if say_isolation:
                print(isolation, flush=True)
        marked += 1
        running[executor.submit(mark_work, setup, work)] = _Job(submission.source, record, work, digests)
        while len(running) >= window:
            collect()
        if time.monotonic() > said_at + SECONDS_BETWEEN_LINES:
            said_at = time.monotonic()
            print(f"{number + 1 - len(running)} of {len(submissions)} done", file=sys.stderr, flush=True)
    while running:
        collect()
    return marked


def _start_a_worker(executor: Executor, setup: Setup) -> str:
    """Returns its isolation. If it cannot start, then no submission is to blame."""
    try:
        return executor.submit(isolation_in_force, setup).result()
    except CourseError:
        raise
    except Exception as error:
        raise CourseError(
            f"A worker could not start. {type(error).__name__}: {error}\n"
            "With --cluster, the scheduler and the workers must be able to import this version of the course."
        ) from error
