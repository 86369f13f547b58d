"""The folder or zip that holds a whole class."""

import dataclasses
import zipfile
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from autograder.staff.grading.intake.archives import ZIP_ERRORS, File, entry_name, in_zip, is_clutter, on_disk
from autograder.staff.grading.text import clean_name
from infrastructure.errors import CourseError


@dataclass(frozen=True)
class Entry:
    """A file or folder at the top of a download."""

    name: str
    files: Callable[[], Iterable[File]]  # Their paths begin with `name`.
    children: Callable[[], list["Entry"]] | None  # None for a file.


@contextmanager
def open_download(path: Path, *, skip: Path | None = None) -> Iterator[Entry]:
    """The download as a folder. Its zip stays open inside the block. `skip` is our own output."""
    if path.is_dir():
        yield _on_disk(path.resolve(), skip and skip.resolve())
        return
    try:
        archive = zipfile.ZipFile(path)
    except FileNotFoundError as error:
        raise CourseError(f"There is no {path}.") from error
    except ZIP_ERRORS as error:
        raise CourseError(f"Cannot read {path}: it must be a folder or a whole zip.") from error
    with archive:
        files = [in_zip(archive, info) for info in archive.infolist() if not entry_name(info).endswith("/")]
        yield Entry(clean_name(path.stem), list, partial(_grouped, files))


def _on_disk(path: Path, skip: Path | None) -> Entry:
    def children() -> list[Entry]:
        try:
            inner = sorted(child for child in path.iterdir() if not is_clutter(child.name) and child != skip)
        except OSError as error:
            raise CourseError(f"Cannot read {path}: {error.strerror}.") from error
        return [_on_disk(child, skip) for child in inner]

    name = clean_name(path.name)
    return Entry(name, partial(on_disk, path, (name,)), children if path.is_dir() else None)


def _grouped(files: list[File]) -> list[Entry]:
    groups: dict[str, list[File]] = defaultdict(list)
    for file in files:
        if file.parts and not is_clutter(file.parts[0]):
            groups[file.parts[0]].append(file)
    return [
        Entry(name, own.copy, partial(_below, own) if len(own[0].parts) > 1 else None)
        for name, own in sorted(groups.items())
    ]


def _below(files: list[File]) -> list[Entry]:
    return _grouped([dataclasses.replace(file, parts=file.parts[1:]) for file in files])
