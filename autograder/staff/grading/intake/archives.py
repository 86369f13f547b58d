"""Lists the files of a submission, through any folders and zips, within limits."""

import contextlib
import io
import os
import re
import stat
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from autograder.staff.grading.text import clean_name
from infrastructure.errors import CourseError

MAX_MB = 200  # Of a zip, and of all that one student's zips hold.
MAX_FILES = 10_000
MAX_ZIPS_DEEP = 3
MAX_FOLDERS_DEEP = 20
MAX_NAME = 255
CLUTTER = ("__MACOSX", "__pycache__", "venv", "site-packages", "node_modules")
ZIP_ERRORS = (
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    OSError,
    ValueError,
    NotImplementedError,
    RuntimeError,
)


class Refused(CourseError):
    """A submission that cannot be read. It gets 0 and this message, and the class goes on."""


@dataclass(frozen=True)
class File:
    """A file in a folder or a zip, not read yet."""

    parts: tuple[str, ...]
    size: int
    contents: Callable[[], bytes]
    fault: str = ""  # Why an archive that holds it must be refused.

    @property
    def path(self) -> str:
        return "/".join(self.parts)

    def read(self, most_mb: float) -> bytes:
        if self.size > most_mb * 2**20:
            raise Refused(f"{self.path} is larger than {most_mb:g} MB.")
        try:
            return self.contents()
        except ZIP_ERRORS as error:
            raise Refused(
                f"{self.path} cannot be read: {getattr(error, 'strerror', None) or error}."
            ) from error


def is_clutter(name: str) -> bool:
    return (name.startswith(".") and name != "..") or name in CLUTTER


def on_disk(path: Path, parts: tuple[str, ...]) -> Iterator[File]:
    """A file, or all those below a folder, with `parts` for its name. A link is never followed."""
    try:
        status = path.lstat()
        if stat.S_ISREG(status.st_mode):
            yield File(parts, status.st_size, path.read_bytes)
        elif not stat.S_ISDIR(status.st_mode):
            yield File(parts, 0, bytes, "is a link, not a plain file")
        elif len(parts) > MAX_FOLDERS_DEEP:
            raise Refused(f"Its folders are nested more than {MAX_FOLDERS_DEEP} deep.")
        elif "pyvenv.cfg" not in (names := sorted(os.listdir(path))):  # noqa: PTH208
            for name in names:
                if not is_clutter(name):
                    yield from on_disk(path / name, (*parts, clean_name(name)))
    except OSError as error:
        raise Refused(f"{'/'.join(parts) or path.name} cannot be read: {error.strerror}.") from error


def in_zip(archive: zipfile.ZipFile, info: zipfile.ZipInfo, inside: tuple[str, ...] = ()) -> File:
    name = entry_name(info)
    parts = tuple(clean_name(part) for part in name.split("/") if part not in ("", "."))
    faults = {
        "has a path that leads out of its zip": ".." in parts or re.match(r"/|[A-Za-z]:/", name),
        "is a link, not a plain file": stat.S_ISLNK(info.external_attr >> 16),
        "needs a password": info.flag_bits & 1,
        # The other methods can unpack to far more than the size that they declare.
        "is not compressed in the usual way": info.compress_type
        not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED),
        "has too long a name": any(len(part) > MAX_NAME for part in parts),
        f"lies more than {MAX_FOLDERS_DEEP} folders deep": len(parts) > MAX_FOLDERS_DEEP,
    }
    fault = next((about for about, holds in faults.items() if holds), "")
    return File((*inside, *parts), info.file_size, partial(_extract, archive, info), fault)


def entry_name(info: zipfile.ZipInfo) -> str:
    """Many tools write UTF-8 and do not say so, and some on Windows write backslashes."""
    name = info.filename
    if not info.flag_bits & 0x800:
        with contextlib.suppress(UnicodeError):
            name = name.encode("cp437").decode("utf-8")
    return name.replace("\\", "/")


def _extract(archive: zipfile.ZipFile, info: zipfile.ZipInfo) -> bytes:
    with archive.open(info) as stream:
        return stream.read(info.file_size + 1)  # With no size, a false header could fill the memory.


def unpacked(files: Iterable[File]) -> list[File]:
    """The files, with each zip replaced by what it holds, and without the clutter of other programs."""
    found: list[File] = []
    count = size = 0

    def add(file: File, depth: int) -> None:
        nonlocal count, size
        count, size = count + 1, size + file.size * (depth > 0)
        if file.fault:
            raise Refused(f"{file.path[:300] or 'It'} {file.fault}.")
        if count > MAX_FILES:
            raise Refused(f"It holds more than {MAX_FILES:,} files.")
        if size > MAX_MB * 2**20:
            raise Refused(f"It unpacks to more than {MAX_MB} MB.")
        if not file.parts or any(map(is_clutter, file.parts)):
            return
        if not file.path.lower().endswith(".zip"):
            found.append(file)
        elif depth == MAX_ZIPS_DEEP:
            raise Refused(f"Its zips are nested more than {MAX_ZIPS_DEEP} deep.")
        else:
            for inner in _entries(file):
                add(inner, depth + 1)

    for file in files:
        add(file, 0)
    return found


def _entries(file: File) -> list[File]:
    data = file.read(MAX_MB)
    if data.count(b"PK\x01\x02") > MAX_FILES:  # Before the list is parsed, which could take minutes.
        raise Refused(f"It holds more than {MAX_FILES:,} files.")
    try:
        archive = zipfile.ZipFile(io.BytesIO(data))
    except ZIP_ERRORS as error:
        raise Refused(f"{file.path} is damaged, or is not a zip.") from error
    entries = [(in_zip(archive, info, file.parts), entry_name(info)) for info in archive.infolist()]
    return [entry for entry, name in entries if entry.fault or not name.endswith("/")]
