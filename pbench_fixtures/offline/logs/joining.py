"""Two suites of which at least one is a log, joined by id.

A log cannot be scored again, and an id such as 17 fits any task. So the join checks what it can:
the task, the metric, and each item's reference and question.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from typing import TypeAlias

from pbench_fixtures.core.errors import UsageError
from pbench_fixtures.core.results import Result, SuiteRun
from pbench_fixtures.core.text import count
from pbench_fixtures.offline.logs.matching import lacked_judge, unmatched_as_errors
from pbench_fixtures.offline.logs.results import UNNAMED, respelled
from pbench_fixtures.suites.user.rows import DEFAULT_CATEGORY
from pbench_fixtures.tables.cells import quoted

_MOST_CHANGED = 0.2

_Shared: TypeAlias = Sequence[tuple[Result, Result]]


def named_alike(old: SuiteRun, new: SuiteRun, labels: str) -> tuple[SuiteRun, SuiteRun]:
    """The only suite of each side, under one name. `labels` names both sides."""
    if old.is_logged and new.is_logged and UNNAMED not in (old.name, new.name):
        # A copy of a file may have gained a suffix.
        shorter, longer = sorted((old.name.casefold(), new.name.casefold()), key=len)
        if not longer.startswith(shorter):
            raise _different(labels, f"their tasks are {quoted(old.name)} and {quoted(new.name)}")
    name = new.name if old.name == UNNAMED or not new.is_logged else old.name
    return old.named(name), new.named(name)


def joined(
    old: SuiteRun, new: SuiteRun, labels: str, gate_by: Collection[str]
) -> tuple[SuiteRun, SuiteRun]:
    """Both, such that the items which are the same pair, each with the score that it came with."""
    if lacked_judge(new, old):
        new = unmatched_as_errors(new)
    stored = {each.id: each for each in respelled(old.results, new.results)}
    shared = [(stored[result.id], result) for result in new.results if result.id in stored]
    if not shared:
        raise _different(labels, "they share no id")
    notes = (*new.notes, *_scoring_notes(old, new, labels))
    changed = _changed(old, new, shared, labels)

    same = [(before, after) for before, after in shared if after.id not in changed]
    moved = _moved_fields(same) - set(gate_by) if new.is_logged else set()
    results = {
        each.id: replace(each, slices={k: v for k, v in each.slices.items() if k not in moved})
        for each in new.results
    }
    for before, after in shared:
        category = before.category if after.category == DEFAULT_CATEGORY else after.category
        results[after.id] = replace(
            results[after.id],
            category=category,
            group=before.group if after.group == after.id else after.group,
            critical=before.critical or after.critical,
            # A failed call may have left no metadata, and must still count against its slices.
            slices={name: before.slices[name] for name in gate_by if name in before.slices}
            | dict(results[after.id].slices),
        )
        fingerprint = f"not {after.fingerprint}" if after.id in changed else after.fingerprint
        stored[after.id] = replace(before, category=category, fingerprint=fingerprint)
    # Nothing in a log tells a row that was never asked from one that was lost with its failure.
    dropped = tuple(sorted(stored.keys() - results.keys())) if new.is_logged else new.dropped
    return (
        replace(old, results=tuple(stored.values()), judge=new.judge),
        replace(new, results=tuple(results.values()), notes=notes, dropped=dropped),
    )


def _scoring_notes(old: SuiteRun, new: SuiteRun, labels: str) -> Iterator[str]:
    (old_harness, _, old_scores), (new_harness, _, new_scores) = (
        suite.judge.partition(" as ") for suite in (old, new)
    )
    if old_harness != new_harness:
        yield (
            "WARNING: the two sides were scored by different programs, so a change may be the "
            "scorer's and not the model's."
        )
    elif set(old_scores.split(", ")).isdisjoint(new_scores.split(", ")):
        raise _different(labels, f"their scores are {quoted(old_scores)} and {quoted(new_scores)}")


def _changed(old: SuiteRun, new: SuiteRun, shared: _Shared, labels: str) -> set[str]:
    """The ids under which the two sides have different items. Many of them mean two tasks."""
    template = _template(old.results) | _template(new.results)
    changed = {
        after.id
        for before, after in shared
        if (old.is_logged and new.is_logged and _references_differ(before, after))
        or _questions_differ(before, after, template)
    }
    if len(changed) > max(1, _MOST_CHANGED * len(shared)):
        raise _different(
            labels,
            f"{len(changed):,} of their {count(len(shared), 'shared id')} have another question "
            f"or reference, such as {quoted(min(changed))}",
        )
    return changed


def _moved_fields(shared: _Shared) -> set[str]:
    """A field that moves with the reply, such as the extracted answer, is no slice of the items."""
    return {
        name
        for before, after in shared
        if before.score is not None and after.score is not None
        for name, values in after.slices.items()
        if before.slices.get(name) != values
    }


def _references_differ(before: Result, after: Result) -> bool:
    return len({before.fingerprint, after.fingerprint} - {""}) > 1


def _questions_differ(before: Result, after: Result, template: set[str]) -> bool:
    """A new prompt is under test, so a question may gain words, or change those that all share."""
    old, new = _words(before.question) - template, _words(after.question) - template
    return not (old <= new or new <= old)


def _template(results: Sequence[Result]) -> set[str]:
    questions = [_words(result.question) for result in results if result.question]
    return set.intersection(*questions) if questions else set()


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.casefold()))


def _different(labels: str, cause: str) -> UsageError:
    return UsageError(
        f"{labels} do not measure the same task: {cause}. "
        "Give two logs of one task, on one version of its data."
    )
