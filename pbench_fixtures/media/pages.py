"""The pages of a PDF or an image, each as a picture. Most images have one.

`chosen` has the numbers of the pages to show, from 1. If it is empty, all are shown.
A bad file raises what Pillow does, or ValueError with the cause and the remedy.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import BinaryIO

from pbench_fixtures.core.requests import Picture
from pbench_fixtures.core.settings import MediaSettings
from pbench_fixtures.core.text import count
from pbench_fixtures.media import images
from pbench_fixtures.media.pdf import Pdf, in_pixels
from pbench_fixtures.media.sources import MAX_PAGES, is_pdf


def convert_pages(
    file: BinaryIO, settings: MediaSettings, chosen: Sequence[int] = (), *, lossless: bool = True
) -> Iterator[tuple[Picture, tuple[int, int]]]:
    """Each page's picture, and the size of its original as `page_size` has it."""
    if is_pdf(file):
        pdf = Pdf(file)
        for index in _shown(range(pdf.count()), chosen):
            yield _drawn(pdf, index, settings)
    else:
        for frame in _shown(images.pages(file), chosen):
            yield images.convert(file, settings, frame, lossless=lossless)


def page_size(file: BinaryIO, number: int) -> tuple[int, int]:
    """The upright width and height: an image's in pixels, and a PDF's in points."""
    if is_pdf(file):
        pdf = Pdf(file)
        return pdf.size(_shown(range(pdf.count()), [number])[0])
    return images.upright_size(file, _shown(images.pages(file), [number])[0])


def _shown(indexes: Sequence[int], chosen: Sequence[int]) -> Sequence[int]:
    if not chosen and len(indexes) > MAX_PAGES:
        raise ValueError(
            f"it has {len(indexes):,} pages, more than the limit of {MAX_PAGES}. "
            "Choose those that the question is about: add #page=1-3,7 to its path"
        )
    if chosen and max(chosen) > len(indexes):
        raise ValueError(
            f"it has {count(len(indexes), 'page')}, and so no page {max(chosen)}. "
            "Correct what follows #page="
        )
    return [indexes[number - 1] for number in chosen] or indexes


def _drawn(pdf: Pdf, index: int, settings: MediaSettings) -> tuple[Picture, tuple[int, int]]:
    points = pdf.size(index)
    width, height = in_pixels(points, settings.pdf_dpi)
    if width * height > images.MAX_PIXELS:
        raise ValueError(
            f"at {settings.pdf_dpi} dpi, page {index + 1} has {width} x {height} pixels, more than "
            f"the limit of {images.MAX_PIXELS:,}. Lower --pb-pdf-dpi"
        )
    size = images.fitted((width, height), settings.max_side)
    return images.on_decoder(size, lambda: images.encode(pdf.draw(index, size), settings)), points
