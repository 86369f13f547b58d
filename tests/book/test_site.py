"""The parts of the site, each on a few small pages. test_editions.py builds the whole."""

import base64
import re

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output, new_raw_cell

from autograder.staff.book import notebooks
from autograder.staff.book.api import api_page
from autograder.staff.book.building import Options, build_book
from autograder.staff.book.contents import front_page, schedule_page
from autograder.staff.book.pages import fenced, linked_files
from autograder.staff.book.rendering import render
from autograder.staff.book.verifying import faults_in
from autograder.staff.grading.settings import load_settings
from autograder.staff.leaks import find_leaks
from autograder.staff.links import relink
from autograder.staff.markers import all_blocks
from infrastructure.errors import ROOT, CourseError
from tests.grading.conftest import write_tree

pytestmark = pytest.mark.filterwarnings("ignore::PendingDeprecationWarning:myst_parser")

PICTURE = (ROOT / "docs/figures/notes_lake.png").read_bytes()
PAGES = {
    "index.md": "# Front\n\n```{toctree}\nother.md\n```\n\n",
    "other.md": "# Other\n\n## 1. A section\n",
    "lake.png": PICTURE,
}
SOUND = r"""
See [a section](other.md#1-a-section), where $x \le 1$ costs `$5` for $y$. So ![A lake](lake.png)

<details><summary>Answer</summary>

$$
\begin{aligned} a &= \frac{1}{2} \\ b &= \text{<script>} \end{aligned}
$$

</details>

"""
FAULTS = {
    "[a page](missing.md)": "missing",
    "[an anchor](other.md#absent)": "absent",
    "[an anchor here](#nowhere)": "nowhere",
    "![A picture](lost.png)": "lost.png",
    r"$\fraq{1}{2}$": "cannot typeset \\fraq",
    "$$\n\\frac{1}{2\n$$": "cannot typeset \\frac{1}{2 ",
    "Half a $formula": "outside any formula, in 'Half a",
    "| a | b |\n|---|---|\n| $p(x|y)$ | c |": "outside any formula, in '$p(x'",
}


def test_formulas_become_mathml_and_highlighting_hides_no_solution_from_the_leak_scan(tmp_path):
    secret = all_blocks()["hw2.gae"].code
    render(PAGES | {"index.md": PAGES["index.md"] + SOUND + fenced(secret, "python")}, tmp_path)
    page = (tmp_path / "index.html").read_text(encoding="utf-8")
    assert re.search(r'<details>.*<math display="block">.*<mfrac>.*</details>', page, re.DOTALL)
    assert "<mo>≤</mo>" in page
    assert "<mtext>&lt;script" in page
    assert re.search(r'"unbroken"><span class="formula"><math><mi>y</mi></math></span>\.</span> So', page)
    assert find_leaks(tmp_path, {"GAE": secret}) == ["index.html holds GAE"]


def test_githubs_protected_formulas_are_typeset_like_plain_ones(tmp_path):
    forms = "$X$\n\n$`X`$\n\n$$\nX\n$$\n\n```math\nX\n```\n".replace("X", r"\{a^*\,b^*\}")
    render(PAGES | {"index.md": PAGES["index.md"] + forms}, tmp_path)
    page = (tmp_path / "index.html").read_text(encoding="utf-8")
    inline, protected, block, fenced_block = re.findall(r"<math.*?</math>", page, re.DOTALL)
    assert inline == protected != block == fenced_block


def test_each_broken_link_anchor_and_formula_fails_the_build_and_is_named_with_its_line(tmp_path):
    with pytest.raises(CourseError) as caught:
        render(PAGES | {"index.md": PAGES["index.md"] + "\n\n".join(FAULTS)}, tmp_path)
    lines = [line for line in str(caught.value).splitlines() if re.match(r"index\.md:\d+: ", line)]
    assert [fault for fault, named in FAULTS.items() if not any(named in line for line in lines)] == []


def test_a_fault_that_sphinx_lets_through_fails_the_build_too(tmp_path):
    with pytest.raises(CourseError, match=r"index\.html: the link other\.html#absent leads nowhere"):
        render(PAGES | {"index.md": PAGES["index.md"] + '<a href="other.html#absent">raw</a>'}, tmp_path)


@pytest.mark.parametrize(
    ("html", "fault"),
    [
        ('<a href="../a.html#here">', None),
        ('<a href="https://example.org/#x">', None),
        ('<a href="a.html">', "the link a.html leads nowhere"),
        ('<a href="#here">', "the link #here leads nowhere"),
        ('<a href="/a.html">', "the link /a.html leads nowhere"),
        ('<script src="//example.org/x.js"></script>', "//example.org/x.js would be loaded from the network"),
        ('<img src="../a.html" alt="">', "the picture ../a.html has no alternative text"),
    ],
)
def test_the_finished_html_is_checked(tmp_path, html, fault):
    write_tree(tmp_path, {"a.html": '<p id="here">', "docs/b.html": html})
    assert faults_in(tmp_path) == ([f"docs/b.html: {fault}"] if fault else [])


def test_relinking_changes_links_and_leaves_code_alone():
    kept = "`[x](../gone.md)` [web](https://a.org/gone.md) [here](#gone) [same](a.md#b)\n```\n[x](../gone.md)\n```\n"
    text = kept + '[the `[B]`\nchapter](../gone.md#part) and [code](a.py "A title")'
    moves = {"gone.md": None, "docs/a.py": "src/a.md"}
    relinked = relink(text, "docs/page.md", lambda target: moves.get(target, target))
    assert relinked == kept + "the `[B]`\nchapter and [code](../src/a.md)"


def test_a_link_to_code_shows_the_starters_file_and_never_the_staffs(tmp_path):
    starter = write_tree(tmp_path / "starter", {"hw1_a/agents/a.py": "unsolved", "hw1_a/hw1.ipynb": "{}"})
    solved = write_tree(tmp_path / "solved", {"hw1_a/agents/a.py": "secret", "staff.py": "secret"})
    links = "[agents](agents/) [notebook](hw1.ipynb) [staff](../staff.py) [typo](agent.py)"
    pages = linked_files({"hw1_a/README.md": links}, starter, solved=solved)
    assert pages["hw1_a/README.md"] == "[agents](agents.md) [notebook](notebook.md) staff [typo](agent.py)"
    assert "(agents/a.py.md)" in pages["hw1_a/agents.md"]
    assert "unsolved" in pages["hw1_a/agents/a.py.md"]
    assert "secret" not in str(pages)


def test_the_contents_take_any_homework_with_or_without_a_chapter():
    pages = {
        "hw10_new/README.md": "# Homework 10: something new",
        "hw10_new/lab.md": "# A lab",
        "hw2_old/README.md": "# Homework 2: old",
        "hw2_old/notes.md": "# Chapter 2: Old",
        "docs/teaching.md": "# Teaching",
    }
    page = front_page(pages, ["docs/teaching.md"], for_students=False)
    assert "[Handout](hw2_old/README.md) |\n| 10. Something new | [Handout](hw10_new/README.md) |" in page
    assert "Chapter <hw2_old/notes.md>" in page
    assert "Handout <hw10_new/README.md>\nhw10_new/lab.md" in page
    assert ":caption: For instructors\n:hidden:\n\ndocs/teaching.md" in page
    with pytest.raises(CourseError, match=r"hw2_old/README\.md has no title"):
        front_page(pages | {"hw2_old/README.md": "Words"}, [], for_students=True)


def test_the_schedule_gives_due_dates_in_the_courses_time_zone(tmp_path):
    dates = 'time_zone = "Europe/Paris"\n[hw2]\ndue = 2027-02-03 23:30:00Z\n[hw3]\ndue = 2027-02-24\n'
    released = {"hw1_imitation/__init__.py": "", "hw2_policy_gradient/__init__.py": ""}
    write_tree(tmp_path, {"course.toml": dates} | released)
    page = schedule_page(tmp_path, load_settings(tmp_path / "course.toml"))
    assert "`Europe/Paris`" in page
    assert "(hw1_imitation/README.md) | No date is set |" in page
    assert "(hw2_policy_gradient/README.md) | Thursday 4 February 2027 at 00:30 |" in page
    assert "(not released yet) | Wednesday 24 February 2027 at 23:59 |" in page
    assert "hw3_" not in page
    assert "| 4." not in page


def test_the_api_page_describes_what_exercises_import_and_shows_no_body(tmp_path):
    shared = '''"""Shared things."""
class Ring:
    """Holds steps.

    Args:
        size: how many.
    """
    # The most that it holds.
    limit: int = 3
    def __init__(self, size: int) -> None: ...
    def add(self, step, *, twice=False) -> int:
        return "the body"
    def _hidden(self): ...
def unused(): ...
'''
    files = {
        "infrastructure/store/__init__.py": "from infrastructure.store.ring import (\n    Ring,\n)",
        "infrastructure/store/ring.py": shared,
        "hw1_a/__init__.py": "from infrastructure.store.ring import unused",
        "hw1_a/agent.py": "from infrastructure.store import Ring\n# BEGIN SOLUTION",
    }
    page = api_page(write_tree(tmp_path, files))
    shown = [
        "## infrastructure.store.ring",
        "Ring(size: int)",
        "- `size`: how many.",
        "The most that it holds.",
    ]
    assert [text for text in [*shown, "add(step, *, twice=False) -> int"] if text not in page] == []
    assert [text for text in ("the body", "_hidden", "unused") if text in page] == []


def test_a_notebooks_page_has_its_outputs_in_order_and_no_warnings():
    figure = {"image/png": base64.b64encode(PICTURE).decode(), "text/plain": "return against steps"}
    outputs = [
        new_output("stream", text="\x1b[32mPASS\x1b[0m ```\n"),
        new_output("stream", name="stderr", text="/home/staff: a warning"),
        new_output("display_data", figure),
    ]
    cells = [new_markdown_cell("# Homework 1: a\n## 2. Curves"), new_code_cell("draw()", outputs=outputs)]
    hidden = [new_code_cell("import google.colab"), new_raw_cell("raw")]
    pages = notebooks.as_pages(new_notebook(cells=cells + hidden), "hw1_a")
    assert pages.pop("hw1_a/notebook.md").endswith(
        "draw()\n```\n\n````{code-block} text\n:class: output\n\nPASS ```\n````\n\n"
        "![A figure of the section “Curves”. return against steps](figures/hw1_a_1.png)\n"
    )
    assert pages == {"hw1_a/figures/hw1_a_1.png": PICTURE}


def notebook_of(path, *sources):
    path.parent.mkdir(exist_ok=True)
    nbformat.write(new_notebook(cells=list(map(new_code_cell, sources))), path)
    return path


@pytest.mark.slow
def test_a_students_notebook_runs_and_draws_as_far_as_the_first_unsolved_exercise(tmp_path, monkeypatch):
    monkeypatch.setenv("MPLBACKEND", "Agg")
    drawing = "import matplotlib.pyplot as plt\nprint(1 * 111)\nplt.plot([1, 2])\nplt.show()"
    unsolved = "class Unsolved(Exception): ...\nprint(2 * 111)\nraise Unsolved"
    path = notebook_of(tmp_path / "hw1.ipynb", drawing, unsolved, "print(3 * 111)")
    page = notebooks.as_pages(notebooks.run_unsolved(path), "hw1_a")["hw1_a/notebook.md"]
    assert page.index("\n111\n") < page.index("hw1_a_1.png") < page.index(notebooks.STOPPED)
    assert page.index(notebooks.STOPPED) < page.index("raise Unsolved")
    assert "222" not in page
    assert "333" not in page


@pytest.mark.full
def test_a_solved_notebook_is_run_again_only_when_it_changes_and_a_crash_fails_the_build(
    tmp_path, monkeypatch
):
    monkeypatch.setattr(notebooks, "CACHE", tmp_path / "cache")
    path = notebook_of(tmp_path / "hw1_imitation/hw1.ipynb", "import uuid; print(uuid.uuid4())")
    assert notebooks.run_solved(path).cells[0].outputs == notebooks.run_solved(path).cells[0].outputs != []
    for run in (notebooks.run_solved, notebooks.run_unsolved):
        with pytest.raises(CourseError, match=r"(?s)hw1\.ipynb failed.*ZeroDivisionError"):
            run(notebook_of(path, "1 / 0"))


@pytest.mark.full
def test_a_notebook_whose_kernel_dies_is_named(tmp_path):
    with pytest.raises(CourseError, match=r"hw1\.ipynb did not finish\.\nKernel died"):
        notebooks.run_unsolved(notebook_of(tmp_path / "hw1.ipynb", "import os; os._exit(1)"))


def test_a_folder_that_is_not_an_earlier_site_is_left_alone(tmp_path):
    write_tree(tmp_path, {"thesis.txt": "mine"})
    with pytest.raises(CourseError, match="neither empty nor an earlier build"):
        build_book(tmp_path, load_settings(), Options(for_students=True))
    assert [path.name for path in tmp_path.iterdir()] == ["thesis.txt"]


@pytest.mark.parametrize("added", [".git/HEAD", "CNAME", "hw1_a/slides.pdf"])
def test_what_was_added_to_an_earlier_site_is_not_deleted(tmp_path, added):
    site = dict.fromkeys([".DS_Store", ".buildinfo", "_static/book.css", "_images/a.png", "api.html"], "")
    write_tree(tmp_path, site | {added: "mine"})
    with pytest.raises(CourseError, match=f"holds {added}, which a build would delete"):
        build_book(tmp_path, load_settings(), Options(for_students=True))
    assert (tmp_path / added).read_text(encoding="utf-8") == "mine"
