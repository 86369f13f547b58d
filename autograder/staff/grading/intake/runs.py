"""Finds the saved runs in a submission."""

import json
import math
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

from autograder.staff.grading.intake.archives import File, Refused
from autograder.staff.grading.intake.placing import plain_name
from autograder.staff.grading.text import decode, digest

MAX_WEIGHTS_MB = 20
RUNS_PER_PRESET = 3


@dataclass(frozen=True)
class Run:
    """Nothing in it is trusted."""

    path: str
    config: dict[str, Any]
    weights: bytes
    borrowed: bool = False
    problem: str = ""

    @property
    def digest(self) -> str:
        return digest(self.path, self.config, self.weights, self.borrowed, self.problem)


def find_runs(files: Sequence[File], presets: Collection[str]) -> dict[str, list[Run]]:
    """A few runs of each preset. The return that `run.json` claims only decides which are tried."""
    if not presets:
        return {}
    weights = {_pairing(file): file for file in files if plain_name(file.parts[-1]) == "weights.safetensors"}
    loose = {file.parts[:-1]: file for file in weights.values()}
    found: dict[str, list[tuple[File, dict[str, Any]]]] = {preset: [] for preset in presets}
    for file in files:
        if plain_name(file.parts[-1]) == "run.json":
            record = _record(file)
            preset = record.get("preset") if record else next((p for p in file.parts if p in found), None)
            if isinstance(preset, str) and preset in found:
                found[preset].append((file, record))
    return {
        preset: [
            _run(file, record, weights.get(_pairing(file)) or loose.get(file.parts[:-1]))
            for file, record in sorted(own, key=lambda pair: -_claim(pair[1]))[:RUNS_PER_PRESET]
        ]
        for preset, own in found.items()
    }


def _pairing(file: File) -> tuple[str, ...]:
    """`run-1.json` goes with `weights-1.safetensors`."""
    return (
        *file.parts[:-1],
        file.parts[-1].rpartition(".")[0].casefold().removeprefix("run").removeprefix("weights"),
    )


def _record(file: File) -> dict[str, Any]:
    try:
        record = json.loads(decode(file.read(0.1)))
    except (Refused, ValueError, RecursionError):
        return {}
    return record if isinstance(record, dict) else {}


def _claim(record: dict[str, Any]) -> float:
    claim = record.get("eval_return")
    return claim if isinstance(claim, int | float) and abs(claim) < math.inf else -math.inf


def _is_plain(value: Any) -> bool:
    """A number, a switch, a word or a few sizes. No path or module's name is among them."""
    if isinstance(value, list):
        return len(value) <= 16 and all(isinstance(item, int | float) for item in value)
    return bool(re.fullmatch(r"[\w-]*", value)) if isinstance(value, str) else not isinstance(value, dict)


def _run(file: File, record: dict[str, Any], weights: File | None) -> Run:
    try:
        if not isinstance(record.get("config"), dict):
            raise Refused(f"{file.path} is damaged.")
        if weights is None:
            raise Refused(f"There is no weights.safetensors beside {file.path}.")
        config = {name: value for name, value in record["config"].items() if _is_plain(value)}
        return Run(weights.path, config, weights.read(MAX_WEIGHTS_MB), bool(record.get("borrowed")))
    except Refused as error:
        return Run(file.path, {}, b"", problem=str(error))
