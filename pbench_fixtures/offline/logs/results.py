"""A log's rows as the results of a suite, with the scores that its harness gave them."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import fmean

from pbench_fixtures.backends.failed_calls import is_failed_call
from pbench_fixtures.core.digests import digest
from pbench_fixtures.core.items import OVERALL, Rubric
from pbench_fixtures.core.results import LOGGED, Check, Result, SuiteRun, Verdict
from pbench_fixtures.offline.logs import columns, groups, matching
from pbench_fixtures.offline.logs.columns import as_score, short_name
from pbench_fixtures.offline.logs.directions import lower_fields
from pbench_fixtures.offline.logs.outages import empty_as_errors
from pbench_fixtures.offline.logs.rows import INVERTED, SCORES, Log, LogOptions, LogRow, texts
from pbench_fixtures.suites.user.loading import usual_spellings
from pbench_fixtures.suites.user.rows import DEFAULT_CATEGORY
from pbench_fixtures.tables.cells import quoted
from pbench_fixtures.tables.records import Problems

UNNAMED = "log"
"""The suite of a log that does not name its task."""

_NO_SCORE = ("", "nan", "none", "null", "na", "n/a")
_LONGEST_SLICE_VALUE = 80


@dataclass(frozen=True)
class _Fields:
    """What each of a log's fields is used for."""

    scores: Sequence[str]
    lower_is_better: Collection[str]
    categories: Sequence[str]
    slices: Sequence[str]

    def score(self, row: LogRow) -> float | None:
        """From 0 to 1, where higher is better."""
        name = next((name for name in self.scores if row.fields.get(name)), "")
        value = as_score(row.fields.get(name, ""))
        return 1 - value if value is not None and name in self.lower_is_better else value

    def prefix(self, score: str) -> str:
        return INVERTED if score in self.lower_is_better else ""


def suite_name(log: Log) -> str:
    return re.sub(r"[^\w.-]+", "-", log.task).strip("-.")[:100] or UNNAMED


def suite_of(log: Log, chosen: LogOptions) -> SuiteRun:
    scores = columns.score_fields(log, chosen)
    categories = columns.category_fields(log, chosen.category)
    rows = log.rows
    if log.harness == "lmms-eval":  # A task may give each of its metrics to only some rows.
        rows = [row for row in rows if _has(row, scores) or not _has(row, log.metrics)]
    items = _by_id(log, rows, scores)
    firsts = [epochs[0] for epochs in items.values()]
    slices = _slices(firsts, {*log.metrics, *log.aliases, *scores, *categories})
    fields = _Fields(scores, lower_fields(log, scores, chosen), categories, slices)
    results = [_result(suite_name(log), epochs, fields) for _, epochs in sorted(items.items())]
    named = ", ".join(fields.prefix(score) + score for score in sorted(scores))
    suite = SuiteRun(
        suite_name(log),
        respelled(results),
        ({"model": log.model} if log.model else {}) | matching.settings(log),
        f"{LOGGED}{log.harness} as {named}",
        planned=len(results),
        whole=True,
        notes=(_note(fields), *log.notes),
    )
    return under_log_rules(suite, groups.links(firsts))


def under_log_rules(suite: SuiteRun, shared: Mapping[str, tuple[str, ...]]) -> SuiteRun:
    """`suite` with its items grouped by what they share, and its failed calls as errors."""
    return empty_as_errors(replace(suite, results=groups.grouped(suite.results, shared)))


def respelled(results: Sequence[Result], like: Sequence[Result] = ()) -> tuple[Result, ...]:
    """Each category under its usual spelling, which is that in `like` where it has one."""
    uses = Counter(each.category for each in results)
    uses.update({each.category: len(results) + 1 for each in like})
    usual = usual_spellings(uses)
    return tuple(replace(each, category=usual[each.category]) for each in results)


def _by_id(log: Log, rows: Sequence[LogRow], scores: Sequence[str]) -> dict[str, list[LogRow]]:
    """Each item's epochs. Raises on every row that cannot be used."""
    problems = Problems(log.path)
    items: defaultdict[str, list[LogRow]] = defaultdict(list)
    for row in rows:
        if not row.id:
            problems.add(row.place, "has no id. Give each row the id of its item")
        elif earlier := [each.place for each in items[row.id] if each.epoch == row.epoch]:
            problems.add(
                f"{row.place} (id {quoted(row.id)}, as in {earlier[0]})",
                "the id is repeated, so the rows cannot be joined. Keep one run of one task in "
                "the file",
            )
        score = row.value(scores)
        if not _failure(row) and score.lower() not in _NO_SCORE and as_score(score) is None:
            problems.add(
                f"{row.place} ({quoted(score)})",
                f"{quoted(scores[0])} is not a number from 0 to 1. Scale it to that range, or "
                "choose another field with --score",
            )
        items[row.id].append(row)
    problems.raise_any()
    return items


def _slices(rows: Sequence[LogRow], taken: set[str]) -> list[str]:
    """The fields that divide the items into sets. One letter is an option."""
    values: defaultdict[str, set[str]] = defaultdict(set)
    for row in rows:
        for name, value in row.fields.items():
            short = short_name(name)
            is_other = name in taken or short in SCORES or short in groups.FIELDS
            if value and not is_other and len(short) > 1:
                values[name].add(value)
    return [
        name
        for name, found in values.items()
        if 1 < len(found) <= len(rows) / 2 and max(map(len, found)) <= _LONGEST_SLICE_VALUE
    ]


def _result(suite: str, epochs: Sequence[LogRow], fields: _Fields) -> Result:
    row = epochs[0]
    category = row.value(fields.categories) or DEFAULT_CATEGORY
    # Harnesses write the same reference as "['7']", " 7" and 7.0.
    words = re.findall(r"-?\w+", row.reference.removesuffix(".0"))
    result = Result(
        suite,
        row.id,
        f"{category} (category)" if category == OVERALL else category,
        row.id,
        digest(words) if words else "",
        question=row.question,
        slices={
            short_name(name): (row.fields[name],) for name in fields.slices if row.fields.get(name)
        },
    )
    if failure := next(filter(None, map(_failure, epochs)), None):
        return replace(result, error=failure)
    values = [score for score in map(fields.score, epochs) if score is not None]
    if len(values) < len(epochs):
        return replace(result, error=f"The log has no {quoted(fields.scores[0])} for it.")
    score = fmean(values)
    # As a Must-Right check, so that --pb-gate=items sees an item that is no longer right.
    rubric = Rubric("answer", (_unlisted(row.reference),)) if row.reference else None
    reason = matching.UNMATCHED if matching.is_unmatched(row) else f"the log scores it {score:.3g}"
    verdict = Verdict(score == 1, reason)
    reply = epochs[values.index(min(values))].reply
    return replace(result, reply=reply, score=score, must_right=(Check(verdict, rubric),))


def _unlisted(reference: str) -> str:
    """A reference that the log writes as a list of one, without its brackets."""
    values = texts(reference)
    return values[0] if len(values) == 1 else reference


def _failure(row: LogRow) -> str | None:
    if row.reply and not row.error and is_failed_call(row.reply.text, texts(row.reference)):
        return row.reply.text
    return row.error


def _note(fields: _Fields) -> str:
    divided = (
        f"the categories its {quoted(short_name(fields.categories[0]))}"
        if fields.categories
        else "--category FIELD would divide them into categories"
    )
    scores = (f"{fields.prefix(score)}the log's {quoted(score)}" for score in fields.scores)
    return f"The scores are {' and '.join(scores)}, and {divided}."


def _has(row: LogRow, names: Sequence[str]) -> bool:
    return any(name in row.fields for name in names)
