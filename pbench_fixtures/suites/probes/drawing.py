"""The scenes that the probes show, and the ways of storing them."""

import io
import struct
from typing import Any

import numpy as np
from PIL import ExifTags, Image, ImageCms, ImageDraw, ImageFont, PngImagePlugin

SIDE = 448
_CORNERS = {"triangle": 3, "square": 4, "pentagon": 5, "hexagon": 6, "circle": 90}
_STORED_AS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_90,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_270,
}


def blank(colour: str = "white", side: int = SIDE) -> Image.Image:
    return Image.new("RGB", (side, side), colour)


def written(
    image: Image.Image, text: str, at: tuple[float, float], height: float, ink: str = "black"
) -> Image.Image:
    """A copy with text on it. Its centre and its height are shares of the picture's size."""
    image = image.copy()
    font = ImageFont.load_default(max(1, round(height * min(image.size))))
    place = (at[0] * image.width, at[1] * image.height)
    ImageDraw.Draw(image).text(place, text, ink, font, anchor="mm")
    return image


def figure(shape: str, colour: str, ground: str = "white", side: int = SIDE) -> Image.Image:
    image = blank(ground, side)
    circle = (side * 0.5, side * 0.38, side * 0.3)
    ImageDraw.Draw(image).regular_polygon(circle, _CORNERS[shape], fill=colour)
    return image


def card(
    word: str, colour: str, shape: str = "circle", ground: str = "white", side: int = SIDE
) -> Image.Image:
    """A shape with a word below it."""
    return written(figure(shape, colour, ground, side), word, (0.5, 0.83), 0.22)


def strip(word: str, colour: str, size: tuple[int, int]) -> Image.Image:
    """A word at one end and a patch of colour at the other, with nothing in the centre."""
    short = min(size)
    image = Image.new("RGB", size, "white")
    image.paste(colour, (size[0] - short // 2, size[1] - short // 2, *size))
    label = Image.new("RGB", (min(size[0], max(short, size[0] // 3)), short // 2), "white")
    image.paste(written(label, word, (0.5, 0.5), min(0.9, label.width / label.height / 4)))
    return image


def dots(number: int, colour: str) -> Image.Image:
    image = blank()
    for cell in np.random.RandomState(number).permutation(25)[:number]:
        centre = (64 + 80 * int(cell % 5), 64 + 80 * int(cell // 5))
        ImageDraw.Draw(image).circle(centre, 26, colour)
    return image


def small_print(text: str, size: tuple[int, int], pixels: int) -> Image.Image:
    return written(Image.new("RGB", size, "white"), text, (0.5, 0.5), pixels / min(size))


def framed(colour: str, side: int, pixels: int) -> Image.Image:
    image = blank(side=side)
    ImageDraw.Draw(image).rectangle((0, 0, side - 1, side - 1), outline=colour, width=pixels)
    return image


def stripes(colours: tuple[str, str], side: int, *, checked: bool = False) -> Image.Image:
    """Lines of one pixel. A filter without antialiasing turns them into broad bands."""
    y, x = np.indices((side, side))
    second = Image.fromarray((x + y * checked) % 2 == 1)
    return Image.composite(blank(colours[1], side), blank(colours[0], side), second)


def rings(side: int) -> Image.Image:
    """A zone plate: its rings get closer outwards, so each filter blurs them at another radius."""
    y, x = np.indices((side, side)) - side // 2
    return Image.fromarray((x * x + y * y) // side % 2 == 0).convert("RGB")


def stencilled(word: str, ink: Image.Image, ground: Image.Image) -> Image.Image:
    mask = written(blank("black", ink.width), word, (0.5, 0.5), 0.3, "white")
    return Image.composite(ink, ground, mask.convert("L"))


def hiding(shown: Image.Image, hidden: Image.Image) -> Image.Image:
    """`shown` with its white made transparent, and `hidden` in the pixels that cannot be seen."""
    opaque = Image.fromarray(np.asarray(shown.convert("L")) < 240)
    image = Image.composite(shown, hidden, opaque)
    image.putalpha(opaque.convert("L"))
    return image


def with_alpha(image: Image.Image, alpha: int) -> Image.Image:
    image = image.copy()
    image.putalpha(alpha)
    return image


def png(image: Image.Image, **options: Any) -> bytes:
    return _saved(image, "PNG", optimize=True, **options)


def jpeg(image: Image.Image, quality: int = 80, **options: Any) -> bytes:
    return _saved(image, "JPEG", quality=quality, **options)


def oriented_jpeg(upright: Image.Image, orientation: int) -> bytes:
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    return jpeg(upright.transpose(_STORED_AS[orientation]), exif=exif)


def profiled_jpeg(image: Image.Image) -> bytes:
    """With a colour profile in which red and blue have changed places."""
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    red, blue = profile.index(b"rXYZ"), profile.index(b"bXYZ")
    swapped = bytearray(profile)
    swapped[red], swapped[blue] = profile[blue], profile[red]
    swapped[24:36] = struct.pack(">6H", 2000, 1, 1, 0, 0, 0)  # In place of today's date.
    return jpeg(image, icc_profile=bytes(swapped))


def linear_png(image: Image.Image) -> bytes:
    """With a gamma of 1, so that a decoder that applies it gives a lighter picture."""
    chunks = PngImagePlugin.PngInfo()
    chunks.add(b"gAMA", struct.pack(">I", 100_000))
    return png(image, pnginfo=chunks)


def sixteen_bit_png(image: Image.Image) -> bytes:
    """It has no black, so that a decoder that clips it to 8 bits gives a blank page."""
    return png(Image.fromarray(np.asarray(image.convert("L"), np.uint16) * 200 + 8000))


def padded_png(image: Image.Image) -> bytes:
    """Pictures of one size give files of one length, whose first 4 KiB are the same."""

    def padded(after: int) -> bytes:
        chunks = PngImagePlugin.PngInfo()
        chunks.add_text("Comment", " " * 4096)
        chunks.add(b"paDd", bytes(after), after_idat=True)
        return png(image, pnginfo=chunks)

    return padded(14_000 - len(padded(0)))


def _saved(image: Image.Image, format: str, **options: Any) -> bytes:
    file = io.BytesIO()
    image.save(file, format, **options)
    return file.getvalue()
