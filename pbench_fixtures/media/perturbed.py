"""A picture under a perturbation, and where that takes a box in it."""

from __future__ import annotations

import io
import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, TypeAlias

from PIL import Image, ImageFilter, TiffImagePlugin

from pbench_fixtures.core.errors import ItemError, described
from pbench_fixtures.core.imports import import_callable
from pbench_fixtures.core.items import Source
from pbench_fixtures.core.perturbations import Perturbation
from pbench_fixtures.core.requests import Picture
from pbench_fixtures.core.settings import MediaSettings
from pbench_fixtures.media.pages import convert_pages

Size: TypeAlias = tuple[int, int]

_QUALITY = 95
# Blur and noise grow with a picture beyond this size, or resizing it would hide them.
_UNIT_SIDE = 1000


@dataclass(frozen=True)
class PerturbedSource:
    original: Source
    perturbation: Perturbation
    seed: int
    root: Path
    """Where the user's function is imported from."""
    keeps_size: bool = False
    """The item has a box, which cannot follow a function that changes the size."""
    pages: tuple[int, ...] = ()
    pdf_dpi: int = MediaSettings.pdf_dpi

    def open(self) -> BinaryIO:
        """A JPEG or PNG, or a TIFF if there are several pages."""
        with self.original.open() as file:
            converted = convert_pages(
                file, MediaSettings(0, _QUALITY, pdf_dpi=self.pdf_dpi), self.pages
            )
            files = [self._page(upright, place) for place, (upright, _) in enumerate(converted)]
        return files[0] if len(files) == 1 else _as_tiff(files)

    def _page(self, upright: Picture, place: int) -> BinaryIO:
        seed = (self.seed + place) % 2**32
        image = self._changed(Image.open(io.BytesIO(upright.data)).convert("RGB"), seed)
        saved = io.BytesIO()
        if self.perturbation.name == "jpeg":
            image.save(saved, "JPEG", quality=round(self.perturbation.level or 0))
        else:
            kind = upright.mime.removeprefix("image/")
            image.save(saved, kind, quality=_QUALITY, compress_level=1)
        saved.seek(0)
        return saved

    def _changed(self, image: Image.Image, seed: int) -> Image.Image:
        level, scale = self.perturbation.level or 0, max(1, max(image.size) / _UNIT_SIDE)
        match self.perturbation.name:
            case "jpeg":
                return image
            case "blur":
                return image.filter(ImageFilter.GaussianBlur(level * scale))
            case "noise":
                return _noisy(image, level, round(scale), seed)
            case "rotate":
                return image.rotate(level, Image.Resampling.BICUBIC, expand=True, fillcolor="gray")
            case "shrink":
                return image.resize(
                    new_size(self.perturbation, image.size), Image.Resampling.LANCZOS
                )
            case "darken":
                return image.point([round(value * level) for value in range(256)] * 3)
        return self._by_user(image)

    def _by_user(self, image: Image.Image) -> Image.Image:
        name, level, size = self.perturbation.name, self.perturbation.level, image.size
        function = import_callable(name, self.root, "--pb-perturb")
        try:
            changed = function(image) if level is None else function(image, level)
        except Exception as error:
            raise ItemError(f"The perturbation {name} raised {described(error)}.") from None
        if not isinstance(changed, Image.Image):
            raise ItemError(f"The perturbation {name} must return a PIL image.")
        if self.keeps_size and changed.size != size:
            raise ItemError(
                f"The perturbation {name} changed the size of a picture that has a reference box, "
                "which cannot follow it. Keep the size."
            )
        return changed.convert("RGB")


def new_size(perturbation: Perturbation, size: Size) -> Size:
    level = perturbation.level or 0
    if perturbation.name == "shrink":
        return max(1, round(size[0] * level)), max(1, round(size[1] * level))
    if perturbation.name == "rotate":
        return Image.new("1", size).rotate(level, expand=True).size
    return size


def moved_box(perturbation: Perturbation, size: Size, box: Sequence[float]) -> list[float]:
    """Once rotated, it is the upright box around the four corners."""
    width, height = new_size(perturbation, size)
    if perturbation.name != "rotate":
        return [box[n] * (height / size[1] if n % 2 else width / size[0]) for n in range(4)]
    angle = math.radians(perturbation.level or 0)
    corners = [(x - size[0] / 2, y - size[1] / 2) for x in box[::2] for y in box[1::2]]
    xs = [width / 2 + x * math.cos(angle) + y * math.sin(angle) for x, y in corners]
    ys = [height / 2 - x * math.sin(angle) + y * math.cos(angle) for x, y in corners]
    return [max(0, min(xs)), max(0, min(ys)), max(xs), max(ys)]


def _as_tiff(files: Sequence[BinaryIO]) -> BinaryIO:
    """Holds the pixels of one page at a time, which `save_all` would not."""
    tiff = io.BytesIO()
    with TiffImagePlugin.AppendingTiffWriter(tiff) as writer:
        for file in files:
            Image.open(file).save(writer, "TIFF", compression="jpeg", quality=_QUALITY)
            writer.newFrame()
    return io.BytesIO(tiff.getvalue())  # The writer seeks in its file again when it is freed.


def _noisy(image: Image.Image, deviation: float, grain: int, seed: int) -> Image.Image:
    import numpy as np

    shape = math.ceil(image.height / grain), math.ceil(image.width / grain), 3
    # Of numpy's generators, only this one promises the same numbers in every release.
    noise = np.random.RandomState(seed).normal(0, deviation, shape).round().astype(np.int16)
    spread = noise.repeat(grain, axis=0).repeat(grain, axis=1)[: image.height, : image.width]
    return Image.fromarray((np.asarray(image) + spread).clip(0, 255).astype(np.uint8))
