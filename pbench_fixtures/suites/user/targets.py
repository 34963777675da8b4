"""The rubrics that the assistant's last turn of a conversation stands for.

Each function raises ValueError with the cause and the remedy. Its caller knows the place.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from pbench_fixtures.core.conversations import parts_of, text_of
from pbench_fixtures.core.items import Rubric
from pbench_fixtures.core.tool_calls import ToolCall, read_calls
from pbench_fixtures.scoring.metrics import BARE_LIST
from pbench_fixtures.scoring.metrics.calls import without_places
from pbench_fixtures.scoring.reasoning import without_reasoning
from pbench_fixtures.suites.user.conversations import Written
from pbench_fixtures.tables.cells import quoted
from pbench_fixtures.tables.values import Value, parse_json

_FENCE = re.compile(r"\A```\w*\n(.*)```\Z", re.DOTALL)


def target_text(written: Written) -> str:
    """What the reply should say. Empty if it should make a call."""
    return "" if _calls(written) else without_reasoning(text_of(written.target or {}))


def target_rubrics(written: Written, own: Sequence[Rubric]) -> list[dict[str, Any]]:
    """Those of the last turn, apart from what the row's `own` rubrics say in another way."""
    metrics = {rubric.metric for rubric in own}
    if written.target is None or "tool_call" in metrics:
        return []
    if other := {part["type"] for part in parts_of(written.target)} - {"text"}:
        raise ValueError(
            f"the assistant's last turn has a part of type {quoted(min(other))}, which cannot be "
            'checked. Write it as text, or as a call under "tool_calls"'
        )
    if calls := _calls(written):
        answer = [{"name": call.name, "arguments": _wanted(call, metrics)} for call in calls]
        return [{"metric": "tool_call", "answer": answer}]
    has_tools = written.fields.get("tools") or written.fields.get("functions")
    no_call = [{"metric": "tool_call", "answer": []}] if has_tools else []
    if any(map(_has_a_reference, own)):
        return no_call
    if not (text := target_text(written)):
        raise ValueError("the assistant's last turn is empty. Fill it in or remove it")
    if data := _data(text):
        return [{"metric": "json", "answer": data}, *no_call]
    return [{"answer": text}, *no_call]


def _calls(written: Written) -> tuple[ToolCall, ...]:
    target = written.target or {}
    return read_calls(target.get("tool_calls") or target.get("function_call"))


def _wanted(call: ToolCall, metrics: set[str]) -> dict[str, Any] | str:
    if "json" in metrics:
        return {}
    # A box says better than one point in it which clicks are right.
    if isinstance(call.arguments, dict) and metrics & {"point", "box"}:
        return without_places(call.arguments)
    return call.arguments


def _has_a_reference(rubric: Rubric) -> bool:
    is_users_metric = rubric.is_code and ":" in rubric.values[0]
    return rubric.kind == "answer" or bool(rubric.metric) or is_users_metric


def _data(text: str) -> Value:
    """The answer for the `json` metric, if the text is an object or a list of objects."""
    with suppress(ValueError):
        (found,) = parse_json(_FENCE.sub(r"\1", text))
        if isinstance(found, list) and any(isinstance(each, dict) for each in found):
            return {BARE_LIST: found}
        return found if isinstance(found, dict) else None
    return None
