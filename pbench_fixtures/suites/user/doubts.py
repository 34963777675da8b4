"""Cells that are allowed, and yet are more often an accident. Each gets a note in the report."""

from __future__ import annotations

import re
from collections import defaultdict

from pbench_fixtures.core.items import Item
from pbench_fixtures.core.text import count
from pbench_fixtures.suites.user.columns import MEDIA, QUESTION, spelling
from pbench_fixtures.suites.user.conversations import has_messages
from pbench_fixtures.suites.user.rows import DEFAULT_CATEGORY, DEFAULT_QUESTION, RowReader
from pbench_fixtures.tables.records import Problems
from pbench_fixtures.tables.values import Cell

_WHEN_EMPTY = {
    ("id",): "has no id, unlike other rows, so it gets a hash as its id",
    ("category",): f'has no category, unlike other rows, so it counts under "{DEFAULT_CATEGORY}"',
    QUESTION: f'has no question, unlike others of its category, so it asks "{DEFAULT_QUESTION}"',
    MEDIA: "has no image or video, so the model gets only the question",
    ("answer",): "has no answer, unlike others of its category, so only its rubrics are checked",
}
_WHOLE_SUITE = (("id",), ("category",))
_SPREADSHEET_ERROR = re.compile(r"#(N/A|(DIV/0|NULL|NUM|REF|SPILL|VALUE)!|NAME\?)")


class Doubts:
    """An empty cell is in doubt where rows of the same kind fill it."""

    def __init__(self) -> None:
        self._filled: set[tuple[tuple[str, ...], str]] = set()
        self._empty: defaultdict[tuple[tuple[str, ...], str], list[tuple[str, str]]]
        self._empty = defaultdict(list)
        self._has_media_column = False
        self._with_history = 0
        self._notes = Problems("")

    def see(self, row: RowReader, item: Item) -> None:
        category = spelling(item.category)
        if not row.is_conversation and has_messages(row.given):
            self._notes.add_at(
                *row.where, "has a question and a reference, so its messages are not sent"
            )
        if item.conversation and any(m["role"] == "assistant" for m in item.conversation.messages):
            self._with_history += 1
        for names in [("category",)] if row.is_conversation else _WHEN_EMPTY:
            peers = names, "" if names in _WHOLE_SUITE else category
            if row.given.keys().isdisjoint(names):
                self._empty[peers].append(row.where)
            else:
                self._filled.add(peers)
        self._has_media_column |= not row.record.fields.keys().isdisjoint(MEDIA)
        answer = row.given.get("answer")
        if isinstance(answer, Cell) and _SPREADSHEET_ERROR.fullmatch(answer.strip()):
            doubt = f'has the answer "{answer.strip()}", which is how a spreadsheet shows an error'
            self._notes.add_at(*row.where, doubt)

    def notes(self) -> list[str]:
        lost_media = self._has_media_column and all(names != MEDIA for names, _ in self._filled)
        for (names, category), rows in self._empty.items():
            if (names, category) in self._filled or (names == MEDIA and lost_media):
                for file, place in rows:
                    self._notes.add_at(file, place, _WHEN_EMPTY[names])
        history = (
            f"In {count(self._with_history, 'conversation')}, the assistant's earlier turns are "
            "sent and not tested. To test one, add a row that ends with it."
        )
        return self._notes.lines() + [history] * bool(self._with_history)
