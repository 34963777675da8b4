"""Which items a run should ask again before it gives its verdict."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from pbench_fixtures.core.results import GateRules, Result
from pbench_fixtures.gate.findings import findings
from pbench_fixtures.gate.large_drops import needs_settling
from pbench_fixtures.gate.pairing import Pair, by_hypothesis, drop_of, with_equal_repeats
from pbench_fixtures.gate.readings import other_readings


def rows_to_reask(
    pairs: Sequence[Pair], dropouts: Sequence[Pair], rules: GateRules
) -> Iterator[tuple[list[Result], int]]:
    """Each unsettled row's results, and how often each should have been asked again.

    The largest drop comes first. A run that has regressed already needs no more evidence.
    """
    readings = [pairs, *(reading.pairs for reading in other_readings(pairs, dropouts))]
    if not any(_has_large_drop(reading, rules) for reading in readings):
        return
    found = findings(pairs, rules, dropouts)
    if any(each.regressed and not each.repeated for each in found.values()):
        return
    rows = by_hypothesis(pairs, rules.gate_by)
    for name in sorted(rows, key=lambda name: -drop_of(rows[name])):
        if found[name].reasks_wanted:
            yield [pair.after for pair in rows[name]], found[name].reasks_wanted


def _has_large_drop(pairs: Sequence[Pair], rules: GateRules) -> bool:
    """Most runs have none, and are spared the cost of testing twice."""
    rows = by_hypothesis([with_equal_repeats(pair) for pair in pairs], rules.gate_by)
    return any(needs_settling(row, rules) for row in rows.values())
