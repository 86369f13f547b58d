"""Runs the notebooks, and turns them into pages."""

import base64
import hashlib
import json
import os
import re
from pathlib import Path
from typing import Any

import nbformat
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError, CellTimeoutError, DeadKernelError

from autograder.staff.book.pages import NOTEBOOK, Pages, fenced
from autograder.staff.markers import python_files
from autograder.staff.starter import with_imports
from infrastructure.errors import ROOT, CourseError
from infrastructure.exercises import homework_of
from infrastructure.files import read_text, write_atomically
from infrastructure.homeworks import homework_folders

Notebook = Any

CACHE = ROOT / "build/notebooks"
DESCRIBE = Path(__file__).with_name("templates") / "describe.py"
COLOURS = re.compile(r"\x1b\[[\d;]*m")
STOPPED = "> From here on, the cells need your code. Run the notebook yourself to see what they draw."


def read(path: Path) -> Notebook:
    return nbformat.reads(read_text(path), as_version=4)


def run_unsolved(path: Path) -> Notebook:
    """Run a starter's notebook in the starter, as far as it goes. So its outputs cannot come from a solution."""
    return _run(path, path.parent, may_stop=True)


def run_solved(path: Path) -> Notebook:
    """Run a starter's notebook on the solved code. The result is kept until the code changes."""
    number = homework_of(path.parent.name)
    folders = [ROOT / "infrastructure", *(homework_folders()[own] for own in with_imports([number]))]
    sources = [
        path,
        DESCRIBE,
        ROOT / "requirements.txt",
        *(file for f in folders for file in python_files(f)),
    ]
    digest = hashlib.sha256(b"".join(map(Path.read_bytes, sources))).hexdigest()
    key = f"{digest} {os.environ.get('NOTEBOOK_SCALE', 1)}"
    kept = CACHE / path.name
    if kept.exists() and (notebook := read(kept)).metadata.get("built_from") == key:
        return notebook
    notebook = _run(path, ROOT / path.parent.name, may_stop=False)
    notebook.metadata["built_from"] = key
    write_atomically(kept, json.dumps(notebook))
    return notebook


def _run(path: Path, folder: Path, *, may_stop: bool) -> Notebook:
    notebook = read(path)
    notebook.cells.insert(0, nbformat.v4.new_code_cell(read_text(DESCRIBE)))
    client = NotebookClient(notebook, timeout=1800, resources={"metadata": {"path": folder}})
    try:
        # With any other backend in the environment, such as Agg on a server, the pages would have no pictures.
        client.execute(env=os.environ | {"MPLBACKEND": "module://matplotlib_inline.backend_inline"})
    except (CellTimeoutError, DeadKernelError) as error:
        raise CourseError(f"No site was written, because {path.name} did not finish.\n{error}") from error
    except CellExecutionError as error:
        if not (may_stop and error.ename == "Unsolved"):
            problem = COLOURS.sub("", str(error))
            raise CourseError(f"No site was written, because {path.name} failed.\n{problem}") from error
        last = max(index for index, cell in enumerate(notebook.cells) if cell.get("outputs"))
        notebook.cells[last].outputs = []
        notebook.cells.insert(last, nbformat.v4.new_markdown_cell(STOPPED))
    del notebook.cells[0]
    return notebook


def as_pages(notebook: Notebook, folder: str) -> Pages:
    """The notebook's page, and its pictures."""
    pictures: Pages = {}
    blocks, section = [], ""
    for cell in notebook.cells:
        if cell.cell_type == "markdown":
            blocks.append(re.sub(r"\A# Homework", "# Notebook", cell.source))
            section = [section, *re.findall(r"^#+ (?:\d+\. )?(.+)", cell.source, re.MULTILINE)][-1]
        elif cell.cell_type == "code" and "google.colab" not in cell.source:
            blocks.append(fenced(cell.source, "python"))
            printed = ""
            for output in cell.outputs:
                data = output.get("data", {})
                if kind := next((kind for kind in ("png", "gif") if f"image/{kind}" in data), None):
                    name = f"figures/{folder}_{len(pictures) + 1}.{kind}"
                    pictures[f"{folder}/{name}"] = base64.b64decode(data[f"image/{kind}"])
                    blocks += [_printed(printed), f"![{_about(data, section)}]({name})"]
                    printed = ""
                elif (
                    output.get("name") != "stderr"
                ):  # Warnings hold paths of the machine that built the site.
                    printed += output.get("text") or data.get("text/plain", "").rstrip("\n") + "\n"
            blocks.append(_printed(printed))
    return {f"{folder}/{NOTEBOOK}": "\n\n".join(filter(None, blocks)) + "\n"} | pictures


def _printed(text: str) -> str:
    return fenced(f":class: output\n\n{COLOURS.sub('', text)}", "{code-block} text") if text.strip() else ""


def _about(data: dict[str, str], section: str) -> str:
    labels = re.sub(r"^<.*>$", "", data.get("text/plain", ""))
    return " ".join(re.sub(r"[][`$*\\<>]", "", f"A figure of the section “{section}”. {labels}").split())
