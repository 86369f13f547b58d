"""Builds the students' tree. Files are listed in, not filtered out, so a stray file is never shipped."""

import dataclasses
import json
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from autograder import quiz
from autograder.labs import SCRATCH, Lab, lab_path, load_labs
from autograder.references import Reference, load_references, path_of
from autograder.release import FORMAT, ORIGINALS, PROJECT, RELEASE, Originals, Scheme, as_text, digest_of
from autograder.staff.challenges import challenge_files, recorded_challenge, tuned_texts
from autograder.staff.exercise_table import with_exercise_table
from autograder.staff.faults import Pool, hunt_files, pool_of
from autograder.staff.grading.settings import Settings, load_settings
from autograder.staff.homework_parts import begun_homeworks, require_parts
from autograder.staff.leaks import find_leaks
from autograder.staff.links import relink
from autograder.staff.markers import Block, all_blocks, find_blocks, homework_folders, python_files
from autograder.staff.notebooks import build_notebook
from autograder.staff.planting import is_scripts_own, planted_faults, spoilers, write_key
from autograder.staff.programs import program_secrets, scratch_files, stub_of
from autograder.staff.record import reference_text
from autograder.staff.recorded_texts import recorded_text
from autograder.staff.scheme import as_counted, scheme_for, with_terms
from autograder.staff.variants import all_edits, edited_text
from autograder.updating.reading import read_release
from infrastructure import writeup
from infrastructure.commands.hunt import BAND as HUNT_BAND
from infrastructure.errors import ROOT, CourseError
from infrastructure.exercises import homework_of
from infrastructure.experts import FOLDER as EXPERTS
from infrastructure.experts import expert_names
from infrastructure.files import read_text, write_json
from infrastructure.tracking import bands

TEMPLATES = Path(__file__).with_name("templates")
AT_THE_ROOT = ("LICENSE", "requirements.txt", ".gitignore", "install.py")
PAGES = (
    "docs/install.md",
    "docs/environments.md",
    "docs/observations.md",
    "docs/students.md",
    "docs/running.md",
    "docs/checks.md",
    "docs/debugging.md",
    "docs/datasets.md",
    "docs/results.md",
    "docs/formats.md",
    "docs/projects.md",
)
IMPORT = re.compile(r"^(from infrastructure\.exercises import )(?!.*\bUnsolved\b)", re.MULTILINE)

Files = Iterator[tuple[str, bytes | str]]


def build_starter(
    out: Path, homeworks: Sequence[int] = (), solutions: Sequence[int] = (), settings: Settings | None = None
) -> str:
    """Build and prove the starter in a scratch folder, and only then move it to `out`. Returns a summary.

    With no homeworks or solutions named, those that the settings release are taken.
    """
    settings = settings or load_settings()
    if not homeworks:
        homeworks, solutions = settings.release.homeworks, solutions or settings.release.solutions
    require_parts([*(homeworks or begun_homeworks()), *solutions], needed=["handout", "presets", "probes"])
    folders, blocks = homework_folders(), all_blocks()
    included = with_imports([*(homeworks or folders), *solutions])
    ids = [name for name in blocks if homework_of(name) in included]
    pools = [pool_of(number) for number in hunt_files() if number in included]
    recorded = {name for name in (*load_references(), *load_labs()) if homework_of(name) in included}
    labs = [pool.id for pool in pools]
    labs += [recorded_challenge(number).id for number in challenge_files() if number in included]
    labs += [f"hw{number}.{SCRATCH}" for number in scratch_files() if number in included]
    if stale := {*ids, *labs} ^ recorded:
        raise CourseError(
            f"The reference of {min(stale)} is missing or stale. Run: python -m autograder record"
        )

    try:
        if out.exists() and (not out.is_dir() or any(out.iterdir())):
            raise CourseError(
                f"{out} is not empty. Choose a new folder, so that nothing in it is lost or shipped."
            )
        out.resolve().parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=out.resolve().parent, prefix=".starter-") as scratch:
            tree = Path(scratch, "tree")
            for name, contents in _without_dead_links(starter_files(included, solutions, settings), included):
                (tree / name).parent.mkdir(parents=True, exist_ok=True)
                (tree / name).write_bytes(contents.encode("utf-8") if isinstance(contents, str) else contents)
            _prove_unsolved(tree, included, [*ids, *labs])
            leaks = find_leaks(tree, hidden_texts(pools), allowed="released")
            if leaks := [line for line in leaks if not is_scripts_own(line, pools)]:
                raise CourseError("\n".join(["No starter was written, because it would leak:", *leaks]))
            write_json(tree / ORIGINALS, Originals.of(read_release(tree)).to_json())
            _move(tree, out)
    except OSError as error:
        raise CourseError(f"Cannot write the starter to {out}: {error.strerror}.") from error
    outside = " outside released/" if solutions else ""
    keys = [write_key(pool, planted_faults(pool, settings), settings) for pool in pools]
    planted = f" Each bug hunt has its faults, and your keys to them are in {keys[0].parent}." if keys else ""
    return (
        f"Wrote homework {', '.join(map(str, included))} to {out}. "
        f"All {len(ids)} exercises are todo, and no solution was found{outside}.{planted}"
    )


def _move(tree: Path, out: Path) -> None:
    if out.suffix.lower() == ".zip" and not out.is_dir():
        Path(shutil.make_archive(str(tree), "zip", tree)).rename(out)
        return
    out.mkdir(exist_ok=True)
    for entry in tree.iterdir():
        entry.rename(out / entry.name)


def _without_dead_links(files: Files, included: Sequence[int]) -> Files:
    """A link into a folder that this release leaves out becomes plain text, until a later release brings it."""

    def destination(target: str) -> str | None:
        if target.partition("/")[0] == PROJECT and not has_project(included):
            return None
        return None if re.match(r"hw\d+_\w", target) and homework_of(target) not in included else target

    for name, contents in files:
        if name.endswith(".md"):
            contents = relink(contents if isinstance(contents, str) else as_text(contents), name, destination)
        yield name, contents


def with_imports(homeworks: Iterable[int]) -> list[int]:
    """These homeworks, and every one that they import, directly or not."""
    folders = homework_folders()
    found, waiting = set(), list(homeworks)
    while waiting:
        if (number := waiting.pop()) in found:
            continue
        found.add(number)
        for path in [*python_files(folders[number]), *python_files(ROOT / f"autograder/checks/hw{number}")]:
            imports = re.findall(
                r"^\s*(?:from|import) (?:autograder\.checks\.)?hw(\d+)", read_text(path), re.MULTILINE
            )
            waiting += map(int, imports)
    return sorted(found)


def has_project(included: Sequence[int]) -> bool:
    """The project's template is handed out as soon as every homework that it imports is."""
    sources = "\n".join(map(read_text, python_files(ROOT / PROJECT)))
    imported = re.findall(r"^\s*(?:from|import) hw(\d+)", sources, re.MULTILINE)
    return bool(sources) and set(map(int, imported)) <= set(included)


def unsolved(source: str, file: str) -> str:
    """A file with each solution replaced by a `raise`."""
    blocks = find_blocks(source, file)
    for block in reversed(blocks):
        source = block.replaced(f'raise Unsolved("{block.id}")', source)
    return IMPORT.sub(r"\1Unsolved, ", source) if blocks else source


def hidden_texts(pools: Sequence[Pool]) -> dict[str, str]:
    """What no starter and no book may hold: solutions, these hunts' faults, correct programs and tuned settings."""
    labs = spoilers(pools) | program_secrets(scratch_files()) | tuned_texts(challenge_files())
    return secrets(all_blocks().values()) | labs


def secrets(blocks: Iterable[Block]) -> dict[str, str]:
    """All the code that students must not receive, by what it is."""
    found = {}
    for block in blocks:
        found[f"the solution of {block.id}"] = block.code
        if (recorded := recorded_text(block).code) != block.code:
            found[f"the recorded text of {block.id}"] = recorded
        for label, edit in all_edits(block.id):
            found[f"the code of {block.id}'s {label}"] = edited_text(block, edit)
    return found


def starter_files(included: Sequence[int], solutions: Sequence[int], settings: Settings) -> Files:
    folders = homework_folders()
    schemes = {number: scheme_for(number, settings) for number in included}
    links = "\n".join(_listed(folders[number], own) for number, own in schemes.items())
    yield "README.md", read_text(TEMPLATES / "README.md").replace("{homeworks}", links)
    yield "pytest.ini", "[pytest]\npythonpath = .\naddopts = -p autograder.pytest_plugin\n"
    stored = {f"hw{number}": dataclasses.asdict(own) for number, own in schemes.items()}
    release = {"format": FORMAT, "homeworks": included, "solutions": sorted(solutions), "schemes": stored}
    yield RELEASE, json.dumps(release, indent=2) + "\n"
    yield ".devcontainer/devcontainer.json", read_text(TEMPLATES / "starter/devcontainer.json")
    workflow = read_text(TEMPLATES / "starter/checks.yml")
    yield ".github/workflows/checks.yml", workflow.replace("{homeworks}", json.dumps(included))
    shared = [ROOT / name for name in (*AT_THE_ROOT, *PAGES)]
    shared += [ROOT / "docs/foundations.md", *ROOT.glob("docs/figures/notes_*.png")]
    shared += [*ROOT.glob("docs/figures/debugging_*.png"), ROOT / "docs/figures/results.png"]
    shared += ROOT.glob("docs/project/*.md")  # The brief and its like, once staff have put them there.
    if has_project(included):
        shared += [*python_files(ROOT / PROJECT), ROOT / PROJECT / "README.md", ROOT / PROJECT / writeup.FILE]
    shared += python_files(ROOT / "infrastructure")
    shared.append(ROOT / "infrastructure/README.md")
    shared += [EXPERTS / f"{name}.{kind}" for name in expert_names() for kind in ("json", "safetensors")]
    for package in ("", "checks", "diagnoses", "doctor", "scratch", "tracing", "updating"):
        shared += (ROOT / "autograder" / package).glob("*.py")
    references = load_references().values()
    for number in included:
        shared += python_files(ROOT / f"autograder/checks/hw{number}")
        shared += (ROOT / f"autograder/references/hw{number}").glob("*.trace")
        shared += [
            *folders[number].glob(bands.FILE),
            *folders[number].glob(quiz.FILE),
            *folders[number].glob("notes.md"),
            *folders[number].glob("checkpoints/*.safetensors"),
            *folders[number].glob("figures/*.png"),
            *folders[number].glob("figures/*.gif"),
        ]
        own = [reference for reference in references if reference.homework == number]
        if number in hunt_files():
            pool = pool_of(number)
            yield pool.file, (script := pool.planted(planted_faults(pool, settings)))
            own.append(
                dataclasses.replace(load_labs()[pool.id], handed_out=digest_of(pool.file, script.encode()))
            )
            shared += folders[number].glob(HUNT_BAND)
        if file := scratch_files().get(number):
            yield file, (stub := stub_of(number))
            lab = load_labs()[f"hw{number}.{SCRATCH}"]
            own.append(dataclasses.replace(lab, handed_out=digest_of(file, stub.encode())))
        if file := challenge_files().get(number):
            handed_out = digest_of(file, (ROOT / file).read_bytes())
            own.append(dataclasses.replace(recorded_challenge(number), handed_out=handed_out))
        yield from _terms(folders[number], number, own, settings)
        yield from _homework_code(folders[number], number, is_released=number in solutions)
    for path in shared:
        if not path.is_file():
            raise CourseError(f"The starter needs {path}, which is missing.")
        yield path.relative_to(ROOT).as_posix(), path.read_bytes()


def _listed(folder: Path, scheme: Scheme) -> str:
    """A homework's line in the README."""
    title = read_text(folder / "README.md").partition("\n")[0].lstrip("# ")
    chapter = f"[chapter]({folder.name}/notes.md), " if (folder / "notes.md").exists() else ""
    due = f", due on {scheme.due_date}" if scheme.due else ""
    return f"- {title} ({chapter}[handout]({folder.name}/README.md)){due}"


def _terms(folder: Path, number: int, own: Sequence[Reference], settings: Settings) -> Files:
    """The references and the handout, with the staff's points, and the page for the written answers."""
    references = [as_counted(reference, settings.homework(number)) for reference in own]
    for reference in references:
        path = lab_path(reference.id) if isinstance(reference, Lab) else path_of(reference.id)
        yield path.relative_to(ROOT).as_posix(), reference_text(reference)
    handout = read_text(folder / "README.md")
    handout = with_terms(with_exercise_table(handout, number, references), number, settings, references)
    yield f"{folder.name}/README.md", handout
    questions = writeup.questions_in(handout)
    questions = writeup.among(questions, settings.homework(number).written) or questions
    yield f"{folder.name}/{writeup.FILE}", writeup.blank_writeup(number, questions)


def _homework_code(folder: Path, number: int, *, is_released: bool) -> Files:
    for path in python_files(folder):
        name = path.relative_to(ROOT).as_posix()
        if name in (hunt_files().get(number), scratch_files().get(number)):  # Not even as a solution.
            continue
        if path == folder / f"hw{number}.py":
            yield name.replace(".py", ".ipynb"), build_notebook(path)
            continue
        source = read_text(path)
        yield name, (stripped := unsolved(source, name))
        if is_released and stripped != source:
            yield f"released/{name}", source


def _prove_unsolved(tree: Path, included: Sequence[int], ids: Sequence[str]) -> None:
    """In a fresh process: everything imports, and each exercise raises its own `Unsolved` when it is run."""
    packages = [homework_folders()[number].name for number in included]
    process = subprocess.run(
        [sys.executable, "-B", "-c", read_text(TEMPLATES / "proof.py"), *packages],
        cwd=tree,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
    )
    if process.returncode:
        raise CourseError(f"No starter was written, because it does not run:\n{process.stderr.strip()}")
    statuses = json.loads(process.stdout.splitlines()[-1])
    if wrong := [f"{name} is {statuses.get(name)}" for name in ids if statuses.get(name) != "todo"]:
        raise CourseError(f"No starter was written, because every exercise must be todo: {', '.join(wrong)}.")
