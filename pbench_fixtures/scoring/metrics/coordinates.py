"""The point or box that a reply names, in pixels of the original image."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator

from pbench_fixtures.core.errors import ItemError
from pbench_fixtures.core.requests import Coordinates
from pbench_fixtures.scoring.metrics.actions import action_in, without_quoted_words
from pbench_fixtures.scoring.metrics.places import Place, in_order, written_place

_LONGEST = 200_000
_SCALES = {"0-1": 1, "0-100": 100, "0-1000": 1000, "0-1000-yx": 1000}
_QWEN_PATCH, _QWEN_FEWEST_PIXELS, _QWEN_MOST_PIXELS = 28, 3_136, 12_845_056

# Forms that have units of their own.
_MOLMO_2 = re.compile(r"""<points\b[^<>]{0,200}?\bcoords=\\?["']([\d\s;:,]+)\\?["']""")
_MOLMO_2_IMAGE = re.compile(r"(?:\A|[;:,\t]) *(\d{1,4}) \d{1,4} (\d{1,4}) (\d{1,4})\b")
_PALIGEMMA = re.compile(r"(?:(?:<loc\d{4}> ?){2}){1,2}")
_FLORENCE_2 = re.compile(r"(?:(?:<loc_\d{1,3}> ?){2}){1,2}")


def find_place(reply: str, coordinates: Coordinates | None, *, box: bool = False) -> Place | None:
    """Where its action or its answer points. With `box`, never a point."""
    reply = without_quoted_words(action_in(reply)) if len(reply) <= _LONGEST else ""
    for shares in _in_own_units(reply):
        if len(shares) == 4 or not box:
            size = image_size_of(coordinates)
            return _ordered(tuple(share * size[i % 2] for i, share in enumerate(shares)))
    place = written_place(reply, box=box, y_first=_is_y_first(coordinates))
    return in_image(place, coordinates) if place else None


def is_nowhere(place: Place) -> bool:
    """Whether it is how one writes that there is no such place: all -1, or a box of all 0."""
    return set(place) == {-1} or tuple(place) == (0, 0, 0, 0)


def listed_box(numbers: Place, coordinates: Coordinates | None) -> Place:
    """Four numbers without names, as a box in pixels of the original image."""
    return in_image(in_order(numbers, y_first=_is_y_first(coordinates)), coordinates)


def in_image(place: Place, coordinates: Coordinates | None) -> Place:
    """A place in the model's units, in pixels of the original image."""
    if is_nowhere(place):
        return place
    if coordinates is None or (coordinates.units == "pixels" and coordinates.image is None):
        return _ordered(place)
    image = image_size_of(coordinates)
    extent = _extent(coordinates.units, coordinates.sent or image)
    return _ordered(tuple(value * image[i % 2] / extent[i % 2] for i, value in enumerate(place)))


def image_size_of(coordinates: Coordinates | None) -> tuple[int, int]:
    if coordinates is None or coordinates.image is None:
        raise ItemError(
            "A point or box that is not in pixels needs the size of its image. "
            "Ask the question with an image, or give verify() its image_size."
        )
    return coordinates.image


def _in_own_units(reply: str) -> Iterator[Place]:
    """The places of Molmo 2, PaliGemma and Florence-2, in shares of the width and height."""
    for tag in _MOLMO_2.finditer(reply):
        # For each image: its number, and then an id, x and y for each point. The last image counts.
        if firsts := _MOLMO_2_IMAGE.findall(tag[1]):
            _, x, y = max(firsts, key=lambda first: int(first[0]))
            yield int(x) / 1000, int(y) / 1000
    for run in _PALIGEMMA.findall(reply):
        yield in_order(tuple(int(value) / 1024 for value in re.findall(r"\d+", run)), y_first=True)
    for run in _FLORENCE_2.findall(reply):
        yield tuple(int(value) / 1000 for value in re.findall(r"\d+", run))


def _is_y_first(coordinates: Coordinates | None) -> bool:
    return coordinates is not None and coordinates.units == "0-1000-yx"


def _ordered(place: Place) -> Place:
    xs, ys = place[::2], place[1::2]
    return place if len(place) == 2 else (min(xs), min(ys), max(xs), max(ys))


def _extent(units: str, sent: tuple[int, int]) -> tuple[float, float]:
    """What the model would write for the picture's bottom right corner."""
    if units in _SCALES:
        return _SCALES[units], _SCALES[units]
    return _qwen_size(sent) if units == "qwen2.5" else sent


def _qwen_size(size: tuple[int, int]) -> tuple[int, int]:
    """Qwen2.5-VL resizes each side to whole patches, keeping the area within its limits."""
    patches = [round(side / _QWEN_PATCH) for side in size]
    pixels = math.prod(patches) * _QWEN_PATCH**2
    # In this order of operations: a 16:9 screen comes out at a whole number, give or take a bit.
    if pixels > _QWEN_MOST_PIXELS:
        excess = math.sqrt(math.prod(size) / _QWEN_MOST_PIXELS)
        patches = [math.floor(side / excess / _QWEN_PATCH) for side in size]
    elif pixels < _QWEN_FEWEST_PIXELS:
        growth = math.sqrt(_QWEN_FEWEST_PIXELS / math.prod(size))
        patches = [math.ceil(side * growth / _QWEN_PATCH) for side in size]
    width, height = (max(1, count) * _QWEN_PATCH for count in patches)
    return width, height
