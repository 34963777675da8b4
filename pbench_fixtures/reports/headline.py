"""A run's verdict in words, with all that a reader must know before trusting it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from pbench_fixtures.core.comparison import Comparison
from pbench_fixtures.core.text import count, one_line
from pbench_fixtures.reports import drift
from pbench_fixtures.reports.messages import message
from pbench_fixtures.reports.problems import told

_NAMED = 3


def headline(comparison: Comparison, *, before_list: bool = False) -> str:
    return f"{comparison.verdict.upper()}: {grounds(comparison, before_list=before_list)}"


def grounds(comparison: Comparison, *, before_list: bool = False) -> str:
    """The verdict's cause, with what was left out and what loosened the gate.

    Where a list of several problems follows, it only counts them.
    """
    run, failed = comparison.run, comparison.passed is False
    sentences = [_failure(comparison, before_list) if failed else _success(comparison)]
    if not run.recording:
        sentences += drift.caveats(comparison)
    if failed and run.recording:
        sentences.append(message(run, "not updated").summary)
    if not run.recording and not run.shard and (left_out := ", ".join(_left_out(comparison))):
        sentences.append(f"Left out: {left_out}.")
    if loosened := [f"{name}={one_line(text)}" for name, text in run.rules.loosened.items()]:
        sentences.append(f"The environment loosens the gate: {', '.join(loosened)}.")
    return " ".join(sentences)


def _failure(comparison: Comparison, before_list: bool) -> str:
    first, *others = comparison.problems
    if others and before_list:
        return f"{len(comparison.problems):,} problems, the worst first."
    more = f" The run has {count(len(others), 'more problem')}." if others else ""
    return told(comparison, first).summary + more


def _success(comparison: Comparison) -> str:
    run = comparison.run
    if run.shard:
        return f"this is shard {run.shard.index}/{run.shard.count}. Run pbench merge."
    if run.recording:
        return " ".join([f'Recorded baseline "{run.baseline}".', *drift.recording_caveats(run)])
    if comparison.verdict == "not gated" and not run.rules.require:
        return "Measured only: the gate is off."
    rules = f"{count(len(set(run.rules.require)), 'rule')} of --pb-require met"
    if run.rules.mode == "off":
        return f"{rules}. The gate against a baseline is off."
    compared = count(sum(suite.compared for suite in comparison.suites), "item")
    against = f'against baseline "{run.baseline}", on {compared}'
    met = f", and {rules}" if run.rules.require else ""
    if run.rules.mode == "certify":
        return f"certified within {run.rules.tolerance:g} points {against}{met}."
    partial = " of a partial run" if any(suite.partial for suite in run.suites) else ""
    found = "change" if run.rules.mode == "same" else "regression"
    return f"no {found} found {against}{partial}{met}."


def _left_out(comparison: Comparison) -> Iterator[str]:
    run, suites = comparison.run, comparison.suites
    if run.rules.mode == "off" or run.is_cut_short:
        return
    for number, kind in (
        (sum(suite.new for suite in suites), "new"),
        (sum(suite.changed for suite in suites), "changed"),
        (sum(suite.removed for suite in suites), "removed"),
        (sum(len(suite.run.skipped) for suite in suites), "skipped"),
        (sum(suite.unsampled for suite in suites), "unasked" if run.proofs else "unselected"),
    ):
        if number:
            yield count(number, f"{kind} item")
    if errors := sum(suite.overall.errors for suite in suites):
        yield f"{count(errors, 'item')} with an error"
    if run.not_run:
        yield f"the baseline's {'suites' if run.not_run[1:] else 'suite'} {_some(run.not_run)}"


def _some(names: Sequence[str]) -> str:
    more = f" and {len(names) - _NAMED} more" if len(names) > _NAMED else ""
    return ", ".join(one_line(name, 60) for name in names[:_NAMED]) + more
