"""Shows results to a student, and writes them as JSON."""

import textwrap
from collections.abc import Iterable, Sequence
from pathlib import Path

from rich.console import Console
from rich.text import Text

from autograder.engine import Result
from autograder.labs import Scratch
from autograder.references import Reference
from infrastructure.files import write_json

FORMAT = 1
TRACKS = {"core": "exercises", "lab": "labs", "extension": "exercises"}
COLOURS = {"pass": "green", "fail": "red", "error": "red", "todo": "yellow", "blocked": "blue"}


def show(results: Iterable[Result], *, id_width: int = 0, left_out: Sequence[Scratch] = ()) -> list[Result]:
    """Print each result as it arrives, then the progress and what to do next."""
    console = Console(highlight=False, soft_wrap=True, force_jupyter=False)
    shown = []
    for result in results:
        status = result.verdict.status
        headline = Text.assemble(
            f"{result.reference.id:{id_width}}  ", (status.upper(), f"bold {COLOURS[status]}")
        )
        console.print(headline + ("" if status == "pass" else f"  {result.place}"))
        if result.verdict.message:
            console.print(Text(textwrap.indent(result.verdict.message, "    ")))
        shown.append(result)
    console.print(Text("\n" + summary(shown)))
    for lab in left_out:
        console.print(Text(lab.not_run))
    return shown


def summary(results: Sequence[Result]) -> str:
    lines = []
    for track in TRACKS:
        if own := [result for result in results if result.reference.track == track]:
            passed = [result for result in own if result.verdict.status == "pass"]
            points = sum(result.reference.points * result.share for result in own)
            most = sum(result.reference.points for result in own)
            lines.append(
                f"{track.title()}: {len(passed)} of {len(own)} {TRACKS[track]} pass, {points:g} of {most:g} points."
            )
    left = [result for result in results if result.verdict.status != "pass"]
    if left:
        first = min(left, key=lambda result: _urgency(result.reference))
        first = first.waits_for or first
        lines.append(f"Next: {first.reference.id}, at {first.place}")
    return "\n".join(lines)


def _urgency(reference: Reference) -> tuple[bool, bool]:
    """What is required comes first, and of the rest the labs."""
    return not reference.is_required, reference.track == "extension"


def save(results: Sequence[Result], path: Path, *, left_out: Sequence[Scratch] = ()) -> None:
    exercises = [
        {
            "id": r.reference.id,
            "status": r.verdict.status,
            "mistake": r.verdict.mistake,
            "message": r.verdict.message,
        }
        for r in results
    ]
    write_json(path, {"format": FORMAT, "exercises": exercises, "not_run": [lab.id for lab in left_out]})
