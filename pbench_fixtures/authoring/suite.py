"""Which entries of a draft make items, and the suite file that holds them."""

from __future__ import annotations

import functools
from collections.abc import Iterable
from pathlib import Path

import msgspec

from pbench_fixtures.authoring.entries import LABELS, Entry, written
from pbench_fixtures.core.items import FileSource, Media, Rubric
from pbench_fixtures.core.results import Case
from pbench_fixtures.media.sources import file_digest, locate, stamp
from pbench_fixtures.scoring.rules import RuleJudge
from pbench_fixtures.suites.user.rows import DEFAULT_QUESTION

_PASSED_ON = ("id", "category", "image", "must_right", "easy_wrong", "group", "critical")


def image_of(entry: Entry, folder: Path) -> Media:
    """Raises ValueError if the file is gone."""
    return image_at(locate(entry.image, "image", folder), entry.image)


def image_at(path: Path, name: str) -> Media:
    return Media("image", name, _digest(path.resolve(), stamp(path)), FileSource(path))


@functools.cache
def _digest(path: Path, version: str) -> str:
    """Every save checks every image, so only those that were touched are read again."""
    return file_digest(path, "image")


def obstacle(entry: Entry, folder: Path) -> str:
    """What keeps an entry out of the suite, whatever its status."""
    try:
        image = image_of(entry, folder)
    except ValueError as error:
        return (
            f"The {error}. Put it back, or reject the entry. If you renamed the file, "
            'correct the entry\'s "image" in the draft.'
        )
    if entry.rubrics and entry.image_digest not in ("", image.digest):
        return (
            "The image has changed since its rubrics were written. Check them and accept it on "
            "the review page, or delete its entry to have it drafted again."
        )
    return ""


def contradicted(entry: Entry) -> list[Rubric]:
    """The phrase rubrics that the caption fails, as after a correction to only one of the two."""
    phrases = tuple(rubric for rubric in entry.rubrics if rubric.kind != "statement")
    if not entry.caption:
        return []
    verdicts = RuleJudge().judge(Case(DEFAULT_QUESTION, (), entry.caption, phrases))
    return [rubric for rubric, found in zip(phrases, verdicts, strict=True) if not found.passed]


def included(entries: Iterable[Entry], folder: Path) -> list[Entry]:
    return [entry for entry in entries if entry.status in LABELS and not obstacle(entry, folder)]


def encode_suite(entries: Iterable[Entry]) -> bytes:
    return msgspec.json.Encoder().encode_lines([_row(entry) for entry in entries])


def _row(entry: Entry) -> dict[str, object]:
    given = written(entry)
    if "|" in entry.image or "\n" in entry.image:
        given["image"] = [entry.image]  # As text, it would be split into several paths.
    row = {name: given[name] for name in _PASSED_ON if name in given}
    return {**row, "labels": LABELS[entry.status]}
