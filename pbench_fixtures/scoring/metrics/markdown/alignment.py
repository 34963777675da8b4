"""Pairs the parts of two pages in order, so that one missing part does not shift the rest."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from itertools import zip_longest
from typing import TypeVar

from rapidfuzz.distance import Indel, Levenshtein

T = TypeVar("T")


def aligned(
    expected: Sequence[T], found: Sequence[T], *keys: Callable[[T], Hashable]
) -> Iterator[tuple[T | None, T | None]]:
    """Those with an equal first key pair up. Between them the next key decides, or the place."""
    if not (keys and expected and found):
        yield from zip_longest(expected, found)
        return
    key, *others = keys
    start = other_start = 0
    numbered = _numbered(map(key, expected), map(key, found))
    # The last of the blocks is empty, and stands at the end of both.
    for at, other_at, size in Indel.editops(*numbered).as_matching_blocks():
        yield from aligned(expected[start:at], found[other_start:other_at], *others)
        start, other_start = at + size, other_at + size
        yield from zip(expected[at:start], found[other_at:other_start], strict=True)


def similarity(expected: Iterable[Hashable], found: Iterable[Hashable]) -> float:
    """1 minus the edit distance over the longer length."""
    one, other = _numbered(expected, found)
    distance = Levenshtein.distance(one, other, score_hint=64)
    return 1 - distance / max(len(one), len(other), 1)


def _numbered(one: Iterable[Hashable], other: Iterable[Hashable]) -> tuple[list[int], list[int]]:
    """RapidFuzz compares hashes, and small numbers are their own."""
    numbers: dict[Hashable, int] = {}
    first, second = ([numbers.setdefault(x, len(numbers)) for x in side] for side in (one, other))
    return first, second
