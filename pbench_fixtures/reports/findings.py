"""What follows a headline: the problems, and then how much the rest proves."""

from __future__ import annotations

from collections.abc import Collection, Iterator

from pbench_fixtures.core.changes import Change
from pbench_fixtures.core.comparison import Comparison, SuiteComparison
from pbench_fixtures.core.text import count, one_line
from pbench_fixtures.reports import phrases
from pbench_fixtures.reports.labels import fallen_labels
from pbench_fixtures.reports.messages import gate_message
from pbench_fixtures.reports.problems import Told, told

_MOST_PROBLEMS = 8
_MOST_UNPROVEN = 3
_MOST_FIELDS = 4


def findings(comparison: Comparison) -> Iterator[str]:
    """The lines under a headline in the terminal. A lone problem's summary is that headline."""
    listed = listed_problems(comparison)
    if len(listed) == 1:
        yield from (one_line(cause, 400) for cause in listed[0].causes)
        yield from evidence(listed[0])
    else:
        for number, problem in enumerate(listed, 1):
            yield f"{number}. {one_line(problem.text, 1000)}"
            yield from (f"   {line}" for line in evidence(problem))
    yield from remarks(comparison)


def listed_problems(comparison: Comparison) -> list[Told]:
    """Those that a short summary has room for. A broken rule always has its place."""
    return [
        told(comparison, problem)
        for place, problem in enumerate(comparison.problems)
        if place < _MOST_PROBLEMS or problem.gates[0].measured is not None
    ]


def evidence(problem: Told) -> Iterator[str]:
    if problem.rows:
        yield f"It shows in {problem.rows}."
    if problem.example:
        yield f"For example, {problem.example}"


def remarks(comparison: Comparison) -> Iterator[str]:
    """What follows the problems: parts that fell, rules that were met, and unproven drops."""
    if unlisted := len(comparison.problems) - len(listed_problems(comparison)):
        yield f"{count(unlisted, 'more problem is', 'more problems are')} in report.html."
    yield from fallen_parts(comparison)
    yield from rules_met(comparison)
    yield from unproven_drops(comparison)


def rules_met(comparison: Comparison) -> Iterator[str]:
    met = (gate for gate in comparison.gates if gate.passed and gate.measured is not None)
    yield from (gate_message(comparison.run, gate).summary for gate in met)


def unproven_drops(comparison: Comparison) -> Iterator[str]:
    """Large drops that passed, unless a problem or a larger drop has their lost items."""
    run = comparison.run
    original = {suite.name: run.original_of(suite.name) for suite in run.suites}
    known = {
        (original[new.suite], new.id)
        for problem in comparison.problems
        for _, new in (problem.loss.lost if problem.loss else ())
    }
    large = [
        (gate, gate.change)
        for gate in comparison.gates
        if gate.passed and gate.change and phrases.is_unproven_drop(gate.change)
    ]
    drops: dict[str, Change] = {}
    for gate, change in sorted(large, key=lambda each: each[1].delta):
        lost = {(original[gate.suite], item) for item in change.lost}
        if len(lost & known) <= len(lost) / 2:
            drops[gate.name] = change
            known |= lost
    names = list(drops)
    for name in names[:_MOST_UNPROVEN]:
        yield f"{one_line(name)} {phrases.too_few(drops[name])}."
    if others := len(names[_MOST_UNPROVEN:]):
        yield f"{others:,} more fell by 20 points or more, which may also be chance."


def quiet_rows(comparison: Comparison) -> str:
    """The categories that passed: how many held, how many are lower, and how much that proves."""
    gates = {(gate.suite, gate.row) for gate in comparison.gates if gate.verdict == "passed"}
    rows = [(suite.run.name, row) for suite in comparison.suites for row in suite.categories]
    passed = [row.change for suite, row in rows if row.change and (suite, row.name) in gates]
    quiet = [change for change in passed if not phrases.is_unproven_drop(change)]
    if not quiet:
        return ""
    lower = [change for change in quiet if phrases.has_fallen(change)]
    sentences = []
    if held := len(quiet) - len(lower):
        which = count(held, "category shows", "categories show")
        if len(quiet) < len(rows) and not lower:
            which = f"The other {which.removeprefix('1 ')}"
        sentences.append(f"{which} no drop.")
    if lower:
        sentences.append(_lower(lower))
    if comparison.run.stopped_as != "certified":
        unseen = count(max(map(phrases.most_lost, passed)), "point")
        sentences.append(
            f"With this many items, a drop of up to {unseen} in a category could go unseen."
        )
    return " ".join(sentences)


def _lower(changes: Collection[Change]) -> str:
    size = phrases.drop(min(change.delta for change in changes))
    fell = f"{len(changes):,} categories fell by up to" if len(changes) > 1 else "1 category fell"
    tolerated = [change.tolerated for change in changes]
    if all(tolerated):
        return f"{fell} {size}, which is within the tolerance."
    return f"{fell} {size}, which {'is within the tolerance or ' * any(tolerated)}may be chance."


def fallen_parts(comparison: Comparison) -> Iterator[str]:
    """The JSON fields and the labels that fell in each suite with a regression."""
    losses = [problem.loss for problem in comparison.problems if problem.loss]
    traits = [cause.trait for loss in losses for cause in loss.causes]
    named = {trait.subject for trait in traits if trait.kind == "field"}
    for suite in comparison.suites:
        slices = (row for rows in suite.slices.values() for row in rows)
        # In a suite that passes, some part always falls by chance.
        if any(row.regressed for row in (suite.overall, *suite.categories, *slices)):
            yield from filter(None, (_fallen_fields(suite, named), fallen_labels(suite)))


def _fallen_fields(suite: SuiteComparison, named: Collection[str]) -> str:
    """Empty if the problems have `named` them all."""
    fell = {row.name: row.change for row in suite.fields if row.change and row.change.delta < 0}
    if all(name in named for name in fell):
        return ""
    parts = [
        f"{one_line(name, 40)} by {phrases.points(-change.delta)} points "
        f"({len(change.lost):,} lost, {len(change.gained):,} gained)"
        for name, change in fell.items()
    ]
    more = f" and {len(parts[_MOST_FIELDS:]):,} more" if parts[_MOST_FIELDS:] else ""
    return (
        f"Fields that fell in {one_line(suite.run.name)}: {', '.join(parts[:_MOST_FIELDS])}{more}."
    )
