"""Tool calls for replies.js, marked where they differ from those of the other run."""

from __future__ import annotations

import json
import operator
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

import msgspec

from pbench_fixtures.core.tool_calls import ToolCall
from pbench_fixtures.reports.html.detail import NAME, Detail, clipped, passage

_Path: TypeAlias = tuple[str, ...]


class Argument(NamedTuple):
    name: str
    value: str | None
    """None if only the other run's call has it."""
    differs: bool


class Call(msgspec.Struct, omit_defaults=True, rename="camel"):
    name: str
    differs: bool = False
    """The other run has no call of this tool to set beside it."""
    arguments: list[Argument] = []
    left_out: int = 0
    unparsed: str | None = None


def shown_calls(
    calls: Sequence[ToolCall], others: Sequence[ToolCall] | None, detail: Detail
) -> list[Call]:
    """The first of `calls`. Nothing is marked if `others` is None."""
    kept = calls[: detail.calls]
    partners = kept if others is None else _partners(kept, others)
    return [_call(call, partner, detail) for call, partner in zip(kept, partners, strict=True)]


def _partners(calls: Sequence[ToolCall], others: Sequence[ToolCall]) -> list[ToolCall | None]:
    """For each call, an equal one in any place, or else the next of the same tool."""
    unused = dict(enumerate(others))
    found: dict[int, ToolCall] = {}
    alike: Callable[[ToolCall, ToolCall], bool]
    for alike in (operator.eq, lambda one, other: one.name == other.name):
        for place, call in enumerate(calls):
            at = next((at for at, other in unused.items() if alike(call, other)), None)
            if at is not None and place not in found:
                found[place] = unused.pop(at)
    return [found.get(place) for place in range(len(calls))]


def _call(call: ToolCall, partner: ToolCall | None, detail: Detail) -> Call:
    shown = Call(clipped(call.name, NAME), differs=partner is None)
    if isinstance(call.arguments, str):
        shown.unparsed = passage(call.arguments, detail.reply)
        return shown
    own = other = dict(_flattened(call.arguments))
    if partner and partner is not call and isinstance(partner.arguments, dict):
        other = dict(_flattened(partner.arguments))
    # In one order on both sides, so that the rows line up.
    paths = list(own) if list(own) == list(other) else sorted(own | other)
    differing = {path for path in paths if own.get(path) != other.get(path)}
    kept = set(sorted(paths, key=lambda path: path not in differing)[: detail.arguments])
    limit = max(detail.line, detail.reply // max(1, len(kept)))
    for path in filter(kept.__contains__, paths):
        value = passage(own[path], limit) if path in own else None
        shown.arguments.append(Argument(clipped(".".join(path), NAME), value, path in differing))
    shown.left_out = len(paths) - len(kept)
    return shown


def _flattened(arguments: Mapping[str, Any], within: _Path = ()) -> Iterator[tuple[_Path, str]]:
    """Each value as text, by its path through nested objects. Quotes tell "5" from 5."""
    for name, value in arguments.items():
        path = (*within, name)
        if isinstance(value, dict) and value:
            yield from _flattened(value, path)
        elif isinstance(value, str):
            yield path, f'"{value}"'
        else:
            yield path, json.dumps(value, ensure_ascii=False, sort_keys=True)
