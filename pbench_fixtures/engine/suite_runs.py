"""A run's results so far, suite by suite, and its baselines as they are compared with it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from pbench_fixtures.core.items import PYTHON_SUITE, Suite
from pbench_fixtures.core.results import SuiteRun
from pbench_fixtures.core.text import count
from pbench_fixtures.engine.baselines import path_of
from pbench_fixtures.engine.evaluation import Evaluation
from pbench_fixtures.engine.groups import with_shown_groups
from pbench_fixtures.engine.order import in_shard
from pbench_fixtures.engine.plan import under_test, with_what_answered
from pbench_fixtures.gate.drift.distance import with_noise
from pbench_fixtures.scoring.marking import blank_result
from pbench_fixtures.scoring.rescoring import with_rescored


def suite_runs(evaluation: Evaluation) -> tuple[SuiteRun, ...]:
    return tuple(_suites(evaluation))


def compared_baselines(evaluation: Evaluation, suites: Sequence[SuiteRun]) -> dict[str, SuiteRun]:
    """By suite name, with the scores that today's rubrics gave them."""
    stored, entries = evaluation.baselines, evaluation.scoreboard.before
    return {s.name: with_rescored(stored[s.name], entries, s) for s in suites if s.name in stored}


def python_tests_gone(evaluation: Evaluation) -> str | None:
    """Names the baseline's Python tests that pytest looked for and did not find."""
    assert evaluation.selection
    if evaluation.selection.python_tests is None:
        return None
    settings = evaluation.settings
    gone = _stored(evaluation, PYTHON_SUITE) - python_test_ids(evaluation)
    if not gone:
        return None
    return (
        f"no test was found for {count(len(gone), 'item')} in "
        f'{path_of(PYTHON_SUITE, settings).name} of baseline "{settings.baseline}", '
        f"such as {min(gone)}"
    )


def _suites(evaluation: Evaluation) -> Iterator[SuiteRun]:
    assert evaluation.selection
    settings, results = evaluation.settings, dict(evaluation.scoreboard.results)
    if fault := evaluation.queue.fault:
        for key in evaluation.selection.items:
            results.setdefault(key, replace(blank_result(evaluation.items[key]), error=fault))
    python_tests = python_test_ids(evaluation)
    has_python = python_tests or (evaluation.is_gated and python_tests_gone(evaluation))
    suites = list((evaluation.plan.all_suites if has_python else evaluation.plan.suites).values())
    for suite in suites:
        own = tuple(results[key] for key in sorted(results) if key[0] == suite.name)
        planned = sum(item.suite == suite.name for item in evaluation.plan.items)
        skipped = {test for name, test in evaluation.scoreboard.unscored if name == suite.name}
        dropped = {test for name, test in evaluation.scoreboard.dropped if name == suite.name}
        source = suite.source_ids
        whole = (
            len(source) == len(suite.items) if source else settings.sampling.per_category == "all"
        )
        if suite.name == PYTHON_SUITE:
            shard = settings.shard
            own = own if shard else with_shown_groups(own)  # Shards are grouped once merged.
            mine = {test for test in python_tests if shard is None or in_shard(test, *shard)}
            planned, source, whole = len(mine), frozenset(python_tests), True
            if evaluation.selection.hidden:
                skipped |= mine - set(evaluation.selection.python_tests or ())
        if settings.rules.mode == "same":
            own = tuple(map(with_noise, own))
        stored = _stored(evaluation, suite.name)
        yield SuiteRun(
            suite.name,
            own,
            with_what_answered(under_test(suite, settings) | evaluation.provider().checkpoint, own),
            _judge(evaluation, suite),
            planned,
            builtin=suite.builtin,
            sighted=not settings.no_media,
            notes=suite.notes + (evaluation.router.notes if suite is suites[-1] else ()),
            whole=whole,
            removed=() if source is None else tuple(sorted(stored - source)),
            skipped=tuple(sorted(skipped - {result.id for result in own})),
            dropped=tuple(sorted(dropped & skipped)),
        )


def _judge(evaluation: Evaluation, suite: Suite) -> str:
    if task := next((item.task for item in suite.items if item.task), None):
        return task.metric.identity()
    kinds = {rubric.kind for item in suite.items for rubric in item.rubrics}
    return evaluation.router.identity_for(kinds) if suite.items else evaluation.router.identity


def _stored(evaluation: Evaluation, suite: str) -> set[str]:
    baseline = evaluation.baselines.get(suite)
    return {result.id for result in baseline.results} if baseline else set()


def python_test_ids(evaluation: Evaluation) -> set[str]:
    assert evaluation.selection
    # A test that the baseline knows is gone only if pytest looked everywhere for it.
    unseen = _stored(evaluation, PYTHON_SUITE) if evaluation.selection.narrowed else ()
    return {*(evaluation.selection.python_tests or ()), *unseen}
