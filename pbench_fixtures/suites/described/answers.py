"""A row's answer from a file or from several columns. Each function raises ValueError."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import Any

from pbench_fixtures.suites.described.description import Column
from pbench_fixtures.suites.described.layout import value_of
from pbench_fixtures.suites.user.columns import MEDIA
from pbench_fixtures.suites.user.media import Locate
from pbench_fixtures.tables.cells import as_label, listed, quoted
from pbench_fixtures.tables.records import MAX_ROW
from pbench_fixtures.tables.values import Cell, Value

METRIC_OF_SUFFIX = {
    **dict.fromkeys((".md", ".markdown", ".mmd", ".html", ".htm"), "markdown"),
    ".json": "json",
}

_KIND = "the answer's file"
_PART = re.compile(r"\*|\{([^{}]+)\}")
_FILE_NAME = re.compile(r"[^\n<>{}|*]{1,500}\.(md|markdown|mmd|html?|json|txt)", re.IGNORECASE)
_NEVER_A_NAME = ("markdown", "json", "detections", "tool_call")


def file_by_pattern(
    pattern: str, row: Mapping[str, Value], fields: Mapping[str, Value], locate: Locate
) -> Path:
    """In the pattern, {column} is a column's value, and * or {stem} the image's bare name."""
    images: list[PurePosixPath] = []

    def fill(part: re.Match[str]) -> str:
        if part[1]:
            with suppress(KeyError):
                if text := as_label(value_of(Column(part[1]), row), part[0]):
                    return text
                raise ValueError(f"{quoted(part[1])} is empty. Give it the name of {_KIND}")
        if part[1] not in (None, "stem"):
            raise ValueError(f"columns.answer has {quoted(part[0])}, which is not a column")
        images.append(_image_path(fields))
        return images[0].stem

    name = _PART.sub(fill, pattern)
    if images:
        beside = posixpath.normpath(images[0].parent / name)
        # A file of that name in another folder would be another image's answer.
        if "/" not in name:
            return locate(beside, _KIND)
        with suppress(ValueError):
            return locate(beside, _KIND)
    return locate(name, _KIND)


def file_named_by(answer: Value, metric: str, locate: Locate) -> Path | None:
    """The file that a row gives in place of its answer, if the metric leaves no doubt of that."""
    if not (isinstance(answer, str) and len(answer) < 600 and _FILE_NAME.fullmatch(answer.strip())):
        return None
    if metric in _NEVER_A_NAME:
        return locate(answer.strip(), _KIND)
    with suppress(ValueError):  # A picture's text may well be "notes.txt".
        return locate(answer.strip(), _KIND) if metric == "cer" else None
    return None


def read_text(path: Path) -> str:
    name = f"{_KIND} {quoted(path.name)}"
    try:
        if path.stat().st_size > MAX_ROW:
            raise ValueError(f"{name} is larger than the limit of {MAX_ROW // 1024**2} MB")
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise ValueError(f"{name} is not UTF-8 text. Save it as UTF-8") from None
    except OSError as error:
        raise ValueError(f"{name} cannot be read ({error.strerror})") from None
    if not text.strip():
        raise ValueError(f"{name} is empty. Fill it in, or remove its row or image")
    return text.strip("\n")


def as_object(columns: Sequence[Column], values: Sequence[Value]) -> Value:
    """A JSON object with a field for each column. An empty cell is a field that must be empty."""
    answer: dict[str, Any] = {}
    for column, value in zip(columns, values, strict=True):
        *outer, key = column.field or (column.typed,)
        inner = answer
        for each in outer:
            inner = inner.setdefault(each, {})
        inner[key] = _of_cell(value) if isinstance(value, Cell) else value
    return answer


def _of_cell(cell: Cell) -> Value:
    if re.match(r"""\s*(\[\s*[-\d"'{\[\]]|\{\s*["'}])""", cell):
        with suppress(ValueError):
            return listed(cell, "")
    return cell.strip() or None


def _image_path(fields: Mapping[str, Value]) -> PurePosixPath:
    for value in filter(None, map(fields.get, MEDIA)):
        first = value[0] if isinstance(value, list) else value
        if isinstance(first, dict):
            first = first.get("path")
        if isinstance(first, str) and len(first) < 1000:
            return PurePosixPath(first.strip().replace("\\", "/"))
    raise ValueError(f'has no image\'s name for {_KIND}. Use a column, as in "{{id}}.md"')
