"""Records a bug hunt's reference, and proves that it counts faults rightly."""

import dataclasses
import itertools
from collections.abc import Callable, Iterator, Sequence

from autograder.hunts import PLANTED, faults_left, wrong_outputs
from autograder.labs import Hunt, Signature, lab_path, packed, read_lab
from autograder.probes import probe_of
from autograder.staff.faults import Fault, Pool
from autograder.worker import Attempt
from infrastructure.errors import CourseError

Run = Callable[[str], Attempt]
"""Runs the hunt's probe on a text of the script."""


def make_hunt(pool: Pool, run: Run) -> Hunt:
    """The sound script's outputs, and which of them each fault changes."""
    if (probe := probe_of(pool.id)) is None:
        raise CourseError(f"{pool.id} has no probe: add {pool.staff_file.replace('/staff/', '/checks/')}")
    if len({fault.name for fault in pool.faults}) < max(PLANTED, len(pool.faults)):
        raise CourseError(f"{pool.staff_file} needs at least {PLANTED} FAULTS, each with its own name.")
    sound = _ran(pool, run, pool.sound, "the sound script")
    hunt = Hunt(
        id=pool.id,
        file=pool.file,
        function="train",
        parameters=[],
        needs=list(pool.needs),
        track="lab",
        points=probe.points,
        order=0,
        expected=[outcome.to_reference() for outcome in sound.outcomes],
        mistakes=[],
        about=pool.about,
        pool="",
    )
    changes = {
        fault.name: wrong_outputs(hunt, _ran(pool, run, pool.planted([fault]), f"the fault {fault.name}"))
        for fault in pool.faults
    }
    signatures, problems = [], []
    for fault in pool.faults:
        changed = changes[fault.name]
        own = changed.difference(*(other for name, other in changes.items() if name != fault.name))
        signatures.append(Signature(sorted(own), sorted(changed - own), list(fault.hints)))
        if not own:
            found = (
                f"only outputs that other faults change too: {sorted(changed)}" if changed else "no output"
            )
            problems.append(
                f"{pool.staff_file}: the fault {fault.name} changes {found}. Give it one of its own."
            )
    if problems:
        raise CourseError("\n".join(problems))
    return dataclasses.replace(hunt, pool=packed(signatures))


def record_hunt(pool: Pool, run: Run) -> Hunt:
    """The proven reference, with the stored outputs and signatures wherever those still hold."""
    hunt = make_hunt(pool, run)
    if problems := [*wrong_repairs(pool, hunt, run), *wrong_pairs(pool, hunt, run)]:
        raise CourseError("\n".join(problems))
    try:
        stored = read_lab(lab_path(pool.id))
        assert isinstance(stored, Hunt)
        if stored.signatures == hunt.signatures:  # Another zlib may pack them in other bytes.
            hunt = dataclasses.replace(hunt, pool=stored.pool)
        sound = run(pool.sound)
        has_same_names = [o.outputs.keys() for o in stored.outcomes] == [
            o.outputs.keys() for o in sound.outcomes
        ]
        is_fresh = has_same_names and not wrong_outputs(stored, sound)
    except (CourseError, TypeError):  # It is missing or damaged.
        return hunt
    return dataclasses.replace(hunt, expected=stored.expected) if is_fresh else hunt


def wrong_repairs(pool: Pool, hunt: Hunt, run: Run, *, beside: Sequence[Fault] = ()) -> Iterator[str]:
    """A line for each true repair or other sound script that does not count as one, with the faults `beside` it."""
    for fault in (fault for fault in pool.faults if fault not in beside):
        for number, repair in enumerate(fault.repairs, start=1):
            label = f"repair {number} of {fault.name}" + "".join(f", beside {own.name}," for own in beside)
            text = pool.edited(pool.planted([*beside, fault]), repair, label)
            yield from _miscount(pool, hunt, run, text, label, beside)
    for name, edit in {} if beside else pool.alternatives.items():
        label = f"the alternative '{name}'"
        yield from _miscount(pool, hunt, run, pool.edited(pool.sound, edit, label), label, [])


def wrong_pairs(pool: Pool, hunt: Hunt, run: Run) -> Iterator[str]:
    """A line for each pair of faults that is not found to be just those two."""
    for pair in itertools.combinations(pool.faults, PLANTED):
        label = f"the pair {' and '.join(fault.name for fault in pair)}"
        try:
            yield from _miscount(pool, hunt, run, pool.planted(pair), label, pair)
        except CourseError as error:
            yield f"{error} (In {label}.)"


def _miscount(
    pool: Pool, hunt: Hunt, run: Run, text: str, label: str, present: Sequence[Fault]
) -> Iterator[str]:
    attempt = _ran(pool, run, text, label)
    if [found.hints for found in faults_left(hunt, attempt)] != [list(fault.hints) for fault in present]:
        count, wrong = len(faults_left(hunt, attempt)), sorted(wrong_outputs(hunt, attempt))
        names = [fault.name for fault in present] or "none"
        yield f"{pool.staff_file}: {label} should leave {names}, but counts {count}. Its wrong outputs: {wrong}."


def _ran(pool: Pool, run: Run, text: str, label: str) -> Attempt:
    attempt = run(text)
    for fault in attempt.faults:
        raise CourseError(f"{pool.staff_file}: {label} does not run under the probe.\n{fault.detail}")
    return attempt
