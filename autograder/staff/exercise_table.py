"""The table of a homework's exercises and labs in its handout, which `record` and `starter` write."""

import re
from collections.abc import Iterable

from autograder.labs import Lab, load_exercises_and_labs
from autograder.references import Reference
from autograder.staff.effort import estimates_of
from autograder.staff.markers import all_blocks
from infrastructure.exercises import homework_of

TABLE = re.compile(r"(<!-- exercises -->\n).*?(<!-- /exercises -->)", re.DOTALL)


def with_exercise_table(handout: str, homework: int, references: Iterable[Reference] = ()) -> str:
    """The handout, with a fresh table between its `<!-- exercises -->` comments."""
    blocks, estimates = all_blocks(), estimates_of(homework)
    rows = ["| Exercise | What | Where | Estimated effort | Points |", "|---|---|---|---|---|"]
    for reference in references or load_exercises_and_labs().values():
        if reference.homework == homework:
            file = reference.file.partition("/")[2]
            lab = reference if isinstance(reference, Lab) else None
            what = lab.about if lab else " ".join(blocks[reference.id].summary.split())
            if earlier := [f"`{need}`" for need in reference.needs if homework_of(need) != homework]:
                what += f". Needs {', '.join(earlier)} from an earlier homework"
            kind = "" if reference.is_required else "extension"
            if lab:  # Only a starter says whether it is required.
                kind = "optional lab" if lab.handed_out and not lab.required else "lab"
            points = f"{reference.points}{f' ({kind})' if kind else ''}"
            where = f"[{file}]({file})" if lab else f"`{reference.function}` in [{file}]({file})"
            rows.append(
                f"| `{reference.id}` | {what} | {where} | {estimates.get(reference.id, '')} | {points} |"
            )
    return TABLE.sub(lambda match: match[1] + "\n".join(rows) + "\n" + match[2], handout)
