"""The Chat Completions format, as OpenAI-compatible servers really speak it.

Replies are read as plain JSON. The `openai` package's models check nothing of what a server sends,
so each field would need the same care.
"""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, TypeAlias

import msgspec
import pybase64

from pbench_fixtures.backends.quirks import ONLY_REASONING, finish_of
from pbench_fixtures.backends.server_errors import Failure, json_or_text, read_failure
from pbench_fixtures.backends.streamed_calls import joined_calls, joined_text
from pbench_fixtures.core.logprobs import logprobs_if_any, positions_in
from pbench_fixtures.core.requests import Picture, Reply, Request
from pbench_fixtures.core.text import well_formed
from pbench_fixtures.core.tool_calls import ToolCall, read_calls

BodyWith: TypeAlias = Callable[[Sequence[Mapping[str, Any]]], Mapping[str, Any]]

END_OF_STREAM = object()
"""Stands for the event "[DONE]"."""
UNFINISHED_STREAM = Failure(502, "the stream ended before the reply did")

_REASONING = ("reasoning", "reasoning_content")
_SERVED_BY = ("model", "system_fingerprint")
_GAP = b"\0"
"""Holds a picture's place in encoded JSON, where this byte cannot otherwise occur."""
_PIECE_BYTES = 3 * 2**18
"""A multiple of 3, so that base64 pads only the last piece."""


def encode_request(request: Request, body_with: BodyWith) -> list[bytes]:
    """The JSON body, in pieces if it is large. `body_with` gives it for the request's messages.

    Whole, a large picture would be copied several times on its way to the socket.
    """
    body = msgspec.json.encode(body_with(request.messages_with(_gap_for)))
    first, *rest = body.split(_GAP)
    pieces = [first]
    for picture, after in zip(request.pictures if rest else (), rest, strict=True):
        data = memoryview(picture.data)
        starts = range(0, len(data), _PIECE_BYTES)
        pieces += [pybase64.b64encode(data[start : start + _PIECE_BYTES]) for start in starts]
        pieces.append(after)
    # Each piece is a write of its own, after which this thread waits for the interpreter again.
    return pieces if sum(map(len, pieces)) > 2 * _PIECE_BYTES else [b"".join(pieces)]


def _gap_for(picture: Picture) -> msgspec.Raw:
    return msgspec.Raw(b'"data:%b;base64,%b"' % (picture.mime.encode(), _GAP))


def read_response(status: int, body: bytes) -> Reply | Failure:
    """A 200 is a reply only if it really holds one."""
    data = json_or_text(body.decode(errors="replace"))
    return read_failure(status, data) if status >= 300 else read_completion(data)


def read_stream(events: Iterable[object]) -> Reply | Failure:
    """The reply whose pieces are these events."""
    deltas: list[dict[str, Any]] = []
    about: dict[str, Any] = {}
    positions: list[object] = []
    reason, is_closed = None, False
    for event in events:
        match event:
            case {"error": error} if error:
                return read_failure(None, error)
            case {"choices": [{"error": error}, *_]} if error:
                return read_failure(None, error)
            case {"choices": [dict(choice), *_]} if not choice.get("index"):
                reason = choice.get("finish_reason") or reason
                with suppress(TypeError):
                    positions += positions_in(choice.get("logprobs"))
                if isinstance(choice.get("delta"), dict):
                    deltas.append(choice["delta"])
            case str():
                return read_failure(None, event)
        if isinstance(event, dict):
            about |= {name: event[name] for name in ("usage", *_SERVED_BY) if event.get(name)}
        is_closed = event is END_OF_STREAM
    message = _joined_message(deltas)
    has_reply = message["content"] or message["refusal"] or message["tool_calls"]
    if not reason and not (is_closed and has_reply):
        return UNFINISHED_STREAM
    choice = {"message": message, "finish_reason": reason or "stop", "logprobs": positions}
    return read_completion({"choices": [choice], **about})


def _joined_message(deltas: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    message: dict[str, Any] = {}
    for name in ("content", "refusal", *_REASONING):
        texts = (_text(delta.get(name)) for delta in deltas)
        message[name] = joined_text(text for text in texts if isinstance(text, str))
    pieces = [piece for delta in deltas for piece in _listed(delta.get("tool_calls"))]
    legacy_pieces = ({"function": delta.get("function_call")} for delta in deltas)
    message["tool_calls"] = joined_calls(pieces) or joined_calls(legacy_pieces)
    return message


def read_completion(data: Any) -> Reply | Failure:
    """The reply in the JSON of a 200."""
    match data:
        case {"error": error} if error:
            return read_failure(None, error)
        case {"choices": [{"error": error}, *_]} if error:
            return read_failure(None, error)
        case {"choices": [dict(choice), *_]}:
            reply = _reply(choice, data.get("usage"))
            if isinstance(reply, Failure):
                return reply
            model, fingerprint = (well_formed(str(data.get(name) or "")) for name in _SERVED_BY)
            return replace(reply, served_model=model, system_fingerprint=fingerprint)
        case str():
            return read_failure(None, data)
    return Failure(502, f"no choices in the response: {json.dumps(data)}")


def _reply(choice: dict[str, Any], usage: object) -> Reply | Failure:
    reason = str(choice.get("finish_reason") or "")
    finish = finish_of(reason)
    if finish == "error":
        return Failure(502, f'the reply ended with finish reason "{reason}"')
    message = choice["message"] if isinstance(choice.get("message"), dict) else {}
    content = _text(message.get("content"))
    if message.get("refusal"):
        finish, content = "refused", message["refusal"]
    if not isinstance(content, str | None):
        return Failure(502, "the reply's content is not text")
    try:
        calls = _calls(message)
    except ValueError:
        return Failure(502, "a tool call in the reply has no name")
    if finish == "stop" and not calls:
        # Thinking is not an answer, but here it is likely to hold one that the server misplaced.
        if _is_blank(content) and not all(_is_blank(message.get(name)) for name in _REASONING):
            cause = "the reply has reasoning and no content"
            return Failure(200, cause, frozenset({ONLY_REASONING}))
        if content is None and not (reason and message):
            return Failure(502, "the response has neither content nor a reason why")
    return Reply(
        well_formed(content or ""),
        finish or "stop",
        *_tokens(usage),
        finish_reason="" if finish else well_formed(reason),
        tool_calls=calls,
        logprobs=logprobs_if_any(choice.get("logprobs")),
    )


def _calls(message: Mapping[str, Any]) -> tuple[ToolCall, ...]:
    calls = []
    for call in _listed(message.get("tool_calls") or message.get("function_call")):
        match call:
            case {"custom": {"name": name, "input": text}}:
                calls.append({"id": call.get("id"), "name": name, "arguments": text})
            case _:
                calls.append(call)
    return read_calls(calls)


def _listed(written: Any) -> list[Any]:
    if isinstance(written, list):
        return written
    return [written] if written else []


def _is_blank(text: object) -> bool:
    return not (isinstance(text, str) and text.strip())


def _text(content: object) -> object:
    if not isinstance(content, list):
        return content
    parts = [part for part in content if isinstance(part, dict) and part.get("type") == "text"]
    return "".join(str(part.get("text", "")) for part in parts)


def _tokens(usage: object) -> tuple[int | None, int | None]:
    counts = usage if isinstance(usage, dict) else {}
    numbers = (counts.get(f"{name}_tokens") for name in ("prompt", "completion", "total"))
    prompt, completion, total = (each if isinstance(each, int) else None for each in numbers)
    if prompt is None or total is None:
        return prompt, completion
    # Thinking is billed as output, but some servers count it only in the total.
    return prompt, max(completion or 0, total - prompt)
