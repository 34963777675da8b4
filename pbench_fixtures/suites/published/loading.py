"""From a source to items. JSON Lines on disk is read in place, and any other source is copied."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

import msgspec
from filelock import FileLock

from pbench_fixtures.core.atomic import write_atomically
from pbench_fixtures.core.digests import digest
from pbench_fixtures.core.errors import UsageError
from pbench_fixtures.core.items import Item
from pbench_fixtures.media.sources import stamp
from pbench_fixtures.suites.published.benchmark import Benchmark, Quota
from pbench_fixtures.suites.published.images import to_media
from pbench_fixtures.suites.published.index import Index, build_index, saved_index
from pbench_fixtures.suites.published.lines import Lines, encoded_lines, file_lines
from pbench_fixtures.tables.folders import ARROW, tables_in
from pbench_fixtures.tables.values import Malformed


@dataclass(frozen=True)
class Reading:
    items: tuple[Item, ...]
    """In file order."""
    scanned: int
    """How many rows were read to find them."""
    notes: tuple[str, ...] = ()


def read_local(benchmark: Benchmark, path: Path, limit: int | None, cache: Path) -> Reading:
    """The first `limit` items of each category in a JSON Lines or Parquet file or folder."""
    remedy = f"Give --pb-suite={benchmark.name}:PATH a JSON Lines or Parquet file, or its folder."
    path = path.expanduser().absolute()
    try:
        files = tables_in(path, (*ARROW, ".jsonl")) if path.is_dir() else [path]
        official = [file for file in files if file.stem.lower() == benchmark.name]
        return read_files(benchmark, official or files, limit, cache)
    except OSError as error:
        raise UsageError(f"{error.filename or path}: {error.strerror}. {remedy}") from None
    except ValueError as error:
        raise UsageError(f"{error}. {remedy}") from None


def read_files(
    benchmark: Benchmark, files: Sequence[Path], limit: int | None, cache: Path
) -> Reading:
    key, version = digest(benchmark.name, [str(file) for file in files]), stamp(*files)
    if files[0].suffix.lower() in ARROW:
        kept = RowCache(benchmark, cache / benchmark.name / key, version)
        converted = {str(file): _converted(file) for file in files}
        with kept.locked():
            return kept.read(kept.find(limit) or kept.fill(converted, limit), limit, files)

    saved = cache / "indexes" / f"{key}.json"
    index = saved_index(saved, version, limit)
    if index is None:
        lines = {str(file): file_lines(file) for file in files}
        index = build_index(benchmark, lines, version, limit)
        # It only saves time, so a cache that cannot hold it is no reason to stop.
        with suppress(OSError):
            write_atomically({saved: msgspec.json.encode(index)}, durable=False)
    return _read(benchmark, index, limit, files)


@dataclass(frozen=True)
class RowCache:
    """Rows from the Hub or from Parquet, kept as JSON Lines so that they are fetched once."""

    benchmark: Benchmark
    folder: Path
    version: str

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Makes runs that share a cache take turns, so the second finds what the first fetched."""
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            with FileLock(self.folder / "lock"):
                yield
        except OSError as error:
            raise UsageError(
                f"{self.folder}: cannot keep the rows of {self.benchmark.name} "
                f"({error.strerror}). Free some disk space, or pass another --pb-cache."
            ) from None

    def find(self, limit: int | None) -> Index | None:
        """The index of kept rows that are whole and hold this sample."""
        for path in sorted(self.folder.glob("rows-*.jsonl")):
            index = saved_index(path.with_suffix(".json"), self.version, limit)
            if index and index.copied == path.stat().st_size:
                return index
        return None

    def fill(self, files: Mapping[str, Lines], limit: int | None) -> Index:
        """Keeps the sample's rows, and then their index. A failure changes nothing."""
        path, draft = self._path(limit), self.folder / "rows.draft"
        try:
            with draft.open("wb") as copy:
                index = build_index(self.benchmark, files, self.version, limit, copy)
                copy.flush()
                os.fsync(copy.fileno())
            path.with_suffix(".json").unlink(missing_ok=True)
            draft.replace(path)
            write_atomically({path.with_suffix(".json"): msgspec.json.encode(index)})
        finally:
            draft.unlink(missing_ok=True)
        return index

    def read(self, index: Index, limit: int | None, files: Sequence[Path] = ()) -> Reading:
        """The sample. Image paths start beside the first of the `files` that were copied."""
        return _read(self.benchmark, index, limit, files, self._path(index.limit))

    def _path(self, limit: int | None) -> Path:
        """A file for each size of sample, because another run may be reading a smaller one."""
        return self.folder / f"rows-{limit or 'all'}.jsonl"


def _converted(file: Path) -> Lines:
    from pbench_fixtures.tables import arrow

    try:
        yield from encoded_lines(arrow.file_rows(file), file.name)
    except (Malformed, OSError) as error:
        raise UsageError(f"{file}: {error}.") from None


def _read(
    benchmark: Benchmark,
    index: Index,
    limit: int | None,
    files: Sequence[Path],
    copy: Path | None = None,
) -> Reading:
    quota, items = Quota(benchmark, limit), []
    for row in index.rows:
        item = benchmark.to_item(row.fields)
        if quota.admit(item):
            holder = copy or files[row.file]
            beside = files[0] if copy and files else holder
            media = (
                to_media(image, holder, beside, f"image {number} of item {item.id}")
                for number, image in enumerate(row.images or [None], 1)
            )
            items.append(replace(item, media=tuple(media)))
        if quota.full:
            return Reading(tuple(items), row.position)
    return Reading(tuple(items), index.scanned)
