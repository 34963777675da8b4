"""One run's replies to an item, for replies.js to set beside the other run's."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import msgspec

from pbench_fixtures.core.results import Check, Result
from pbench_fixtures.core.tool_calls import ToolCall
from pbench_fixtures.reports.html.calls import Call, shown_calls
from pbench_fixtures.reports.html.detail import Detail, passage


class Said(NamedTuple):
    text: str
    calls: tuple[ToolCall, ...]


class ShownReply(msgspec.Struct, omit_defaults=True, rename="camel"):
    text: str = ""
    calls: list[Call] = []
    calls_left_out: int = 0
    differs: bool = False


class Side(msgspec.Struct, omit_defaults=True, rename="camel"):
    score: float | None = None
    replies: list[ShownReply] = []
    """Only a Python test has more than one."""
    replies_left_out: int = 0
    asked: int = 0
    """How many repeats there are."""
    repeats: list[Side] = []
    troubles: list[str] = []
    """Of one repeat."""


def side(result: Result, other: Result | None, detail: Detail) -> Side:
    """Each reply is compared with the one in the same place that `other` shows."""
    replies, others = replies_of(result), replies_of(other)
    kept = replies[: detail.checks]
    shorter = detail.shorter
    return Side(
        score=result.score,
        replies=[
            shown_reply(said, _at(others, place), shorter if place else detail)
            for place, said in enumerate(kept)
        ],
        replies_left_out=len(replies) - len(kept),
        asked=len(result.repeats),
        repeats=[
            msgspec.structs.replace(side(each, other, shorter), troubles=_badges(each))
            for each in result.repeats[: detail.checks]
        ],
    )


def troubles(result: Result) -> list[str]:
    """Which of "undecided", "truncated" and "refused" hold for any reply of any repeat."""
    found: set[str] = set()
    for each in result.each_repeat:
        if not all(check.verdict.decided for check in each.checks):
            found.add("undecided")
        found.update(reply.finish for reply in (each.reply, *each.later) if reply)
    return [name for name in ("undecided", "truncated", "refused") if name in found]


def _badges(repeat: Result) -> list[str]:
    """A repeat without a score was not hurt by being cut off."""
    return [name for name in troubles(repeat) if name != "truncated" or repeat.score is not None]


def shown_reply(said: Said, other: Said | None, detail: Detail) -> ShownReply:
    calls = shown_calls(said.calls, other.calls if other else None, detail) if said.calls else []
    return ShownReply(
        text=passage(said.text, detail.reply),
        calls=calls,
        calls_left_out=len(said.calls) - len(calls),
        differs=other not in (None, said),
    )


def replies_of(result: Result | None) -> list[Said]:
    if result is None or result.reply is None:
        return []
    later = [Said(turn.text, turn.tool_calls) for turn in result.later]
    return [Said(result.reply.text, result.reply.tool_calls), *later]


def judged_by(check: Check, result: Result) -> Said | None:
    if check.text is None:
        return _at(replies_of(result), 0)
    return Said(check.text, check.tool_calls)


def _at(replies: Sequence[Said], place: int) -> Said | None:
    return replies[place] if place < len(replies) else None
