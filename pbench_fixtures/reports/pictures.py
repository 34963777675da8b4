"""Thumbnails of the items that a report shows first, kept in the run's folder."""

from __future__ import annotations

import re
import time
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from pbench_fixtures.core.atomic import write_atomically
from pbench_fixtures.core.errors import PbenchError
from pbench_fixtures.core.items import Media
from pbench_fixtures.core.results import Result
from pbench_fixtures.reports.outcomes import Entry
from pbench_fixtures.store.runs import PICTURES

MOST_PICTURES = 200
MOST_BYTES = 5_000_000
MOST_UNCHANGED = 24
SECONDS = 1.0
ALWAYS = {"image": 12, "video": 4}
"""The first few are made however long they take."""

_SIDE = 512
_THREADS = 4
_JPEG = b"\xff\xd8\xff"
# A run's folder may come from anywhere, and its digests become file names.
_DIGEST = re.compile(r"[0-9a-f]{1,64}")


def save_pictures(folder: Path, entries: Sequence[Entry], media: Mapping[str, Media]) -> None:
    """A picture that cannot be made in time, or at all, is left out."""
    from pbench_fixtures.media.prepare import thumbnail

    deadline = time.monotonic() + SECONDS

    def save(place: int, digest: str) -> None:
        if place < ALWAYS[media[digest].kind] or time.monotonic() < deadline:
            with suppress(PbenchError, OSError):
                picture = thumbnail(media[digest], _SIDE)
                write_atomically({_path(folder, digest): picture}, durable=False)

    urgent = _digests(
        [each for each in entries if each.delta or each.has_moved or each.critical_miss]
    )
    others = [digest for digest in _digests(entries) if digest not in urgent][:MOST_UNCHANGED]
    wanted = [digest for digest in (*urgent, *others) if digest in media][:MOST_PICTURES]
    with ThreadPoolExecutor(_THREADS, "pbench-thumbnail") as threads:
        list(threads.map(save, range(len(wanted)), wanted))


def load_pictures(folder: Path, entries: Sequence[Entry]) -> dict[str, bytes]:
    """The folder's JPEG files by digest, in the order of `entries` and within the caps."""
    stored = {path.stem for path in (folder / PICTURES).glob("*.jpg") if not path.is_symlink()}
    found: dict[str, bytes] = {}
    room = MOST_BYTES
    for digest in _digests(entries):
        if digest in stored and len(found) < MOST_PICTURES:
            with suppress(OSError), _path(folder, digest).open("rb") as file:
                picture = file.read(room + 1)
                if picture.startswith(_JPEG) and len(picture) <= room:
                    found[digest] = picture
                    room -= len(picture)
    return found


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
