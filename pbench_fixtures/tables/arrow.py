"""Rows of Parquet and Arrow files, a few at a time. Importing this module imports pyarrow."""

from __future__ import annotations

import json
import mmap
from collections.abc import Generator, Iterator, Mapping
from pathlib import Path
from typing import Any, BinaryIO

import pyarrow
import pyarrow.ipc
import pyarrow.parquet

from pbench_fixtures.core.text import one_line
from pbench_fixtures.tables.class_labels import name_labels
from pbench_fixtures.tables.values import Malformed, unique

# Each read of a file on the Hub is a request.
_BUFFER = 8 << 20
_BATCH_BYTES = 4 << 20
_BATCH_ROWS = 16

Rows = Generator[dict[str, Any], None, None]


def file_rows(path: Path) -> Rows:
    with path.open("rb") as file:
        try:
            yield from (_arrow_rows if path.suffix.lower() == ".arrow" else parquet_rows)(file)
        except (pyarrow.ArrowException, OSError, OverflowError) as error:
            cause = f"not a readable {path.suffix[1:].title()} file ({one_line(str(error))})"
            raise Malformed(f"{cause}. Export or download it again") from None


def parquet_rows(source: BinaryIO) -> Rows:
    """Holds one page of the file at a time, where `datasets` would hold a whole row group."""
    with pyarrow.parquet.ParquetFile(source, buffer_size=_BUFFER, pre_buffer=False) as file:
        features = _features(file.schema_arrow)
        for number in range(file.num_row_groups):
            group = file.metadata.row_group(number)
            size = _batch_size(group.num_rows, group.total_byte_size)
            try:
                for batch in file.iter_batches(size, row_groups=[number], use_threads=False):
                    yield from _rows(batch, features)
            finally:
                # Some writers make pages of 100 MB, and Arrow's allocator would hold on to them.
                pyarrow.default_memory_pool().release_unused()


def _arrow_rows(file: BinaryIO) -> Rows:
    """Mapped, because `save_to_disk` may write a whole shard of 500 MB as one batch."""
    if not (start := file.read(6)):
        raise OSError("it is empty")
    mapped = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    if start == b"ARROW1":
        reader = pyarrow.ipc.open_file(pyarrow.py_buffer(mapped))
        batches = map(reader.get_batch, range(reader.num_record_batches))
    else:
        batches = reader = pyarrow.ipc.open_stream(pyarrow.py_buffer(mapped))
    features = _features(reader.schema)
    for batch in batches:
        size = _batch_size(batch.num_rows, batch.nbytes)
        for first in range(0, batch.num_rows, size):
            yield from _rows(batch.slice(first, size), features)
            if hasattr(mmap, "MADV_DONTNEED"):  # Or what was read counts as this process's memory.
                mapped.madvise(mmap.MADV_DONTNEED)


def _batch_size(rows: int, size: int) -> int:
    return max(1, min(_BATCH_ROWS, rows * _BATCH_BYTES // max(size, 1)))


def _features(schema: Any) -> Mapping[str, Any]:
    """The types that `datasets` gave the columns, if it wrote the file."""
    unique((name, None) for name in schema.names)
    try:
        return dict(json.loads(schema.metadata[b"huggingface"])["info"]["features"])
    except (TypeError, KeyError, ValueError):
        return {}


def _rows(batch: Any, features: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
    for row in batch.to_pylist():
        row.pop("__index_level_0__", None)
        yield name_labels(row, features)
