"""Fits the sample's boxes to images whose size is not the one that their source states."""

from __future__ import annotations

from dataclasses import replace

from pbench_fixtures.core.errors import ItemError
from pbench_fixtures.core.items import FileSource, Item, Suite
from pbench_fixtures.core.text import count
from pbench_fixtures.media.prepare import image_size
from pbench_fixtures.scoring.metrics.boxes import read_boxes, replace_boxes
from pbench_fixtures.suites.described.listing import Listing
from pbench_fixtures.tables.cells import quoted

_Size = tuple[int, int]


def fit_boxes(suite: Suite, listing: Listing) -> Suite:
    """Scales the boxes of a resized image, and adds a note on each kind of difference."""
    items, resized, reshaped = [], [], []
    for item in suite.items:
        fitted = item
        if sizes := _different_sizes(item, listing):
            stated, real = sizes
            example = (
                f"image {quoted(item.id)} is {real[0]} x {real[1]}, not {stated[0]} x {stated[1]}"
            )
            if _has_same_shape(stated, real):
                resized.append(example)
                fitted = _scaled(item, stated, real)
            else:
                reshaped.append(example)
        items.append(fitted)
    notes = list(suite.notes)
    if resized:
        notes.append(
            f"{listing.path.name}: scaled the boxes of {count(len(resized), 'image')} "
            f"of another size than the file states ({resized[0]})."
        )
    if reshaped:
        notes.append(
            f"{listing.path.name}: a right box may score 0 in {count(len(reshaped), 'image')} "
            f"of another shape than the file states ({reshaped[0]}). Use the images that were "
            "labelled, or correct the file's boxes and sizes."
        )
    return replace(suite, items=tuple(items), notes=tuple(notes))


def _different_sizes(item: Item, listing: Listing) -> tuple[_Size, _Size] | None:
    """The stated size and the real one, if the item has boxes and they differ."""
    source = item.media[-1].source if listing.sizes and item.media else None
    stated = listing.sizes.get(source.path.resolve()) if isinstance(source, FileSource) else None
    if not stated:
        return None
    try:
        real = image_size(item.media[-1])
    except ItemError:  # The item reports that when it is asked.
        return None
    return (stated, real) if real != stated and read_boxes(item, real) else None


def _has_same_shape(stated: _Size, real: _Size) -> bool:
    """To within a pixel of rounding. Any other image may have been turned, cropped or padded."""
    return abs(stated[0] * real[1] - stated[1] * real[0]) <= max(*stated, *real)


def _scaled(item: Item, stated: _Size, real: _Size) -> Item:
    factors = (real[0] / stated[0], real[1] / stated[1]) * 2
    boxes = read_boxes(item, stated)
    return replace_boxes(
        item, ([at * factor for at, factor in zip(box, factors, strict=True)] for box in boxes)
    )
