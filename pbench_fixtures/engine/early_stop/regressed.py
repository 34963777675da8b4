"""Ends a run once a drop in a score is proven."""

from __future__ import annotations

from collections.abc import Sequence

from pbench_fixtures.core.items import Item, Key
from pbench_fixtures.core.results import GateRules, Proof
from pbench_fixtures.engine.scoreboard import Scoreboard
from pbench_fixtures.gate.pairing import pair
from pbench_fixtures.gate.readings import against_stored_score
from pbench_fixtures.stats.sequential import SequentialTest


class RegressedWatch:
    def __init__(self, planned: Sequence[Item], scoreboard: Scoreboard, rules: GateRules) -> None:
        self._keys, self._scoreboard = {item.key for item in planned}, scoreboard
        self._test = SequentialTest(planned, rules)

    def add(self, key: Key) -> tuple[Proof, ...]:
        return self._test.add(*key, self._surest_difference(key)) if key in self._keys else ()

    def _surest_difference(self, key: Key) -> float | None:
        """An item's change, counting only a loss that does not depend on how it is scored."""
        result = self._scoreboard.results.get(key)
        found = result and pair(self._scoreboard.before.get(key), result)
        if not found:
            return None
        return max(found.shown_difference, against_stored_score(found).shown_difference)
