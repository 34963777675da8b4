"""The lines of a baseline file below its header. An item's is a `Result`, stored."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import fields
from typing import Annotated, Any

import msgspec

from pbench_fixtures.core.logprobs import Token, opening
from pbench_fixtures.core.requests import Coordinates, Finish, Reply
from pbench_fixtures.core.results import Check, Distance, Result, Turn, Verdict
from pbench_fixtures.core.tool_calls import ToolCall


class Score(msgspec.Struct):
    """The line of a category, or of the whole suite."""

    category: str
    n: int
    score: float
    low: float
    high: float


class Call(msgspec.Struct):
    """A tool call without its id, which would change at each recording."""

    name: str
    arguments: dict[str, Any] | str


class LaterReply(msgspec.Struct, omit_defaults=True):
    asked: str
    text: str
    finish: Finish
    coordinates: Coordinates | None = None
    tool_calls: list[Call] = []


class Entry(msgspec.Struct, omit_defaults=True):
    """A field with the name of a field of `Result` or `Reply` is copied from it, and back."""

    id: str
    category: str
    score: Annotated[float, msgspec.Meta(ge=0, le=1)] | None
    """None for a request without references."""
    must_right: list[bool]
    easy_wrong: list[bool]
    reply: str
    fingerprint: str
    group: str
    finish: Finish = "stop"
    critical: bool = False
    texts: dict[int, str] = {}
    """What a check judged instead of the reply, by its place among all the item's checks."""
    asked: str = ""
    later: list[LaterReply] = []
    rubrics: list[str] = []
    verdicts: dict[int, str] = {}
    """The keys of the LLM judge's verdicts, by place."""
    recorded: float | None = None
    coordinates: Coordinates | None = None
    unread: list[int] = []
    """The places of the checks that the judge could not decide."""
    slices: dict[str, tuple[str, ...]] = {}
    values: dict[int, float] = {}
    """The values between 0 and 1 that checks gave, by place."""
    input_tokens: int | None = None
    output_tokens: int | None = None
    seconds: float | None = None
    repeats: list[Entry] = []
    stored: float | None = None
    unchecked: int = 0
    application: bool = False
    from_elsewhere: bool = False
    measured: str | None = None
    tool_calls: list[Call] = []
    calls: dict[int, list[Call]] = {}
    """The calls that came with each of `texts`."""
    noise: Distance | None = None
    logprobs: tuple[Token, ...] = ()


_CONVERTED = {"reply", "must_right", "easy_wrong", "slices", "repeats", "later", "tool_calls"}
_COPIED = set(Entry.__struct_fields__) - _CONVERTED
_OF_RESULT = [field.name for field in fields(Result) if field.name in _COPIED]
_OF_REPLY = [field.name for field in fields(Reply) if field.name in _COPIED]


def entry_of(result: Result, slices: Sequence[str], *, timed: bool) -> Entry:
    """`slices` names those to keep. Without `timed`, the reply's seconds are left out."""
    reply, checks = result.reply or Reply(""), result.checks
    verdicts = list(enumerate(check.verdict for check in checks))
    copied = {name: getattr(result, name) for name in _OF_RESULT}
    copied |= {name: getattr(reply, name) for name in _OF_REPLY}
    if not timed:
        del copied["seconds"]
    copied["logprobs"] = opening(reply.logprobs)
    if not reply.logprobs or result.repeats:
        del copied["logprobs"]
    if reply.finish == "stop":
        del copied["finish"]  # msgspec omits a default only if it is the very same object.
    return Entry(
        reply=reply.text,
        must_right=[check.verdict.passed for check in result.must_right],
        easy_wrong=[check.verdict.passed for check in result.easy_wrong],
        texts={place: check.text for place, check in enumerate(checks) if check.text is not None},
        rubrics=list(filter(None, (check.key for check in checks))),
        verdicts={place: verdict.key for place, verdict in verdicts if verdict.key},
        values={place: verdict.credit for place, verdict in verdicts if 0 < verdict.credit < 1},
        unread=[place for place, verdict in verdicts if not verdict.decided],
        slices={name: result.slices[name] for name in slices if name in result.slices},
        repeats=[entry_of(each, (), timed=timed) for each in result.repeats],
        tool_calls=_stored(reply.tool_calls),
        calls={
            at: _stored(check.tool_calls) for at, check in enumerate(checks) if check.tool_calls
        },
        later=[
            LaterReply(
                turn.asked, turn.text, turn.finish, turn.coordinates, _stored(turn.tool_calls)
            )
            for turn in result.later
        ],
        **copied,
    )


def result_of(suite: str, entry: Entry) -> Result:
    rubrics = dict(enumerate(entry.rubrics))
    checks = tuple(
        Check(
            Verdict(
                passed,
                decided=place not in entry.unread,
                value=entry.values.get(place),
                key=entry.verdicts.get(place, ""),
            ),
            text=entry.texts.get(place),
            rubric_key=rubrics.get(place, ""),
            tool_calls=_loaded(entry.calls.get(place, ())),
        )
        for place, passed in enumerate(entry.must_right + entry.easy_wrong)
    )
    return Result(
        suite=suite,
        reply=Reply(
            entry.reply,
            tool_calls=_loaded(entry.tool_calls),
            **{name: getattr(entry, name) for name in _OF_REPLY},
        ),
        must_right=checks[: len(entry.must_right)],
        easy_wrong=checks[len(entry.must_right) :],
        slices=entry.slices,
        later=tuple(
            Turn(turn.asked, turn.text, turn.finish, turn.coordinates, _loaded(turn.tool_calls))
            for turn in entry.later
        ),
        repeats=tuple(result_of(suite, each) for each in entry.repeats),
        **{name: getattr(entry, name) for name in _OF_RESULT},
    )


def _stored(calls: Sequence[ToolCall]) -> list[Call]:
    return [Call(call.name, call.arguments) for call in calls]


def _loaded(calls: Sequence[Call]) -> tuple[ToolCall, ...]:
    return tuple(ToolCall(call.name, call.arguments) for call in calls)
