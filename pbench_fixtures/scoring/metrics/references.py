"""The answers and options of metrics as users write them. Each function raises ValueError."""

from __future__ import annotations

import math
from contextlib import suppress

from pbench_fixtures.core.tool_calls import ARGUMENTS, ToolCall, read_calls
from pbench_fixtures.tables.cells import as_text, as_texts, quoted
from pbench_fixtures.tables.values import Malformed, Value, from_python, parse_json, to_python

_FEWEST_VOTES = 4
_OF_A_CALL = {"name", *ARGUMENTS, "id", "type", "function", "index", "extra_content"}


def texts(value: object) -> tuple[str, ...]:
    answers = _texts(value)
    if not answers or not all(answers):
        raise ValueError("an answer is empty. Fill it in or remove it")
    return answers


def votes(value: object) -> tuple[str, ...]:
    answers = _texts(value)
    if sum(map(bool, answers)) < _FEWEST_VOTES:
        raise ValueError(
            f"the metric vqa needs the answers of at least {_FEWEST_VOTES} people, usually ten, "
            f"and got {quoted(value)}. List them all, repeats included, or use another metric"
        )
    return answers


def json_object(value: object) -> dict[str, Value]:
    found = _parsed(value)
    if not isinstance(found, dict) or not found:
        raise ValueError(
            f"the answer {quoted(value)} is not a JSON object with fields. "
            'Write it as in {"total": 12.5}'
        )
    return found


def tool_calls(value: object) -> tuple[ToolCall, ...]:
    """An empty list means that no tool may be called."""
    written = to_python(_parsed(value))
    calls = read_calls(written)
    for each in written if isinstance(written, list) else [written]:
        if isinstance(each, dict) and (unknown := each.keys() - _OF_A_CALL):
            raise ValueError(
                f'a call has no key {quoted(min(unknown))}. Put its arguments under "arguments"'
            )
    for call in calls:
        if isinstance(call.arguments, str):
            raise ValueError(
                f"the arguments of {quoted(call.name)} are not a JSON object. "
                'Write them as in {"x": 10}'
            )
    return calls


def corners(value: object) -> list[float]:
    found = _parsed(value)
    numbers = list(map(_number, found)) if isinstance(found, list) else []
    if len(numbers) != 4 or not all(map(math.isfinite, numbers)):
        raise ValueError(f"the answer {quoted(value)} is not a box. Write [x1, y1, x2, y2]")
    left, top, right, bottom = numbers
    if left >= right or top >= bottom:
        raise ValueError(
            f"the box {quoted(value)} has no area. Write its top left and bottom right corners, "
            "[x1, y1, x2, y2], and not its width and height"
        )
    return [int(number) if number.is_integer() else number for number in numbers]


def share(value: object, option: str) -> float:
    if not 0 <= (number := _number(value)) <= 1:
        raise ValueError(f"{option} is {quoted(value)}. Give a number from 0 to 1")
    return number


def switch(value: object, option: str) -> bool:
    if (text := as_text(value, option).lower()) not in ("true", "false"):
        raise ValueError(f"{option} is {quoted(value)}. Write true or false")
    return text == "true"


def _texts(value: object) -> tuple[str, ...]:
    # A list may come from NumPy or pandas.
    return as_texts(from_python(value) if getattr(value, "ndim", 0) else value, "an answer")


def _parsed(value: object) -> Value:
    """A table's cell holds an object or a list as text."""
    if isinstance(value, str):
        with suppress(Malformed):
            if len(values := parse_json(value)) == 1:
                return values[0]
    return from_python(value)


def _number(value: object) -> float:
    try:
        return float(str(value))
    except ValueError:
        return math.nan
