"""The fields of a conversation's request, other than its messages, that a local model honours."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

from pbench_fixtures.core.errors import ItemError
from pbench_fixtures.core.requests import Request
from pbench_fixtures.core.text import one_line

SERVE_IT = "serve the model and use --backend=api"

_SAMPLING: dict[str, tuple[Callable[[Any], bool], str]] = {
    "top_p": (lambda value: _is_number(value) and 0 < value <= 1, "a number above 0, up to 1"),
    "min_p": (lambda value: _is_number(value) and 0 <= value <= 1, "a number from 0 to 1"),
    "top_k": (lambda value: type(value) is int and value >= -1, "a whole number from -1 up"),
    "repetition_penalty": (lambda value: _is_number(value) and value > 0, "a number above 0"),
}
_HONOURED_VALUES: dict[str, list[object]] = {
    "tool_choice": ["auto", "none"],
    "parallel_tool_calls": [True, False],
    "response_format": [{"type": "text"}],
    "modalities": [["text"]],
    "frequency_penalty": [0],
    "presence_penalty": [0],
    "logit_bias": [{}],
    "stop": [[]],
}
# They are for a provider's or a caller's records, and change no reply.
_BOOKKEEPING = (
    *("user", "metadata", "service_tier", "prompt_cache_key", "safety_identifier"),
    *("logprobs", "top_logprobs"),
)


def check_fields(fields: Mapping[str, Any], temperature: float | None) -> None:
    """Raises ItemError for a field that would have no effect, though it has one on a server."""
    for name, value in fields.items():
        if name == "tools":
            _check_tools(value)
        elif name in _SAMPLING:
            is_valid, expected = _SAMPLING[name]
            if not is_valid(value):
                raise ItemError(f"{name} is {one_line(repr(value))}. Give {expected}.")
        elif name in _BOOKKEEPING or (name == "seed" and not temperature):
            continue
        elif value not in _HONOURED_VALUES.get(name, []):
            raise ItemError(
                f'The local backend cannot apply this request\'s "{one_line(name)}". '
                f"Remove it, or {SERVE_IT}."
            )


def tools_of(request: Request) -> list[dict[str, Any]]:
    """A plain question has none: its `extra_body` is its suite's, and meant for a server."""
    return request.tools if request.conversation else []


def sampling_of(request: Request) -> dict[str, Any]:
    """The arguments of `generate` that a request sets."""
    fields = request.extra_body if request.conversation else {}
    names = _SAMPLING if request.temperature else ["repetition_penalty"]
    given = {name: float(fields[name]) for name in names if name in fields}
    if "top_k" in given:
        given["top_k"] = max(0, int(given["top_k"]))  # vLLM writes "no limit" as -1.
    if request.temperature:
        given["temperature"] = float(request.temperature)
    return given


def _check_tools(tools: list[Mapping[str, Any]]) -> None:
    for number, tool in enumerate(tools, 1):
        function = tool.get("function")
        if not isinstance(function, Mapping) or not isinstance(function.get("name"), str):
            raise ItemError(
                f"A local model takes only functions as tools, and tool {number} is none. Write "
                'it as {"type": "function", "function": {"name": ..., "parameters": ...}}.'
            )


def _is_number(value: object) -> bool:
    return type(value) in (int, float)
