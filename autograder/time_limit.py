"""Stops a loop that never ends, with no timer signal, so that it works on Windows too."""

import _thread
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from infrastructure.errors import CourseError, in_course, student_frames


class TimedOut(CourseError):
    """Code ran past its time limit."""


@contextmanager
def time_limit(seconds: float) -> Iterator[None]:
    """Interrupt the block, as Ctrl-C would, and say where the student's code had got to."""
    expired = threading.Event()

    def interrupt() -> None:
        expired.set()
        _thread.interrupt_main()

    # A process started in the background ignores Ctrl-C, and so would ignore the interrupt.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    timer = threading.Timer(seconds, interrupt)
    timer.start()
    try:
        yield
    except KeyboardInterrupt as error:
        if not expired.is_set():
            raise
        places = [f" at {in_course(f.filename)}:{f.lineno}\n    {f.line}" for f in student_frames(error)]
        raise TimedOut(f"Stopped after {seconds:g} s{places[-1] if places else '.'}") from None
    finally:
        timer.cancel()
