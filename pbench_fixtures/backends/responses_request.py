"""A request of Chat Completions, in the words of the Responses API.

What cannot be translated is an error. Left out, it would make the request another one.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

from pbench_fixtures.core.conversations import PICTURE, SYSTEM_ROLES, Conversation, parts_of
from pbench_fixtures.core.errors import ItemError
from pbench_fixtures.core.tool_calls import read_calls

if TYPE_CHECKING:
    from openai.types.responses import ResponseFunctionToolCallParam

_LOGPROBS = "message.output_text.logprobs"
# Each with the value that asks for nothing, beside null.
_ONLY_IN_CHAT: Mapping[str, object] = {
    "audio": None,
    "frequency_penalty": 0,
    "function_call": None,
    "functions": [],
    "logit_bias": {},
    "modalities": ["text"],
    "n": 1,
    "prediction": None,
    "presence_penalty": 0,
    "seed": None,
    "stop": [],
    "web_search_options": None,
}


def why_inexpressible(conversation: Conversation) -> str | None:
    try:
        as_responses_body({**conversation.fields, "messages": conversation.messages})
    except ItemError as error:
        return str(error)
    return None


def as_responses_body(chat_body: Mapping[str, Any]) -> dict[str, Any]:
    """Fields that Chat Completions does not define are a server's own, and stay as they are."""
    # Unlike Chat Completions, it keeps what it is sent unless it is told not to.
    body: dict[str, Any] = {"store": False}
    for name, value in chat_body.items():
        if value is None or name == "stream_options":
            continue
        if name in _ONLY_IN_CHAT:
            if value != _ONLY_IN_CHAT[name]:
                raise _inexpressible(f'the field "{name}"')
        elif name == "messages":
            body["input"] = [item for message in value for item in _items(message)]
        elif name in ("max_tokens", "max_completion_tokens"):
            body["max_output_tokens"] = value
        elif name == "tools" and isinstance(value, list):
            body[name] = [_tool(tool) for tool in value]
        elif name == "tool_choice":
            body[name] = _tool_choice(value)
        elif name == "response_format":
            body.setdefault("text", {})["format"] = _format(value)
        elif name == "logprobs":
            continue  # They are asked for in `include`, which may come later.
        elif name == "verbosity":
            body.setdefault("text", {})["verbosity"] = value
        elif name == "reasoning_effort":
            body["reasoning"] = {"effort": value}
        else:
            body[name] = value
    return including_logprobs(body) if chat_body.get("logprobs") else body


def including_logprobs(body: Mapping[str, Any]) -> dict[str, Any]:
    """The body, with log-probabilities among what it asks to `include`."""
    include = body.get("include") or []
    if isinstance(include, list) and _LOGPROBS not in include:
        include = [*include, _LOGPROBS]
    return {**body, "include": include}


def _items(message: Mapping[str, Any]) -> Iterator[Mapping[str, Any]]:
    role = message["role"]
    if role == "tool":
        call_id, output = message.get("tool_call_id"), _content(message)
        # More servers take text than a list of parts.
        if isinstance(output, list) and all(part["type"] == "input_text" for part in output):
            output = "\n".join(part["text"] for part in output)
        yield {"type": "function_call_output", "call_id": call_id, "output": output}
        return
    if role not in ("user", "assistant", *SYSTEM_ROLES):
        raise _inexpressible(f'the role "{role}"')
    for name in ("name", "audio", "function_call"):
        if message.get(name):
            raise _inexpressible(f'the "{name}" of a message')
    if role != "assistant":
        yield {"type": "message", "role": role, "content": _content(message)}
        return
    text, calls = _assistant_text(message), list(_earlier_calls(message))
    if text or not calls:
        yield {"type": "message", "role": role, "content": text}
    yield from calls


def _assistant_text(message: Mapping[str, Any]) -> str:
    texts = []
    for part in parts_of(message):
        match part:
            case {"type": "text", "text": str(text)} | {"type": "refusal", "refusal": str(text)}:
                texts.append(text)
            case _:
                raise _inexpressible("an assistant's turn that has more than text and calls")
    return "\n".join(texts) or message.get("refusal") or ""


def _earlier_calls(message: Mapping[str, Any]) -> Iterator[ResponseFunctionToolCallParam]:
    calls = message.get("tool_calls") or []
    for written in calls if isinstance(calls, list) else [calls]:
        (call,) = read_calls([written])
        # Text is sent as it was written, down to its spaces.
        arguments = (written.get("function") or written).get("arguments")
        yield {
            "type": "function_call",
            "call_id": call.id,
            "name": call.name,
            "arguments": arguments if isinstance(arguments, str) else call.arguments_text,
        }


def _content(message: Mapping[str, Any]) -> str | list[dict[str, Any]]:
    content = message.get("content") or ""
    return content if isinstance(content, str) else [_part(part) for part in content]


def _part(part: dict[str, Any]) -> dict[str, Any]:
    kind = part["type"]
    if kind == PICTURE:
        return part  # Only before the run. It will be a picture or a file.
    others = {name: value for name, value in part.items() if name not in ("type", kind)}
    match part:
        case {"type": "text", "text": text}:
            return {"type": "input_text", "text": text, **others}
        case {"type": "image_url", "image_url": {"url": url} as image}:
            detail = image.get("detail") or "auto"  # The API requires one.
            return {"type": "input_image", "image_url": url, "detail": detail, **others}
        case {"type": "file", "file": dict(file)}:
            return {"type": "input_file", **file, **others}
        case {"type": "input_audio"}:
            raise _inexpressible("sound")
    raise _inexpressible(f'a part of the type "{kind}"')


def _tool(tool: object) -> object:
    match tool:
        case {"type": "function", "function": dict(function)}:
            # A tool that does not say is strict here, and is not in Chat Completions.
            strict = bool(function.get("strict"))
            return {"type": "function", "parameters": None, **function, "strict": strict}
    raise _inexpressible('a tool that is not {"type": "function", "function": ...}')


def _tool_choice(choice: object) -> object:
    match choice:
        case {"type": "function", "function": {"name": name}}:
            return {"type": "function", "name": name}
        case {"type": "allowed_tools", "allowed_tools": {"mode": mode, "tools": list(tools)}}:
            return {"type": "allowed_tools", "mode": mode, "tools": list(map(_tool_choice, tools))}
    return choice


def _format(response_format: object) -> object:
    match response_format:
        case {"type": "json_schema", "json_schema": dict(schema)}:
            return {"type": "json_schema", **schema, "strict": bool(schema.get("strict"))}
    return response_format


def _inexpressible(what: str) -> ItemError:
    return ItemError(
        f"pbench cannot send {what} through the Responses API. Leave it out, or use --pb-api=chat."
    )
