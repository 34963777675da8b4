"""The boxes of each label of the `detections` metric, counted. They explain, and are not gated."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

from pbench_fixtures.core.comparison import BoxCounts, LabelSummary
from pbench_fixtures.core.items import Rubric
from pbench_fixtures.core.results import Result
from pbench_fixtures.gate.pairing import Pair
from pbench_fixtures.scoring.metrics.detections import UNLABELLED, outcomes_of, rubrics_of

_MOST_LABELS = 200

_Counts = defaultdict[tuple[str, str], float]
"""By label and kind of outcome."""


def label_rows(results: Sequence[Result], pairs: Sequence[Pair]) -> tuple[LabelSummary, ...]:
    """The labels with most objects. Those with the most new mistakes come first."""
    earlier = {each.after.id: each.before for each in pairs}
    now, before, after = (_Counts(float) for _ in range(3))
    for result in results:
        if result.score is None or not (rubrics := rubrics_of(result)):
            continue
        old = earlier.get(result.id)
        if old and old.reply:
            _add(old, rubrics, before)
            _add(result, rubrics, now, after)
        else:
            _add(result, rubrics, now)
    rows = [
        LabelSummary(label, *(_of(label, counts) for counts in (now, before, after)))
        for label in {label for label, _ in [*now, *before]}
    ]
    rows.sort(key=lambda row: (-row.now.objects, -row.now.false, row.name))
    return tuple(sorted(rows[:_MOST_LABELS], key=lambda row: -row.new_mistakes))


def _add(result: Result, rubrics: Sequence[Rubric], *totals: _Counts) -> None:
    """An item that was asked several times adds the mean of its repeats."""
    replies = [each.reply for each in result.each_repeat if each.reply]
    for outcome in (each for reply in replies for each in outcomes_of(reply, rubrics)):
        for counts in totals:
            counts[outcome.label or UNLABELLED, outcome.kind] += 1 / len(replies)


def _of(label: str, counts: _Counts) -> BoxCounts:
    kinds = ("found", "missed", "false")
    return BoxCounts(*(round(counts.get((label, kind), 0), 6) for kind in kinds))
