"""The zip that a student hands in, for a homework or for a project."""

import io
import json
import math
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from autograder.release import SUBMISSION, SUBMISSION_FORMAT
from infrastructure.errors import CourseError
from infrastructure.files import write_atomically


def require_zip_name(out: Path) -> None:
    if out.suffix.lower() != ".zip":
        raise CourseError(f"--out must end in .zip, not be {out}.")


def write_zip(out: Path, files: Mapping[str, Path], manifest: Mapping[str, Any]) -> str:
    """`files` are by their names in the zip. Returns the last line of `submit`."""
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
        archive.writestr(
            SUBMISSION, json.dumps({"format": SUBMISSION_FORMAT, **manifest}, ensure_ascii=False)
        )
        for name, path in files.items():
            archive.write(path, name)
    write_atomically(out, packed.getvalue())
    size = math.ceil(out.stat().st_size / 1024)
    return f"Wrote {out.resolve()} ({size:,} KB). Hand that in; this command has sent nothing."
