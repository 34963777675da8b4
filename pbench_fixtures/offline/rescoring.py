"""Both sides of a comparison on the same footing, as far as stored files allow."""

from __future__ import annotations

from dataclasses import replace

from pbench_fixtures.core.errors import UsageError
from pbench_fixtures.core.items import Key
from pbench_fixtures.core.results import Result, SuiteRun
from pbench_fixtures.scoring import rescoring
from pbench_fixtures.scoring.judge import JudgeRouter

REPLAY = "pytest --backend=replay --pb-predictions=NEW/results.jsonl --pb-baseline=BASELINE"
_RULES = JudgeRouter()


def scored_alike(
    baseline: SuiteRun, suite: SuiteRun, met: SuiteRun | None
) -> tuple[SuiteRun, list[str]]:
    """The baseline as `suite` would have scored it, and the scorers that stood in the way.

    `met` is the baseline that the run itself was compared with. No code that a run names is run.
    """
    stored = {old.id: old for old in baseline.results if old.score is not None}
    copies = {copy.id: copy for copy in met.results} if met and met.judge == suite.judge else {}
    scorers_of = {result.id: _scorers(result) for result in suite.results}
    is_same_judge = baseline.judge == suite.judge
    entries: dict[Key, Result] = {}
    in_the_way: set[str] = set()

    def by_rules(old: Result, new: Result) -> Result | None:
        if scorers := scorers_of[new.id]:
            in_the_way.update(scorers)
        elif suite.judge == _RULES.identity and all(check.rubric for check in new.checks):
            return rescoring.by_rubrics(old, new, _RULES)
        elif not is_same_judge:
            raise UsageError(
                f'{new.suite}: the old replies were judged by "{baseline.judge}" and the new by '
                f'"{suite.judge}". They can be judged again offline only if NEW is a run that was '
                "gated against OLD, or that this pbench's rules judged alone. Otherwise let pytest "
                f"judge both alike: {REPLAY}"
            )
        return None

    def rescored(old: Result, new: Result, copy: Result | None) -> Result | None:
        known = None
        if copy and copy.fingerprint == new.fingerprint and _is_copy(old, copy):
            known = copy
        elif is_same_judge and _same_rubrics(old, new) and not scorers_of[new.id]:
            known = old
        today = rescoring.rescored(old, new, baseline.settings, by_rules, known)
        if today and today.score == old.score and old.stored is not None:
            # The old side is itself a run's copy. What that run doubted is still in doubt.
            return replace(today, stored=old.stored, unchecked=today.unchecked or old.unchecked)
        return today

    for result in suite.results:
        if result.id not in stored or result.score is None:
            continue
        before, after = stored[result.id].each_repeat, result.each_repeat
        copied = dict(enumerate(copies[result.id].each_repeat)) if result.id in copies else {}
        repeats = [
            rescored(before[number], after[partner], copied.get(number))
            for number, partner in enumerate(rescoring.partners(stored[result.id], len(after)))
        ]
        if entry := rescoring.paired_entry(repeats, result):
            entries[result.key] = entry
    return rescoring.with_rescored(baseline, entries, suite), sorted(in_the_way)


def _scorers(result: Result) -> set[str]:
    """The user's functions among its rubrics."""
    return {check.key for check in result.checks if check.key.startswith("scorer ")}


def _is_copy(old: Result, copy: Result) -> bool:
    """Whether `copy` is `old`, scored again."""
    return rescoring.same_replies(old, copy) and _texts(old) == _texts(copy)


def _texts(result: Result) -> set[object]:
    return {*rescoring.texts(result.checks), (None, ()), (result.measured, ())}


def _same_rubrics(old: Result, new: Result) -> bool:
    """A Python test's fingerprint does not cover references that it reads from a file."""
    lists = (old.must_right, new.must_right), (old.easy_wrong, new.easy_wrong)
    keys = [(one.key, two.key) for both in lists for one, two in zip(*both, strict=False)]
    return old.fingerprint == new.fingerprint and all(a == b for a, b in keys if a and b)
