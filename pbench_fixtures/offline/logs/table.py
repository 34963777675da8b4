"""VLMEvalKit's judged tables, and any other table with an id and a score."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from pbench_fixtures.backends.predictions import recorded_error
from pbench_fixtures.backends.quirks import finish_of
from pbench_fixtures.core.errors import UsageError
from pbench_fixtures.core.requests import Reply
from pbench_fixtures.core.text import one_line
from pbench_fixtures.offline.logs import matching, vqa
from pbench_fixtures.offline.logs.rows import (
    SCORES,
    Log,
    LogRow,
    amount,
    first,
    flattened,
    item_id,
    text,
    tokens,
)
from pbench_fixtures.tables.cells import quoted
from pbench_fixtures.tables.records import Record

_IDS = ("id", "index")
_REPLIES = ("prediction", "reply", "output", "model_output", "response")
_REFERENCES = ("answer", "answers", "target")
_FINISHES = ("finish", "finish_reason")
_NOTES = ("log", "log_extract", "log_score")
KNOWN = (*_IDS, *SCORES)
_OWN_FIELDS = (
    *(*_IDS, *_REPLIES, *_REFERENCES, *_FINISHES, *_NOTES),
    *("question", "error", "input_tokens", "output_tokens", "seconds"),
)


def read(path: Path, records: Sequence[Record]) -> Log:
    columns = dict.fromkeys(name for record in records for name in record.fields)
    key = next((name for name in _IDS if name in columns), None)
    if key is None:
        raise UsageError(
            f'{path}: has no "id" column, so its rows cannot be joined. Give the log that has a '
            f"row for each item, or rename one of its columns: {one_line(', '.join(columns), 300)}."
        )
    harness = "VLMEvalKit" if key == "index" and "hit" in columns else "table"
    metrics = [name for name in SCORES if name in columns]
    if harness == "table" and "score" in metrics:
        metrics = ["score"]
    log = Log(path, harness, [_row(record, key) for record in records], metrics)
    return vqa.with_scores(log, records) if "eval_match" in columns and not metrics else log


def _row(record: Record, key: str) -> LogRow:
    fields = record.fields
    said, reason = first(fields, _REPLIES), first(fields, _FINISHES)
    finish, error, reply = finish_of(reason), recorded_error(fields), None
    note = "\n".join(filter(None, (text(fields.get(name)) for name in _NOTES)))
    if finish == "error":
        error = f"The reply ended with finish reason {quoted(reason)}."
    elif any(name in fields for name in _REPLIES):
        reply = Reply(
            said,
            finish or "stop",
            tokens(fields.get("input_tokens")),
            tokens(fields.get("output_tokens")),
            amount(fields.get("seconds")),
        )
    return LogRow(
        record.place,
        item_id(fields.get(key)),
        {name: value for name, value in flattened(fields).items() if name not in _OWN_FIELDS},
        question=text(fields.get("question")),
        reference=first(fields, _REFERENCES),
        reply=reply,
        error=error or matching.failure(note),
        note=note,
    )
