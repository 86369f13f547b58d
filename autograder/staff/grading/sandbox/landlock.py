"""Landlock, with which a process gives up every file but those on a list."""

import os
import struct
from collections.abc import Sequence
from pathlib import Path

from autograder.staff.grading.sandbox.kernel import call, forbid_new_privileges

CREATE_RULESET, ADD_RULE, RESTRICT_SELF = 444, 445, 446  # The same on every architecture.
WRITE_FILE, READ_FILE, READ_DIR, REMOVE_DIR, REMOVE_FILE = 2, 4, 8, 16, 32
MAKE_DIR, MAKE_FILE, TRUNCATE = 1 << 7, 1 << 8, 1 << 14
OWN_FOLDER = READ_FILE | READ_DIR | WRITE_FILE | REMOVE_DIR | REMOVE_FILE | MAKE_DIR | MAKE_FILE | TRUNCATE


def restrict(readable: Sequence[Path], writable: Path) -> None:
    """Also gives up TCP, and signals to other processes, if the kernel is new enough."""
    version = call("syscall", CREATE_RULESET, None, 0, 1)
    files = (1 << {1: 13, 2: 14, 3: 15, 4: 15}.get(version, 16)) - 1
    attributes = struct.pack("QQQ", files, 3 * (version >= 4), 3 * (version >= 6))
    ruleset = call("syscall", CREATE_RULESET, attributes, len(attributes), 0)
    rights = {path: READ_FILE | READ_DIR * path.is_dir() for path in readable}
    for path, allowed in (rights | {Path(os.devnull): READ_FILE | WRITE_FILE, writable: OWN_FOLDER}).items():
        handle = os.open(path, os.O_PATH)
        call("syscall", ADD_RULE, ruleset, 1, struct.pack("=Qi", allowed & files, handle), 0)
        os.close(handle)
    forbid_new_privileges()
    call("syscall", RESTRICT_SELF, ruleset, 0)
    os.close(ruleset)
