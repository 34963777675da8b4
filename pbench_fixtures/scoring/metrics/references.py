"""The answers and options of metrics as users write them. Each function raises ValueError."""

from __future__ import annotations

import math
from contextlib import suppress

from pbench_fixtures.core.tool_calls import ARGUMENTS, ToolCall, read_calls
from pbench_fixtures.scoring.metrics.coordinates import is_nowhere
from pbench_fixtures.tables.cells import as_text, as_texts, quoted
from pbench_fixtures.tables.values import Malformed, Value, from_python, parse_json, to_python

ABSENT = "absent"
"""The answer of `point` and `box` where the picture does not have the target."""

_BOX_FORMATS = {"xyxy": "[x1, y1, x2, y2]", "xywh": "[x, y, width, height]"}
_OBJECTS = '[{"label": "cat", "box": [x1, y1, x2, y2]}]'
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


def target(value: object, box_format: str = "xyxy") -> list[float] | str:
    """The corners of a box, or `ABSENT`."""
    if isinstance(value, str) and value.strip().lower() == ABSENT:
        return ABSENT
    found = _parsed(value)
    if isinstance(found, list) and len(found) in (2, 4) and is_nowhere(tuple(map(_number, found))):
        return ABSENT
    left, top, right, bottom = box = _corners(value, box_format)
    if left == right or top == bottom:
        raise _no_area(value, box_format)
    return box


def objects(value: object, box_format: str = "xyxy") -> list[dict[str, object]]:
    """Each with its label, which is empty if none has one, and the corners of its box."""
    found = _parsed(value)
    if isinstance(found, str) and found.strip().lower() == ABSENT:
        return []
    if not isinstance(found, list) or not all(isinstance(each, dict | list) for each in found):
        raise ValueError(
            f"the answer {quoted(value)} is not a list of objects. Write {_OBJECTS}, or [] for none"
        )
    listed = []
    for number, each in enumerate(found, 1):
        try:
            listed.append(_object(each if isinstance(each, dict) else {"box": each}, box_format))
        except ValueError as error:
            raise ValueError(f"object {number} of the answer: {error}") from None
    if len({bool(each["label"]) for each in listed}) > 1:
        raise ValueError("only some objects of the answer have a label. Label all of them, or none")
    return listed


def format_of_boxes(value: object, option: str) -> str:
    if (text := as_text(value, option).lower()) not in _BOX_FORMATS:
        raise ValueError(f"{option} is {quoted(value)}. Write {' or '.join(_BOX_FORMATS)}")
    return text


def _object(written: dict[str, Value], box_format: str) -> dict[str, object]:
    if unknown := written.keys() - {"label", "box", "crowd"}:
        raise ValueError(f"it has no key {quoted(min(unknown))}. Write {_OBJECTS}")
    if written.get("box") is None:
        raise ValueError(f"it has no box. Write {_OBJECTS}")
    label = as_text(written.get("label") or "", "label").strip()
    entry: dict[str, object] = {"label": label, "box": _corners(written["box"], box_format)}
    crowd = str(written.get("crowd") or "0")
    is_crowd = crowd == "1" or (crowd != "0" and switch(crowd, "crowd"))
    return entry | {"crowd": True} if is_crowd else entry


def _corners(value: object, box_format: str) -> list[float]:
    """It may have no area, as a few of COCO's boxes do."""
    found = _parsed(value)
    numbers = list(map(_number, found)) if isinstance(found, list) else []
    if len(numbers) != 4 or not all(map(math.isfinite, numbers)):
        raise ValueError(f"{quoted(value)} is not a box. Write {_BOX_FORMATS[box_format]}")
    left, top, right, bottom = numbers
    if box_format == "xywh":
        # Rounded shares may add up to a little over 1, and would then be taken for pixels.
        edge = 1.0 if max(numbers) <= 1 and max(left + right, top + bottom) < 1.05 else math.inf
        right, bottom = min(round(left + right, 9), edge), min(round(top + bottom, 9), edge)
    if left > right or top > bottom:
        raise _no_area(value, box_format)
    return [int(each) if each.is_integer() else each for each in (left, top, right, bottom)]


def _no_area(value: object, box_format: str) -> ValueError:
    remedy = (
        "Write its top left and bottom right corners, [x1, y1, x2, y2]. If these are its width "
        "and height, add box_format: xywh"
        if box_format == "xyxy"
        else "Give it a width and a height above 0"
    )
    return ValueError(f"the box {quoted(value)} has no area. {remedy}")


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
