"""The stratified sample: the first N of each category in one stable order."""

import bisect
from collections import defaultdict
from collections.abc import Collection, Iterable
from itertools import chain
from operator import itemgetter

from pbench_fixtures.core.digests import digest
from pbench_fixtures.core.items import Item
from pbench_fixtures.core.settings import Sampling

DEFAULT_PER_CATEGORY = 12

_Position = tuple[bool, str]


def per_category(sampling: Sampling, default: int | None = DEFAULT_PER_CATEGORY) -> int | None:
    """How many items to take from each category. None means all."""
    if sampling.per_category is None:
        return default
    return None if sampling.per_category == "all" else sampling.per_category


def kept_ids(suite: str, sampling: Sampling) -> Collection[str]:
    return sampling.kept(suite) if sampling.kept else ()


def position(item_id: str, seed: int | None, kept: Collection[str] = ()) -> _Position:
    """The sort key of the stable order, with `kept` first. Adding an item moves no other."""
    return item_id not in kept, digest(seed or 0, item_id)


class Sample:
    """The first items of each category among items that arrive in any order."""

    def __init__(self, suite: str, sampling: Sampling, default: int | None) -> None:
        self._limit, self._seed = per_category(sampling, default), sampling.seed
        self._first = () if self._limit is None else kept_ids(suite, sampling)
        self._taken: defaultdict[str, list[tuple[_Position, Item]]] = defaultdict(list)

    def admits(self, category: str, item_id: str) -> bool:
        taken = self._taken[category]
        return len(taken) != self._limit or self._position(item_id) < taken[-1][0]

    def add(self, category: str, item: Item) -> None:
        taken = self._taken[category]
        bisect.insort(taken, (self._position(item.id), item), key=itemgetter(0))
        if self._limit is not None:
            del taken[self._limit :]

    def items(self) -> list[Item]:
        return [item for _, item in sorted(chain(*self._taken.values()), key=itemgetter(0))]

    def _position(self, item_id: str) -> _Position:
        return position(item_id, self._seed, self._first)


def sample(suite: str, items: Iterable[Item], sampling: Sampling) -> tuple[Item, ...]:
    taken = Sample(suite, sampling, DEFAULT_PER_CATEGORY)
    for item in items:
        taken.add(item.category, item)
    return tuple(taken.items())
