"""Both editions of the site, built whole, and read in a browser where there is one."""

import shutil

import pytest

from autograder.staff.book import building, notebooks
from autograder.staff.book.building import Options, build_book
from autograder.staff.book.pages import fenced
from autograder.staff.grading.settings import load_settings
from autograder.staff.markers import all_blocks
from autograder.staff.starter import build_starter
from infrastructure.errors import ROOT, CourseError
from infrastructure.homeworks import homework_folders
from tests.conftest import python

pytestmark = [pytest.mark.full, pytest.mark.filterwarnings("ignore::PendingDeprecationWarning:myst_parser")]


def text_of(path):
    return path.read_text(encoding="utf-8")


@pytest.fixture(scope="module")
def settings(tmp_path_factory):
    path = tmp_path_factory.mktemp("term") / "course.toml"
    path.write_text(
        "[release]\nhomeworks = [1]\nsolutions = [1]\n[hw2]\ndue = 2027-02-03\n", encoding="utf-8"
    )
    return path


@pytest.fixture(scope="module")
def students(settings):
    out = settings.with_name("my sïte")
    built = python("-m", "autograder.staff.book", "--students", "--settings", settings, "--out", out)
    assert built.returncode == 0, built.stdout
    return out


@pytest.fixture(scope="module")
def staff(tmp_path_factory):
    folder = tmp_path_factory.mktemp("staff")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("NOTEBOOK_SCALE", "0.02")
        patch.setattr(notebooks, "CACHE", folder / "notebooks")
        build_book(folder / "book", load_settings(), Options(for_students=False))
    return folder / "book"


def test_the_students_edition_has_only_what_is_released(students):
    assert [path.name for path in students.glob("hw*")] == ["hw1_imitation"]
    assert not [
        name for name in ("released", "docs/teaching.html", "docs/book.html") if (students / name).exists()
    ]
    assert "subject of chapter 2." in " ".join(text_of(students / "hw1_imitation/notes.html").split())
    assert "3 February 2027" in text_of(students / "schedule.html")
    assert "Unsolved" in text_of(students / "hw1_imitation/agents/losses.py.html")
    before, after = text_of(students / "hw1_imitation/notebook.html").split("the cells need your code")
    assert "<img" in before
    assert "<img" not in after
    assert "PASS" not in before + after


def test_a_leak_leaves_the_earlier_site_as_it_was(students, settings, monkeypatch):
    leak = "# API\n\n" + fenced(all_blocks()["hw2.gae"].code, "python")
    monkeypatch.setattr(building, "api_page", lambda _: leak)
    before = text_of(students / "api.html")
    with pytest.raises(CourseError, match=r"api\.html holds the solution of hw2\.gae"):
        build_book(students, load_settings(settings), Options(for_students=True, run_notebooks=False))
    assert text_of(students / "api.html") == before
    assert not list(students.parent.glob(".book-*"))


def test_the_staffs_edition_has_every_page_and_every_notebook_run(staff):
    sources = [*ROOT.glob("docs/*.md"), *ROOT.glob("hw*/notes.md"), *ROOT.glob("[hi]*/README.md")]
    assert [
        path for path in sources if not (staff / path.relative_to(ROOT)).with_suffix(".html").exists()
    ] == []
    for folder in homework_folders().values():
        page = text_of(staff / folder.name / "notebook.html")
        assert "PASS" in page
        assert page.count("<img") >= 5
        assert str(ROOT) not in page


def test_on_a_phone_with_no_network_every_page_fits_and_search_works(staff):
    playwright = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium")
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=chromium)
        page = browser.new_page(viewport={"width": 360, "height": 740}, offline=True, color_scheme="dark")
        problems = []
        page.on("pageerror", lambda error: problems.append(str(error)))
        page.on("requestfailed", lambda request: problems.append(request.url))
        for path in staff.rglob("*.html"):
            if not path.name.endswith(".py.html"):
                page.goto(path.as_uri())
                page.evaluate("document.querySelectorAll('details').forEach(answer => answer.open = true)")
                if (
                    page.evaluate("document.fonts.ready.then(() => document.documentElement.scrollWidth)")
                    > 360
                ):
                    problems.append(f"{path} is too wide")
        page.goto((staff / "search.html").as_uri() + "?q=Pinsker")
        page.get_by_role("main").get_by_role("link", name="Chapter 0").click()
        page.wait_for_url("**/foundations.html*")
        assert (
            page.evaluate("document.fonts.load('1em \"STIX Two Math Book\"').then(fonts => fonts.length)")
            == 1
        )
    assert problems == []


def test_an_update_delivers_new_chapters_and_restores_the_links_to_them(tmp_path):
    mine, chapter = tmp_path / "mine", "hw1_imitation/notes.md"
    build_starter(mine, [1])
    assert "hw2_policy_gradient" not in text_of(mine / chapter)
    build_starter(tmp_path / "new.zip", [1, 2])
    updated = python("-m", "autograder", "update", tmp_path / "new.zip", cwd=mine)
    assert updated.returncode == 0, updated.stdout
    for path in [*ROOT.glob("hw[12]_*/figures/notes_*"), *ROOT.glob("docs/figures/notes_*")]:
        assert (mine / path.relative_to(ROOT)).read_bytes() == path.read_bytes()
    assert "](../hw2_policy_gradient/notes.md)" in text_of(mine / chapter)
    assert text_of(mine / "hw2_policy_gradient/notes.md").startswith("# Chapter 2")
