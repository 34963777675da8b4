"""A server's responses that were saved in a file: an OpenAI batch's output, or bare bodies."""

from __future__ import annotations

import json
from collections.abc import Mapping

from pbench_fixtures.backends import responses_reply, wire
from pbench_fixtures.backends.server_errors import Failure, json_or_text, read_failure
from pbench_fixtures.core.requests import Reply
from pbench_fixtures.core.text import one_line
from pbench_fixtures.tables.values import Cell, Value, to_python

_WRAPPER = ("status_code", "body")


def is_batch_line(fields: Mapping[str, Value]) -> bool:
    if "custom_id" not in fields or "response" not in fields:
        return False
    response = _decoded(fields["response"])
    if not response:  # It expired, or was cancelled.
        return isinstance(_decoded(fields.get("error")), dict)
    is_wrapped = isinstance(response, dict) and not response.keys().isdisjoint(_WRAPPER)
    return is_wrapped or is_body(response)


def is_body(value: object) -> bool:
    """Whether it is a whole response of either API, and not an object that a model wrote."""
    match value:
        case {"object": "chat.completion" | "response"} | {"choices": [{"message": dict()}, *_]}:
            return True
    return False


def reply_of_line(fields: Mapping[str, Value]) -> Reply | str:
    """The reply to one request of a batch, or why there is none."""
    response, error = _decoded(fields.get("response")), _decoded(fields.get("error"))
    if is_body(response):
        response = {"body": response}
    if not isinstance(response, dict):
        cause = read_failure(None, error).message if error else "the line has no response"
        return f"the request was not run ({one_line(cause, 300)})"
    status, body = str(response.get("status_code") or 200), response.get("body")
    if not status.isdecimal():
        return f"the status code is {one_line(status, 30)}"
    if error:
        return _outcome(read_failure(int(status) if int(status) >= 300 else None, error))
    return reply_of_body(json_or_text(body) if isinstance(body, str) else body, int(status))


def reply_of_body(body: object, status: int = 200) -> Reply | str:
    """The reply as the `api` backend would have read it, or why there is none."""
    if status >= 300:
        return _outcome(read_failure(status, body or ""))
    if isinstance(body, dict) and "choices" not in body and "output" in body:
        return _outcome(responses_reply.read_response(status, json.dumps(body).encode()))
    return _outcome(wire.read_completion(body))


def _outcome(read: Reply | Failure) -> Reply | str:
    if isinstance(read, Reply):
        return read
    meaning = read.meaning
    if meaning == "refused" or meaning == "truncated":
        return Reply("", meaning)
    return f"the request failed ({one_line(read.message, 300)})"


def _decoded(value: Value) -> object:
    """A table's cell holds an object as JSON."""
    return json_or_text(value) if isinstance(value, Cell) else to_python(value)
