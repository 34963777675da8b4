"""A file of replies that were made elsewhere, for the replay backend."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import msgspec

from pbench_fixtures.backends.failed_calls import is_failed_call
from pbench_fixtures.backends.quirks import finish_of
from pbench_fixtures.core.errors import ItemError, UsageError
from pbench_fixtures.core.logprobs import logprobs_if_any
from pbench_fixtures.core.requests import Coordinates, Reply, first_repeat, repeat_id
from pbench_fixtures.core.text import one_line
from pbench_fixtures.core.tool_calls import ToolCall, read_calls
from pbench_fixtures.tables.cells import as_label, listed, quoted
from pbench_fixtures.tables.records import Problems, read_records
from pbench_fixtures.tables.values import Cell, Value, to_json, to_python

# In order of preference. The later names of the text are those of PerceptionRubrics' own files.
_ID = ("id", "index")
_TEXT = ("prediction", "caption", "output", "model_output", "generated_caption")
_KNOWN = (
    *_ID,
    *_TEXT,
    "suite",
    "error",
    "finish",
    "finish_reason",
    "later",
    "repeats",
    "coordinates",
    "tool_calls",
)


@dataclass(frozen=True)
class _Prediction:
    place: str
    reply: Reply | None
    error: str = ""


class Predictions:
    def __init__(self, path: Path, rows: Mapping[tuple[str, str], _Prediction]) -> None:
        self._path = path
        self._rows = rows
        self._claimed: dict[str, str] = {}

    def reply(self, suite: str, id: str) -> Reply:
        """The row of this suite and id, or else the row of this id that names no suite."""
        if (suite, id) not in self._rows:
            id = first_repeat(id)
        row = self._rows.get((suite, id)) or self._rows.get(("", id))
        if row is None:
            raise ItemError(
                f"{self._path} has no prediction for id {quoted(id)} of {suite}. Add a row for it."
            )
        if (suite, id) not in self._rows and self._claimed.setdefault(id, suite) != suite:
            raise ItemError(
                f"{self._path}, {row.place}: id {quoted(id)} is in both {self._claimed[id]} and "
                f'{suite}. Give each row its "suite".'
            )
        if row.reply is None:
            raise ItemError(f"{self._path}, {row.place}: {row.error}. Predict this item again.")
        return row.reply


def read_predictions(path: Path) -> Predictions:
    problems = Problems(path)
    rows: dict[tuple[str, str], _Prediction] = {}
    for record in read_records(path, _KNOWN, problems):
        try:
            suite, item_id = _label(record.fields, "suite"), _label(record.fields, *_ID)
            if not item_id:
                raise ValueError('has no "id". Give each row the id of its item')
            row = _prediction(record.place, record.fields)
            # A script that resumes appends the reply after the row of its failed attempt.
            earlier = rows.get((suite, item_id))
            if earlier is None or earlier.reply is None:
                for name, reply in _replies(record.place, suite, item_id, record.fields):
                    rows[suite, name] = reply
            elif row.reply and row.reply.without_drift_data() != earlier.reply.without_drift_data():
                raise ValueError(
                    f"id {quoted(item_id)} has another prediction in {earlier.place}. "
                    'Keep one, or give each its "suite"'
                )
        except ValueError as error:
            problems.add(record.place, str(error))
    problems.raise_any()
    if not rows:
        raise UsageError(f'{path}: has no predictions. Add rows with an "id" and a "prediction".')
    return Predictions(path, rows)


def _replies(
    place: str, suite: str, item_id: str, fields: Mapping[str, Value]
) -> Iterator[tuple[str, _Prediction]]:
    """A run's own results hold each repeat, and the later replies of a Python test."""
    repeats = _objects(fields.get("repeats")) if suite else []
    for repeat, each in enumerate(repeats or [fields]):
        yield repeat_id(item_id, repeat), _prediction(place, each)
        for number, turn in enumerate(_objects(each.get("later")) if suite == "python" else [], 2):
            reply = _prediction(place, {**turn, "prediction": turn.get("text")})
            yield repeat_id(f"{item_id}#{number}", repeat), reply


def _objects(value: Value) -> list[Mapping[str, Value]]:
    return [each for each in value if isinstance(each, dict)] if isinstance(value, list) else []


def reply_in(fields: Mapping[str, Value]) -> Reply | None:
    """The reply in one row of such a file. None if the row records that there was none."""
    return _prediction("", fields).reply


def recorded_error(fields: Mapping[str, Value]) -> str:
    """A row's "error", or nothing if that is one of the ways to write that there was none."""
    error = _text(fields.get("error")).strip()
    return "" if error.lower() in ("false", "null", "none", "0", "{}", "[]") else error


def _prediction(place: str, fields: Mapping[str, Value]) -> _Prediction:
    if error := recorded_error(fields):
        return _Prediction(place, None, f"the row records an error ({one_line(error, 300)})")
    if not any(name in fields for name in (*_TEXT, "error", "tool_calls")):
        raise ValueError('has no "prediction". Give the reply under that name')
    stated, reason = _label(fields, "finish"), _label(fields, "finish_reason")
    if not finish_of(stated):
        raise ValueError(f"finish is {quoted(stated)}. Write stop, truncated or refused")
    if finish_of(stated) != "stop":
        reason = stated
    finish = finish_of(reason)
    if finish == "error":
        return _Prediction(place, None, f"the reply ended with finish reason {quoted(reason)}")
    value = next((fields[name] for name in _TEXT if fields.get(name) is not None), None)
    calls = _calls(fields.get("tool_calls"))
    # An empty cell may be a reply that was never made, unless the row says why it is empty.
    is_blank = isinstance(value, Cell) and not value and not (stated or reason)
    if not calls and (is_blank or (value is None and finish in ("stop", None))):
        return _Prediction(place, None, "the row has no prediction")
    text = _text(value)
    if is_failed_call(text, finished=bool(stated)):
        cause = f"the prediction is the error of a failed call ({one_line(text, 300)})"
        return _Prediction(place, None, cause)
    reply = Reply(text, finish or "stop", finish_reason="" if finish else reason, tool_calls=calls)
    reply = replace(
        reply,
        coordinates=_coordinates(fields),
        input_tokens=_count(fields, "input_tokens"),
        output_tokens=_count(fields, "output_tokens"),
        # Another file may have a sum or a list of numbers under that name.
        logprobs=logprobs_if_any(to_python(fields.get("logprobs"))),
    )
    return _Prediction(place, reply)


def _count(fields: Mapping[str, Value], name: str) -> int | None:
    """Of tokens, from a run's own results. Another program may count only those of the text."""
    count = to_python(fields.get(name))
    is_own = isinstance(fields.get("checks"), dict) and "fingerprint" in fields
    return count if is_own and type(count) is int else None


def _calls(value: Value) -> tuple[ToolCall, ...]:
    """Another file may have their number under that name."""
    if isinstance(value, str) and not value.lstrip().startswith(("[", "{")):
        return ()
    return read_calls(to_python(listed(value, "tool_calls")))


def _coordinates(fields: Mapping[str, Value]) -> Coordinates | None:
    """As a run's own results keep them. Another file may mean something else by the name."""
    value = fields.get("coordinates")
    if isinstance(value, dict) and "units" in value:
        return msgspec.json.decode(to_json(value), type=Coordinates)
    return None


def _label(fields: Mapping[str, Value], *names: str) -> str:
    texts = (as_label(fields.get(name), name) for name in names)
    return next(filter(None, texts), "")


def _text(value: Value) -> str:
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    if value is None:
        return ""
    return str(value) if isinstance(value, str) else to_json(value)
