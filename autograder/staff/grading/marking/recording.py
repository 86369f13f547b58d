"""Records a homework's answer key. It reads its request from standard input, which keeps the seed out of `ps`."""

import ast
import dataclasses
import importlib
import json
import sys
import zlib
from collections.abc import Iterator, Mapping
from contextlib import closing
from pathlib import Path
from typing import Any

from autograder.references import PUBLIC_SEED, Reference, load_references
from autograder.staff.grading.key import FORMAT, grader_digest
from autograder.staff.grading.text import digest
from autograder.staff.markers import Block, all_blocks, homework_folders, python_files
from autograder.staff.record import mistake_signatures
from autograder.staff.starter import unsolved, with_imports
from autograder.staff.variants import edited_files, staff_file
from autograder.verdicts import judge
from autograder.worker import Attempt, Worker
from infrastructure.errors import ROOT, CourseError
from infrastructure.files import read_text, write_atomically
from infrastructure.terminal import exit_status

SEEDS_TRIED = 6


def make_key(homework: int, secret: str, worker: Worker) -> dict[str, Any]:
    blocks, folders = all_blocks(), homework_folders()
    texts = {
        path.relative_to(ROOT).as_posix(): read_text(path)
        for number in with_imports([homework])
        for path in python_files(folders[number])
        if path.name not in (f"hw{number}.py", f"run_hw{number}.py", "autograder.py")
    }
    references = [reference for reference in load_references().values() if reference.homework == homework]
    private, public, warnings = {}, {}, []
    for reference in references:
        block = blocks[reference.id]
        solution = worker.run(block.id, block.file)
        if judge(reference, solution).status != "pass":
            raise CourseError(f"The solution of {block.id} fails its reference. Run: python -m autograder record")
        public[block.id] = _stored(PUBLIC_SEED, solution, reference)
        private[block.id], flaws = private_inputs(block, reference, secret, worker)
        warnings += [f"{block.id}: {flaw}" for flaw in flaws]
    needs = {reference.id: sorted(set(_needs(reference.id, blocks))) for reference in references}
    package = folders[homework].name
    return {
        "format": FORMAT,
        "homework": homework,
        "package": package,
        "presets": list(importlib.import_module(f"{package}.presets").PRESETS),
        "starter": {file: unsolved(text, file) for file, text in texts.items()},
        "solved": {blocks[name].file: texts[blocks[name].file] for own in needs.values() for name in own},
        "needs": needs,
        "preload": [f"autograder.checks.hw{homework}", *sorted({n for t in texts.values() for n in _imports(t)})],
        "grader": grader_digest(homework),
        "experiment_seed": derived_seed(secret, package),
        "warnings": warnings,
        "private": private,
        "public": public,
    }


def derived_seed(secret: str, *purpose: str | int) -> int:
    """A child learns its own seed, which tells it nothing of the secret."""
    return int(digest(secret, *purpose), 16) % 2**32


def private_inputs(block: Block, public: Reference, secret: str, worker: Worker) -> tuple[dict[str, Any], list[str]]:
    """The first seed with no flaw, or else the one with the fewest, and those flaws.

    A seed is of no use if the solution or a correct alternative fails on it. It has a flaw if the public
    answers pass, or if a known mistake does. Two mistakes that look alike on it only lose their names.
    """
    usable = []
    for number in range(SEEDS_TRIED):
        seed = derived_seed(secret, block.id, number)
        solution = worker.run(block.id, block.file, seed=seed)
        if solution.fault or any(outcome.fault for outcome in solution.outcomes):
            continue
        expected = [outcome.to_reference() for outcome in solution.outcomes]
        reference = dataclasses.replace(public, expected=expected, mistakes=[])
        others = (edited_files(block, edit) for edit in staff_file(block.id).ALTERNATIVES.values())
        attempts = (worker.run(block.id, block.file, seed=seed, edited=edited) for edited in others)
        if any(judge(reference, attempt).status != "pass" for attempt in attempts):
            continue
        signatures = mistake_signatures(block, solution, worker, seed)
        flaws = [f"the mistake {name} passes on the private inputs." for name in signatures.unseen]
        is_fixed = _passes(solution, public)
        flaws += ["its probe ignores the seed, so the public references would pass."] * is_fixed
        reference = dataclasses.replace(reference, mistakes=signatures.mistakes)
        usable.append((len(flaws) + 100 * is_fixed, number, _stored(seed, solution, reference), flaws))
        if not flaws:
            break
    if not usable:
        raise CourseError(f"Correct answers to {block.id} fail on {SEEDS_TRIED} private seeds. Mend its probe.")
    return min(usable)[2:]


def _passes(solution: Attempt, reference: Reference) -> bool:
    return len(solution.cases) == len(reference.outcomes) and judge(reference, solution).status == "pass"


def _stored(seed: int, solution: Attempt, reference: Reference) -> dict[str, Any]:
    cases = [case.to_json() for case in solution.cases]
    return {"seed": seed, "cases": cases, "reference": dataclasses.asdict(reference)}


def _needs(exercise_id: str, blocks: Mapping[str, Block]) -> Iterator[str]:
    for need in blocks[exercise_id].needs:
        yield need
        yield from _needs(need, blocks)


def _imports(text: str) -> Iterator[str]:
    """What a file imports at its top, other than homework."""
    for node in ast.parse(text).body:
        if isinstance(node, ast.Import | ast.ImportFrom):
            names = [node.module or ""] if isinstance(node, ast.ImportFrom) else [a.name for a in node.names]
            yield from (name for name in names if name and not name.startswith("hw"))


def main() -> int:
    request = json.load(sys.stdin)
    with closing(Worker(seconds_per_case=60)) as worker:
        key = make_key(request["homework"], request["seed"], worker) | {"name": request["name"]}
    write_atomically(Path(request["path"]), zlib.compress(json.dumps(key).encode()))
    return 0


if __name__ == "__main__":
    sys.exit(exit_status(main))
