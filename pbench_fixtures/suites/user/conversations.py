"""Rows that are conversations: Chat Completions' own, LLaVA's, and the lines of a batch.

Each function raises ValueError with the cause and the remedy. Its caller knows the place.
"""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from pbench_fixtures.core.conversations import text_of
from pbench_fixtures.core.items import Rubric
from pbench_fixtures.core.tool_calls import read_calls
from pbench_fixtures.media.messages import checked_messages
from pbench_fixtures.suites.user.columns import QUESTION
from pbench_fixtures.tables.cells import quoted
from pbench_fixtures.tables.values import Bare, Malformed, Value, parse_json, to_python

_REQUEST = ("tools", "tool_choice", "parallel_tool_calls", "response_format", "functions")
FIELDS = ("messages", "conversations", "body", "custom_id", "method", "url", "images", *_REQUEST)
"""They belong to the request only in a row that is a conversation. Elsewhere they are slices."""
_ROLES = {"human": "user", "gpt": "assistant", "model": "assistant"}


class Written(NamedTuple):
    """A row's request, and the assistant's last turn, which is not sent."""

    messages: list[Mapping[str, Any]]
    fields: Mapping[str, Any]
    target: Mapping[str, Any] | None

    @property
    def text(self) -> str:
        return text_of(self.target or {}).strip()

    def rubrics(self, own: Sequence[Rubric]) -> list[dict[str, Any]]:
        """What the last turn stands for, apart from what the row's `own` rubrics say otherwise."""
        metrics = {rubric.metric for rubric in own}
        if self.target is None or "tool_call" in metrics:
            return []
        if calls := read_calls(self.target.get("tool_calls") or self.target.get("function_call")):
            # A box says better than one point in it which clicks are right.
            by_name = not metrics.isdisjoint(("point", "box", "json"))
            answer = [
                {"name": call.name, "arguments": {} if by_name else call.arguments}
                for call in calls
            ]
            return [{"metric": "tool_call", "answer": answer}]
        has_tools = self.fields.get("tools") or self.fields.get("functions")
        no_call = [{"metric": "tool_call", "answer": []}] if has_tools else []
        if any(map(_has_a_reference, own)):
            return no_call
        if not self.text:
            raise ValueError("the assistant's last turn is empty. Fill it in or remove it")
        if isinstance(found := _parsed(self.text), dict) and found:
            return [{"metric": "json", "answer": found}, *no_call]
        return [{"answer": self.text}, *no_call]


def _has_a_reference(rubric: Rubric) -> bool:
    is_users_metric = rubric.is_code and ":" in rubric.values[0]
    return rubric.kind == "answer" or bool(rubric.metric) or is_users_metric


def is_conversation(row: Mapping[str, Value]) -> bool:
    """In a row that has a question of its own, messages are a slice."""
    return has_messages(row) and not any(row.get(name) for name in QUESTION)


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


def read_written(row: Mapping[str, Value], *, is_padded: bool) -> Written:
    """`is_padded` for Parquet, which gives every message and part every key."""
    if "messages" in row or "conversations" in row:
        given = {name: _parsed(row[name]) for name in _REQUEST if name in row}
        given["messages"] = _turns(row.get("messages") or row["conversations"])
    else:
        given = _batch_body(row)
    fields = to_python(_without_nulls(given) if is_padded else given)
    messages = [_message(each) for each in fields.pop("messages", None) or ()]
    if "conversations" in row and isinstance(system := row.get("system"), str):
        messages.insert(0, {"role": "system", "content": str(system)})  # As ShareGPT has it.
    *sent, last = checked_messages(messages)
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


def _turns(value: Value) -> Value:
    if not isinstance(value, str):
        return value
    return parse_json(value)[0]


def _message(turn: Any) -> Any:
    """A message of Chat Completions, from LLaVA's form or a fine-tuning file's."""
    if not isinstance(turn, dict):
        return turn
    if "role" not in turn and isinstance(speaker := turn.get("from"), str):
        return {"role": _ROLES.get(speaker.lower(), speaker), "content": _text(turn.get("value"))}
    # The weight of a turn in training is no part of a request, and servers refuse it.
    message = {name: value for name, value in turn.items() if name != "weight"}
    return message | {"content": _text(turn["content"])} if "content" in turn else message


def _text(content: object) -> object:
    """YAML and pandas write the text 3 as a number."""
    return json.dumps(content) if isinstance(content, int | float) else content


def _parsed(value: Value) -> Value:
    """A table's cell holds a list, an object, true or false as text."""
    if isinstance(value, str) and not isinstance(value, Bare):
        with suppress(Malformed, ValueError):
            (value,) = parse_json(value)
    return value


def _without_nulls(value: Value) -> Value:
    if isinstance(value, dict):
        return {name: _without_nulls(each) for name, each in value.items() if each is not None}
    return [_without_nulls(each) for each in value] if isinstance(value, list) else value
