"""What every harness's log is read into, before its score and category columns are chosen."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from pbench_fixtures.core.requests import Reply
from pbench_fixtures.tables.cells import as_label, as_text, listed
from pbench_fixtures.tables.records import field_name
from pbench_fixtures.tables.values import Value, to_json

SCORES = ("score", "hit", "correct", "is_correct", "true_false")
"""What harnesses call an item's score, in a table or inside a metric's object."""
INVERTED = "1 minus "
"""Stands before the name of a score in which lower is better."""


@dataclass(frozen=True)
class LogOptions:
    """What the user said about the logs' fields."""

    score: str | None = None
    category: str | None = None
    higher_is_better: tuple[str, ...] = ()
    lower_is_better: tuple[str, ...] = ()
    folders: tuple[Path, ...] = field(default=(), compare=False)
    """Those of all the logs in the comparison. One harness's results file speaks for both sides."""


@dataclass(frozen=True)
class LogRow:
    place: str
    id: str
    fields: Mapping[str, str]
    """Every value that `--score` or `--category` could name."""
    question: str = ""
    reference: str = ""
    reply: Reply | None = None
    error: str | None = None
    epoch: int = 1
    note: str = ""
    """How the harness came to its score."""

    def value(self, names: Sequence[str]) -> str:
        """That of the first of these fields that has one."""
        return next(filter(None, map(self.fields.get, names)), "")


@dataclass(frozen=True)
class Log:
    path: Path
    harness: str
    rows: Sequence[LogRow]
    metrics: Sequence[str]
    """The fields that the harness marks as scores."""
    task: str = ""
    model: str = ""
    notes: tuple[str, ...] = ()
    merits: Sequence[str] = ()
    """The fields in which the harness's format shows that higher is better."""
    aliases: Mapping[str, str] = field(default_factory=dict)
    """The field that `--score` means by another name."""
    part: str = ""
    """Which of its file's runs it is, where a file can hold several."""


def flattened(fields: Mapping[str, Value], prefix: str = "") -> dict[str, str]:
    """One line of text for each value. A field of an object is named `object.field`."""
    found: dict[str, str] = {}
    for name, value in fields.items():
        if isinstance(value, dict):
            found |= flattened(value, f"{prefix}{field_name(name)}.")
        elif not isinstance(value, bytes):
            label = as_label(value, name) if isinstance(value, str) else text(value)
            found[prefix + field_name(name)] = label
    return found


def text(value: Value) -> str:
    while isinstance(value, list) and len(value) == 1:
        value = value[0]
    return as_text(value, "") if value is None or isinstance(value, str) else to_json(value)


def texts(cell: str) -> list[str]:
    """The entries of a cell that holds a list, as JSON or as Python prints it, or else the cell."""
    with suppress(ValueError):
        if cell.startswith("[") and isinstance(entries := listed(cell, ""), list):
            return list(filter(None, map(text, entries)))
    return [cell] if cell else []


def item_id(value: Value) -> str:
    """pandas writes the ids of a column with a gap as 7.0."""
    return re.sub(r"^(\d+)\.0$", r"\1", text(value))


def first(fields: Mapping[str, Value], names: Sequence[str]) -> str:
    return next(filter(None, (text(fields.get(name)) for name in names)), "")


def amount(value: Value) -> float | None:
    """Tokens and seconds are only shown, so one that cannot be read is left out."""
    return float(text(value)) if re.fullmatch(r"[0-9]{1,9}(\.[0-9]+)?", text(value)) else None


def tokens(value: Value) -> int | None:
    return None if (number := amount(value)) is None else round(number)
