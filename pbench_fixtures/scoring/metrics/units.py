"""Gives a reply the `Coordinates` that it was written in, which then stay with it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import cast

from pbench_fixtures.core.errors import ItemError
from pbench_fixtures.core.items import Item
from pbench_fixtures.core.requests import Coordinates, Reply, Units
from pbench_fixtures.core.results import Result
from pbench_fixtures.core.settings import MediaSettings
from pbench_fixtures.scoring.metrics.boxes import has_box


def with_coordinates(
    reply: Reply, item: Item, units: Units | None, shown: MediaSettings | None
) -> Reply:
    """`shown` is how the images were prepared, if they were. A replayed reply may know better."""
    has_boxes = any(map(has_box, item.rubrics))
    reply, resized = _without_processors_size(reply)
    if units != "qwen2.5":
        resized = None
    # A Python test's question has no rubrics yet, so any may follow.
    # If a box is added later, the run's settings would not tell the size that a PDF was drawn at,
    # nor the size that a processor chose.
    has_pdf = any(media.is_pdf for media in item.media)
    if not (has_boxes or has_pdf or resized) and (item.rubrics or item.task):
        return reply
    # Not at the top: a worker that scores no box starts sooner without the image libraries.
    from pbench_fixtures.media.prepare import image_size, sent_size

    known = reply.coordinates or Coordinates("pixels")
    units = units or known.units
    images = [media for media in item.media if media.kind == "image"]
    if item.conversation and "image_url" in item.conversation.part_types:
        images = []  # The last picture may be one that is given by its URL, of unknown size.
    if not images:
        if has_boxes and item.media and not item.conversation:
            raise ItemError("A point or box is measured on an image. Give the item a still frame.")
        return reply if units == "pixels" else replace(reply, coordinates=Coordinates(units))
    size = images[-1].size or image_size(images[-1])
    if resized:
        # "qwen2.5" would resize it once more, by limits that the user may have changed.
        return replace(reply, coordinates=Coordinates("pixels", size, resized))
    sent = sent_size(images[-1], size, shown) if shown else size
    return replace(reply, coordinates=Coordinates(units, size, known.sent or sent))


def _without_processors_size(reply: Reply) -> tuple[Reply, tuple[int, int] | None]:
    """A local model reports what its processor resized the image to, but knows no original."""
    known = reply.coordinates
    if known and known.units == "qwen2.5" and known.sent and not known.image:
        return replace(reply, coordinates=None), known.sent
    return reply, None


def as_recorded(old: Result, new: Result, settings: Mapping[str, str]) -> Result:
    """Gives `old` the units in its baseline's `settings`, if its item had no box back then."""
    now = new.reply.coordinates if new.reply else None
    if old.reply is None or old.reply.coordinates or not now:
        return old
    from pbench_fixtures.media.images import fitted

    side = settings.get("max_image_side", "")
    sent = now.image and fitted(now.image, int(side) if side.isdecimal() else 0)
    units = cast("Units", settings.get("coordinates", "pixels"))
    return replace(old, reply=replace(old.reply, coordinates=Coordinates(units, now.image, sent)))
