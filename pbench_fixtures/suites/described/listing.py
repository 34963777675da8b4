"""The rows of a source that is not a table, and what its description need not say."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from pbench_fixtures.suites.described.description import Description
from pbench_fixtures.tables.records import Record
from pbench_fixtures.tables.values import Value


class Listing(NamedTuple):
    path: Path
    """The file or folder that messages name."""
    images: Path
    """Where the rows' paths start."""
    records: Callable[[], Iterable[Record]]
    description: Description
    """The user's, with the defaults of this kind of source."""
    notes: tuple[str, ...] = ()
    sizes: Mapping[Path, tuple[int, int]] = {}
    """The width and height that the boxes were drawn at, by the image's resolved path."""


def as_record(place: str, **fields: Value) -> Record:
    given: dict[str, Value] = {name: value for name, value in fields.items() if value is not None}
    return Record(place, given, tuple(given))


def default_question(description: Description, question: str) -> str | None:
    """`question`, unless the description's prompt takes its place."""
    return question if not description.prompt or "{question}" in description.prompt else None


def with_labels(description: Description, labels: Sequence[str]) -> Description:
    """Fills in {labels} or {classes} in the prompt."""
    named = ", ".join(labels)
    prompt = description.prompt.replace("{labels}", named).replace("{classes}", named)
    return replace(description, prompt=prompt)
