"""Rows that are conversations: Chat Completions' own, LLaVA's, and the lines of a batch.

Each function raises ValueError with the cause and the remedy. Its caller knows the place.
"""

from __future__ import annotations

import ast
import json
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from pbench_fixtures.core.conversations import SYSTEM_ROLES
from pbench_fixtures.core.tool_calls import ReplyText, ToolCall, read_calls
from pbench_fixtures.media.messages import checked_messages
from pbench_fixtures.suites.user.columns import QUESTION
from pbench_fixtures.tables.cells import quoted
from pbench_fixtures.tables.values import Bare, Value, from_python, parse_json, to_python

_REQUEST = (
    *("tools", "tool_choice", "parallel_tool_calls", "functions", "response_format"),
    *("max_tokens", "max_completion_tokens", "temperature", "top_p", "top_k", "stop", "seed"),
    *("frequency_penalty", "presence_penalty", "reasoning_effort", "chat_template_kwargs"),
)
FIELDS = (
    *("messages", "conversations", "system", "images", "body", "custom_id", "method", "url"),
    *_REQUEST,
)
"""They belong to the request only in a row that is a conversation. Elsewhere they are slices."""
_REFERENCES = ("answer", "must_right", "easy_wrong")
_ROLES = {"human": "user", "gpt": "assistant", "model": "assistant"}


class Written(NamedTuple):
    """A row's request, and the assistant's last turn, which is not sent."""

    messages: list[Mapping[str, Any]]
    fields: Mapping[str, Any]
    target: Mapping[str, Any] | None


def is_conversation(row: Mapping[str, Value]) -> bool:
    """In a row that has a question and a reference of its own, messages are a slice."""
    is_whole = any(map(row.get, QUESTION)) and any(map(row.get, _REFERENCES))
    return has_messages(row) and not is_whole


def has_messages(row: Mapping[str, Value]) -> bool:
    if "custom_id" in row and isinstance(_parsed(row.get("body")), dict):
        return True
    for name in ("messages", "conversations"):
        turns = row.get(name)
        # A table's cell holds them as text, which may be megabytes.
        if isinstance(turns, str) and turns[:100].replace(" ", "").lstrip().startswith("[{"):
            return True
        if isinstance(turns, list) and any(isinstance(turn, dict) for turn in turns):
            return True
    return False


def read_written(row: Mapping[str, Value], *, from_arrow: bool) -> Written:
    if "messages" in row or "conversations" in row:
        given = {name: _parsed(row[name]) for name in _REQUEST if name in row}
        given["messages"] = _parsed(row.get("messages") or row["conversations"])
    else:
        given = _batch_body(row)
    if not isinstance(turns := given["messages"], list):
        raise ValueError(f"the messages {quoted(turns)} are not a list. Write them as JSON")
    fields = to_python(_without_nulls(given) if from_arrow or _is_padded(turns) else given)
    *sent, last = checked_messages(list(_messages(fields.pop("messages"))))
    if (
        isinstance(system := row.get("system"), str)
        and [*sent, last][0]["role"] not in SYSTEM_ROLES
    ):
        sent.insert(0, {"role": "system", "content": str(system)})
    if isinstance(tools := fields.get("tools"), list):
        fields["tools"] = [_tool(each) for each in tools] or None
    if last["role"] != "assistant":
        return Written([*sent, last], fields, None)
    return Written(sent, fields, last)


def _batch_body(row: Mapping[str, Value]) -> dict[str, Value]:
    body = _parsed(row["body"])
    if not isinstance(body, dict) or "messages" not in body:
        raise ValueError(
            f'is a request to {quoted(row.get("url"))} with no "messages". Write it for '
            "/v1/chat/completions. --pb-api=responses then sends it in the other form"
        )
    return body


def _messages(turns: list[Any]) -> Iterator[Any]:
    """Messages of Chat Completions, from those or from the forms of LLaVA and LLaMA-Factory."""
    calls: list[ToolCall] = []
    for number, turn in enumerate(_up_to_the_target(turns)):
        if not isinstance(turn, dict):
            yield turn
            continue
        if "role" not in turn and isinstance(speaker := turn.get("from"), str):
            turn = {"role": _ROLES.get(speaker.lower(), speaker), "content": turn.get("value")}
        if isinstance(turn.get("content"), int | float):  # As YAML and pandas write the text 3.
            turn = turn | {"content": json.dumps(turn["content"])}
        if turn.get("role") == "function_call":
            made = enumerate(read_calls(to_python(_parsed(turn.get("content")))))
            calls = [ToolCall(each.name, each.arguments, f"call_{number}_{n}") for n, each in made]
            yield ReplyText("", calls).message
        elif turn.get("role") == "observation" and calls:
            yield {"role": "tool", "tool_call_id": calls[0].id, "content": turn.get("content")}
        else:
            # The weight of a turn in training is no part of a request, and servers refuse it.
            yield {name: value for name, value in turn.items() if name != "weight"}


def _up_to_the_target(turns: list[Any]) -> list[Any]:
    """A turn with a weight of 0 is not meant to be learned, so it cannot be the reference."""
    if not (turns and isinstance(turns[-1], dict) and turns[-1].get("weight") == 0):
        return turns
    learned = [
        place
        for place, turn in enumerate(turns)
        if isinstance(turn, dict) and turn.get("role") == "assistant" and turn.get("weight") != 0
    ]
    return turns[: learned[-1] + 1] if learned else turns[:-1]


def _tool(tool: Any) -> Any:
    """LLaMA-Factory lists bare functions, which no server takes."""
    is_bare = isinstance(tool, dict) and "name" in tool and "type" not in tool
    return {"type": "function", "function": tool} if is_bare else tool


def _parsed(value: Value) -> Value:
    """A table's cell holds a list, an object or a number as JSON, or as pandas prints it."""
    if not isinstance(value, str) or isinstance(value, Bare):
        return value
    with suppress(ValueError):
        (parsed,) = parse_json(value)
        return parsed
    with suppress(ValueError, TypeError, SyntaxError, MemoryError, RecursionError):
        if value.startswith(("[{'", "['", "{'")) or value in ("True", "False"):
            return from_python(ast.literal_eval(value))
    return value


def _is_padded(turns: list[Value]) -> bool:
    """Whether they were once in Arrow, which gives every part the keys of all the others."""
    contents = (turn.get("content") for turn in turns if isinstance(turn, dict))
    parts = (part for each in contents if isinstance(each, list) for part in each)
    return any(isinstance(part, dict) and part.get("text", "") is None for part in parts)


def _without_nulls(value: Value) -> Value:
    if isinstance(value, dict):
        return {name: _without_nulls(each) for name, each in value.items() if each is not None}
    return [_without_nulls(each) for each in value] if isinstance(value, list) else value
