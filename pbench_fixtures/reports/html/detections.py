"""What detections.js draws on an item's picture: the found, missed and false boxes."""

from __future__ import annotations

from collections import Counter
from typing import Any

from pbench_fixtures.core.results import Result
from pbench_fixtures.core.text import one_line
from pbench_fixtures.scoring.metrics.detections import count_by_label, outcomes_of, rubrics_of

_KINDS = ("missed", "false", "found", "ignored")
"""If there is no room for all boxes, those of the first kinds are drawn."""


def drawn_boxes(result: Result, before: Result | None, most: int) -> dict[str, Any] | None:
    """In pixels of the item's last image. None unless its first reply has a `detections` check."""
    reply, rubrics = result.reply, rubrics_of(result)
    if not (rubrics and reply and reply.coordinates and reply.coordinates.image):
        return None
    outcomes = outcomes_of(reply, rubrics)
    boxes = [
        (each.kind, one_line(each.label, 24), [round(value, 1) for value in each.box])
        for each in sorted(outcomes, key=lambda each: _KINDS.index(each.kind))
        if each.box
    ]
    earlier = None
    if before and before.reply:
        earlier = Counter(each.kind for each in outcomes_of(before.reply, rubrics))
    return {
        "size": reply.coordinates.image,
        "boxes": boxes[:most],
        "undrawn": len(boxes[most:]),
        "counts": {kind: one_line(count_by_label(outcomes, kind), 120) for kind in _KINDS},
        "before": earlier,
    }
