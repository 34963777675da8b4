"""Any source of a benchmark's rows as lines of JSON, with a progress bar if there is a wait."""

from __future__ import annotations

from collections.abc import Generator
from contextlib import closing
from pathlib import Path
from typing import Any, BinaryIO, TypeAlias

import msgspec
from tqdm import tqdm

BUFFER = 1 << 20

Lines: TypeAlias = Generator[bytes, None, None]


def file_lines(path: Path) -> Lines:
    with path.open("rb") as file:
        yield from split_lines(file, path.name, path.stat().st_size)


def split_lines(file: BinaryIO, label: str, size: int) -> Lines:
    """The lines of a file. Its own iterator is half as fast where they are long."""
    begun: list[memoryview] = []
    with tqdm(desc=label, total=size, unit="B", unit_scale=True, delay=1, mininterval=1) as bar:
        while block := file.read(BUFFER):
            bar.update(len(block))
            start, view = 0, memoryview(block)
            while end := block.find(b"\n", start) + 1:
                yield b"".join([*begun, view[start:end]])
                begun, start = [], end
            begun.append(view[start:])
    if last := b"".join(begun):
        yield last


def encoded_lines(rows: Generator[dict[str, Any], None, None], label: str) -> Lines:
    with closing(rows):
        for row in tqdm(rows, desc=label, unit=" rows", delay=1, mininterval=1):
            yield msgspec.json.encode(row)
