"""The items as JSON for the report's script, within a fixed size however large the run is."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice, zip_longest
from typing import Any

from pbench_fixtures.core.comparison import Comparison
from pbench_fixtures.core.items import Rubric
from pbench_fixtures.core.results import Check, Result
from pbench_fixtures.core.text import one_line, printable
from pbench_fixtures.reports.html.clicks import clicks
from pbench_fixtures.reports.html.conversations import Conversations
from pbench_fixtures.reports.html.detail import (
    BRIEF,
    FULL,
    NAME,
    Detail,
    clipped,
    passage,
    script_json,
)
from pbench_fixtures.reports.html.detections import drawn_boxes
from pbench_fixtures.reports.html.groups import Groups, clean_of
from pbench_fixtures.reports.html.movement import shown_drift
from pbench_fixtures.reports.html.replies import (
    ShownReply,
    judged_by,
    replies_of,
    shown_reply,
    side,
    troubles,
)
from pbench_fixtures.reports.outcomes import Entry
from pbench_fixtures.reports.phrases import LABELS

# Items are in full while the JSON is small, or the aim leaves room for the rest in brief.
_SMALL_BYTES, _AIM_BYTES, _BRIEF_BYTES = 3_000_000, 13_000_000, 3_000
_MOST_SLICES = 12


def items_json(
    comparison: Comparison, entries: Sequence[Entry], pictures: Sequence[str], most_bytes: int
) -> tuple[str, int]:
    """JSON that is safe inside a script element, and how many of `entries` fitted in it."""
    places = {digest: place for place, digest in enumerate(pictures)}
    groups = Groups(comparison)
    compared = {suite.run.name for suite in comparison.suites if suite.has_baseline}
    clean = {
        suite.run.name: one_line(original.run.name, NAME)
        for suite in comparison.suites
        if (original := clean_of(comparison, suite))
    }
    conversations = Conversations()
    rows, row_bytes = [], 0
    for place, entry in enumerate(entries):
        size = row_bytes + conversations.prompt_bytes
        if size > most_bytes:
            break
        room = max(_SMALL_BYTES, _AIM_BYTES - _BRIEF_BYTES * (len(entries) - place))
        detail = FULL if size < room else BRIEF
        fields = _item(entry, detail) | {
            "groups": groups.of(entry.result),
            "tags": list(_tags(entry, has_baseline=entry.result.suite in compared)),
            "clean": clean.get(entry.result.suite),
            "pictures": [places.get(digest) for digest in entry.result.media],
            "conversation": conversations.shown(entry.result, detail),
        }
        filled = {name: value for name, value in fields.items() if value}
        rows.append(script_json(filled))
        row_bytes += len(rows[-1]) + 2
    prompts, items = (b",\n".join(each).decode() for each in (conversations.prompts, rows))
    return f'{{"prompts":[{prompts}],\n"items":[{items}]}}', len(rows)


def _tags(entry: Entry, *, has_baseline: bool) -> Iterator[str]:
    """What the outcome filter can find it by. The first is its label."""
    result = entry.result
    checks = result.must_right + result.easy_wrong
    yield entry.outcome
    if entry.delta and checks:
        yield "missed" if result.missed else "passed"
    if entry.has_moved and entry.outcome != "moved":
        yield "moved"
    if result.critical:
        yield "critical"
    if result.unstable:
        yield "unstable"
    if has_baseline and result.score is not None and entry.before is None:
        yield "uncompared"
    # Drift needs only the start of a reply.
    needs_all = result.score is not None or not entry.by_reply
    yield from (name for name in troubles(result) if name != "truncated" or needs_all)


def _item(entry: Entry, detail: Detail) -> dict[str, Any]:
    result, before = entry.result, entry.before
    if entry.drift and not before:
        before = entry.drift.before
    checks = list(_checks(result, before))
    left_out = max(0, len(checks) - detail.checks)
    if left_out:
        checks = sorted(checks, key=lambda found: found[1].verdict.passed)[: detail.checks]
    return {
        "id": clipped(result.id, NAME),
        "question": not result.conversation and passage(entry.question, detail.reply),
        "choices": [clipped(choice, detail.line) for choice in result.choices],
        "answers": [clipped(answer, detail.line) for answer in _answers(result)],
        "pages": [passage(page, detail.reply) for page in _pages(result)],
        "now": side(result, before, detail),
        "before": before and side(before, result, detail),
        "drift": entry.drift and shown_drift(entry.drift, detail),
        "error": passage(result.error or "", detail.reply),
        "checks": [_check(*found, entry, detail) for found in checks],
        "clicks": clicks(result, before),
        "boxes": drawn_boxes(result, before, 5 * detail.checks),
        "checksLeftOut": left_out,
        "measures": _measures(result.measures, detail),
        "slices": [
            [clipped(field, NAME), clipped(", ".join(values), detail.line)]
            for field, values in islice(_labels_first(result.slices), _MOST_SLICES)
        ],
    }


def _answers(result: Result) -> tuple[str, ...]:
    # A check with a text of its own is about another of a Python test's questions.
    rubrics = (check.rubric for check in result.must_right if check.text is None)
    return next((rubric.values for rubric in rubrics if rubric and rubric.kind == "answer"), ())


def _pages(result: Result) -> Iterator[str]:
    """The references of its `markdown` checks."""
    for check in result.checks:
        if check.rubric and check.rubric.metric == "markdown":
            yield from json.loads(check.rubric.values[1])


def _rubric_name(rubric: Rubric | None) -> str:
    """A whole page is too long for a table's cell, and is shown on its own."""
    if rubric and rubric.metric == "markdown":
        return "markdown: matches the reference page"
    return str(rubric or "")


def _labels_first(slices: Mapping[str, Sequence[str]]) -> list[tuple[str, Sequence[str]]]:
    return sorted(slices.items(), key=lambda found: found[0] != LABELS)


def _checks(result: Result, before: Result | None) -> Iterator[tuple[bool, Check, Check | None]]:
    """Whether each is Must-Right, the check, and the baseline's check in the same place."""
    for hard, new, old in (
        (True, result.must_right, before.must_right if before else ()),
        (False, result.easy_wrong, before.easy_wrong if before else ()),
    ):
        for check, earlier in zip_longest(new, old[: len(new)]):
            yield hard, check, earlier


def _check(
    hard: bool, check: Check, earlier: Check | None, entry: Entry, detail: Detail
) -> list[object]:
    """A list, not an object: a large run has hundreds of thousands."""
    called = ", ".join(f"{call.name}()" for call in check.tool_calls)
    judged = " → ".join(filter(None, (check.asked and check.asked[0], called or check.text)))
    fields: list[object] = [
        int(hard),
        clipped(_rubric_name(check.rubric), detail.line),
        int(check.verdict.passed) if check.verdict.decided else None,
        earlier and int(earlier.verdict.passed),
        clipped(check.verdict.reason, detail.line),
        clipped(judged, detail.line),
    ]
    if check.tool_calls or (earlier and earlier.tool_calls):
        fields.append(_checked_calls(check, earlier, entry, detail))
    return fields


def _checked_calls(
    check: Check, earlier: Check | None, entry: Entry, detail: Detail
) -> int | list[ShownReply | None]:
    """The number of the reply, if the card has both runs' side by side already. Else the two."""
    now = judged_by(check, entry.result)
    then = judged_by(earlier, entry.before) if earlier and entry.before else None
    rows = zip_longest(replies_of(entry.before), replies_of(entry.result))
    for number, (old, new) in enumerate(islice(rows, detail.checks), 1):
        if new == now and then in (None, old):
            return number
    return [
        then and shown_reply(then, now, detail.shorter),
        now and shown_reply(now, then, detail.shorter),
    ]


def _measures(measures: Mapping[str, Any], detail: Detail) -> list[list[str]]:
    """A task's lists of detections are for pooling, not for reading."""
    return [
        [
            printable(name),
            f"{value:.3g}" if type(value) is float else clipped(str(value), detail.line),
        ]
        for name, value in measures.items()
        if isinstance(value, str | int | float)
    ]
