"""Runs inside a new starter, and prints each exercise's status. Its arguments are the homeworks' packages."""

import importlib
import json
import sys

from autograder.loading import HomeworkImporter
from autograder.references import PUBLIC_SEED, load_references
from autograder.verdicts import judge
from autograder.worker import Attempt
from autograder.worker_main import answer

for package in sys.argv[1:]:
    importlib.import_module(f"{package}.presets")

importer, statuses = HomeworkImporter(), {}
for reference in load_references().values():
    request = {"id": reference.id, "file": reference.file, "seed": PUBLIC_SEED, "edited": {}}
    reply = answer(request | {"seconds": 60, "import_seconds": 60}, importer, alive=lambda: None)
    statuses[reference.id] = judge(reference, Attempt.from_json(reply)).status
print(json.dumps(statuses))
