"""Builds each `hwN.ipynb` from its source, `hwN.py`. Run as `python -m autograder.staff.notebooks`."""

from pathlib import Path

from autograder.staff.markers import homework_folders
from infrastructure.files import read_text, write_atomically


def build_notebook(source: Path) -> str:
    """The notebook's JSON, with no outputs, and the same each time."""
    import jupytext  # It takes seconds to load, and most users of this module build no notebook.

    notebook = jupytext.reads(read_text(source), fmt="py:percent")
    notebook.metadata = {"kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"}}
    for number, cell in enumerate(notebook.cells):
        cell.id = f"cell-{number}"
        cell.metadata.pop("lines_to_next_cell", None)
    return jupytext.writes(notebook, fmt="ipynb") + "\n"


if __name__ == "__main__":
    for number, folder in homework_folders().items():
        write_atomically(folder / f"hw{number}.ipynb", build_notebook(folder / f"hw{number}.py"))
