"""What is reported about a set of results, apart from its change."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from statistics import fmean

import numpy as np

from pbench_fixtures.core.changes import Change
from pbench_fixtures.core.comparison import Figure, RowSummary, Usage
from pbench_fixtures.core.results import MOST_SLICE_VALUES, Result, Run, SuiteRun
from pbench_fixtures.gate.changes import change
from pbench_fixtures.gate.findings import RowTest
from pbench_fixtures.gate.pairing import Hypothesis, Pair, slice_name
from pbench_fixtures.scoring.refusals import is_refusal
from pbench_fixtures.stats.intervals import estimate


def row(name: str, results: Sequence[Result], change: Change | None = None) -> RowSummary:
    scored = [result for result in results if result.score is not None]
    found = estimate(scored)
    priors = [result.blind for result in scored if result.blind is not None]
    blind = fmean(priors) if priors and len(priors) == len(scored) else None
    return RowSummary(
        name,
        found,
        change,
        errors=sum(result.error is not None for result in results),
        blind=blind,
        beats_blind=found is None or blind is None or found.score > blind + 1e-9,
        figures=_rubric_figures(scored),
    )


def slices(
    suite: SuiteRun,
    pairs: Sequence[Pair],
    tested: Mapping[Hypothesis, Change],
    gated: Sequence[str],
) -> dict[str, tuple[RowSummary, ...]]:
    fields: defaultdict[str, defaultdict[str, list[Result]]] = defaultdict(
        lambda: defaultdict(list)
    )
    for result in suite.results:
        if result.score is not None:
            for field, values in result.slices.items():
                for value in set(values):
                    fields[field][value].append(result)
    paired = {pair.after.id: pair for pair in pairs}

    def slice_row(field: str, value: str) -> RowSummary:
        members = fields[field][value]
        found = tested.get((suite.name, slice_name(field, value)))
        if found is None and (own := [paired[each.id] for each in members if each.id in paired]):
            found = change(own, RowTest())
        return RowSummary(value, estimate(members), found)

    return {
        field: tuple(slice_row(field, value) for value in sorted(fields[field]))
        for field in sorted(fields)
        if len(fields[field]) <= MOST_SLICE_VALUES or field in gated
    }


def usage(run: Run) -> Usage:
    results = [each for s in run.suites for result in s.results for each in result.each_repeat]
    replies = [result.reply for result in results if result.reply]
    paid = [result.reply for result in results if result.reply and not result.reused]
    seconds = [reply.seconds for reply in paid if reply.seconds is not None]
    reasks = [each for suite in run.suites for result in suite.results for each in result.reasks]
    billed = paid + [each.reply for each in reasks if each.reply and not each.reused]
    tokens = (
        sum(reply.input_tokens or 0 for reply in billed),
        sum(reply.output_tokens or 0 for reply in billed),
    )
    return Usage(
        replies=len(replies),
        reused=len(replies) - len(paid),
        errors=sum(result.error is not None for result in results),
        truncated=sum(reply.finish == "truncated" for reply in replies),
        refused=sum(map(is_refusal, replies)),
        undecided=sum(
            not all(check.verdict.decided for check in result.checks) for result in results
        ),
        input_tokens=tokens[0],
        output_tokens=tokens[1],
        latency={f"p{q}": float(np.percentile(seconds, q)) for q in (50, 95, 99) if seconds},
        cost=float(np.dot(tokens, run.prices)) / 1e6 if run.prices else None,
        other_finish_reasons=dict(Counter(r.finish_reason for r in replies if r.finish_reason)),
        extra_calls=sum(each.calls for each in reasks if not each.reused),
    )


def _rubric_figures(results: Sequence[Result]) -> tuple[Figure, ...]:
    results = [result for result in results if _has_rubrics(result)]
    if not results:
        return ()
    hard = [[check.verdict.passed for check in result.must_right] for result in results]
    soft = [[check.verdict.credit for check in result.easy_wrong] for result in results]
    each_hard = [passed for verdicts in hard for passed in verdicts]
    each_soft = [passed for verdicts in soft for passed in verdicts]
    gate = [all(verdicts) for verdicts in hard]
    shares: list[tuple[str, str, Sequence[float]]] = [
        ("gate_pass_rate", "gate pass rate", gate),
        ("must_right_accuracy", "Must-Right accuracy", each_hard),
        ("easy_wrong_accuracy", "Easy-Wrong accuracy", each_soft),
        ("easy_wrong_share", "mean Easy-Wrong share", [fmean(v) if v else 1.0 for v in soft]),
        ("rubric_accuracy", "rubric accuracy", each_hard + each_soft),
    ]
    gap = fmean(each_hard + each_soft) - fmean(gate)
    return (
        *(Figure(key, label, fmean(values)) for key, label, values in shares if values),
        Figure("reliability_gap", "reliability gap", gap),
    )


def _has_rubrics(result: Result) -> bool:
    """More than the one check of a short answer or a metric."""
    if len(result.checks) == 1 and (only := result.checks[0].rubric) and only.metric:
        return False
    kinds = [check.rubric and check.rubric.kind for check in result.must_right]
    return bool(result.easy_wrong or kinds[1:]) or kinds not in ([], ["answer"], [None])
