"""Chooses what to say about a failed exercise: for each thing that is wrong, the most telling test that fits."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

from autograder.diagnoses.diagnosis import quoted
from autograder.tracing import gradients
from autograder.tracing.broadcasts import broadcast
from autograder.tracing.counterparts import WrongValue, wrong_argument, wrong_constant, wrong_variable
from autograder.tracing.departures import Departure, Pair, same
from autograder.tracing.findings import Finding, about_departure
from autograder.tracing.naming import RESULT, best_match, effect_marks, has_marks, mark_of, under_name
from autograder.tracing.procedure import procedure_faults
from autograder.tracing.sources import unread_settings, wrong_sources
from autograder.tracing.stored import Signature
from autograder.tracing.values import explain_value


class Explainer:
    """`pairs` are the failing cases, the clearest first. In `misreported` ones, more than the weights is wrong."""

    def __init__(
        self, pairs: Sequence[Pair], signatures: Sequence[Signature], misreported: Sequence[Pair]
    ) -> None:
        self.pairs, self.signatures, self.misreported = pairs, signatures, misreported
        self.marks = effect_marks(pairs)

    def findings(self) -> list[Finding]:
        """One for each fault, in the order in which they are best mended."""
        by_network: dict[str, list[Departure]] = defaultdict(list)
        for departure in (own for pair in self.pairs for own in pair.departures):
            by_network[departure.network].append(departure)
        if "" in by_network:
            return list(filter(None, [self._explain_result(by_network[""])]))

        procedure = [self._named_soft_update(own) for own in procedure_faults(self.pairs)]
        # A wrong number of steps can be why a gradient is wrong, so it comes before the gradients.
        found = [own for own in procedure if "number of steps" in own.touches]
        groups = [own for own in by_network.values() if not any(_follows(one, found) for one in own)]
        first = [group for group in groups if any(own.is_first for own in group)]
        found += filter(None, [*map(self._explain_gradient, first), *procedure])
        found += filter(None, (self._explain_gradient(group) for group in groups if group not in first))
        found += filter(None, [self._wrong_value(map(_wrong_report, self.misreported))])

        distinct: list[Finding] = []
        touched: set[str] = set()
        for finding in sorted(found, key=lambda finding: finding.is_vague):
            distinct += [finding] * touched.isdisjoint(finding.touches)
            touched |= finding.touches
        return distinct

    def _explain_result(self, group: Sequence[Departure]) -> Finding | None:
        finding = self._wrong_value(map(wrong_argument, group)) or broadcast(group) or wrong_sources(group)
        return self._named(group, finding)

    def _explain_gradient(self, group: Sequence[Departure]) -> Finding | None:
        first = [own for own in group if own.is_first]
        if not first:  # All that can be trusted is what does not depend on the weights.
            arguments = (own for own in map(wrong_argument, group) if not _may_be_rearranged(own))
            return self._wrong_value(arguments) or wrong_sources(group)
        if finding := gradients.no_gradient(first):
            return finding
        tests = (
            gradients.leak,
            broadcast,
            lambda own: self._wrong_value(map(wrong_argument, own)),
            gradients.wrong_term,
            lambda own: self._wrong_value(map(wrong_constant, own)),
            wrong_sources,
            gradients.wrong_weight,
            lambda own: self._wrong_value(map(wrong_variable, own)),
            _first_absent,
        )
        found = []
        for finding in filter(None, (test(first) for test in tests)):
            found.append(finding)
            if not finding.is_vague:
                break
        return self._named(first, min(found, key=lambda finding: finding.is_vague))

    def _wrong_value(self, found: Iterable[WrongValue | Finding | None]) -> Finding | None:
        """The value that is the first to be wrong in the most cases."""
        groups: dict[str, list[WrongValue | Finding]] = defaultdict(list)
        for own in filter(None, found):
            groups[own.opening if isinstance(own, WrongValue) else str(own.line)].append(own)
        group = max(groups.values(), key=len, default=[])
        wrong = [own for own in group if isinstance(own, WrongValue)]
        if not wrong:
            return next((own for own in group if isinstance(own, Finding)), None)
        is_partial = any(map(_is_not_alone, wrong[:2] + wrong[2:][-1:]))
        finding = replace(explain_value(wrong), is_partial=is_partial)
        key, network = f"value {wrong[0].right.name}", wrong[0].departure.network or RESULT
        marks = {key: {str(own.departure.pair.number): mark_of(own.got.numbers) for own in wrong}}
        if known := best_match(self.signatures, self.marks | marks, key, self.pairs):
            is_whole = has_marks(self.marks, network, known.marks.get(network, {}))
            return under_name(replace(finding, is_partial=finding.is_partial or not is_whole), known)
        return finding if any(own.is_sure for own in wrong) or not finding.is_vague else None

    def _named(self, group: Sequence[Departure], finding: Finding | None) -> Finding | None:
        """The finding, under the name of the known mistake with the same effect, or else with what is never read."""
        key, blank = group[0].network or RESULT, Finding("", 0, group[0].pair.number, is_vague=True)
        finding = finding or blank
        if known := best_match(self.signatures, self.marks, key, self.pairs):
            explained = [name for name, cases in known.marks.items() if has_marks(self.marks, name, cases)]
            touches = finding.touches | {known.name} | {f"gradient of {name}" for name in explained}
            is_partial = len(known.marks[key]) < len(self.marks[key])
            return under_name(replace(finding, touches=touches, is_partial=is_partial), known)
        if finding.is_vague and (unread := unread_settings(self.pairs)):
            sentence = f"{finding.sentence} Your code never reads {quoted(unread, 'or')}.".strip()
            return replace(finding, sentence=sentence, touches=finding.touches | {*unread}, is_vague=False)
        return None if finding is blank else finding

    def _named_soft_update(self, finding: Finding) -> Finding:
        for network in (name for name in self.marks if f"soft update of {name}" in finding.touches):
            if (known := best_match(self.signatures, self.marks, network, self.pairs)) and known.is_inline:
                return under_name(finding, known)
        return finding


def _follows(departure: Departure, findings: Sequence[Finding]) -> bool:
    """Whether a step uses another network after that one's steps, which these findings say are wrong."""
    values = (departure.pair.right.values[index] for index in departure.right_feed)
    stepped = {
        f"gradient of {own.source}" for own in values if own.version and own.source != departure.network
    }
    return any(stepped & finding.touches for finding in findings)


def _may_be_rearranged(wrong: WrongValue | Finding | None) -> bool:
    """An argument of another size may hold the right numbers in other batches, or without their padding."""
    return isinstance(wrong, WrongValue) and wrong.got.numbers.size != wrong.right.numbers.size


def _is_not_alone(wrong: WrongValue) -> bool:
    """Whether a term's weight is wrong too, or another argument that owes nothing to the same values."""
    departure = wrong.departure
    if departure.network and gradients.wrong_weight([departure]):
        return True
    got, right = departure.pair.got, departure.pair.right
    blamed = {wrong.index} | (right.ancestry([wrong.index]) & {*departure.absent})
    other = wrong_argument(replace(departure, blamed=frozenset(blamed)))
    if not isinstance(other, WrongValue):
        return other is not None
    shared = got.ancestry([wrong.got_index]) & got.ancestry([other.got_index])
    strays = [index for index in shared if not departure.pair.is_in_solution(got.values[index].numbers)]
    return other.line != wrong.line and not strays and not wrong.right.source and not other.right.source


def _wrong_report(pair: Pair) -> WrongValue | Finding | None:
    """A call that returns nothing, such as the report of TD errors, whose argument the probe compares."""
    for right in (call for call in pair.right.calls if call.arguments and not call.results):
        got = next((call for call in pair.got.calls if call.name == right.name), None)
        if got is None:
            sentence = f"`{right.name}` should be called in case {pair.number}, and is not."
            return Finding(sentence, 0, pair.number, touches=frozenset([right.name]))
        departure, (name, index) = Departure(pair), next(iter(right.arguments.items()))
        if index in departure.spoiled or name not in got.arguments:
            continue
        given, wanted = pair.got.values[got.arguments[name]].numbers, pair.right.values[index]
        has_parts = all(departure.has(pair.right.values[own].numbers) for own in wanted.parents)
        if has_parts and not (given.shape == wanted.numbers.shape and same(given, wanted.numbers)):
            opening = f"Your call to `{right.name}` gets the wrong `{name}`."
            return WrongValue(departure, index, got.arguments[name], opening, got.line, argument=name)
    return None


def _first_absent(group: Sequence[Departure]) -> Finding:
    """The least that can be said: how far the student's values are the solution's."""
    departure, line = group[0], 0
    absent = [value for index in departure.absent if (value := departure.pair.right.values[index]).name]
    if not absent:
        advice = "Its loss has the right value, so look at where gradients flow and where they stop."
    elif absent[0].numbers.ndim:
        advice = f"Look first at {absent[0].name}: yours are wrong, missing, or not used in its loss."
    else:
        advice = f"The values that go into {absent[0].name} are right, so look at how you combine them."
        line = stray.line if (stray := wrong_variable(departure)) else 0
    finding = about_departure(departure, f"The gradient of `{departure.network}` is wrong. {advice}", line)
    return replace(finding, is_vague=True)
