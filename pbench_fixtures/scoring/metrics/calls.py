"""The `tool_call` metric, and what other metrics read in a call."""

from __future__ import annotations

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from pbench_fixtures.core.text import one_line
from pbench_fixtures.core.tool_calls import ToolCall, calls_of

_COORDINATE = re.compile(r"[xy]_?(?:1|2|min|max)?", re.IGNORECASE)
_PROSE = re.compile(r"thought|think|reason|explan|descri|intent|comment|note|^text$", re.IGNORECASE)


def has_names(reply: str, answer: Sequence[str]) -> tuple[bool, str]:
    """The reply calls these tools and no others, in any order, with arguments that parse."""
    calls = calls_of(reply)
    if Counter(call.name for call in calls) != Counter(answer):
        return False, f"calls {', '.join(call.name for call in calls) or 'no tool'}"
    for call in calls:
        if isinstance(call.arguments, str):
            return False, f"its arguments are not a JSON object: {one_line(call.arguments)}"
    return True, ""


def arguments_of(calls: Sequence[ToolCall], *, by_name: bool) -> dict[str, Any]:
    """The arguments as one object: those of the first call, or a list for each tool."""
    sound = [(call.name, call.arguments) for call in calls if isinstance(call.arguments, dict)]
    if not by_name:
        return sound[0][1] if sound else {}
    listed = defaultdict(list)
    for name, arguments in sound:
        listed[name].append(arguments)
    return dict(listed)


def texts_with_places(calls: Sequence[ToolCall]) -> Iterator[str]:
    """The parts of the calls' arguments that may name a point or a box, the surest first."""
    for call in calls:
        if isinstance(call.arguments, dict):
            yield from _texts_with_places(call.arguments)


def _texts_with_places(arguments: dict[str, Any]) -> Iterator[str]:
    named = {name: value for name, value in arguments.items() if _COORDINATE.fullmatch(name)}
    yield json.dumps(named)
    # A place in the model's reasons, or in what it types, is not where it acts.
    rest = {name: value for name, value in arguments.items() if not _PROSE.search(name)}
    yield json.dumps({name: each for name, each in rest.items() if isinstance(each, list)})
    for value in rest.values():
        if isinstance(value, dict):
            yield from _texts_with_places(value)
    yield from (value for value in rest.values() if isinstance(value, str))
