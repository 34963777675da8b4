"""The filled cells of an .xlsx file's first sheet. Importing this module imports openpyxl.

A reader that builds a grid pays for every cell up to the farthest one. Even `load_workbook` in its
read-only mode pads rows, trusts the declared size and remembers each formatted row. So this uses
the parsers beneath it, on one row at a time.
"""

from __future__ import annotations

import calendar
import re
from collections.abc import Iterator
from datetime import datetime, time
from pathlib import Path
from typing import IO, Any
from xml.etree.ElementTree import Element, fromstring, iterparse

from openpyxl.reader.excel import ExcelReader
from openpyxl.styles.numbers import BUILTIN_FORMATS, is_date_format, is_timedelta_format
from openpyxl.utils import get_column_letter
from openpyxl.worksheet._reader import DATA_TAG, ROW_TAG, WorkSheetParser
from openpyxl.xml.constants import ARC_STYLE

from pbench_fixtures.core.errors import described
from pbench_fixtures.core.text import one_line
from pbench_fixtures.tables.values import Cell, DateCell, Malformed

# How a sheet spells a control character, such as the first half of a Windows line end.
_CONTROL = re.compile("_x(00[01][0-9A-Fa-f])_")
_FORMAT_PART = re.compile(r'"([^"]*)"|\\(.)|\[[^]]*\]|(y+|m+|d+)', re.IGNORECASE)
# Each country's Excel shows these in its own way.
_LOCAL_FORMATS = (BUILTIN_FORMATS[14], BUILTIN_FORMATS[22])


def filled_rows(path: Path) -> Iterator[tuple[int, dict[int, Cell]]]:
    """Each row that is not blank: its number, and its texts by column. Both count from 1."""
    with path.open("rb") as file:
        try:
            yield from _first_sheet(file)
        except Exception as error:  # openpyxl raises nearly every type on a damaged file.
            raise Malformed(
                f"not a readable workbook ({one_line(described(error))}). "
                'Save it again as "Excel Workbook (.xlsx)"'
            ) from None


def cell_name(row: int, column: int) -> str:
    return f"{get_column_letter(column)}{row}"


def _first_sheet(file: IO[bytes]) -> Iterator[tuple[int, dict[int, Cell]]]:
    book: Any = ExcelReader(file, keep_links=False)
    book.read_manifest()
    book.read_strings()
    book.read_workbook()
    sheets = [relation.target for _, relation in book.parser.find_sheets()]
    if not sheets:
        raise ValueError("it has no sheet")
    has_styles = ARC_STYLE in book.valid_files
    formats = _number_formats(book.archive.read(ARC_STYLE)) if has_styles else []
    with book.archive.open(sheets[0]) as sheet:
        parser: Any = WorkSheetParser(
            sheet,
            book.shared_strings,
            data_only=True,
            epoch=book.wb.epoch,
            date_formats={n for n, code in enumerate(formats) if is_date_format(code)},
            timedelta_formats={n for n, code in enumerate(formats) if is_timedelta_format(code)},
        )
        for row in _row_elements(sheet):
            number, cells = parser.parse_row(row)
            parser.row_dimensions.clear()
            read = {cell["column"]: _cell(cell, formats) for cell in cells}
            if texts := {column: text for column, text in read.items() if text.strip()}:
                yield number, texts


def _number_formats(styles: bytes) -> list[str]:
    """By the number of the style. Only they say whether a number is a date."""
    root = fromstring(styles)
    codes = {str(number): code for number, code in BUILTIN_FORMATS.items()}
    for own in root.iterfind("{*}numFmts/{*}numFmt"):
        codes[own.get("numFmtId", "")] = own.get("formatCode", "")
    return [codes.get(style.get("numFmtId", ""), "") for style in root.iterfind("{*}cellXfs/{*}xf")]


def _row_elements(sheet: IO[bytes]) -> Iterator[Element]:
    events = iterparse(sheet, ("start", "end"))
    rows = next((element for _, element in events if element.tag == DATA_TAG), None)
    if rows is None:
        raise ValueError("its first sheet has no cells")
    for event, element in events:
        if element is rows:
            return
        if event == "end" and element.tag == ROW_TAG:
            yield element
            rows.clear()


def _cell(cell: dict[str, Any], formats: list[str]) -> Cell:
    value = cell["value"]
    if not isinstance(value, datetime) or value.time() != time():
        return Cell(_text(cell))
    code = formats[cell["style_id"]] if cell["style_id"] < len(formats) else ""
    shown, parts = _shown(value, code)
    if shown and not parts >= {"y", "d"}:
        # The spreadsheet made up the rest, as when it took 1/2 for a day of the current year.
        return Cell(shown)
    day = DateCell(value.date())
    day.shown = shown
    return day


def _shown(day: datetime, code: str) -> tuple[str, set[str]]:
    """The day in a number format, and which of y, m and d that has. Empty if it is not known."""
    parts: set[str] = set()
    spelled = {
        "y": [f"{day:%y}", f"{day:%y}", day.year, day.year],
        "m": [day.month, f"{day:%m}", calendar.month_abbr[day.month], f"{day:%B}"],
        "d": [day.day, f"{day:%d}", f"{day:%a}", f"{day:%A}"],
    }

    def fill(part: re.Match[str]) -> str:
        if not part[3]:
            return part[1] or part[2] or ""
        parts.add(letter := part[3][0].lower())
        return str(spelled[letter][min(len(part[3]), 4) - 1])

    if code in _LOCAL_FORMATS or re.search("[hs]", _FORMAT_PART.sub("", code), re.IGNORECASE):
        return "", parts
    shown = _FORMAT_PART.sub(fill, code.partition(";")[0])
    return shown if parts else "", parts


def _text(cell: dict[str, Any]) -> str:
    value = cell["value"]
    # An error such as #N/A is not a reply or a score.
    if value is None or cell["data_type"] == "e":
        return ""
    if isinstance(value, str):
        return _CONTROL.sub(lambda code: chr(int(code[1], 16)), value)
    if isinstance(value, float):
        return f"{value:.15g}"  # As many digits as a spreadsheet shows.
    return str(value)
