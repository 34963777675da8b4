"""Which items are not independent of each other, because they show the same picture."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from typing import NamedTuple

from pbench_fixtures.core.items import Item
from pbench_fixtures.core.results import Result

# What is shared by more items than this, and by more than this share of a suite or a category, is
# a backdrop. As one observation, its items could all fail without the test having a say.
_FEW_ITEMS = 8
_LARGE_SHARE = 0.1


class _Member(NamedTuple):
    id: str
    category: str
    media: tuple[str, ...]


def with_groups(items: Sequence[Item]) -> tuple[Item, ...]:
    """Give a group to each of a suite's items that the user gave none."""
    members = [
        _Member(item.id, item.category, () if item.group else tuple(m.digest for m in item.media))
        for item in items
    ]
    groups = zip(items, _groups(members), strict=True)
    return tuple(replace(item, group=item.group or group) for item, group in groups)


def with_shown_groups(results: Sequence[Result]) -> tuple[Result, ...]:
    """The same for Python tests, whose media are known only once they have run."""
    members = [
        _Member(each.id, each.category, each.media if each.group in each.media else ())
        for each in results
    ]
    return tuple(
        replace(result, group=group) if member.media else result
        for result, member, group in zip(results, members, _groups(members), strict=True)
    )


def _groups(members: Sequence[_Member]) -> list[str]:
    common = _common(members, lambda member: set(member.media))
    members = [m._replace(media=tuple(x for x in m.media if x not in common)) for m in members]
    linked = _linked(members)
    # A long chain of items, each of which shares a picture with the next, is cut.
    chains = _common(members, lambda member: [linked[member.id]])
    uses = Counter(digest for member in members for digest in member.media)
    return [
        min(member.media, key=lambda digest: (uses[digest], digest))
        if linked[member.id] in chains
        else linked[member.id]
        for member in members
    ]


def _common(members: Sequence[_Member], names_of: Callable[[_Member], Collection[str]]) -> set[str]:
    """The names that too many members share, in the whole suite or in one category."""
    sizes: Counter[str | None] = Counter()
    uses: Counter[tuple[str | None, str]] = Counter()
    for member in members:
        for scope in (None, member.category):
            sizes[scope] += 1
            uses.update((scope, name) for name in names_of(member))
    return {
        name
        for (scope, name), used in uses.items()
        if used > max(_FEW_ITEMS, _LARGE_SHARE * sizes[scope])
    }


def _linked(members: Sequence[_Member]) -> dict[str, str]:
    """By id, a name for all the members that it is linked to through shared media."""
    leader: dict[str, str] = {}

    def find(name: str) -> str:
        while (above := leader.setdefault(name, name)) != name:
            leader[name] = leader[above]
            name = above
        return name

    for member in members:
        roots = [find(digest) for digest in member.media]
        leader.update(dict.fromkeys(roots, min(roots, default="")))
    return {member.id: find(member.media[0]) if member.media else member.id for member in members}
