"""A conversation's messages, in the terms of a chat template."""

from __future__ import annotations

import io
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any

from PIL import Image

from pbench_fixtures.backends.local.fields import SERVE_IT
from pbench_fixtures.core.conversations import PICTURE, Conversation, parts_of
from pbench_fixtures.core.errors import ItemError
from pbench_fixtures.core.requests import Message, Part, Picture
from pbench_fixtures.core.text import one_line
from pbench_fixtures.core.tool_calls import ToolCall, read_calls

_ROLES = {"developer": "system", "function": "tool"}
_PICTURES = (PICTURE, "image_url")
_UNREAD_BY_TEMPLATES = ("function_call", "audio", "refusal")


@dataclass(frozen=True)
class Turn:
    number: int
    """Of its message, from 1."""
    role: str
    parts: tuple[Part, ...]
    calls: tuple[ToolCall, ...] = ()
    others: Mapping[str, Any] = field(default_factory=dict)
    """The rest of the message, such as `tool_call_id`."""

    def with_content(self, content: object) -> dict[str, Any]:
        """The message that a template gets."""
        calls = [
            {"id": c.id, "type": "function", "function": {"name": c.name, "arguments": c.arguments}}
            for c in self.calls
        ]
        message = {**self.others, "role": self.role, "content": content}
        return message | {"tool_calls": calls} if calls else message


def call_id(number: int) -> str:
    """Nine letters and digits, which is all that Mistral's templates take."""
    return f"call{number:05}"


@cache
def blank_picture() -> Picture:
    file = io.BytesIO()
    Image.new("RGB", (64, 64)).save(file, "PNG")
    return Picture(file.getvalue(), "image/png", 64, 64)


def unprepared(conversation: Conversation) -> list[Message]:
    """Its messages with a blank for each picture. Raises ItemError for what no template takes."""
    messages = []
    for number, written in enumerate(conversation.messages, 1):
        unread = [name for name in _UNREAD_BY_TEMPLATES if written.get(name)]
        unread += [p["type"] for p in parts_of(written) if p["type"] not in ("text", *_PICTURES)]
        if unread:
            raise ItemError(
                f'Message {number} has "{one_line(unread[0])}", and the local backend takes only '
                f"text, pictures and tool_calls. Write it as one of those, or {SERVE_IT}."
            )
        parts = [p["text"] if p["type"] == "text" else blank_picture() for p in parts_of(written)]
        messages.append(Message(written, tuple(parts)))
    return messages


def turns_of(messages: Sequence[Message]) -> list[Turn]:
    """Calls are numbered afresh, because a reply is reused whatever ids a server gave them."""
    turns, count = [], 0
    ids: dict[str, str] = {}
    for number, message in enumerate(messages, 1):
        others = {name: value for name, value in message.written.items() if value is not None}
        others.pop("content", None)
        role, calls = others.pop("role"), []
        for call in read_calls(others.pop("tool_calls", None)):
            count += 1
            ids[call.id] = call_id(count)
            calls.append(replace(call, id=call_id(count)))
        if "tool_call_id" in others:
            others["tool_call_id"] = ids.get(str(others["tool_call_id"]), others["tool_call_id"])
        parts = tuple(part for part in message.parts if part != "")
        turns.append(Turn(number, _ROLES.get(role, role), parts, tuple(calls), others))
    return turns


def without_system(turns: Sequence[Turn]) -> list[Turn]:
    """A system turn becomes the start of the user's turn after it, or else a user's turn."""
    merged: list[Turn] = []
    for turn in reversed(turns):
        if turn.role != "system":
            merged.append(turn)
        elif merged and merged[-1].role == "user":
            merged[-1] = replace(merged[-1], parts=_on_separate_lines(turn.parts, merged[-1].parts))
        else:
            merged.append(replace(turn, role="user"))
    return merged[::-1]


def _on_separate_lines(first: tuple[Part, ...], second: tuple[Part, ...]) -> tuple[Part, ...]:
    if first and second and isinstance(first[-1], str) and isinstance(second[0], str):
        return (*first[:-1], f"{first[-1]}\n{second[0]}", *second[1:])
    return (*first, *second)
