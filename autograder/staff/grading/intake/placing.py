"""Finds the homework's files among whatever a student handed in, and says where each belongs."""

import contextlib
import functools
import itertools
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from autograder.staff.grading.intake.archives import File, Refused
from autograder.staff.grading.text import decode

MAX_SOURCE_MB = 0.25
MAX_HELPERS_MB = 1
MAX_RENAMED = 50  # Files of unknown names that are searched for a missing file's exercises.
MAX_SOURCES = 400  # That are opened, since a name or an import points to them.
NOT_THE_STUDENTS = {"autograder", "infrastructure", "released", "tests", "benchmarks"}
# What a browser, Canvas, Windows or macOS adds to the name of a second copy.
COPY_SUFFIX = re.compile(r"(\s*\(\d+\)|-\d+|\s+\d+|[\s_-]+copy)+(?=\.|$)")
EXERCISE_ID = re.compile(r"""@\s*(?:\w+\.)*exercise\(\s*["'](hw\d+\.\w+)["']""")


@dataclass
class Sources:
    """A student's Python files. Paths are from the course's root."""

    files: dict[str, str] = field(default_factory=dict)
    helpers: dict[str, str] = field(default_factory=dict)  # Modules of their own, by the path that they had.
    problems: dict[str, str] = field(default_factory=dict)  # Why a file is not among `files`.
    notes: list[str] = field(default_factory=list)  # Choices that were made for the student.


@functools.lru_cache(maxsize=20_000)
def plain_name(name: str) -> str:
    """`Losses (1).PY` and `losses-2.py.txt` are both `losses.py`."""
    return (
        COPY_SUFFIX.sub("", " ".join(name.casefold().split()))
        .replace(".py.txt", ".py")
        .replace(".py.py", ".py")
    )


def place(files: Sequence[File], starter: Mapping[str, str]) -> Sources:
    """Match the files to those of the starter: by their paths, else their names, else their exercises."""
    packages = {path.partition("/")[0] for path in starter}
    python = [
        file for file in files if plain_name(file.parts[-1]).endswith(".py") and _is_students(file, packages)
    ]
    by_name: dict[str, list[File]] = {}
    for file in python:
        by_name.setdefault(plain_name(file.parts[-1]), []).append(file)
    names = [path.rpartition("/")[2] for path in starter]
    strangers = [file for name, own in by_name.items() if name not in names for file in own]
    reader, sources = _Reader(), Sources()

    for path, given in starter.items():
        name, ids = path.rpartition("/")[2], set(EXERCISE_ID.findall(given))
        try:
            candidates = [file for file in by_name.get(name, []) if _may_be(file, path)]
            if ids:
                renamed = [file for file in strangers if _may_be(file, path)][:MAX_RENAMED]
                candidates = [file for file in candidates if reader.fits(file, ids, names.count(name) == 1)]
                candidates = candidates or [file for file in renamed if reader.holds(file, ids)]
            elif names.count(name) > 1:
                candidates = [file for file in candidates if _closeness(file, path) > path.count("/")]
            if candidates:
                sources.files[path] = _choose(candidates, path, given, reader, sources.notes)
            elif ids:
                sources.problems[path] = f"{path} is missing. {_what_was_found(files)}"
        except Refused as error:
            sources.problems[path] = str(error)
    sources.helpers = _helpers(strangers + by_name.get("__init__.py", []), sources.files, reader)
    return sources


class _Reader:
    def __init__(self) -> None:
        self._texts: dict[File, str] = {}

    def text(self, file: File) -> str:
        if file not in self._texts:
            if len(self._texts) == MAX_SOURCES:
                raise Refused(f"There are more than {MAX_SOURCES} Python files to choose from.")
            self._texts[file] = decode(file.read(MAX_SOURCE_MB))
        return self._texts[file]

    def holds(self, file: File, ids: set[str]) -> bool:
        is_small = file.size <= MAX_SOURCE_MB * 2**20
        return is_small and not ids.isdisjoint(EXERCISE_ID.findall(self.text(file)))

    def fits(self, file: File, ids: set[str], is_unique: bool) -> bool:
        """Two homeworks can have files of one name. Otherwise a file that lost its decorators will do."""
        return self.holds(file, ids) or is_unique or not EXERCISE_ID.search(self.text(file))


def _is_students(file: File, packages: set[str]) -> bool:
    """A wrapping folder may have any name, even `tests`, if a homework's folder lies inside it."""
    folders = [plain_name(part) for part in file.parts[:-1]]
    inside = max((index for index, folder in enumerate(folders) if folder in packages), default=0)
    return "released" not in folders and NOT_THE_STUDENTS.isdisjoint(folders[inside:])


def _may_be(file: File, path: str) -> bool:
    """Not if it lies in another homework's folder."""
    homeworks = [
        plain_name(part) for part in file.parts[:-1] if re.match(r"hw\d+_[a-z_]+$", plain_name(part))
    ]
    return not homeworks or homeworks[-1].partition("_")[0] == path.partition("_")[0]


def _closeness(file: File, path: str) -> int:
    """How many parts of the path match, from its end."""
    pairs = zip(reversed(file.parts), reversed(path.split("/")), strict=False)
    return sum(1 for _ in itertools.takewhile(lambda pair: plain_name(pair[0]) == pair[1], pairs))


def _choose(candidates: Sequence[File], path: str, given: str, reader: _Reader, notes: list[str]) -> str:
    """An untouched copy gives way to one with work in it, and a stray one to the one that Python would run."""
    name = path.rpartition("/")[2]

    def has_work(file: File) -> bool:
        text = reader.text(file)
        blocks, unsolved = (
            len(EXERCISE_ID.findall(text)),
            len(re.findall(r"raise Unsolved\(.{0,80}\)\s{0,80}# END", text)),
        )
        return text.strip() not in (given.strip(), "") and (blocks == 0 or unsolved < blocks)

    def rank(file: File) -> tuple[int, bool]:
        closeness = _closeness(file, path)
        return closeness, closeness > 1 and file.parts[-1].casefold() == name

    worked = [file for file in candidates if has_work(file)] or candidates[:1]
    best, *others = sorted(worked, key=rank, reverse=True)
    rivals = [file for file in others if reader.text(file).strip() != reader.text(best).strip()]
    if rivals and rank(rivals[0]) == rank(best):
        raise Refused(
            f"Both {best.path} and {rivals[0].path} could be {path}, and they differ. Hand in only one."
        )
    if rivals:
        notes.append(f"{best.path} was graded, and not {rivals[0].path}, which differs.")
    elif plain_name(best.parts[-1]) != name:
        notes.append(f"{best.path} was graded as {path}, since it holds that file's exercises.")
    return reader.text(best)


def _helpers(candidates: Sequence[File], placed: Mapping[str, str], reader: _Reader) -> dict[str, str]:
    """The other files whose names occur in an import, directly or through one another."""
    by_module: dict[str, list[tuple[str, File]]] = {}
    for file in candidates:
        parts = [*file.parts[:-1], plain_name(file.parts[-1])]
        if not any(_closeness(file, path) > path.count("/") for path in placed):
            module = "".join(parts[-2:-1]) if parts[-1] == "__init__.py" else parts[-1].removesuffix(".py")
            by_module.setdefault(module.casefold(), []).append(("/".join(parts), file))
    found: dict[str, str] = {}
    waiting, room = list(placed.values()), MAX_HELPERS_MB * 2**20
    while waiting:
        imports = re.findall(r"^.*\b(?:import\s*\([^)]*|import.*)", waiting.pop(), re.MULTILINE)
        for word in re.findall(r"\w+", " ".join(imports).casefold()):
            for path, file in by_module.pop(word, []):
                if path not in found and file.size <= room:
                    with contextlib.suppress(Refused):
                        found[path] = reader.text(file)
                        waiting.append(found[path])
                        room -= file.size
    return found


def _what_was_found(files: Sequence[File]) -> str:
    if not files:
        return "The submission is empty."
    names = sorted({file.parts[-1] for file in files}, key=lambda name: (not name.endswith(".py"), name))
    packed = any(re.search(r"\.(rar|7z|tgz|tar|gz|xz|bz2)$", name, re.IGNORECASE) for name in names)
    more = f" and {len(names) - 8} more" if len(names) > 8 else ""
    return f"Found: {', '.join(names[:8])}{more}.{' Only zip archives are opened.' * packed}"
