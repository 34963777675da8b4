"""Ends a run once every row is certified, or has been run whole."""

from __future__ import annotations

from collections import defaultdict, deque
from collections.abc import Mapping, Sequence

from pbench_fixtures.core.items import OVERALL, PYTHON_SUITE, Item, Key
from pbench_fixtures.core.results import COMPUTED_SLICES, GateRules, Proof, SuiteRun
from pbench_fixtures.engine.order import grouped, shuffled
from pbench_fixtures.engine.scoreboard import Scoreboard
from pbench_fixtures.engine.selection import Selection
from pbench_fixtures.gate.pairing import Hypothesis, pair, row_names
from pbench_fixtures.gate.readings import least_difference
from pbench_fixtures.gate.requirements import must_be_run
from pbench_fixtures.stats.certification import Certification


def can_certify_early(
    items: Mapping[Key, Item],
    selection: Selection,
    baselines: Mapping[str, SuiteRun],
    rules: GateRules,
) -> bool:
    """False where the whole run could be red for a reason that a part of it would not show."""
    if len(selection.items) < len(items) or COMPUTED_SLICES.intersection(rules.gate_by):
        return False
    planned = {
        (item.suite, row) for item in items.values() for row in row_names(item, rules.gate_by)
    }
    stored = {
        (name, row)
        for name, baseline in baselines.items()
        for old in baseline.results
        for row in row_names(old, rules.gate_by)
        if name != PYTHON_SUITE
    }
    return planned == stored


class _Row:
    def __init__(self, items: Sequence[Item], paired: Sequence[Item], rules: GateRules) -> None:
        self.unsettled = {item.key for item in items}
        self.test = Certification(len(paired), rules.tolerance, rules.alpha)
        self._groups = deque(grouped(paired))

    def add(self, key: Key, differences: Mapping[Key, float]) -> None:
        """Results are used in the row's own order, because right answers can arrive sooner."""
        self.unsettled.discard(key)
        while self._groups and all(item.key in differences for item in self._groups[0]):
            self.test.add([differences[item.key] for item in self._groups.popleft()])


class CertifiedWatch:
    def __init__(
        self,
        items: Sequence[Item],
        selection: Selection,
        baselines: Mapping[str, SuiteRun],
        scoreboard: Scoreboard,
        rules: GateRules,
    ) -> None:
        self._scoreboard, self._rules = scoreboard, rules
        stored = (old for each in baselines.values() for old in each.results)
        self._stored = {old.key: old.score for old in stored if old.score is not None}
        members: defaultdict[Hypothesis, list[Item]] = defaultdict(list)
        self._rows_of: defaultdict[Key, list[Hypothesis]] = defaultdict(list)
        for item in shuffled(items):
            # A suite's drop is within the tolerance if that of each of its categories is.
            for name in set(row_names(item, rules.gate_by)) - {OVERALL} | {item.category}:
                members[item.suite, name].append(item)
                self._rows_of[item.key].append((item.suite, name))
        self._rows = {
            name: _Row(row, [item for item in row if item.key in self._stored], rules)
            for name, row in members.items()
        }
        self._needed = must_be_run(items, rules)
        self._needed |= {(PYTHON_SUITE, test) for test in selection.python_tests or ()}
        self._differences: dict[Key, float] = {}
        self._errors = 0

    def add(self, key: Key) -> tuple[Proof, ...]:
        self._needed.discard(key)
        result = self._scoreboard.results.get(key)
        self._errors += bool(result and result.error is not None)
        if key in self._stored:
            found = result and pair(self._scoreboard.before.get(key), result)
            self._differences[key] = least_difference(found) if found else -self._stored[key]
        for name in self._rows_of[key]:
            self._rows[name].add(key, self._differences)
        if self._needed or self._errors > self._rules.max_error_rate * len(
            self._scoreboard.results
        ):
            return ()
        unfinished = {name: row for name, row in self._rows.items() if row.unsettled}
        if not all(row.test.is_certified for row in unfinished.values()):
            return ()
        names = {*unfinished, *((suite, OVERALL) for suite, _ in unfinished)}
        return tuple(Proof(*name, shows="certified") for name in sorted(names))
