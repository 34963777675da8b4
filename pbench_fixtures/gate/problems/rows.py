"""A row whose score fell, with what the grouping of problems asks about it."""

from __future__ import annotations

from collections.abc import Container, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from pbench_fixtures.core.changes import Trait
from pbench_fixtures.core.comparison import Gate
from pbench_fixtures.core.items import OVERALL, Key
from pbench_fixtures.gate.causes import has_trait
from pbench_fixtures.gate.pairing import Pair, drop_of
from pbench_fixtures.stats import tails

SOME, MOST, NEARLY_ALL = 0.25, 0.5, 0.8
_ALPHA = 0.01


@dataclass(frozen=True, eq=False)
class FallenRow:
    gate: Gate
    pairs: Sequence[Pair]
    """Items that another problem has taken count as unchanged."""
    original: str
    """The name of its suite, without any perturbation."""

    @property
    def traits(self) -> list[Trait]:
        """Those of its causes."""
        return [cause.trait for cause in self.gate.change.causes] if self.gate.change else []

    @cached_property
    def drop(self) -> float:
        return drop_of(self.pairs)

    @cached_property
    def lost(self) -> list[Pair]:
        return lost_of(self.pairs)

    @cached_property
    def items(self) -> dict[Key, float]:
        """Each item's shown change. A perturbed item goes by its original's key."""
        return {
            (self.original, pair.after.id): 0.0 if pair.unread else pair.difference
            for pair in self.pairs
        }

    @property
    def is_regressed(self) -> bool:
        return self.gate.verdict == "regressed"

    @property
    def is_perturbed(self) -> bool:
        return self.gate.suite != self.original

    @property
    def is_category(self) -> bool:
        return self.gate.row == self.pairs[0].after.category

    @property
    def is_part(self) -> bool:
        """Whether other problems have taken much of what its gate lost."""
        assert self.gate.change
        return len(self.lost) < NEARLY_ALL * len(self.gate.change.lost)

    @property
    def standing(self) -> tuple[bool, bool]:
        """Rows of a lower standing may show a problem, but do not shape it."""
        return not self.is_regressed, self.is_perturbed

    @property
    def still_fell(self) -> bool:
        """Whether its losses outnumber its gains by more than chance explains."""
        moved = sum(pair.difference != 0 for pair in self.pairs)
        return tails.binomial(len(self.lost), moved, 0.5) <= _ALPHA

    def without(self, taken: Container[Key]) -> FallenRow:
        return replace(self, pairs=[unchanged_if(p.after.key in taken, p) for p in self.pairs])

    def accounted_for(self, items: Container[Key]) -> float:
        """The share of its net drop that is on these items."""
        total = sum(self.items.values())
        own = sum(change for key, change in self.items.items() if key in items)
        return own / total if total < 0 else 0.0


def narrowest_first(row: FallenRow) -> tuple[tuple[bool, bool], bool, bool, float]:
    return row.standing, not row.is_category, row.gate.row == OVERALL, -row.drop


def unchanged_if(condition: bool, pair: Pair) -> Pair:
    return replace(pair, difference=0.0) if condition and pair.difference else pair


def lost_of(pairs: Sequence[Pair]) -> list[Pair]:
    return [pair for pair in pairs if pair.difference < 0]


def share_with(trait: Trait, pairs: Sequence[Pair]) -> float:
    return sum(has_trait(pair, trait) for pair in pairs) / max(len(pairs), 1)
