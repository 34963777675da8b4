"""The `detections` metric: the F1 of a reply's boxes, matched one to one as COCO matches them."""

from __future__ import annotations

import json
import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, Literal, NamedTuple

from pbench_fixtures.core.errors import ItemError
from pbench_fixtures.core.items import Rubric
from pbench_fixtures.core.requests import Coordinates, Reply
from pbench_fixtures.core.results import Result
from pbench_fixtures.core.tool_calls import ReplyText
from pbench_fixtures.scoring.metrics.boxes import ROUNDING, all_in_pixels
from pbench_fixtures.scoring.metrics.finds import Find, UnreadableError, finds_in
from pbench_fixtures.scoring.metrics.places import Place
from pbench_fixtures.scoring.reasoning import without_reasoning

UNLABELLED = "unlabelled"

Objects = Sequence[Mapping[str, Any]]
"""A reference: for each object its `label` and `box`, and `crowd` if it is a group."""


class Outcome(NamedTuple):
    """What became of a box. A missed one is the reference's, and the others are the reply's."""

    kind: Literal["found", "missed", "false", "ignored"]
    label: str
    box: Place | None


def detections(
    reply: str, answer: Objects, coordinates: Coordinates | None, iou: float = 0.5
) -> tuple[float, str]:
    """Twice the found boxes, over that plus the missed and the false ones."""
    try:
        finds = finds_in(reply, coordinates)
    except UnreadableError as error:
        return 0.0, str(error)
    outcomes = match(finds, answer, coordinates, iou)
    counts = Counter(each.kind for each in outcomes)
    found, missed, false = counts["found"], counts["missed"], counts["false"]
    if not found + missed + false:
        return 1.0, "finds nothing, and there is nothing to find"
    parts = [f"found {found} of {found + missed}"]
    parts += [
        f"{kind}: {count_by_label(outcomes, kind)}" for kind in ("missed", "false") if counts[kind]
    ]
    return 2 * found / (2 * found + missed + false), "; ".join(parts)


def match(
    finds: Sequence[Find], answer: Objects, coordinates: Coordinates | None, iou: float = 0.5
) -> list[Outcome]:
    """Each find in turn takes the free object of its label that it overlaps most."""
    boxes = all_in_pixels([each["box"] for each in answer], coordinates)
    by_label: defaultdict[str, list[tuple[Place, bool]]] = defaultdict(list)
    for each, box in zip(answer, boxes, strict=True):
        by_label[plain_label(each["label"])].append((box, each.get("crowd", False)))
    objects = {label: _Objects(listed) for label, listed in by_label.items()}
    outcomes = []
    for find in finds:
        # A reference without labels takes a find of any name.
        label = "" if "" in objects else plain_label(find.label)
        kind = objects[label].take(find.box, iou) if find.box and label in objects else "false"
        outcomes.append(Outcome(kind, label, find.box))
    for label, own in objects.items():
        outcomes += [Outcome("missed", label, box) for box in own.untaken()]
    return outcomes


def rubrics_of(result: Result) -> list[Rubric]:
    """The rubrics of this metric that its first reply was checked against."""
    rubrics = (check.rubric for check in result.checks if check.text is None)
    return [rubric for rubric in rubrics if rubric and rubric.metric == "detections"]


def outcomes_of(reply: Reply, rubrics: Sequence[Rubric]) -> list[Outcome]:
    """What the reports count and draw. A reply that cannot be read has missed everything."""
    text = ReplyText(without_reasoning(reply.text), reply.tool_calls)
    outcomes = []
    try:
        finds = [] if reply.finish == "refused" else finds_in(text, reply.coordinates)
    except (UnreadableError, ItemError):
        finds = []
    for rubric in rubrics:
        answer, options = map(json.loads, rubric.values[1:])
        with suppress(ItemError):  # Shares of an image whose size was not kept.
            outcomes += match(finds, answer, reply.coordinates, **options)
    return outcomes


def plain_label(label: str) -> str:
    """The same for "Traffic_light" and "a traffic light"."""
    words = " ".join(re.sub(r"(?<=\w)[_-](?=\w)", " ", label.casefold()).split())
    return re.sub(r"\A(?:an?|the) (?=\w{3})", "", words)


class _Objects:
    """The reference's boxes of one label."""

    def __init__(self, listed: Sequence[tuple[Place, bool]]) -> None:
        import numpy as np  # Not at the top: a worker that needs no NumPy starts sooner.

        self._corners = np.array([box for box, _ in listed], dtype=float)
        self._areas = (self._corners[:, 2:] - self._corners[:, :2]).prod(axis=1)
        self._is_crowd = np.array([crowd for _, crowd in listed])
        self._is_free = ~self._is_crowd

    def take(self, box: Place, iou: float) -> Literal["found", "false", "ignored"]:
        area = (box[2] - box[0]) * (box[3] - box[1])
        if not area:
            return "false"
        left, top, right, bottom = self._corners.T
        widths = right.clip(box[0], box[2]) - left.clip(box[0], box[2])
        shared = widths * (bottom.clip(box[1], box[3]) - top.clip(box[1], box[3]))
        least = max(iou - ROUNDING, ROUNDING)
        overlaps = shared / (area + self._areas - shared) * self._is_free
        best = len(overlaps) - 1 - overlaps[::-1].argmax()  # Of equals, COCO takes the last.
        if overlaps[best] >= least:
            self._is_free[best] = False
            return "found"
        # What counts in a crowd is the share of the find that lies inside it.
        return "ignored" if (shared[self._is_crowd] / area >= least).any() else "false"

    def untaken(self) -> list[Place]:
        return list(map(tuple, self._corners[self._is_free].tolist()))


def count_by_label(outcomes: Sequence[Outcome], kind: str) -> str:
    """Such as "2 cat, 1 dog"."""
    counts = Counter(each.label or UNLABELLED for each in outcomes if each.kind == kind)
    return ", ".join(f"{number} {label}" for label, number in counts.most_common())
