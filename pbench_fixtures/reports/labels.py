"""Precision and recall by label, in words and as the cells of a table."""

from __future__ import annotations

from collections.abc import Sized

from pbench_fixtures.core.comparison import LabelSummary, SuiteComparison
from pbench_fixtures.core.text import one_line
from pbench_fixtures.reports.phrases import points

HEADINGS = ("label", "found", "missed", "false", "precision", "recall")
_MOST_NAMED = 5


def cells(row: LabelSummary) -> list[str]:
    now = row.now
    counts = (now.found, now.missed, now.false)
    return [
        one_line(row.name, 40),
        *(map(_number, counts)),
        _share(now.precision, row.precision_change),
        _share(now.recall, row.recall_change),
    ]


def by_label(suite: SuiteComparison) -> str:
    rows = map(cells, suite.labels[:_MOST_NAMED])
    named = ", ".join(f"{name} {precision} / {recall}" for name, *_, precision, recall in rows)
    return f"Precision / recall: {named}{_and_more(suite.labels)}."


def fallen_labels(suite: SuiteComparison) -> str:
    """The labels that have more missed and false boxes than in the baseline."""
    fell = [
        f"{one_line(row.name, 40)} (missed {_number(row.before.missed)} -> "
        f"{_number(row.after.missed)}, false {_number(row.before.false)} -> "
        f"{_number(row.after.false)})"
        for row in suite.labels
        if row.new_mistakes > 0
    ]
    named = ", ".join(fell[:_MOST_NAMED]) + _and_more(fell)
    return f"Labels that fell in {one_line(suite.run.name)}: {named}." if fell else ""


def _and_more(all_of_them: Sized) -> str:
    rest = len(all_of_them) - _MOST_NAMED
    return f" and {rest:,} more" if rest > 0 else ""


def _number(count: float) -> str:
    return f"{count:,.1f}".removesuffix(".0")


def _share(share: float | None, change: float | None) -> str:
    if share is None:
        return "-"
    return f"{points(share)} ({100 * change:+z.1f})" if change else points(share)
