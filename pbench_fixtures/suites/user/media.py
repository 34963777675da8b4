"""The media of a row. Those that are inside it go to files, so that they do not fill the memory."""

from __future__ import annotations

import functools
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Literal

import pybase64

from pbench_fixtures.core.atomic import write_atomically
from pbench_fixtures.core.digests import digest_bytes, digest_file
from pbench_fixtures.core.errors import UsageError
from pbench_fixtures.core.items import BytesSource, FileSource, Item, Media
from pbench_fixtures.media import sources
from pbench_fixtures.media.sources import Locate as Locate
from pbench_fixtures.suites.user import columns
from pbench_fixtures.tables.cells import as_text, is_data_uri, listed
from pbench_fixtures.tables.values import Value


def locate_in(folder: Path) -> Locate:
    return functools.partial(sources.locate, base=folder.absolute())


def values_of(value: Value, field: str, locate: Locate) -> list[Value]:
    """One value for each medium in a field."""
    if isinstance(value, str) and not columns.is_content(value):
        # A name such as "[1] cat.png" only looks like a list.
        is_name = value.lstrip().startswith(("[", "{")) and _is_file(value, locate)
        value = value if is_name else listed(value, field, "\n|")
    return value if isinstance(value, list) else [value]


def read_medium(value: Value, field: str, locate: Locate, place: str) -> Media:
    """Without its digest, which only a sampled row needs. Raises ValueError."""
    if isinstance(value, Media):
        return value
    if isinstance(value, dict) and value.keys() <= {"bytes", "path"}:
        value = value.get("bytes") or value.get("path")  # How `datasets` stores media.
    if not isinstance(value, str | bytes | list | dict | None):
        return replace(sources.media_from(value, "image", Path()), name=place)
    kind: Literal["image", "video"] = "video" if field == "video" else "image"
    if isinstance(value, bytes):
        return Media(kind, place, "", BytesSource(sources.embedded(value, kind)))
    if isinstance(value, str) and columns.is_content(value):
        return Media(kind, place, "", BytesSource(_decoded(value.strip(), kind)))
    text = as_text(value, field)
    if field == "file_name" and columns.VIDEO_NAME.search(text):
        kind = "video"
    # As typed, since a file's name may hold the very characters that text is cleaned of.
    path, pages = sources.locate_pages(str(value).strip(), kind, locate)
    return Media(kind, text, "", FileSource(path), pages=pages)


class MediaFiles:
    """Keeps in the cache only the media of the sample, which is known after the last row."""

    def __init__(self, cache: Path, suite: str) -> None:
        self._folder = (cache / "embedded").absolute()
        self._suite = suite
        self._exit = ExitStack()
        self._file_digest = functools.cache(sources.file_digest)
        self._held: set[Path] = set()

    def __enter__(self) -> MediaFiles:
        return self

    def __exit__(self, *error: object) -> None:
        self._exit.close()

    def hold(self, media: Media) -> Media:
        """Moves content out of memory, until this context ends."""
        if not isinstance(media.source, BytesSource):
            return media
        content = digest_bytes(media.source.data)
        path = self._folder / content
        with self._writing():
            if not path.is_file() or digest_file(path) != content:
                path = self._scratch / content
                if path not in self._held:
                    write_atomically({path: media.source.data}, durable=False)
                    self._held.add(path)
        return replace(media, digest=media.digest or content, source=FileSource(path))

    def hold_all(self, item: Item) -> Item:
        media = tuple(map(self.hold, item.media))
        return item if media == item.media else replace(item, media=media)

    def keep(self, media: Media) -> Media:
        """With its digest, and in a file that stays. Raises ValueError."""
        assert isinstance(media.source, FileSource)
        path = media.source.path
        if path not in self._held:
            return sources.identified(media, media.digest or self._file_digest(path, media.kind))
        with self._writing():
            if path.exists():  # Or an earlier item has the same content.
                path.replace(self._folder / path.name)
        kept = replace(media, source=FileSource(self._folder / path.name))
        return sources.identified(kept, media.digest)

    @functools.cached_property
    def _scratch(self) -> Path:
        self._folder.mkdir(parents=True, exist_ok=True)
        return Path(self._exit.enter_context(tempfile.TemporaryDirectory(dir=self._folder)))

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise UsageError(
                f"{self._folder}: cannot keep the media of {self._suite} ({error.strerror}). "
                "Free some disk space, or pass another --pb-cache."
            ) from None


def _decoded(text: str, kind: str) -> bytes:
    if is_data_uri(text):
        return sources.embedded(text, kind)
    try:
        return pybase64.b64decode(text.encode().translate(None, b" \r\n"), validate=True)
    except ValueError:
        raise ValueError(
            f"the {kind} is not whole base64. A spreadsheet cuts a cell at 32,767 characters, "
            "so use a copy that no spreadsheet has saved"
        ) from None


def _is_file(text: str, locate: Locate) -> bool:
    try:
        return bool(sources.locate_pages(text.strip(), "image", locate))
    except ValueError:
        return False
