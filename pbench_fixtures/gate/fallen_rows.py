"""Rows whose scores fell, sorted into clusters that lost the same items or lost them alike.

A suite's categories do not overlap, so each starts a cluster. A slice or the overall score joins
the cluster that accounts for its drop, or takes over the clusters that are only parts of it.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from statistics import fmean

from pbench_fixtures.core.changes import Cause, Trait
from pbench_fixtures.core.comparison import Gate
from pbench_fixtures.core.items import OVERALL, Key
from pbench_fixtures.gate.causes import has_trait
from pbench_fixtures.gate.pairing import Pair, drop_of

_MOST, _NEARLY_ALL = 0.5, 0.8
_SEVERAL = 3
# A part that fell this many times as far as the whole has a trouble of its own.
_STANDS_OUT = 2


@dataclass(frozen=True, eq=False)
class FallenRow:
    gate: Gate
    pairs: Sequence[Pair]
    traits: tuple[Trait, ...]
    """Those of its causes."""
    original: str
    """The name of its suite, without any perturbation."""

    @cached_property
    def drop(self) -> float:
        return drop_of(self.pairs)

    @cached_property
    def lost(self) -> list[Pair]:
        return [pair for pair in self.pairs if pair.difference < 0]

    @cached_property
    def items(self) -> dict[Key, float]:
        """Each item's change. A perturbed item goes by its original's key."""
        return {(self.original, pair.after.id): pair.difference for pair in self.pairs}

    @property
    def is_perturbed(self) -> bool:
        return self.gate.suite != self.original

    @property
    def is_category(self) -> bool:
        return self.gate.row == self.pairs[0].after.category

    @property
    def standing(self) -> tuple[bool, bool]:
        """Rows of a lower standing may join this row's cluster, but do not shape it."""
        return self.gate.verdict != "regressed", self.is_perturbed

    def accounted_for(self, items: Collection[Key]) -> float:
        """The share of its net drop that is on these items."""
        total = sum(self.items.values())
        own = sum(change for key, change in self.items.items() if key in items)
        return own / total if total < 0 else 0.0


@dataclass(eq=False)
class Cluster:
    core: list[FallenRow]
    """The rows whose items it is about."""
    others: list[FallenRow] = field(default_factory=list)
    """The rows in which those items show too."""
    _hits: dict[Trait, int] = field(default_factory=dict, init=False)

    @property
    def rows(self) -> list[FallenRow]:
        return [*self.core, *self.others]

    @cached_property
    def pairs(self) -> list[Pair]:
        return list({pair.after.key: pair for row in self.core for pair in row.pairs}.values())

    @cached_property
    def lost(self) -> list[Pair]:
        return [pair for pair in self.pairs if pair.difference < 0]

    @cached_property
    def items(self) -> set[Key]:
        return {key for row in self.core for key in row.items}

    def causes(self) -> list[Cause]:
        """At most one cause in its lost items and one in their replies, of those its rows have."""
        named = dict.fromkeys(trait for row in self.rows for trait in row.traits)
        counted = [Cause(trait, self.hits(trait)) for trait in named]
        best: dict[bool, Cause] = {}
        for cause in sorted(counted, key=lambda cause: -cause.hits):
            if self.mostly_has(cause.trait) and (sized := self._sized(cause)):
                best.setdefault(cause.trait.is_of_items, sized)
        return [best[of_items] for of_items in (True, False) if of_items in best]

    def hits(self, trait: Trait) -> int:
        """How many of its lost items have the trait."""
        if trait not in self._hits:
            self._hits[trait] = sum(has_trait(pair, trait) for pair in self.lost)
        return self._hits[trait]

    def mostly_has(self, trait: Trait, least: float = _MOST) -> bool:
        return self.hits(trait) >= max(1, least * len(self.lost))

    def _sized(self, cause: Cause) -> Cause | None:
        """With its share of all the items. None if it only repeats the name of a row."""
        trait = cause.trait
        if not trait.is_of_items:
            return cause
        share = _share(trait, self.pairs)
        is_a_row = trait.subject == "category" and all(row.is_category for row in self.core)
        if is_a_row or cause.hits <= share * len(self.lost):
            return None
        return Cause(replace(trait, share=share), cause.hits)


def clusters(rows: Iterable[FallenRow]) -> list[Cluster]:
    def narrowest_first(row: FallenRow) -> tuple[tuple[bool, bool], bool, bool, float]:
        return row.standing, not row.is_category, row.gate.row == OVERALL, -row.drop

    by_items: list[Cluster] = []
    for row in sorted(rows, key=narrowest_first):
        _place(row, by_items)
    by_cause: list[Cluster] = []
    for cluster in by_items:
        _merge(cluster, by_cause)
    return by_cause


def _place(row: FallenRow, found: list[Cluster]) -> None:
    near = [cluster for cluster in found if not cluster.items.isdisjoint(row.items)]
    is_explained = row.accounted_for({key for each in near for key in each.items}) >= _MOST
    alike = [cluster for cluster in near if not _has_another_cause(row, cluster)]
    if parts := _parts_of(row, alike, is_explained=is_explained):
        whole = Cluster([row], [each for part in parts for each in part.rows])
        found[found.index(parts[0])] = whole
        found[:] = [cluster for cluster in found if cluster not in parts]
    elif is_explained and alike:
        max(alike, key=lambda cluster: row.accounted_for(cluster.items)).others.append(row)
    else:
        found.append(Cluster([row]))


def _parts_of(row: FallenRow, near: Sequence[Cluster], *, is_explained: bool) -> list[Cluster]:
    """The clusters that the row tells of better than their own rows do."""
    inside = [
        cluster
        for cluster in near
        if (cluster.core[0].standing, cluster.core[0].gate.suite) == (row.standing, row.gate.suite)
        and cluster.lost
        and fmean((row.original, pair.after.id) in row.items for pair in cluster.lost)
        >= _NEARLY_ALL
        and all(_is_common(cause.trait, row.lost) for cause in cluster.causes())
    ]
    # One customer's fall shows, thinned out, in every category.
    if inside and row.gate.row != OVERALL and all(row.drop > drop_of(c.pairs) for c in inside):
        return inside
    parts = [cluster for cluster in inside if drop_of(cluster.pairs) < _STANDS_OUT * row.drop]
    covered = {key for cluster in parts for key in cluster.items} & row.items.keys()
    is_across_the_board = len(parts) >= _SEVERAL and len(covered) > _MOST * len(row.items)
    return parts if is_across_the_board or not is_explained else []


def _has_another_cause(row: FallenRow, cluster: Cluster) -> bool:
    """Whether the row's replies fail in a way that the cluster would leave unsaid."""
    own = _reply_trait(row.traits)
    if own is None or cluster.mostly_has(own):
        return False
    theirs = _reply_trait(cause.trait for cause in cluster.causes())
    return theirs is None or not _is_common(theirs, row.lost)


def _merge(cluster: Cluster, found: list[Cluster]) -> None:
    """Adds the cluster to the first that has the same cause, or else to the list."""
    for place, other in enumerate(found):
        if not (_shares_a_cause(cluster, other) or _shares_a_cause(other, cluster)):
            continue
        if other.core[0].standing == cluster.core[0].standing:
            found[place] = Cluster(other.core + cluster.core, other.others + cluster.others)
        else:
            other.others += cluster.rows
        return
    found.append(cluster)


def _shares_a_cause(one: Cluster, other: Cluster) -> bool:
    mine, theirs = ([cause.trait for cause in each.causes()] for each in (one, other))
    my_replies, their_replies = _reply_trait(mine), _reply_trait(theirs)
    if my_replies and their_replies:
        return my_replies == their_replies
    # A small row has too few lost items for a cause of its own to be beyond chance.
    if their_replies and one.mostly_has(their_replies, _NEARLY_ALL):
        return True
    return not (my_replies or their_replies) and any(trait in theirs for trait in mine)


def _reply_trait(traits: Iterable[Trait]) -> Trait | None:
    return next((trait for trait in traits if not trait.is_of_items), None)


def _is_common(trait: Trait, lost: Sequence[Pair]) -> bool:
    return _share(trait, lost) >= _MOST


def _share(trait: Trait, pairs: Sequence[Pair]) -> float:
    return sum(has_trait(pair, trait) for pair in pairs) / max(len(pairs), 1)
