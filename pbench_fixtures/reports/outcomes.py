"""What became of each item, in the order that a reader of a red build needs."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal, TypeAlias, get_args

from pbench_fixtures.core.comparison import Comparison, SuiteComparison
from pbench_fixtures.core.drift import Moved
from pbench_fixtures.core.items import IMAGE_PLACEHOLDER
from pbench_fixtures.core.results import Result, Run
from pbench_fixtures.reports.phrases import regressions

Outcome: TypeAlias = Literal[
    "lost", "error", "moved", "gained", "missed", "scored", "passed", "same", "answered", "unscored"
]
_RANK = {outcome: rank for rank, outcome in enumerate(get_args(Outcome))}


@dataclass(frozen=True, slots=True)
class Entry:
    result: Result
    before: Result | None
    """The baseline's result, if the item was compared."""
    delta: float
    """How its score changed."""
    drift: Moved | None = None
    by_reply: Literal["moved", "same", "answered"] | None = None
    """What the gate `same` found of its reply. One that was not compared is only "answered"."""

    @property
    def outcome(self) -> Outcome:
        """A task has no check to pass or miss, so it is only "scored"."""
        result = self.result
        if self.delta:
            return "lost" if self.delta < 0 else "gained"
        if result.score is None:
            return self.by_reply or ("unscored" if result.error is None else "error")
        if result.missed:
            return "missed"
        return "passed" if result.must_right or result.easy_wrong else "scored"

    @property
    def has_moved(self) -> bool:
        return self.by_reply == "moved"

    @property
    def question(self) -> str:
        return IMAGE_PLACEHOLDER.sub(r"[image \1]", self.result.question).strip()

    @property
    def critical_miss(self) -> bool:
        return self.result.critical and self.result.missed


def entries(comparison: Comparison) -> list[Entry]:
    """Critical misses, then lost items: those of regressed categories first, largest loss first.

    Requests that moved come after errors or, if the verdict is "changed", before lost items.
    """
    regressed = regressions(comparison)
    moved_rank = -1 if comparison.verdict == "changed" else _RANK["moved"]

    def urgency(entry: Entry) -> tuple[bool, int, bool, float]:
        rank = _RANK[entry.outcome]
        if entry.drift and entry.has_moved and moved_rank <= rank:
            return not entry.critical_miss, moved_rank, False, -_size(entry.drift)
        elsewhere = (entry.result.suite, entry.result.category) not in regressed
        return not entry.critical_miss, rank, elsewhere, -abs(entry.delta)

    found = (entry for suite in comparison.suites for entry in _entries(comparison.run, suite))
    return sorted(found, key=urgency)


def _entries(run: Run, suite: SuiteComparison) -> Iterator[Entry]:
    drifts = {each.after.id: each for each in suite.drift.moved} if suite.drift else {}
    # The comparison names only the requests that moved, and counts those that it left out.
    all_compared = bool(suite.drift) and not (suite.new or suite.changed)
    for result in suite.run.results:
        entry, drift = _entry(result, suite.before.get(result.id)), drifts.get(result.id)
        if run.rules.mode != "same" or not result.is_answered:
            yield entry
        elif drift and _stands_out(drift, run.rules.max_drift):
            yield replace(entry, drift=drift, by_reply="moved")
        else:
            yield replace(
                entry, drift=drift, by_reply="same" if drift or all_compared else "answered"
            )


def _entry(result: Result, before: Result | None) -> Entry:
    if before is None or before.score is None or result.score is None:
        return Entry(result, None, 0.0)
    # Not from `Change.lost`, which a shard lacks. Rounded as the gate's pairs are.
    return Entry(result, before, round(result.score - before.score, 9))


def _stands_out(drift: Moved, max_drift: float) -> bool:
    """On most servers every request drifts a little."""
    distance = drift.distance
    is_reworded = distance.text or drift.before.whole_reply != drift.after.whole_reply
    return bool(is_reworded or distance.prompt_tokens or (distance.nats or 0) > max_drift)


def _size(drift: Moved) -> float:
    """As the gate orders them within a suite."""
    return (drift.distance.nats or 0) + drift.distance.text
