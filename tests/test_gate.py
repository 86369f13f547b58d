"""What must be true of every exercise before its homework is done. `test_starter` and `test_presets` do the rest."""

import ast
import dataclasses
import re

import pytest

from autograder.examples import size_of, smallest_failure
from autograder.probes import probe_of
from autograder.staff.exercise_table import with_exercise_table
from autograder.staff.homework_parts import begun_homeworks, require_parts
from autograder.staff.markers import homework_folders
from autograder.staff.record import section_of
from autograder.staff.variants import edited_files, staff_file, staff_path
from autograder.verdicts import judge, trials_of
from infrastructure.errors import ROOT, CourseError
from infrastructure.files import read_text
from infrastructure.homeworks import all_presets
from tests.conftest import SHIPPED_HOMEWORKS
from tests.solved import BLOCKS, REFERENCES

each_exercise = pytest.mark.parametrize("name", [name for name in BLOCKS if name in REFERENCES])


def attempt(worker, name, edit=None, **options):
    edited = None if edit is None else edited_files(BLOCKS[name], edit)
    return worker.run(name, BLOCKS[name].file, edited=edited, **options)


def correct_answers(name):
    return {"the recorded text": {}} | staff_file(name).ALTERNATIVES


def test_there_is_a_reference_for_each_exercise_and_no_other():
    if unmatched := sorted(BLOCKS.keys() ^ REFERENCES.keys()):
        pytest.fail(
            f"The reference of {', '.join(unmatched)} is missing or stale. Run: make generate", pytrace=False
        )


def test_no_two_exercises_of_a_homework_share_a_place_in_its_order():
    places = [(reference.homework, reference.order) for reference in REFERENCES.values()]
    assert len(set(places)) == len(places)


@each_exercise
@pytest.mark.slow
def test_the_reference_is_fresh(worker, name):
    block, reference, solution = BLOCKS[name], REFERENCES[name], attempt(worker, name)
    assert judge(reference, solution).status == "pass"
    assert (reference.file, reference.function, reference.parameters) == (
        block.file,
        block.function,
        solution.parameters,
    )
    assert (reference.needs, reference.track) == (block.needs, block.track)
    assert reference.points == probe_of(name).points
    assert reference.section == section_of(block)
    assert reference.section or reference.homework not in SHIPPED_HOMEWORKS, (
        f"{staff_path(name)} needs a SECTION."
    )
    assert [(m["name"], m["hint"]) for m in reference.mistakes] == [
        (m.name, m.hint) for m in staff_file(name).MISTAKES
    ]


@each_exercise
@pytest.mark.slow
def test_each_known_mistake_gets_its_own_name_and_a_small_case(worker, name):
    mistakes = staff_file(name).MISTAKES
    assert len({mistake.name for mistake in mistakes}) == len(mistakes) >= 3, (
        f"{staff_path(name)} needs three MISTAKES, each with its own name."
    )
    attempts = []
    for mistake in mistakes:
        assert not re.search(r"torch\.|\w\(\)", mistake.hint), "A hint gives no code."
        for form in mistake.forms:
            attempts.append(wrong := attempt(worker, name, form))
            verdict = judge(REFERENCES[name], wrong)
            assert (verdict.mistake, verdict.status in ("fail", "error")) == (mistake.name, True), form
    assert size_of(smallest_failure(trials_of(REFERENCES[name], attempts[0]))) <= 50


def test_a_failure_links_to_the_chapter_and_a_lost_heading_is_named(worker, monkeypatch):
    verdict = judge(REFERENCES["hw2.gae"], attempt(worker, "hw2.gae", "return rewards"))
    assert "Read about it: hw2_policy_gradient/notes.md#generalised-advantage-estimation\n" in verdict.message
    monkeypatch.setattr(staff_file("hw2.gae"), "SECTION", "gone")
    with pytest.raises(CourseError, match=r"staff/hw2/gae.py: SECTION names no heading.*notes.md#gone"):
        section_of(BLOCKS["hw2.gae"])


@each_exercise
@pytest.mark.slow
def test_correct_alternatives_pass(worker, name):
    assert staff_file(name).ALTERNATIVES, f"{staff_path(name)} needs one of ALTERNATIVES."
    for about, edit in correct_answers(name).items():
        verdict = judge(REFERENCES[name], attempt(worker, name, edit))
        assert verdict.status == "pass", f"{about}: {verdict.message}"


@pytest.mark.full
@each_exercise
@pytest.mark.parametrize("seed", [101, 102, 103])
def test_correct_alternatives_pass_on_other_inputs(worker, name, seed):
    expected = [outcome.to_reference() for outcome in attempt(worker, name, seed=seed).outcomes]
    reference = dataclasses.replace(REFERENCES[name], expected=expected, mistakes=[])
    for about, edit in correct_answers(name).items():
        assert judge(reference, attempt(worker, name, edit, seed=seed)).status == "pass", about


@each_exercise
def test_the_solution_passes_its_independent_tests(name):
    tests = [value for key, value in vars(staff_file(name)).items() if key.startswith("test_")]
    assert tests, f"{staff_path(name)} needs an independent test, named test_*."
    for test in tests:
        test()


@each_exercise
def test_the_block_is_short_and_needs_nothing_later(name):
    block, order = BLOCKS[name], list(REFERENCES)
    assert sum(isinstance(node, ast.stmt) for node in ast.walk(ast.parse(block.code))) <= 18
    assert all(order.index(need) < order.index(name) for need in block.needs)
    assert block.track == "extension" or all(BLOCKS[need].track == "core" for need in block.needs)


@each_exercise
def test_the_block_calls_no_exercise_that_it_does_not_declare(name):
    nodes = ast.walk(ast.parse(BLOCKS[name].code))
    called = {
        node.func.id for node in nodes if isinstance(node, ast.Call) and isinstance(node.func, ast.Name)
    }
    assert {other.id for other in BLOCKS.values() if other.function in called} <= set(BLOCKS[name].needs)


@pytest.mark.parametrize(
    "number", [pytest.param(n, marks=pytest.mark.homework(n)) for n in begun_homeworks()]
)
@pytest.mark.slow
def test_the_handout_lists_every_exercise_and_preset_and_has_model_answers(number):
    try:
        require_parts([number])
    except CourseError as error:
        raise pytest.fail.Exception(str(error), pytrace=False) from None
    handout = read_text(homework_folders()[number] / "README.md")
    own = [reference for reference in REFERENCES.values() if reference.homework == number]
    assert with_exercise_table(handout, number) == handout
    assert [
        name for name in [*(r.id for r in own), *all_presets([number])] if f"`{name}`" not in handout
    ] == []
    assert number not in SHIPPED_HOMEWORKS or 8 <= sum(reference.track == "core" for reference in own) <= 13
    questions = re.findall(r"\*\*(Q\d+)\.", handout)
    assert questions
    assert (
        re.findall(r"\*\*(Q\d+)\.", read_text(ROOT / f"autograder/staff/hw{number}/answers.md")) == questions
    )
