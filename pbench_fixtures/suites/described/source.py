"""The files that a description's `source` names, and the media that their rows point to."""

from __future__ import annotations

import glob
import os
import posixpath
import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from pbench_fixtures.core.errors import UsageError
from pbench_fixtures.core.items import FileSource, Media
from pbench_fixtures.core.requests import Units
from pbench_fixtures.core.settings import Settings
from pbench_fixtures.media import sources
from pbench_fixtures.suites import hub
from pbench_fixtures.suites.described.coco import is_coco, list_coco
from pbench_fixtures.suites.described.description import Description
from pbench_fixtures.suites.described.listing import Listing
from pbench_fixtures.suites.described.media_folder import is_media, list_media
from pbench_fixtures.tables import folders
from pbench_fixtures.tables.cells import quoted

_HUB = re.compile(r"hf://datasets/([\w.-]+/[\w.-]+)(?:@([^/]+))?(?:/(.*))?")


@dataclass(frozen=True)
class Source:
    tables: tuple[hub.Table, ...]
    folders: tuple[Path, ...]
    """Where a path may start, if it does not start beside its table."""
    copy: hub.HubCopy | None = None
    notes: tuple[str, ...] = ()
    images: Path | None = None
    """The folder of all images, if it is known."""
    listing: Listing | None = None
    """The rows, if they are not in a table."""

    def label(self, table: Path) -> str:
        if self.copy and table.is_relative_to(self.copy.folder):
            return f"{self.copy.repository}/{table.relative_to(self.copy.folder).as_posix()}"
        return str(table)

    def locate(self, table: Path, typed: str, kind: str) -> Path:
        if self.images and kind in ("image", "video"):
            return sources.locate(typed, kind, self.images)
        # The answer's file may be beside its image.
        for folder in filter(None, (self.images, table.parent, *self.folders)):
            if self.copy and folder.is_relative_to(self.copy.folder):
                name = posixpath.normpath(folder.relative_to(self.copy.folder) / typed)
                if name in self.copy.media:
                    return Path(self.copy.folder, name)
            else:
                with suppress(ValueError):
                    return sources.locate(typed, kind, folder)
        if self.copy:
            raise ValueError(f"{kind} {quoted(typed)} is not a file of {self.copy.repository}")
        return sources.locate(typed, kind, self.images or table.parent)

    def download(self, media: Iterable[Media]) -> None:
        if self.copy:
            paths = {each.source.path for each in media if isinstance(each.source, FileSource)}
            inside = (path for path in paths if path.is_relative_to(self.copy.folder))
            self.copy.download(path.relative_to(self.copy.folder).as_posix() for path in inside)


def open_source(description: Description, settings: Settings) -> Source:
    try:
        if "://" in description.source:
            return _on_the_hub(description, settings.cache)
        return _on_disk(description, settings.coordinates or "pixels")
    except (ValueError, OSError) as error:
        raise UsageError(f"{description.path}: {error}.") from None


def _on_the_hub(description: Description, cache: Path) -> Source:
    if not (named := _HUB.fullmatch(description.source)):
        # Not echoed: a URL may hold a token.
        raise ValueError("the source is a URL. Give a path, or hf://datasets/OWNER/NAME")
    if description.images:
        raise ValueError('"images" is for a source on disk. Remove it')
    repository, revision, files = named.groups("")
    if revision and description.revision not in ("", revision):
        raise ValueError('"source" and "revision" each give a revision. Keep one')
    revision = revision or description.revision
    wanted = hub.HubSource(repository, description.config, description.split, revision, files)
    copy, note = hub.fetch(wanted, cache)
    return Source(copy.tables, (Path(copy.folder),), copy, (note,))


def _on_disk(description: Description, units: Units) -> Source:
    base, typed = description.path.parent, description.source.replace("\\", "/")
    path = base / Path(typed).expanduser()
    images = _named_images(description, path)
    found = [path] if path.exists() else _matches(base, typed)
    if listing := _listing(found, description, images, units):
        whole = (hub.Table(str(listing.path)),)
        return Source(whole, (base,), notes=listing.notes, images=listing.images, listing=listing)
    if path.is_dir():
        files = folders.of_configs(folders.tables_in(path), path, description.config)
        files = folders.of_split(files, path, description.split)
        return Source(tuple(hub.Table(str(file)) for file in files), (path, base), images=images)
    files = [
        file
        for each in folders.in_order(found)
        for file in (folders.tables_in(each) if each.is_dir() else [each])
        if file.resolve() != description.path.resolve()
    ]
    if not files:
        raise ValueError(f"the source {quoted(typed)} matches no file in {base.absolute()}")
    tables = tuple(hub.Table(str(file)) for file in dict.fromkeys(files))
    return Source(tables, (base,), images=images)


def _named_images(description: Description, source: Path) -> Path | None:
    if not description.images:
        return None
    base, typed = description.path.parent, Path(description.images.replace("\\", "/")).expanduser()
    for start in (base, source, source.parent):
        if (start / typed).is_dir():
            return start / typed
    raise ValueError(f"images {quoted(description.images)} is not a folder in {base.absolute()}")


def _listing(
    found: list[Path], description: Description, images: Path | None, units: Units
) -> Listing | None:
    """The rows of a COCO file or of a folder of images. None if the source has tables."""
    if not found:
        return None
    folder = Path(os.path.commonpath([each.absolute() for each in found]))
    folder = folder if folder.is_dir() else folder.parent
    files = [
        file.absolute()
        for each in folders.in_order(found)
        if len(found) == 1 or not any(map(folders.is_litter, _parts_in(folder, each)))
        for file in (folders.files_in(each) if each.is_dir() else [each])
    ]
    if any(file.suffix.lower() in folders.TABLES for file in files):
        return None
    media = list(filter(is_media, files))
    stems = {file.with_suffix("") for file in media}
    if cocos := [file for file in files if file.with_suffix("") not in stems and is_coco(file)]:
        cocos = folders.of_split(cocos, folder, description.split)
        if len(cocos) > 1:
            names = ", ".join(file.name for file in cocos[:5])
            raise ValueError(f'{folder} has several COCO files ({names}). Give "source" one')
        return list_coco(cocos[0], description, images, units)
    return list_media(folder, media, description) if media else None


def _parts_in(folder: Path, path: Path) -> tuple[str, ...]:
    return path.absolute().relative_to(folder).parts


def _matches(base: Path, pattern: str) -> list[Path]:
    # Path.glob refuses an absolute pattern.
    names = glob.glob(str(Path(pattern).expanduser()), root_dir=base, recursive=True)  # noqa: PTH207
    return [base / name for name in names]
