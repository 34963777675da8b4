"""Media as users give them: a path, a data URI, bytes or a Pillow image.

Each function raises ValueError with the cause and the remedy. Its caller knows the place.
"""

from __future__ import annotations

import io
import os
import re
import unicodedata
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from pbench_fixtures.core.digests import digest, digest_bytes, digest_file
from pbench_fixtures.core.items import BytesSource, FileSource, Media
from pbench_fixtures.tables.cells import is_data_uri, quoted

if TYPE_CHECKING:
    from PIL import Image

_FORMS: tuple[Literal["NFC", "NFD"], ...] = ("NFC", "NFD")


def media_from(
    value: str | Path | bytes | Image.Image, kind: Literal["image", "video"], base: Path
) -> Media:
    """From a path relative to `base`, a data URI, a file's bytes or a Pillow image."""
    if isinstance(value, Path) or (isinstance(value, str) and not is_data_uri(value)):
        path = locate(str(value), kind, base)
        return Media(kind, str(value), file_digest(path, kind), FileSource(path))
    if isinstance(value, str | bytes):
        data = embedded(value, kind)
        return Media(kind, f"given as {len(data):,} bytes", digest_bytes(data), BytesSource(data))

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
