"""`submit --project`: packs a project, so that staff can read it, and run it in a starter of their own."""

from pathlib import Path

from autograder.packing import changed_course_files
from autograder.release import PROJECT, Originals, digest_of
from autograder.submission_zip import require_zip_name, write_zip
from infrastructure import writeup
from infrastructure.errors import ROOT
from infrastructure.files import read_text
from infrastructure.homeworks import folder_of, script_of
from infrastructure.tracking import markup
from infrastructure.tracking.own_files import MOST_DATA_MB, beside_the_course, files_in, without_large_data
from infrastructure.tracking.run_folder import RUNS, RunRecord, saved_runs


def submit_project(named: str = "", out: Path | None = None) -> str:
    """Write the zip, whatever is missing. It runs none of the project's code."""
    out = out or Path("project-submission.zip")
    require_zip_name(out)
    folder, originals = _folder(named), Originals.load(ROOT)
    place = folder.relative_to(ROOT) if folder.is_relative_to(ROOT) else Path(PROJECT)
    pictures, lost_pictures = _pictures(folder)
    inside = [path for path in pictures if path.is_relative_to(folder)]
    own, left_out = without_large_data([*{*files_in(folder), *inside}])
    changed = [
        *{*changed_course_files(originals), *_own_files_beside(folder, originals), *pictures} - {*inside}
    ]
    shared, also_left_out = without_large_data(changed)
    files = {path.relative_to(ROOT).as_posix(): path for path in shared}
    files |= {(place / path.relative_to(folder)).as_posix(): path for path in own}
    runs = _runs(folder, place)
    last_line = write_zip(out, files | runs, {"project": place.as_posix()})

    missing = _missing_writeup(folder, originals)
    missing += [
        f"The write-up shows {name[:100]}, which is not a picture in this folder." for name in lost_pictures
    ]
    if not runs:
        missing.append(f"There is no run of this project in {RUNS}/, here or beside it.")
    for names in filter(None, [left_out, also_left_out]):
        missing.append(
            f"{names}: left out, beyond {MOST_DATA_MB} MB of data. Say in the write-up where it is."
        )
    count = sum(name.endswith("/run.json") for name in runs)
    lines = [
        f"Packed {len(own)} files of {folder}, {len(shared)} that you changed or added in the course, "
        f"and the records of {count} runs."
    ]
    lines += ["", "Missing:", *(f"  {item}" for item in missing)] if missing else []
    return "\n".join([*lines, "", last_line])


def _folder(named: str) -> Path:
    if named:
        return folder_of(str(Path(named).resolve()) if Path(named).is_dir() else named)
    is_inside = Path("presets.py").exists() and not any(Path().glob("run_hw*.py"))
    return Path.cwd().resolve() if is_inside else folder_of(str(ROOT / PROJECT))


def _own_files_beside(folder: Path, originals: Originals) -> list[Path]:
    """What the student added in the course's root, but for other projects."""
    places = [path for path in beside_the_course() if path != folder and not (path / "presets.py").exists()]
    files = (path for place in places for path in files_in(place) if not path.is_relative_to(folder))
    return [path for path in files if path.relative_to(ROOT).as_posix() not in originals.digests]


def _pictures(folder: Path) -> tuple[list[Path], list[str]]:
    """The write-up's pictures, which may lie under `runs/`, and the names of those that cannot be packed."""
    written = folder / writeup.FILE
    text = writeup.COMMENT.sub("", read_text(written)) if written.exists() else ""
    found, lost = [], []
    for name in markup.pictures_named_in(text):
        path = markup.find_picture(folder, name)
        if path and any(map(path.resolve().is_relative_to, (folder, ROOT))):
            found.append(path.resolve())
        else:
            lost.append(name)
    return found, lost


def _runs(folder: Path, place: Path) -> dict[str, Path]:
    """Every project run's record and metrics, and the weights of each preset's best. Its own settings rank first."""
    runs = [(run, record) for run, record in saved_runs(folder) if _is_of(folder, record)]
    ranked = sorted(
        (own for own in runs if own[1].eval_return is not None),
        key=lambda own: (not own[1].changed, own[1].eval_return),
    )
    best = {record.preset: run for run, record in ranked}.values()
    files: dict[str, Path] = {}
    for run, _ in runs:
        root = next(above for above in (folder, folder.parent, Path.cwd()) if _holds(above, run.path))
        name = (place if root == folder else Path()) / RUNS / run.path.relative_to((root / RUNS).resolve())
        for file in (run.record, run.metrics, *[run.weights] * (run in best)):
            files |= {(name / file.name).as_posix(): file} if file.exists() else {}
    return files


def _holds(folder: Path, run: Path) -> bool:
    return run.is_relative_to((folder / RUNS).resolve())


def _is_of(folder: Path, record: RunRecord) -> bool:
    return not record.own_code.keys().isdisjoint({"presets", f"{folder.name}.presets"})


def _missing_writeup(folder: Path, originals: Originals) -> list[str]:
    written, report = folder / writeup.FILE, folder / writeup.REPORT
    template = originals.digests.get(f"{PROJECT}/{writeup.FILE}")
    missing, command = [], f"{script_of(str(folder))} --report"
    if not written.exists() or digest_of(writeup.FILE, written.read_bytes()) == template:
        missing.append(f"You have written nothing in {written}.")
    if not report.exists():
        return [*missing, f"There is no report. Make it: {command}"]
    sources = (
        path for path in files_in(folder) if path.suffix == ".py" and not path.name.startswith("test_")
    )
    made = report.stat().st_mtime
    if newer := [path.name for path in (written, *sources) if path.exists() and path.stat().st_mtime > made]:
        missing.append(f"The report is older than {', '.join(newer)}. Make it again: {command}")
    return missing
