"""How staff write other answers to an exercise, wrong and right.

`autograder/staff/hwN/NAME.py` belongs to the exercise `hwN.NAME`, and holds:

    MISTAKES            a list of `Mistake`
    ALTERNATIVES        correct answers by name, each an `Edit`
    EQUIVALENT_MUTANTS  optional: the automatic mutants that change nothing graded, with the reason
    test_*              tests of the solution that do not rest on the references
"""

import importlib
from types import ModuleType

from autograder.staff.markers import Block
from infrastructure.errors import CourseError

Edit = str | dict[str, str]
"""A whole new block, or pieces of the solution's text with what replaces each, applied in order."""


class Mistake:
    """One wrong idea, and each form of it that gives different outputs.

    The hint finishes the sentence "This matches a known mistake: ...". It explains, and gives no code.
    """

    def __init__(self, name: str, hint: str, *forms: Edit) -> None:
        self.name, self.hint, self.forms = name, hint, forms


def staff_file(exercise_id: str) -> ModuleType:
    name = f"autograder.staff.{exercise_id}"
    try:
        return importlib.import_module(name)
    except ModuleNotFoundError as error:
        if not name.startswith(error.name or ""):
            raise
        raise CourseError(
            f"{exercise_id} has no file of mistakes: add {name.replace('.', '/')}.py"
        ) from error


def edited_code(block: Block, edit: Edit) -> str:
    if isinstance(edit, str):
        return edit
    code = block.code
    for old, new in edit.items():
        if old not in code:
            raise CourseError(f"An edit of {block.id} replaces {old!r}, which its solution does not hold.")
        code = code.replace(old, new)
    return code


def edited_files(block: Block, edit: Edit) -> dict[str, str]:
    """The edit, as `Worker.run` takes it."""
    return {block.file: block.replaced(edited_code(block, edit))}
