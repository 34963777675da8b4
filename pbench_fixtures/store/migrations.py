"""All that pbench knows of the formats before today's. A baseline is brought up to date here."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import TypeAlias

import msgspec

from pbench_fixtures.core import registry
from pbench_fixtures.core.items import OVERALL, PYTHON_SUITE, Item, Key, Rubric
from pbench_fixtures.core.redaction import public_json
from pbench_fixtures.core.results import Case, Result, SuiteRun
from pbench_fixtures.store.entries import Entry, Score

_BLIND_CAPTION = "A picture with several things in it."
"""What the blind backend replied to every Python test, up to format 2."""

_VerdictKey: TypeAlias = Callable[[str, Case, Rubric], str]


def adds_up(entries: Sequence[Entry], scores: Sequence[Score]) -> bool:
    """Whether the scores are the means of the entries. Before format 3, only that shows a merge."""
    members: defaultdict[str, list[float]] = defaultdict(list)
    for entry in entries:
        for name in {OVERALL, entry.category}:
            members[name].append(entry.score or 0)
    return all(
        len(members[line.category]) == line.n
        and abs(sum(members[line.category]) - line.n * line.score) <= line.n * 1e-4
        for line in scores
    )


def migrated(baseline: SuiteRun, version: int) -> SuiteRun:
    """A baseline that was read from a file of this format, as far as the file alone tells."""
    if version < 3:
        baseline = migrated_log(baseline)
    results = baseline.results
    if version < 3 and baseline.name == PYTHON_SUITE and baseline.is_blind:
        results = tuple(replace(r, from_elsewhere=r.prediction != _BLIND_CAPTION) for r in results)
    settings = {name: _without_credentials(value) for name, value in baseline.settings.items()}
    return replace(baseline, results=results, settings=settings)


def migrated_log(suite: SuiteRun) -> SuiteRun:
    """Up to format 2, a log kept failed calls as empty replies, and groups of any size."""
    if not suite.is_logged:
        return suite
    shared = {each.id: (each.group,) for each in suite.results if each.group != each.id}
    cleaned: SuiteRun = registry.load(registry.LOG_RULES)(suite, shared)
    return cleaned


def completed(baseline: SuiteRun, items: Mapping[Key, Item], verdict_key: _VerdictKey) -> SuiteRun:
    """Adds what format 1 lacks, and an unchanged item tells: what was asked, and how judged."""
    role, _, llm = baseline.judge.partition(": ")

    def complete(old: Result) -> Result:
        item = None if old.asked else items.get(old.key)
        if item is None or item.fingerprint != old.fingerprint:
            return old
        checks = list(old.checks)
        if llm and old.reply and len(checks) == len(item.rubrics):
            case = Case(item.question, item.choices, old.reply.text, ())
            for place, (check, rubric) in enumerate(zip(old.checks, item.rubrics, strict=True)):
                by_llm = rubric.kind == "statement" or role.endswith(("llm", "hybrid"))
                if by_llm and check.text is None:
                    verdict = replace(check.verdict, key=verdict_key(llm, case, rubric))
                    checks[place] = replace(check, verdict=verdict)
        hard, soft = checks[: len(old.must_right)], checks[len(old.must_right) :]
        return replace(old, asked=item.asked, must_right=tuple(hard), easy_wrong=tuple(soft))

    return replace(baseline, results=tuple(map(complete, baseline.results)))


def _without_credentials(setting: str) -> str:
    """Format 1 could hold some, and so can a later file that was made from one of its runs."""
    try:
        return public_json(msgspec.json.decode(setting, type=dict[str, object]))
    except ValueError:
        return setting
