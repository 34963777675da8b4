"""From a source to items. JSON Lines on disk is read in place, and any other source is copied."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import msgspec
from filelock import FileLock

from pbench_fixtures.core.digests import digest
from pbench_fixtures.core.errors import UsageError
from pbench_fixtures.core.items import Item
from pbench_fixtures.media.sources import stamp
from pbench_fixtures.suites.published.benchmark import Benchmark
from pbench_fixtures.suites.published.images import to_media
from pbench_fixtures.suites.published.scanning import Lines, file_lines, scan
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
    if files[0].suffix.lower() not in ARROW:
        return read_in_place(benchmark, files, limit)
    folder = cache / benchmark.name / digest([str(file) for file in files])
    kept = RowCache(benchmark, folder, stamp(*files))
    with kept.locked():
        copy = kept.find(limit) or kept.fill({file: _converted(file) for file in files}, limit)
        return read_in_place(benchmark, [copy], limit, original=files[0])


def read_in_place(
    benchmark: Benchmark, files: Sequence[Path], limit: int | None, original: Path | None = None
) -> Reading:
    """The sample of JSON Lines files. In a copy, image paths start beside its `original`."""
    items, scanned = [], 0
    for row in scan(benchmark, {file: file_lines(file) for file in files}, limit):
        scanned += 1
        if row.sampled:
            media = (
                to_media(row.line, number, image, row.item.id, original or row.line.file)
                for number, image in enumerate(row.images or [None])
            )
            items.append(replace(row.item, media=tuple(media)))
    return Reading(tuple(items), scanned)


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

    def find(self, limit: int | None) -> Path | None:
        """A whole copy that holds this sample, or a larger one."""
        for path in sorted(self.folder.glob("rows-*.jsonl")):
            held = path.stem.removeprefix("rows-")
            enough = held == "all" or (limit and held.isdecimal() and limit <= int(held))
            if enough and self._receipt(path).exists():
                return path
        return None

    def fill(self, files: Mapping[Path, Lines], limit: int | None) -> Path:
        """Copies the rows up to the sample's last. Only its own keep their images."""
        # A file for each size of sample, because another run may be reading a smaller one.
        path, draft = self.folder / f"rows-{limit or 'all'}.jsonl", self.folder / "rows.draft"
        try:
            with draft.open("wb") as copy:
                for row in scan(self.benchmark, files, limit):
                    text = row.line.text if row.sampled else msgspec.json.encode(row.fields)
                    copy.write(text if text.endswith(b"\n") else text + b"\n")
                copy.flush()
                os.fsync(copy.fileno())
            draft.replace(path)
            self._receipt(path).touch()
        finally:
            draft.unlink(missing_ok=True)
        return path

    def _receipt(self, copy: Path) -> Path:
        """An empty file that shows a copy to be whole, and of this version of the source."""
        return copy.with_suffix(f".{digest(self.version, copy.stat().st_size)}")


def _converted(file: Path) -> Lines:
    from pbench_fixtures.tables import arrow

    try:
        yield from map(msgspec.json.encode, arrow.file_rows(file))
    except (Malformed, OSError) as error:
        raise UsageError(f"{file}: {error}.") from None
