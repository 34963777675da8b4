"""Rows of a JSON, CSV, TSV, YAML, Parquet, Arrow or Excel file, as people really save them."""

from __future__ import annotations

import csv
import functools
import itertools
import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

from pbench_fixtures.core.errors import UsageError
from pbench_fixtures.core.text import count, one_line, printable
from pbench_fixtures.tables.values import (
    Cell,
    Malformed,
    Value,
    from_python,
    parse_json,
    parse_yaml,
    unique,
)

MAX_ROW = 64 * 1024**2
MAX_DOCUMENT = 256 * 1024**2
"""JSON and YAML files are read whole."""

_ROW_TOO_LONG = f"longer than the limit of {MAX_ROW // 1024**2} MB. Keep media in files of its own"
_HEADER_WITHIN = 20
_PROBLEMS_SHOWN = 50

_Rows: TypeAlias = "Iterator[tuple[str, Value | Malformed]]"


@dataclass(frozen=True)
class Record:
    place: str
    """Such as "row 14", as a spreadsheet numbers it, or "line 3"."""
    fields: Mapping[str, Value]
    """By name in lower case, with underscores for spaces and hyphens."""
    columns: tuple[str, ...] = ()
    """The same names as they were typed."""


class Problems:
    """Everything that is wrong with a file, so that the user can fix it in one go."""

    def __init__(self, path: Path | str, among: Problems | None = None) -> None:
        """`among` collects the problems of several files."""
        self.path = str(path)
        self._places: dict[tuple[str, str], list[str]] = among._places if among else {}

    def add(self, place: str, cause: str) -> None:
        self.add_at(self.path, place, cause)

    def add_at(self, path: str, place: str, cause: str) -> None:
        self._places.setdefault((path, cause), []).append(place)

    @property
    def rows(self) -> int:
        """How many places have a problem."""
        return len({(path, at) for (path, _), places in self._places.items() for at in places})

    def lines(self) -> list[str]:
        lines = []
        for (path, cause), places in itertools.islice(self._places.items(), _PROBLEMS_SHOWN):
            where = [path, *filter(None, places[:10])]
            more = f" and {len(places) - 10:,} more" if len(places) > 10 else ""
            lines.append(printable(f"{', '.join(where)}{more}: {cause}."))
        if len(self._places) > _PROBLEMS_SHOWN:
            lines.append(f"And {count(len(self._places) - _PROBLEMS_SHOWN, 'more problem')}.")
        return lines

    def raise_any(self) -> None:
        if lines := self.lines():
            raise UsageError("\n".join(lines))


def read_records(
    path: Path, known: Collection[str] = (), problems: Problems | None = None
) -> Iterator[Record]:
    """The rows that are not blank. Bad ones go to `problems`, or raise after the last row.

    `known` holds the field names that mark a header or a row.
    """
    found = problems or Problems(path)
    try:
        yield from records_from(_rows(path, known), found)
    except Malformed as error:
        found.add(f"line {error.line}" if error.line else "", str(error))
    except UnicodeDecodeError:
        found.add("", 'not UTF-8 text. Save it as UTF-8 (in Excel, as "CSV UTF-8")')
    except OSError as error:
        found.add("", f"cannot be read ({error.strerror or one_line(str(error))}). Check the path")
    if problems is None:
        found.raise_any()


def records_from(rows: _Rows, problems: Problems) -> Iterator[Record]:
    for place, row in rows:
        try:
            if (fields := _fields(row)) and isinstance(row, dict):
                yield Record(place, fields, tuple(row))
        except Malformed as error:
            problems.add(place, str(error))


@functools.lru_cache(maxsize=1024)
def field_name(typed: str) -> str:
    return "_".join(re.split(r"[\s_-]+", re.sub("[\u200b\ufeff]", "", typed).strip().casefold()))


def _fields(row: Value | Malformed) -> dict[str, Value]:
    if isinstance(row, Malformed):
        raise row
    if row is None:
        return {}
    if not isinstance(row, dict):
        raise Malformed('not a row of named fields. Write it as {"name": "value", ...}')
    fields = unique((field_name(name), value) for name, value in row.items())
    return {} if all(value is None or value == "" for value in fields.values()) else fields


def _rows(path: Path, known: Collection[str]) -> _Rows:
    match path.suffix.lower():
        case ".jsonl" | ".ndjson" if not _opens_a_document(path):
            return _json_lines(path)
        case ".json" | ".jsonl" | ".ndjson":
            return _listed(parse_json(_whole(path)), known)
        case ".yaml" | ".yml":
            return _listed(parse_yaml(_whole(path)), known)
        case ".csv" | ".tsv":
            return _table(path, known)
        case ".parquet" | ".arrow":
            return _arrow(path)
        case ".xlsx":
            return _workbook(path)
    raise Malformed("unknown kind of file. Save it as .jsonl, .json, .csv, .tsv, .yaml or .parquet")


def _lines(path: Path) -> Iterator[str]:
    with path.open(encoding="utf-8-sig") as file:
        for number, line in enumerate(iter(lambda: file.readline(MAX_ROW + 1), ""), 1):
            if len(line) > MAX_ROW:
                raise Malformed(_ROW_TOO_LONG, number)
            if "\0" in line:
                raise Malformed("holds a zero byte, so it is not UTF-8 text. Save it as UTF-8")
            yield line


def _whole(path: Path) -> str:
    if path.stat().st_size > MAX_DOCUMENT:
        limit = MAX_DOCUMENT // 1024**2
        raise Malformed(f"larger than the limit of {limit} MB. Save it as JSON Lines")
    return path.read_text(encoding="utf-8-sig")


def _opens_a_document(path: Path) -> bool:
    first = next(filter(None, map(str.strip, _lines(path))), "")
    return first == "{" or first.startswith("[")


def _json_lines(path: Path) -> _Rows:
    for number, line in enumerate(_lines(path), 1):
        try:
            for value in parse_json(line.rstrip()):
                yield f"line {number}", value
        except Malformed as error:
            yield f"line {number}", error


def _listed(documents: list[Value], known: Collection[str]) -> _Rows:
    rows = (row for document in documents for row in _unwrapped(document, known))
    return ((f"row {number}", row) for number, row in enumerate(rows, 1))


def _unwrapped(document: Value, known: Collection[str]) -> list[Value]:
    """The rows of a list, of a single row, or of a wrapper such as {"items": [...]}."""
    if not isinstance(document, dict):
        return document if isinstance(document, list) else [document]
    tables = {
        name: value
        for name, value in document.items()
        if field_name(name) not in known and isinstance(value, list) and _holds_row(value, known)
    }
    beside = [name for name in document if field_name(name) in known]
    if tables and beside:
        raise Malformed(f'"{one_line(beside[0])}" stands outside the list of rows. Put it in each')
    if len(tables) > 1:
        raise Malformed("has several lists of rows. Join them into one")
    return tables.popitem()[1] if tables else [document]


def _holds_row(values: list[Value], known: Collection[str]) -> bool:
    rows = (value for value in values if isinstance(value, dict))
    return any(sum(field_name(name) in known for name in row) >= min(2, len(known)) for row in rows)


def _table(path: Path, known: Collection[str]) -> _Rows:
    delimiter, above = _layout(path, known)
    lines = itertools.islice(_lines(path), above, None)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    header: list[str] = []
    names: list[str] = []
    widths: Counter[int] = Counter()
    padded: list[tuple[str, list[str]]] = []
    for number in itertools.count(above + 1):
        try:
            cells = _next_cells(reader)
        except StopIteration:
            break
        except csv.Error as error:
            cause = 'a quote is out of place. Put the cell in quotes, and double each " inside it'
            yield f"row {number}", Malformed(_ROW_TOO_LONG if "limit" in str(error) else cause)
            continue
        if not any(map(str.strip, cells)):
            continue
        if not names:
            names = [field_name(cell) for cell in cells]
            header = [name and cell.strip() for name, cell in zip(names, cells, strict=True)]
            unique((name, None) for name in names if name)
        elif field_name(cells[0][:200]) != names[0] or list(map(field_name, cells)) != names:
            widths[len(cells)] += 1
            if len(cells) == len(names) + 1 and not cells[-1].strip():
                padded.append((f"row {number}", cells))
            else:
                yield f"row {number}", _named(cells, header, delimiter)
    # Some tools end every row but the header with a delimiter. In a few rows, it is a stray comma.
    habit = len(widths) == 1 and len(padded) > 1
    for place, cells in padded:
        yield place, _named(cells[:-1] if habit else cells, header, delimiter)


def _next_cells(reader: Iterator[list[str]]) -> list[str]:
    # The limit is global to the process, which belongs to the user.
    before = csv.field_size_limit(MAX_ROW)
    try:
        return next(reader)
    finally:
        csv.field_size_limit(before)


def _layout(path: Path, known: Collection[str]) -> tuple[str, int]:
    """The delimiter, and how many lines of titles stand above the header."""
    delimiters = "\t,;|" if path.suffix.lower() == ".tsv" else ",;\t|"
    first = None
    for above, line in enumerate(itertools.islice(_lines(path), _HEADER_WITHIN)):
        splits = {
            delimiter: [
                field_name(cell.strip().strip('"')) for cell in line[:65536].split(delimiter)
            ]
            for delimiter in delimiters
        }
        hits = {delimiter: len(set(known) & set(splits[delimiter])) for delimiter in delimiters}
        best = max(delimiters, key=lambda each: (hits[each], len(splits[each])))
        if hits[best] >= 2:
            return best, above
        if first is None and any(splits[best]):
            first = best, above
            if hits[best] and len(list(filter(None, splits[best]))) > 1:
                break
    return first or (delimiters[0], 0)


def _named(cells: list[str], names: list[str], delimiter: str) -> Value | Malformed:
    needed = max(index for index, name in enumerate(names, 1) if name or index == 1)
    if not needed <= len(cells) <= len(names):
        shown = "a tab" if delimiter == "\t" else f'"{delimiter}"'
        return Malformed(
            f"has {count(len(cells), 'cell')}, but the header has {len(names)}. "
            f"Give every column a cell, and put quotes around a cell that holds {shown}"
        )
    for column, (name, cell) in enumerate(itertools.zip_longest(names, cells, fillvalue=""), 1):
        if not name and cell.strip() and not _is_index(column, cell):
            return Malformed(f"column {column} has a value but no name. Name it in the header")
    return {name: Cell(cell) for name, cell in zip(names, cells, strict=False) if name}


def _is_index(column: int, cell: str) -> bool:
    """Whether a cell without a name is of the index that pandas and R write."""
    return column == 1 and cell.strip().isdecimal()


def _workbook(path: Path) -> _Rows:
    """The first sheet, whose first row that is not blank is the header."""
    from pbench_fixtures.tables.workbook import cell_name, filled_rows

    rows = filled_rows(path)
    _, header = next(rows, (0, {}))
    names = {column: name for column, cell in header.items() if (name := field_name(cell))}
    unique((name, None) for name in names.values())
    for number, cells in rows:
        row: Value | Malformed = {name: cells.get(at, Cell()) for at, name in names.items()}
        if stray := [at for at in cells if at not in names and not _is_index(at, cells[at])]:
            row = Malformed(
                f"cell {cell_name(number, stray[0])} has a value, but its column has no name. "
                "Clear the cell, or name the column in the header"
            )
        yield f"row {number}", row


def _arrow(path: Path) -> _Rows:
    from pbench_fixtures.tables import arrow

    for number, row in enumerate(arrow.file_rows(path), 1):
        yield f"row {number}", from_python(row)
