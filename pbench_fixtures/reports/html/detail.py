"""How much of an item the page keeps, and how that is written into it."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import msgspec

from pbench_fixtures.core.text import printable


@dataclass(frozen=True)
class Detail:
    reply: int
    """Characters of a reply, a question or a turn."""
    line: int
    """Characters of a rubric, a reason, an option, a slice or an argument."""
    checks: int
    """Also the most repeats and later replies."""
    calls: int
    arguments: int
    """Of each call."""
    history: int
    """Bytes of all the folded turns of a conversation."""

    @cached_property
    def shorter(self) -> Detail:
        """For what an item can have many of: repeats, later replies and checked texts."""
        return replace(self, reply=self.line)


FULL = Detail(reply=6_000, line=600, checks=100, calls=20, arguments=40, history=40_000)
BRIEF = Detail(reply=240, line=100, checks=3, calls=3, arguments=6, history=0)
NAME = 200


def clipped(text: str, limit: int) -> str:
    return printable(text if len(text) <= limit else f"{text[:limit]} […]")


def passage(text: str, limit: int) -> str:
    """Both ends of a long text, because an answer comes last."""
    if len(text) > limit + 60:
        cut = f"\n[… {len(text) - limit:,} characters left out; see results.jsonl …]\n"
        text = text[: limit // 2] + cut + text[-limit // 2 :]
    return printable(text.replace("\r\n", "\n"))


def script_json(value: object) -> bytes:
    """JSON that is safe inside a script element."""
    return msgspec.json.encode(value).replace(b"<", rb"\u003c")
