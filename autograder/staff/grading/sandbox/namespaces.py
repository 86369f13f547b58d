"""Linux namespaces: a process gets a file system of its own, in memory, and no network."""

import os
from collections.abc import Sequence
from pathlib import Path

from autograder.staff.grading.sandbox.kernel import call

NEW_MOUNTS, NEW_IPC, NEW_USER, NEW_NETWORK = 0x20000, 0x8000000, 0x10000000, 0x40000000
READ_ONLY, REMOUNT, BIND, RECURSIVE, PRIVATE = 1, 32, 1 << 12, 1 << 14, 1 << 18


def enter(readable: Sequence[Path], root: Path, *, network: bool) -> Path:
    """Leave only `readable` in sight. `root` is an empty folder. Returns the process's own folder.

    Args:
        network: whether to hide the network too. That is the slow part, and seccomp does it as well.
    """
    maps = {"setgroups": "deny", "uid_map": f"0 {os.geteuid()} 1", "gid_map": f"0 {os.getegid()} 1"}
    call("unshare", NEW_USER | NEW_MOUNTS | (NEW_NETWORK | NEW_IPC) * network)
    for name, text in maps.items():
        Path("/proc/self", name).write_bytes(text.encode())
    call("mount", None, b"/", None, RECURSIVE | PRIVATE, None)
    call("mount", b"tmpfs", bytes(root), b"tmpfs", 0, b"size=32m,nr_inodes=1000")
    for path in readable:
        target = root / path.relative_to("/")
        (target if path.is_dir() else target.parent).mkdir(parents=True, exist_ok=True)
        if not path.is_dir():
            target.touch()
        call("mount", bytes(path), bytes(target), None, BIND | RECURSIVE, None)
        locked = os.statvfs(path).f_flag & (os.ST_NOSUID | os.ST_NODEV | os.ST_NOEXEC)
        call("mount", None, bytes(target), None, REMOUNT | BIND | READ_ONLY | locked, None)
    os.chroot(root)
    folder = Path("/scratch")
    folder.mkdir()
    return folder
