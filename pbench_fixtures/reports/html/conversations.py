"""An item's conversation as turns for conversations.js, with the middle of a long one folded."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import groupby

import msgspec

from pbench_fixtures.core.conversations import SYSTEM_ROLES, ShownMessage
from pbench_fixtures.core.results import Result
from pbench_fixtures.reports.html.calls import Call, shown_calls
from pbench_fixtures.reports.html.detail import Detail, clipped, passage, script_json

_ROLE = 40
_MOST_PARTS = 100


class ShownTurn(msgspec.Struct, omit_defaults=True, rename="camel"):
    role: str
    parts: list[str | int] = []
    parts_left_out: int = 0
    calls: list[Call] = []
    calls_left_out: int = 0


class Fold(msgspec.Struct, rename="camel"):
    """A stretch of turns that are out of view. Those that were left out came first."""

    left_out: int
    turns: list[ShownTurn]


class Conversations:
    """Keeps each system prompt once, because most suites give all their items the same."""

    def __init__(self) -> None:
        self.prompts: list[bytes] = []
        self.prompt_bytes = 0
        self._places: dict[ShownMessage, int] = {}

    def shown(self, result: Result, detail: Detail) -> list[ShownTurn | Fold | int]:
        """A number is a place in `prompts`."""
        messages = result.conversation
        if not messages:
            return []
        in_view = _in_view(messages)
        history = _history(messages, in_view, detail)
        shown: list[ShownTurn | Fold | int] = []
        for is_in_view, stretch in groupby(range(len(messages)), in_view.__contains__):
            places = list(stretch)
            if is_in_view:
                shown += [self._turn_or_prompt(messages[place], detail) for place in places]
            else:
                turns = [history[place] for place in places if place in history]
                shown.append(Fold(len(places) - len(turns), turns))
        return shown

    def _turn_or_prompt(self, message: ShownMessage, detail: Detail) -> ShownTurn | int:
        if message.role not in SYSTEM_ROLES:
            return _turn(message, detail)
        if message not in self._places:
            self._places[message] = len(self.prompts)
            self.prompts.append(script_json(_turn(message, detail)))
            self.prompt_bytes += len(self.prompts[-1]) + 2
        return self._places[message]


def _in_view(messages: Sequence[ShownMessage]) -> set[int]:
    """The system prompt, the user's task, the last picture and the last turns."""
    places = range(len(messages))
    asking = [place for place in places if messages[place].role == "user"]
    showing = [place for place in places if int in map(type, messages[place].parts)]
    # A tool's result means little without its call.
    ending = 3 if len(messages) > 1 and messages[-2].role == "tool" else 2
    return {0, *asking[:1], *showing[-1:], *places[-ending:]}


def _history(
    messages: Sequence[ShownMessage], in_view: set[int], detail: Detail
) -> dict[int, ShownTurn]:
    """The latest of the other turns that there is room for, by place."""
    kept, room = {}, detail.history
    for place in reversed(range(len(messages))):
        if room <= 0:
            break
        if place not in in_view:
            kept[place] = _turn(messages[place], detail)
            room -= len(script_json(kept[place]))
    return kept


def _turn(message: ShownMessage, detail: Detail) -> ShownTurn:
    parts = message.parts[-_MOST_PARTS:]
    is_long = sum(len(part) for part in parts if isinstance(part, str)) > detail.reply
    texts = sum(isinstance(part, str) for part in parts)
    limit = max(detail.line, detail.reply // texts) if is_long else detail.reply
    calls = shown_calls(message.tool_calls, None, detail)
    return ShownTurn(
        role=clipped(message.role, _ROLE),
        parts=[passage(part, limit) if isinstance(part, str) else part for part in parts],
        parts_left_out=len(message.parts) - len(parts),
        calls=calls,
        calls_left_out=len(message.tool_calls) - len(calls),
    )
