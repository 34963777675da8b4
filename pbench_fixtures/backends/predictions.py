"""A file of replies that were made elsewhere, for the replay backend."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import msgspec

from pbench_fixtures.backends.batch_output import is_body, reply_of_body, reply_of_line
from pbench_fixtures.backends.failed_calls import is_failed_call
from pbench_fixtures.backends.prediction_columns import (
    FLAG,
    ROW_NUMBER,
    Columns,
    find_columns,
    prediction_rows,
    value_at,
)
from pbench_fixtures.backends.quirks import finish_of
from pbench_fixtures.core.errors import ItemError, UsageError
from pbench_fixtures.core.items import Key
from pbench_fixtures.core.logprobs import logprobs_if_any
from pbench_fixtures.core.requests import Coordinates, Reply, first_repeat, repeat_id
from pbench_fixtures.core.text import one_line
from pbench_fixtures.core.tool_calls import ToolCall, read_calls
from pbench_fixtures.tables.cells import as_label, listed, quoted
from pbench_fixtures.tables.records import Problems
from pbench_fixtures.tables.values import Bare, Cell, Value, to_json, to_python

_NESTED = ("filtered_resps", "resps")
"""lmms-eval keeps a reply in lists, by request and by sample."""


@dataclass(frozen=True)
class _Prediction:
    place: str
    reply: Reply | None
    error: str = ""


class Predictions:
    """A `LookUp` over the rows of a file."""

    def __init__(
        self,
        path: Path,
        columns: Columns,
        rows: Mapping[tuple[str, str], _Prediction],
        other_ids: Mapping[str, Collection[tuple[str, str]]],
    ) -> None:
        """`other_ids` has, for each other column of ids, its value and the id in each row."""
        self.path, self.columns = path, columns
        self._rows, self._other_ids = rows, other_ids
        self._claimed: dict[str, str] = {}

    def __call__(self, suite: str, id: str) -> Reply:
        return self.reply(suite, id)

    def text(self, suite: str, id: str) -> str | None:
        """The reply's text, or None if it has none. No row becomes that suite's by this."""
        row = self._rows.get((suite, id)) or self._rows.get(("", id))
        return row.reply.text if row and row.reply else None

    def reply(self, suite: str, id: str) -> Reply:
        """The row of this suite and id, or else the row of this id that names no suite."""
        if (suite, id) not in self._rows:
            id = first_repeat(id)
        row = self._rows.get((suite, id)) or self._rows.get(("", id))
        if row is None:
            raise ItemError(
                f"{self.path} has no prediction for id {quoted(id)} of {suite}. {self._remedy()}"
            )
        if (suite, id) not in self._rows and self._claimed.setdefault(id, suite) != suite:
            raise ItemError(
                f"{self.path}, {row.place}: id {quoted(id)} is in both {self._claimed[id]} and "
                f'{suite}. Give each row its "suite".'
            )
        if row.reply is None:
            raise ItemError(f"{self.path}, {row.place}: {row.error}. Predict this item again.")
        return row.reply

    def refuse_other_ids(self, keys: Collection[Key]) -> None:
        """Raises if another column has these items' ids too, and gives them other rows."""
        found = sum(key in self._rows or ("", key[1]) in self._rows for key in keys)
        for column, pairs in self._other_ids.items():
            ids = dict(pairs)
            if len(ids) < len(pairs):  # Several rows share a value, so it names no item.
                continue
            fitting = [id for _, id in keys if id in ids]
            moved = next((id for id in fitting if ids[id] != id), None)
            # The right column may lack some items, where a counter has them all.
            if moved is not None and 2 * len(fitting) >= found:
                raise UsageError(
                    f"{self.path}: several columns could be the id. The row whose {quoted(column)} "
                    f"is the suite's id {quoted(moved)} has {quoted(ids[moved])} as its "
                    f'"id" or "index". Name the one with the suite\'s ids, as {FLAG} id=NAME.'
                )

    def _remedy(self) -> str:
        if self.columns.is_batch:
            return "If its request failed, the line is in the batch's error file. Join the files."
        if self.columns.ids == Columns.ids:
            return "Add a row for it."
        column = quoted(self.columns.ids[0])
        return f"Add a row for it. If {column} is not the suite's id, give {FLAG} id=NAME."


def read_predictions(path: Path, chosen: Mapping[str, str] | None = None) -> Predictions:
    """`chosen` has the columns that the user named, by "id" and "reply"."""
    columns = find_columns(path, chosen or {})
    problems = Problems(path)
    rows: dict[tuple[str, str], _Prediction] = {}
    other_ids: dict[str, set[tuple[str, str]]] = defaultdict(set)
    for number, record in enumerate(prediction_rows(path, columns.known, problems)):
        try:
            suite = _label(record.fields, "suite")
            item_id = _label({ROW_NUMBER: Bare(number), **record.fields}, *columns.ids)
            if not item_id:
                raise ValueError(
                    f"has no {quoted(columns.ids[0])}. Give each row the id of its item"
                )
            for column in columns.other_ids:
                with suppress(ValueError):  # A list or an object is no id.
                    if column in record.fields and (other := _label(record.fields, column)):
                        other_ids[column].add((other, item_id))
            row = _prediction(record.place, record.fields, columns)
            # A script that resumes appends the reply after the row of its failed attempt.
            earlier = rows.get((suite, item_id))
            if earlier is None or earlier.reply is None:
                for name, reply in _replies(record.place, suite, item_id, record.fields, columns):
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
    return Predictions(path, columns, rows, other_ids)


def _replies(
    place: str, suite: str, item_id: str, fields: Mapping[str, Value], columns: Columns
) -> Iterator[tuple[str, _Prediction]]:
    """A run's own results hold each repeat, and the later replies of a Python test."""
    repeats = _objects(fields.get("repeats")) if suite else []
    for repeat, each in enumerate(repeats or [fields]):
        yield repeat_id(item_id, repeat), _prediction(place, each, columns)
        for number, turn in enumerate(_objects(each.get("later")) if suite == "python" else [], 2):
            reply = _prediction(place, {**turn, "prediction": turn.get("text")}, Columns())
            yield repeat_id(f"{item_id}#{number}", repeat), reply


def _objects(value: Value) -> list[Mapping[str, Value]]:
    return [each for each in value if isinstance(each, dict)] if isinstance(value, list) else []


def reply_in(fields: Mapping[str, Value]) -> Reply | None:
    """The reply in one row of such a file. None if the row records that there was none."""
    return _prediction("", fields, Columns()).reply


def recorded_error(fields: Mapping[str, Value]) -> str:
    """A row's "error", or nothing if that is one of the ways to write that there was none."""
    error = _text(fields.get("error")).strip()
    return "" if error.lower() in ("false", "null", "none", "0", "{}", "[]") else error


def _prediction(place: str, fields: Mapping[str, Value], columns: Columns) -> _Prediction:
    if columns.is_batch:
        return _as_served(place, reply_of_line(fields))
    if error := recorded_error(fields):
        return _Prediction(place, None, f"the row records an error ({one_line(error, 300)})")
    values = _values(fields, columns.replies)
    if not values and fields.keys().isdisjoint(("error", "tool_calls")):
        raise ValueError(f"has no {quoted(columns.replies[0])}. Give the reply under that name")
    value = next((each for each in values if each is not None), None)
    if columns.replies != Columns.replies and is_body(value):
        return _as_served(place, reply_of_body(to_python(value)))
    if columns.replies[0] in _NESTED:
        value = _harness_reply(value, fields.get("resps"))
    stated, reason = _label(fields, "finish"), _label(fields, "finish_reason")
    if not finish_of(stated):
        raise ValueError(f"finish is {quoted(stated)}. Write stop, truncated or refused")
    if finish_of(stated) != "stop":
        reason = stated
    finish = finish_of(reason)
    if finish == "error":
        return _Prediction(place, None, f"the reply ended with finish reason {quoted(reason)}")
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


def _as_served(place: str, outcome: Reply | str) -> _Prediction:
    if isinstance(outcome, str):
        return _Prediction(place, None, outcome)
    return _Prediction(place, outcome)


def _harness_reply(scored: Value, unfiltered: Value) -> Value:
    """A filter may leave nothing of a reply, or take an answer out of an error's text."""
    scored, unfiltered = _unnested(scored), _unnested(unfiltered)
    if isinstance(scored, list):
        raise ValueError(
            "has several replies, or the likelihoods of options. Give the log of a task that "
            "generates one reply"
        )
    if isinstance(unfiltered, str) and (not scored or is_failed_call(unfiltered)):
        return unfiltered
    return scored


def _unnested(value: Value) -> Value:
    while isinstance(value, list) and len(value) <= 1:
        value = value[0] if value else None
    return value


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
    texts = (as_label(value, name) for name in names for value in _values(fields, [name]))
    return next(filter(None, texts), "")


def _values(fields: Mapping[str, Value], names: Iterable[str]) -> list[Value]:
    """Of those of these columns that the row has."""
    values = []
    for name in names:
        with suppress(KeyError):
            values.append(value_at(fields, name))
    return values


def _text(value: Value) -> str:
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    if value is None:
        return ""
    return str(value) if isinstance(value, str) else to_json(value)
