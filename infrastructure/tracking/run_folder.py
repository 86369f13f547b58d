"""The folder that holds one run, and the rules that keep it from being overwritten."""

import dataclasses
import hashlib
import json
import math
import re
import shutil
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from filelock import FileLock, Timeout

from infrastructure.errors import CourseError
from infrastructure.files import read_versioned_json, write_json
from infrastructure.logger import as_text
from infrastructure.tracking.field_types import require_types

FORMAT = 1
RUNS = Path("runs")
MAX_SEED = 2**32 - 1
LONGEST_NAME = 80
EVAL_RETURN = "eval_return"
# Runs that differ in one of these are kept in different folders.
ENV_SETTINGS = ("env", "more_envs", "env_options", "wrappers")
# Every config's `task_settings`, for code that reads a run without importing its homework.
TASK_SETTINGS = (
    *(*ENV_SETTINGS, "max_episode_steps", "first_team", "reward_function", "termination_function"),
    *("pretrained", "max_response_tokens", "reward_source", "reward_model"),
)
FEWEST_EVAL_EPISODES = 20  # With fewer, a policy could reach a target by luck.
# Settings that were added after runs and bands were first stored, each with the value, as JSON holds it, that
# behaves as before. A run that lacks one had that value, and at that value it is no part of `settings_digest`.
ADDED_SETTINGS: dict[str, Any] = {
    "env_options": [],
    "wrappers": [],
    "flatten_obs": False,  # A run that lacks it may have flattened its images, which `stored_config` finds out.
    "message_feedback": False,
    "more_envs": [],
    "warm_up_hold": 1,
    "reward_function": None,
    "termination_function": None,
    "share_critics": False,
    "activation": "relu",
}

Status = Literal["running", "finished", "interrupted", "diverged", "failed"]


@dataclass(kw_only=True)
class RunRecord:
    """The contents of `run.json`. A killed run is left with the status `running`."""

    preset: str
    seed: int
    config: dict[str, Any]
    status: Status = "running"
    env_steps: int = 0
    offline_updates: int = 0
    wall_s: float = 0.0
    cpu_s: float = 0.0  # Unlike `wall_s`, it does not grow when other programs share the core.
    eval_return: float | None = None
    eval_returns: dict[str, float] = field(default_factory=dict)  # Each task's, if there are several.
    eval_info: dict[str, float] = field(default_factory=dict)  # The means of the numbers in each last `info`.
    target_return: float | None = None
    changed: dict[str, Any] = field(default_factory=dict)  # The settings that differ from the preset's.
    device: str = "cpu"
    borrowed: list[str] = field(default_factory=list)
    error: str | None = None
    # A digest of each exercise that the run called and did not borrow.
    code: dict[str, str] = field(default_factory=dict)
    # A digest of each module of the student's own, such as a project's, that the run had imported.
    own_code: dict[str, str] = field(default_factory=dict)
    warning: str | None = None  # The warning given when its curve first lay far outside the reference band.

    @property
    def steps(self) -> int:
        return self.env_steps + self.offline_updates

    @property
    def has_ended(self) -> bool:
        """A run that diverged has too, since it would only diverge again."""
        return self.status in ("finished", "diverged")

    @property
    def settings(self) -> dict[str, Any]:
        """`config`, with the settings that did not exist yet when it was stored."""
        return ADDED_SETTINGS | self.config

    def score(self, metric: str = EVAL_RETURN) -> float:
        """The evaluation's return, or its mean of a number in `info`, such as `info_success`. NaN if it diverged."""
        if self.eval_return is None:
            return math.nan
        scores = {EVAL_RETURN: self.eval_return} | {
            f"info_{name}": mean for name, mean in self.eval_info.items()
        }
        if metric not in scores:
            raise CourseError(
                f"The evaluation of {self.preset} seed {self.seed} has no {metric}. It has {', '.join(scores)}."
            )
        return scores[metric]


class RunFolder:
    """Names a run's files, and reads and writes its record."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.record = path / "run.json"
        self.metrics = path / "metrics.jsonl"
        self.weights = path / "weights.safetensors"
        self.checkpoint = path / "checkpoint.safetensors"
        self.buffer = path / "buffer"
        self.curve = path / "curve.png"
        self.instruments = path / "instruments.png"
        self.gif = path / "policy.gif"
        self.samples = path / "samples.json"
        self.samples_page = path / "samples.html"
        self.tensorboard = path / "tensorboard"
        self._files = (
            self.record,
            self.metrics,
            self.weights,
            self.checkpoint,
            self.curve,
            self.instruments,
            self.gif,
            self.samples,
            self.samples_page,
        )

    def clear(self) -> None:
        """Delete the run's own files, and nothing else."""
        shutil.rmtree(self.buffer, ignore_errors=True)
        for file in self._files:
            file.unlink(missing_ok=True)

    def holds_a_run(self) -> bool:
        try:
            return any(file.exists() for file in (*self._files, self.buffer))
        except OSError as error:
            raise CourseError(f"Cannot use the folder {self.path}: {error.strerror}.") from error

    def read(self) -> RunRecord:
        stored = read_versioned_json(self.record, FORMAT)
        if missing := [name for name in ("preset", "seed", "config", "status") if name not in stored]:
            raise CourseError(f"{self.record} is damaged: '{missing[0]}' is missing.")
        require_types(RunRecord, stored, self.record)
        if not 0 <= stored["seed"] <= MAX_SEED:
            raise CourseError(
                f"{self.record} is damaged: 'seed' must be between 0 and {MAX_SEED}, not {stored['seed']}."
            )
        return RunRecord(
            **{f.name: stored[f.name] for f in dataclasses.fields(RunRecord) if f.name in stored}
        )

    def write(self, record: RunRecord) -> None:
        write_json(self.record, {"format": FORMAT, **dataclasses.asdict(record)})

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Create the folder and keep other processes out. The lock is released if this process dies."""
        lock = FileLock(self.path / ".lock", timeout=0)
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            lock.acquire()
        except Timeout as error:
            raise CourseError(f"Another process is training in {self.path}.") from error
        except OSError as error:
            raise CourseError(f"Cannot write to the folder {self.path}: {error.strerror}.") from error
        try:
            yield
        finally:
            lock.release()


def can_claim(changed: Iterable[str], config: Mapping[str, Any], task_settings: Iterable[str] = ()) -> bool:
    """Whether a run's evaluation return can be held against its preset's target, or a graded threshold.

    `changed` are the settings that differ from the preset's, and `task_settings` its config's own, if they are known.
    """
    episodes = config.get("eval_episodes")
    has_too_few = isinstance(episodes, int | float) and episodes < FEWEST_EVAL_EPISODES
    return not has_too_few and {*TASK_SETTINGS, *task_settings}.isdisjoint(changed)


def setting_in_words(name: str, value: Any) -> str:
    """For a label: `lr=0.1`. Options and wrappers stand for themselves."""
    return " ".join(value) if name in ("env_options", "wrappers") and value else f"{name}={value}"


def metric_in_words(metric: str) -> str:
    return "evaluation return" if metric == EVAL_RETURN else f"evaluation's {metric.removeprefix('info_')}"


def curve_of(metric: str) -> str:
    """The name in `metrics.jsonl` of what an evaluation's metric is during training."""
    return "train_return" if metric == EVAL_RETURN else metric


def run_summary(record: RunRecord) -> str:
    """How a run ended, in a line."""
    if record.eval_return is None:
        return record.error or record.status
    verdict = ""
    if record.target_return is not None:
        reached = "reached" if record.eval_return >= record.target_return else "not reached"
        verdict = f" (target {record.target_return:g}: {reached})"
    steps = f"after {record.steps:,} steps in {record.wall_s:.0f} s"
    return f"evaluation return {as_text(record.eval_return)}{verdict}, {steps}"


def runs_below(path: Path) -> list[RunFolder]:
    """The runs in or below a folder that a user named, oldest first. There is at least one."""
    if not (records := sorted(path.rglob("run.json"), key=lambda record: record.stat().st_mtime)):
        raise CourseError(f"There is no run in {path}: no run.json lies in or below it.")
    return [RunFolder(record.parent) for record in records]


def saved_runs(homework: Path) -> list[tuple[RunFolder, RunRecord]]:
    """The readable runs under `runs/` here, in a homework's folder and in the one above it, oldest first."""
    places = {(place / RUNS).resolve() for place in (Path(), homework, homework.parent)}
    found = []
    for path in sorted(
        (p for place in places for p in place.rglob("run.json")), key=lambda p: p.stat().st_mtime
    ):
        with suppress(CourseError):
            found.append((RunFolder(path.parent), RunFolder(path.parent).read()))
    return found


def as_stored(value: Any) -> Any:
    """A value as it comes back from JSON, so that it can be compared with a stored one."""
    return json.loads(json.dumps(value))


def safe_name(name: str) -> str:
    """A name that every file system accepts. If that changes or shortens it, a hash is added."""
    safe = re.sub(r"[^\w.=,+-]", "_", name)[:LONGEST_NAME].rstrip(".")
    return name if safe == name else f"{safe}-{hashlib.sha256(name.encode()).hexdigest()[:8]}"


def unused_folder(preset: str, seed: int, env: Sequence[str] = ()) -> Path:
    """`runs/PRESET/seed0`, or `seed0-2`, `seed0-3` and so on after earlier runs.

    With words that describe another environment than the preset's, it is `runs/PRESET/ENV/seed0`.
    """
    parent = RUNS / preset / safe_name(",".join(env))
    taken = [
        number for number, path in _numbered_folders(parent, seed).items() if RunFolder(path).holds_a_run()
    ]
    number = max(taken, default=0) + 1
    return parent / (f"seed{seed}" if number == 1 else f"seed{seed}-{number}")


def folder_to_resume(preset: str, seed: int, settings: Mapping[str, Any] | None = None) -> Path | None:
    """The latest unfinished run of this preset and seed under `runs/`, or else the latest finished one.

    Where `settings` name an environment, only runs on that one count.
    """
    wanted = as_stored({name: value for name, value in (settings or {}).items() if name in ENV_SETTINGS})
    found = []
    for parent in (RUNS / preset, *(RUNS / preset).glob("*/")):
        for number, path in _numbered_folders(parent, seed).items():
            if (run := RunFolder(path)).record.exists():
                record = run.read()
                if all(record.settings.get(name) == value for name, value in wanted.items()):
                    found.append((record.status != "finished", run.record.stat().st_mtime, number, path))
    return max(found)[-1] if found else None


def _numbered_folders(parent: Path, seed: int) -> dict[int, Path]:
    matches = {path: re.fullmatch(rf"seed{seed}(?:-(\d+))?", path.name) for path in parent.glob("seed*")}
    return {int(match[1] or 1): path for path, match in matches.items() if match}
