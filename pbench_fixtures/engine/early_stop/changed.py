"""Ends a run once its replies so far clearly differ from the baseline's."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace

from pbench_fixtures.core.items import Key
from pbench_fixtures.core.results import GateRules, Proof, SuiteRun
from pbench_fixtures.engine.scoreboard import Scoreboard
from pbench_fixtures.gate.drift.suite import DriftTest
from pbench_fixtures.gate.pairing import Pair, pair_replies

_FIRST_LOOK = 12
_GROWTH = 1.25
"""Between one look and the next, the number of requests grows by this much."""
_LOOKS = 25
"""They share alpha. So many reach beyond the requests whose noise is measured."""
_CLEAR_TIMES = 1.5
"""A row whose first requests are only just over the limit may end below it."""


class ChangedWatch:
    def __init__(
        self, baselines: Mapping[str, SuiteRun], scoreboard: Scoreboard, rules: GateRules
    ) -> None:
        # Only at its end could a run measure the noise that its baseline lacks.
        self._baselines = {
            name: each for name, each in baselines.items() if any(r.noise for r in each.results)
        }
        self._stored = {old.key: old for each in self._baselines.values() for old in each.results}
        self._scoreboard = scoreboard
        self._rules = replace(
            rules, alpha=rules.alpha / _LOOKS, max_drift=_CLEAR_TIMES * rules.max_drift
        )
        self._pairs: defaultdict[str, list[Pair]] = defaultdict(list)
        self._next_look: defaultdict[str, float] = defaultdict(lambda: _FIRST_LOOK)

    def add(self, key: Key) -> tuple[Proof, ...]:
        suite, result = key[0], self._scoreboard.results.get(key)
        if not (found := result and pair_replies(self._stored.get(key), result)):
            return ()
        pairs = self._pairs[suite]
        pairs.append(found)
        if len(pairs) < self._next_look[suite]:
            return ()
        self._next_look[suite] = _GROWTH * len(pairs)
        test = DriftTest(self._baselines[suite], None, pairs, self._rules)
        return tuple(Proof(suite, row, shows="changed") for row in test.changed_rows)
