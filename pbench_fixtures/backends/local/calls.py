"""Reads the tool calls that a model wrote, and takes them out of its text."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any, TypeAlias

from pbench_fixtures.core.reasoning_markers import CLOSING, OPENING
from pbench_fixtures.core.tool_calls import ToolCall, read_calls

Read: TypeAlias = tuple[str, list[ToolCall]]
"""The text that is left, and the calls."""

MARKS = ("<tool_call>", "</tool_call>", "[TOOL_CALLS]", "[CALL_ID]", "[ARGS]")
"""They are special tokens in some vocabularies."""
BEFORE_A_NAME = r'(?:<function=|\[TOOL_CALLS\]\s*|"name":\s*")'
"""What precedes a tool's name in the forms that `in_common_forms` reads."""

_TAGGED = re.compile(r"<tool_call>(.*?)(?:</tool_call>|(?=<tool_call>)|\Z)", re.DOTALL)
_FUNCTION = re.compile(r"<function=([^>\n]+)>(.*?)(</function>|\Z)", re.DOTALL)
_PARAMETER = re.compile(r"<parameter=([^>\n]+)>\n?(.*?)\n?</parameter>", re.DOTALL)
_NAME_FIRST = re.compile(r"([\w.-]+)(?:\[CALL_ID\]\w*)?(?:\[ARGS\])?(.*)", re.DOTALL)
_NAME = re.compile(r'"name"\s*:\s*"([^"]*)"')
_BARE = re.compile(
    rf'\[?\s*{{\s*(?:"type"\s*:\s*"function",\s*)?{_NAME.pattern},\s*"(?:parameters|arguments)"'
)


def by_response_template(
    tokenizer: Any, prompt: list[int], tokens: list[int], tools: list[dict[str, Any]]
) -> Read:
    """As the checkpoint's own `response_template` says."""
    try:
        message = tokenizer.parse_response(tokens, prefix=prompt, tools=tools)
        calls = list(read_calls(message.get("tool_calls")))
    except (ValueError, KeyError, TypeError, RecursionError):
        return _unparsed(tokenizer, tokens)
    thought = message.get("reasoning_content") or message.get("thinking")
    text = str(message.get("content") or "")
    return f"<think>{thought}</think>{text}" if thought else text, calls


def in_common_forms(text: str, tools: list[dict[str, Any]], template: str) -> Read:
    """Hermes' and Qwen's tags, Mistral's mark, or Llama's bare JSON. Never in the reasoning."""
    start = max((mark.end() for mark in CLOSING.finditer(text)), default=0)
    unclosed = OPENING.search(text, start)
    end = unclosed.start() if unclosed else len(text)
    said, calls = _in_answer(text[start:end], tools, template)
    return text[:start] + said + text[end:], calls


def _unparsed(tokenizer: Any, tokens: list[int]) -> Read:
    """transformers gives up on the whole reply if one call in it is broken."""
    from transformers.utils.chat_parsing.response_templates import load_response_template

    field = load_response_template(tokenizer.response_template).fields["tool_calls"]
    text = tokenizer.decode(tokens)
    opening = field.open_re.search(text) if field.open_re else None
    if opening is None:
        return "", []
    return text[: opening.start()], [
        _broken(text[opening.end() :], opening.groupdict().get("name"))
    ]


def _in_answer(text: str, tools: list[dict[str, Any]], template: str) -> Read:
    if "<tool_call>" in text:
        calls = [call for body in _TAGGED.findall(text) for call in _tagged(body.strip(), tools)]
        return _TAGGED.sub("", text), calls
    if "[TOOL_CALLS]" in text:
        said, *bodies = text.split("[TOOL_CALLS]")
        return said, [call for body in bodies for call in _mistral(body.strip())]
    # A model that was taught marks and leaves them out has made no call that a server would find.
    if _BARE.match(text.strip()) and not any(mark in template for mark in MARKS):
        return "", list(_in_json(text.strip()))
    return text, []


def _tagged(body: str, tools: list[dict[str, Any]]) -> Iterator[ToolCall]:
    if not body.startswith("<function="):
        yield from _in_json(body)
        return
    schemas = {tool["function"]["name"]: tool["function"].get("parameters") for tool in tools}
    for name, parameters, closing in _FUNCTION.findall(body) or [("", body, "")]:
        if closing and not _PARAMETER.sub("", parameters).strip():
            found = _PARAMETER.findall(parameters)
            arguments = {key: _typed(value, schemas.get(name), key) for key, value in found}
            yield from read_calls({"name": name, "arguments": arguments})
        else:
            yield _broken(parameters, name)


def _typed(value: str, schema: object, key: str) -> object:
    """XML writes the number 7 and the text 7 alike, so the tool's schema decides."""
    properties = schema.get("properties") if isinstance(schema, Mapping) else None
    types = _types(properties.get(key)) if isinstance(properties, Mapping) else []
    if "string" in types and not (value == "null" and "null" in types):
        return value
    with suppress(ValueError, RecursionError):
        return json.loads({"True": "true", "False": "false", "None": "null"}.get(value, value))
    return value


def _types(schema: object) -> list[object]:
    if not isinstance(schema, Mapping):
        return []
    named = schema.get("type")
    choices = [kind for choice in schema.get("anyOf") or () for kind in _types(choice)]
    return [*named, *choices] if isinstance(named, list) else [named, *choices]


def _mistral(body: str) -> Iterator[ToolCall]:
    """A list in JSON, or in newer models a name and then its arguments."""
    if named := _NAME_FIRST.fullmatch(body):
        yield from read_calls({"name": named[1], "arguments": named[2]})
    else:
        yield from _in_json(body)


def _in_json(text: str) -> Iterator[ToolCall]:
    """One call, a list, or several with semicolons between them."""
    while True:
        try:
            value, end = json.JSONDecoder().raw_decode(text)
            listed = value if isinstance(value, list) else [value]
            yield from read_calls(
                [{"arguments": each.get("parameters"), **each} for each in listed]
            )
        except (ValueError, AttributeError, RecursionError):
            yield _broken(text)
            return
        text = text[end:].lstrip("; \n")
        if not text:
            return


def _broken(text: str, name: str | None = None) -> ToolCall:
    """A call all the same, so that no metric takes the numbers in it for prose."""
    named = _NAME.search(text)
    return ToolCall(name or (named[1] if named else ""), text.strip())
