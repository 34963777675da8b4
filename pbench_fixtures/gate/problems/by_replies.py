"""Lost items sorted by the way in which their replies fail, such as by one wrong field."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence

from pbench_fixtures.core.changes import Trait
from pbench_fixtures.core.items import Key
from pbench_fixtures.gate.causes import broken_rubrics, causes, has_trait
from pbench_fixtures.gate.pairing import Pair
from pbench_fixtures.gate.problems.rows import (
    MOST,
    NEARLY_ALL,
    SOME,
    FallenRow,
    lost_of,
    narrowest_first,
    share_with,
)

# These mean the same wherever they occur. One wrong answer, for example, does not.
_UNMISTAKABLE = ("truncated", "refused", "empty", "no json", "field", "metric")
_TELLING_METRICS = ("point", "box", "detections", "tool_call")
_FEWEST = 3


def failures(rows: Sequence[FallenRow], pairs: Sequence[Pair]) -> dict[Key, Trait]:
    """How each lost item fails, if that is a cause of some regression. `pairs` hold the rows'."""
    found: dict[Key, Trait] = {}
    lost = lost_of(pairs)
    searched: set[Trait] = set()

    def take(trait: Trait, row: FallenRow) -> None:
        is_everywhere = trait.kind in _UNMISTAKABLE and trait not in searched
        searched.add(trait)
        for pair in lost if is_everywhere else row.lost:
            if pair.after.key not in found and has_trait(pair, trait):
                found[pair.after.key] = trait

    ordered = sorted(rows, key=narrowest_first)
    for row in ordered:
        for trait in row.traits:
            if not trait.is_of_items and share_with(trait, row.without(found).lost) >= MOST:
                take(trait, row)
    for row in ordered:
        while another := _another_trait(row.without(found), list(dict.fromkeys(found.values()))):
            take(another, row)
    return found


def _another_trait(rest: FallenRow, known: Sequence[Trait]) -> Trait | None:
    """One that the row's remaining losses have, if they are more than noise."""
    if not rest.lost or (rest.is_part and not rest.still_fell):
        return None
    # A small row has too few lost items for a cause of its own to be beyond chance.
    for trait in known:
        if share_with(trait, rest.lost) >= NEARLY_ALL:
            return trait
    if not rest.is_regressed:
        return None
    hidden = (cause.trait for cause in causes(rest.pairs)) if rest.is_part else ()
    of_replies = (trait for trait in hidden if not trait.is_of_items)
    return next(of_replies, None) or next(failed_metrics(rest.lost, SOME), None)


def failed_metrics(lost: Sequence[Pair], least: float) -> Iterator[Trait]:
    """Says that the lost items are clicks, for example, which their row's name may not."""
    failed = Counter(metric for pair in lost for metric in {r.metric for r in broken_rubrics(pair)})
    for metric, number in failed.most_common():
        if metric in _TELLING_METRICS and number >= max(least * len(lost), _FEWEST):
            yield Trait("metric", metric)
