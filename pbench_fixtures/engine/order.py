"""The order that items are asked in, and their shards."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Container, Iterable, Sequence
from itertools import chain, zip_longest

from pbench_fixtures.core.digests import digest
from pbench_fixtures.core.items import Item, Key


def round_robin(items: Iterable[Item]) -> list[Item]:
    """One group from each category in turn, so that any beginning of the run is balanced.

    Items with the same media stay together, so they can share a decoding and a vision encoding.
    """
    by_media: defaultdict[object, list[Item]] = defaultdict(list)
    for item in items:
        by_media[tuple(media.digest for media in item.media) or item.key].append(item)
    return _in_turns(chain.from_iterable(by_media.values()))


def for_certifying(items: Iterable[Item], needed: Container[Key]) -> list[Item]:
    """The `needed` items, and then the others as the early test of each category will use them."""
    return sorted(_in_turns(shuffled(items)), key=lambda item: item.key not in needed)


def shuffled(items: Iterable[Item]) -> list[Item]:
    """In an order that is the same in every run, and has nothing to do with what they ask."""
    return sorted(items, key=lambda item: digest("shuffled", item.id))


def grouped(items: Iterable[Item]) -> list[list[Item]]:
    """In the order of each group's first item."""
    groups: defaultdict[tuple[str, str], list[Item]] = defaultdict(list)
    for item in items:
        groups[item.suite, item.group].append(item)
    return list(groups.values())


def _in_turns(items: Iterable[Item]) -> list[Item]:
    queues: defaultdict[tuple[str, str], list[list[Item]]] = defaultdict(list)
    for members in grouped(items):
        queues[members[0].suite, members[0].category].append(members)
    turns = zip_longest(*(queues[key] for key in sorted(queues)), fillvalue=[])
    return list(chain.from_iterable(chain.from_iterable(turns)))


def take_shard(ordered: Sequence[Item], index: int, count: int) -> list[Item]:
    """Groups are dealt one category after another, so that each shard has a part of each."""
    dealt = sorted(ordered, key=lambda item: (item.suite, item.category))
    groups = dict.fromkeys((item.suite, item.group) for item in dealt)
    own = set(list(groups)[index - 1 :: count])
    return [item for item in ordered if (item.suite, item.group) in own]


def in_shard(test_id: str, index: int, count: int) -> bool:
    """For Python tests, whose media are not known before they run."""
    return int(digest(test_id), 16) % count == index - 1
