"""Rows sorted into clusters that lost the same items.

A suite's categories do not overlap, so each starts a cluster. A slice or the overall score joins
the cluster that accounts for its drop, or takes over the clusters that are only parts of it.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from statistics import fmean

from pbench_fixtures.core.changes import Cause, Trait
from pbench_fixtures.core.items import OVERALL, Key
from pbench_fixtures.gate.causes import has_trait
from pbench_fixtures.gate.pairing import Pair, drop_of
from pbench_fixtures.gate.problems.rows import (
    MOST,
    NEARLY_ALL,
    FallenRow,
    lost_of,
    narrowest_first,
    share_with,
)

_SEVERAL = 3
# A part that fell this many times as far as the rest has a trouble of its own.
_STANDS_OUT = 2


@dataclass(eq=False)
class Cluster:
    core: list[FallenRow]
    """The rows whose items it is about."""
    others: list[FallenRow] = field(default_factory=list)
    """The rows in which those items show too."""

    @property
    def rows(self) -> list[FallenRow]:
        return [*self.core, *self.others]

    @cached_property
    def pairs(self) -> list[Pair]:
        return list({pair.after.key: pair for row in self.core for pair in row.pairs}.values())

    @cached_property
    def items(self) -> set[Key]:
        return {key for row in self.core for key in row.items}

    @cached_property
    def cause(self) -> Cause | None:
        """It is asked for only once the cluster has all its rows."""
        return item_cause(self.rows, self.pairs)


def item_cause(rows: Sequence[FallenRow], pairs: Sequence[Pair]) -> Cause | None:
    """Of the rows' causes, the one about the items that covers most of the lost pairs."""
    lost = lost_of(pairs)
    found = []
    for trait in dict.fromkeys(trait for row in rows for trait in row.traits if trait.is_of_items):
        hits = sum(has_trait(pair, trait) for pair in lost)
        if trait.subject != "category" and hits >= MOST * len(lost):
            share = share_with(trait, pairs)
            found += [Cause(replace(trait, share=share), hits)] if hits > share * len(lost) else []
    return max(found, key=lambda cause: cause.hits, default=None)


def clusters(rows: Iterable[FallenRow]) -> list[Cluster]:
    found: list[Cluster] = []
    for row in sorted(rows, key=narrowest_first):
        _place(row, found)
    by_cause: dict[Trait | Cluster, Cluster] = {}
    for cluster in found:
        key = cluster.cause.trait if cluster.cause else cluster
        by_cause[key] = _joined(by_cause[key], cluster) if key in by_cause else cluster
    return list(by_cause.values())


def _place(row: FallenRow, found: list[Cluster]) -> None:
    near = [cluster for cluster in found if not cluster.items.isdisjoint(row.items)]
    is_explained = row.accounted_for({key for each in near for key in each.items}) >= MOST
    parts = _parts_of(row, near, is_explained=is_explained)
    if is_explained and not parts:
        max(near, key=lambda cluster: row.accounted_for(cluster.items)).others.append(row)
        return
    rest = [cluster for cluster in near if cluster not in parts]
    taken = {pair.after.key for cluster in rest for pair in lost_of(cluster.pairs)}
    found[:] = [cluster for cluster in found if cluster not in parts]
    found.append(Cluster([row.without(taken)], [each for part in parts for each in part.rows]))


def _parts_of(row: FallenRow, near: Sequence[Cluster], *, is_explained: bool) -> list[Cluster]:
    """The clusters that the row tells of better than their own rows do."""
    inside = [cluster for cluster in near if _is_inside(cluster, row)]
    # One customer's fall shows, thinned out, in every category.
    if inside and row.gate.row != OVERALL and all(row.drop > drop_of(c.pairs) for c in inside):
        return inside
    parts = [cluster for cluster in inside if not _stands_out(cluster, row)]
    covered = {key for cluster in parts for key in cluster.items} & row.items.keys()
    is_across_the_board = len(parts) >= _SEVERAL and len(covered) > MOST * len(row.items)
    return parts if is_across_the_board or not is_explained else []


def _is_inside(cluster: Cluster, row: FallenRow) -> bool:
    """Whether the row has the cluster's lost items, and would not hide their cause."""
    [core], lost = cluster.core, lost_of(cluster.pairs)
    if (core.standing, core.gate.suite) != (row.standing, row.gate.suite) or not lost:
        return False
    if fmean((row.original, pair.after.id) in row.items for pair in lost) < NEARLY_ALL:
        return False
    cause = item_cause(cluster.rows, cluster.pairs)
    return cause is None or share_with(cause.trait, row.lost) >= MOST


def _stands_out(cluster: Cluster, row: FallenRow) -> bool:
    rest = [change for key, change in row.items.items() if key not in cluster.items]
    return bool(rest) and drop_of(cluster.pairs) >= _STANDS_OUT * -100 * fmean(rest)


def _joined(first: Cluster, second: Cluster) -> Cluster:
    if first.core[0].standing == second.core[0].standing:
        return Cluster(first.core + second.core, first.others + second.others)
    return Cluster(first.core, first.others + second.rows)
