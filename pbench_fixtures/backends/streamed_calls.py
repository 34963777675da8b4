"""Joins the pieces of tool calls in a stream of Chat Completions.

The `openai` package's accumulator needs an index in each piece, which Gemini does not send. It
merges the calls to which Ollama gives one index, doubles a name that is repeated, and copies all
that it has for each piece.
"""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from pbench_fixtures.backends.server_errors import json_or_text


@dataclass
class _Call:
    id: str = ""
    name: str = ""
    arguments: list[str] = field(default_factory=list)
    extra_content: object = None


def joined_calls(pieces: Iterable[object]) -> list[dict[str, Any]]:
    """The calls, as `read_calls` takes them, in the order in which they began."""
    calls: list[_Call] = []
    by_index: dict[int, _Call] = {}
    by_id: dict[str, _Call] = {}
    for piece in pieces:
        if not isinstance(piece, dict):
            continue
        index = piece.get("index")
        call_id, name, arguments = _fields(piece)
        if not (call_id or name or arguments):
            continue
        latest = calls[-1] if calls else None
        call = by_index.get(index) if isinstance(index, int) else by_id.get(call_id, latest)
        if call is None or _begins_another(call, call_id, name, arguments):
            call = _Call()
            calls.append(call)
        if isinstance(index, int):
            by_index[index] = call
        if call_id and not call.id:
            call.id, by_id[call_id] = call_id, call
        if name != call.name:
            call.name += name
        if arguments:
            call.arguments.append(arguments)
        call.extra_content = piece.get("extra_content") or call.extra_content
    return [
        {
            "id": call.id,
            "name": call.name or None,
            "arguments": joined_text(call.arguments),
            "extra_content": call.extra_content,
        }
        for call in calls
    ]


def joined_text(pieces: Iterable[str]) -> str:
    """Also joins the two halves of a character that came in two events."""
    return "".join(pieces).encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _fields(piece: Mapping[str, Any]) -> tuple[str, str, str]:
    """A piece's id, name and arguments. What it lacks is empty."""
    function = piece.get("function") or piece.get("custom")
    if not isinstance(function, dict):
        function = {}
    arguments = function.get("arguments") or function.get("input") or ""
    if not isinstance(arguments, str):
        arguments = json.dumps(arguments)
    return str(piece.get("id") or ""), str(function.get("name") or ""), arguments


def _begins_another(call: _Call, call_id: str, name: str, arguments: str) -> bool:
    """Whether a piece that has the place of `call` is the first of the next call."""
    if not (name and call.name):
        return False  # Some servers draw a new id for each piece.
    if call_id and call.id:
        return call_id != call.id
    if not call.arguments:
        return False
    follows_an_object = call.arguments[-1].rstrip().endswith("}") and arguments.startswith("{")
    return name != call.name or (
        follows_an_object and isinstance(json_or_text("".join(call.arguments)), dict)
    )
