"""`submit`: says how a homework stands, and packs what staff need to grade it."""

import tempfile
from collections.abc import Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path

from autograder.challenges import SAME_FLAGS, best_entry
from autograder.engine import Checker, Result
from autograder.labs import ChallengeLab, required_points
from autograder.packing import MOST_WEIGHTS_MB, pack_code
from autograder.references import select
from autograder.release import Originals, Scheme, scheme_of
from autograder.saved import finished_runs
from autograder.submission_zip import require_zip_name, write_zip
from autograder.worker import SECONDS_PER_CASE, Worker
from infrastructure import writeup
from infrastructure.errors import ROOT, CourseError
from infrastructure.files import read_text
from infrastructure.homeworks import homework_folders
from infrastructure.tracking import markup
from infrastructure.tracking.run_folder import can_claim

MOST_PICTURE_MB = 10  # `grade` shows no larger one to the markers.


@dataclass
class Standing:
    """What a student is told, and the files that go into the zip, by their names there."""

    missing: list[str] = field(default_factory=list)
    # Between how the code ran here and how staff run it.
    differences: list[str] = field(default_factory=list)
    undecided: list[str] = field(default_factory=list)
    files: dict[str, Path] = field(default_factory=dict)


def submit(homework: int, out: Path | None = None) -> str:
    """Write the zip, however much is missing, since part of a homework earns part of its points."""
    out = out or Path(f"hw{homework}-submission.zip")
    require_zip_name(out)
    scheme, originals = scheme_of(ROOT, homework), Originals.load(ROOT)
    results, forbidden = _check(homework, scheme.seconds_per_case or SECONDS_PER_CASE)
    files = (result.reference.file for result in results if not isinstance(result.reference, ChallengeLab))
    code = pack_code(homework, files, originals)
    standing = Standing(differences=[*code.differences, *forbidden], files=code.files)
    folder = homework_folders()[homework]
    _note_exercises(standing, results, scheme)
    _add_runs(standing, folder, homework, scheme)
    for lab in (result.reference for result in results if isinstance(result.reference, ChallengeLab)):
        _add_challenge(standing, lab)
    _add_answers(standing, folder, homework, scheme)

    manifest = {
        "homework": homework,
        # With these, `grade` can bring in a fix that is released after this zip was made.
        "originals": {
            name: text
            for name, text in originals.texts.items()
            if name in code.files and name.endswith(".py")
        },
        "verdicts": {result.reference.id: result.verdict.status for result in results},
        "differences": standing.differences,
    }
    last_line = write_zip(out, standing.files, manifest)

    required = required_points(result.reference for result in results)
    lines = [_score(results, scheme, is_sure=not standing.differences), *scheme.terms(*required)]
    if scheme.due and datetime.now(UTC).replace(second=0, microsecond=0) > datetime.fromisoformat(scheme.due):
        lines.append("By this computer's clock, the due date has passed.")
    sections = {
        "Warning: this will not be graded as it ran here:": standing.differences,
        "Missing:": standing.missing,
        "For staff to decide:": standing.undecided,
    }
    for title, items in sections.items():
        lines += ["", title, *(f"  {item}" for item in items)] if items else []
    return "\n".join([*lines, "", last_line])


def _check(homework: int, seconds: float) -> tuple[list[Result], list[str]]:
    """The results, and whatever the code did that it could not do for staff."""
    with tempfile.TemporaryDirectory() as scratch:
        notes = Path(scratch, "notes.txt")
        notes.touch()
        with closing(Checker()) as checker:
            checker.worker = Worker(seconds_per_case=seconds, command=("autograder.watching", str(notes)))
            ids = select(checker.references, [homework])
            for name in filter(checker.would_train, ids):
                print(f"Checking {name} too, which trains.", flush=True)
            results = list(checker.check(ids))
        return results, list(dict.fromkeys(read_text(notes).splitlines()))


def _score(results: Sequence[Result], scheme: Scheme, *, is_sure: bool) -> str:
    def points(own: Iterable[Result]) -> str:
        return f"{sum(result.reference.points for result in own):g}"

    required = [result for result in results if result.reference.track == "core"]
    passed = [result for result in results if result.verdict.status == "pass"]
    own = [result for result in passed if result.reference.track == "core"]
    score = (
        f"{len(own)} of {len(required)} required exercises pass: {points(own)} of {points(required)} points"
    )
    if labs := [
        result for result in results if result.reference.track == "lab" and result.reference.is_required
    ]:
        earned = sum(result.reference.points * result.share for result in labs)
        score += f", and the labs earn {earned:g} of {points(labs)}"
    if bonus := [result for result in passed if result.reference.id in scheme.bonus]:
        score += f", and {points(bonus)} as a bonus"
    return f"{score}." if is_sure else f"{score} here. Staff may give you fewer: see the warning below."


def _note_exercises(standing: Standing, results: Sequence[Result], scheme: Scheme) -> None:
    for result in results:
        reference, verdict = result.reference, result.verdict
        name = f"{reference.id} ({reference.points:g} points)"
        if verdict.status == "blocked" and (reference.is_required or reference.id in scheme.bonus):
            standing.undecided.append(f"{name} was not run. {verdict.message} Staff run it on correct code.")
        elif verdict.status in ("todo", "fail") and reference.track == "lab" and reference.is_required:
            standing.missing.append(f"{name}, in {result.place}: {verdict.message.splitlines()[0]}")
        elif verdict.status != "pass" and reference.is_required:
            what = {"todo": "is not written", "fail": "fails", "error": "does not run"}[verdict.status]
            standing.missing.append(f"{name} {what}, at {result.place}")


def _add_runs(standing: Standing, folder: Path, homework: int, scheme: Scheme) -> None:
    """For each graded experiment, the best run on the preset's own task, by the present code if there is one."""
    for preset, terms in scheme.experiments.items():
        name = f"{preset} ({terms['points']:g} points)"
        train = f"python {folder.name}/run_hw{homework}.py {preset}"
        # The starter records the preset's `task_settings`, since importing the preset would run the student's code.
        task = terms.get("task", ())
        runs = [
            run
            for run in finished_runs(folder, preset)
            if can_claim(run.record.changed, run.record.config, task)
        ]
        if not runs:
            standing.missing.append(f"{name} has no finished run. Train it: {train}")
            continue
        best = max(runs, key=lambda run: (run.value >= terms["threshold"], run.merit))
        standing.files |= best.files
        needs = f"needs {terms['threshold']:g} on the staff's episodes"
        verdict = f"{name}: your run averaged {best.value:.4g}, and {needs}.{best.caveats(train)}"
        is_good = best.value >= terms["threshold"] and not best.changed
        (standing.undecided if is_good else standing.missing).append(verdict)


def _add_challenge(standing: Standing, lab: ChallengeLab) -> None:
    if run := best_entry(lab).run:
        standing.files |= run.files
        standing.undecided.append(
            f"{lab.id}: the zip has your run that averaged {run.value:.4g}. Its tier is decided on the staff's "
            f"episodes.{run.caveats(SAME_FLAGS)}"
        )
        if run.folder.weights.stat().st_size > MOST_WEIGHTS_MB * 2**20:
            standing.differences.append(
                f"The weights for {lab.id} have over {MOST_WEIGHTS_MB} MB. Staff read no more."
            )


def _add_answers(standing: Standing, folder: Path, homework: int, scheme: Scheme) -> None:
    written, report = folder / writeup.FILE, folder / writeup.REPORT
    standing.files |= {path.relative_to(ROOT).as_posix(): path for path in (written, report) if path.exists()}
    try:
        answers = writeup.answers_in(read_text(written)) if written.exists() else {}
    except CourseError as error:  # No reason to hold up the code, at a deadline.
        standing.missing.append(str(error))
        answers = {}
    for question, answer in answers.items():
        _add_pictures(standing, folder, question or writeup.FILE, answer)

    labels = {name: f"{name} ({points:g} points)" for name, points in scheme.written.items()}
    labels = labels or {name: name for name in writeup.assigned_questions(folder, homework)}
    blank = [label for name, label in labels.items() if writeup.question_named(name) not in (None, *answers)]
    if blank:
        standing.missing.append(f"{', '.join(blank)}: no answer in {folder.name}/{writeup.FILE}")
    if answered := [label for label in labels.values() if label not in blank]:
        standing.undecided.append(f"{', '.join(answered)}: staff read your report.")
    command = f"python {folder.name}/run_hw{homework}.py --report"
    if not report.exists():
        standing.missing.append(f"There is no report. Make it: {command}")
    elif written.exists() and written.stat().st_mtime > report.stat().st_mtime:
        standing.missing.append(f"The report is older than your answers. Make it again: {command}")


def _add_pictures(standing: Standing, folder: Path, question: str, answer: str) -> None:
    for name in markup.pictures_named_in(answer):
        path = markup.find_picture(folder, name)
        if path is None:
            standing.missing.append(
                f"{question} shows {name[:100]}, but there is no such PNG, JPEG or GIF file."
            )
        elif path.stat().st_size > MOST_PICTURE_MB * 2**20:
            standing.missing.append(f"{name} is left out, since it is larger than {MOST_PICTURE_MB} MB.")
        else:
            standing.files[f"{folder.name}/{markup.packed_name(name)}"] = path
