"""`python -m autograder grade`: one homework, from the download to the files for the gradebook."""

import dataclasses
import shutil
import statistics
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from autograder.labs import CHALLENGE, SCRATCH
from autograder.staff.grading import retraining
from autograder.staff.grading.intake.downloads import open_download
from autograder.staff.grading.intake.platforms import Inbox, read_inbox
from autograder.staff.grading.key import Key, load_key
from autograder.staff.grading.marking.worker import Setup
from autograder.staff.grading.output import leaderboard, orals, returning
from autograder.staff.grading.output.feedback import feedback_for
from autograder.staff.grading.output.folder import GRADES, OutputFolder
from autograder.staff.grading.output.report import Report
from autograder.staff.grading.output.table import grades_csv
from autograder.staff.grading.output.uploads import CanvasGradebook, MoodleWorksheet
from autograder.staff.grading.people.enrolment import Enrolment
from autograder.staff.grading.people.roster import Roster, read_people, read_roster
from autograder.staff.grading.points.adjustments import Row, read_adjustments
from autograder.staff.grading.points.copies import Copies, History
from autograder.staff.grading.points.grades import NOTHING, Grade, doubts, final_marks, take_marks
from autograder.staff.grading.points.items import Item, items_of, left_out_notes, max_score
from autograder.staff.grading.points.settling import Settler
from autograder.staff.grading.points.term import load_homeworks
from autograder.staff.grading.scheduling import mark_class
from autograder.staff.grading.settings import Settings, load_settings
from autograder.staff.grading.spreadsheets import show_number
from autograder.staff.grading.state import Record, plan
from autograder.staff.grading.text import counted, digest, students_named
from autograder.staff.grading.written.dealing import Dealer
from autograder.staff.grading.written.outputs import Marking
from infrastructure.errors import CourseError
from infrastructure.processes.executors import available_cores, open_executor

JOBS_ON_A_CLUSTER = 256
MOST_WARNINGS_PRINTED = 20


@dataclass(frozen=True, kw_only=True)
class Options:
    """The command's arguments."""

    path: Path
    hw: int
    out: Path
    code_only: bool = False
    settings: Path | None = None
    roster: Path | None = None
    adjustments: Sequence[Path] | None = None
    earlier: Sequence[Path] | None = None
    canvas: Path | None = None
    canvas_column: str | None = None
    moodle: Path | None = None
    rescale: bool = False
    fresh: bool = False
    retrain: int = 0
    workers: int | None = None
    cluster: str | None = None
    allow_no_isolation: bool = False


def grade_class(options: Options) -> str:
    """Every input is read and checked before any submission is run. Returns a summary."""
    if options.retrain < 0 or (options.retrain and options.code_only):
        raise CourseError(
            "--retrain takes a number of runs, and cannot go with --code-only, which grades none."
        )
    folder = OutputFolder(options.out, options.hw)
    chosen = folder.option("settings", options.settings and str(options.settings.resolve()))
    settings = load_settings(chosen and Path(chosen))
    with (
        open_download(options.path, skip=options.out) as download,
        open_executor(workers=options.workers, cluster=options.cluster) as executor,
    ):
        inbox = read_inbox(download, settings.calendar(options.hw), is_zip=options.path.is_file())
        if not inbox.submissions:
            raise CourseError(f"{options.path} holds no submission: no folder or zip for any student.")
        key = load_key(settings, options.hw)
        if options.retrain and not key.challenge:
            raise CourseError(f"Homework {options.hw} has no challenge, so there is nothing to --retrain.")
        course = _Class(options, settings, key, inbox, folder)
        private = tuple(str(path.resolve()) for path in (options.path, options.out, settings.private))
        setup = Setup(key.packed, settings.limits, private, options.allow_no_isolation)
        window = JOBS_ON_A_CLUSTER if options.cluster else 2 * (options.workers or available_cores())
        planner = partial(
            plan,
            key=key,
            experiments=course.homework.experiments,
            limits=settings.limits,
            written=course.homework.written,
            pictures=folder.pictures,
            code_only=options.code_only,
        )
        with folder.locked():
            if options.fresh:
                for cache in (folder.records.folder, folder.pictures.folder):
                    shutil.rmtree(cache, ignore_errors=True)
            print(f"Read {counted(len(inbox.submissions), 'submission')} from {inbox.platform}.", flush=True)
            marked = mark_class(
                course.enrolment.submissions, planner, setup, folder.records, executor, window
            )
            if options.retrain and (lab := key.challenge):
                everyone = course.enrolment.submissions
                chosen_runs = retraining.sample(
                    everyone, folder.records, lab, options.retrain, settings.seed()
                )
                print(f"Retraining {counted(len(chosen_runs), 'run')} of {lab.challenge.preset}.", flush=True)
                retrainer = partial(retraining.plan_retraining, lab)
                mark_class(
                    chosen_runs, retrainer, setup, folder.records, executor, window, say_isolation=False
                )
            return course.write(marked)


class _Class:
    """Everything about a class but its marks."""

    def __init__(
        self, options: Options, settings: Settings, key: Key, inbox: Inbox, folder: OutputFolder
    ) -> None:
        self.key, self.platform, self.folder = key, inbox.platform, folder
        self.homework = settings.homework(key.homework)
        self.items = items_of(key, self.homework, code_only=options.code_only)
        self.left_out = left_out_notes(key, self.homework, code_only=options.code_only)
        roster, self.uploads = _lists(options, settings, self.items, folder)
        rows = _rows(options, settings, self.items, folder)
        self.enrolment = Enrolment(inbox, roster, rows, key.homework, settings.calendar(key.homework))
        self.grades = self.enrolment.grades
        lab = None if options.code_only else key.challenge
        self.board = lab and leaderboard.Leaderboard(lab, self.grades, settings.seed())
        self.warnings = [*inbox.warnings, *folder.warnings, *key.warnings, *self.enrolment.warnings]
        seed = digest(settings.seed())
        if folder.remembered.get("seed", seed) != seed:
            self.warnings.append("The private seed is not the one that this folder was last graded with.")
        folder.remembered["seed"] = seed

        named = None if options.earlier is None else [str(path.resolve()) for path in options.earlier]
        earlier = load_homeworks([Path(path) for path in folder.option("earlier", named) or []])
        copies = Copies(self.enrolment.rows, self.items, History(folder.remembered.setdefault("history", {})))
        self.settler = Settler(self.enrolment, copies, self.items, earlier, settings)
        dealt = folder.remembered.setdefault("dealt", {})
        dealer = Dealer(self.homework.markers, self.grades, self.enrolment.find, dealt)
        self.marking = Marking(key.homework, self.items, dealer, folder)

    def write(self, marked: int) -> str:
        """Write every output, with one record in memory at a time."""
        for grade in self.grades:
            record = self._record(grade)
            take_marks(grade, record, final_marks(record, self.items), self.items)
        scores = self.settler.settle()
        self.warnings += [*self.settler.warnings(), *self._absences()]

        report, comments = Report(self.key, self.items, self.folder.records), {}
        self.folder.drop_students_but({grade.folder for grade in self.grades})
        sheets = orals.Orals(self.key, self.folder.pictures)
        returns = returning.Returns(self.platform, self.grades)
        for grade in self.grades:
            record = self._record(grade)
            marks = final_marks(record, self.items)
            grade.looks += doubts(grade, record, self.homework)
            feedback = feedback_for(
                self.key.homework, grade, self.items, marks, [*record.notes, *self.left_out]
            )
            if self.board:
                retrained, look = retraining.outcome(record, self.board.lab)
                grade.looks += filter(None, [look])
                feedback = dataclasses.replace(feedback, alias=self.board.add(grade, marks, retrained))
            self.folder.write_student(grade.folder, feedback.results(), feedback.page())
            comments[grade.label] = feedback.comment()
            report.add(grade, record, marks)
            returns.add(feedback)
            sheets.add(grade, record)
            self.marking.add(grade, record)
        report.finish()

        self.warnings += [*self.marking.write(self.grades), *returns.warnings()]
        graded = [grade for grade in self.grades if grade.is_graded]
        for upload in self.uploads:
            text, warnings = upload.filled(graded, comments)
            self.folder.write(upload.file, text)
            self.warnings += warnings
        zips = [returning.FILE] * bool(returns.files)
        for name in zips:
            self.folder.write(name, returning.zipped(returns.files))
        self.folder.keep_only("zips", zips)
        self.folder.write_editable(GRADES, grades_csv(self.grades, self.items))
        board = self.board if self.board and self.board.places else None
        page = report.page(
            self.platform, self.warnings, self.marking.marker_of, board.table() if board else None
        )
        self.folder.write("report.html", page)
        if board:
            self.folder.write(leaderboard.FILE, board.page())
        self.folder.keep_only("leaderboard", boards := [leaderboard.FILE] * bool(board))
        oral_pages = [orals.FILE] * bool(sheets.sheets)
        for name in oral_pages:
            self.folder.write(name, sheets.page())
        self.folder.keep_only("orals", oral_pages)
        dataclasses.replace(scores, is_partial=bool(self.left_out)).save(self.folder.path)
        files = [GRADES, *(upload.file for upload in self.uploads), *zips, "students/", "report.html"]
        files += boards + oral_pages + ["marking/"] * bool(self.homework.written)
        return self._summary(marked, [] if marked else sorted(report.isolation), files)

    def _record(self, grade: Grade) -> Record:
        return (
            self.folder.records.load(grade.submission.source) if grade.handed_in else Record(problem=NOTHING)
        )

    def _absences(self) -> Iterator[str]:
        if absent := [grade.name for grade in self.grades if not grade.handed_in]:
            yield f"Nothing was handed in by {students_named(absent)}."
        strangers = [grade.label for grade in self.grades if not (grade.person and grade.person.label)]
        if strangers and self.enrolment.roster.listed:
            yield f"The roster has no match for {students_named(strangers)}."

    def _summary(self, marked: int, isolation: list[str], files: list[str]) -> str:
        graded = [grade for grade in self.grades if grade.is_graded]
        median = show_number(statistics.median(grade.score for grade in graded))
        more = len(self.warnings) - MOST_WARNINGS_PRINTED
        sheets = [*dict.fromkeys(row.sheet for rows in self.enrolment.rows.values() for row in rows)]
        return "\n".join(
            [
                *isolation,
                *(f"Warning: {warning}" for warning in self.warnings[:MOST_WARNINGS_PRINTED]),
                *[f"The report has {more} more warnings."] * (more > 0),
                *[f"Used the rows of {', '.join(sorted(sheets))}."] * bool(sheets),
                f"Graded {counted(len(graded), 'student')}, with {counted(marked, 'new or changed submission')}. "
                f"The median is {median} of {show_number(max_score(self.items))}, "
                f"and {sum(bool(grade.looks) for grade in graded)} need a look.",
                *self.left_out,
                f"In {self.folder.path}: {', '.join(files)}",
            ]
        )


def _lists(
    options: Options, settings: Settings, items: Sequence[Item], folder: OutputFolder
) -> tuple[Roster, list[CanvasGradebook | MoodleWorksheet]]:
    """The roster, and the platforms' grade files, which add their names and ids to it."""
    roster, uploads = Roster(), list[CanvasGradebook | MoodleWorksheet]()
    if sheet := folder.sheet("roster", options.roster):
        roster = read_roster(*sheet, settings.moodle)
    rescale, most = bool(folder.option("rescale", options.rescale or None)), max_score(items)
    column = folder.option("canvas_column", options.canvas_column)
    if sheet := folder.sheet("canvas", options.canvas):
        uploads.append(CanvasGradebook(*sheet, options.hw, column, most, rescale=rescale))
        roster.add(read_people(*sheet, settings.moodle, "Canvas"), listed=False)
    if sheet := folder.sheet("moodle", options.moodle):
        uploads.append(MoodleWorksheet(*sheet, settings.moodle, most, rescale=rescale))
        roster.add(read_people(*sheet, settings.moodle, "Moodle"), listed=False)
    return roster, uploads


def _rows(options: Options, settings: Settings, items: Sequence[Item], folder: OutputFolder) -> list[Row]:
    left_out = [*settings.homework(options.hw).experiments, CHALLENGE, SCRATCH] if options.code_only else []
    rows = []
    for name, data in folder.adjustments(options.adjustments):
        own = read_adjustments(name, data, options.hw, items, left_out, settings.calendar(options.hw))
        if not own:
            folder.warnings.append(f"{name} has no mark, date or other adjustment for homework {options.hw}.")
        if folder.superseded(name):
            own = [dataclasses.replace(row, yielding=set(row.values)) for row in own]
        rows += own
    return rows
