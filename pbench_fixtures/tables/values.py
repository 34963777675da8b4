"""JSON and YAML values with every scalar kept as it was typed: 007, 1.10, NA and no stay so."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeAlias, cast

from pbench_fixtures.core.text import one_line

MAX_DEPTH = 32
MAX_ALIASED = 10_000_000
"""How many characters and values a YAML file may add to itself through aliases."""

Value: TypeAlias = "str | bytes | list[Value] | dict[str, Value] | None"

_TOO_DEEP = f"nested more than {MAX_DEPTH} levels deep. Flatten it"
_JSON_SCALAR = re.compile(r"-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][-+]?[0-9]+)?|true|false")
_SURROGATE = re.compile("[\ud800-\udfff]")
_HASH = re.compile(r"[ \t]+(#[^\s#].*)")
_SPACE = re.compile(r"[\s\ufeff]*")


class Bare(str):
    """A number, true or false, which JSON writes without quotes."""

    __slots__ = ()


class Cell(str):
    """A cell of a CSV or TSV file, which cannot hold a list except as text."""

    __slots__ = ()


class DateCell(Cell):
    """A workbook's date, as ISO text."""

    shown = ""
    """As the sheet shows it. Empty if that depends on the reader's country."""


class Malformed(ValueError):
    def __init__(self, cause: str, line: int | None = None) -> None:
        super().__init__(cause)
        self.line = line


def parse_json(text: str) -> list[Value]:
    """Each of the JSON values that follow one another in `text`."""
    values, end = [], 0
    try:
        while (start := _SPACE.match(text, end).end()) < len(text):  # type: ignore[union-attr]
            value, end = _DECODER.raw_decode(text, start)
            values.append(from_python(value))
    except json.JSONDecodeError as error:
        cause = f"not valid JSON ({error.msg.removesuffix(' at')} at column {error.colno})"
        raise Malformed(f"{cause}. Check its quotes, commas and brackets", error.lineno) from None
    except RecursionError:
        raise Malformed(_TOO_DEEP) from None
    return values


def to_json(value: Value) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{to_json(key)}: {to_json(value[key])}" for key in value) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(to_json, value)) + "]"
    if isinstance(value, Bare):
        return str(value)
    return json.dumps(value, ensure_ascii=False, default=bytes.hex)


def from_python(value: Any, depth: int = 0, keep: Callable[[object], bool] | None = None) -> Value:
    """`keep` picks the objects that stay as they are, such as the scorers in a row from code."""
    if depth > MAX_DEPTH:
        raise Malformed(_TOO_DEEP)
    if type(value) is str and value.isascii():  # Most values, so this comes first.
        return value
    if value is None or isinstance(value, Bare | bytes) or (keep and keep(value)):
        return cast("Value", value)
    if isinstance(value, dict):
        pairs = ((str(from_python(key)), from_python(value[key], depth + 1, keep)) for key in value)
        return dict(pairs)
    if isinstance(value, list | tuple):
        return [from_python(each, depth + 1, keep) for each in value]
    if isinstance(value, bool | int | float):
        text = str(value).lower()
        if text == "nan":  # How pandas writes a missing value.
            return None
        return Bare(text) if _JSON_SCALAR.fullmatch(text) else text
    if hasattr(value, "tolist"):  # From NumPy or pandas.
        return from_python(value.tolist(), depth + 1, keep)
    # Half of an escaped emoji cannot be written to any file later.
    return _SURROGATE.sub("\ufffd", str(value))


def to_python(value: Any) -> Any:
    """A value with its numbers and booleans as such, where a file's are kept as text."""
    if isinstance(value, Bare):
        return json.loads(value)
    if type(value) is dict:
        return {key: to_python(each) for key, each in value.items()}
    if type(value) is list:
        return [to_python(each) for each in value]
    return str(value) if isinstance(value, Cell) else value


def parse_yaml(text: str) -> list[Value]:
    """Each document in `text`."""
    import yaml

    loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
    try:
        return _YamlBuilder(yaml.parse(text, loader), text).documents()
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        cause = one_line(getattr(error, "problem", None) or getattr(error, "reason", ""))
        if "nesting depth" in cause:  # The parser reads ahead, and may meet its own limit first.
            raise Malformed(_TOO_DEEP) from None
        raise Malformed(
            f"not valid YAML ({cause}). Check its indentation, and quote text with special signs",
            mark.line + 1 if mark else None,
        ) from None


class _YamlBuilder:
    """Builds values from the parser's events, since PyYAML's loaders set no limits."""

    def __init__(self, events: Iterator[Any], text: str) -> None:
        self._lines = re.split("[\n\x85\u2028\u2029]", text + "\n")
        self._events = events
        self._anchors: dict[str, tuple[Value, int, int]] = {}
        self._size = self._aliased = self._deepest = 0

    def documents(self) -> list[Value]:
        starts = (event for event in self._events if _kind(event) == "DocumentStart")
        return [self._build(next(self._events), 0) for _ in starts]

    def _build(self, event: Any, depth: int) -> Value:
        line = event.start_mark.line + 1
        if _kind(event) == "Alias":
            return self._alias(event.anchor, depth, line)
        if depth > MAX_DEPTH:
            raise Malformed(_TOO_DEEP, line)
        if event.tag and not event.tag.startswith("tag:yaml.org,2002:"):
            tag = one_line(event.tag)
            raise Malformed(f'YAML reads "{tag}" as a tag. Put the text in quotes', line)
        size, deepest, self._deepest = self._size, self._deepest, depth
        self._size += 1
        value: Value
        if _kind(event) == "Scalar":
            self._size += len(event.value)
            value = _scalar(event)
            end = event.end_mark
            if not event.style and (cut := _HASH.match(self._lines[end.line], end.column)):
                raise Malformed(
                    f'YAML drops "{one_line(cut[1], 30)}" as a comment. Put the text in quotes '
                    "or, if it is a comment, a space after the #",
                    line,
                )
        elif _kind(event) == "SequenceStart":
            value = [self._build(each, depth + 1) for each in self._until("SequenceEnd")]
        else:
            value = self._mapping(depth + 1)
        if event.anchor:
            self._anchors[event.anchor] = value, self._size - size, self._deepest - depth
        self._deepest = max(deepest, self._deepest)
        return value

    def _mapping(self, depth: int) -> dict[str, Value]:
        own: dict[str, Value] = {}
        for event in self._until("MappingEnd"):
            line = event.start_mark.line + 1
            if _kind(event) != "Scalar":
                raise Malformed("a field's name must be text. Put it in quotes", line)
            if event.value in own:
                raise Malformed(_twice(event.value), line)
            own[event.value] = self._build(next(self._events), depth)
        merged = own.pop("<<", [])
        for defaults in merged if isinstance(merged, list) else [merged]:
            if not isinstance(defaults, dict):
                raise Malformed('"<<" must name a mapping, as in <<: *defaults', line)
            own = defaults | own
        return own

    def _alias(self, name: str, depth: int, line: int) -> Value:
        if name not in self._anchors:
            cause = f"*{one_line(name)} names no earlier anchor. If it is text, put it in quotes"
            raise Malformed(cause, line)
        value, size, height = self._anchors[name]
        self._size += size
        self._aliased += size
        self._deepest = max(self._deepest, depth + height)
        if self._deepest > MAX_DEPTH:
            raise Malformed(_TOO_DEEP, line)
        if self._aliased > MAX_ALIASED:
            cause = f"its aliases expand to more than {MAX_ALIASED:,} characters. Use fewer"
            raise Malformed(cause, line)
        return value

    def _until(self, end: str) -> Iterator[Any]:
        while _kind(event := next(self._events)) != end:
            yield event


def _kind(event: object) -> str:
    return type(event).__name__.removesuffix("Event")


def _scalar(event: Any) -> Value:
    text: str = event.value
    if event.style or event.tag:
        return from_python(text)
    if text in ("", "~", "null"):
        return None
    return Bare(text) if _JSON_SCALAR.fullmatch(text) else text


def _twice(name: str) -> str:
    return f'"{one_line(name)}" is given twice. Keep one'


def unique(pairs: Iterable[tuple[str, Value]]) -> dict[str, Value]:
    """Raises on a name that is given twice, where `dict` would keep the last."""
    fields: dict[str, Value] = {}
    for name, value in pairs:
        if name in fields:
            raise Malformed(_twice(name))
        fields[name] = value
    return fields


_DECODER = json.JSONDecoder(
    parse_int=Bare, parse_float=Bare, object_pairs_hook=unique, strict=False
)
