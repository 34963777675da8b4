"""What follows a headline: what got worse and why, and then how much the rest proves."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from pbench_fixtures.core.comparison import Comparison, Gate, SuiteComparison
from pbench_fixtures.core.findings import Drifted
from pbench_fixtures.core.text import count, one_line
from pbench_fixtures.reports import drift, phrases
from pbench_fixtures.reports.headline import leading
from pbench_fixtures.reports.labels import fallen_labels
from pbench_fixtures.reports.messages import gate_message

_MOST_GATES = 6
_MOST_UNPROVEN = 3
_MOST_FIELDS = 4


def findings(comparison: Comparison) -> Iterator[str]:
    """One sentence for each failed gate but the headline's, each cause and each unproven drop."""
    run = comparison.run
    is_changed = comparison.verdict == "changed"
    failed = [*leading(comparison, "regressed"), *_once_each(leading(comparison, "no verdict"))]
    changes = [one_line(text, 600) for text in drift.where_to_look(comparison)]
    if is_changed:
        yield from changes[1:]
    told: set[str] = set()
    for place, gate in enumerate(failed[:_MOST_GATES]):
        if place or is_changed:
            yield one_line(gate_message(run, gate).summary, 600)
        causes = list(phrases.causes(gate.change))
        yield from (one_line(cause, 400) for cause in causes if cause not in told)
        told.update(causes)
    if others := len(failed[_MOST_GATES:]):
        yield f"{count(others, 'more gate')} failed."
    if not is_changed:
        yield from changes
    yield from fallen_parts(comparison)
    met = (gate for gate in comparison.gates if gate.passed and gate.measured is not None)
    yield from (gate_message(run, gate).summary for gate in met)
    yield from unproven_drops(comparison)


def _once_each(gates: Sequence[Gate]) -> list[Gate]:
    """A doubt about drift has one cause and one remedy, however many rows it is in."""
    first: dict[object, Gate] = {}
    for gate in gates:
        finding = gate.findings[0] if gate.findings else None
        first.setdefault(finding.row.doubt if isinstance(finding, Drifted) else id(gate), gate)
    return list(first.values())


def unproven_drops(comparison: Comparison) -> Iterator[str]:
    changes = {gate.name: gate.change for gate in comparison.gates if gate.passed and gate.change}
    drops = [name for name, change in changes.items() if phrases.is_unproven_drop(change)]
    drops.sort(key=lambda name: changes[name].delta)
    for name in drops[:_MOST_UNPROVEN]:
        yield f"{one_line(name)} {phrases.too_few(changes[name])}."
    if others := len(drops[_MOST_UNPROVEN:]):
        yield f"{others:,} more fell by 20 points or more, which may also be chance."


def quiet_rows(comparison: Comparison) -> str:
    """The categories that passed, in one sentence that says how much that proves."""
    passed = {(gate.suite, gate.row) for gate in comparison.gates if gate.verdict == "passed"}
    categories = [
        ((suite.run.name, row.name) in passed, row.change)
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
    if comparison.run.stopped_as == "certified":
        return f"{which} no drop{beyond}."
    return (
        f"{which} no drop{beyond}. With this many items, a drop of up to "
        f"{count(unseen, 'point')} in a category could go unseen."
    )


def fallen_parts(comparison: Comparison) -> Iterator[str]:
    """The JSON fields and the labels that fell in each suite with a regression."""
    for suite in comparison.suites:
        slices = (row for rows in suite.slices.values() for row in rows)
        # In a suite that passes, some part always falls by chance.
        if any(row.regressed for row in (suite.overall, *suite.categories, *slices)):
            yield from filter(None, (_fallen_fields(suite), fallen_labels(suite)))


def _fallen_fields(suite: SuiteComparison) -> str:
    fell = [
        f"{one_line(row.name, 40)} by {phrases.points(-change.delta)} points "
        f"({len(change.lost):,} lost, {len(change.gained):,} gained)"
        for row in suite.fields
        if (change := row.change) and change.delta < 0
    ]
    if not fell:
        return ""
    more = f" and {len(fell[_MOST_FIELDS:]):,} more" if fell[_MOST_FIELDS:] else ""
    return (
        f"Fields that fell in {one_line(suite.run.name)}: {', '.join(fell[:_MOST_FIELDS])}{more}."
    )
