"""The `tool_call` metric, and what other metrics read in a call."""

from __future__ import annotations

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from pbench_fixtures.core.text import one_line
from pbench_fixtures.core.tool_calls import ToolCall, calls_of
from pbench_fixtures.scoring.metrics.coordinates import find_place

ANY_CALL = ""
"""A key of every call in a list. Without it, one with no arguments would have to be empty."""

_AXIS = re.compile(r"(?!scroll|delta|offset)(?:\w+_)?([xy]_?(?:1|2|min|max)?)", re.IGNORECASE)
_EDGES = {"left": "x1", "top": "y1", "right": "x2", "bottom": "y2"}
_REASONS = re.compile(r"thought|think|reason|explan|descri|intent|comment|note", re.IGNORECASE)


def has_names(reply: str, answer: Sequence[str]) -> tuple[bool, str]:
    """The reply calls these tools and no others, in any order, with arguments that parse."""
    calls = calls_of(reply)
    if Counter(call.name for call in calls) != Counter(answer):
        return False, f"calls {', '.join(call.name for call in calls) or 'no tool'}"
    for call in calls:
        if isinstance(call.arguments, str):
            return False, f'its arguments are not a JSON object: "{one_line(call.arguments)}"'
    return True, ""


def arguments_of(calls: Sequence[ToolCall], *, by_name: bool) -> dict[str, Any]:
    """The arguments as one object: those of the first call, or a list for each tool."""
    sound = [(call.name, call.arguments) for call in calls if isinstance(call.arguments, dict)]
    if not by_name:
        return sound[0][1] if sound else {}
    listed = defaultdict(list)
    for name, arguments in sound:
        listed[name].append({**arguments, ANY_CALL: None})
    return dict(listed)


def without_places(arguments: Mapping[str, Any]) -> dict[str, Any]:
    """The arguments that say what to do, and neither where nor, in free words, why."""

    def is_kept(name: str, value: object) -> bool:
        if name == "text":
            return True
        is_words = isinstance(value, str) and " " in value
        is_place = _axis(name) or any(find_place(t, None) for t in _with_places({name: value}))
        return not (is_words or is_place or _REASONS.search(name))

    return {name: value for name, value in arguments.items() if is_kept(name, value)}


def texts_with_places(calls: Sequence[ToolCall]) -> Iterator[str]:
    """The parts of the calls' arguments that may name a point or a box, the surest first."""
    for call in calls:
        if isinstance(call.arguments, dict):
            yield from _with_places(call.arguments)


def _with_places(arguments: Mapping[str, Any]) -> Iterator[str]:
    # The first of each axis counts, so a drag is where it starts.
    axes = {_axis(name): value for name, value in reversed(list(arguments.items()))}
    yield json.dumps({axis: value for axis, value in axes.items() if axis})
    # A place in the model's reasons, or in what it types, is not where it acts.
    rest = {k: v for k, v in arguments.items() if k != "text" and not _REASONS.search(k)}
    yield json.dumps({name: value for name, value in rest.items() if isinstance(value, list)})
    for value in rest.values():
        if isinstance(value, dict):
            yield from _with_places(value)
    yield from (value for value in rest.values() if isinstance(value, str))


def _axis(name: str) -> str:
    """Such as "x" for `pixel_x`. Empty for an argument that is no coordinate."""
    found = _AXIS.fullmatch(name)
    return found[1] if found else _EDGES.get(name.lower(), "")
