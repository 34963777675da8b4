"""A reply of the Responses API. It is put as a chat completion, so that both are counted alike."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from pbench_fixtures.backends.quirks import status_of_failed_response
from pbench_fixtures.backends.server_errors import Failure, json_or_text, read_failure
from pbench_fixtures.backends.streamed_calls import joined_text
from pbench_fixtures.backends.wire import UNFINISHED_STREAM, read_completion
from pbench_fixtures.core.requests import Reply

_LAST_EVENTS = ("response.completed", "response.incomplete", "response.failed")
_USAGE_IN_CHAT = {
    "input_tokens": "prompt_tokens",
    "output_tokens": "completion_tokens",
    "total_tokens": "total_tokens",
}


def read_response(status: int, body: bytes) -> Reply | Failure:
    """A 200 is a reply only if it really holds one."""
    data = json_or_text(body.decode(errors="replace"))
    return read_failure(status, data) if status >= 300 else _reply(data)


def read_stream(events: Iterable[object]) -> Reply | Failure:
    """The reply in the last of these events."""
    items: list[object] = []
    texts: list[str] = []
    positions: list[object] = []
    for event in events:
        match event:
            case {"error": error} if error:
                return _failure(error)
            case {"type": "error"}:
                return _failure(event)
            case {"type": "response.output_text.delta", "delta": str(text)}:
                texts.append(text)
                positions += _logprobs_of(event)
            case {"type": "response.output_item.done", "item": item}:
                items.append(item)
            case {"type": kind, "response": dict(response)} if kind in _LAST_EVENTS:
                # Some servers do not repeat at the end what they have streamed.
                streamed = items or [{"type": "message", "content": joined_text(texts)}]
                status = response.get("status") or kind.removeprefix("response.")
                output = response.get("output") or streamed
                return _reply({**response, "status": status, "output": output}, positions)
    return UNFINISHED_STREAM


def _reply(response: Any, streamed_positions: Sequence[object] = ()) -> Reply | Failure:
    match response:
        case {"error": error} if error:
            return _failure(error)
        case {"status": status} if status not in (None, "completed", "incomplete"):
            return Failure(502, f'the response has the status "{status}"')
        case {"output": list(output)} if output or response.get("status"):
            choice = {
                "message": _message(output),
                "finish_reason": _finish_reason(response),
                "logprobs": list(_positions(output)) or streamed_positions,
            }
            usage = response["usage"] if isinstance(response.get("usage"), dict) else {}
            counts = {in_chat: usage.get(name) for name, in_chat in _USAGE_IN_CHAT.items()}
            return read_completion({**response, "choices": [choice], "usage": counts})
        case str():
            return read_failure(None, response)
    return Failure(502, f"no output in the response: {json.dumps(response)}")


def _finish_reason(response: Mapping[str, Any]) -> str:
    match response:
        case {"status": "incomplete", "incomplete_details": {"reason": "content_filter"}}:
            return "content_filter"
        case {"status": "incomplete"}:
            return "length"
    return "stop"


def _message(output: Iterable[Any]) -> dict[str, Any]:
    content, refusal, reasoning, calls = "", "", "", []
    for item in output:
        match item:
            case {"type": "message", "content": str(text)}:
                content += text
            case {"type": "message", "content": parts}:
                content += "".join(_texts(parts, "output_text"))
                refusal += "".join(_texts(parts, "refusal", field="refusal"))
            case {"type": "reasoning"}:
                reasoning += "".join(_texts(item.get("content"), "reasoning_text"))
                reasoning += "".join(_texts(item.get("summary"), "summary_text"))
            case {"type": "function_call" | "custom_tool_call"}:
                # Its "id" names the item. A tool's result refers to "call_id".
                arguments = item.get("arguments", item.get("input"))
                calls.append({**item, "id": item.get("call_id"), "arguments": arguments})
    return {"content": content, "refusal": refusal, "reasoning": reasoning, "tool_calls": calls}


def _positions(output: Iterable[Any]) -> Iterator[object]:
    for item in output:
        match item:
            case {"type": "message", "content": list(parts)}:
                for part in parts:
                    yield from _logprobs_of(part)


def _logprobs_of(part: object) -> list[object]:
    match part:
        case {"logprobs": list(positions)}:
            return positions
    return []


def _texts(parts: object, kind: str, field: str = "text") -> Iterator[str]:
    for part in parts if isinstance(parts, list) else ():
        if isinstance(part, dict) and part.get("type") == kind:
            yield str(part.get(field) or "")


def _failure(error: object) -> Failure:
    code = error.get("code") if isinstance(error, dict) else None
    return read_failure(status_of_failed_response(str(code)), error)
