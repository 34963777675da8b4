"""Which items a run should ask again before it gives its verdict."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from pbench_fixtures.core.items import Key
from pbench_fixtures.core.results import GateRules, Result
from pbench_fixtures.gate.findings import findings
from pbench_fixtures.gate.large_drops import STAGES, needs_settling
from pbench_fixtures.gate.pairing import Pair, by_hypothesis, drop_of, with_equal_repeats
from pbench_fixtures.gate.readings import other_readings

_LEAST_BUDGET = 500
"""Items are asked again this often in all, or as often as the run has pairs if that is more."""


def reasks_wanted(
    pairs: Sequence[Pair],
    dropouts: Sequence[Pair],
    rules: GateRules,
    can_ask: Callable[[Result], bool] = lambda result: True,
) -> dict[Key, int]:
    """The items of the next stage, and how often each will then have been asked again.

    Empty once all is settled. A run that has regressed already needs no more evidence.
    """
    readings = [
        by_hypothesis([with_equal_repeats(pair) for pair in each], rules.gate_by)
        for each in (pairs, *(reading.pairs for reading in other_readings(pairs, dropouts)))
    ]
    # Most runs have no large drop, and are spared the cost of testing twice.
    if not any(needs_settling(row, rules) for each in readings for row in each.values()):
        return {}
    found = findings(pairs, rules, dropouts)
    if any(each.regressed and not each.repeated for each in found.values()):
        return {}
    rows = by_hypothesis(pairs, rules.gate_by)
    left = max(_LEAST_BUDGET, len(pairs)) - sum(len(pair.after.reasks) for pair in pairs)
    wanted: dict[Key, int] = {}
    drops = {name: max(drop_of(each[name]) for each in readings) for name in rows}
    # The largest drop on any reading comes first, with enough kept back for all its stages.
    for name in sorted(rows, key=lambda name: -drops[name]):
        stage, results = found[name].reasks_wanted, [pair.after for pair in rows[name]]
        if stage and all(map(can_ask, results)) and _tries(results, stage) <= left:
            left -= _tries(results, STAGES[-1])
            for result in results:
                wanted[result.key] = max(stage, wanted.get(result.key, 0))
    return wanted


def _tries(results: Sequence[Result], stage: int) -> int:
    return sum(max(0, stage - len(result.reasks)) for result in results)
