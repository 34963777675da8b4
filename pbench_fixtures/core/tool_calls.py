"""The calls to tools in a reply, and the forms in which servers and people write them."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import msgspec

from pbench_fixtures.core.text import well_formed

ARGUMENTS = ("arguments", "parameters", "args", "input")
"""The names of a call's arguments at OpenAI, in Llama's text, in LangChain and at Anthropic."""
_DEEPEST = 32


@dataclass(frozen=True)
class ToolCall:
    name: str
    arguments: dict[str, Any] | str = field(default_factory=dict, hash=False)
    """The model's own text, if that is not a JSON object."""
    id: str = field(default="", compare=False)
    """Servers draw it at random, so two calls can be equal without it."""
    extra_content: dict[str, Any] | None = field(default=None, compare=False, repr=False)
    """What the server wants back with the call in the next turn, such as Gemini's signature."""

    @property
    def arguments_text(self) -> str:
        if isinstance(self.arguments, str):
            return self.arguments
        return json.dumps(self.arguments, ensure_ascii=False)

    def __str__(self) -> str:
        return f"{self.name}({self.arguments_text})"


class ReplyText(str):
    """The text of a reply, which also has its calls."""

    tool_calls: tuple[ToolCall, ...]

    def __new__(cls, text: str, tool_calls: Iterable[ToolCall] = ()) -> ReplyText:
        reply = super().__new__(cls, text)
        reply.tool_calls = tuple(tool_calls)
        return reply

    @property
    def text(self) -> str:
        return str(self)

    @property
    def message(self) -> dict[str, Any]:
        """The reply as the assistant's turn of a conversation."""
        if not self.tool_calls:
            return {"role": "assistant", "content": self.text}
        calls = [
            {
                "id": call.id,
                "type": "function",
                "function": {"name": call.name, "arguments": call.arguments_text},
            }
            | ({"extra_content": call.extra_content} if call.extra_content else {})
            for call in self.tool_calls
        ]
        return {"role": "assistant", "content": self.text or None, "tool_calls": calls}


def calls_of(text: str) -> tuple[ToolCall, ...]:
    return text.tool_calls if isinstance(text, ReplyText) else ()


def with_calls(text: str, calls: Sequence[ToolCall]) -> str:
    """A reply's text, followed by a line for each call."""
    return "\n".join(filter(None, (text, *map(str, calls)))) if calls else text


def in_words(value: object) -> str:
    """Calls or arguments without JSON's escapes, in which "\\nrm" would hide a word."""
    if isinstance(value, ToolCall):
        return f"{value.name}({in_words(value.arguments)})"
    if isinstance(value, dict):
        return ", ".join(f"{name}: {in_words(each)}" for name, each in value.items())
    if isinstance(value, list | tuple):
        return ", ".join(map(in_words, value))
    return value if isinstance(value, str) else json.dumps(value)


def read_calls(written: object) -> tuple[ToolCall, ...]:
    """One call or a list, each as {"name", "arguments"} or as Chat Completions has it.

    Raises ValueError with the cause and the remedy.
    """
    calls = written if isinstance(written, list | tuple) else [written] if written else []
    return tuple(map(_read_call, calls))


def _read_call(call: Any) -> ToolCall:
    if hasattr(call, "model_dump"):  # From the openai package.
        call = call.model_dump()
    fields = vars(call) if isinstance(call, ToolCall) else call
    function = (fields.get("function") or fields) if isinstance(fields, Mapping) else None
    if not isinstance(function, Mapping) or not isinstance(function.get("name"), str):
        raise ValueError('a tool call has no name. Write it as {"name": ..., "arguments": {...}}')
    extra = _read_arguments(fields.get("extra_content"))
    return ToolCall(
        name=well_formed(function["name"]),
        arguments=_read_arguments(next((function[k] for k in ARGUMENTS if k in function), None)),
        id=well_formed(str(fields.get("id") or "")),
        extra_content=extra if extra and isinstance(extra, dict) else None,
    )


def _read_arguments(written: object) -> dict[str, Any] | str:
    if written is None:
        return {}
    text = well_formed(written if isinstance(written, str) else json.dumps(written, default=_plain))
    try:
        # Several servers send no text for a tool that takes no arguments.
        arguments = msgspec.json.decode(text.strip() or "{}", type=dict[str, Any])
    except (ValueError, RecursionError):
        return text
    return arguments if _is_shallow(arguments, _DEEPEST) else text


def _plain(value: Any) -> object:
    """A number or an array of NumPy's or torch's."""
    return value.tolist() if hasattr(value, "tolist") else str(value)


def _is_shallow(value: object, levels: int) -> bool:
    if not isinstance(value, dict | list):
        return True
    members = value.values() if isinstance(value, dict) else value
    return levels > 0 and all(_is_shallow(each, levels - 1) for each in members)
