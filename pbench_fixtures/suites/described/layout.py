"""Which columns of a source give which field of a suite."""

from __future__ import annotations

import difflib
import itertools
import re
import string
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress

from pbench_fixtures.core.errors import UsageError
from pbench_fixtures.core.text import one_line
from pbench_fixtures.suites.described.description import FIELDS, SLICES, Column, Description
from pbench_fixtures.suites.user.columns import KNOWN, QUESTION, misnamed
from pbench_fixtures.suites.user.conversations import is_conversation
from pbench_fixtures.tables.cells import quoted
from pbench_fixtures.tables.records import Record, field_name
from pbench_fixtures.tables.values import Malformed, Value, parse_json

ROW_NUMBER = "row_number"
# Not the braces of \boxed{answer}.
PLACEHOLDER = re.compile(r"(?<![A-Za-z])\{(\w[\w.-]*)\}")

_REFERENCES = ("answer", "must_right", "easy_wrong")
_FIELD = {"prompt": "question", "problem": "question", "file_name": "image"}

Layout = dict[str, tuple[Column, ...]]


def layout_of(description: Description, present: Collection[str]) -> Layout:
    """The description's columns and, for the other fields, those that have the field's name."""
    chosen = description.columns
    taken = {
        field_name(column.typed)
        for name, columns in chosen.items()
        for column in columns
        if name != SLICES and not column.pattern
    }
    free = [name for name in present if name not in taken]
    found = {name: [name] for name in FIELDS if name in free and name not in (SLICES, "messages")}
    found["question"] = [name for name in QUESTION if name in free]
    if "file_name" in free and not {"image", "video"} & {*found, *chosen}:
        found["file_name"] = ["file_name"]
    if "index" in present:
        found = _as_vlmevalkit(free, found)
    layout = {name: tuple(map(Column, names)) for name, names in found.items() if names}
    layout |= chosen
    used = {field_name(column.typed) for columns in layout.values() for column in columns}
    rest = [name for name in present if name not in (*used, *KNOWN, ROW_NUMBER)]
    return {SLICES: tuple(map(Column, rest))} | layout


def _as_vlmevalkit(free: list[str], found: dict[str, list[str]]) -> dict[str, list[str]]:
    letters = list(itertools.takewhile(free.__contains__, string.ascii_lowercase))
    usual = {"id": ["index"], "choices": letters if len(letters) > 1 else []}
    if "image_path" in free and "file_name" not in found:
        usual["image"] = ["image_path"]
    if "hint" in free and found["question"] == ["question"]:
        found = found | {"question": ["hint", "question"]}
    return usual | found


def value_of(column: Column, fields: Mapping[str, Value]) -> Value:
    """Raises KeyError if the row has no such column. A full stop leads into an object."""
    name = field_name(column.typed)
    value: Value = dict(fields)
    for key in [name] if name in fields else name.split("."):
        if isinstance(value, str):
            with suppress(Malformed, IndexError):
                value = parse_json(value)[0]
        if value is None:
            return None
        if not isinstance(value, dict):
            raise KeyError(name)
        value = value[key] if key in value else {field_name(k): value[k] for k in value}[key]
    if column.pattern and isinstance(value, str):
        found = column.pattern.search(value)
        return found[1] if found else None
    return value


class ColumnCheck:
    """Stops with the source's columns if the description does not fit them."""

    def __init__(self, description: Description) -> None:
        self._description = description
        self._typed: dict[str, str] = {}
        self._unseen = dict(self._named())
        self._has_conversations = False

    def see(self, record: Record, layout: Layout) -> None:
        is_new = not record.fields.keys() <= {*self._typed, ROW_NUMBER}
        self._typed |= {field_name(typed): typed for typed in record.columns if is_new}
        for column in list(self._unseen):
            with suppress(KeyError):
                value_of(column, record.fields)
                del self._unseen[column]
        self._has_conversations |= "messages" in self._description.columns or is_conversation(
            record.fields
        )
        if not self._unseen and not self._has_conversations:
            self._check_unused(record, layout)

    def finish(self, label: str) -> None:
        """After a table's first row, or after the last where each row has its own columns."""
        if not self._typed:
            return
        for column, key in self._unseen.items():
            self._stop(f"{key} names {quoted(column.typed)}, which is not a column of {label}")
        if self._has_conversations:
            return  # They hold their own question and answer.
        layout = layout_of(self._description, self._typed)
        references = [column for name in _REFERENCES for column in layout.get(name, ())]
        answer_file = self._description.answer_file
        if not references and not answer_file:
            self._stop('no column is the answer. Name it under "columns", as in {answer: label}')
        prompt = self._description.prompt
        placed = set(map(field_name, PLACEHOLDER.findall(prompt)))
        for name in sorted(placed):
            if name in (field_name(column.typed) for column in references):
                self._stop(f'"{{{name}}}" would put the answer into the prompt. Reword it')
            known = [*self._typed, "question"]
            if name.partition(".")[0] not in known and difflib.get_close_matches(
                name, known, 1, 0.8
            ):
                self._stop(f'the prompt has "{{{name}}}", which is not a column. Correct it')
        own = {field_name(column.typed) for column in layout.get("question", ())}
        if own and prompt and not placed & {"question", *own}:
            self._stop('the prompt leaves out the question. Put "{question}" in it')
        if not own and (
            "question" in placed or (not prompt and (layout.get("answer") or answer_file))
        ):
            self._stop('no column is the question. Name it under "columns", or give a "prompt"')

    def _named(self) -> Iterator[tuple[Column, str]]:
        for name, columns in self._description.columns.items():
            yield from ((column, f"columns.{name}") for column in columns)
        for override in self._description.overrides:
            yield from ((Column(typed), "overrides") for typed in override.where)

    def _check_unused(self, record: Record, layout: Layout) -> None:
        chosen, fields = self._description.columns, record.fields
        asking = [column.typed for column in layout.get("question", ())]
        if "question" not in chosen and (
            len({str(fields[name]) for name in asking if name in QUESTION and fields[name]}) > 1
        ):
            self._stop('several columns may be the question. Choose one under "columns"')
        if SLICES in chosen:
            return
        unused = {column.typed: fields[column.typed] for column in layout[SLICES]}
        for name, meant, _ in misnamed(dict.fromkeys(layout.keys() - {SLICES}) | unused):
            if (meant := _FIELD.get(meant, meant)) not in chosen:
                column = self._typed[name]
                self._stop(
                    f'{quoted(column)} looks like the field "{meant}". Under "columns", write '
                    f'"{meant}: {one_line(column)}", or give "{meant}" another column or null'
                )

    def _stop(self, cause: str) -> None:
        columns = one_line(", ".join(self._typed.values()), 1000)
        raise UsageError(f"{self._description.path}: {cause}. The columns are: {columns}.")
