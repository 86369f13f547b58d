"""Runs exercises in a second process, which is reused, and is replaced if their code hangs or kills it."""

import contextlib
import json
import os
import queue
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import IO, Any, Self

from autograder.outcomes import CaseInfo, Fault, Outcome
from autograder.references import PUBLIC_SEED
from autograder.tracing.traces import Trace
from infrastructure.errors import ROOT, CourseError

SECONDS_PER_CASE = 5.0
SECONDS_TO_START = 300.0  # The first import of torch on a laptop with a virus scanner can take minutes.


@dataclass(frozen=True)
class Attempt:
    """One exercise's outcomes, or the fault that kept its cases from running."""

    cases: list[CaseInfo] = field(default_factory=list)
    outcomes: list[Outcome] = field(default_factory=list)  # Fewer than the cases, after a timeout.
    parameters: list[str] = field(default_factory=list)
    fault: Fault | None = None

    @property
    def faults(self) -> list[Fault]:
        """Its own, and those of its cases."""
        return [fault for fault in (self.fault, *(outcome.fault for outcome in self.outcomes)) if fault]

    @property
    def ran_out_of_time(self) -> bool:
        """As a whole, and not in one case."""
        return self.fault is not None and self.fault.kind == "timeout"

    @classmethod
    def from_json(cls, reply: dict[str, Any]) -> Self:
        if "fault" in reply:
            return cls(fault=Fault(**reply["fault"]))
        cases = [CaseInfo.from_json(case) for case in reply["cases"]]
        return cls(cases, [Outcome.from_json(outcome) for outcome in reply["outcomes"]], reply["parameters"])


class Worker:
    """Starts its process on first use. `command` is the module to run, and its arguments."""

    def __init__(
        self,
        *,
        seconds_per_case: float = SECONDS_PER_CASE,
        command: Sequence[str] = ("autograder.worker_main",),
    ) -> None:
        self.seconds, self.command = seconds_per_case, command
        self.called: list[str] = []  # The exercises that the latest `run` called.
        self._process: subprocess.Popen[str] | None = None

    def run(
        self, exercise_id: str, file: str, *, seed: int = PUBLIC_SEED, edited: Mapping[str, str] | None = None
    ) -> Attempt:
        """Run an exercise as its files are now, or with the texts in `edited` in place of some."""
        reply = self._ask({"id": exercise_id, "file": file, "seed": seed, "edited": dict(edited or {})})
        self.called = [] if isinstance(reply, Fault) else reply.get("called", [])
        return Attempt(fault=reply) if isinstance(reply, Fault) else Attempt.from_json(reply)

    def trace(
        self,
        exercise_id: str,
        file: str,
        cases: Iterable[int],
        *,
        edited: Mapping[str, str] | None = None,
        is_brief: bool = False,
    ) -> dict[int, Trace]:
        """The exercise's trace in each of the public cases with these numbers, as far as it can be traced."""
        request = {"id": exercise_id, "file": file, "edited": dict(edited or {})}
        reply = self._ask(request | {"trace": list(cases), "is_brief": is_brief})
        traces = {} if isinstance(reply, Fault) else reply.get("traces", {})
        return {int(number): Trace.from_json(trace) for number, trace in traces.items()}

    def try_edits(
        self,
        exercise_id: str,
        file: str,
        edited: Mapping[str, str],
        cases: Sequence[int],
        edits: Sequence[int] | None,
    ) -> dict[str, Any]:
        """The reply of `trying.try_edits`. It is empty if an edit hangs or ends the process."""
        reply = self._ask(
            {"id": exercise_id, "file": file, "edited": dict(edited), "cases": cases, "edits": edits}
        )
        return {"edits": [], "unused": []} | ({} if isinstance(reply, Fault) else reply)

    def try_sources(
        self, exercise_id: str, file: str, cases: Sequence[int], sources: Sequence[str]
    ) -> list[list[Outcome] | None]:
        """Each definition's outcomes in these public cases, or None if it crashes."""
        reply = self._ask({"id": exercise_id, "file": file, "edited": {}, "cases": cases, "sources": sources})
        if isinstance(reply, Fault) or "fault" in reply:
            raise CourseError(f"A pair of the mistakes of {exercise_id} does not finish.")
        return [own and [Outcome.from_json(outcome) for outcome in own] for own in reply["outcomes"]]

    def train(self, request: dict[str, Any], *, cases: int) -> dict[str, Any] | Fault:
        """The reply of `worker_main.train`. It may take as long as so many cases."""
        seconds, self.seconds = self.seconds, cases * self.seconds
        try:
            return self._ask(request)
        finally:
            self.seconds = seconds

    def close(self) -> None:
        if self._process is not None:
            process, self._process = self._process, None
            process.kill()
            process.wait()
            with contextlib.suppress(OSError):
                assert process.stdin is not None
                process.stdin.close()
            self._errors.close()

    def start(self) -> subprocess.Popen[str]:
        """Have a process ready, with torch imported."""
        if self._process is not None and self._process.poll() is None:
            return self._process
        self.close()
        self._errors = tempfile.TemporaryFile()  # noqa: SIM115
        self._process = subprocess.Popen(
            [sys.executable, "-m", *self.command],
            cwd=ROOT,
            env=os.environ | {"PYTHONBREAKPOINT": "0", "MPLBACKEND": "Agg", "OMP_NUM_THREADS": "1"},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._errors,
            encoding="utf-8",
        )
        self._replies: queue.Queue[str | None] = queue.Queue()
        threading.Thread(target=_forward, args=(self._process.stdout, self._replies), daemon=True).start()
        if self._receive(SECONDS_TO_START) is None:
            raise CourseError(f"The autograder could not start. {self._last_error_line()}")
        return self._process

    def _ask(self, request: dict[str, Any]) -> dict[str, Any] | Fault:
        import_seconds = max(2 * self.seconds, 10.0)
        try:
            process = self.start()
            assert process.stdin is not None
            limits = {"seconds": self.seconds, "import_seconds": import_seconds}
            print(json.dumps(request | limits), file=process.stdin, flush=True)
            reply = self._receive(import_seconds + 3)
            while reply == {}:  # Another case has begun, or a library is still loading.
                reply = self._receive(self.seconds + 3)
        except queue.Empty:
            self.close()
            return Fault("timeout", "", f"Stopped after more than {self.seconds:g} s.")
        except BaseException:
            self.close()  # A late reply would be taken for the next request's.
            raise
        if reply is None:
            detail = f"It ended the Python process, with status {process.wait()}. {self._last_error_line()}"
            self.close()
            return Fault("crash", "exit", detail.strip())
        return reply

    def _receive(self, seconds: float) -> Any:
        """The next reply, or None if the process has ended."""
        line = self._replies.get(timeout=seconds)
        return None if line is None else json.loads(line)

    def _last_error_line(self) -> str:
        self._errors.seek(0)
        return "".join(self._errors.read().decode("utf-8", "replace").strip().splitlines()[-1:])


def _forward(pipe: IO[str], lines: queue.Queue[str | None]) -> None:
    """Windows cannot wait on a pipe with a timeout, so a thread reads it."""
    with pipe:
        for line in pipe:
            lines.put(line)
    lines.put(None)
