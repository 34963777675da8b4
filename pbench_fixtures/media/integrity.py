"""Finds damage in a JPEG or PNG from its structure, which is far cheaper than decoding it."""

from __future__ import annotations

import io
import re
import struct
import zlib
from collections.abc import Iterator
from typing import BinaryIO

from PIL import Image, UnidentifiedImageError

_PNG = b"\x89PNG\r\n\x1a\n"
_PNG_PIXELS = (b"IHDR", b"PLTE", b"IDAT", b"IEND")
_PNG_STREAM = (b"IDAT", b"IEND", b"acTL", b"fcTL", b"fdAT")
_JPEG_START, _JPEG_END = b"\xff\xd8", b"\xff\xd9"
_SCAN_SAMPLE = 64
# Inside a scan, FF is followed only by 00, by a restart marker or by padding.
_JPEG_MARKER = re.compile(rb"\xff[^\x00\xd0-\xd7\xff]")
_CUT_SHORT = "it is cut short or damaged. Copy the file again"


def is_jpeg_or_png(file: BinaryIO) -> bool:
    file.seek(0)
    return file.read(len(_PNG)).startswith((_PNG, _JPEG_START))


def jpeg_sample(data: bytes) -> bytes:
    """A JPEG that decodes only if `data` does: its tables, and the first blocks of each scan.

    A JPEG has no checksum, and decoders draw whatever a scan holds until a marker ends it.
    """
    kept = [
        data[start : min(end, body + _SCAN_SAMPLE)] for _, start, body, end in _jpeg_segments(data)
    ]
    return b"".join([_JPEG_START, *kept])


def png_is_sound(data: bytes) -> bool:
    """False if only metadata is damaged. Damage to the pixels raises."""
    chunks = list(_png_chunks(data))
    damaged = {kind for kind, start, end in chunks if not _checksum_holds(data, start, end)}
    if damaged.intersection(_PNG_PIXELS):
        raise ValueError("its checksums show that it is damaged. Copy the file again")
    # Pillow meets the metadata that follows the pixels only when it decodes them, so put it first.
    metadata = [data[start:end] for kind, start, end in chunks if kind not in _PNG_STREAM]
    try:
        Image.open(io.BytesIO(b"".join([_PNG, *metadata, b"\0\0\0\0IDAT"])), formats=["PNG"])
    except (OSError, ValueError, UserWarning):
        return False
    return not damaged


def png_exif(file: BinaryIO) -> bytes | None:
    """The EXIF block, which may come after the pixels."""
    file.seek(len(_PNG))
    while len(head := file.read(8)) == 8 and head[4:] != b"IEND":
        length = int.from_bytes(head[:4])
        if head[4:] == b"eXIf":
            return file.read(min(length, 1 << 20))
        file.seek(length + 4, io.SEEK_CUR)
    return None


def without_metadata(file: BinaryIO) -> BinaryIO:
    """A JPEG or PNG with only what is needed to draw it."""
    if not is_jpeg_or_png(file):
        raise UnidentifiedImageError
    file.seek(0)
    data = file.read()
    if data.startswith(_PNG):
        drawn = (*_PNG_PIXELS, b"tRNS")
        kept = [data[start:end] for kind, start, end in _png_chunks(data) if kind in drawn]
        return io.BytesIO(b"".join([_PNG, *kept]))
    # APP14 stays, because it says how the colours are coded.
    segments = _jpeg_segments(data)
    kept = [data[start:end] for marker, start, _, end in segments if not 0xE0 <= marker <= 0xED]
    return io.BytesIO(b"".join([_JPEG_START, *kept]))


def _jpeg_segments(data: bytes) -> Iterator[tuple[int, int, int, int]]:
    """Each marker, where it starts, and where the coded pixels after its header start and end."""
    found = _JPEG_MARKER.search(data, len(_JPEG_START))
    while found and found[0] != _JPEG_END:
        marker, start = found[0][1], found.start()
        body = found.end() + int.from_bytes(data[found.end() : found.end() + 2])
        if found := _JPEG_MARKER.search(data, body):
            yield marker, start, body, found.start()
    if not found:
        raise ValueError(_CUT_SHORT)
    yield found[0][1], found.start(), found.end(), found.end()


def _png_chunks(data: bytes) -> Iterator[tuple[bytes, int, int]]:
    start, kind = len(_PNG), b""
    while kind != b"IEND":
        if start + 12 > len(data):
            raise ValueError(_CUT_SHORT)
        length, kind = struct.unpack_from(">I4s", data, start)
        yield kind, start, start + length + 12
        start += length + 12


def _checksum_holds(data: bytes, start: int, end: int) -> bool:
    return zlib.crc32(memoryview(data)[start + 4 : end - 4]) == int.from_bytes(data[end - 4 : end])
