"""The samples file that lmms-eval and lm-evaluation-harness write under `--log_samples`."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from pbench_fixtures.backends.failed_calls import is_failed_call
from pbench_fixtures.core.requests import Reply
from pbench_fixtures.offline.logs.rows import (
    SCORES,
    Log,
    LogRow,
    first,
    flattened,
    item_id,
    text,
    texts,
    tokens,
)
from pbench_fixtures.tables.records import Record, field_name
from pbench_fixtures.tables.values import Bare, Value

KNOWN = ("doc_id", "filtered_resps")
_OWN_FIELDS = (
    *(*KNOWN, "resps", "target", "input", "arguments", "token_counts", "filter", "metrics"),
    *("doc_hash", "prompt_hash", "target_hash"),
)
# lmms-eval puts the date before the task, and lm-evaluation-harness after it.
_TASK = re.compile(r"(?:^|_)samples_(.+?)(?:_\d{4}-\d\d-\d\dT[\d.-]+)?$")


def wrote(record: Record) -> bool:
    """A table of the user's own may have a `doc_id` beside its `id`."""
    fields = record.fields
    return "doc_id" in fields and ("filtered_resps" in fields or "id" not in fields)


def read(path: Path, records: Sequence[Record]) -> Log:
    # lm-evaluation-harness repeats each item once for each of a task's filters.
    has_filters = len({text(record.fields.get("filter")) for record in records}) > 1
    rows = []
    metrics: dict[str, Value] = {}
    for record in records:
        fields = record.fields
        suffix = f",{field_name(text(fields.get('filter')))}" if has_filters else ""
        extra = {name: value for name, value in fields.items() if name not in _OWN_FIELDS}
        scores = {name + suffix: score for name, score in _scores(extra)}
        metrics |= scores
        rows.append(_row(record, extra | scores))
    task = _TASK.search(path.stem)
    return Log(path, "lmms-eval", rows, list(metrics), task[1] if task else "")


def _scores(fields: Mapping[str, Value]) -> Iterator[tuple[str, Value]]:
    for name, value in fields.items():
        if isinstance(value, Bare):
            yield name, value
        elif isinstance(value, dict) and name != "doc":
            yield from [(name, value[key]) for key in SCORES if key in value][:1]


def _row(record: Record, extra: Mapping[str, Value]) -> LogRow:
    fields = record.fields
    doc, counts = fields.get("doc"), fields.get("token_counts")
    used = counts[0] if isinstance(counts, list) and counts else None
    used = used if isinstance(used, dict) else {}
    # A filter may leave nothing of a reply, or take an answer out of an error's text.
    unfiltered, reference = text(fields.get("resps")), text(fields.get("target"))
    reply = Reply(
        text(fields.get("filtered_resps")) or unfiltered,
        input_tokens=tokens(used.get("input_tokens")),
        output_tokens=tokens(used.get("output_tokens")),
    )
    objects = {name: value for name, value in fields.items() if isinstance(value, dict)}
    objects.pop("arguments", None)
    return LogRow(
        record.place,
        item_id(fields.get("doc_id")),
        flattened(objects) | flattened(extra),
        question=first(doc if isinstance(doc, dict) else {}, ["question"])
        or first(fields, ["input"]),
        reference=reference,
        reply=reply if "filtered_resps" in fields else None,
        error=unfiltered if is_failed_call(unfiltered, texts(reference)) else None,
    )
