"""Copies of image files, for a report that is written after a test has changed or deleted them."""

from __future__ import annotations

import io
import os
import shutil
import tempfile
import threading
import weakref
from dataclasses import dataclass, replace
from functools import cached_property
from typing import BinaryIO

from pbench_fixtures.core.items import FileSource, Media
from pbench_fixtures.media.sources import stamp


class FileCopies:
    """They share one temporary file without a name, so that even a killed run leaves nothing."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._copies: dict[str, _Copy] = {}

    def keep(self, media: Media) -> Media:
        """`media` as it is now. A video is too large to copy, and a failure only costs the copy."""
        if media.kind != "image" or not isinstance(media.source, FileSource):
            return media
        try:
            version = stamp(media.source.path)
            with self._lock:
                if version not in self._copies:
                    start = self._file.seek(0, os.SEEK_END)
                    with media.source.open() as original:
                        shutil.copyfileobj(original, self._file)
                    self._copies[version] = _Copy(self, start, self._file.tell() - start)
        except OSError:
            return media
        return replace(media, source=self._copies[version])

    def read(self, start: int, length: int) -> bytes:
        with self._lock:
            self._file.seek(start)
            return self._file.read(length)

    @cached_property
    def _file(self) -> BinaryIO:
        file = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, file.close)
        return file


@dataclass(frozen=True)
class _Copy:
    copies: FileCopies
    start: int
    length: int

    def open(self) -> BinaryIO:
        return io.BytesIO(self.copies.read(self.start, self.length))
