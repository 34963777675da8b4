"""A suite's description: where its rows are, and what their columns mean."""

from __future__ import annotations

import difflib
import json
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from pbench_fixtures.core.redaction import public_json
from pbench_fixtures.suites.user.columns import KNOWN, MEDIA, QUESTION
from pbench_fixtures.tables.cells import as_text, as_texts, quoted
from pbench_fixtures.tables.records import Problems, field_name
from pbench_fixtures.tables.values import Malformed, Value, parse_json, parse_yaml

SLICES = "slices"
FIELDS = (*(name for name in KNOWN if name not in (*QUESTION[1:], "file_name")), "messages", SLICES)
ANSWERS_ARE = ("letters", "text", "indexes")

_LARGEST = 1 << 20
_ALIASES = dict.fromkeys(
    ("image_dir", "images_dir", "image_folder", "images_folder", "image_root"), "images"
)
_FILE_PATTERN = re.compile(r".*(\*|\{[^{}]+\}).*")
_OF_A_ROW = set(KNOWN) - {"prompt"}


class Column(NamedTuple):
    typed: str
    pattern: re.Pattern[str] | None = None
    """Takes the part of the value that its first group matches."""
    field: tuple[str, ...] = ()
    """The keys that lead to its value in an answer that is a JSON object."""


class Override(NamedTuple):
    where: Mapping[str, str]
    metric_options: Mapping[str, Value]


@dataclass(frozen=True)
class Description:
    path: Path
    source: str
    config: tuple[str, ...] = ()
    split: str = ""
    revision: str = ""
    columns: Mapping[str, tuple[Column, ...]] = field(default_factory=dict)
    """By field. No column means that the suite does without the field."""
    answer_file: str = ""
    """The name of each row's file that holds its answer, as a pattern."""
    images: str = ""
    answers_are: str = ""
    metric: str = ""
    metric_options: Mapping[str, Value] = field(default_factory=dict)
    overrides: tuple[Override, ...] = ()
    prompt: str = ""
    max_tokens: int | None = None
    max_image_side: int | None = None
    extra_body: Mapping[str, Any] = field(default_factory=dict)
    per_category: int | None = None
    note: str = ""


def read_description(path: Path) -> Description | None:
    """None if the file holds rows, or is too broken to tell, which the reader of rows reports."""
    is_json = path.suffix.lower() == ".json"
    try:
        if not (is_json or path.suffix.lower() in (".yaml", ".yml")):
            return None
        text = path.read_text(encoding="utf-8-sig") if path.stat().st_size < _LARGEST else ""
        if text.startswith(("[", "- ")):  # A list of rows need not be parsed twice.
            return None
        documents = (parse_json if is_json else parse_yaml)(text)
    except (OSError, UnicodeDecodeError, Malformed):
        return None
    if len(documents) != 1 or not isinstance(written := documents[0], dict):
        return None
    if not _describes({field_name(key): value for key, value in written.items()}):
        return None

    problems, given = Problems(path), dict[str, Any]()
    for typed, value in written.items():
        try:
            if (key := _ALIASES.get(field_name(typed), field_name(typed))) not in _READERS:
                raise ValueError(_unknown(typed, "key of a description", tuple(_READERS)))
            if key == "extra_body" and value is not None:
                value = _with_types(text, is_json)[typed]
            if value is not None or key == "source":
                given[key] = _READERS[key](value, key)
        except ValueError as error:
            problems.add("", str(error))
    problems.raise_any()
    if "source" not in given:
        problems.add("", 'has no "source". Give it the file or folder that holds the rows')
    problems.raise_any()
    if "columns" in given:
        given["columns"], given["answer_file"] = given["columns"]
    if any(column.field for column in given.get("columns", {}).get("answer", ())):
        given.setdefault("metric", "json")
    if "box_format" in given:
        given.setdefault("metric_options", {})["box_format"] = given.pop("box_format")
    return Description(path, **given)


def _describes(fields: Mapping[str, Value]) -> bool:
    """A single row, or a wrapper around rows, may have a "source" too."""
    if any(
        isinstance(value, list) and any(isinstance(each, dict) for each in value)
        for key, value in fields.items()
        if key not in _READERS
    ):
        return False
    has_reference = not fields.keys().isdisjoint({"answer", "must_right", "easy_wrong"})
    is_row = has_reference and not fields.keys().isdisjoint({*QUESTION, *MEDIA})
    return not is_row and ("source" in fields or isinstance(fields.get("columns"), dict))


def _with_types(text: str, is_json: bool) -> Any:
    """A server needs false and 0.5 as such, where a suite needs each value as it was typed."""
    import yaml

    try:
        return json.loads(text, strict=False) if is_json else yaml.safe_load(text)
    except yaml.YAMLError:
        raise ValueError("extra_body is not plain data. Write it as JSON") from None


def _unknown(typed: str, kind: str, known: tuple[str, ...]) -> str:
    if kind.startswith("key") and field_name(typed) in (*_OF_A_ROW, "answer_file"):
        return f'{quoted(typed)} is not a {kind}. Move it under "columns"'
    close = difflib.get_close_matches(field_name(typed), known, 1)
    return f"{quoted(typed)} is not a {kind}. Use {close[0] if close else ', '.join(known)}"


def _text(value: Value, key: str) -> str:
    if not (text := as_text(value, key)):
        raise ValueError(f"{key} is empty. Fill it in")
    return text


def _whole(least: int) -> Callable[[Value, str], int]:
    def read(value: Value, key: str) -> int:
        text = as_text(value, key).removesuffix(".0")
        if not text.isdecimal() or len(text) > 9 or int(text) < least:
            raise ValueError(f"{key} is {quoted(text)}. Give a whole number, {least} or more")
        return int(text)

    return read


def _mapping(value: Value, key: str) -> dict[str, Value]:
    if not isinstance(value, dict):
        raise ValueError(f"{key} is {quoted(value)}. Write it as {{name: value, ...}}")
    return value


def _columns(value: Value, key: str) -> tuple[dict[str, tuple[Column, ...]], str]:
    """The columns by field, and the pattern of the answer's file if there is one."""
    columns, answer_file = dict[str, tuple[Column, ...]](), ""
    for typed, named in _mapping(value, key).items():
        if field_name(typed) in ("answer", "answer_file") and named is not None:
            if "answer" in columns:
                raise ValueError('"answer" and "answer_file" each give the answer. Keep one')
            written: Value = named if field_name(typed) == "answer" else {"file": named}
            columns["answer"], answer_file = _answer(written, f"columns.{typed}")
            continue
        if field_name(typed) not in FIELDS:
            unknown = _unknown(typed, "field of a suite", FIELDS)
            raise ValueError(f"under columns, {unknown}. The field comes first, then the column")
        listed = named if isinstance(named, list) else [] if named is None else [named]
        columns[field_name(typed)] = tuple(_column(each, f"columns.{typed}") for each in listed)
    return columns, answer_file


def _answer(value: Value, key: str) -> tuple[tuple[Column, ...], str]:
    """Its columns, and the pattern of its file."""
    is_file = isinstance(value, dict) and value.keys() == {"file"}
    if isinstance(value, dict) and value.keys() in ({"file"}, {"pattern"}, {"columns"}, {"fields"}):
        (value,) = value.values()
    if isinstance(value, str) and re.fullmatch(r"(\.\w+)+", value):
        return (), f"*{value}"
    if isinstance(value, str) and _FILE_PATTERN.fullmatch(value):
        return (), value.replace("\\", "/")
    if is_file:
        column = _text(value, key)
        return (Column(column),), f"{{{column}}}"
    if isinstance(value, dict) and "column" not in value:
        return tuple(_json_fields(value, key, ())), ""
    return tuple(_column(each, key) for each in (value if isinstance(value, list) else [value])), ""


def _json_fields(value: Value, key: str, path: tuple[str, ...]) -> Iterator[Column]:
    if isinstance(value, dict) and "column" not in value:
        for name, each in value.items():
            yield from _json_fields(each, f"{key}.{name}", (*path, name))
    else:
        yield _column(value, key)._replace(field=path)


def _column(value: Value, key: str) -> Column:
    if not isinstance(value, dict):
        return Column(_text(value, key))
    try:
        pattern = re.compile(str(value.get("pattern", "")))
    except re.error as error:
        raise ValueError(f"{key} has a bad pattern ({error}). Correct it") from None
    if value.keys() != {"column", "pattern"} or not pattern.groups:
        raise ValueError(f'{key} must be a name, or as in {{column: id, pattern: "_(.+)_"}}')
    return Column(_text(value["column"], key), pattern)


def _answers_are(value: Value, key: str) -> str:
    if (text := _text(value, key).lower()) not in ANSWERS_ARE:
        raise ValueError(f"{key} is {quoted(text)}. Use one of {', '.join(ANSWERS_ARE)}")
    return text


def _metric_options(value: Value, key: str) -> dict[str, Value]:
    options = _mapping(value, key)
    if taken := sorted(options.keys() & {"metric", "answer"}):
        raise ValueError(f'"{taken[0]}" is not an option of a metric. Remove it from {key}')
    return options


def _overrides(value: Value, key: str) -> tuple[Override, ...]:
    overrides = []
    for each in value if isinstance(value, list) else [value]:
        if not isinstance(each, dict) or each.keys() != set(Override._fields):
            raise ValueError(f'each of {key} must have "where" and "metric_options", and no more')
        where = _mapping(each["where"], "where")
        overrides.append(
            Override(
                {column: _text(text, "where") for column, text in where.items()},
                _metric_options(each["metric_options"], "metric_options"),
            )
        )
    return tuple(overrides)


def _extra_body(value: Value, key: str) -> dict[str, Any]:
    fields = _mapping(value, key)
    try:
        body: dict[str, Any] = json.loads(json.dumps(fields, default=str, allow_nan=False))
    except (ValueError, TypeError):
        raise ValueError(f"{key} is not plain JSON. Correct its keys and numbers") from None
    if taken := sorted(body.keys() & {"messages", "model", "stream"}):
        raise ValueError(f'pbench sets "{taken[0]}". Remove it from {key}')
    if json.loads(public_json(body)) != body:
        raise ValueError(f"{key} holds a credential. Pass that field in PB_EXTRA_BODY instead")
    return body


_READERS: dict[str, Callable[[Value, str], object]] = {
    "source": _text,
    "config": as_texts,
    "split": _text,
    "revision": _text,
    "images": _text,
    "columns": _columns,
    "answers_are": _answers_are,
    "metric": _text,
    "metric_options": _metric_options,
    "box_format": _text,
    "overrides": _overrides,
    "prompt": _text,
    "max_tokens": _whole(1),
    "max_image_side": _whole(0),
    "extra_body": _extra_body,
    "per_category": _whole(1),
    "note": _text,
}
