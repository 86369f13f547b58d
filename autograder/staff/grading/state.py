"""The marks of each submission, kept in the output folder so that no part is marked twice."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from autograder.staff.grading.intake.archives import Refused, unpacked
from autograder.staff.grading.intake.catching_up import catch_up
from autograder.staff.grading.intake.placing import place
from autograder.staff.grading.intake.platforms import Submission
from autograder.staff.grading.intake.runs import find_runs
from autograder.staff.grading.key import Key
from autograder.staff.grading.marking.marks import Mark
from autograder.staff.grading.marking.worker import CODE, Work
from autograder.staff.grading.settings import Experiment, Limits
from autograder.staff.grading.text import digest
from infrastructure.errors import CourseError
from infrastructure.files import read_versioned_json, write_atomically

FORMAT = 1


@dataclass
class Record:
    """One submission's marks. Each part has a `digest` of all that it rests on."""

    parts: dict[str, dict[str, Any]] = field(default_factory=dict)
    problem: str = ""  # Why nothing of it could be graded.
    notes: list[str] = field(default_factory=list)

    @property
    def marks(self) -> dict[str, Mark]:
        parts = [] if self.problem else self.parts.values()
        return {name: Mark(**mark) for part in parts for name, mark in part["marks"].items()}

    def of_code(self, name: str) -> Any:
        """The blocks' `code`, or their `prints`."""
        return None if self.problem else self.parts.get(CODE, {}).get(name)

    def take(self, parts: Mapping[str, dict[str, Any]], digests: Mapping[str, str]) -> None:
        self.parts |= {name: part | {"digest": digests[name]} for name, part in parts.items()}


def plan(
    submission: Submission, record: Record, key: Key, experiments: Mapping[str, Experiment], limits: Limits
) -> tuple[Work | None, dict[str, str]]:
    """Read a submission, and note its problems in `record`. Returns what is left to mark, with its digests."""
    record.problem, record.notes = "", []
    try:
        files = unpacked(submission.files())
    except Refused as error:
        record.problem = f"The submission was not opened. {error}"
        return None, {}
    sources, runs = place(files, key.starter), find_runs(files, experiments)
    catch_up(sources, files, key.starter)
    own_files = dict.fromkeys(inputs.reference.file for inputs in key.private.values())
    core_files = {
        inputs.reference.file for inputs in key.private.values() if inputs.reference.track == "core"
    }
    problems = [
        sources.problems[file] for file in own_files if file in sources.problems and file in core_files
    ]
    if all(file in sources.problems for file in own_files) and not any(runs.values()):
        record.problem = f"No file of homework {key.homework} could be used. {problems[0]}"
        return None, {}
    record.notes = sources.notes + problems

    common = [key.name, vars(limits)]
    digests = {CODE: digest(*common, sources.files, sources.helpers, sources.problems)}
    digests |= {
        name: digest(*common, experiments[name].episodes, [run.digest for run in runs[name]]) for name in runs
    }
    due = {name for name in digests if record.parts.get(name, {}).get("digest") != digests[name]}
    work = Work(
        sources if CODE in due else None,
        {name: (runs[name], experiments[name].episodes) for name in runs if name in due},
    )
    return work if due else None, digests


class Records:
    """A file for each submission, in a folder that is for staff alone."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def load(self, source: str) -> Record:
        """A file that is absent or damaged only means that the submission is marked again."""
        try:
            stored = read_versioned_json(self._path(source), FORMAT)
            return Record(stored["parts"], stored["problem"], stored["notes"])
        except (CourseError, KeyError):
            return Record()

    def save(self, source: str, record: Record) -> None:
        write_atomically(self._path(source), json.dumps({"format": FORMAT, "source": source, **vars(record)}))

    def _path(self, source: str) -> Path:
        return self.folder / f"{digest(source)}.json"
