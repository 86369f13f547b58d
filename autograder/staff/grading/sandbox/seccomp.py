"""A list of the system calls that computing needs. Sockets, processes, threads and signals are not on it."""

import ctypes
import errno
import functools
import os
import struct
import tempfile

from autograder.staff.grading.sandbox.kernel import call, forbid_new_privileges

PR_SET_SECCOMP, FILTER = 22, 2
ALLOW, REFUSE = 0x7FFF0000, 0x00050000 | errno.EPERM
MASKED_EQUAL, ALL_BITS = 7, 0xFFFFFFFF

COMPUTING = """
    read readv pread64 write writev close lseek dup dup2 dup3 poll ppoll select pselect6
    stat lstat fstat newfstatat statx access faccessat faccessat2 readlink readlinkat getdents64 getcwd chdir
    mmap munmap mremap mprotect madvise brk futex sched_yield sched_getaffinity getcpu getrandom
    rt_sigaction rt_sigprocmask rt_sigreturn sigaltstack restart_syscall setitimer exit exit_group
    clock_gettime clock_getres clock_nanosleep nanosleep gettimeofday time times getrusage getrlimit
    getpid getppid gettid getuid geteuid getgid getegid uname sysinfo
"""
WRITING = "pwrite64 ftruncate fsync mkdir mkdirat rmdir unlink unlinkat rename renameat renameat2"


def restrict(*, writing: bool) -> None:
    """`writing` allows files to be changed, which is safe only if something else says which files."""
    code = program(writing=writing)
    instructions = ctypes.create_string_buffer(code, len(code))
    forbid_new_privileges()
    header = struct.pack("HP", len(code) // 8, ctypes.addressof(instructions))
    call("prctl", PR_SET_SECCOMP, FILTER, header, 0, 0)


@functools.cache
def program(*, writing: bool) -> bytes:
    """The filter for this machine's architecture, as libseccomp compiles it."""
    library = ctypes.CDLL("libseccomp.so.2")
    library.seccomp_init.restype = ctypes.c_void_p
    rules = ctypes.c_void_p(library.seccomp_init(ctypes.c_uint32(REFUSE)))

    def allow(name: str, argument: int | None = None, equals: int = 0, mask: int = ALL_BITS) -> None:
        number = library.seccomp_syscall_resolve_name(name.encode())
        test = None if argument is None else struct.pack("IIQQ", argument, MASKED_EQUAL, mask, equals)
        if number >= 0:  # Not every architecture has every call.
            library.seccomp_rule_add_array(rules, ALLOW, number, int(test is not None), test)

    for name in COMPUTING.split() + WRITING.split() * writing:
        allow(name)
    for name, flags in (("open", 1), ("openat", 2)):
        allow(name, flags, os.O_RDONLY, os.O_ACCMODE | os.O_TRUNC | os.O_CREAT)
        for mode in (os.O_WRONLY, os.O_RDWR) * writing:
            allow(name, flags, mode, os.O_ACCMODE)
    for command in (0, 1, 2, 3, 4, 1030):  # A descriptor's copies and flags, but not its owner's signals.
        allow("fcntl", 1, command)
    allow("prlimit64", 0, 0)  # Only its own limits, which it cannot raise.

    with tempfile.TemporaryFile() as file:
        failed = library.seccomp_export_bpf(rules, file.fileno())
        library.seccomp_release(rules)
        if failed:
            raise OSError(-failed, "libseccomp could not compile the filter")
        file.seek(0)
        return file.read()
