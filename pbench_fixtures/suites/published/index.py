"""The rows of a sample without their images, found in one pass and remembered."""

from __future__ import annotations

from codecs import BOM_UTF8
from collections.abc import Generator, Mapping
from contextlib import closing, suppress
from pathlib import Path
from typing import Any, BinaryIO

import msgspec

from pbench_fixtures.core.errors import UsageError
from pbench_fixtures.core.text import one_line
from pbench_fixtures.suites.published.benchmark import Benchmark, Quota
from pbench_fixtures.suites.published.images import Reference, parse_row
from pbench_fixtures.suites.published.lines import Lines


class IndexedRow(msgspec.Struct, array_like=True):
    position: int
    """Among all rows of the source, from 1."""
    file: int
    """Which of the source's files has it, from 0."""
    fields: dict[str, Any]
    images: list[Reference]


class Index(msgspec.Struct, tag="index-2"):
    """The first `limit` rows of each category. It serves any smaller sample too.

    A new tag makes every saved one stale.
    """

    version: str
    """Of the source."""
    limit: int | None
    rows: list[IndexedRow]
    scanned: int
    """How many rows of the source were read."""
    copied: int
    """The size of the copy that holds the images, or 0 if they are read from the source."""


def saved_index(path: Path, version: str, limit: int | None) -> Index | None:
    """The index in `path`, if it is of this version of the source and holds this sample."""
    with suppress(OSError, ValueError):
        index = msgspec.json.decode(path.read_bytes(), type=Index)
        enough = index.limit is None or (limit is not None and limit <= index.limit)
        if enough and index.version == version:
            return index
    return None


def build_index(
    benchmark: Benchmark,
    files: Mapping[str, Lines],
    version: str,
    limit: int | None,
    copy: BinaryIO | None = None,
) -> Index:
    """Reads no further than the sample's last row. With `copy`, its rows are written there."""
    quota = Quota(benchmark, limit)
    places: dict[str, str] = {}
    rows = []
    with closing(_filled_lines(files)) as lines:
        for file, place, offset, line in lines:
            try:
                fields, images = parse_row(line, copy.tell() if copy else offset)
            except ValueError as error:
                raise UsageError(
                    f"{place}: not a JSON object ({error}). If this is a download that was "
                    "cut short, or a Git LFS pointer, download the file again."
                ) from None
            try:
                item = benchmark.to_item(fields)
            except ValueError as error:
                raise UsageError(
                    f"{place}: not a row of {benchmark.name} ({one_line(str(error), 200)}). "
                    "Use an unchanged copy, or pass a suite of your own as --pb-suite=FILE."
                ) from None
            if item.id in places:
                raise UsageError(
                    f'{place}: the id "{one_line(item.id)}" is also that of {places[item.id]}. '
                    "Remove one of the two."
                )
            places[item.id] = place
            if quota.admit(item):
                rows.append(IndexedRow(len(places), file, fields, images))
                if copy:
                    copy.write(line if line.endswith(b"\n") else line + b"\n")
            if quota.full:
                break
    if not rows:
        raise UsageError(f"{next(iter(files))} holds no rows. Download it again.")
    return Index(version, limit, rows, scanned=len(places), copied=copy.tell() if copy else 0)


def _filled_lines(files: Mapping[str, Lines]) -> Generator[tuple[int, str, int, bytes], None, None]:
    """Each line that is not blank, after its file's number, its place in words and its offset."""
    for file, (name, lines) in enumerate(files.items()):
        end = 0
        with closing(lines):
            for number, line in enumerate(lines, 1):
                end += len(line)
                text = line.removeprefix(BOM_UTF8) if number == 1 else line
                if text and not text.isspace():
                    yield file, f"{name}, row {number}", end - len(text), text
