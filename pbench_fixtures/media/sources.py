"""Media as users give them: a path, a data URI, bytes or a Pillow image.

Each function raises ValueError with the cause and the remedy. Its caller knows the place.
"""

from __future__ import annotations

import io
import os
import re
import unicodedata
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO, Literal, TypeAlias

from pbench_fixtures.core.digests import digest, digest_bytes, digest_file
from pbench_fixtures.core.items import BytesSource, FileSource, Media
from pbench_fixtures.tables.cells import is_data_uri, quoted

if TYPE_CHECKING:
    from PIL import Image

Locate: TypeAlias = Callable[[str, str], Path]
"""Finds the file of a path and a kind of media, or raises ValueError."""

MAX_PAGES = 50
PAGE_MARK = "#page="
BARE_BASE64 = "base64"
"""The `header` of a PDF that a conversation gave as base64 alone."""

_FORMS: tuple[Literal["NFC", "NFD"], ...] = ("NFC", "NFD")
# Readers allow some text before a PDF's first line. An image may have the mark in its metadata.
_PDF_START = re.compile(rb"(\xef\xbb\xbf)?[\s -~]*%PDF-")
_PAGE_RANGE = re.compile(r"\s*([0-9]{1,9})\s*(?:-\s*([0-9]{1,9})\s*)?")


def media_from(
    value: str | Path | bytes | Image.Image, kind: Literal["image", "video"], base: Path
) -> Media:
    """From a path relative to `base`, a data URI, a file's bytes or a Pillow image."""
    if isinstance(value, Path) or (isinstance(value, str) and not is_data_uri(value)):
        path, pages = locate_pages(str(value), kind, partial(locate, base=base))
        media = Media(kind, str(value), "", FileSource(path), pages=pages)
        return identified(media, file_digest(path, kind))
    if isinstance(value, str | bytes):
        data = embedded(value, kind)
        media = Media(kind, f"given as {len(data):,} bytes", "", BytesSource(data))
        return identified(media, digest_bytes(data))

    from PIL import Image, ImageOps

    if kind != "image" or not isinstance(value, Image.Image):
        raise ValueError(
            f"the {kind} cannot be of type {type(value).__name__}. "
            "Give a path, a file's bytes or, for an image, a Pillow image"
        )
    image = ImageOps.exif_transpose(value)
    if image.mode not in ("1", "L", "LA", "RGB", "RGBA", "I;16", "I", "F"):
        image = image.convert("RGBA" if image.has_transparency_data else "RGB")
    buffer = io.BytesIO()
    image.save(buffer, "TIFF" if image.mode in ("I", "F") else "PNG")
    # From the pixels, because a PNG's bytes change with the version of its compressor.
    header = repr((image.mode, image.size, image.info.get("transparency"))).encode()
    content = digest_bytes(header + image.tobytes())
    name = f"given as {image.width} x {image.height} pixels"
    return Media(kind, name, content, BytesSource(buffer.getvalue()))


def identified(media: Media, content: str) -> Media:
    """With what its content decides, given the digest of that.

    The digest of chosen pages starts with that of their file.
    """
    with media.source.open() as file:
        is_document = media.kind == "image" and is_pdf(file)
    choice = digest(media.pages)[:8] if media.pages else ""
    return replace(media, digest=media.digest or content + choice, is_pdf=is_document)


def is_pdf(file: BinaryIO) -> bool:
    file.seek(0)
    start = file.read(1024)
    file.seek(0)
    return bool(_PDF_START.match(start))


def embedded(value: str | bytes, kind: str) -> bytes:
    """The content of a data URI, or the bytes themselves."""
    if isinstance(value, str):
        import base64
        from urllib.parse import unquote

        header, _, body = value.partition(",")
        try:
            if not header.lower().endswith(";base64"):
                raise ValueError
            body = "".join(unquote(body).split()).rstrip("=")
            value = base64.b64decode(body + "=" * (-len(body) % 4), b"-_", validate=True)
        except ValueError:
            raise ValueError(
                f"the {kind}'s data URI is not valid base64. Encode it again"
            ) from None
    if not value:
        raise ValueError(f"the {kind} is empty. Give its content or a path")
    return value


def locate(typed: str, kind: str, base: Path) -> Path:
    """The absolute path of a file whose name may have been typed on another system."""
    if re.match(r"[a-z][a-z0-9+]+://", typed, re.IGNORECASE):
        # Not echoed: a URL may hold a token.
        raise ValueError(
            f"the {kind} is a URL, which is not fetched. Download it and give its path"
        )
    slashed = typed.replace("\\", "/")
    for name in (typed, slashed, *(unicodedata.normalize(form, slashed) for form in _FORMS)):
        path = base / name
        # Unlike Path.is_file, this is false for a name that is too long.
        if os.path.isfile(path):  # noqa: PTH113
            return path.absolute()
    raise ValueError(f"{kind} {quoted(typed)} not found. Paths start from {base.absolute()}")


def locate_pages(typed: str, kind: str, find: Locate) -> tuple[Path, tuple[int, ...]]:
    """The file, and the pages that an ending such as #page=1-3,7 chooses."""
    name, mark, choice = typed.rpartition(PAGE_MARK)
    if not mark or kind != "image":
        return find(typed, kind), ()
    with suppress(ValueError):  # The ending may be part of the file's name.
        return find(typed, kind), ()
    return find(name, kind), _page_numbers(choice)


def _page_numbers(choice: str) -> tuple[int, ...]:
    numbers: dict[int, None] = {}
    for piece in choice.split(","):
        found = _PAGE_RANGE.fullmatch(piece)
        span = range(int(found[1]), int(found[2] or found[1]) + 1) if found else range(0)
        if not span or span[0] == 0:
            raise ValueError(
                f"{quoted(PAGE_MARK + choice)} is not a choice of pages. "
                "Count from 1, as in #page=2 or #page=1-3,7"
            )
        numbers |= dict.fromkeys(span[: MAX_PAGES + 1])
        if len(numbers) > MAX_PAGES:
            raise ValueError(
                f"{quoted(PAGE_MARK + choice)} has more pages than the limit of {MAX_PAGES}. "
                "Choose fewer"
            )
    return tuple(numbers)


def file_digest(path: Path, kind: str) -> str:
    try:
        return digest_file(path)
    except OSError as error:
        cause = f'{kind} "{path}" cannot be read ({error.strerror}). Check its permissions'
        raise ValueError(cause) from None


def stamp(*files: Path) -> str:
    """Changes when a file does, even if its size and modification time are put back."""
    stats = [file.stat() for file in files]
    return digest([(s.st_ino, s.st_size, s.st_mtime_ns, s.st_ctime_ns) for s in stats])
