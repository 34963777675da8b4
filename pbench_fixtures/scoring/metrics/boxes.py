"""The `point` and `box` metrics, and the reference boxes of an item."""

from __future__ import annotations

import json
from collections.abc import Iterable, Sequence
from dataclasses import replace

from pbench_fixtures.core.items import Item, Rubric
from pbench_fixtures.core.requests import Coordinates
from pbench_fixtures.core.tool_calls import calls_of, in_words
from pbench_fixtures.scoring.metrics.absence import says_absent
from pbench_fixtures.scoring.metrics.actions import action_in
from pbench_fixtures.scoring.metrics.calls import texts_with_places
from pbench_fixtures.scoring.metrics.coordinates import find_place, image_size_of, is_nowhere
from pbench_fixtures.scoring.metrics.places import Place
from pbench_fixtures.scoring.metrics.references import ABSENT

ROUNDING = 1e-6
_SAYS_ABSENT = "says that the target is absent"


def point(reply: str, answer: Place | str, coordinates: Coordinates | None) -> tuple[bool, str]:
    """A point, or the centre of a box, lies in the reference. Its edges count."""
    if isinstance(answer, str):
        return _is_absent(reply, coordinates)
    if (place := place_in(reply, coordinates)) is None:
        return False, "the reply names no point"
    if is_nowhere(place):
        return False, _SAYS_ABSENT
    left, top, right, bottom = all_in_pixels([answer], coordinates)[0]
    x, y = centre(place)
    hit = max(left - x, x - right, top - y, y - bottom) <= ROUNDING
    return hit, f"points at pixel ({x:.0f}, {y:.0f})"


def box(
    reply: str, answer: Place | str, coordinates: Coordinates | None, iou: float = 0.5
) -> tuple[bool, str]:
    """The intersection with the reference is at least `iou` of their union."""
    if isinstance(answer, str):
        return _is_absent(reply, coordinates)
    if (place := place_in(reply, coordinates, box=True)) is None:
        return False, "the reply names no box"
    (truth,) = all_in_pixels([answer], coordinates)
    shared = _area((*map(max, place[:2], truth[:2]), *map(min, place[2:], truth[2:])))
    overlap = shared / (_area(place) + _area(truth) - shared)
    return overlap > 0 and overlap >= iou - ROUNDING, f"overlap {overlap:.2f}"


def place_in(reply: str, coordinates: Coordinates | None, *, box: bool = False) -> Place | None:
    """Where a reply points. If it makes a call, its prose does not count."""
    texts = texts_with_places(calls_of(reply)) if calls_of(reply) else [reply]
    return next(filter(None, (find_place(text, coordinates, box=box) for text in texts)), None)


def centre(place: Place) -> Place:
    return (place[0] + place[-2]) / 2, (place[1] + place[-1]) / 2


def all_in_pixels(references: Sequence[Place], coordinates: Coordinates | None) -> list[Place]:
    """References with no value above 1 are in shares of the image's width and height."""
    if not references or max(map(max, references)) > 1:
        return list(map(tuple, references))
    size = image_size_of(coordinates)
    return [tuple(value * size[i % 2] for i, value in enumerate(each)) for each in references]


def has_box(rubric: Rubric | None) -> bool:
    """Whether it reads places in a reply. Its reference may still be that there is none."""
    return rubric is not None and rubric.metric in ("point", "box", "detections")


def wants_nothing(rubric: Rubric) -> bool:
    """Whether the right reply is that the picture does not have what was asked for."""
    if not has_box(rubric):
        return False
    answer = json.loads(rubric.values[1])
    if rubric.metric == "detections":
        return all(each.get("crowd") for each in answer)
    return bool(answer == ABSENT)


def boxes_of(rubric: Rubric, size: tuple[int, int]) -> list[Place]:
    """Its references, in pixels of an image of that size."""
    answer = json.loads(rubric.values[1])
    if rubric.metric == "detections":
        return all_in_pixels([each["box"] for each in answer], Coordinates("pixels", size))
    return all_in_pixels([] if answer == ABSENT else [answer], Coordinates("pixels", size))


def read_boxes(item: Item, size: tuple[int, int]) -> list[Place]:
    """The references of an item, in pixels of its last image, which has that `size`."""
    return [box for rubric in item.rubrics if has_box(rubric) for box in boxes_of(rubric, size)]


def replace_boxes(item: Item, boxes: Iterable[Sequence[float]]) -> Item:
    """`item` with other references: one for each of `read_boxes`, in its order and units."""
    new = ([round(float(value), 2) for value in box] for box in boxes)

    def moved(rubric: Rubric) -> Rubric:
        if not has_box(rubric):
            return rubric
        answer = json.loads(rubric.values[1])
        if rubric.metric == "detections":
            answer = [each | {"box": next(new)} for each in answer]
        elif answer != ABSENT:
            answer = next(new)
        written = json.dumps(answer, ensure_ascii=False)
        return Rubric("scorer", (rubric.metric, written, rubric.values[2]))

    must_right = tuple(map(moved, item.must_right))
    return replace(item, must_right=must_right, easy_wrong=tuple(map(moved, item.easy_wrong)))


def _is_absent(reply: str, coordinates: Coordinates | None) -> tuple[bool, str]:
    """Whoever names a place has not said that there is none, whatever their words are."""
    calls = calls_of(reply)
    if place := place_in(reply, coordinates):
        if not is_nowhere(place):
            x, y = centre(place)
            return False, f"points at pixel ({x:.0f}, {y:.0f}), but the target is absent"
    elif not says_absent("\n".join(map(in_words, calls)) or action_in(reply)):
        return False, "the reply does not say that the target is absent"
    return True, _SAYS_ABSENT


def _area(corners: Place) -> float:
    left, top, right, bottom = corners
    return max(0, right - left) * max(0, bottom - top)
