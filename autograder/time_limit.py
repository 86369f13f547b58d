"""Stops a loop that never ends, with no timer signal, so that it works on Windows too."""

import _thread
import signal
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from traceback import FrameSummary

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
        raise TimedOut(stopped_at(seconds, student_frames(error))) from None
    finally:
        timer.cancel()


def stopped_at(seconds: float, frames: Sequence[FrameSummary]) -> str:
    places = [f" at {in_course(frame.filename)}:{frame.lineno}\n    {frame.line}" for frame in frames]
    return f"Stopped after {seconds:g} s{places[-1] if places else '.'}"
