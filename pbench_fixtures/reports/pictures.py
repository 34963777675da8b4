"""Thumbnails of the items that a report shows first, kept in the run's folder.

Some are promised: those of lost items, of missed critical ones, and of the requests that moved
most. They are made however long that takes, and made smaller if they would not all fit. The others
get the time and the room that are left.
"""

from __future__ import annotations

import re
import time
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from pbench_fixtures.core.atomic import write_atomically
from pbench_fixtures.core.errors import PbenchError
from pbench_fixtures.core.items import Media
from pbench_fixtures.core.results import Result
from pbench_fixtures.reports.outcomes import Entry
from pbench_fixtures.store.runs import PICTURES

MOST_BYTES = 8_000_000
LEAST_BYTES = 1_800
"""The room that each promised picture is sure of. A photo of this size is about 80 px wide."""
MOST_PROMISED = 4_000
MOST_PICTURES = 200
"""Others are added to the promised ones only up to this count."""
MOST_UNCHANGED = 24
SECONDS = 1.0
ALWAYS = {"image": 12, "video": 4}
"""The first few are made however long they take, promised or not."""

_FIRST_PAGE = 30
_SIDE, _DETAILED_SIDE = 512, 1024
# Their pictures have small targets or small print.
_DETAILED_METRICS = ("point", "box", "detections", "markdown")
_THREADS = 4
_JPEG = b"\xff\xd8\xff"
# A run's folder may come from anywhere, and its digests become file names.
_DIGEST = re.compile(r"[0-9a-f]{1,64}")


def save_pictures(folder: Path, entries: Sequence[Entry], media: Mapping[str, Media]) -> None:
    """A picture that cannot be read is left out, and so is an unpromised one that is too late."""
    from pbench_fixtures.media.prepare import thumbnail

    deadline = time.monotonic() + SECONDS
    important = _important(entries)
    promised = _first(MOST_PROMISED, _digests(important), among=media)
    detailed = _first(_FIRST_PAGE, _digests(list(filter(_has_detail, important))), among=promised)
    changed = _digests([each for each in entries if each.delta or each.has_moved])
    unchanged = [each for each in _digests(entries) if each not in promised and each not in changed]
    wanted = _first(
        max(len(promised), MOST_PICTURES),
        [*promised, *changed, *unchanged[:MOST_UNCHANGED]],
        among=media,
    )

    def save(place: int, digest: str) -> None:
        source = media[digest]
        if digest in promised or place < ALWAYS[source.kind] or time.monotonic() < deadline:
            side = _DETAILED_SIDE if digest in detailed and source.kind == "image" else _SIDE
            with suppress(PbenchError, OSError):
                write_atomically({_path(folder, digest): thumbnail(source, side)}, durable=False)

    with ThreadPoolExecutor(_THREADS, "pbench-thumbnail") as threads:
        list(threads.map(save, range(len(wanted)), wanted))


def load_pictures(folder: Path, entries: Sequence[Entry]) -> dict[str, bytes]:
    """The folder's JPEG files by digest, the promised ones first, within the caps."""
    sizes = _stored_sizes(folder)
    found = _load_promised(folder, _important(entries), sizes)
    room = MOST_BYTES - sum(map(len, found.values()))
    for digest in _digests(entries):
        fits = digest in sizes and sizes[digest] <= room and len(found) < MOST_PICTURES
        if fits and digest not in found and (picture := _read(_path(folder, digest), room)):
            found[digest] = picture
            room -= len(picture)
    return found


def _load_promised(
    folder: Path, important: Sequence[Entry], sizes: Mapping[str, int]
) -> dict[str, bytes]:
    """The first page is made smaller last, and a conversation's earlier turns first."""
    promised = list(_first(MOST_PROMISED, _digests(important), among=sizes))
    latest = {digest for entry in important for digest in _latest(entry.result)}
    earlier_from = len(latest.intersection(promised))
    page_end = min(_FIRST_PAGE, earlier_from)
    found: dict[str, bytes] = {}
    with ThreadPoolExecutor(_THREADS, "pbench-thumbnail") as threads:
        for start, end in ((0, page_end), (page_end, earlier_from), (earlier_from, len(promised))):
            part = promised[start:end]
            reserved = sum(min(sizes[digest], LEAST_BYTES) for digest in promised[end:])
            room = MOST_BYTES - sum(map(len, found.values())) - reserved
            most = _fair_size([sizes[digest] for digest in part], room)
            paths = [_path(folder, digest) for digest in part]
            pictures = threads.map(_read, paths, [most] * len(part))
            found |= {digest: each for digest, each in zip(part, pictures, strict=True) if each}
    return found


def _fair_size(sizes: Sequence[int], room: int) -> int:
    """The most bytes that one picture may keep, so that pictures of these sizes fit in `room`."""
    for place, size in enumerate(sorted(sizes)):
        share = room // (len(sizes) - place)
        if size > share:
            return share
        room -= size
    return max(sizes, default=0)


def _read(path: Path, most_bytes: int) -> bytes | None:
    """A stored JPEG, made smaller if it has more bytes than that."""
    with suppress(OSError, PbenchError), path.open("rb") as file:
        picture = file.read(MOST_BYTES)
        if not picture.startswith(_JPEG):
            return None
        if len(picture) <= most_bytes:
            return picture
        from pbench_fixtures.media.prepare import shrunk

        return shrunk(picture, most_bytes)
    return None


def _stored_sizes(folder: Path) -> dict[str, int]:
    files = (path for path in (folder / PICTURES).glob("*.jpg") if not path.is_symlink())
    return {path.stem: path.stat().st_size for path in files}


def _important(entries: Sequence[Entry]) -> list[Entry]:
    """The items whose pictures are promised."""
    return [
        entry
        for place, entry in enumerate(entries)
        if entry.delta < 0 or entry.critical_miss or (entry.has_moved and place < _FIRST_PAGE)
    ]


def _has_detail(entry: Entry) -> bool:
    rubrics = (check.rubric for check in entry.result.checks)
    return any(rubric and rubric.metric in _DETAILED_METRICS for rubric in rubrics)


def _first(most: int, digests: Iterable[str], among: Mapping[str, object]) -> dict[str, None]:
    known = dict.fromkeys(digest for digest in digests if digest in among)
    return dict.fromkeys(list(known)[:most])


def _digests(entries: Sequence[Entry]) -> dict[str, None]:
    """Earlier turns come last, or a few long histories would take the room of every other item."""
    latest = [digest for entry in entries for digest in _latest(entry.result)]
    every = [digest for entry in entries for digest in entry.result.media]
    return dict.fromkeys(filter(_DIGEST.fullmatch, dict.fromkeys(latest + every)))


def _latest(result: Result) -> Sequence[str]:
    """The pictures of a question, or of the last turn that has any."""
    for message in reversed(result.conversation):
        if places := [part for part in message.parts if isinstance(part, int)]:
            return result.media[min(places) :]
    return result.media


def _path(folder: Path, digest: str) -> Path:
    return folder / PICTURES / f"{digest}.jpg"
