"""A run and its baselines to a `Comparison`. pytest and the `pbench` command both end here."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

from pbench_fixtures.core.changes import Change
from pbench_fixtures.core.comparison import Comparison, Difference, SuiteComparison
from pbench_fixtures.core.items import OVERALL
from pbench_fixtures.core.registry import suite_hook
from pbench_fixtures.core.results import REPORTED, Run, SuiteRun, by_category
from pbench_fixtures.gate import decisions, rows
from pbench_fixtures.gate.changes import changes
from pbench_fixtures.gate.drift.suite import DriftTest
from pbench_fixtures.gate.fields import field_rows
from pbench_fixtures.gate.labels import label_rows
from pbench_fixtures.gate.pairing import Hypothesis, Pairing, pair_suite
from pbench_fixtures.gate.problems import problems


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
    by_reply = {
        suite.name: pair_suite(baselines[suite.name], suite, by_reply=True)
        for suite in run.suites
        if suite.name in baselines and run.rules.mode == "same"
    }
    suites = []
    for suite in run.suites:
        baseline = baselines.get(suite.name)
        compared = _suite(run, suite, baseline, pairings.get(suite.name, Pairing()), found)
        if baseline and suite.name in by_reply:
            compared = _with_drift(run, compared, baseline, by_reply[suite.name])
        suites.append(compared)
    gates = tuple(decisions.gates(run, suites, baselines, pairings, by_reply))
    return Comparison(
        run,
        tuple(suites),
        gates,
        usage=rows.usage(run),
        verdict=decisions.verdict(run, gates),
        problems=tuple(problems(run, gates, pairs)),
    )


def _with_drift(
    run: Run, suite: SuiteComparison, baseline: SuiteRun, by_reply: Pairing
) -> SuiteComparison:
    """Under `same`, the requests without references are compared too."""
    drift = None
    if by_reply.pairs and not run.shard:
        drift = DriftTest(baseline, suite.run, by_reply.pairs, run.rules).summary()
    return replace(
        suite,
        drift=drift,
        new=len(by_reply.new),
        changed=by_reply.count("changed"),
        removed=by_reply.count("removed"),
        unsampled=by_reply.count("unsampled"),
    )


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
    figures = suite.builtin and suite_hook(suite.name, "official_figures")
    standing = suite.builtin and suite_hook(suite.name, "standing")
    return SuiteComparison(
        suite,
        overall=rows.row(OVERALL, suite.results, found.get((suite.name, OVERALL))),
        categories=categories,
        slices=rows.slices(suite, () if run.shard else pairing.pairs, found, run.rules.gate_by),
        has_baseline=baseline is not None,
        before={pair.after.id: pair.before for pair in pairing.pairs},
        new=len(pairing.new),
        changed=pairing.count("changed"),
        removed=pairing.count("removed"),
        unsampled=pairing.count("unsampled"),
        differences=_differences(baseline.settings, suite.settings) if baseline else (),
        official=figures(suite) if figures else (),
        standing=standing(suite) if standing else None,
        fields=field_rows(suite.results, () if run.shard else pairing.pairs),
        labels=label_rows(suite.results, () if run.shard else pairing.pairs),
    )


def _differences(before: Mapping[str, str], after: Mapping[str, str]) -> tuple[Difference, ...]:
    unknown = {name for name in REPORTED if name not in before or name not in after}
    return tuple(
        Difference(name, before.get(name, "unset"), after.get(name, "unset"))
        for name in sorted((before.keys() | after.keys()) - unknown)
        if before.get(name) != after.get(name)
    )
