"""Makes the references, by running each probe on the solution and on every known mistake."""

import dataclasses
import importlib
import json
import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing
from typing import Any

from autograder.outcomes import Outcome
from autograder.probes import PROBES, probe_of
from autograder.references import FOLDER, FORMAT, PUBLIC_SEED, Reference, load_references, path_of
from autograder.staff.markers import Block, all_blocks, homework_folders
from autograder.staff.variants import edited_files, staff_file
from autograder.worker import Attempt, Worker
from infrastructure.errors import CourseError
from infrastructure.exercises import homework_of
from infrastructure.files import read_text, write_atomically

TABLE = re.compile(r"(<!-- exercises -->\n).*?(<!-- /exercises -->)", re.DOTALL)


def record(homeworks: Sequence[int] = ()) -> None:
    """Nothing is written unless every exercise can be recorded."""
    folders, blocks = homework_folders(), all_blocks()
    if missing := set(homeworks) - set(folders):
        raise CourseError(f"There is no homework {min(missing)} here.")
    chosen = [block for block in blocks.values() if homework_of(block.id) in (homeworks or folders)]
    with closing(Worker()) as worker:
        references = [make_reference(block, blocks, worker) for block in chosen]

    for number in homeworks or folders:
        for stale in set(FOLDER.glob(f"hw{number}/*.json")) - {path_of(name) for name in blocks}:
            stale.unlink()
    for reference in references:
        write_atomically(path_of(reference.id), reference_text(reference))
    for number in homeworks or folders:
        handout = folders[number] / "README.md"
        if handout.exists():
            write_atomically(handout, with_exercise_table(read_text(handout), number))
    mistakes = sum(len(reference.mistakes) for reference in references)
    print(f"Recorded {len(references)} exercises and {mistakes} known mistakes in {FOLDER}.")


def make_reference(
    block: Block, blocks: Mapping[str, Block], worker: Worker, *, seed: int = PUBLIC_SEED
) -> Reference:
    probe = probe_of(block.id)
    if probe is None:
        raise CourseError(
            f"{block.id} has no probe: add one in autograder/checks/hw{homework_of(block.id)}/."
        )
    solution = worker.run(block.id, block.file, seed=seed)
    for fault in (solution.fault, *(outcome.fault for outcome in solution.outcomes)):
        if fault:
            raise CourseError(f"The solution of {block.id} fails its own probe:\n{fault.detail}")
    if any(outcome.changed for outcome in solution.outcomes):
        raise CourseError(f"The solution of {block.id} changes an input in place.")
    homework = [name for name in PROBES if homework_of(name) == homework_of(block.id)]
    return Reference(
        id=block.id,
        file=block.file,
        function=block.function,
        parameters=solution.parameters,
        needs=block.needs,
        track=block.track,
        points=probe.points,
        order=_teaching_order(homework, blocks).index(block.id),
        expected=[outcome.to_reference() for outcome in solution.outcomes],
        mistakes=_signatures(block, solution, worker, seed),
    )


def _teaching_order(exercise_ids: Sequence[str], blocks: Mapping[str, Block]) -> list[str]:
    """Core before extensions, and then the probes' order, with an exercise moved up to follow its needs."""
    order: list[str] = []
    probes = importlib.import_module(f"autograder.checks.hw{homework_of(exercise_ids[0])}")
    for name in exercise_ids:
        own = blocks[name].needs if name in blocks and not getattr(probes, "IS_IN_ORDER", False) else []
        needs = [order.index(n) for n in own if n in order and blocks[n].track == blocks[name].track]
        order.insert(max(needs) + 1 if needs else len(order), name)
    return sorted(order, key=lambda name: name in blocks and blocks[name].track != "core")


def _signatures(block: Block, solution: Attempt, worker: Worker, seed: int) -> list[dict[str, Any]]:
    def same(first: Sequence[Outcome], second: Sequence[Outcome]) -> bool:
        return all(a.matches(b, case.atol) for a, b, case in zip(first, second, solution.cases, strict=True))

    seen: list[tuple[str, list[Outcome]]] = [("the solution", solution.outcomes)]
    recorded, problems = [], []
    for mistake in staff_file(block.id).MISTAKES:
        signatures = []
        for number, form in enumerate(mistake.forms, start=1):
            attempt = worker.run(block.id, block.file, seed=seed, edited=edited_files(block, form))
            faults = [fault for fault in (attempt.fault, *(o.fault for o in attempt.outcomes)) if fault]
            is_typo = any(fault.summary.startswith(("NameError", "UnboundLocalError")) for fault in faults)
            if len(attempt.outcomes) != len(solution.cases) or is_typo:
                problems.append(f"{mistake.name} (form {number}) does not run: {faults[-1].detail}")
                continue
            twin = next((name for name, outcomes in seen if same(attempt.outcomes, outcomes)), None)
            if twin not in (None, mistake.name):
                problems.append(f"no case tells {mistake.name} (form {number}) from {twin}; add one.")
            if twin is None:
                seen.append((mistake.name, attempt.outcomes))
                rows = enumerate(zip(attempt.outcomes, solution.outcomes, solution.cases, strict=True))
                signatures.append(
                    {
                        str(i): got.to_reference()
                        for i, (got, right, c) in rows
                        if not got.matches(right, c.atol)
                    }
                )
        recorded.append({"name": mistake.name, "hint": mistake.hint, "signatures": signatures})
    if problems:
        raise CourseError("\n".join(f"{block.id}: {problem}" for problem in problems))
    return recorded


def with_exercise_table(handout: str, homework: int, references: Iterable[Reference] = ()) -> str:
    """The handout, with a fresh table between its `<!-- exercises -->` comments."""
    blocks = all_blocks()
    rows = ["| Exercise | What | Where | Points |", "|---|---|---|---|"]
    for reference in references or load_references().values():
        if reference.homework == homework:
            file = reference.file.partition("/")[2]
            what = " ".join(blocks[reference.id].summary.split())
            if earlier := [f"`{need}`" for need in reference.needs if homework_of(need) != homework]:
                what += f". Needs {', '.join(earlier)} from an earlier homework"
            points = f"{reference.points}{' (extension)' if reference.track == 'extension' else ''}"
            rows.append(
                f"| `{reference.id}` | {what} | `{reference.function}` in [{file}]({file}) | {points} |"
            )
    return TABLE.sub(lambda match: match[1] + "\n".join(rows) + "\n" + match[2], handout)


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
