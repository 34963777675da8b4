"""A run and its baselines to a `Comparison`. pytest and the `pbench` command both end here."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping

from pbench_fixtures.core.comparison import (
    Change,
    Comparison,
    Difference,
    SuiteComparison,
    Usage,
)
from pbench_fixtures.core.items import OVERALL
from pbench_fixtures.core.registry import suite_hook
from pbench_fixtures.core.results import Run, SuiteRun, by_category
from pbench_fixtures.core.text import count, one_line
from pbench_fixtures.gate import decisions, rows, soundness
from pbench_fixtures.gate.changes import changes
from pbench_fixtures.gate.fields import field_rows
from pbench_fixtures.gate.headline import headline
from pbench_fixtures.gate.pairing import Hypothesis, Pairing, pair_suite


def compare(run: Run, baselines: Mapping[str, SuiteRun]) -> Comparison:
    """`baselines` is by suite name, and scored as the run was."""
    pairings = {
        suite.name: pair_suite(baselines[suite.name], suite)
        for suite in run.suites
        if suite.name in baselines
    }
    pairs = [pair for pairing in pairings.values() for pair in pairing.pairs]
    dropouts = [pair for pairing in pairings.values() for pair in pairing.dropouts]
    # A shard's own tests would add false alarms to those of the merged run.
    found = {} if run.shard else changes(pairs, run.rules, run.proofs, dropouts)
    suites = tuple(
        _suite(run, suite, baselines.get(suite.name), pairings.get(suite.name, Pairing()), found)
        for suite in run.suites
    )
    gates = tuple(decisions.gates(run, suites, baselines, pairings))
    verdict, usage = decisions.verdict(run, gates), rows.usage(run)
    told = headline(run, suites, gates, verdict)
    return Comparison(run, suites, gates, usage, verdict, told, tuple(_run_notes(run, usage)))


def _suite(
    run: Run,
    suite: SuiteRun,
    baseline: SuiteRun | None,
    pairing: Pairing,
    found: Mapping[Hypothesis, Change],
) -> SuiteComparison:
    categories = tuple(
        rows.row(name, results, found.get((suite.name, name)))
        for name, results in by_category(suite.results).items()
    )
    notes = [*suite.notes, *_pairing_notes(pairing)]
    if unstable := [result.id for result in suite.results if result.unstable]:
        names = one_line(", ".join(unstable[:10]), 300) + ", ..." * bool(unstable[10:])
        which = count(len(unstable), "unstable item")
        notes.append(f"{which}, whose repeats got different scores: {names}")
    no_better = [row.name for row in categories if not row.beats_blind]
    if no_better and not suite.is_blind:
        notes.append(f"No better than the blind prior in: {', '.join(no_better)}.")
    figures = suite.builtin and suite_hook(suite.name, "official_figures")
    standing = suite.builtin and suite_hook(suite.name, "standing")
    return SuiteComparison(
        suite,
        rows.row(OVERALL, suite.results, found.get((suite.name, OVERALL))),
        categories,
        rows.slices(suite, () if run.shard else pairing.pairs, found, run.rules.gate_by),
        has_baseline=baseline is not None,
        before={pair.after.id: pair.before for pair in pairing.pairs},
        new=len(pairing.new),
        changed=pairing.count("changed"),
        removed=pairing.count("removed"),
        unsampled=pairing.count("unsampled"),
        differences=_differences(baseline.settings, suite.settings) if baseline else (),
        official=figures(suite) if figures else (),
        standing=standing(suite) if standing else None,
        notes=tuple(notes),
        fields=field_rows(suite.results, () if run.shard else pairing.pairs),
    )


def _differences(before: Mapping[str, str], after: Mapping[str, str]) -> tuple[Difference, ...]:
    return tuple(
        Difference(name, before.get(name, "unset"), after.get(name, "unset"))
        for name in sorted(before.keys() | after.keys())
        # A baseline of the first release does not say which Hub commit answered.
        if before.get(name) != after.get(name) and (name != "commit" or name in before)
    )


def _pairing_notes(pairing: Pairing) -> Iterator[str]:
    if any(len(p.before.repeats) != len(p.after.repeats) for p in pairing.pairs):
        yield (
            "The two sides have different numbers of repeats, so the test used only as many as "
            "both have. Record and run with the same --pb-repeats."
        )
    if moved := sum(
        pair.before.recorded not in (None, pair.before.score) for pair in pairing.pairs
    ):
        yield (
            f"The baseline's replies were scored again, by today's rubrics and judge. That moved "
            f"{moved:,} of {count(len(pairing.pairs), 'score')}."
        )


def _run_notes(run: Run, usage: Usage) -> Iterator[str]:
    if run.proofs:
        yield f"Stopped early, with a regression proven, after {soundness.covered(run) or 'all'}."
    elif partial := soundness.covered(run):
        yield f"Partial run: the gate covered only {partial}."
    if usage.extra_calls:
        items = sum(any(each.calls for each in r.reasks) for s in run.suites for r in s.results)
        yield (
            f"To settle a large drop, {count(items, 'item was', 'items were')} asked again, with "
            f"{count(usage.extra_calls, 'extra call')}."
        )
    reasks = [each for s in run.suites for result in s.results for each in result.reasks]
    if errors := [each.error for each in reasks if each.error]:
        yield f"Asking again gave no score {count(len(errors), 'time')}: {one_line(errors[0], 300)}"
    if usage.truncated:
        cut = count(usage.truncated, "reply was", "replies were")
        yield f"{cut} cut off at the token cap. If that cost answers, raise --pb-max-tokens."
    for reason, replies in Counter(usage.other_finish_reasons).most_common(10):
        yield (
            f"{count(replies, 'reply', 'replies')} ended with the finish reason "
            f'"{one_line(reason)}", which pbench does not know. It scored the text that came.'
        )
    if usage.undecided:
        yield (
            f"The judge could not read {count(usage.undecided, 'reply', 'replies')}, which scored "
            "as wrong. --pb-judge=reader or --pb-judge=hybrid asks a model about those."
        )
