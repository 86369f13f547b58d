"""Brings work on an older starter up to today's, as `update` would have."""

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress

from autograder.release import SUBMISSION, SUBMISSION_FORMAT
from autograder.staff.grading.intake.archives import File, Refused
from autograder.staff.grading.intake.placing import EXERCISE_ID, MAX_RENAMED, MAX_SOURCE_MB, Sources
from autograder.staff.grading.text import decode
from autograder.updating.sources import merge_sources

MAX_MANIFEST_MB = 2


def catch_up(sources: Sources, files: Sequence[File], starter: Mapping[str, str]) -> None:
    """Follow each exercise that has moved, and take in the staff's fixes if `submit` recorded the older starter."""
    base, own = _originals(files), dict(sources.files)
    stale = {file for file in own if base.get(file, starter[file]) != starter[file]}
    homes = {name: file for file, text in starter.items() for name in _ids(text)}
    if lost := {name for name, home in homes.items() if name not in _ids(own.get(home, ""))}:
        own |= _withdrawn_files(files, starter)
        for file, text in own.items():
            if strays := _ids(text) & lost:
                stale |= {file, *(homes[name] for name in strays)}
    if not stale:
        return
    try:
        merged = merge_sources(
            *(
                {file: texts[file] for file in sorted(stale) if file in texts}
                for texts in (base, own, starter)
            )
        )
    except Exception:  # Code that is too odd to be merged is graded as it came.
        return
    for file in stale & starter.keys():
        sources.files[file] = merged.texts[file]
        sources.problems.pop(file, None)
    for file in sorted(merged.overruled.keys() & starter.keys()):
        places = ", ".join(merged.overruled[file])[:300]
        sources.notes.append(f"{file} is from an older starter. Today's version was used for {places}.")


def _ids(text: str) -> set[str]:
    return set(EXERCISE_ID.findall(text))


def _withdrawn_files(files: Sequence[File], starter: Mapping[str, str]) -> dict[str, str]:
    """The Python files in a homework's folder that today's starter does not have."""
    packages, found = {file.partition("/")[0] for file in starter}, dict[str, str]()
    for file in files:
        start = next((number for number, part in enumerate(file.parts) if part in packages), None)
        path = "/".join(file.parts[start:])
        is_own = start is not None and "released" not in file.parts
        if is_own and path.endswith(".py") and path not in starter and len(found) < MAX_RENAMED:
            with suppress(Refused):
                found[path] = decode(file.read(MAX_SOURCE_MB))
    return found


def _originals(files: Sequence[File]) -> dict[str, str]:
    """They come from the student too, and can change only how the student's own code is read."""
    for file in (file for file in files if file.parts[-1] == SUBMISSION):
        with suppress(Refused, ValueError, RecursionError, KeyError, TypeError, AttributeError):
            manifest = json.loads(decode(file.read(MAX_MANIFEST_MB)))
            if manifest["format"] <= SUBMISSION_FORMAT:
                texts = manifest["originals"].items()
                return {
                    name: decode(text.encode()) for name, text in texts if len(text) <= MAX_SOURCE_MB * 2**20
                }
        break
    return {}
