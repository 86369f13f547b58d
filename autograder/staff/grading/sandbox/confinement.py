"""What a child gives up before it runs a student's code."""

import contextlib
import functools
import math
import os
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from autograder.staff.grading.sandbox import kernel, landlock, namespaces, seccomp
from infrastructure.errors import ROOT

LAYERS = {
    "namespaces": "Linux namespaces",
    "landlock": "Landlock",
    "user": "another user",
    "seccomp": "a seccomp filter",
}
NOBODY = 65534
MAX_FILE_BYTES = 8 << 20
SYSTEM = (
    *("/lib", "/lib64", "/usr/lib", "/usr/lib64", "/usr/local/lib", "/etc/ld.so.cache", "/usr/share/fonts"),
    *("/dev/null", "/dev/urandom", "/proc/cpuinfo", "/sys/devices/system/cpu"),
)


@functools.cache
def readable() -> list[Path]:
    """Python's libraries and the system's. No part of the course is among them."""
    paths = [Path(sys.prefix, "lib"), Path(sys.base_prefix, "lib"), *map(Path, SYSTEM)]
    paths += [
        path
        for path in map(Path, sys.path)
        if path.is_absolute() and not ROOT.is_relative_to(path) and not holds_homework(path)
    ]
    present = {path for path in paths if path.exists()}
    return sorted(path for path in present if present.isdisjoint(path.parents))


def holds_homework(folder: Path) -> bool:
    return any(folder.glob("hw[0-9]*_*/__init__.py"))


def limit(*, cpu_seconds: float, memory_mb: int) -> None:
    """Limits that the kernel keeps. Memory is counted from what the process has now."""
    if sys.platform == "win32":
        return
    import resource

    limits = {
        resource.RLIMIT_CPU: math.ceil(cpu_seconds + sum(os.times()[:2])),
        resource.RLIMIT_FSIZE: MAX_FILE_BYTES,
        resource.RLIMIT_NOFILE: 64,
        resource.RLIMIT_CORE: 0,
    }
    with contextlib.suppress(OSError):
        pages = int(Path("/proc/self/statm").read_bytes().split()[0])
        limits[resource.RLIMIT_AS] = pages * resource.getpagesize() + (memory_mb << 20)
    for kind, most in limits.items():
        with contextlib.suppress(ValueError):  # It is lower already.
            resource.setrlimit(kind, (most, most))


def isolate(layers: Sequence[str], folder: Path) -> None:
    """Put these `LAYERS` in force for good, and move to the child's own folder, which is empty."""
    paths = readable() if layers else []
    if "namespaces" in layers:
        folder = namespaces.enter(paths, folder, network="seccomp" not in layers)
    os.chdir(folder)
    os.environ["HOME"] = os.environ["TMPDIR"] = tempfile.tempdir = str(folder)
    if "landlock" in layers:
        landlock.restrict(paths, folder)
    if "user" in layers:
        import resource

        os.chown(folder, NOBODY, NOBODY)
        os.setgroups([])
        os.setgid(NOBODY)
        os.setuid(NOBODY)
        resource.setrlimit(resource.RLIMIT_NPROC, (0, 0))
    if layers:
        kernel.drop_capabilities()
    if "seccomp" in layers:
        seccomp.restrict(writing="namespaces" in layers or "landlock" in layers)
