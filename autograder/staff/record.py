"""The `record` command: it writes the references, the recorded texts and the handouts' tables of exercises."""

import dataclasses
import importlib
import json
from collections.abc import Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

from autograder.labs import (
    CHALLENGE,
    HUNT,
    SCRATCH,
    Hunt,
    lab_path,
    place_in_course,
    read_lab,
)
from autograder.outcomes import is_update
from autograder.probes import PROBES, probe_of
from autograder.references import (
    FOLDER,
    FORMAT,
    PUBLIC_SEED,
    Reference,
    load_references,
    path_of,
    read_reference,
    select,
)
from autograder.staff.challenges import challenge_files, make_challenge
from autograder.staff.exercise_table import with_exercise_table
from autograder.staff.faults import hunt_files, pool_of
from autograder.staff.grading.text import counted
from autograder.staff.homework_parts import require_parts
from autograder.staff.hunt_recording import record_hunt
from autograder.staff.links import anchors_in
from autograder.staff.markers import Block, all_blocks, homework_folders
from autograder.staff.pairs import pairs_of
from autograder.staff.programs import make_scratch, scratch_files
from autograder.staff.recorded_texts import recorded_text, text_path, text_to_store
from autograder.staff.signatures import Recording
from autograder.staff.traces import trace_text
from autograder.staff.variants import all_edits, edited_text, staff_file, staff_path
from autograder.tracing.stored import trace_path
from autograder.worker import Worker
from infrastructure.errors import CourseError, in_course, unknown
from infrastructure.exercises import homework_of
from infrastructure.files import read_text, write_atomically


def record(homeworks: Sequence[int] = (), only: Sequence[str] = ()) -> None:
    """Nothing is written unless every exercise can be recorded, and no file is rewritten unless it changes."""
    require_parts(homeworks, needed=["probes"])
    folders, blocks = homework_folders(), all_blocks()
    numbers = homeworks or list(folders)
    files = {HUNT: hunt_files(), CHALLENGE: challenge_files(), SCRATCH: scratch_files()}
    labs = [f"hw{number}.{kind}" for kind in files for number in files[kind]]
    ids = [name for name in (*blocks, *labs) if homework_of(name) in numbers]
    if strays := [name for name in only if name not in ids]:
        raise unknown("exercise", strays[0], ids)
    if only:
        ids, numbers = [name for name in ids if name in only], sorted({homework_of(name) for name in only})
    chosen = [blocks[name] for name in ids if name in blocks]
    with_lab = {kind: [number for number in files[kind] if f"hw{number}.{kind}" in ids] for kind in files}
    other_labs = [*map(make_scratch, with_lab[SCRATCH]), *map(make_challenge, with_lab[CHALLENGE])]
    references, hunts = _make_references(chosen, blocks, with_lab[HUNT])

    kept = {*map(path_of, blocks), *map(lab_path, labs)}
    for pattern in [f"hw{number}/**/*.json" for number in homeworks] or ["hw*/**/*.json"]:
        for stale in sorted(set(FOLDER.glob(pattern)) - kept):
            stale.unlink()
            stale.with_suffix(".trace").unlink(missing_ok=True)
            print(f"Deleted {in_course(str(stale))}")
    for block in chosen:
        text = text_to_store(block, (edited_text(block, edit) for _, edit in all_edits(block.id)))
        if not text_path(block.id).exists() or text != recorded_text(block):
            _write(text_path(block.id), text.to_text(block.id))
    changed = [reference for reference in references if not _is_stored(reference)]
    for reference in changed:
        _write(path_of(reference.id), reference_text(reference))
    changed_labs = 0
    for lab in (*hunts, *other_labs):
        if not (path := lab_path(lab.id)).exists() or path.read_bytes() != reference_text(lab).encode():
            _write(path, reference_text(lab))
            changed_labs += 1
    if chosen:
        record_traces(only=[block.id for block in chosen])
    for number in numbers:
        if (handout := folders[number] / "README.md").exists():
            stored = map(read_reference, FOLDER.glob(f"hw{number}/*.json"))
            own = sorted(
                [*stored, *map(read_lab, FOLDER.glob(f"hw{number}/labs/*.json"))], key=place_in_course
            )
            if (fresh := with_exercise_table(read_text(handout), number, own)) != read_text(handout):
                _write(handout, fresh)
    mistakes = sum(len(reference.mistakes) for reference in references)
    proven = f" Bug hunts proven: {len(hunts)}." if hunts else ""
    print(
        f"Recorded {counted(len(references), 'exercise')}, {counted(mistakes, 'known mistake')} "
        f"and {counted(len(hunts) + len(other_labs), 'lab')}. "
        f"References changed: {len(changed) + changed_labs}.{proven}"
    )


def record_traces(homeworks: Sequence[int] = (), only: Sequence[str] = ()) -> None:
    """Bring the traces up to date with the references, which must have been recorded."""
    blocks = all_blocks()
    with closing(Worker()) as worker:
        for name in select(load_references(), homeworks, only):
            text, path = trace_text(blocks[name], blocks, worker), trace_path(name)
            if text is None:
                path.unlink(missing_ok=True)
            elif not path.exists() or text != read_text(path):
                _write(path, text)


def _make_references(
    chosen: Sequence[Block], blocks: Mapping[str, Block], with_hunts: Sequence[int]
) -> tuple[list[Reference], list[Hunt]]:
    """Every exercise is tried, so that one run lists all that is wrong."""
    references, hunts, problems = [], [], []
    with closing(Worker()) as worker:
        for block in chosen:
            try:
                references.append(make_reference(block, blocks, worker))
            except CourseError as error:
                problems.append(str(error))
        for number in with_hunts:
            try:
                hunts.append(_make_hunt(number, worker))
            except CourseError as error:
                problems.append(str(error))
    if problems:
        raise CourseError("\n".join([*problems, "Nothing was recorded."]))
    return references, hunts


def _make_hunt(homework: int, worker: Worker) -> Hunt:
    pool = pool_of(homework)
    return record_hunt(pool, lambda text: worker.run(pool.id, pool.file, edited={pool.file: text}))


def make_reference(
    block: Block, blocks: Mapping[str, Block], worker: Worker, *, seed: int = PUBLIC_SEED
) -> Reference:
    """The exercise's reference, with the stored outputs wherever those still hold."""
    probe = probe_of(block.id)
    if probe is None:
        folder = f"autograder/checks/hw{homework_of(block.id)}"
        raise CourseError(
            f"{block.id} has no probe: add one in {folder}/, and import its file in {folder}/__init__.py."
        )
    recording = Recording(block, worker, seed, _stored_reference(block.id))
    if recording.problems:
        raise CourseError("\n".join(problem.replace("\n", "\n    ") for problem in recording.problems))
    homework = [name for name in PROBES if homework_of(name) == homework_of(block.id)]
    reference = Reference(
        id=block.id,
        file=block.file,
        function=block.function,
        parameters=recording.solution.parameters,
        needs=block.needs,
        track=block.track,
        points=probe.points,
        order=_teaching_order(homework, blocks).index(block.id),
        expected=recording.expected,
        mistakes=recording.mistakes,
        section=section_of(block),
    )
    if seed != PUBLIC_SEED or is_update(reference.outcomes[0]):
        return reference
    if (stored := recording.stored) and stored.pairs and _outputs(stored) == _outputs(reference):
        return dataclasses.replace(reference, pairs=stored.pairs)
    pairs = pairs_of(block, reference, recording.forms, recording.solution.cases, worker)
    return dataclasses.replace(reference, pairs=pairs)


def _outputs(reference: Reference) -> str:
    return json.dumps([reference.expected, [mistake["signatures"] for mistake in reference.mistakes]])


def section_of(block: Block) -> str:
    """The link that a failed check shows, from the staff file's `SECTION`. It is empty if there is none."""
    if not (anchor := getattr(staff_file(block.id), "SECTION", "")):
        return ""
    chapter = homework_folders()[homework_of(block.id)] / "notes.md"
    link = f"{chapter.parent.name}/{chapter.name}#{anchor}"
    if not chapter.exists() or anchor not in anchors_in(read_text(chapter)):
        raise CourseError(f"{staff_path(block.id)}: SECTION names no heading: there is no {link}.")
    return link


def _stored_reference(exercise_id: str) -> Reference | None:
    """None if it is missing or damaged, as after a merge conflict. Recording then replaces it."""
    try:
        return read_reference(path_of(exercise_id))
    except (CourseError, TypeError):
        return None


def _is_stored(reference: Reference) -> bool:
    stored = _stored_reference(reference.id)
    return stored is not None and reference_text(stored) == reference_text(reference)


def _write(path: Path, text: str) -> None:
    write_atomically(path, text)
    print(f"Wrote {in_course(str(path))}")


def _teaching_order(exercise_ids: Sequence[str], blocks: Mapping[str, Block]) -> list[str]:
    """Core before extensions, and then the probes' order, with an exercise moved up to follow its needs."""
    order: list[str] = []
    probes = importlib.import_module(f"autograder.checks.hw{homework_of(exercise_ids[0])}")
    for name in exercise_ids:
        own = blocks[name].needs if name in blocks and not getattr(probes, "IS_IN_ORDER", False) else []
        needs = [order.index(n) for n in own if n in order and blocks[n].track == blocks[name].track]
        order.insert(max(needs) + 1 if needs else len(order), name)
    return sorted(order, key=lambda name: name in blocks and blocks[name].track != "core")


def reference_text(reference: Reference) -> str:
    """JSON with a line for each case and each mistake, which keeps the file small and its diffs readable."""

    def compact(value: Any) -> str:
        return json.dumps(value, ensure_ascii=False, separators=(",", ":"), allow_nan=False)

    fields = []
    for name, value in {"format": FORMAT, **dataclasses.asdict(reference)}.items():
        is_long = name in ("expected", "mistakes")
        text = "[\n" + ",\n".join(map(compact, value)) + "\n]" if is_long else compact(value)
        fields.append(f'"{name}": {text}')
    return "{\n" + ",\n".join(fields) + "\n}\n"
