"""Private inputs differ from the public ones, and a seed that would misjudge anyone is passed over."""

import sys

import pytest
from numpy.random import RandomState

from autograder.loading import HomeworkImporter
from autograder.probes import PROBES, Probe, equation, probe_of
from autograder.references import PUBLIC_SEED, load_references
from autograder.staff.grading.marking.seeds import IGNORES_THE_SEED, SeedTrial, derived_seed
from benchmarks.made_up_class import blocks
from infrastructure.exercises import EXERCISES

NAME = "hw2.pg_loss"


@pytest.mark.parametrize("name", load_references())
def test_every_probe_draws_some_inputs_from_the_seed(name):
    def inputs(seed):
        return [case.to_json() for case in probe_of(name).cases(None, RandomState(seed))]

    assert inputs(PUBLIC_SEED) != inputs(derived_seed("secret", name, 0))


def test_the_key_has_no_flaw(key):
    assert key.warnings == []
    assert len({inputs.seed for inputs in key.private.values()}) == len(key.private)


@pytest.fixture
def choose(monkeypatch):
    """Chooses a seed for a probe that gives other cases on the first so many private seeds."""
    modules, exercises, real = dict(sys.modules), dict(EXERCISES), probe_of(NAME)
    monkeypatch.setattr(sys, "meta_path", list(sys.meta_path))

    def run(count, other):
        odd = {RandomState(derived_seed("secret", NAME, number)).randint(2**31) for number in range(count)}

        def cases(function, rng):
            (copy := RandomState()).set_state(rng.get_state())
            return other(real, function) if copy.randint(2**31) in odd else real.cases(function, rng)

        monkeypatch.setitem(PROBES, NAME, Probe(cases, real.points))
        inputs, flaws = SeedTrial(blocks()[NAME], load_references()[NAME], HomeworkImporter()).choose(
            "secret"
        )
        return [derived_seed("secret", NAME, number) for number in range(9)].index(inputs.seed), flaws

    yield run
    sys.modules.update(modules)
    EXERCISES.update(exercises)


def blind(real, function):
    return [equation(function, "zeros", {"log_probs": [0.0], "advantages": [0.0]})]


def public(real, function):
    return real.cases(function, RandomState(PUBLIC_SEED))


def crashing(real, function):
    return [equation(function, "unequal", {"log_probs": [0.0] * 2, "advantages": [0.0] * 3})]


@pytest.mark.parametrize("other", [blind, public, crashing])
def test_a_seed_with_a_flaw_is_passed_over(choose, other):
    assert choose(1, other) == (1, [])


def test_a_flaw_that_no_seed_mends_is_reported(choose):
    assert choose(9, public) == (0, [IGNORES_THE_SEED])
