"""The fork server. It imports torch once, and forks a child for each job.

A child can read all of this process's memory. So no solution, expected value or student's code ever passes
through it: it is handed a socket, and only the child reads from that.

    python -m autograder.staff.grading.sandbox.server CONTROL MODULE...

CONTROL is a socket's descriptor, or `-` to do one job on the standard streams, where there is no fork.
"""

import contextlib
import gc
import importlib
import os
import select
import signal
import socket
import sys
from collections.abc import Sequence

import torch

from autograder.staff.grading.sandbox import child, confinement, seccomp
from autograder.staff.grading.sandbox.importing import Module, NoHomework, public_files
from autograder.worker_main import prepare_torch

IDLE_SECONDS = 300  # A cluster's worker lives on after the class is graded.


def serve(control: socket.socket, public: dict[str, Module]) -> None:
    """For each socket that arrives: fork, wait for the word to stop, kill, and send the exit status."""
    control.sendall(b".")
    while select.select([control], [], [], IDLE_SECONDS)[0] and (
        descriptors := socket.recv_fds(control, 1, 1)[1]
    ):
        if (pid := os.fork()) == 0:
            control.close()
            os.setsid()
            os.dup2(1, 2)
            child.run(descriptors[0], descriptors[0], public)
        os.close(descriptors[0])
        try:
            control.recv(1)
        finally:
            for kill in (os.kill, os.killpg):
                with contextlib.suppress(OSError):
                    kill(pid, signal.SIGKILL)
        control.sendall(os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]).to_bytes(2, signed=True))


def _preload(modules: Sequence[str]) -> None:
    """Do once what each child would otherwise do again."""
    # Students' debugging often plots, and matplotlib's first import needs a thread and a cache.
    for name in (*modules, "matplotlib.pyplot"):
        with contextlib.suppress(ImportError):  # As when it imports a homework. Then each child loads it.
            importlib.import_module(name)
    if sys.platform == "linux":
        logits = torch.zeros(2, 3, requires_grad=True)
        distribution = torch.distributions.Categorical(logits=torch.nn.Linear(3, 3)(logits))
        distribution.log_prob(distribution.sample()).mean().backward()
        confinement.readable()
        with contextlib.suppress(OSError):
            for writing in (False, True):
                seccomp.program(writing=writing)


def main(control: str, *modules: str) -> None:
    sys.meta_path.insert(0, NoHomework())
    prepare_torch()
    if control == "-":
        reading, writing = os.dup(0), os.dup(1)
        for stream in (0, 1, 2):
            os.dup2(os.open(os.devnull, os.O_RDWR), stream)
        child.run(reading, writing, {})
    _preload(modules)
    public = public_files()
    gc.freeze()
    with contextlib.suppress(ConnectionError):
        serve(socket.socket(fileno=int(control)), public)
    os._exit(0)


if __name__ == "__main__":
    main(*sys.argv[1:])
