"""Which rows of a log are not independent: those on one picture, and rotations of one question."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

from pbench_fixtures.core.digests import digest
from pbench_fixtures.core.results import Result
from pbench_fixtures.engine.groups import with_shown_groups
from pbench_fixtures.offline.logs.columns import short_name
from pbench_fixtures.offline.logs.rows import LogRow, item_id, texts

_IMAGES = ("input_media", "image_id", "image_path", "image")
FIELDS = (*_IMAGES, "g_index")
_ROTATION_STEP = 1_000_000


def links(rows: Sequence[LogRow]) -> dict[str, tuple[str, ...]]:
    """By id, a digest of each thing that an item may share with others."""
    names = dict.fromkeys(name for row in rows for name in row.fields)
    images = [name for image in _IMAGES for name in names if short_name(name) == image]
    # A field with one value throughout, such as a placeholder, tells no pictures apart.
    images = [name for name in images if len({row.fields.get(name) for row in rows} - {None}) > 1]
    indexes = [name for name in names if short_name(name) == "g_index"]
    originals = {row.id: _original(row, indexes) for row in rows}
    copies = Counter(originals.values())
    found = {}
    for row in rows:
        shared = [digest(picture) for picture in texts(row.value(images))]
        if copies[originals[row.id]] > 1:
            shared.append(digest(originals[row.id]))
        found[row.id] = tuple(shared)
    return found


def _original(row: LogRow, indexes: Sequence[str]) -> tuple[str, ...]:
    """Equal for the copies of a question whose options MMBench rotated."""
    if index := row.value(indexes):
        return ("g_index", item_id(index))
    # Other data sets have large ids too, so the question must be the same.
    if row.id.isdecimal() and len(row.id) < 9:
        return (str(int(row.id) % _ROTATION_STEP), row.question)
    return (row.id,)


def grouped(results: Sequence[Result], shared: Mapping[str, tuple[str, ...]]) -> tuple[Result, ...]:
    """Grouped as a suite's items are, so that what many of them share links none."""
    linked = [
        replace(each, media=shared[each.id], group=shared[each.id][0])
        if shared.get(each.id)
        else replace(each, media=())
        for each in results
    ]
    return tuple(
        replace(result, group=found.group)
        for result, found in zip(results, with_shown_groups(linked), strict=True)
    )
