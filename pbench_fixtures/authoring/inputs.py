"""What the user brings: images, reference captions, and captions that models wrote earlier."""

from __future__ import annotations

import os
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from pbench_fixtures.authoring.entries import read_category
from pbench_fixtures.backends.predictions import reply_in
from pbench_fixtures.core.errors import UsageError
from pbench_fixtures.core.text import well_formed
from pbench_fixtures.media.sources import locate
from pbench_fixtures.scoring.reasoning import without_reasoning
from pbench_fixtures.store.runs import RESULTS_FILE, RUN_FILE, read_run
from pbench_fixtures.tables.cells import as_label, as_text, quoted
from pbench_fixtures.tables.records import Problems, Record, read_records

# The last three cannot be read. They are listed so that the user is told, image by image.
_SUFFIXES = "jpg jpeg jfif png webp gif bmp tif tiff avif ppm jp2 pdf heic heif svg"
_NAMES = ("image", "file_name", "id")
_KNOWN = (*_NAMES, "caption", "prediction", "category")


@dataclass(frozen=True)
class Reference:
    caption: str
    category: str


def find_images(folder: Path) -> list[Path]:
    """At any depth, without hidden files and folders."""
    if not folder.is_dir():
        raise UsageError(f"{folder} is not a folder. Give the folder that holds the images.")
    found: list[Path] = []
    for parent, folders, files in os.walk(folder, onerror=_raise):
        folders[:] = [name for name in folders if not name.startswith(".")]
        found += (Path(parent, name) for name in files if not name.startswith("."))
    images = sorted(path for path in found if path.suffix[1:].lower() in _SUFFIXES.split())
    if not images:
        raise UsageError(f"{folder} has no images. Give a folder of JPEG, PNG or WebP files.")
    for path in images:
        if well_formed(str(path)) != str(path):
            raise UsageError(f"{path}: the name is not UTF-8, so no suite can hold it. Rename it.")
    return images


def _raise(error: OSError) -> None:
    raise error


def read_references(file: Path, folder: Path, images: Iterable[Path]) -> dict[Path, Reference]:
    problems = Problems(file)
    by_place = {_place(path): path for path in images}
    found: dict[Path, Reference] = {}
    for record in read_records(file, _KNOWN, problems):
        try:
            name = _name(record)
            image = by_place.get(_find(name, folder, file.parent))
            if image is None:
                raise ValueError(f"{quoted(name)} is not an image in {folder}. Correct its path")
            if "caption" not in record.fields:
                raise ValueError('has no "caption". Give the reference under that name')
            caption = as_text(record.fields["caption"], "caption")
            reference = Reference(caption, read_category(record.fields.get("category")))
            if caption and found.setdefault(image, reference) != reference:
                raise ValueError(f"{quoted(name)} has another caption above. Keep one")
        except ValueError as error:
            problems.add(record.place, str(error))
    problems.raise_any()
    if not found:
        raise UsageError(f'{file}: has no captions. Add rows with an "image" and a "caption".')
    return found


@dataclass(frozen=True)
class PoolImage:
    path: Path
    id: str
    digest: str


def read_pool(source: Path, folder: Path, images: Iterable[PoolImage]) -> dict[Path, list[str]]:
    """The captions of these images in a run or in a predictions file. Others are passed over."""
    run = source.parent if source.name == RESULTS_FILE else source
    if source.is_dir() or (run / RUN_FILE).is_file():
        pairs = _from_run(run, {image.digest: image.path for image in reversed(list(images))})
    else:
        pairs = _from_file(source, folder, list(images))
    found: dict[Path, list[str]] = {}
    for path, text in pairs:
        if caption := without_reasoning(text):
            found.setdefault(path, []).append(caption)
    if not found:
        raise UsageError(
            f"--pool {source}: has no caption of any image in {folder}. Give a run of a rubric "
            'suite on these images, or rows with an "image" and a "caption".'
        )
    return found


def _from_run(run: Path, by_digest: Mapping[str, Path]) -> Iterator[tuple[Path, str]]:
    for result in (result for suite in read_run(run).suites for result in suite.results):
        short = any(check.rubric and check.rubric.kind == "answer" for check in result.must_right)
        path = by_digest.get(result.media[0]) if len(result.media) == 1 else None
        if path and not short and result.reply and result.reply.finish != "refused":
            yield path, result.reply.text


def _from_file(file: Path, folder: Path, images: list[PoolImage]) -> Iterator[tuple[Path, str]]:
    problems = Problems(file)
    by_id = {image.id: image.path for image in images}
    by_place = {_place(image.path): image.path for image in images}
    for record in read_records(file, _KNOWN, problems):
        try:
            name, reply = _name(record), reply_in(record.fields)
        except ValueError as error:
            problems.add(record.place, str(error))
            continue
        path = by_id.get(as_label(name, "id")) or by_place.get(_find(name, folder, file.parent))
        if path and reply and reply.finish != "refused":
            yield path, reply.text
    problems.raise_any()


def _name(record: Record) -> str:
    for name in _NAMES:
        if as_text(record.fields.get(name), name):
            return str(record.fields[name]).strip()
    raise ValueError('has no "image". Give each row the path of its image')


def _find(name: str, *bases: Path) -> str:
    for base in bases:
        try:
            return _place(locate(name, "image", base))
        except ValueError:
            continue
    return ""


def _place(path: Path) -> str:
    return unicodedata.normalize("NFC", str(path.parent.resolve() / path.name))
