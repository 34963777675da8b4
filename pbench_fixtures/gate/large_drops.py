"""Settles a large drop that the paired test cannot prove.

The row's items are asked again, in stages. A loss that repeats is evidence, and a row that is
merely noisy clears itself. Where nothing can be asked again, the run's own noise decides.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import median

import numpy as np

from pbench_fixtures.core.results import GateRules
from pbench_fixtures.gate.noise import ITEMS_IN_A_DRAW, Noise
from pbench_fixtures.gate.pairing import Hypothesis, Pair, drop_of
from pbench_fixtures.stats.exchange import exchange_p_value

STAGES = (2, 5, 10)
"""How often each item has been asked again at the end of each stage."""

LARGE_DROP = 20
"""In points, as are the next two."""
_HEAVY_LOSSES = 30
"""Before gains are set against them. These are asked again however noisy the run is."""
_SEVERE_LOSSES = 40
"""If these repeat in a row of many items they never pass, however few groups they are in."""
_MANY_ITEMS = 9
_LONG_ROW = 100
"""From this many items, half of `LARGE_DROP` is large too."""

# Shares of alpha. The paired test leaves them unused in the small rows that are settled here.
_PROOF_SHARE = 0.1
_NOISE_SHARE = 0.1
_BY_ITEM_SHARE = 0.4
_MOST_REPEATS = 4
"""Of those under --pb-repeats. The choices among more would take long to count."""


@dataclass(frozen=True)
class Settlement:
    passes: bool = True
    p: float | None = None
    """Set if asking again proved the drop. It is adjusted for the number of rows."""
    reasks_wanted: int = 0
    """How often each item of the row should have been asked again, if that is not yet so."""


def needs_settling(row: Sequence[Pair], rules: GateRules) -> bool:
    """Whether the row lost so much that only its noise could let it pass."""
    is_heavy = drop_of(row) >= 0 and _has_losses(row, max(_HEAVY_LOSSES, rules.tolerance))
    return is_heavy or _is_large(row, rules)


class LargeDrops:
    def __init__(self, rows: Mapping[Hypothesis, Sequence[Pair]], rules: GateRules) -> None:
        """`rows` are all that the run gates."""
        self._noise, self._rules, self._rows = Noise(rows), rules, len(rows)
        self._can_ask = any(pair.after.reasks for row in rows.values() for pair in row)

    def settle(self, row: Sequence[Pair]) -> Settlement:
        if not needs_settling(row, self._rules):
            return Settlement()
        if not (_has_losses(row, _HEAVY_LOSSES) or self._is_unexplained(row, by_item=True)):
            return Settlement()
        done = min((len(pair.after.reasks) for pair in row if not pair.dropped), default=0)
        if done < STAGES[0]:
            return Settlement(self._passes_unsettled(row), reasks_wanted=STAGES[0])
        if not any(each.score is not None for pair in row for each in pair.after.reasks):
            return Settlement(passes=not _is_large(row, self._rules))
        return self._settle_reasked(row, done)

    def _settle_reasked(self, row: Sequence[Pair], done: int) -> Settlement:
        if not _is_large(_summarised(row, done, _usual), self._rules):
            return Settlement()
        p = _p_value(row, done) * self._rows / _PROOF_SHARE
        if p <= self._rules.alpha:
            all_scored = all(each.score is not None for one in row for each in one.after.reasks)
            return Settlement(passes=False, p=p if all_scored else None)
        if done < STAGES[-1]:
            next_stage = min(stage for stage in STAGES if stage > done)
            return Settlement(self._passes_unsettled(row), reasks_wanted=next_stage)
        # Too few groups for a proof, or too noisy a row. One lucky reply does not clear an item.
        losses = _summarised(row, done, lambda old, new: min(sorted(new)[-2], old))
        has_many = len(row) >= _MANY_ITEMS or _is_more_than_a_slip(losses)
        is_severe = has_many and _has_losses(losses, _SEVERE_LOSSES)
        return Settlement(passes=not (is_severe or self._is_unexplained(losses, by_item=True)))

    def _passes_unsettled(self, row: Sequence[Pair]) -> bool:
        """What holds if the row is asked no more. A noisy run of many rows runs out of calls."""
        is_severe = drop_of(row) >= _SEVERE_LOSSES
        if self._can_ask and is_severe and len(row) >= _MANY_ITEMS and _is_large(row, self._rules):
            return False  # The extra calls were spent on other rows.
        return not self._is_unexplained(row, by_item=_is_more_than_a_slip(row) or is_severe)

    def _is_unexplained(self, row: Sequence[Pair], *, by_item: bool) -> bool:
        """Whether the drop is large, and more than the noise in the rest of the run explains.

        With `by_item`, a row of many items is also tested with a group's items counted singly,
        unless the run shows that they move together.
        """
        if not _is_large(row, self._rules):
            return False
        noise, allowed = self._noise, self._rules.alpha / self._rows
        if noise.chance(row) <= _NOISE_SHARE * allowed:
            return True
        if not by_item or len(row) < _MANY_ITEMS:
            return False
        return noise.chance(row, noise.most_moving_together) <= _BY_ITEM_SHARE * allowed


def _is_large(row: Sequence[Pair], rules: GateRules) -> bool:
    """Whether the row lost `LARGE_DROP` points or half its score, on more than one item."""
    drop = drop_of(row)
    if drop <= rules.tolerance or sum(pair.difference < 0 for pair in row) < 2:
        return False
    if len(row) >= _LONG_ROW and drop >= LARGE_DROP / 2:
        return True
    score = 100 * sum(pair.before.score or 0 for pair in row) / len(row)
    return drop >= min(LARGE_DROP, score / 2)


def _is_more_than_a_slip(row: Sequence[Pair]) -> bool:
    """A few losses on one picture may be one slip of the run's, or one lucky baseline."""
    return sum(pair.difference < 0 for pair in row) > ITEMS_IN_A_DRAW


def _has_losses(row: Sequence[Pair], points: float) -> bool:
    """Whether two or more lost items cost the row this much, whatever others gained."""
    losses = [-pair.difference for pair in row if pair.difference < 0]
    return len(losses) > 1 and round(100 * sum(losses) / len(row), 7) >= points


def _new_scores(pair: Pair, done: int) -> list[float]:
    """The run's scores of an item, then those from asking again. A missing one counts as 0."""
    first = [each.score or 0.0 for each in pair.after.each_repeat[:_MOST_REPEATS]]
    if pair.dropped:
        return first + first[:1] * done
    return first + [each.score or 0.0 for each in pair.after.reasks[:done]]


def _summarised(
    row: Sequence[Pair], done: int, summary: Callable[[float, list[float]], float]
) -> list[Pair]:
    """The row, with each item's new score made by `summary` from its old and all its new ones."""
    summarised = []
    for pair in row:
        old = pair.before.score or 0.0
        new = summary(old, _new_scores(pair, done))
        summarised.append(replace(pair, difference=round(new - old, 9)))
    return summarised


def _usual(old: float, new: list[float]) -> float:
    """A loss counts if it mostly repeats. A gain must always, or noise could offset real losses."""
    return min(median(new), max(old, min(new)))


def _p_value(row: Sequence[Pair], done: int) -> float:
    repeats = min(_MOST_REPEATS, *(len(pair.before.each_repeat) for pair in row))
    groups: defaultdict[str, list[list[float]]] = defaultdict(list)
    for pair in row:
        old = [each.score or 0.0 for each in pair.before.each_repeat[:repeats]]
        groups[pair.after.group].append(old + _new_scores(pair, done)[-(repeats + done) :])
    return exchange_p_value([np.array(scores) for scores in groups.values()], repeats)
