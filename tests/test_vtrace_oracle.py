"""V-trace against the material that is kept beside the repository. Skipped where that is absent."""

import json

from autograder.references import load_references
from hw2_policy_gradient.agents.vtrace import vtrace
from tests.test_outside_sources import SHARED, agree, as_columns, pytestmark, rlax  # noqa: F401


def test_it_agrees_with_rlax():
    for inputs, outputs in rlax("vtrace"):
        vs, pg_advantages = vtrace(**as_columns(inputs))
        agree(vs[:, 0], outputs["vs"])
        agree(pg_advantages[:, 0], outputs["pg_advantages"])


def test_every_catalogued_mistake_is_known():
    catalogue = json.loads((SHARED / "mistakes.json").read_text(encoding="utf-8"))
    wanted = {mistake["name"] for mistake in catalogue if mistake["topic"] == "vtrace"}
    assert set() < wanted <= {mistake["name"] for mistake in load_references()["hw2.vtrace"].mistakes}
