"""Finds the strongest isolation that this machine offers, by testing each kind."""

import os
import select
import socket
import stat
import sys
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from autograder.staff.grading.sandbox.confinement import LAYERS, holds_homework
from autograder.staff.grading.sandbox.launching import Launcher
from infrastructure.errors import ROOT, CourseError

STRONGEST_FIRST = [
    ("namespaces", "landlock", "seccomp"),
    ("namespaces", "seccomp"),
    ("landlock", "seccomp"),
    ("user", "seccomp"),
    ("namespaces", "landlock"),
    ("namespaces",),
    ("landlock",),
    ("user",),
    ("seccomp",),
]
FLAG = "--allow-no-isolation"


@dataclass(frozen=True)
class Isolation:
    layers: tuple[str, ...]
    holes: tuple[str, ...]  # What a student's code could still do.

    def __str__(self) -> str:
        names = " + ".join(LAYERS[layer] for layer in self.layers)
        if self.holes:
            kind = f"INCOMPLETE ({names})" if names else "NONE"
            return f"Isolation: {kind}. Students' code can {', '.join(self.holes)}."
        return (
            f"Isolation: {names}. Tested: students' code cannot read the staff's files, write outside its "
            "folder, reach the network, start or signal a process, or pass its memory limit."
        )


def strongest(launcher: Launcher, private: Sequence[str], *, allow_none: bool) -> Isolation:
    """The first kind with no holes or, if `allow_none`, the one with the fewest."""
    working = []
    for layers in [*(STRONGEST_FIRST if sys.platform == "linux" else []), ()]:
        if found := self_test(launcher, layers, private):
            if not found.holes:
                return found
            working.append(found)
    if not working and launcher.fork:  # Some systems cannot use torch after a fork.
        launcher.close()
        launcher.fork = False
        return strongest(launcher, private, allow_none=allow_none)
    if not working:
        raise CourseError("The sandbox cannot run Python on this machine.")
    best = min(working, key=lambda found: len(found.holes))
    if not allow_none:
        raise CourseError(
            f"This machine cannot keep students' code apart from yours, so nothing was graded.\n{best}\n"
            f"Grade on Linux (docs/grading.md says what it needs), or accept the risk with {FLAG}."
        )
    return best


def self_test(launcher: Launcher, layers: Sequence[str], private: Sequence[str] = ()) -> Isolation | None:
    """Let a child try to escape, or return None if these layers cannot be had.

    The child aims only at files and listeners that are made here. Whether it could read the `private`
    paths, or the course, follows from its list of readable folders or from their permissions.
    """
    with (
        tempfile.TemporaryDirectory() as secrets,
        tempfile.TemporaryDirectory() as shared,
        socket.create_server(("127.0.0.1", 0)) as tcp,
        socket.socket(type=socket.SOCK_DGRAM) as udp,
    ):
        udp.bind(("127.0.0.1", 0))
        secret, outside = Path(secrets, "secret"), Path(shared, "written")
        secret.write_bytes(b".")
        Path(shared).chmod(0o733)  # Like /tmp, where one child could leave a solution for the next.
        targets = {"secret": str(secret), "outside": str(outside), "port": tcp.getsockname()[1]}
        limits = {"seconds": 10, "memory_mb": 200, "layers": list(layers)}
        reply = launcher.run({"job": "self-test", "udp": udp.getsockname()[1], **targets, **limits}).reply
        if reply is None or "possible" not in reply:
            return None
        arrived = {
            "send UDP": bool(select.select([udp], [], [], 0)[0]),
            "write outside its folder": outside.exists(),
        }
    holes = [about for about in reply["possible"] if arrived.get(about, True)]
    if "read the staff's files" not in holes:
        holes += [f"read {path}" for path in _exposed(layers, reply["readable"], private)]
    return Isolation(tuple(layers), tuple(holes))


def _exposed(layers: Sequence[str], readable: Sequence[str], private: Sequence[str]) -> Iterator[Path]:
    installed = [Path(folder) for folder in sys.path if holds_homework(Path(folder))]
    paths = {path.resolve() for path in (ROOT, *installed, *map(Path, private)) if os.path.lexists(path)}
    for path in sorted(paths):
        if "user" in layers:
            closed = [not folder.stat().st_mode & stat.S_IXOTH for folder in path.parents]
            is_open = not any(closed) and path.stat().st_mode & (stat.S_IROTH | stat.S_IXOTH)
        else:
            is_open = any(path.is_relative_to(Path(folder).resolve()) for folder in readable)
        if is_open:
            yield path
