"""Both sides of a comparison on the same footing, as far as stored files allow."""

from __future__ import annotations

from dataclasses import replace

from pbench_fixtures.core.errors import UsageError
from pbench_fixtures.core.items import Key
from pbench_fixtures.core.results import Result, SuiteRun
from pbench_fixtures.scoring import rescoring
from pbench_fixtures.scoring.judge import Panel
from pbench_fixtures.scoring.metrics.units import as_recorded
from pbench_fixtures.scoring.repeats import combined_if_all

REPLAY = "pytest --backend=replay --pb-predictions=NEW/results.jsonl --pb-baseline=BASELINE"
_RULES = Panel()


def scored_alike(
    baseline: SuiteRun, suite: SuiteRun, met: SuiteRun | None
) -> tuple[SuiteRun, list[str]]:
    """The baseline as `suite` would have scored it, and the scorers that stood in the way.

    `met` is the baseline that the run itself was compared with. No code that a run names is run.
    """
    stored = {old.id: old for old in baseline.results if old.score is not None}
    copies = {copy.id: copy for copy in met.results} if met and met.judge == suite.judge else {}
    rescored: dict[Key, Result] = {}
    scorers: set[str] = set()
    for new in suite.results:
        old, copy = stored.get(new.id), copies.get(new.id)
        if old is None or new.score is None:
            continue
        mates = [new.each_repeat[n % len(new.each_repeat)] for n in range(len(old.each_repeat))]
        if not all(map(rescoring.asked_alike, old.each_repeat, mates)):
            continue
        named = {check.key for check in new.checks if check.key.startswith("scorer ")}
        found = []
        for place, (each, mate) in enumerate(zip(old.each_repeat, mates, strict=True)):
            twin = copy.each_repeat[place] if copy and copy.each_repeat[place:] else None
            in_its_units = as_recorded(each, mate, baseline.settings)
            found.append(_scored(in_its_units, mate, twin, named, (baseline, suite)))
        if result := combined_if_all(found):
            rescored[new.key] = replace(result, fingerprint=new.fingerprint)
        else:
            scorers |= named
    return rescoring.with_rescored(baseline, rescored, suite), sorted(scorers)


def _scored(
    old: Result,
    new: Result,
    copy: Result | None,
    scorers: set[str],
    suites: tuple[SuiteRun, SuiteRun],
) -> Result | None:
    before, after = (suite.judge for suite in suites)
    if copy and copy.fingerprint == new.fingerprint and _is_copy(old, copy):
        stored = None if copy.stored is None else old.score
        return replace(rescoring.scored_as(old, copy, new), stored=stored, unchecked=copy.unchecked)
    if not scorers and before == after and _same_rubrics(old, new):
        return old
    if rescoring.is_unchanged(old, new):
        return rescoring.scored_as(old, new, new)
    if scorers:
        return None
    if after == _RULES.identity and all(check.rubric for check in new.checks):
        return rescoring.rescored(old, new, _RULES)
    if before != after:
        raise UsageError(
            f'{new.suite}: the old replies were judged by "{before}" and the new by "{after}". '
            "They can be judged again offline only if NEW is a run that was gated against OLD, or "
            "that this pbench's rules judged alone. Otherwise let pytest judge both alike: "
            + REPLAY
        )
    return None


def _is_copy(old: Result, copy: Result) -> bool:
    """Whether `copy` is `old`, scored again."""
    same_replies = rescoring.turns(old, copy.asked) == rescoring.turns(copy, old.asked)
    return same_replies and _texts(old) == _texts(copy)


def _texts(result: Result) -> set[str | None]:
    return {check.text for check in result.checks} | {None, result.measured}


def _same_rubrics(old: Result, new: Result) -> bool:
    """A Python test's fingerprint does not cover references that it reads from a file."""
    lists = (old.must_right, new.must_right), (old.easy_wrong, new.easy_wrong)
    keys = [(one.key, two.key) for both in lists for one, two in zip(*both, strict=False)]
    return old.fingerprint == new.fingerprint and all(a == b for a, b in keys if a and b)
