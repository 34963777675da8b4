"""A run's verdict in words, with all that a reader must know before trusting it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from pbench_fixtures.core.comparison import Gate, RunVerdict, SuiteComparison
from pbench_fixtures.core.items import OVERALL
from pbench_fixtures.core.results import Run
from pbench_fixtures.core.text import count, one_line

_NAMED = 3


def headline(
    run: Run, suites: Sequence[SuiteComparison], gates: Sequence[Gate], verdict: RunVerdict
) -> str:
    if verdict in ("regressed", "no verdict"):
        sentences = [f"{verdict.upper()}: {_cause(leading(gates, verdict))}"]
        if run.recording:
            sentences.append("The baseline was not updated.")
    else:
        sentences = [_success(run, suites, verdict)]
    if not run.recording and not run.shard and (left_out := ", ".join(_left_out(run, suites))):
        sentences.append(f"Left out: {left_out}.")
    if loosened := [f"{name}={one_line(text)}" for name, text in run.rules.loosened.items()]:
        sentences.append(f"The environment loosens the gate: {', '.join(loosened)}.")
    return " ".join(sentences)


def leading(gates: Sequence[Gate], verdict: RunVerdict) -> list[Gate]:
    """The gates that gave this verdict. A category says more than its suite's overall score."""
    own = [gate for gate in gates if gate.verdict == verdict]
    overall = [gate for gate in own if gate.name.endswith(f"/{OVERALL}")]
    others = [gate for gate in own if gate not in overall]
    # In a suite of one category, the two say the same.
    told = {gate.message.replace(gate.name, "") for gate in others}
    return others + [gate for gate in overall if gate.message.replace(gate.name, "") not in told]


def _cause(gates: Sequence[Gate]) -> str:
    first = gates[0].message.splitlines()[0]
    others = [one_line(gate.name, 60) for gate in gates[1:]]
    if not others or gates[0].verdict != "regressed":
        return first
    return f"{first} Also: {_some(others)}."


def _success(run: Run, suites: Sequence[SuiteComparison], verdict: RunVerdict) -> str:
    if run.shard:
        return f"NOT GATED: this is shard {run.shard.index}/{run.shard.count}. Run pbench merge."
    if run.recording:
        return f'NOT GATED: Recorded baseline "{run.baseline}".'
    if verdict == "not gated":
        return "NOT GATED: Measured only: the gate is off."
    rules = f"{count(len(set(run.rules.require)), 'rule')} of --pb-require met"
    if run.rules.mode == "off":
        return f"PASSED: {rules}. The gate against a baseline is off."
    compared = count(sum(len(suite.before) for suite in suites), "item")
    against = f'against baseline "{run.baseline}", on {compared}'
    met = f", and {rules}" if run.rules.require else ""
    if run.rules.mode == "certify":
        return f"PASSED: certified within {run.rules.tolerance:g} points {against}{met}."
    partial = " of a partial run" if any(suite.partial for suite in run.suites) else ""
    return f"PASSED: no regression found {against}{partial}{met}."


def _left_out(run: Run, suites: Sequence[SuiteComparison]) -> Iterator[str]:
    if run.rules.mode == "off" or run.faults or run.proofs:
        return
    for number, kind in (
        (sum(suite.new for suite in suites), "new"),
        (sum(suite.changed for suite in suites), "changed"),
        (sum(suite.removed for suite in suites), "removed"),
        (sum(len(suite.run.skipped) for suite in suites), "skipped"),
        (sum(suite.unsampled for suite in suites), "unselected"),
    ):
        if number:
            yield count(number, f"{kind} item")
    if errors := sum(suite.overall.errors for suite in suites):
        yield f"{count(errors, 'item')} with an error"
    if names := [one_line(name, 60) for name in run.not_run]:
        yield f"the baseline's {'suites' if names[1:] else 'suite'} {_some(names)}"


def _some(names: Sequence[str]) -> str:
    more = f" and {len(names) - _NAMED} more" if len(names) > _NAMED else ""
    return ", ".join(names[:_NAMED]) + more
