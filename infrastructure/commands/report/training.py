"""Finds the runs that a report needs among the student's own, and trains those that are missing."""

import contextlib
import dataclasses
import io
from collections.abc import Mapping, Sequence
from concurrent.futures import as_completed
from pathlib import Path

from infrastructure.commands.report.runs import Variant
from infrastructure.config import Config
from infrastructure.errors import CourseError, describe_crash, student_frames
from infrastructure.homeworks import all_presets, presets_of
from infrastructure.processes.executors import open_executor
from infrastructure.tracking.bands import settings_digest
from infrastructure.tracking.experiment import Experiment, run_experiment, stored_config
from infrastructure.tracking.provenance import code_digests, is_unchanged
from infrastructure.tracking.run_folder import RunFolder, RunRecord, run_summary, unused_folder

Job = tuple[Variant, int]


@dataclasses.dataclass
class Collection:
    """The finished run of each variant and seed, or else why there is none."""

    homework: int | str  # A homework's number, or a project's folder.
    presets: Mapping[str, Config]
    borrow: tuple[str, ...] = ()
    folders: dict[Job, RunFolder] = dataclasses.field(default_factory=dict)
    problems: dict[Job, str] = dataclasses.field(default_factory=dict)

    def find(self, variant: Variant, seed: int) -> RunFolder:
        if (variant, seed) in self.problems:
            raise CourseError(f"{variant.label} could not be trained.\n{self.problems[variant, seed]}")
        return self.folders[variant, seed]

    def reuse(self, jobs: Sequence[Job], saved: Sequence[tuple[RunFolder, RunRecord]]) -> None:
        """Take up each saved run that training again would only repeat."""
        for variant, seed in jobs:
            for folder, record in saved:
                if (record.preset, record.seed) == (variant.preset, seed) and self._is_current(
                    variant, record
                ):
                    self.folders[variant, seed] = folder

    def train(self, jobs: Sequence[Job], *, workers: int | None = None) -> None:
        """Train side by side. A run that fails costs only itself."""
        with open_executor(workers=workers) as executor:
            waiting = {executor.submit(_train, self.homework, self._experiment(*job)): job for job in jobs}
            for count, future in enumerate(as_completed(waiting), start=1):
                variant, seed = job = waiting[future]
                try:
                    self.folders[job] = RunFolder(future.result())
                    outcome = run_summary(record := self.folders[job].read())
                    outcome += f"\n  {record.warning}" if record.warning else ""
                except CourseError as error:
                    self.problems[job] = str(error)
                    outcome = str(error).partition("\n")[0]
                print(f"[{count}/{len(jobs)}] {variant.label} seed {seed}: {outcome}", flush=True)

    def _experiment(self, variant: Variant, seed: int) -> Experiment:
        return Experiment(
            preset=variant.preset,
            config=variant.config(self.presets),
            changed=tuple(name for name, _ in variant.changes),
            seed=seed,
            out=unused_folder(variant.folder_name, seed),
            borrow=self.borrow,
            bar=False,
        )

    def _is_current(self, variant: Variant, record: RunRecord) -> bool:
        config = variant.config(self.presets)
        try:
            has_same_settings = settings_digest(stored_config(record, config)) == settings_digest(config)
        except CourseError:
            return False
        return (
            record.has_ended
            and has_same_settings
            # A run with none of these does not say what trained it.
            and bool(record.code or record.borrowed or record.own_code)
            and (isinstance(self.homework, int) or bool(record.own_code))
            and is_unchanged(record.own_code)
            and set(record.borrowed) <= set(self.borrow)
            and record.code.keys().isdisjoint(self.borrow)
            and record.code == code_digests(record.code)
        )


def _train(homework: int | str, experiment: Experiment) -> Path:
    try:
        # So that this process knows every exercise that may be borrowed, and which files are a project's.
        _ = all_presets([homework]) if isinstance(homework, int) else presets_of(homework)
        with contextlib.redirect_stdout(io.StringIO()):
            run_experiment(experiment)
    except CourseError as error:
        raise CourseError(str(error)) from None  # A subclass may not survive the way back.
    except Exception as error:
        if not student_frames(error):
            raise
        raise CourseError(describe_crash(error)) from None
    return experiment.out
