"""Counts, measures and draws the pages of a PDF.

pdfium runs in processes of its own: it is not thread-safe, and a file can hang it or crash it.
A bad file raises ValueError with the cause and the remedy. `prepare` adds the place.
"""

from __future__ import annotations

import atexit
import io
import os
import pickle
import subprocess
import sys
import time
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from queue import LifoQueue
from typing import Any, BinaryIO

from PIL import Image

from pbench_fixtures.core.errors import ItemError

MAX_BYTES = 256_000_000
MAX_SECONDS = 30.0
"""For one page."""

_POINTS_PER_INCH = 72
_TAIL = 65_536
_REMEDY = "Print it to a new PDF, or save its pages as images"


class Pdf:
    def __init__(self, file: BinaryIO) -> None:
        file.seek(max(0, checked_length(file) - _TAIL))
        tail = file.read()
        # pdfium would repair a half-downloaded file, and leave blank what is missing.
        if tail.rfind(b"startxref") <= tail.rfind(b"obj"):
            raise ValueError("it is cut short or damaged. Copy the file again")
        file.seek(0)
        # From a path, pdfium reads only what a page needs.
        is_on_disk = isinstance(file, io.BufferedReader) and isinstance(file.name, str)
        self._source = str(Path(file.name).absolute()) if is_on_disk else file.read()

    def count(self) -> int:
        return int(_call("count", self._source))

    def size(self, index: int) -> tuple[int, int]:
        """A page's upright width and height, in points."""
        width, height = _call("measure", self._source, index)
        return max(1, round(width)), max(1, round(height))

    def draw(self, index: int, size: tuple[int, int]) -> Image.Image:
        return Image.frombytes("RGB", size, _call("draw", self._source, index, *size))


def checked_length(file: BinaryIO) -> int:
    length = file.seek(0, io.SEEK_END)
    if length > MAX_BYTES:
        raise ValueError(
            f"it has {length:,} bytes, more than the limit of {MAX_BYTES:,}. "
            "Save the pages that the question is about as a file of their own"
        )
    return length


def in_pixels(points: tuple[int, int], dpi: int) -> tuple[int, int]:
    width, height = (max(1, round(side * dpi / _POINTS_PER_INCH)) for side in points)
    return width, height


class _Pdfium:
    """One process, which is started for its first call and again after it was lost."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        atexit.register(self._stop)

    def call(self, name: str, arguments: tuple[object, ...]) -> Any:
        process = self._running()
        assert process.stdin
        assert process.stdout
        started = time.monotonic()
        try:
            pickle.dump((MAX_SECONDS, name, arguments), process.stdin)
            process.stdin.flush()
            result, cause = pickle.load(process.stdout)
        except (OSError, EOFError, pickle.UnpicklingError):
            self._stop()
            if time.monotonic() - started >= MAX_SECONDS:
                raise ValueError(f"a page takes over {MAX_SECONDS:g} seconds. {_REMEDY}") from None
            raise ValueError(f"pdfium crashed or ran out of memory on it. {_REMEDY}") from None
        except BaseException:  # Or the next call would get this one's answer.
            self._stop()
            raise
        if cause:
            raise ValueError(cause)
        return result

    def _running(self) -> subprocess.Popen[bytes]:
        if self._process is None or self._process.poll() is not None:
            self._stop()
            if not find_spec("pypdfium2"):
                raise ItemError("A PDF needs pypdfium2. Install it: pip install pypdfium2")
            self._process = subprocess.Popen(
                [sys.executable, "-P", Path(__file__).with_name("pdf_process.py")],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
            )
        return self._process

    def _stop(self) -> None:
        process, self._process = self._process, None
        if process:
            with suppress(OSError), process:
                process.kill()


# The last one back is the next one out, so a process is added only when all others are busy.
_idle: LifoQueue[_Pdfium] = LifoQueue()
for _ in range(min(4, os.cpu_count() or 1)):
    _idle.put(_Pdfium())


def _call(name: str, *arguments: object) -> Any:
    pdfium = _idle.get()
    try:
        return pdfium.call(name, arguments)
    finally:
        _idle.put(pdfium)
