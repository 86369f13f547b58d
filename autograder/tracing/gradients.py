"""Splits a wrong gradient over the loss's terms: one may be missing, scaled or negated, or a gradient may leak in.

A value's *share* is the part of a network's gradient that passes through it. An error that equals one of the
student's shares is a leak, and one that is a multiple of one of the solution's is a wrongly weighted term.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from autograder.diagnoses.diagnosis import listed
from autograder.outcomes import Numbers
from autograder.tracing.departures import Departure, same
from autograder.tracing.findings import Finding, about_departure, called
from autograder.tracing.relations import factor_between
from autograder.tracing.sources import unread_settings
from autograder.tracing.traces import Trace


class Fit(NamedTuple):
    """In one case, the student's gradient is right but for this factor on one value's share."""

    departure: Departure
    term: int
    factor: float


def no_gradient(departures: Sequence[Departure]) -> Finding | None:
    """The backward pass that trains a network is not the one before its step."""
    first = departures[0]
    assert first.got_move
    got, network = first.pair.got, first.network
    if any(own.gradient.any() or (own.got_move and own.got_move.losses) for own in departures):
        return None
    if any(network in got.values[index].trains for index in got.losses):
        cause = "its backward pass comes later, or its gradient has been cleared since"
    elif not got.losses:
        cause = "there is no backward pass"
    else:
        return None
    sentence = f"`{network}` has no gradient when the optimiser steps: {cause}."
    touches = frozenset([f"gradient of {network}", "leftover gradients", "number of steps"])
    return Finding(sentence, first.got_move.line, first.pair.number, touches=touches)


def leak(departures: Sequence[Departure]) -> Finding | None:
    """One or two of the student's values, without whose shares the gradient would be right."""
    departures = _split(departures)
    found: dict[tuple[str, ...], list[tuple[Departure, tuple[int, ...]]]] = defaultdict(list)
    for departure in departures:
        assert departure.got_move
        shares, values = departure.got_move.shares, departure.pair.got.values
        error = departure.gradient - departure.right_gradient
        named_first = sorted(shares, key=lambda index: (values[index].line, not values[index].name))
        culprits: list[tuple[int, ...]] = [(index,) for index in named_first if same(shares[index], error)]
        for own in culprits or _two_that_add_up(departure.pair.got, shares, error):
            key = tuple(f"{values[i].line} {values[i].name} {values[i].operation}" for i in own)
            found[key] += [(departure, own)] * all(other is not departure for other, _ in found[key])
    best = max(found.values(), key=len, default=[])
    if not _is_convincing([own for own, _ in best], departures):
        return None
    departure, indices = best[0]
    leaking = [departure.pair.got.values[index] for index in indices]
    through = listed(map(called, leaking))
    if all(own.numbers.ndim == 0 and not departure.pair.is_in_solution(own.numbers) for own in leaking):
        sentence = f"The loss has a term that should not train `{departure.network}`: {through}."
    else:
        sentence = f"A gradient leaks into `{departure.network}` through {through}, where it should stop."
    sentence += " Without that, the gradient would be right."
    return replace(
        about_departure(departure, sentence, leaking[0].line), is_partial=len(best) < len(departures)
    )


def _split(departures: Sequence[Departure]) -> list[Departure]:
    """Those in which the student's gradient was split into shares."""
    return [own for own in departures if own.got_move and own.got_move.shares]


def _two_that_add_up(trace: Trace, shares: dict[int, Numbers], error: Numbers) -> list[tuple[int, ...]]:
    """Two values on one path would count the same gradient twice, as the error of a wrong sign does."""
    indices, stacked = list(shares), np.stack(list(shares.values()))
    fits = np.triu((np.abs(stacked[:, None] + stacked - error) < 1e-4).all(axis=-1), 1)
    pairs = [(indices[one], indices[other]) for one, other in np.argwhere(fits)]
    return [pair for pair in pairs if min(pair) not in trace.ancestry([max(pair)])]


def _is_convincing(fitting: Sequence[Departure], departures: Sequence[Departure]) -> bool:
    """A fit must hold in half of the cases, and in more numbers than could agree by chance."""
    evidence = sum(_freedom(own.gradient - own.right_gradient) for own in fitting)
    return 2 * len(fitting) >= len(departures) and evidence >= 2


def _freedom(numbers: Numbers) -> int:
    return len({round(abs(number), 5) for number in numbers} - {0})


def wrong_term(departures: Sequence[Departure]) -> Finding | None:
    """One of the solution's values whose share the student's gradient has too often, or not at all."""
    found: dict[str, dict[Departure, Fit]] = defaultdict(dict)
    for departure in departures:
        assert departure.right_move
        values, error = departure.pair.right.values, departure.gradient - departure.right_gradient
        shares = departure.right_move.shares
        for index in sorted(shares, key=lambda index: values[index].numbers.ndim > 0):
            excess = factor_between(error, shares[index])
            if excess is not None and (values[index].numbers.ndim == 0 or _is_near(excess, -1)):
                found[values[index].name].setdefault(departure, Fit(departure, index, 1 + excess))
    ranked = sorted((list(fits.values()) for fits in found.values()), key=len, reverse=True)
    findings = [finding for fits in ranked if (finding := _misweighted(fits, departures))]
    findings += filter(None, [_two_terms(departures)])
    return min(findings, key=lambda finding: finding.is_vague, default=None)


def _misweighted(fits: Sequence[Fit], departures: Sequence[Departure]) -> Finding | None:
    """One term's factors in all the cases: the same in each, or a count, or neither."""
    if not _is_convincing([fit.departure for fit in fits], departures):
        return None
    departure, index, factor = fits[0]
    term, is_vague = departure.pair.right.values[index], False
    if all(_is_near(fit.factor, factor) for fit in fits):
        fault = _weight_in_words(factor)
        fault += ": it is left out of the loss, or carries no gradient" * _is_near(factor, 0)
    elif all(_is_count(fit, abs(fit.factor)) for fit in fits):
        fault = f"is {abs(factor):.3g} times too large here, as if a sum stood for a mean"
        fault += ", and it has the wrong sign" * (factor < 0)
    elif all(fit.factor and _is_count(fit, 1 / fit.factor) for fit in fits):
        fault = f"is {1 / factor:.3g} times too small here, as if a mean stood for a sum"
    elif clear := [fit for fit in fits if _freedom(fit.departure.gradient) > 1]:
        departure, index, factor = clear[0]
        fault = (
            f"is scaled by {factor:.3g} here, and by other factors elsewhere: look at what it is divided by"
        )
        is_vague = True
    else:
        return None
    sentence = f"In the gradient of `{departure.network}`, {term.name} {fault}."
    if len(unread := unread_settings([departure.pair])) == 1 and not _is_near(factor, -1):
        sentence, is_vague = f"{sentence} Your code never reads `{unread[0]}`.", False
    if term.numbers.ndim:
        sentence = (
            f"No gradient reaches `{departure.network}` through {term.name}: they are detached or unused."
        )
    fitted = [fit.departure for fit in fits]
    return replace(
        about_departure(departure, sentence, _line_of(departure, index)),
        touches=frozenset([f"gradient of {departure.network}", term.name, f"factor {factor:.2g}"]),
        is_partial=any(own not in fitted and term.name in _terms(own) for own in departures),
        is_vague=is_vague,
    )


def wrong_weight(departures: Sequence[Departure]) -> Finding | None:
    """A term that the student computes as the solution does, but weights otherwise. Other faults do not hide it."""
    departures = _split(departures)
    found = [(departure, *own) for departure in departures if (own := _wrong_weight(departure))]
    if not found or 2 * len(found) < len(departures):
        return None
    departure, name, got, right = found[0]
    sentence = f"In your loss, {name} has the coefficient {got:.3g}, and should have {right:.3g}."
    finding = about_departure(departure, sentence)
    return replace(finding, touches=finding.touches | {name})


def _wrong_weight(departure: Departure) -> tuple[str, float, float] | None:
    assert departure.right_move and departure.got_move
    pair, factors = departure.pair, departure.got_move.factors
    for index, right in departure.right_move.factors.items():
        term = pair.right.values[index]
        twins = [own for own in sorted(factors) if same(pair.got.values[own].numbers, term.numbers)]
        for call in (call for call in pair.right.calls if index in call.results and not twins):
            place = call.results.index(index)
            twins = [own.results[place] for own in pair.got.calls if own.name == call.name]
            twins = [own for own in twins if own in factors]
        is_plain = len(twins) == 1 and abs(term.numbers) > 1e-3 and term.name in _terms(departure)
        if is_plain and not _is_near(factors[twins[0]], right):
            return term.name, factors[twins[0]], right
    return None


def _weight_in_words(factor: float) -> str:
    if _is_near(factor, 0):
        return "is missing"
    if _is_near(factor, -1):
        return "has the wrong sign"
    return f"is {abs(factor):.3g} times what it should be" + ", and has the wrong sign" * bool(factor < 0)


def _two_terms(departures: Sequence[Departure]) -> Finding | None:
    """Fits one weight to each of the loss's terms, for all the cases together."""
    terms = [_terms(own) for own in departures]
    names = list(dict.fromkeys(name for own in terms for name in own))
    if len(names) < 2:
        return None
    rows = zip(departures, terms, strict=True)
    shares = np.concatenate(
        [np.stack([own.get(n, 0 * d.gradient) for n in names], axis=1) for d, own in rows]
    )
    gradients = np.concatenate([own.gradient for own in departures])
    weights = np.linalg.lstsq(shares, np.nan_to_num(gradients))[0]
    if _freedom(gradients) <= len(names) + 1 or not same(shares @ weights, gradients):
        return None
    fitted = zip(names, weights, strict=True)
    faults = [f"{name} {_weight_in_words(weight)}" for name, weight in fitted if not _is_near(weight, 1)]
    if not faults:
        return None
    return about_departure(departures[0], f"In the gradient of `{departures[0].network}`, {listed(faults)}.")


def _terms(departure: Departure) -> dict[str, Numbers]:
    """The shares of the scalars that are not made of other such scalars."""
    assert departure.right_move
    right, shares = departure.pair.right, departure.right_move.shares
    scalars = {index for index in shares if right.values[index].numbers.ndim == 0}
    return {right.values[i].name: shares[i] for i in sorted(scalars) if right.ancestry([i]) & scalars == {i}}


def _is_near(factor: float, other: float) -> bool:
    return bool(abs(factor - other) < 2e-3 * max(1, abs(other)))


def _is_count(fit: Fit, factor: float) -> bool:
    """Whether a factor is the size of something that the term is computed from, or the length of its axis."""
    right = fit.departure.pair.right
    arrays = [right.values[own].numbers for own in right.ancestry([fit.term])]
    return any(_is_near(factor, count) for own in arrays for count in (own.size, *own.shape) if count > 1)


def _line_of(departure: Departure, index: int) -> int:
    """Where the student computes the term, if its value is wrong. Otherwise the fault lies in the whole loss."""
    assert departure.got_move and departure.right_move
    pair, share = departure.pair, departure.right_move.shares[index]
    if departure.has(pair.right.values[index].numbers):
        return 0
    for own, got_share in sorted(departure.got_move.shares.items()):
        value = pair.got.values[own]
        if (
            value.numbers.ndim == 0
            and factor_between(got_share, share)
            and not pair.is_in_solution(value.numbers)
        ):
            return value.line
    return 0
