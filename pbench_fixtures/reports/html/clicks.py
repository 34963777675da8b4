"""What clicks.js draws on an item's picture: the reference, and where each model pointed."""

from __future__ import annotations

from typing import Any

from pbench_fixtures.core.requests import Reply
from pbench_fixtures.core.results import Result
from pbench_fixtures.core.tool_calls import ReplyText
from pbench_fixtures.scoring.metrics.boxes import boxes_of, centre, place_in
from pbench_fixtures.scoring.metrics.places import Place
from pbench_fixtures.scoring.reasoning import without_reasoning


def clicks(result: Result, before: Result | None) -> dict[str, Any] | None:
    """In pixels of the item's last image. None unless its first reply has a point or box check."""
    checks = (check for check in result.checks if check.text is None)
    rubrics = [
        check.rubric for check in checks if check.rubric and check.rubric.metric in ("point", "box")
    ]
    size = result.reply and result.reply.coordinates and result.reply.coordinates.image
    if not rubrics or not size:
        return None
    as_box = any(rubric.metric == "box" for rubric in rubrics)
    marks: list[tuple[str, Place | None]] = [
        ("reference", box) for each in rubrics for box in boxes_of(each, size)
    ]
    marks += [
        (side, _pointed_at(each.reply, as_box))
        for side, each in (("before", before), ("now", result))
        if each and each.reply
    ]
    return {"size": size, "marks": [(who, at and [round(v, 1) for v in at]) for who, at in marks]}


def _pointed_at(reply: Reply, as_box: bool) -> Place | None:
    text = ReplyText(without_reasoning(reply.text), reply.tool_calls)
    place = place_in(text, reply.coordinates, box=as_box)
    return place if as_box or place is None else centre(place)
