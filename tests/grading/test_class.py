"""`python -m autograder grade`, from a download to the files that go back."""

import dataclasses
import json

import numpy as np
import pytest

from autograder.staff.grading.code.assembly import Program
from autograder.staff.grading.intake.archives import on_disk
from autograder.staff.grading.intake.placing import place
from autograder.staff.grading.intake.runs import SubmittedCode, find_runs
from autograder.staff.grading.marking.experiments import mark_experiment
from autograder.staff.grading.marking.fingerprints import written_code
from autograder.staff.grading.marking.worker import Marker
from autograder.staff.grading.output.folder import OutputFolder
from autograder.staff.grading.similarity import similar_pairs
from autograder.staff.leaks import find_leaks
from autograder.staff.starter import secrets
from autograder.staff.variants import edited_code, staff_file
from benchmarks.made_up_class import blocks, core, renamed, zipped
from hw2_policy_gradient.presets import PRESETS
from infrastructure.errors import ROOT
from infrastructure.processes.executors import WorkerDied
from infrastructure.tracking.experiment import Experiment, run_experiment
from tests.conftest import python
from tests.grading.conftest import as_files, homework, results, rows_of, scores, write_tree
from tests.grading.test_platforms import INDEX

SIX = zipped(homework("pg_loss"))
TEN = zipped(homework("pg_loss", "normalize"))
STORED_RUN = ROOT / "tests/stored/run-format-1"


@pytest.fixture
def marked(monkeypatch):
    """The work that has been marked so far."""
    seen, mark = [], Marker.mark
    monkeypatch.setattr(Marker, "mark", lambda self, work: seen.append(work) or mark(self, work))
    return seen


def test_a_class_with_bad_submissions_gets_a_row_each_and_safe_files(grade, tmp_path):
    wrong = homework(
        pg_loss="print('<script>')\nreturn (log_probs * advantages.detach()).mean()", a2c_update="1 / 0"
    )
    files = {
        "李明.zip": TEN,
        "=1+1 & <b>.zip": zipped(wrong),
        "bad.zip": b"?",
        "out.zip": zipped({"../a": ""}),
    }
    write_tree(tmp_path / "class", files | {"packed.rar": b"Rar!"})
    (tmp_path / "class/empty").mkdir()
    rows = grade()
    assert scores(rows) == {
        "'=1+1 & <b>": "0",
        "bad": "0",
        "empty": "0",
        "out": "0",
        "packed": "0",
        "李明": "10",
    }
    assert [rows["李明"][name] for name in ("max_score", "hw2.pg_loss", "hw2.gae")] == ["100", "6", "0"]
    for student, cause in {
        "bad": "damaged",
        "out": "leads out",
        "empty": "is missing",
        "packed": "Only zip",
    }.items():
        assert cause in rows[student]["note"]
        assert cause in results(tmp_path, student)["output"]

    page = (tmp_path / "out/students/=1+1 & _b_/feedback.html").read_text(encoding="utf-8")
    report = (tmp_path / "out/report.html").read_text(encoding="utf-8")
    (mistake,) = filter(
        None, (test["extra_data"]["mistake"] for test in results(tmp_path, "=1+1 & _b_")["tests"])
    )
    for text in (page, report):
        assert f" {mistake}<" in text or f"({mistake})" in text
        assert "&lt;script&gt;" in text
        assert "<script>" not in text
        assert "&amp; &lt;b&gt;" in text
    assert (
        find_leaks(tmp_path / "out/students", secrets([blocks()["hw2.gae"], blocks()["hw2.ppo_update"]]))
        == []
    )


def test_a_regrade_redoes_only_what_changed_and_gives_the_same_files(grade, marked, tmp_path):
    write_tree(tmp_path / "class", {"ana.zip": SIX, "ben.zip": SIX, "gone.zip": b""})
    grade()
    before = {path: path.read_bytes() for path in (tmp_path / "out").rglob("*") if path.is_file()}
    grade("--fresh")
    assert {path: path.read_bytes() for path in before} == before
    marked.clear()
    (tmp_path / "class/gone.zip").unlink()
    write_tree(
        tmp_path, {"class/ben.zip": TEN, "course.toml": "[hw2]\npoints = { pg_loss = 0.1, normalize = 0.2 }"}
    )
    assert scores(grade()) == {"ana": "0.1", "ben": "0.3"}
    assert (len(marked), results(tmp_path, "ben")["score"]) == (1, 0.3)
    assert not (tmp_path / "out/students/gone").exists()


def test_a_stopped_run_goes_on_and_a_dead_worker_costs_nobody(grade, marked, tmp_path, monkeypatch):
    write_tree(tmp_path / "class", {f"{number}.zip": SIX for number in range(4)})
    mark, faults = Marker.mark, [WorkerDied("died"), None, None, *[KeyboardInterrupt()] * 3]

    def failing(self, work):
        if faults and (fault := faults.pop(0)):
            raise fault
        return mark(self, work)

    monkeypatch.setattr(Marker, "mark", failing)
    grade("--workers", 1, status=130)
    saved = len(list((tmp_path / "out/state/marks").iterdir()))
    faults.clear()
    marked.clear()
    assert set(scores(grade()).values()) == {"6"}
    assert 0 < saved == 4 - len(marked)


def test_late_days_extensions_and_marks_survive_a_regrade(grade, marked, tmp_path):
    settings = """
        time_zone = "America/Los_Angeles"
        late = { free_days = 1, percent_per_day = 10 }
        hw2 = { due = 2026-01-31 12:00:00, written = { Q1 = 2 } }
    """
    sheet = (
        "student;Q1;extension;gae;score;feedback\n12;1,5;1;3;;See me.\nBEN@example.edu;;;;50;\nnobody;1;;;;\n"
    )
    files = {"submission_metadata.yml": INDEX, "submission_1/a.zip": TEN, "submission_2/a.zip": SIX}
    write_tree(tmp_path, {"course.toml": settings, "export.zip": zipped(files), "marks.csv": sheet})
    rows = grade("--adjustments", tmp_path / "marks.csv", path="export.zip")
    assert scores(rows) == {"Ana Rivera": "13.05", "李明": "13.05", "Ben": "50"}
    assert (rows["李明"]["days_late"], rows["李明"]["max_score"], len(marked)) == ("2", "102", 2)
    assert "marks.csv, line 4 was not used" in grade.printed
    own = results(tmp_path, "Ana Rivera")
    assert sum(test["score"] for test in own["tests"]) == pytest.approx(own["score"])
    assert "See me." in own["output"]
    (tmp_path / "marks.csv").unlink()
    assert grade(path="export.zip") == rows

    earlier = json.loads((tmp_path / "out/scores.json").read_text(encoding="utf-8")) | {"homework": 1}
    write_tree(tmp_path, {"one/scores.json": json.dumps(earlier)})
    assert scores(grade("--earlier", tmp_path / "one", path="export.zip"))["李明"] == "11.6"


CANVAS = """Student;ID;SIS User ID;SIS Login ID;Section;Homework 20 (1);Homework 2 (7731);Current Score
;;;;;Manual Posting;;
    Points Possible;;;;;10,00;50,00;(read only)
Rivera, Ana;5012;;;A;1,00;;5
Rivera, Ana;5013;;;A;1,00;;5
Okafor, Ben;5014;;;A;1,00;7,00;5
Li, Ming;5015;;;A;;EX;5
Partner, Pat;5016;;;A;;;5
"""


def test_canvass_gradebook_is_filled_in(grade, tmp_path):
    files = {"riveraana_5012_1_a.zip": SIX, "riveraana_LATE_5013_2_a.zip": TEN, "liming_5015_3_a.zip": b""}
    settings = "[hw2]\ndue = 2026-02-03\npoints = { pg_loss = 7, gae = 11 }"
    group = "student,submission\n5016,5013\n"
    write_tree(tmp_path, {"a.zip": zipped(files), "c.csv": CANVAS, "course.toml": settings, "g.csv": group})
    grade("--canvas", tmp_path / "c.csv", path="a.zip", status=1)
    assert "has 50,00 points, but here it has 100" in grade.printed
    assert not (tmp_path / "out").exists()
    rows = grade(
        "--canvas", tmp_path / "c.csv", "--rescale", "--adjustments", tmp_path / "g.csv", path="a.zip"
    )
    assert "marked late" in rows["riveraana (5013)"]["note"]
    assert (tmp_path / "out/canvas.csv").read_text(encoding="utf-8").splitlines() == [
        "Student;ID;SIS User ID;SIS Login ID;Section;Homework 2 (7731)",
        "    Points Possible;;;;;50,00",
        "Rivera, Ana;5012;;;A;3,5",
        "Rivera, Ana;5013;;;A;5,5",
        "Partner, Pat;5016;;;A;5,5",
    ]


MOODLE = """\
Identifier,Full name,Email address,Group,Grade,Maximum grade,Last modified (submission),Online text,Feedback comments
Participant 7,Ana Rivera,ana@example.edu,,,100.00,"Tuesday, February 3, 2026, 9:15 AM",=1+1,
Participant 8,Ben,ben@example.edu,Team Red,,100.00,-,,Well argued.
Participant 9,Cy,cy@example.edu,Team Red,,100.00,-,,
Participant 88,Di,di@example.edu,,4.00,100.00,-,,
"""


def test_moodles_worksheet_is_filled_in_for_each_member_of_a_team(grade, tmp_path):
    files = {"Ana Rivera_7_assignsubmission_file/a.zip": TEN, "Team Red_88_assignsubmission_file/a.zip": SIX}
    settings = "late = { percent_per_day = 50 }\nhw2 = { due = 2026-02-02 }"
    write_tree(tmp_path, {"a.zip": zipped(files), "m.csv": MOODLE, "course.toml": settings})
    assert scores(grade("--moodle", tmp_path / "m.csv", path="a.zip")) == {
        "Ana Rivera": "5",
        "Ben": "6",
        "Cy": "6",
    }
    filled, given = rows_of(tmp_path / "out/moodle.csv"), rows_of(tmp_path / "m.csv")
    assert [row["Grade"] for row in filled] == ["5", "6", "6", "4.00"]
    assert [row["Feedback comments"][:8] for row in filled] == ["5 of 100", "Well arg", "6 of 100", ""]
    assert (filled[0]["Online text"], filled[3]) == ("'=1+1", given[3])


def test_a_teams_number_is_not_taken_for_a_participants(grade, tmp_path):
    write_tree(
        tmp_path, {"a.zip": zipped({"Team Blue_88_assignsubmission_file/a.zip": b""}), "m.csv": MOODLE}
    )
    grade("--moodle", tmp_path / "m.csv", path="a.zip")
    assert rows_of(tmp_path / "out/moodle.csv")[3]["Grade"] == "4.00"
    assert "Team Blue matches no single row" in grade.printed


def test_an_ambiguous_name_or_anothers_folder_stops_before_any_grading(grade, marked, tmp_path):
    files = {"a_1_1_a.zip": SIX, "a_2_2_a.zip": SIX}
    write_tree(tmp_path, {"a.zip": zipped(files), "g.csv": "student,score\na,5", "mine/grades.csv": "kept"})
    grade("--adjustments", tmp_path / "g.csv", path="a.zip", status=1)
    assert "could be a (1) or a (2)" in grade.printed
    grade(path="a.zip", out="mine", status=1)
    assert ((tmp_path / "mine/grades.csv").read_text(encoding="utf-8"), marked) == ("kept", [])


def test_an_experiment_is_evaluated_afresh_and_its_run_json_is_not_trusted(grade, marked, tmp_path):
    """The stored run has other settings than today's preset, and barely learned."""
    record = json.loads((STORED_RUN / "run.json").read_text(encoding="utf-8"))
    weights = (STORED_RUN / "weights.safetensors").read_bytes()

    def run(weights=weights, **config):
        own = record | {"eval_return": 500, "config": record["config"] | config}
        return zipped({"a.zip": SIX, "r/run.json": json.dumps(own), "r/weights.safetensors": weights})

    files = {
        "honest.zip": run(),
        "other task.zip": run(env="not_to_be_imported:Easy-v0", max_episode_steps=1),
        "nested.zip": run(hidden=json.loads("[" * 500 + "]" * 500)),
        "huge.zip": run(hidden=[10**6, 10**6]),
        "damaged.zip": run(b"\xff" * 8),
        "none.zip": SIX,
    }
    settings = "[hw2.experiments]\nppo_cartpole = {{ points = 2.5, threshold = {} }}"
    write_tree(tmp_path / "class", files)
    write_tree(tmp_path, {"course.toml": settings.format(400)})
    rows = grade()
    assert {row["score"] for row in rows.values()} == {"6"}

    marked.clear()
    write_tree(tmp_path, {"course.toml": settings.format(8)})
    assert [name for name, score in scores(grade()).items() if score == "8.5"] == ["honest", "other task"]
    assert (grade("--code-only")["honest"]["max_score"], marked) == ("100", [])


def test_a_simulators_memory_does_not_count_against_a_run(marker, tmp_path):
    name = "ppo_inverted_pendulum"
    preset = dataclasses.replace(PRESETS[name], total_steps=1, rollout_steps=4, epochs=1)
    run_experiment(Experiment(preset=name, config=preset, seed=0, out=tmp_path / name))
    runs = find_runs(list(on_disk(tmp_path / name, (name,))), [name], SubmittedCode({}, ()))[name]
    assert "averages" in mark_experiment(name, runs, 20, marker.key, marker.sandbox).message


def test_a_stored_output_folder_is_read():
    folder = OutputFolder(ROOT / "tests/stored/grades-format-1", 2)
    assert folder.records.load("submission_1").marks["hw2.pg_loss"].status == "pass"


def test_a_disguised_copy_is_a_similar_pair_and_a_shared_formula_is_not(key, marker):
    def prints(**answers):
        program = Program(marker.course, place(as_files(homework(**answers)), key.starter))
        return np.unique([n for r in core(2) for n in written_code(program, r.id, r.file)[1]]).astype(
            np.uint32
        )

    update = blocks()["hw2.ppo_update"].code
    formulas = {name: blocks()[f"hw2.{name}"].code for name in ("pg_loss", "normalize", "value_loss")}
    loops = [edited_code(blocks()["hw2.gae"], edit) for edit in staff_file("hw2.gae").ALTERNATIVES.values()]
    honest = [prints(**formulas, gae=code) for code in loops[:2]] + [prints(**formulas)] * 2
    pair = [
        prints(ppo_update=update),
        prints(ppo_update=f"# My own.\n{renamed(update, '_mine')}", **formulas),
    ]
    assert [(found.first, found.second) for found in similar_pairs(honest + pair)] == [(4, 5)]
    assert similar_pairs(honest + pair * 10) == []


def test_the_command_and_pytest_work_from_a_shell(staff, key, tmp_path):
    write_tree(tmp_path, {"class/ana.zip": zipped(homework("pg_loss", normalize="return advantages"))})
    common = ["--settings", staff / "course.toml", "--allow-no-isolation"]
    printed = python(
        "-m", "autograder", "grade", tmp_path / "class", "--hw", 2, "--out", tmp_path / "o", *common
    ).stdout
    assert "Isolation: " in printed
    assert rows_of(tmp_path / "o/grades.csv")[0]["score"] == "6"
    trap = dict.fromkeys(
        ["conftest.py", "tests/conftest.py"], "raise ValueError('It ran outside the sandbox.')"
    )
    folder = write_tree(tmp_path / "ana", homework("pg_loss", normalize="return advantages") | trap)
    chosen = ["--submission", folder, "-k", "hw2.pg_loss or hw2.normalize or hw2.hunt"]
    printed = python("-m", "pytest", "autograder", *chosen, *common).stdout
    assert "1 failed, 1 passed, 1 skipped" in printed
    assert "Isolation: " in printed


@pytest.mark.full
def test_a_class_can_go_to_a_dask_cluster(staff, key, tmp_path):
    distributed = pytest.importorskip("distributed")
    write_tree(tmp_path, {"class/ana.zip": SIX, "class/ben.zip": TEN})
    with distributed.LocalCluster(
        n_workers=1, threads_per_worker=2, dashboard_address=None, host="127.0.0.1"
    ) as cluster:
        options = [
            "--settings",
            staff / "course.toml",
            "--allow-no-isolation",
            "--cluster",
            cluster.scheduler_address,
        ]
        python(
            "-m",
            "autograder",
            "grade",
            tmp_path / "class",
            "--hw",
            2,
            "--out",
            tmp_path / "o",
            *options,
            check=True,
        )
    assert [row["score"] for row in rows_of(tmp_path / "o/grades.csv")] == ["6", "10"]
