"""A row, with its images as references that are decoded only when a model needs them."""

from __future__ import annotations

import io
import uuid
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple, TypeAlias

import msgspec
import pybase64
import xxhash

from pbench_fixtures.core.digests import digest
from pbench_fixtures.core.errors import ItemError
from pbench_fixtures.core.items import FileSource, Media
from pbench_fixtures.core.text import one_line

_LONGEST_PATH = 4096
_MARK = uuid.uuid4().hex
"""Stands for a data URI that was cut out of a row. No row holds it by chance."""
_FIELDS = msgspec.json.Decoder(dict[str, Any])

Content: TypeAlias = memoryview | str | None
"""An image as base64, the path of an image file, or a value that is neither."""


class Line(NamedTuple):
    file: Path
    offset: int
    text: bytes


@dataclass(frozen=True)
class EmbeddedSource:
    """An image inside a row: where the row is in its file, and which of its images this is."""

    path: Path
    offset: int
    length: int
    number: int
    digest: str

    def open(self) -> BinaryIO:
        try:
            with self.path.open("rb") as file:
                file.seek(self.offset)
                _, contents = parse_row(file.read(self.length))
            text = contents[self.number]
        except OSError as error:
            raise ItemError(f"{self.path} cannot be read: {error.strerror}.") from None
        except (ValueError, IndexError):
            text = None
        # Other bytes under the old digest would be reused by later runs as this image.
        if not isinstance(text, memoryview) or _digest(text) != self.digest:
            raise ItemError(f"{self.path} changed during the run. Run again.")
        try:
            return io.BytesIO(pybase64.b64decode(text, validate=True))
        except ValueError as error:
            raise ItemError(
                f"{self.path}: an image of the row at byte {self.offset:,} is not valid "
                f"base64 ({error}). Repair the row, or download the file again."
            ) from None


@dataclass(frozen=True)
class MissingSource:
    """Stands in for an image that is not there, so that only its own item fails."""

    message: str

    def open(self) -> BinaryIO:
        raise ItemError(self.message)


def to_media(line: Line, number: int, content: Content, item_id: str, beside: Path) -> Media:
    """Image `number` of a row, from 0. A path starts from the folder of `beside`."""
    name = f"image {number + 1} of item {item_id}"
    if isinstance(content, memoryview):
        embedded = EmbeddedSource(line.file, line.offset, len(line.text), number, _digest(content))
        return Media("image", name, embedded.digest, embedded)
    if content:
        source = FileSource(beside.parent / content)
        try:
            with source.open() as image:
                return Media("image", name, _digest(pybase64.b64encode(image.read())), source)
        except (OSError, ValueError):
            cause = f'"{one_line(content, 60)}" is neither a data URI nor a readable file'
    else:
        cause = "the row holds no image"
    message = f"{beside}, {name}: {cause}. Repair the row, or download the file again."
    return Media("image", name, digest(name, content), MissingSource(message))


def parse_row(line: bytes) -> tuple[dict[str, Any], list[Content]]:
    """A row's other fields, and its images. Raises ValueError if it is no JSON object."""
    # Most rows can be parsed without their images, which halves the time for a whole file.
    short, texts = _without_data_uris(line)
    with suppress(ValueError):
        fields = _FIELDS.decode(short) if texts else {}
        if fields.pop("image", None) == [_MARK] * len(texts):
            return fields, texts
    fields = _FIELDS.decode(line)
    images = fields.pop("image" if "image" in fields else "file_name", [])
    return fields, list(map(_content, images if isinstance(images, list) else [images]))


def _without_data_uris(line: bytes) -> tuple[bytes, list[Content]]:
    """`line` with each data URI replaced by a mark, and their base64, which is not copied.

    It finds none in a line that has one with an escape or without content.
    """
    kept: list[bytes] = []
    texts: list[Content] = []
    end = 0
    while (start := line.find(b'"data:', end)) >= 0:
        after = line.find(b'"', start + 1)
        comma = line.find(b",", start, after)
        if min(after, comma) < 0 or line.find(b"\\", start, after) >= 0:
            return line, []
        kept += [line[end:start], b'"%b"' % _MARK.encode()]
        texts.append(memoryview(line)[comma + 1 : after])
        end = after + 1
    return b"".join([*kept, line[end:]]), texts


def _content(image: object) -> Content:
    if isinstance(image, dict):  # How `datasets` stores an image.
        text, path = image.get("bytes"), image.get("path")
        if not isinstance(text, str | None) or not isinstance(path, str | None):
            return None
        if not text:
            return path
    elif not isinstance(image, str):
        return None
    elif image.startswith("data:"):
        _, comma, text = image.partition(",")
        if not comma:
            return None
    else:
        return image if len(image) <= _LONGEST_PATH else None
    return memoryview(text.encode().translate(None, b"\r\n"))


def _digest(text: bytes | memoryview) -> str:
    """Stored fingerprints depend on this. SHA-256 would take longer than the rest of loading."""
    return xxhash.xxh3_128_hexdigest(text)
