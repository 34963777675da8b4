"""Pairs the entries of two lists, the most alike first."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence

import numpy as np


def partners(
    expected: Sequence[Iterable[Hashable]], found: Sequence[Iterable[Hashable]]
) -> dict[int, int]:
    """By the place of an expected entry, that of its partner. Each entry is given as its values.

    Of entries that are equally alike, those in the nearest places pair up.
    """
    own, other = _holders(expected), _holders(found)
    shared = np.zeros((len(expected), len(found)), np.float32)
    sizes = np.zeros((len(expected), 1), np.float32)
    for value, places in own.items():
        sizes[places] += 1
        if value in other:
            shared[np.ix_(places, other[value])] += 1
    apart = np.abs(np.subtract.outer(np.arange(len(expected)), np.arange(len(found))))
    order = np.lexsort((apart.ravel(), -(shared / np.maximum(sizes, 1)).ravel()))
    paired: dict[int, int] = {}
    taken: set[int] = set()
    for pair in order.tolist():
        place, partner = divmod(pair, len(found))
        if place not in paired and partner not in taken:
            paired[place] = partner
            taken.add(partner)
            if len(paired) == min(shared.shape):
                break
    return paired


def _holders(entries: Sequence[Iterable[Hashable]]) -> dict[Hashable, list[int]]:
    """For each value, the entries that have it. A value's second occurrence is another value."""
    holders: defaultdict[Hashable, list[int]] = defaultdict(list)
    for place, values in enumerate(entries):
        for value, times in Counter(values).items():
            for occurrence in range(times):
                holders[value, occurrence].append(place)
    return holders
