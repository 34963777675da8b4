"""Statistics to gates. Every reason for which a run can fail passes through this file."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial

from pbench_fixtures.core.changes import Change
from pbench_fixtures.core.comparison import (
    FAILURES,
    MISSES_GATE,
    RUN_GATE,
    Gate,
    RowSummary,
    RunVerdict,
    SuiteComparison,
)
from pbench_fixtures.core.findings import (
    FailedItems,
    Fell,
    Finding,
    InDoubt,
    NoBaseline,
    NoDrop,
    OldAndNew,
    Uncertified,
)
from pbench_fixtures.core.items import OVERALL
from pbench_fixtures.core.results import Run, SuiteRun
from pbench_fixtures.gate import soundness
from pbench_fixtures.gate.changes import items_to_certify
from pbench_fixtures.gate.coverage import shortfalls
from pbench_fixtures.gate.drift.gates import drift_gates
from pbench_fixtures.gate.pairing import Pair, Pairing, by_hypothesis, slice_name
from pbench_fixtures.gate.requirements import requirement_gates


def gates(
    run: Run,
    suites: Sequence[SuiteComparison],
    baselines: Mapping[str, SuiteRun],
    pairings: Mapping[str, Pairing],
    by_reply: Mapping[str, Pairing],
) -> list[Gate]:
    """`pairings` are by score. `by_reply` is empty unless the gate is `same`."""
    problems = soundness.unrecordable(run) if run.recording else soundness.unsound(run)
    if problems and run.recording:
        problems.append("not updated")
    found = list(_fatal_misses(run, suites))
    if run.rules.mode != "off" and not run.recording and not run.shard:
        for suite in suites:
            name = suite.run.name
            found += _suite_gates(run, suite, baselines.get(name), pairings.get(name, Pairing()))
            if name in by_reply:
                drifted = drift_gates(run, suite, baselines[name], by_reply[name])
                found += _without_twins(drifted, found)
        if not problems and not run.is_cut_short:
            problems += _incomplete(run, pairings)
            # Guesses against guesses only try the set-up, and may well score 0.
            is_trial = all(each.is_guessed for each in (*run.suites, *baselines.values()))
            if all(gate.passed for gate in found) and not is_trial:
                pairs = [pair for pairing in pairings.values() for pair in pairing.pairs]
                problems += soundness.nothing_right(pairs)
    if not (run.shard or run.is_cut_short):
        found += requirement_gates(run, by_reply or pairings)
    if problems:
        found.insert(0, Gate(RUN_GATE, "no verdict", tuple(problems)))
    if run.stopped_as in ("regressed", "changed") and all(gate.passed for gate in found):
        found.append(Gate(RUN_GATE, run.stopped_as, ("stopped early",)))
    return found


def verdict(run: Run, gates: Sequence[Gate]) -> RunVerdict:
    """A regression or a change that is shown stands, whatever else could not be decided."""
    is_gated = gates and not run.recording and run.rules.mode != "off"
    sound: RunVerdict = "passed" if is_gated else "not gated"
    return next((each for each in FAILURES if any(g.verdict == each for g in gates)), sound)


def gated_rows(run: Run, suite: SuiteComparison) -> dict[str, RowSummary]:
    slices = {
        slice_name(field, row.name): row
        for field in run.rules.gate_by
        for row in suite.slices.get(field, ())
    }
    return {**{row.name: row for row in suite.categories}, **slices, OVERALL: suite.overall}


def _without_twins(drifted: Iterable[Gate], others: Sequence[Gate]) -> list[Gate]:
    """What stands in the way of comparing a row is said once, by the gate of its score."""
    said = {gate.name: gate.findings for gate in others if gate.verdict == "no verdict"}
    return [gate for gate in drifted if said.get(gate.name.removesuffix(" drift")) != gate.findings]


def _incomplete(run: Run, pairings: Mapping[str, Pairing]) -> Iterator[Finding]:
    ended_early = {proof.suite for proof in run.proofs}
    gaps = (s.skipped if s.name in ended_early else s.partial for s in run.suites)
    if run.rules.mode == "certify" and any(gaps):
        yield "partial certify"
    elif not any(suite.results for suite in run.suites):
        yield "nothing run"
    for name, pairing in pairings.items():
        skipped = pairing.left_out.get("skipped", ())
        if critical := tuple(replace(old, suite=name) for old in skipped if old.critical):
            yield FailedItems("critical skips", critical)


def _fatal_misses(run: Run, suites: Sequence[SuiteComparison]) -> Iterator[Gate]:
    fatal = tuple(
        result
        for suite in suites
        for result in suite.run.results
        if result.missed
        and run.rules.forbids_miss(result, None if run.recording else suite.before.get(result.id))
    )
    if not fatal:
        return
    if all(result.unread for result in fatal):
        yield Gate(MISSES_GATE, "no verdict", (FailedItems("unread misses", fatal),))
    else:
        yield Gate(MISSES_GATE, "regressed", (FailedItems("misses", fatal),))


def _suite_gates(
    run: Run, suite: SuiteComparison, baseline: SuiteRun | None, pairing: Pairing
) -> Iterator[Gate]:
    name = suite.run.name
    if baseline is None:
        if suite.run.results and not run.is_cut_short:
            missing = (NoBaseline(name),)
            yield Gate(f"{name}/{OVERALL}", "no verdict", missing, suite=name, row=OVERALL)
        return
    doubts: dict[str, Finding] = dict(shortfalls(run, suite.run, pairing))
    rows = gated_rows(run, suite) if suite.run.results else {}
    if run.rules.mode == "same":  # A row without references has only its drift.
        rows = {name: row for name, row in rows.items() if row.estimate}
    if rows and (cause := soundness.cannot_gate(run, suite.run, baseline)):
        doubts[OVERALL] = cause
    covered = by_hypothesis(pairing.pairs, run.rules.gate_by)
    dropouts = by_hypothesis(pairing.dropouts, run.rules.gate_by)
    for row_name in {**rows, **doubts}:
        pairs = covered.get((name, row_name), [])
        change = rows[row_name].change if row_name in rows else None
        gate = partial(Gate, f"{name}/{row_name}", suite=name, row=row_name, change=change)
        if change and change.regressed:
            yield gate("regressed", (_fell(change, pairs),))
        elif not run.is_cut_short:
            dropped = dropouts.get((name, row_name), [])
            if doubt := doubts.get(row_name) or _doubt(run, change, pairs, dropped):
                yield gate("no verdict", (doubt,))
            elif change:
                yield gate("passed", (NoDrop(change),))


def _doubt(
    run: Run, change: Change | None, pairs: Sequence[Pair], dropouts: Sequence[Pair]
) -> Finding | None:
    """Why a row that did not regress does not pass either."""
    if change is None:
        return "no pairs"
    if change.doubt == "unread":
        return InDoubt("unread", _sides(pair for pair in pairs if pair.unread))
    if change.doubt == "scoring":
        return InDoubt("scoring", _sides(pair for pair in pairs if pair.is_disputed))
    if change.doubt == "unchecked":
        return InDoubt("unchecked", _sides(pair for pair in pairs if pair.lacks_checks))
    if change.doubt == "dropouts":
        return InDoubt("dropouts", _sides(pair for pair in dropouts if pair.difference < 0))
    if change.doubt:
        return _fell(change, pairs)
    if run.rules.mode != "certify" or round(100 * change.unseen, 9) <= run.rules.tolerance:
        return None
    return Uncertified(change, items_to_certify(pairs, run.rules.tolerance))


def _fell(change: Change, pairs: Sequence[Pair]) -> Fell:
    by_id = {pair.after.id: pair for pair in pairs}
    lost = _sides(by_id[item_id] for item_id in change.lost)
    return Fell(change, lost, groups=len({pair.after.group for pair in pairs}))


def _sides(pairs: Iterable[Pair]) -> tuple[OldAndNew, ...]:
    return tuple((pair.before, pair.after) for pair in pairs)
