"""Whether each gated row of a run fell, with all the rows tested together."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from pbench_fixtures.core.changes import Doubt
from pbench_fixtures.core.perturbations import clean_suite
from pbench_fixtures.core.results import GateRules
from pbench_fixtures.gate.large_drops import LARGE_DROP, LargeDrops
from pbench_fixtures.gate.pairing import (
    Hypothesis,
    Pair,
    by_hypothesis,
    drop_of,
    with_equal_repeats,
)
from pbench_fixtures.gate.readings import Reading, other_readings
from pbench_fixtures.stats.sequential import EARLY_SHARE
from pbench_fixtures.stats.signflip import adjusted_p_values

# With few rows the test stays below alpha, which leaves room for settling large drops. With the
# rows of slices or perturbations it would use all of it.
_SHARE_WITH_EXTRA_ROWS = 0.85


@dataclass(frozen=True)
class RowTest:
    """What the test of one row showed."""

    p: float | None = None
    regressed: bool = False
    doubt: Doubt | None = None
    tolerated: bool = False
    repeated: bool = False
    """It regressed because its losses repeated when they were asked again."""
    reasks_wanted: int = 0

    @property
    def passes(self) -> bool:
        return not (self.regressed or self.doubt)


def findings(
    pairs: Sequence[Pair], rules: GateRules, dropouts: Sequence[Pair] = ()
) -> dict[Hypothesis, RowTest]:
    found = _tested(pairs, rules)
    for reading in other_readings(pairs, dropouts):
        tolerance = max(rules.tolerance, reading.allowance)
        alpha = rules.alpha * reading.share_of_alpha
        other = _tested(reading.pairs, replace(rules, tolerance=tolerance, alpha=alpha))
        found = {name: _joined(each, other[name], reading) for name, each in found.items()}
    return found


def _joined(own: RowTest, other: RowTest, reading: Reading) -> RowTest:
    """A row's finding, given what another reading finds."""
    joined = replace(own, reasks_wanted=max(own.reasks_wanted, other.reasks_wanted))
    if reading.doubt == "scoring" and own.passes != other.passes:
        return replace(joined, regressed=False, doubt="scoring")
    if reading.doubt == "scoring" and own.regressed and not other.regressed:
        return replace(joined, regressed=False, doubt=other.doubt)
    return replace(joined, doubt=reading.doubt) if own.passes and not other.passes else joined


def _tested(pairs: Sequence[Pair], rules: GateRules) -> dict[Hypothesis, RowTest]:
    """The findings on one reading of the scores."""
    covered = by_hypothesis([with_equal_repeats(pair) for pair in pairs], rules.gate_by)
    read = {name: [pair for pair in row if not pair.unread] for name, row in covered.items()}
    # Where unread replies moved a score, the row is tested with them too, within the same alpha.
    mixed = {n: row for n, row in covered.items() if any(p.unread and p.difference for p in row)}
    adjusted = p_values([*read.values(), *mixed.values()], rules)
    with_unread = dict(zip(mixed, adjusted[len(read) :], strict=True))
    at_best = cache(lambda: _p_values_at_best(covered, rules))
    large_drops = LargeDrops(covered, rules)
    found = {}
    for (name, row), p in zip(covered.items(), adjusted, strict=False):
        fell = drop_of(row) > rules.tolerance
        shown = p <= rules.alpha and drop_of(read[name]) > rules.tolerance
        hides_gains = any(pair.unread and pair.shown_difference for pair in row)
        if shown and fell and not (hides_gains and at_best()[name] > rules.alpha):
            found[name] = RowTest(p, regressed=True)
        elif (shown and (fell or name in mixed)) or (
            fell and with_unread.get(name, 1) <= rules.alpha
        ):
            found[name] = RowTest(p, doubt="unread")
        else:
            found[name] = _unproven(row, p, large_drops, rules)
    return found


def _unproven(row: Sequence[Pair], p: float, large_drops: LargeDrops, rules: GateRules) -> RowTest:
    """The finding on a row in which the paired test shows no drop."""
    settled = large_drops.settle(row)
    found = RowTest(p, reasks_wanted=settled.reasks_wanted)
    if settled.passes:
        return replace(found, tolerated=0 < drop_of(row) <= rules.tolerance)
    at_best = drop_of(_as_shown(row))
    if at_best < min(drop_of(row), max(LARGE_DROP, rules.tolerance)):
        return replace(found, doubt="unread")
    if settled.p is None:
        return replace(found, doubt="too few")
    return RowTest(settled.p, regressed=True, repeated=True)


def p_values(rows: Sequence[Sequence[Pair]], rules: GateRules) -> list[float]:
    """For a drop in each row, adjusted for the other rows."""
    if not rows:
        return []
    groups = sorted({_group(pair) for row in rows for pair in row})
    place = {group: index for index, group in enumerate(groups)}
    differences = np.zeros((len(groups), len(rows)))
    for column, row in enumerate(rows):
        for pair in row:
            differences[place[_group(pair)], column] += pair.difference
    # The early test has spent its share of alpha, whether or not it stopped the run.
    share = 1 - EARLY_SHARE if rules.stop_early else 1.0
    suites = {row[0].after.suite for row in rows if row}
    if rules.gate_by or any(clean_suite(name) != name for name in suites):
        share *= _SHARE_WITH_EXTRA_ROWS
    return [min(float(p) / share, 1.0) for p in adjusted_p_values(differences, rules.alpha)]


def _p_values_at_best(
    covered: dict[Hypothesis, list[Pair]], rules: GateRules
) -> dict[Hypothesis, float]:
    """To leave out unread pairs leaves out their gains too, which can make a drop significant."""
    rows = [_as_shown(row) for row in covered.values()]
    return dict(zip(covered, p_values(rows, rules), strict=True))


def _as_shown(row: Sequence[Pair]) -> list[Pair]:
    return [replace(pair, difference=pair.shown_difference) for pair in row]


def _group(pair: Pair) -> tuple[str, str]:
    return clean_suite(pair.after.suite), pair.after.group
