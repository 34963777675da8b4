"""A benchmark's rows, checked in one pass that goes no further than its sample."""

from __future__ import annotations

from codecs import BOM_UTF8
from collections import Counter
from collections.abc import Generator, Iterator, Mapping
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

from tqdm import tqdm

from pbench_fixtures.core.errors import UsageError
from pbench_fixtures.core.items import Item
from pbench_fixtures.core.text import one_line
from pbench_fixtures.suites.published.benchmark import Benchmark
from pbench_fixtures.suites.published.images import Content, Line, parse_row

# Python finds the end of a line much faster if the whole line is in its buffer.
_BUFFER = 8 << 20

Lines: TypeAlias = Generator[bytes, None, None]


class ScannedRow(NamedTuple):
    line: Line
    fields: dict[str, Any]
    images: list[Content]
    item: Item
    """Without its media."""
    sampled: bool


def file_lines(path: Path) -> Lines:
    """A file's own iterator takes twice as long on lines of this length."""
    begun: list[memoryview] = []
    with path.open("rb") as file:
        while block := file.read(_BUFFER):
            start, view = 0, memoryview(block)
            while end := block.find(b"\n", start) + 1:
                yield b"".join([*begun, view[start:end]])
                begun, start = [], end
            begun.append(view[start:])
    if last := b"".join(begun):
        yield last


def scan(
    benchmark: Benchmark, files: Mapping[Path, Lines], limit: int | None
) -> Iterator[ScannedRow]:
    """Every row until each category has `limit` of them, which are the sample. None means all."""
    counts = Counter(dict.fromkeys(benchmark.categories, 0))
    places: dict[str, str] = {}
    with closing(_filled_lines(files)) as lines:
        progress = tqdm(lines, benchmark.name, benchmark.rows, unit=" rows", delay=1, mininterval=1)
        for place, line in progress:
            try:
                fields, images = parse_row(line.text)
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
            counts[item.category] += 1
            sampled = limit is None or counts[item.category] <= limit
            yield ScannedRow(line, fields, images, item, sampled)
            if limit is not None and min(counts.values()) >= limit:
                return
    if not places:
        raise UsageError(f"{next(iter(files))} holds no rows. Download it again.")


def _filled_lines(files: Mapping[Path, Lines]) -> Generator[tuple[str, Line], None, None]:
    """Each line that is not blank, after its place in words."""
    for file, lines in files.items():
        end = 0
        with closing(lines):
            for number, line in enumerate(lines, 1):
                end += len(line)
                text = line.removeprefix(BOM_UTF8) if number == 1 else line
                if text and not text.isspace():
                    yield f"{file}, row {number}", Line(file, end - len(text), text)
