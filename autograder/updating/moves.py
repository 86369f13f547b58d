"""Carries a student's work along when an exercise has moved to another file, or into or out of a class."""

from collections.abc import Mapping

from autograder.updating.pieces import SIGNATURE, WORK, Piece, cut, words_in
from autograder.updating.python_files import has_work


def places(modules: Mapping[str, Piece]) -> dict[str, tuple[str, str]]:
    """Each exercise's file, and the key of the top-level statement that holds it."""
    return {
        exercise.key: (file, top.key)
        for file, module in modules.items()
        for top in module.parts
        for exercise in ([top] if top.is_exercise else top.exercises())
    }


def without(module: Piece, exercise_id: str) -> Piece:
    if not module.parts or module.is_exercise:
        return module
    return module.with_parts([without(part, exercise_id) for part in module.parts if part.key != exercise_id])


def transplant(source: Piece, exercise_id: str, destination: str) -> str:
    """The destination with the source's work in that exercise, and the imports and helpers that the work uses."""
    exercise, module = next(own for own in source.exercises() if own.key == exercise_id), cut(destination)
    if not has_work(exercise):
        return destination
    defined = {name for part in module.parts for name in part.names}
    needed, wanted = list[Piece](), words_in("".join(part.text for part in _own_parts(exercise)))
    while fresh := [
        p for p in source.parts if p not in needed and (p.names - defined) & wanted and _is_portable(p)
    ]:
        needed += fresh
        wanted |= words_in("".join(part.text for part in fresh))
    needed.sort(key=source.parts.index)

    parts = list(_filled(module, exercise).parts)
    holder = [part.key for part in parts].index(places({"": module})[exercise_id][1])
    parts[holder:holder] = [part for part in needed if not part.is_import]
    last_import = max(number for number, part in enumerate(parts[:holder]) if part.is_import)
    parts[last_import + 1 : last_import + 1] = [part for part in needed if part.is_import]
    return module.with_parts(parts).text


def _own_parts(exercise: Piece) -> list[Piece]:
    """The work, and any decorator."""
    return [part for part in exercise.parts if part.key == WORK or part.key.startswith("@")]


def _is_portable(piece: Piece) -> bool:
    return not piece.is_exercise and not any(piece.exercises())


def _filled(holder: Piece, exercise: Piece) -> Piece:
    if holder.key != exercise.key:
        return (
            holder.with_parts([_filled(part, exercise) for part in holder.parts]) if holder.parts else holder
        )
    *decorators, work = _own_parts(exercise)
    parts = [
        work.moved(exercise.indent, holder.indent) if part.key == WORK else part for part in holder.parts
    ]
    at = next(number for number, part in enumerate(parts) if part.key == SIGNATURE)
    margin = parts[at].text[: -len(parts[at].text.lstrip())]
    parts[at:at] = [
        Piece(own.key, margin + own.text.lstrip()) for own in decorators if not holder.part(own.key)
    ]
    return holder.with_parts(parts)
