"""A problem in words: its size, its cause, the rows that it shows in, and an example."""

from __future__ import annotations

from dataclasses import dataclass

from pbench_fixtures.core.changes import Cause
from pbench_fixtures.core.comparison import RUN_GATE, Comparison, Gate, Loss, Problem
from pbench_fixtures.core.findings import Drifted, FailedItems
from pbench_fixtures.core.items import OVERALL
from pbench_fixtures.core.results import Result
from pbench_fixtures.core.text import one_line
from pbench_fixtures.reports import drift, phrases
from pbench_fixtures.reports.messages import gate_message, old_and_new

_NAMED_IN_SUMMARY = 2
_NAMED_ROWS = 6


@dataclass(frozen=True)
class Told:
    """One problem, as every report words it."""

    summary: str
    """What went wrong and how badly. It stands alone."""
    causes: tuple[str, ...] = ()
    rows: str = ""
    """Empty if the summary has named its only row."""
    example: str = ""

    @property
    def text(self) -> str:
        return " ".join((self.summary, *self.causes))


def told(comparison: Comparison, problem: Problem) -> Told:
    loss, gates = problem.loss, distinct_gates(problem)
    rows = [_row(gate) for gate in gates if gate.name != RUN_GATE]
    causes = [cause for cause in loss.causes if cause != _in_summary(loss)] if loss else []
    return Told(
        # A category's name may hold a line break.
        summary=" ".join(_summary(comparison, problem).splitlines()),
        causes=tuple(phrases.causes(causes, len(loss.lost))) if loss else (),
        rows=phrases.listed(rows, _NAMED_ROWS) if gates[1:] else "",
        example=_example(problem),
    )


def distinct_gates(problem: Problem) -> list[Gate]:
    """In a suite of one category, the overall row says the same as that category's."""

    def says(gate: Gate) -> object:
        return gate.suite, gate.change.n if gate.change else gate.findings

    said = [says(gate) for gate in problem.gates if gate.row != OVERALL]
    return [gate for gate in problem.gates if gate.row != OVERALL or says(gate) not in said]


def example_of(problem: Problem) -> Result | None:
    if problem.loss and problem.loss.lost:
        return problem.loss.lost[0][1]
    match problem.gates[0].findings[0]:
        case FailedItems("misses", results):
            return (problem.misses or results)[0]
    return None


def _summary(comparison: Comparison, problem: Problem) -> str:
    lead, loss = problem.gates[0], problem.loss
    if loss and loss.perturbation:
        return (
            f"Under the perturbation {loss.perturbation}, the score fell "
            f"{phrases.drop(loss.change.delta)}, {phrases.lost_and_gained(loss.change)}. Without "
            f"it, the same items {_clean_change(loss)}."
        )
    if loss and (loss.is_part or loss.rows[1:]) and problem.verdict == "regressed":
        return _of_some_rows(loss)
    finding = lead.findings[0]
    if isinstance(finding, Drifted) and problem.verdict == "changed":
        suite = next(suite for suite in comparison.suites if suite.run.name == finding.suite)
        return drift.where_to_look(comparison.run, suite)
    summary = gate_message(comparison.run, lead).summary
    if isinstance(finding, FailedItems) and 0 < len(problem.misses) < len(finding.results):
        return f"{summary} The other problems leave out {len(problem.misses):,} of them."
    return summary


def _of_some_rows(loss: Loss) -> str:
    """The size of a loss that is not that of one whole row."""
    names, change = phrases.listed(loss.rows, _NAMED_IN_SUMMARY, "more rows"), loss.change
    size, items = phrases.drop(change.delta), f"{len(change.lost):,} of {change.n:,} items"
    if cause := _in_summary(loss):
        return f"In {names}, {items} {phrases.trait(cause.trait)}, which costs {size}."
    if loss.is_part:
        return f"Apart from the other problems, {names} lost {items}, which costs {size}."
    return f"Together, {names} fell {size}, {phrases.lost_and_gained(change)}."


def _in_summary(loss: Loss) -> Cause | None:
    """The cause that picks a part of some rows' lost items out."""
    of_replies = (cause for cause in loss.causes if not cause.trait.is_of_items)
    return next(of_replies, None) if loss.is_part and not loss.perturbation else None


def _clean_change(loss: Loss) -> str:
    return f"fell {phrases.drop(loss.clean_delta)}" if loss.clean_delta < 0 else "did not fall"


def _row(gate: Gate) -> str:
    name = one_line(gate.name, 80)
    if gate.change and phrases.has_fallen(gate.change):
        return f"{name} ({100 * gate.change.delta:.{0 if gate.change.delta <= -0.01 else 1}f})"
    return name


def _example(problem: Problem) -> str:
    result = example_of(problem)
    if result is None:
        return ""
    if problem.loss:
        return old_and_new(problem.loss.lost[0], one_line(phrases.item_name(result), 200))
    return f'{one_line(phrases.item_name(result), 200)}: "{one_line(result.whole_reply, 60)}"'
