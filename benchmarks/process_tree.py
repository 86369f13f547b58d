"""The time and memory of a command, with every process that it starts. For Linux."""

import contextlib
import ctypes
import os
import resource
import subprocess
import time
from collections.abc import Sequence
from typing import Any, NamedTuple

import psutil

PR_SET_CHILD_SUBREAPER = 36
SECONDS_BETWEEN_SAMPLES = 0.5


class Cost(NamedTuple):
    wall_s: float
    cpu_s: float
    peak_mb: float  # The largest sum of proportional set sizes that was sampled.
    main_mb: float  # The same for the first process alone.

    def __str__(self) -> str:
        memory = f"{self.peak_mb:.0f} MB ({self.main_mb:.0f} in the first process)"
        return f"{self.wall_s:.0f} s wall, {self.cpu_s:.0f} s CPU, {memory}"


def measure(command: Sequence[Any], *, every: float = SECONDS_BETWEEN_SAMPLES, **options: Any) -> Cost:
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)  # Orphans' time is counted too.
    cpu, start, peak, main = _children_cpu(), time.perf_counter(), 0.0, 0.0
    with subprocess.Popen([str(part) for part in command], **options) as process:
        while process.returncode is None:
            sizes = {child.pid: _megabytes(child) for child in psutil.Process().children(recursive=True)}
            peak, main = max(peak, sum(sizes.values())), max(main, sizes.get(process.pid, 0))
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(every)
    wall = time.perf_counter() - start
    with contextlib.suppress(ChildProcessError):
        while True:
            os.wait()
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, process.args)
    return Cost(wall, _children_cpu() - cpu, peak, main)


def _children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def _megabytes(process: psutil.Process) -> float:
    try:
        return process.memory_full_info().pss / 2**20
    except psutil.Error:
        return 0
