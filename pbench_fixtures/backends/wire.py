"""The Chat Completions format, as OpenAI-compatible servers really speak it."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import msgspec
import pybase64

from pbench_fixtures.backends.quirks import MODERATED, Meaning, finish_of, meaning_of
from pbench_fixtures.core.requests import Picture, Reply, Request
from pbench_fixtures.core.text import well_formed
from pbench_fixtures.core.tool_calls import read_calls

_GAP = b"\0"
"""Holds a picture's place in encoded JSON, where this byte cannot otherwise occur."""
_PIECE_BYTES = 3 * 2**18
"""A multiple of 3, so that base64 pads only the last piece."""


@dataclass(frozen=True)
class Failure:
    status: int
    message: str
    codes: frozenset[str] = frozenset()
    """The error's type, code and param, which say more reliably than its message what it is."""
    retry_after: float | None = None
    """The seconds that the server asks to be left alone."""

    @property
    def meaning(self) -> Meaning:
        return meaning_of(self.status, self.codes, self.message)


def encode_request(request: Request, fields: Mapping[str, Any]) -> list[bytes]:
    """The JSON body, in pieces if it is large.

    Whole, a large picture would be copied several times on its way to the socket.
    """
    body = msgspec.json.encode({"messages": request.messages_with(_gap_for), **fields})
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
    data = _json(body.decode(errors="replace"))
    return _failure(status, data) if status >= 300 else _completion(data)


def read_stream(events: Iterable[str]) -> Reply | Failure:
    """The reply whose pieces are the data of these server-sent events."""
    pieces: dict[str, list[str]] = {"content": [], "refusal": []}
    reason = usage = None
    for event in filter(None, events):
        if event == "[DONE]":
            reason = reason or ("stop" if any(pieces.values()) else None)
            break
        match chunk := _json(event):
            case {"error": error} if error:
                return _failure(None, error)
            case {"choices": [{"error": error}, *_]} if error:
                return _failure(None, error)
            case {"choices": [dict(choice), *_]} if not choice.get("index"):
                reason = choice.get("finish_reason") or reason
                delta = choice["delta"] if isinstance(choice.get("delta"), dict) else {}
                for name, texts in pieces.items():
                    if isinstance(text := _text(delta.get(name)), str):
                        texts.append(text)
            case str():
                return Failure(502, f"an event of the stream is not JSON: {chunk}")
        if isinstance(chunk, dict):
            usage = chunk.get("usage") or usage
    if not reason:
        return Failure(502, "the stream ended before the reply did")
    # A character's two halves may have come in two events.
    message = {
        name: "".join(texts).encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        for name, texts in pieces.items()
    }
    return _reply({"message": message, "finish_reason": reason}, usage)


def _json(text: str) -> Any:
    """The text itself, if it is not JSON."""
    try:
        # Unlike msgspec, this takes the half surrogate pair of a reply cut mid-character.
        return json.loads(text)
    except (ValueError, RecursionError):
        return text.strip()


def _completion(data: Any) -> Reply | Failure:
    match data:
        case {"error": error} if error:
            return _failure(None, error)
        case {"choices": [{"error": error}, *_]} if error:
            return _failure(None, error)
        case {"choices": [dict(choice), *_]}:
            reply = _reply(choice, data.get("usage"))
            if isinstance(reply, Failure):
                return reply
            names = (str(data.get(name) or "") for name in ("model", "system_fingerprint"))
            return replace(reply, served_model=next(names), system_fingerprint=next(names))
        case str():
            return _failure(None, data)
    return Failure(502, f"no choices in the response: {json.dumps(data)}")


def _reply(choice: dict[str, Any], usage: object) -> Reply | Failure:
    reason = str(choice.get("finish_reason") or "")
    finish = finish_of(reason)
    if finish == "error":
        return Failure(502, f'the reply ended with finish reason "{reason}"')
    # `reasoning` and `reasoning_content` are never read: thinking is not an answer.
    message = choice["message"] if isinstance(choice.get("message"), dict) else {}
    content = _text(message.get("content"))
    if message.get("refusal"):
        finish, content = "refused", message["refusal"]
    if finish == "stop" and content is None and not (reason and message):
        return Failure(502, "the response has neither content nor a reason why")
    if not isinstance(content, str | None):
        return Failure(502, "the reply's content is not text")
    try:
        calls = read_calls(message.get("tool_calls"))
    except ValueError:
        return Failure(502, "a tool call in the reply has no name")
    return Reply(
        well_formed(content or ""),
        finish or "stop",
        *_tokens(usage),
        finish_reason="" if finish else well_formed(reason),
        tool_calls=calls,
    )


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


def _failure(status: int | None, data: Any) -> Failure:
    """`status` is None where the error came inside a 200."""
    if isinstance(data, list) and data:
        data = data[0]
    error = (data.get("error") or data) if isinstance(data, dict) else data
    if not isinstance(error, dict):
        return Failure(status or 502, str(error) or "an empty response")
    code = str(error.get("code"))
    status = status or (int(code) if re.fullmatch("[45][0-9][0-9]", code) else 502)
    message = str(error.get("message") or error.get("detail") or error)
    codes = {str(error[name]).lower() for name in ("type", "code", "param") if error.get(name)}
    retry_after = None
    # Google's errors have details.
    for detail in error["details"] if isinstance(error.get("details"), list) else ():
        match detail:
            case {"reason": str(reason)}:
                codes.add(reason.lower())
            case {"retryDelay": str(delay)} if re.fullmatch(r"[0-9]+(\.[0-9]+)?s", delay):
                retry_after = float(delay.removesuffix("s"))
    # OpenRouter's have metadata, which may hold the error of the provider behind it.
    match error.get("metadata"):
        case {"reasons": reasons} if reasons:
            codes.add(MODERATED)
        case {"raw": raw} if raw:
            raw = _json(raw.removeprefix("data:")) if isinstance(raw, str) else raw
            cause = _failure(status, raw)
            message, retry_after = f"{message}: {cause.message}", cause.retry_after
            codes |= cause.codes
    return Failure(status, message, frozenset(codes), retry_after)
