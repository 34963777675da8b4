"""The `point` and `box` metrics, and the reference boxes of an item."""

from __future__ import annotations

import json
from collections.abc import Iterable, Sequence
from dataclasses import replace

from pbench_fixtures.core.items import Item, Rubric
from pbench_fixtures.core.requests import Coordinates
from pbench_fixtures.core.tool_calls import calls_of
from pbench_fixtures.scoring.metrics.calls import texts_with_places
from pbench_fixtures.scoring.metrics.coordinates import Place, find_place, image_size_of

_ROUNDING = 1e-6


def point(reply: str, answer: Place, coordinates: Coordinates | None) -> tuple[bool, str]:
    """A point, or the centre of a box, lies in the reference. Its edges count."""
    if (place := place_in(reply, coordinates)) is None:
        return False, "the reply names no point"
    left, top, right, bottom = in_pixels(answer, coordinates)
    x, y = centre(place)
    hit = max(left - x, x - right, top - y, y - bottom) <= _ROUNDING
    return hit, f"points at pixel ({x:.0f}, {y:.0f})"


def box(
    reply: str, answer: Place, coordinates: Coordinates | None, iou: float = 0.5
) -> tuple[bool, str]:
    """The intersection with the reference is at least `iou` of their union."""
    if (place := place_in(reply, coordinates, box=True)) is None:
        return False, "the reply names no box"
    truth = in_pixels(answer, coordinates)
    shared = _area((*map(max, place[:2], truth[:2]), *map(min, place[2:], truth[2:])))
    overlap = shared / (_area(place) + _area(truth) - shared)
    return overlap > 0 and overlap >= iou - _ROUNDING, f"overlap {overlap:.2f}"


def place_in(reply: str, coordinates: Coordinates | None, *, box: bool = False) -> Place | None:
    """Where a reply points. If it makes a call, its prose does not count."""
    texts = texts_with_places(calls_of(reply)) if calls_of(reply) else [reply]
    return next(filter(None, (find_place(text, coordinates, box=box) for text in texts)), None)


def centre(place: Place) -> Place:
    return (place[0] + place[-2]) / 2, (place[1] + place[-1]) / 2


def in_pixels(reference: Place, coordinates: Coordinates | None) -> Place:
    """A reference with no value above 1 is in shares of the image's width and height."""
    if max(reference) > 1:
        return tuple(reference)
    size = image_size_of(coordinates)
    return tuple(value * size[i % 2] for i, value in enumerate(reference))


def has_box(rubric: Rubric | None) -> bool:
    return rubric is not None and rubric.metric in ("point", "box")


def box_of(rubric: Rubric, size: tuple[int, int]) -> Place:
    """Its reference, in pixels of an image of that size."""
    return in_pixels(json.loads(rubric.values[1]), Coordinates("pixels", size))


def read_boxes(item: Item, size: tuple[int, int]) -> list[Place]:
    """The references of an item, in pixels of its last image, which has that `size`."""
    return [box_of(rubric, size) for rubric in item.rubrics if has_box(rubric)]


def replace_boxes(item: Item, boxes: Iterable[Sequence[float]]) -> Item:
    """`item` with other references: one for each of `read_boxes`, in its order and units."""
    new = iter(boxes)

    def moved(rubric: Rubric) -> Rubric:
        if not has_box(rubric):
            return rubric
        corners = json.dumps([round(float(value), 2) for value in next(new)])
        return Rubric("scorer", (rubric.metric, corners, rubric.values[2]))

    must_right = tuple(map(moved, item.must_right))
    return replace(item, must_right=must_right, easy_wrong=tuple(map(moved, item.easy_wrong)))


def _area(corners: Place) -> float:
    left, top, right, bottom = corners
    return max(0, right - left) * max(0, bottom - top)
