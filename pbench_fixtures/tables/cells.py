"""One value of a row as text or as a list.

Each function raises ValueError, and its caller knows the place.
"""

from __future__ import annotations

import ast
import re
import unicodedata
from collections.abc import Mapping
from contextlib import suppress

from pbench_fixtures.core.text import one_line
from pbench_fixtures.tables.values import (
    Bare,
    Cell,
    Malformed,
    Value,
    from_python,
    parse_json,
    parse_yaml,
)

_NOT_TEXT = (Mapping, list, tuple, set, bytes)
_INVISIBLE = re.compile("[\0\u200b\u2060\ufeff]")
_DATA_URI = re.compile(r"data:[\w.+/-]{0,100}(;[^,]{0,200})?,", re.IGNORECASE)
# Python never prints these, and warns when it reads them.
_TYPED_ESCAPE = re.compile(r"\\[^'nrtxuU]")


def as_text(value: object, what: str) -> str:
    """A single value, without the differences that editors and systems add."""
    if value is None:
        return ""
    if not isinstance(value, str) and (isinstance(value, _NOT_TEXT) or callable(value)):
        raise ValueError(f"{what} must be a single piece of text, not {quoted(value)}")
    text = str(value).lower() if isinstance(value, bool) else str(value)
    if text.isascii() and text.isprintable():  # Most text, which needs none of the rest.
        return text.strip()
    text = _INVISIBLE.sub("", text).replace("\r\n", "\n").replace("\xa0", " ")
    return unicodedata.normalize("NFC", text).strip()


def as_label(value: object, what: str) -> str:
    """An id or a name, on one line. The number 7.0, as pandas writes 7, is "7"."""
    text = " ".join(as_text(value, what).split())
    return text.removesuffix(".0") if isinstance(value, Bare) else text


def quoted(value: object) -> str:
    return f'"{one_line(value, 80)}"' if isinstance(value, str) else one_line(repr(value), 80)


def as_texts(value: object, what: str) -> tuple[str, ...]:
    if isinstance(value, set | frozenset):
        value = sorted(value, key=str)
    return tuple(as_text(v, what) for v in (value if isinstance(value, list | tuple) else [value]))


def is_data_uri(text: str) -> bool:
    return bool(_DATA_URI.match(text))


def listed(value: Value, name: str, separators: str = "\n") -> Value:
    """A list that was written as text, as JSON, as Python prints it or with separators."""
    if not isinstance(value, str) or isinstance(value, Bare) or is_data_uri(value.lstrip()):
        return value
    text = value.strip()
    if text.startswith("{") and "\n" in text and _parsed(text.partition("\n")[0]) is not None:
        separators = "\n"  # One rubric a line, of which the first is an object.
    elif text.startswith(("[", "{")):
        if (parsed := _parsed(text)) is None:
            raise ValueError(
                f"{name} {quoted(text)} is not a well-formed list. "
                'Write it as JSON, such as ["one", "two"]'
            )
        return parsed
    separator = next((each for each in separators if each in text), "\n")
    return [part for part in text.split(separator) if part.strip() or separator != "\n"]


def answers(value: Value, choices: tuple[str, ...]) -> Value:
    """An answer cell holds a list only if it cannot be one answer, such as the point [3, 4]."""
    text = value.strip() if isinstance(value, Cell) else ""
    if not (text.startswith("[") and text.endswith("]")) or text in choices:
        return value
    if choices or re.match(r"""\[\s*["'“‘]""", text):
        return listed(text, "answer")
    raise ValueError(
        f"answer {quoted(text)} could be one answer or a list of them. "
        'Put each answer in quotes: ["3", "4"] accepts either, and ["[3, 4]"] is one'
    )


def _parsed(text: str) -> Value:
    with suppress(Malformed):
        (value, *more) = parse_json(text)
        return [value, *more] if more else value
    # YAML's flow style also reads what Python prints, but not its escapes or curly quotes.
    if not re.search(r"\\|[\[{,:]\s*[“‘„]", text):
        with suppress(Malformed):
            return parse_yaml(text)[0]
    with suppress(ValueError, TypeError, SyntaxError, MemoryError, RecursionError):
        # Only if it prints the same again: Python would join NumPy's ['a' 'b'] into one text.
        if not _TYPED_ESCAPE.search(text.replace("\\\\", "")) and (
            repr(printed := ast.literal_eval(text)) == text
        ):
            return from_python(printed)
    return None
