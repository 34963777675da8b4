"""The program that runs pdfium. `pdf.py` starts it, and it imports nothing of pbench.

It answers each pickled call on its input with a result and a cause of failure, one of them None.
"""

from __future__ import annotations

import faulthandler
import os
import pickle
import signal
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager

import pypdfium2
from pypdfium2 import raw

_MAX_MEMORY = 4 * 1024**3
_DAMAGED = "it is damaged. Copy or export it again"
_LOCKED = "it is locked. Save a copy that opens without a password"


def count(source: str | bytes) -> int:
    with _opened(source) as document:
        return len(document)


def measure(source: str | bytes, index: int) -> tuple[float, float]:
    """A page's upright width and height, in points."""
    with _opened(source) as document:
        width, height = document.get_page_size(index)
        return width, height


def draw(source: str | bytes, index: int, width: int, height: int) -> bytes:
    """A page's pixels, in RGB and on white."""
    with _opened(source) as document:
        document.init_forms()
        page = document[index]
        # Not `page.render`, which takes a scale and rounds the size up.
        bitmap = pypdfium2.PdfBitmap.new_native(width, height, raw.FPDFBitmap_BGR, True)
        raw.FPDFBitmap_FillRect(bitmap, 0, 0, width, height, 0xFFFFFFFF)
        how = (0, 0, width, height, 0, raw.FPDF_ANNOT | raw.FPDF_REVERSE_BYTE_ORDER)
        raw.FPDF_RenderPageBitmap(bitmap, page, *how)
        if document.formenv:
            raw.FPDF_RemoveFormFieldHighlight(document.formenv)
            raw.FPDF_FFLDraw(document.formenv, bitmap, page, *how)
        return bytes(bitmap.buffer)


@contextmanager
def _opened(source: str | bytes) -> Iterator[pypdfium2.PdfDocument]:
    # Not by `PdfDocument`, which gives a file without pages the error of an earlier file.
    if isinstance(source, str):
        handle = raw.FPDF_LoadDocument(os.fsencode(source), None)
    else:
        handle = raw.FPDF_LoadMemDocument64(source, len(source), None)
    if not handle:
        is_locked = raw.FPDF_GetLastError() in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY)
        raise ValueError(_LOCKED if is_locked else _DAMAGED)
    with closing(pypdfium2.PdfDocument(handle)) as document:
        if not len(document):
            raise ValueError("it has no pages. Export it again")
        if document.get_formtype() == raw.FORMTYPE_XFA_FULL:
            raise ValueError("it is an XFA form, which only Acrobat draws. Print it to a new PDF")
        yield document


def _serve() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # It ends when its input does.
    if sys.platform == "linux":
        import resource

        if resource.getrlimit(resource.RLIMIT_DATA)[0] == resource.RLIM_INFINITY:
            resource.setrlimit(resource.RLIMIT_DATA, (_MAX_MEMORY, _MAX_MEMORY))
    functions = {each.__name__: each for each in (count, measure, draw)}
    while sys.stdin.buffer.peek(1):  # type: ignore[union-attr]
        seconds, name, arguments = pickle.load(sys.stdin.buffer)
        # This timer ends the process even while pdfium runs, and even if pbench was killed.
        faulthandler.dump_traceback_later(seconds, exit=True)
        answer: tuple[object, str | None]
        try:
            answer = functions[name](*arguments), None
        except ValueError as error:
            answer = None, str(error)
        except pypdfium2.PdfiumError:
            answer = None, _DAMAGED
        faulthandler.cancel_dump_traceback_later()
        pickle.dump(answer, sys.stdout.buffer)
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    _serve()
