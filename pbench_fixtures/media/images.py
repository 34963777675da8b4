"""Images as cameras and tools write them, made into the one picture that every backend gets.

These functions raise whatever Pillow does on a bad file. `prepare` turns that into an `ItemError`.
"""

from __future__ import annotations

import io
import os
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import BinaryIO, TypeVar

from PIL import ExifTags, Image, TiffImagePlugin, UnidentifiedImageError

from pbench_fixtures.core.requests import Picture, Sound
from pbench_fixtures.core.settings import MediaSettings
from pbench_fixtures.media import integrity, tones

MAX_PIXELS = 175_000_000

# Not all that Pillow knows: some of its readers start other programs.
_FORMATS = ("JPEG", "PNG", "WEBP", "GIF", "BMP", "TIFF", "AVIF", "PPM", "JPEG2000")
_TURNS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
# In a TIFF page's NewSubfileType: it is a thumbnail or a mask of another page.
_NOT_A_PAGE = 0b101

# Threads, not a semaphore: the allocator keeps freed memory for each thread that ever decoded.
_LARGE_PIXELS = 4_000_000
_large_decodes = ThreadPoolExecutor(1, "pbench-large-image")
_small_decodes = ThreadPoolExecutor(min(4, os.cpu_count() or 1), "pbench-image")

T = TypeVar("T")


@dataclass(frozen=True)
class Prepared:
    """What a model gets of one file: its pages or frames, and perhaps its sound."""

    pictures: tuple[Picture, ...]
    size: tuple[int, int]
    """The upright width and height of the original, or of its first page."""
    sound: Sound | None = None

    @property
    def parts(self) -> tuple[Picture | Sound, ...]:
        return (*self.pictures, self.sound) if self.sound else self.pictures


def untouched(file: BinaryIO, settings: MediaSettings) -> Picture | None:
    """The file itself, if it is a sound JPEG or PNG that fits and that all servers read alike."""
    if not integrity.is_jpeg_or_png(file):
        return None
    image, repaired = _open(file)
    if (
        repaired
        or image.format not in ("JPEG", "PNG")
        or image.mode not in ("RGB", "L", "RGBA", "LA", "P", "1")
        or getattr(image, "is_animated", False)
        or fitted(image.size, settings.max_side) != image.size
        or _orientation(image, file) != 1
    ):
        return None
    file.seek(0)
    data = file.read()
    if image.format == "JPEG":
        sample = integrity.jpeg_sample(data)
        if image.info.get("progressive"):
            on_decoder(image.size, lambda: _try_decoding(sample))
        else:
            _try_decoding(sample)
    elif (
        not integrity.png_is_sound(data)
        or (image.has_transparency_data and not on_decoder(image.size, lambda: _is_opaque(data)))
        or (
            tones.has_deep_colour(image) and on_decoder(image.size, lambda: bool(_brightened(data)))
        )
    ):
        return None
    return Picture(data, f"image/{image.format.lower()}", *image.size)


def pages(file: BinaryIO) -> list[int]:
    """The frames to send: each page of a TIFF, and only the first of an animation."""
    image, _ = _open(file)
    if not isinstance(image, TiffImagePlugin.TiffImageFile):
        return [0]
    found = []
    for index in range(image.n_frames):
        image.seek(index)
        if not image.tag_v2.get(ExifTags.Base.NewSubfileType, 0) & _NOT_A_PAGE:
            found.append(index)
    return found or [0]


def convert(
    file: BinaryIO, settings: MediaSettings, page: int = 0, *, lossless: bool = True
) -> tuple[Picture, tuple[int, int]]:
    """The upright, opaque picture that fits, and the upright size of the original.

    With `lossless`, a PNG or GIF that needs no resizing keeps its exact pixels.
    """
    image, _ = _open(file, page)
    orientation = _orientation(image, file) or 1
    original, target = image.size, fitted(image.size, settings.max_side)
    exact = lossless and image.format in ("PNG", "GIF") and target == original

    def work() -> Picture:
        # Opened again so that this thread frees the pixels before it takes the next image.
        source, box = _verified(file, page), (0.0, 0.0, float(original[0]), float(original[1]))
        if source.format in ("JPEG", "MPO") and (drafted := source.draft(None, target)):
            box = drafted[1]
        if tones.has_deep_colour(source):
            source = tones.brightened(lambda: _verified(file, page)) or _verified(file, page)
        flat = _shrunk(source, target, box)
        if orientation in _TURNS:
            flat = flat.transpose(_TURNS[orientation])
        return _saved(flat, "PNG" if exact else "JPEG", settings)

    # A progressive JPEG's decoder holds the whole image, whatever the size of the draft.
    if image.format in ("JPEG", "MPO") and not image.info.get("progressive"):
        image.draft(None, target)
    return on_decoder(image.size, work), _upright(original, orientation)


def encode(image: Image.Image, settings: MediaSettings, seconds: float | None = None) -> Picture:
    """An upright image in memory, such as a video's frame, as a JPEG that fits."""
    flat = _shrunk(image, fitted(image.size, settings.max_side), (0, 0, *image.size))
    return _saved(flat, "JPEG", settings, seconds)


def mime(file: BinaryIO) -> str:
    image, _ = _open(file)
    # A camera's JPEG with a second picture in it is an MPO to Pillow.
    return "image/jpeg" if image.format == "MPO" else str(image.get_format_mimetype())  # type: ignore[attr-defined]


def upright_size(file: BinaryIO, page: int = 0) -> tuple[int, int]:
    image, _ = _open(file, page)
    return _upright(image.size, _orientation(image, file) or 1)


def _open(file: BinaryIO, page: int = 0) -> tuple[Image.Image, bool]:
    """The image with only its header read, and whether metadata had to be dropped for that."""
    too_large = f"more than the limit of {MAX_PIXELS:,} pixels. Make it smaller"
    try:
        try:
            image, repaired = Image.open(file, formats=_FORMATS), False
        except (UnidentifiedImageError, ValueError, SyntaxError, UserWarning):
            image, repaired = Image.open(integrity.without_metadata(file), formats=_FORMATS), True
        image.seek(page)
    except Image.DecompressionBombError:
        raise ValueError(f"it has {too_large}") from None
    if image.width * image.height > MAX_PIXELS:
        raise ValueError(f"{image.width} x {image.height} is {too_large}")
    return image, repaired


def _verified(file: BinaryIO, page: int) -> Image.Image:
    """The image, after checks that Pillow leaves out: it would draw a half-downloaded file."""
    image, _ = _open(file, page)
    file.seek(0)
    if image.format in ("JPEG", "MPO"):
        integrity.jpeg_sample(file.read())
    elif image.format == "PNG" and not integrity.png_is_sound(file.read()):
        return Image.open(integrity.without_metadata(file), formats=["PNG"])
    return image


def _orientation(image: Image.Image, file: BinaryIO) -> int | None:
    """From 1 to 8, or None if the metadata is broken."""
    if image.format == "TIFF":
        return 1  # Pillow turns these itself.
    if image.format == "PNG" and "exif" not in image.info and (exif := integrity.png_exif(file)):
        image.info["exif"] = exif
    try:
        # Not from the image itself: a PNG would decode its pixels, and a JPEG hide a failure.
        header = Image.Image()
        header.info = image.info
        orientation = header.getexif().get(ExifTags.Base.Orientation, 1)
    except Exception:
        return None
    return int(orientation) if orientation in range(1, 9) else None


def _upright(size: tuple[int, int], orientation: int) -> tuple[int, int]:
    return (size[1], size[0]) if orientation >= 5 else size


def fitted(size: tuple[int, int], max_side: int) -> tuple[int, int]:
    if not max_side or max(size) <= max_side:
        return size
    width, height = (max(1, round(side * max_side / max(size))) for side in size)
    return width, height


def on_decoder(size: tuple[int, int], work: Callable[[], T]) -> T:
    """Does `work`, which holds a picture of that size, on one of the few threads that may."""
    large = size[0] * size[1] > _LARGE_PIXELS
    return (_large_decodes if large else _small_decodes).submit(work).result()


def _try_decoding(jpeg: bytes) -> None:
    image = Image.open(io.BytesIO(jpeg), formats=["JPEG"])
    image.draft("L", (1, 1))
    image.load()


def _brightened(png: bytes) -> Image.Image | None:
    return tones.brightened(lambda: Image.open(io.BytesIO(png), formats=["PNG"]))


def _is_opaque(png: bytes) -> bool:
    image: Image.Image = Image.open(io.BytesIO(png), formats=["PNG"])
    if image.mode not in ("RGBA", "LA"):
        image = image.convert("RGBA")
    return image.getchannel("A").getextrema() == (255, 255)


def _shrunk(
    image: Image.Image, size: tuple[int, int], box: tuple[float, float, float, float]
) -> Image.Image:
    """The part `box` of any image, in 8-bit grey or RGB at `size`."""
    if image.mode not in ("RGB", "L") or image.has_transparency_data:
        factor = max(1, min(image.width // size[0], image.height // size[1]) // 2)
        image, box = tones.flattened(image, factor), (0, 0, box[2] / factor, box[3] / factor)
    if image.size == size:
        return image
    return image.resize(size, Image.Resampling.LANCZOS, box, reducing_gap=2.0)


def _saved(
    image: Image.Image, kind: str, settings: MediaSettings, seconds: float | None = None
) -> Picture:
    # Pillow lets other threads run only while it encodes to a real file.
    with tempfile.TemporaryFile() as file:
        if kind == "PNG" or max(image.size) > 65_500:  # The longest side that a JPEG can have.
            kind = "PNG"
            image.save(file, kind, compress_level=3, icc_profile=None)
        else:
            image.save(file, kind, quality=settings.jpeg_quality, comment=b"", xmp=b"")
        file.seek(0)
        return Picture(file.read(), f"image/{kind.lower()}", *image.size, seconds)
