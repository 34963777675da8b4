"""What follows a headline: what got worse and why, and then how much the rest proves."""

from __future__ import annotations

from collections.abc import Iterator

from pbench_fixtures.core.comparison import Change, Comparison, SuiteComparison
from pbench_fixtures.core.text import count, one_line
from pbench_fixtures.gate.decisions import gated_rows
from pbench_fixtures.gate.headline import leading
from pbench_fixtures.reports import phrases

_MOST_GATES = 6
_MOST_UNPROVEN = 3
_MOST_FIELDS = 4


def findings(comparison: Comparison) -> Iterator[str]:
    """One sentence for each failed gate but the headline's, each cause and each unproven drop."""
    changes = _changes(comparison)
    failed = [*leading(comparison.gates, "regressed"), *leading(comparison.gates, "no verdict")]
    told: set[str] = set()
    for place, gate in enumerate(failed[:_MOST_GATES]):
        if place:
            yield one_line(gate.message.splitlines()[0], 600)
        causes = changes[gate.name].causes if gate.name in changes else ()
        yield from (one_line(cause, 400) for cause in causes if cause not in told)
        told.update(causes)
    if others := len(failed[_MOST_GATES:]):
        yield f"{count(others, 'more gate')} failed."
    yield from filter(None, map(fallen_fields, comparison.suites))
    yield from (g.message for g in comparison.gates if g.passed and g.measured is not None)
    yield from unproven_drops(comparison)


def unproven_drops(comparison: Comparison) -> Iterator[str]:
    changes = _changes(comparison)
    names = {gate.name for gate in comparison.gates if gate.passed}
    drops = [name for name in changes if name in names and phrases.is_unproven_drop(changes[name])]
    drops.sort(key=lambda name: changes[name].delta)
    for name in drops[:_MOST_UNPROVEN]:
        yield f"{one_line(name)} {phrases.too_few(changes[name])}."
    if others := len(drops[_MOST_UNPROVEN:]):
        yield f"{others:,} more fell by 20 points or more, which may also be chance."


def quiet_rows(comparison: Comparison) -> str:
    """The categories that passed, in one sentence that says how much that proves."""
    passed = {gate.name for gate in comparison.gates if gate.verdict == "passed"}
    categories = [
        (f"{suite.run.name}/{row.name}" in passed, row.change)
        for suite in comparison.suites
        for row in suite.categories
    ]
    quiet = [c for ok, c in categories if ok and c and not phrases.is_unproven_drop(c)]
    if not quiet:
        return ""
    which = count(len(quiet), "category shows", "categories show")
    if len(quiet) < len(categories):
        which = f"The other {which.removeprefix('1 ')}"
    unseen = max(phrases.most_lost(change) for ok, change in categories if ok and change)
    beyond = " beyond the tolerance" * any(change.tolerated for change in quiet)
    return (
        f"{which} no drop{beyond}. With this many items, a drop of up to "
        f"{count(unseen, 'point')} in a category could go unseen."
    )


def fallen_fields(suite: SuiteComparison) -> str:
    """Only beside a regression: in a run that passes, some field always falls by chance."""
    fell = [
        f"{one_line(row.name, 40)} by {phrases.points(-change.delta)} points "
        f"({len(change.lost):,} lost, {len(change.gained):,} gained)"
        for row in suite.fields
        if (change := row.change) and change.delta < 0
    ]
    slices = (row for rows in suite.slices.values() for row in rows)
    if not fell or not any(map(phrases.regressed, (suite.overall, *suite.categories, *slices))):
        return ""
    more = f" and {len(fell[_MOST_FIELDS:]):,} more" if fell[_MOST_FIELDS:] else ""
    return (
        f"Fields that fell in {one_line(suite.run.name)}: {', '.join(fell[:_MOST_FIELDS])}{more}."
    )


def _changes(comparison: Comparison) -> dict[str, Change]:
    """By the name of its gate."""
    return {
        f"{suite.run.name}/{name}": row.change
        for suite in comparison.suites
        for name, row in gated_rows(comparison.run, suite).items()
        if row.change
    }
