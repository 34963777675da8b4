"""The score and change of each field of the `json` metric. They explain, and are not gated."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from statistics import fmean

from pbench_fixtures.core.comparison import RowSummary
from pbench_fixtures.core.results import Result
from pbench_fixtures.gate.changes import change
from pbench_fixtures.gate.findings import RowTest
from pbench_fixtures.gate.pairing import Pair, pair
from pbench_fixtures.stats.intervals import estimate

_MOST_FIELDS = 200


def field_rows(results: Sequence[Result], pairs: Sequence[Pair]) -> tuple[RowSummary, ...]:
    """The fields that most items have, with the largest drop first."""
    earlier = {each.after.id: each.before for each in pairs}
    scored: defaultdict[str, list[tuple[Result | None, Result]]] = defaultdict(list)
    for result in results:
        for field, old, new in _field_scores(earlier.get(result.id), result):
            scored[field].append((old, new))
    rows = []
    for field in sorted(scored, key=lambda field: (-len(scored[field]), field))[:_MOST_FIELDS]:
        own = [found for old, new in scored[field] if (found := pair(old, new))]
        score = estimate([new for _, new in scored[field]])
        rows.append(RowSummary(field, score, change(own, RowTest()) if own else None))
    return tuple(sorted(rows, key=lambda row: (row.change.delta if row.change else 0, row.name)))


def _field_scores(old: Result | None, new: Result) -> Iterator[tuple[str, Result | None, Result]]:
    """Each field, with both results as they would be if it were all that was checked."""
    keys = {field: each.key for each in new.checks if (field := each.rubric and each.rubric.field)}
    if keys:
        before, now = _credits(old) if old else {}, _credits(new)
        for field, key in keys.items():
            yield field, old and replace(old, score=before.get(key)), replace(new, score=now[key])


def _credits(result: Result) -> dict[str, float]:
    """Each check's mean over the repeats. By key, because a stored baseline has no rubrics."""
    credits: defaultdict[str, list[float]] = defaultdict(list)
    for check in (check for each in result.each_repeat for check in each.checks):
        credits[check.key].append(check.verdict.credit)
    return {key: fmean(values) for key, values in credits.items()}
