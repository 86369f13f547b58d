"""Says which kinds of partial credit a wrong answer qualifies for.

It goes by the private inputs, and only by cases that the seed changes: a student has the public outputs of the
solution and of every known mistake, and could return those.
"""

from collections.abc import Iterator

from autograder.diagnoses.known import giving
from autograder.outcomes import SINGLE, ordinary
from autograder.references import Reference
from autograder.verdicts import trials_of
from autograder.worker import Attempt

LEAST_PASSED = 2 / 3  # Of the cases, for the rest to count as an edge.


def near_misses(attempt: Attempt, private: Reference, public: Reference) -> Iterator[str]:
    """Each is the name of a setting of `PartialCredit`."""
    if attempt.fault or len(attempt.outcomes) != len(public.outcomes):
        return
    trials = ordinary(trials_of(private, attempt))
    could_be_replayed = giving(public, trials)
    if giving(private, trials) and not could_be_replayed:
        yield "known_mistake"

    passed = [trial for trial in trials if trial.has_right_outputs]
    failed = [trial for trial in trials if not trial.has_right_outputs]
    is_computed = any(not t.got.matches(public.outcomes[t.number - 1], t.case.atol) for t in passed)
    if is_computed and not failed:  # A stress case or a side effect is all that is wrong.
        yield "edge_case"
    elif is_computed and len(passed) >= LEAST_PASSED * len(trials):
        shared = set.intersection(*({*trial.case.tags} for trial in failed))
        if len(failed) == 1 or SINGLE in shared or shared.difference(*(trial.case.tags for trial in passed)):
            yield "edge_case"
