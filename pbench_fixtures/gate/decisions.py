"""Statistics to gates. Every reason for which a run can fail passes through this file."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence

from pbench_fixtures.core.comparison import Gate, Row, RunVerdict, SuiteComparison
from pbench_fixtures.core.items import OVERALL
from pbench_fixtures.core.results import Run, SuiteRun
from pbench_fixtures.core.text import count, one_line
from pbench_fixtures.gate import messages, soundness
from pbench_fixtures.gate.coverage import shortfalls
from pbench_fixtures.gate.pairing import Pairing, by_hypothesis, slice_name
from pbench_fixtures.gate.requirements import requirement_gates

RUN_GATE = "run"


def gates(
    run: Run,
    suites: Sequence[SuiteComparison],
    baselines: Mapping[str, SuiteRun],
    pairings: Mapping[str, Pairing],
) -> list[Gate]:
    problems = soundness.unrecordable(run) if run.recording else soundness.unsound(run)
    if problems and run.recording:
        problems.append("The baseline was not updated.")
    found = list(_fatal_misses(run, suites))
    if run.rules.mode != "off" and not run.recording and not run.shard:
        for suite in suites:
            name = suite.run.name
            found += _suite_gates(run, suite, baselines.get(name), pairings.get(name, Pairing()))
        if not problems and not run.proofs:
            problems += _incomplete(run, pairings)
            # Guesses against guesses only try the set-up, and may well score 0.
            is_trial = all(each.is_guessed for each in (*run.suites, *baselines.values()))
            if all(gate.passed for gate in found) and not is_trial:
                pairs = [pair for pairing in pairings.values() for pair in pairing.pairs]
                problems += soundness.nothing_right(run, pairs)
    if not (run.shard or run.faults or run.proofs):
        found += requirement_gates(run, pairings)
    if problems:
        found.insert(0, Gate(RUN_GATE, "no verdict", "\n".join(problems)))
    if run.proofs and all(gate.passed for gate in found):
        found.append(Gate(RUN_GATE, "regressed", "The run stopped early on a proven regression."))
    return found


def verdict(run: Run, gates: Sequence[Gate]) -> RunVerdict:
    """A regression that is shown stands, whatever else could not be decided."""
    failures: tuple[RunVerdict, ...] = ("regressed", "no verdict")
    sound: RunVerdict = "passed" if gates and not run.recording else "not gated"
    return next((each for each in failures if any(g.verdict == each for g in gates)), sound)


def gated_rows(run: Run, suite: SuiteComparison) -> dict[str, Row]:
    slices = {
        slice_name(field, row.name): row
        for field in run.rules.gate_by
        for row in suite.slices.get(field, ())
    }
    return {**{row.name: row for row in suite.categories}, **slices, OVERALL: suite.overall}


def _incomplete(run: Run, pairings: Mapping[str, Pairing]) -> Iterator[str]:
    if run.rules.mode == "certify" and (covered := soundness.covered(run)):
        yield f"A partial run cannot be certified: it covered {covered}. Run all of it."
    elif not any(suite.results for suite in run.suites):
        yield "No item was run, so nothing was compared. Check -k, -m and the paths."
    for name, pairing in pairings.items():
        if critical := [old for old in pairing.left_out.get("skipped", ()) if old.critical]:
            yield (
                f"The critical item {name}/{one_line(critical[0].id)} was skipped. Run it where "
                "its test is not skipped, or leave it out with -k."
            )


def _fatal_misses(run: Run, suites: Sequence[SuiteComparison]) -> Iterator[Gate]:
    fatal = [
        result
        for suite in suites
        for result in suite.run.results
        if result.missed
        and run.rules.forbids_miss(result, None if run.recording else suite.before.get(result.id))
    ]
    if not fatal:
        return
    listed = messages.listing(fatal, lambda result: f"{result.suite}/{result.category}/{result.id}")
    if all(result.unread for result in fatal):
        cause = f"The judge could not read the reply to {count(len(fatal), 'item')} that may not"
        yield Gate("misses", "no verdict", f"{cause} be missed. {messages.READ_THEM}{listed}")
    else:
        cause = f"{count(len(fatal), 'item')} missed a Must-Right check that may not be missed."
        yield Gate("misses", "regressed", cause + listed)


def _suite_gates(
    run: Run, suite: SuiteComparison, baseline: SuiteRun | None, pairing: Pairing
) -> Iterator[Gate]:
    name = suite.run.name
    # What a run that ended early did not reach is no news.
    cut_short = bool(run.faults or run.proofs)
    if baseline is None:
        if suite.run.results and not cut_short:
            message = f'No baseline "{run.baseline}" for {name}. Record one: {run.record_command}'
            yield Gate(f"{name}/{OVERALL}", "no verdict", message)
        return
    doubts = shortfalls(run, suite.run, pairing)
    if suite.run.results and (cause := soundness.cannot_gate(run, suite.run, baseline)):
        doubts[OVERALL] = cause
    rows = gated_rows(run, suite) if suite.run.results else {}
    covered = by_hypothesis(pairing.pairs, run.rules.gate_by)
    dropouts = by_hypothesis(pairing.dropouts, run.rules.gate_by)
    for row_name in {**rows, **doubts}:
        title, pairs = f"{name}/{row_name}", covered.get((name, row_name), [])
        change = rows[row_name].change if row_name in rows else None
        if change and change.regressed:
            yield Gate(
                title, "regressed", f"{messages.fell(title, change)}.{messages.lost(change, pairs)}"
            )
        elif not cut_short:
            dropped = dropouts.get((name, row_name), [])
            if doubt := doubts.get(row_name) or messages.doubt(run, title, change, pairs, dropped):
                yield Gate(title, "no verdict", doubt)
            elif change:
                possible = math.ceil(round(1000 * change.unseen, 6)) / 10
                found = f"No regression found; a drop above {possible:.1f} points is unlikely."
                yield Gate(title, "passed", found)
