"""decisions.jsonl: every decision of the review page, one a line, only ever appended to."""

from __future__ import annotations

import functools
import os
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal, TypeAlias

import msgspec

from pbench_fixtures.authoring.entries import Entry, read_entry, written
from pbench_fixtures.core.errors import UsageError

FORMAT = 1

Action: TypeAlias = Literal["accept", "reject", "reopen", "undo", "restore", "dismiss"]


@dataclass(frozen=True)
class Record:
    action: Action
    before: Entry | None
    """None if the draft did not have the entry."""
    after: Entry
    """For "dismiss", the version that was declined."""


class _Versioned(msgspec.Struct):
    """Each line has the format, so that two logs can be joined, as in a merge of two branches."""

    format: int


class _Line(_Versioned):
    at: str
    action: Action
    before: dict[str, Any] | None
    after: dict[str, Any]


class _NewerFormat(Exception):
    pass


class DecisionLog:
    def __init__(self, folder: Path) -> None:
        self.path = folder / "decisions.jsonl"

    def contents(self) -> bytes:
        return self.path.read_bytes() if self.path.exists() else b""

    def read(self) -> tuple[list[Record], list[str]]:
        """The records, oldest first, and a warning for each line that cannot be read."""
        records, warnings = [], []
        for number, line in enumerate(
            self.contents().removeprefix(b"\xef\xbb\xbf").splitlines(), 1
        ):
            place = f"{self.path}, line {number}"
            try:
                if line.strip():
                    records.append(_parse(line))
            except _NewerFormat as error:
                raise UsageError(
                    f"{place}: the log has format {error}, and this pbench reads format {FORMAT}. "
                    "Upgrade pbench."
                ) from None
            except (ValueError, msgspec.DecodeError):
                warnings.append(f"{place} is cut off or damaged, and is skipped. Delete the line.")
        return records, warnings

    def append(self, records: Iterable[Record]) -> None:
        """Returns once the records are on disk. The caller holds the draft's lock."""
        now = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
        lines = []
        for record in records:
            before = written(record.before) if record.before else None
            lines.append(_Line(FORMAT, now, record.action, before, written(record.after)))
        with self.path.open("a+b") as file:
            file.seek(max(0, file.tell() - 1))
            # A kill may have cut the last line off, and that must not spoil the next one.
            start = b"" if file.read(1) in (b"", b"\n") else b"\n"
            file.write(start + msgspec.json.Encoder().encode_lines(lines))
            file.flush()
            os.fsync(file.fileno())


@functools.cache
def _parse(line: bytes) -> Record:
    """The whole log is read for each decision, so only new lines are parsed."""
    version = msgspec.json.decode(line, type=_Versioned).format
    if version > FORMAT:
        raise _NewerFormat(version)
    found = msgspec.json.decode(line, type=_Line)
    before = None if found.before is None else read_entry(found.before)
    return Record(found.action, before, read_entry(found.after))
