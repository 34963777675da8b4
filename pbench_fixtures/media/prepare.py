"""An item's media, made ready for a model or a report."""

from __future__ import annotations

import functools
import hashlib
import io
import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import astuple, dataclass, replace
from importlib.metadata import distributions
from pathlib import Path
from typing import BinaryIO

import msgspec
from PIL import Image, UnidentifiedImageError

from pbench_fixtures.core.digests import digest, digest_file
from pbench_fixtures.core.errors import ItemError, PbenchError
from pbench_fixtures.core.items import BytesSource, Media, Source
from pbench_fixtures.core.requests import Picture, data_uri
from pbench_fixtures.core.settings import MediaSettings
from pbench_fixtures.core.text import one_line
from pbench_fixtures.media import images, pdf
from pbench_fixtures.media.cache import MediaCache
from pbench_fixtures.media.images import Prepared
from pbench_fixtures.media.pages import convert_pages, page_size
from pbench_fixtures.media.perturbed import PerturbedSource
from pbench_fixtures.media.sources import BARE_BASE64, is_pdf

_THUMBNAIL_QUALITY = 75
_THUMBNAIL_FRAMES = 4
_US_LETTER = (612, 792)


class Preparer:
    """Safe to share between threads, and between processes that use the same cache."""

    def __init__(self, cache: Path) -> None:
        self._cache = MediaCache(cache / "media")

    def prepare(self, media: Media, settings: MediaSettings) -> Prepared:
        with _blamed_on(media):
            if media.kind == "video":
                from pbench_fixtures.media.video import read_video

                key = digest(_code(), media.digest, media.end_frame, astuple(settings))
                return self._reused(key, lambda: read_video(media, settings))

            with media.source.open() as file:
                return self._pages(media, file, _fitting(media, settings))

    def data_uris(self, media: Media, settings: MediaSettings) -> list[str]:
        """An image's own bytes. Only one that is too large, or has pages, is prepared.

        A PDF that was written as a file or a data URI stays one.
        """
        settings = _fitting(media, settings)
        with _blamed_on(media), media.source.open() as file:
            if _stays_pdf(media, file):
                pdf.checked_length(file)
                file.seek(0)
                return [data_uri(media.header, file.read()).removeprefix(f"{BARE_BASE64},")]
            if not (media.pages or is_pdf(file)) and len(images.pages(file)) == 1:
                size = images.upright_size(file)
                if images.fitted(size, settings.max_side) == size:
                    header = media.header or f"data:{images.mime(file)};base64"
                    file.seek(0)
                    return [data_uri(header, file.read())]
            pictures = self._pages(media, file, settings).pictures
        return [data_uri(f"data:{each.mime};base64", each.data) for each in pictures]

    def only_picture(self, media: Media, settings: MediaSettings) -> Picture:
        """For work that takes one picture at a time."""
        picture, *more = self.prepare(media, settings).pictures
        if more:
            raise ItemError(
                f'image "{one_line(media.name, 300)}" has {len(more) + 1} pages. '
                "Save each as a file of its own."
            )
        return picture

    def _pages(self, media: Media, file: BinaryIO, settings: MediaSettings) -> Prepared:
        if media.pages in ((), (1,)) and (picture := images.untouched(file, settings)):
            return Prepared((picture,), (picture.width, picture.height))

        def convert() -> Prepared:
            pages = list(convert_pages(file, settings, media.pages))
            return Prepared(tuple(picture for picture, _ in pages), size=pages[0][1])

        dpi = settings.pdf_dpi if is_pdf(file) else None
        if dpi:
            pdf.checked_length(file)
        # Not `media.digest`: the file may have changed since the suite was read.
        file.seek(0)
        content = hashlib.file_digest(file, "sha256").hexdigest()  # type: ignore[call-overload]
        key = digest(_code(), content, media.pages, dpi, settings.max_side, settings.jpeg_quality)
        return self._reused(key, convert)

    def _reused(self, key: str, make: Callable[[], Prepared]) -> Prepared:
        stored = self._cache.get_or_make(key, lambda: msgspec.msgpack.encode(make()))
        return msgspec.msgpack.decode(stored, type=Prepared)


@dataclass(frozen=True)
class SentVideo:
    """The source of a video that a model was sent, so that its thumbnail reuses those frames."""

    video: Media
    settings: MediaSettings
    preparer: Preparer

    def open(self) -> BinaryIO:
        return self.video.source.open()


def thumbnail(media: Media, side: int = 384) -> bytes:
    """A small JPEG of the first page shown. For a video, a few frames of up to half of `side`."""
    with _blamed_on(media):
        if media.kind == "image":
            source, number = _first_page(media)
            with source.open() as file:
                settings = MediaSettings(side, _THUMBNAIL_QUALITY)
                return next(convert_pages(file, settings, [number], lossless=False))[0].data

        from pbench_fixtures.media.video import evenly_spaced, read_video

        half = max(1, side // 2)
        if isinstance(sent := media.source, SentVideo):
            prepared = sent.preparer.prepare(sent.video, sent.settings)
        else:
            prepared = read_video(media, MediaSettings(half, frames=_THUMBNAIL_FRAMES))
        files = [io.BytesIO(picture.data) for picture in prepared.pictures]
        frames = [Image.open(files[n]) for n in evenly_spaced(range(len(files)), _THUMBNAIL_FRAMES)]
        for frame in frames:
            frame.thumbnail((half, half))
        width, height = frames[0].size
        strip = Image.new("RGB", (width * len(frames), height))
        for index, frame in enumerate(frames):
            strip.paste(frame, (index * width, 0))
            if index:  # Frames with a plain background would run together.
                strip.paste("white", (index * width - 1, 0, index * width + 1, height))
        return images.encode(strip, MediaSettings(0, _THUMBNAIL_QUALITY)).data


def shrunk(picture: bytes, most_bytes: int) -> bytes | None:
    """A JPEG with few enough pixels to fit in `most_bytes`. None if not even one pixel does."""
    media = Media("image", "thumbnail", "", BytesSource(picture))
    side = max(image_size(media))
    while len(picture) > most_bytes:
        # Bytes fall more slowly than pixels do, so this aims below the limit.
        side = int(0.85 * side * math.sqrt(max(0, most_bytes) / len(picture)))
        if not side:
            return None
        picture = thumbnail(media, side)
    return picture


def image_size(media: Media) -> tuple[int, int]:
    """The upright width and height of the first page shown, without decoding the pixels.

    A PDF's are in points, so that a reference box holds at any resolution.
    """
    source, number = _first_page(media)
    with _blamed_on(media), source.open() as file:
        try:
            return page_size(file, number)
        except (ValueError, UnidentifiedImageError):
            if _stays_pdf(media, file):  # An endpoint may read what pbench cannot.
                return _US_LETTER
            raise


def sent_size(media: Media, size: tuple[int, int], settings: MediaSettings) -> tuple[int, int]:
    """The size at which a model gets a picture whose `image_size` is `size`."""
    pixels = pdf.in_pixels(size, settings.pdf_dpi) if media.is_pdf else size
    return images.fitted(pixels, _fitting(media, settings).max_side)


def _fitting(media: Media, settings: MediaSettings) -> MediaSettings:
    return settings.for_pdf() if media.is_pdf else settings


def _stays_pdf(media: Media, file: BinaryIO) -> bool:
    return bool(media.header) and (is_pdf(file) or "/pdf" in media.header.lower())


def _first_page(media: Media) -> tuple[Source, int]:
    """A source that has the first page shown, and its number there."""
    if isinstance(media.source, PerturbedSource):  # It would change every page first.
        return replace(media.source, pages=media.source.pages[:1] or (1,)), 1
    return media.source, media.pages[0] if media.pages else 1


@contextmanager
def _blamed_on(media: Media) -> Iterator[None]:
    try:
        yield
    except PbenchError:
        raise
    except Exception as error:  # Decoders raise nearly every type on a damaged file.
        if isinstance(error, UnidentifiedImageError):
            cause = (
                "it is damaged, or not a JPEG, PNG, WebP, GIF, BMP, TIFF, AVIF, PPM, JPEG 2000 "
                "or PDF file. Save it again as one of those"
            )
        elif type(error) is ValueError:
            cause = one_line(str(error), 200)
        else:
            detail = getattr(error, "strerror", None) or str(error) or type(error).__name__
            cause = f"{one_line(detail, 200)}. Restore or replace the file"
        name = one_line(media.name, 300)
        raise ItemError(f'{media.kind} "{name}" cannot be read: {cause}.') from None


@functools.cache
def _code() -> str:
    """Changes with anything that decides what prepared media looks like."""
    sources = [digest_file(path) for path in sorted(Path(__file__).parent.glob("*.py"))]
    libraries = ("pillow", "av", "pypdfium2")
    versions = [found.version for name in libraries for found in distributions(name=name)]
    return digest(sources, versions)
