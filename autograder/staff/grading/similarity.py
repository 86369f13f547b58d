"""Finds pairs of submissions that share code which few others have. It is a list to read, and no verdict."""

import heapq
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

MOST_SHARING = 12  # Code that more submissions have than this is a common idiom, in a class of any size.
LEAST_WEIGHT = 60.0  # About four lines that only the pair has.
LEAST_SHARE = 0.35
MOST_PAIRS = 50


class Pair(NamedTuple):
    weight: (
        float  # The runs of tokens that they share. One that only they have counts 1, a commoner one less.
    )
    share: float  # Of the rare code of the one who has less.
    first: int
    second: int


def similar_pairs(prints: Sequence[NDArray[np.uint32]]) -> list[Pair]:
    """The heaviest pairs, by their indices. An index of the rare runs keeps the time linear in the class."""
    return heapq.nlargest(MOST_PAIRS, _pairs(prints)) if len(prints) > 1 else []


def _pairs(prints: Sequence[NDArray[np.uint32]]) -> Iterator[Pair]:
    everything = np.concatenate(prints)
    owners = np.repeat(np.arange(len(prints), dtype=np.int32), [len(own) for own in prints])
    owners = owners[np.argsort(everything, kind="stable")]
    everything.sort()
    # Half of a small class can have an idiom, and still be fewer than `MOST_SHARING`.
    most = min(MOST_SHARING, max(3, len(prints) // 4))

    def holders(own: NDArray[np.uint32]) -> tuple[NDArray[np.intp], NDArray[np.intp], NDArray[np.float64]]:
        """For each rare run: where its owners begin, how many they are, and its weight."""
        starts = np.searchsorted(everything, own)
        counts = np.searchsorted(everything, own, side="right") - starts
        starts, counts = starts[counts <= most], counts[counts <= most]
        return starts, counts, np.sqrt(2 / np.maximum(counts, 2))

    totals = [holders(own)[2].sum() for own in prints]
    for first, own in enumerate(prints):
        starts, counts, weights = holders(own)
        places = np.arange(counts.sum()) + np.repeat(starts - (np.cumsum(counts) - counts), counts)
        others, which = np.unique(owners[places], return_inverse=True)
        shared = np.bincount(which, np.repeat(weights, counts))
        for second, weight in zip(
            others[shared >= LEAST_WEIGHT], shared[shared >= LEAST_WEIGHT], strict=True
        ):
            if second > first and (share := weight / min(totals[first], totals[second])) >= LEAST_SHARE:
                yield Pair(round(float(weight), 6), float(share), first, int(second))
