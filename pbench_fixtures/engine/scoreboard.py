"""The results of a run so far. Each run of a test adds one repeat of one item."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from pbench_fixtures.core.items import Key
from pbench_fixtures.core.results import Reask, Result
from pbench_fixtures.scoring.repeats import combined
from pbench_fixtures.scoring.rescoring import paired_entry, partners


@dataclass(frozen=True)
class Scored:
    """What one run of a test found."""

    result: Result
    before: Mapping[int, Result] = field(default_factory=dict)
    """Repeats of the baseline, by their number, scored by this run's rubrics."""


class Scoreboard:
    def __init__(self, repeats: int, stored: Mapping[Key, Result]) -> None:
        """`stored` has the baseline's entries."""
        self._repeats, self._stored = repeats, stored
        self._pending: defaultdict[Key, dict[int, Scored | None]] = defaultdict(dict)
        self.results: dict[Key, Result] = {}
        self.before: dict[Key, Result] = {}
        """The baseline's entries, scored by today's rubrics."""
        self.unscored: set[Key] = set()
        self.dropped: set[Key] = set()
        """Those of the unscored whose tests may have ended because of a reply."""

    def has(self, key: Key, repeat: int) -> bool:
        return repeat in self._pending.get(key, ()) or self.is_settled(key)

    def is_settled(self, key: Key) -> bool:
        """Whether every repeat of the item is in."""
        return key in self.results or key in self.unscored

    def add(self, key: Key, repeat: int, scored: Scored | None, *, dropped: bool = False) -> None:
        """`scored` is None if the test was skipped, or failed outside its checks."""
        if dropped:
            self.dropped.add(key)
        self._pending[key][repeat] = scored
        if len(self._pending[key]) < self._repeats:
            return
        repeats = [each for _, each in sorted(self._pending.pop(key).items()) if each]
        if len(repeats) < self._repeats:
            self.unscored.add(key)
            return
        self.results[key] = result = combined([each.result for each in repeats])
        if key in self._stored:
            numbers = enumerate(partners(self._stored[key], self._repeats))
            before = [repeats[partner].before.get(number) for number, partner in numbers]
            if entry := paired_entry(before, result):
                self.before[key] = entry

    def add_reask(self, key: Key, reask: Reask) -> None:
        result = self.results[key]
        self.results[key] = replace(result, reasks=(*result.reasks, reask))
