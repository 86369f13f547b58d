"""Turns a sweep's flags into its runs, each with a folder of its own."""

import dataclasses
import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from infrastructure.commands.flags import parse_flags
from infrastructure.config import Config, flag
from infrastructure.envs.options import split_outside_brackets, without_options
from infrastructure.errors import CourseError, unknown
from infrastructure.tracking.run_folder import RunFolder, as_stored, safe_name

# These are not compared with a stored run's: --env resets the last two.
LABELS = ("about", "target_return", "stop_at_return")
ONE_OPTION = "env_options."  # An axis such as `env-options.size=5,8` varies one option, and keeps the others.


@dataclass(frozen=True)
class Point:
    """One combination of the grid's values."""

    label: str
    config: Config
    flags: list[str]  # The command-line flags that give this config.
    folder: Path

    def run_folder(self, seed: int) -> RunFolder:
        return RunFolder(self.folder / f"seed{seed}")

    def is_done(self, seed: int) -> bool:
        folder = self.run_folder(seed)
        if not folder.record.exists():
            return False
        record = folder.read()
        for name, value in as_stored(dataclasses.asdict(self.config)).items():
            if name not in LABELS and record.settings.get(name, value) != value:
                raise CourseError(
                    f"{folder.path} holds a run with {flag(name)} {record.settings[name]}, not {value}. "
                    "Choose another --out."
                )
        if not record.has_ended:
            raise CourseError(f"{folder.path} holds an unfinished run. Resume it, or choose another --out.")
        return True


def plan(preset: Config, fixed: Mapping[str, Any], grid: Sequence[str], out: Path) -> list[Point]:
    """Every combination of the axes in `grid`, each written as `lr=1e-3,3e-3`, on top of the fixed settings."""
    axes: dict[str, list[Any]] = {}
    for text in grid:
        name, values = _axis(text, preset)
        if name in axes or name in fixed:
            raise CourseError(f"{flag(name)} is set twice. Give all its values once, in --grid.")
        axes[name] = values
    points = []
    for chosen in itertools.product(*axes.values()):
        varied = dict(zip(axes, chosen, strict=True))
        settings = _merged({**fixed, **varied}, preset)
        flags = [word for name, value in settings.items() for word in _as_flag(name, value)]
        config = dataclasses.replace(preset, **settings)
        points.append(Point(_label(varied) or "as given", config, flags, out / _folder_name(settings)))
    return points


def _merged(settings: Mapping[str, Any], preset: Config) -> dict[str, Any]:
    """The settings in order, with each axis of one option moved into `env_options`."""
    merged = {name: value for name, value in settings.items() if not name.startswith(ONE_OPTION)}
    if options := {name.removeprefix(ONE_OPTION): settings[name] for name in settings if name not in merged}:
        kept = without_options(merged.get("env_options", preset.env_options), options)
        merged["env_options"] = (*kept, *(f"{name}={text}" for name, text in options.items()))
    return dict(sorted(merged.items()))


def _axis(text: str, preset: Config) -> tuple[str, list[Any]]:
    written, equals, listed = text.partition("=")
    name, fields = written.replace("-", "_"), [field.name for field in dataclasses.fields(preset)]
    if not equals:
        raise CourseError(f"--grid takes a setting and its values, such as lr=1e-3,3e-3, and not '{text}'.")
    if name not in fields and not name.startswith(ONE_OPTION):
        raise unknown("setting", written, fields)
    values: list[Any] = [value.strip() for value in split_outside_brackets(listed, ",")]
    if not all(values):
        raise CourseError(f"'{text}' in --grid has an empty value.")
    if name == "env_options" and any("=" not in value and value.lower() != "none" for value in values):
        raise CourseError(f"To vary one option, write env-options.NAME=A,B in --grid, and not '{text}'.")
    if name in fields:
        values = [parse_flags([flag(name), *value.split()], preset, prog="")[1][name] for value in values]
    if len(set(values)) < len(values):
        raise CourseError(f"'{text}' in --grid has the same value twice.")
    return name, values


def _as_flag(name: str, value: Any) -> list[str]:
    return [flag(name), *map(str, value)] if isinstance(value, tuple) else [f"{flag(name)}={value}"]


def _label(settings: Mapping[str, Any]) -> str:
    return " ".join(f"{name.removeprefix(ONE_OPTION)}={_shown(value)}" for name, value in settings.items())


def _shown(value: Any) -> str:
    """Sizes are shown as 64x64, and names as a+b."""
    if not isinstance(value, tuple):
        return str(value)
    return ("+" if any(isinstance(item, str) for item in value) else "x").join(map(str, value))


def _folder_name(settings: Mapping[str, Any]) -> str:
    return safe_name(_label(settings).replace(" ", ",") or "preset")
