"""The output folder of one homework, and the staff's files that it remembers from one run to the next."""

import json
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from autograder.staff.grading.state import Records
from autograder.staff.grading.text import read_bytes
from infrastructure.errors import CourseError
from infrastructure.files import read_versioned_json, write_atomically, write_json

FORMAT = 1
STUDENT_FILES = ("results.json", "feedback.html")


class OutputFolder:
    """Nothing is written before `locked`, so a command that is refused leaves no trace."""

    def __init__(self, path: Path, homework: int) -> None:
        self.path, self._state = path, path / "state"
        self.records = Records(self._state / "marks")
        self._index = self._state / "grading.json"
        self._copies: dict[str, bytes] = {}
        self.remembered: dict[str, Any] = {"format": FORMAT, "homework": homework}
        if self._index.exists():
            self.remembered = read_versioned_json(self._index, FORMAT)
        elif path.exists() and not path.is_dir():
            raise CourseError(f"{path} is a file. --out takes a folder.")
        elif taken := [name for name in ("grades.csv", "students", "report.html") if (path / name).exists()]:
            raise CourseError(
                f"{path} holds {taken[0]}, which this command did not write. Choose another --out."
            )
        if self.remembered.get("homework") != homework:
            raise CourseError(
                f"{path} holds homework {self.remembered.get('homework')}. Choose another --out."
            )

    def option(self, name: str, given: Any) -> Any:
        """The value given now, or else in an earlier run."""
        if given is not None:
            self.remembered[name] = given
        return self.remembered.get(name)

    def sheet(self, name: str, given: Path | None) -> tuple[str, bytes] | None:
        """A staff file's name and contents. If the one given earlier has gone, its copy serves."""
        default, copy = self.path / f"{name}.csv", self._state / f"{name}.csv"
        if name == "adjustments" and given is None and default.exists():
            if self.remembered.get(name) not in (None, str(default.resolve())):
                raise CourseError(f"Use {default} or {self.remembered[name]}? Say which, with --adjustments.")
            return str(default), read_bytes(default)
        if given is not None and name != "adjustments" and given.resolve() == default.resolve():
            raise CourseError(f"{given} is where the filled file goes. Give the download another name.")
        if (path := self.option(name, given and str(given.resolve()))) is None:
            return None
        if given is None and not Path(path).exists():
            print(f"{path} is gone, so its copy is used: {copy}")
            return str(copy), read_bytes(copy)
        self._copies[copy.name] = read_bytes(given or Path(path))
        return str(given or path), self._copies[copy.name]

    @contextmanager
    def locked(self) -> Iterator[None]:
        lock = FileLock(self._state / ".lock", timeout=0)
        try:
            self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._state.mkdir(mode=0o700, exist_ok=True)
            lock.acquire()
        except Timeout as error:
            raise CourseError(f"Another process is grading into {self.path}.") from error
        except OSError as error:
            raise CourseError(f"Cannot write to the folder {self.path}: {error.strerror}.") from error
        try:
            for name, data in self._copies.items():
                write_atomically(self._state / name, data)
            write_json(self._index, self.remembered)
            yield
        finally:
            lock.release()

    def write(self, name: str, text: str) -> None:
        """A file that would not change is left alone."""
        path, data = self.path / name, text.encode("utf-8", "replace")
        if not path.is_file() or read_bytes(path) != data:
            write_atomically(path, data)

    def write_student(self, folder: str, results: dict[str, Any], page: str) -> None:
        texts = json.dumps(results, indent=2, ensure_ascii=False, allow_nan=False) + "\n", page
        for name, text in zip(STUDENT_FILES, texts, strict=True):
            self.write(f"students/{folder}/{name}", text)

    def drop_students_but(self, folders: Collection[str]) -> None:
        """Remove our own files for students who are no longer in the download."""
        for folder in self.path.glob("students/*"):
            if folder.name not in folders and folder.is_dir():
                for name in STUDENT_FILES:
                    (folder / name).unlink(missing_ok=True)
                with suppress(OSError):
                    folder.rmdir()
