"""A request as the user wrote it, in the form of Chat Completions."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

from pbench_fixtures.core.digests import digest
from pbench_fixtures.core.tool_calls import ToolCall, read_calls

PICTURE = "pbench_picture"
"""The type of a part that stands for one of the item's media: {"type", "index", "part"}.

`part` is what the user wrote, without the picture. It is null if pbench placed the picture.
"""
SYSTEM_ROLES = ("system", "developer")
_SHORTEST_RANDOM_ID = 6


@dataclass(frozen=True)
class ShownMessage:
    """A message as a report shows it."""

    role: str
    parts: tuple[str | int, ...]
    """Texts, and pictures by their place among the item's media."""
    tool_calls: tuple[ToolCall, ...] = ()


@dataclass(frozen=True)
class Conversation:
    """Holds JSON as text, which takes a fraction of the memory and cannot be changed."""

    messages_json: str
    fields_json: str = "{}"
    """The rest of the request, such as `tools`."""
    max_tokens: int | None = None
    temperature: float | None = None

    @property
    def messages(self) -> list[dict[str, Any]]:
        messages: list[dict[str, Any]] = json.loads(self.messages_json)
        return messages

    @property
    def fields(self) -> dict[str, Any]:
        fields: dict[str, Any] = json.loads(self.fields_json)
        return fields

    @property
    def key(self) -> str:
        """Changes with what the model is asked, but not with how a server spelled earlier calls."""
        messages, numbers = self.messages, dict[str, int]()
        for message in messages:
            if calls := read_calls(message.get("tool_calls")):
                message["tool_calls"] = [
                    (numbers.setdefault(call.id, len(numbers)), call.name, call.arguments)
                    for call in calls
                ]
            if "tool_call_id" in message:
                message["tool_call_id"] = numbers.get(str(message["tool_call_id"]))
            if message["role"] == "tool":  # A tool's result may quote the id of its call.
                message["content"] = _without_ids(json.dumps(message.get("content")), numbers)
        return digest(messages, self.fields)

    def without_media(self) -> Conversation:
        messages = self.messages
        for message in messages:
            if isinstance(message.get("content"), list):
                message["content"] = [p for p in parts_of(message) if p["type"] == "text"] or ""
        return replace(self, messages_json=json.dumps(messages))

    @property
    def part_types(self) -> set[str]:
        """Among them, "image_url" is a picture that was given by its URL."""
        return {part["type"] for message in self.messages for part in parts_of(message)}

    @property
    def question(self) -> str:
        """The user's last words."""
        asked = (text_of(each) for each in reversed(self.messages) if each["role"] == "user")
        return next(filter(None, asked), "")

    @property
    def shown(self) -> tuple[ShownMessage, ...]:
        return tuple(
            ShownMessage(each["role"], tuple(_shown(each)), read_calls(each.get("tool_calls")))
            for each in self.messages
        )


def parts_of(message: Mapping[str, Any]) -> list[dict[str, Any]]:
    content = message.get("content") or []
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def text_of(message: Mapping[str, Any]) -> str:
    return "\n".join(part["text"] for part in parts_of(message) if part["type"] == "text")


def _without_ids(text: str, numbers: Mapping[str, int]) -> str:
    for call_id, number in numbers.items():
        if len(call_id) >= _SHORTEST_RANDOM_ID:
            text = text.replace(call_id, f"#{number}")
    return text


def _shown(message: Mapping[str, Any]) -> Iterator[str | int]:
    for part in parts_of(message):
        if part["type"] in ("text", PICTURE):
            yield part["text" if part["type"] == "text" else "index"]
        else:
            yield f"[{part['type']}]"  # Not its URL, which may hold a token.
