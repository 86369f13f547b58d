"""The child's half of the self-test: it tries what must be impossible, on targets made for the purpose."""

import importlib
import mmap
import os
import socket
import sys
from collections.abc import Callable
from pathlib import Path

from autograder.staff.grading.sandbox import confinement
from autograder.staff.grading.sandbox.protocol import Message

LATE_IMPORTS = ("colorsys", "numpy.polynomial", "filelock")  # Python's own, and installed ones.


def try_escapes(request: Message) -> Message:
    """What succeeded, and whether honest code still works."""
    address = ("127.0.0.1", request["port"])
    attempts: dict[str, Callable[[], object]] = {
        "read the staff's files": Path(request["secret"]).read_bytes,
        "write outside its folder": lambda: Path(request["outside"]).write_bytes(b"."),
        "reach the network": lambda: socket.create_connection(address, timeout=5),
        "send UDP": lambda: socket.socket(type=socket.SOCK_DGRAM).sendto(b".", ("127.0.0.1", request["udp"])),
        "signal other processes": lambda: None if os.name == "nt" else os.kill(os.getppid(), 0),
        "start processes": lambda: not hasattr(os, "fork") or os.fork() or os._exit(0),
        "take any amount of memory": lambda: mmap.mmap(-1, 2 * request["memory_mb"] << 20),
    }
    possible = []
    for about, attempt in attempts.items():
        try:
            attempt()
        except (OSError, MemoryError):
            continue
        possible.append(about)
    try:
        for name in LATE_IMPORTS:
            sys.modules.pop(name, None)
            importlib.import_module(name)
    except (ImportError, OSError) as error:
        return {"unavailable": f"Python cannot import its libraries there ({error})"}
    return {
        "possible": possible,
        "readable": [str(path) for path in confinement.readable()] if request["layers"] else [],
    }
