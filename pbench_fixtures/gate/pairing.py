"""Which items of a run can be set against its baseline, and why the others cannot."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal, TypeAlias

from pbench_fixtures.core.errors import UsageError
from pbench_fixtures.core.items import OVERALL, PYTHON_SUITE, Item
from pbench_fixtures.core.results import Result, SuiteRun
from pbench_fixtures.scoring.repeats import combined
from pbench_fixtures.scoring.rescoring import asked_alike

Reason: TypeAlias = Literal["changed", "error", "skipped", "removed", "unsampled"]
Hypothesis: TypeAlias = tuple[str, str]
"""A suite, and one of its `row_names`."""


@dataclass(frozen=True)
class Pair:
    before: Result
    after: Result
    difference: float
    dropped: bool = False
    """The item was not compared, and this is what it may have lost."""

    @property
    def is_disputed(self) -> bool:
        """Whether today's rubrics give the baseline another score than the one that was stored."""
        return any(
            each.stored is not None and round(each.stored - (each.score or 0), 9)
            for each in self.before.each_repeat
        )

    @property
    def lacks_checks(self) -> bool:
        """Whether its test made fewer checks than in the baseline, though its code is the same."""
        return sum(each.unchecked for each in self.before.each_repeat) > 0

    @cached_property
    def unread(self) -> bool:
        return self.before.unread or self.after.unread

    @property
    def shown_difference(self) -> float:
        """A reply that the judge could not read is no loss, and may even be a gain."""
        if self.after.unread and not self.before.unread:
            return 1 - (self.before.score or 0)
        return max(self.difference, 0) if self.unread else self.difference


@dataclass(frozen=True)
class Pairing:
    pairs: tuple[Pair, ...] = ()
    new: tuple[Result, ...] = ()
    left_out: Mapping[Reason, list[Result]] = field(default_factory=dict)
    """The baseline's other items, as the run has them where it does."""
    dropouts: tuple[Pair, ...] = ()
    """Those of them that may have dropped out because the model got worse."""

    def count(self, reason: Reason) -> int:
        return len(self.left_out.get(reason, ()))


def row_names(result: Result | Item, fields: Collection[str] = ()) -> list[str]:
    """The rows that an item counts in: its suite's, its category's, and those of these slices."""
    values = ((name, value) for name in fields for value in result.slices.get(name, ()))
    return list(dict.fromkeys([OVERALL, result.category, *(slice_name(*each) for each in values)]))


def by_hypothesis(
    pairs: Sequence[Pair], fields: Sequence[str] = ()
) -> dict[Hypothesis, list[Pair]]:
    covered: defaultdict[Hypothesis, list[Pair]] = defaultdict(list)
    for pair in pairs:
        for name in row_names(pair.after, fields):
            covered[pair.after.suite, name].append(pair)
    return dict(sorted(covered.items()))


def drop_of(row: Sequence[Pair]) -> float:
    """How far the mean score fell, in points."""
    return round(-100 * sum(pair.difference for pair in row) / max(len(row), 1), 7)


def slice_name(name: str, value: str) -> str:
    return f"{name}={value}"


def refuse_unknown_fields(gate_by: Collection[str], fields: Collection[str]) -> None:
    if unknown := set(gate_by) - set(fields):
        raise UsageError(
            f'--pb-gate-by: no item has the field "{min(unknown)}". '
            f"The fields are: {', '.join(sorted(fields)) or 'none'}."
        )


def pair(before: Result | None, after: Result) -> Pair | None:
    if before is None or before.fingerprint != after.fingerprint:
        return None
    if before.score is None or after.score is None:
        return None
    return scored_pair(before, after)


def pair_replies(before: Result | None, after: Result) -> Pair | None:
    """For drift, which needs two replies to the same request and no score."""
    if before and before.reply and after.reply and after.is_answered and asked_alike(before, after):
        return Pair(before, after, 0.0)
    return None


def scored_pair(before: Result, after: Result) -> Pair:
    # Rounded, because a metric's last digits differ between machines.
    return Pair(before, after, round((after.score or 0) - (before.score or 0), 9))


def with_equal_repeats(found: Pair) -> Pair:
    """A mean of four replies and a single reply do not move up and down alike, as tests assume."""
    old, new = found.before.each_repeat, found.after.each_repeat
    if len(old) == len(new):
        return found
    after = replace(combined(new[: len(old)]), reasks=found.after.reasks)
    return replace(scored_pair(combined(old[: len(new)]), after), dropped=found.dropped)


def pair_suite(baseline: SuiteRun, suite: SuiteRun, *, by_reply: bool = False) -> Pairing:
    """Pairs the items that have a score or, with `by_reply`, all that were answered."""

    def counts(result: Result) -> bool:
        return result.is_answered if by_reply else result.score is not None

    paired = pair_replies if by_reply else pair
    if baseline.sighted != suite.sighted:
        raise UsageError(
            f"{suite.name}: one side was run with --pb-no-media and the other was not. "
            "Compare runs that both saw the media, or that both did not."
        )
    if baseline.judge != suite.judge:
        raise UsageError(
            f'{suite.name}: one side was judged by "{baseline.judge}" and the other by '
            f'"{suite.judge}". Judge both alike: pytest --backend=replay --pb-predictions=FILE.'
        )
    stored = {result.id: result for result in baseline.results if counts(result)}
    pairs, new, dropouts = [], [], []
    left_out: dict[Reason, list[Result]] = {}
    for result in suite.results:
        if (old := stored.pop(result.id, None)) is None:
            new += [result] if counts(result) else []
        elif found := paired(old, result):
            pairs.append(found)
        else:
            left_out.setdefault("changed" if counts(result) else "error", []).append(result)
            # An edit to a suite is deliberate. What a Python test asks can change by a bug.
            if not counts(result) or suite.name == PYTHON_SUITE:
                dropouts.append(_dropout(old, result))
    removed, skipped, dropped = set(suite.removed), set(suite.skipped), set(suite.dropped)
    categories = {result.category for result in suite.results}
    for old in stored.values():
        # Even the smallest sample has an item of every category that the source has.
        gone = not suite.narrowed and (suite.whole or old.category not in categories)
        reason: Reason = "removed" if gone or old.id in removed else "unsampled"
        left_out.setdefault("skipped" if old.id in skipped else reason, []).append(old)
        if old.id in dropped:
            dropouts.append(_dropout(old, replace(old, suite=suite.name, score=None)))
    return Pairing(tuple(pairs), tuple(new), left_out, tuple(dropouts))


def _dropout(old: Result, new: Result) -> Pair:
    """Set an item that was not compared against its stored score. Without a score, it has 0."""

    def bare(result: Result) -> Result:
        return replace(result, score=result.score or 0.0, must_right=(), easy_wrong=(), repeats=())

    before = combined([bare(each) for each in old.each_repeat])
    if new.score is None:
        after = combined([bare(new)] * len(old.each_repeat))
    else:
        after = combined([bare(each) for each in new.each_repeat])
    return replace(scored_pair(before, after), dropped=True)
