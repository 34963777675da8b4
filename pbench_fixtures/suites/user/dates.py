"""Answers that a spreadsheet may have rewritten as dates: what they also mean, or the doubt."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import date, timedelta
from typing import NamedTuple

from pbench_fixtures.core.items import Item
from pbench_fixtures.suites.user.rows import RowReader
from pbench_fixtures.tables.records import Problems
from pbench_fixtures.tables.values import Cell, DateCell

_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec|mrz|mär|mai|okt|dez|ene|abr|ago|dic)"
_DAY_AND_MONTH = re.compile(rf"(\d\d?)(?:-|\. )({_MONTH})\.?", re.IGNORECASE)
_MONTH_AND_YEAR = re.compile(rf"{_MONTH}\.?-\d\d", re.IGNORECASE)
_IN_DIGITS = re.compile(r"(\d\d?)([-/])(\d\d?)\2(\d{4}|\d\d)")
_ISO = re.compile(r"\d{4}-\d\d-\d\d")
_MIDNIGHT = re.compile(r"(\d+[-/.]\d+[-/.]\d+)[ T](?:0?0:00(?::00)?|12:00(?::00)? AM)")
_SERIAL = re.compile(r"([1-6]\d{4})(?:\.0+)?")
_FORMS = (_DAY_AND_MONTH, _MONTH_AND_YEAR, _IN_DIGITS, _ISO, _MIDNIGHT, _SERIAL)
_SERIAL_ZERO = date(1899, 12, 30)
_ASKS_FOR_A_DATE = re.compile(
    r"(?<![a-z])(dat(e[ds]?|um)|when|wann|quand|fecha|(what|which) day|deadline|birthday|expiry)"
    r"(?![a-z])|日期|日付",
    re.IGNORECASE,
)
_ASKS_FOR_A_PAIR = re.compile(r"\b(fraction|ratio|score|range|size|probability)\b", re.IGNORECASE)
_REMEDY = "format the column as text, and type it again"


class _Answer(NamedTuple):
    where: tuple[str, str]
    id: str
    column: str
    cell: Cell
    by_rules: bool
    """Whether it is a plain answer, which may have several spellings. A metric's has one."""
    wants_a_date: bool
    wants_a_pair: bool


class RewrittenDates:
    """Sees every row first, since one 3/25/2024 in a column tells how to read its 3/5/2024."""

    def __init__(self) -> None:
        self._answers: list[_Answer] = []
        self._month_first: dict[tuple[str, str], set[bool]] = {}
        self._spellings: dict[str, tuple[str, ...]] = {}

    def see(self, row: RowReader, item: Item) -> None:
        for column, cell in () if item.choices else row.answer_cells.items():
            if not (
                isinstance(cell, Cell) and any(form.fullmatch(cell.strip()) for form in _FORMS)
            ):
                continue
            if len(readings := _readings(_without_midnight(cell))) == 1:
                self._month_first.setdefault((row.where[0], column), set()).update(readings)
            self._answers.append(
                _Answer(
                    row.where,
                    item.id,
                    column,
                    cell,
                    by_rules=item.answers == (cell.strip(),),
                    wants_a_date=bool(_ASKS_FOR_A_DATE.search(f"{column} {item.question}")),
                    wants_a_pair=bool(_ASKS_FOR_A_PAIR.search(item.question)),
                )
            )

    def settle(self) -> list[str]:
        """Decides on each answer, after the last row. Returns a note for each kind of doubt."""
        notes = Problems("")
        for answer in self._answers:
            if answer.by_rules:
                self._spellings[answer.id] = tuple(self._other_spellings(answer))
            if doubt := self._doubt(answer):
                notes.add_at(*answer.where, doubt)
        return notes.lines()

    def mended(self, item: Item) -> Item:
        """The item, whose answer also accepts what the spreadsheet's spelling stands for."""
        if not (others := self._spellings.get(item.id)):
            return item
        answer, *rest = item.must_right
        values = tuple(dict.fromkeys((*answer.values, *others)))
        return replace(item, must_right=(replace(answer, values=values), *rest))

    def _other_spellings(self, answer: _Answer) -> Iterator[str]:
        text = _without_midnight(answer.cell)
        yield text
        if isinstance(answer.cell, DateCell) and answer.cell.shown:
            yield answer.cell.shown
        if day := self._by_its_column(answer) or _of_serial(answer):
            yield day.isoformat()
        if found := _DAY_AND_MONTH.fullmatch(text):
            yield f"{int(found[1])} {found[2]}"

    def _by_its_column(self, answer: _Answer) -> date | None:
        readings = _readings(_without_midnight(answer.cell))
        orders = self._month_first.get((answer.where[0], answer.column), set())
        return readings[min(orders)] if len(readings) == 2 and len(orders) == 1 else None

    def _doubt(self, answer: _Answer) -> str:
        text = _without_midnight(answer.cell)
        readings = set(_readings(text).values())
        is_whole_date = bool(readings or _ISO.fullmatch(text))
        is_pair = is_whole_date and answer.wants_a_pair and not answer.wants_a_date
        if is_pair or _DAY_AND_MONTH.fullmatch(text) or _MONTH_AND_YEAR.fullmatch(text):
            return (
                "has a date as its answer, such as a spreadsheet makes of 3-4 or 1/2. "
                f"If it was not typed as one, {_REMEDY}"
            )
        if _of_serial(answer):
            return (
                "has an answer that may be a spreadsheet's number for a date, as 45356 is for "
                f"2024-03-05. {'That date is accepted too. ' * answer.by_rules}"
                f"If it is a date, {_REMEDY}"
            )
        is_typed_date = isinstance(answer.cell, DateCell)
        if not answer.by_rules and (is_typed_date or readings):
            return (
                "has a date that a spreadsheet may have rewritten, and its metric accepts only "
                f"the spelling {'2024-03-05' if is_typed_date else 'in the file'}. "
                f"If replies should spell it otherwise, {_REMEDY}"
            )
        if len(readings) == 2 and not self._by_its_column(answer):
            return (
                "has a date such as 3/5/2024, which is 5 March or 3 May, so only a reply in the "
                "same digits is accepted. If a spreadsheet rewrote it, format the column as "
                "text, and type it as 2024-03-05"
            )
        if is_typed_date and not getattr(answer.cell, "shown", "") and _has_a_twin(text):
            return (
                "has a date that the workbook shows in the order of its reader's country. It is "
                "read as in 2024-03-05, and a reply such as 3/5/2024 is not accepted. "
                f"To accept that, {_REMEDY}"
            )
        return ""


def _without_midnight(cell: str) -> str:
    found = _MIDNIGHT.fullmatch(cell.strip())
    return found[1] if found else cell.strip()


def _readings(text: str) -> dict[bool, date]:
    """The days that a date in digits may be, by whether its month is written first."""
    readings = {}
    if found := _IN_DIGITS.fullmatch(text):
        first, second, year = int(found[1]), int(found[3]), int(found[4])
        if len(found[4]) == 2:
            year += 1900 if year >= 69 else 2000
        for month_first, (month, day) in {True: (first, second), False: (second, first)}.items():
            with suppress(ValueError):
                readings[month_first] = date(year, month, day)
    return readings


def _has_a_twin(iso: str) -> bool:
    """Whether it is another date with its day and month swapped."""
    return bool(_ISO.fullmatch(iso)) and iso[5:7] != iso[8:] and int(iso[8:]) <= 12


def _of_serial(answer: _Answer) -> date | None:
    found = _SERIAL.fullmatch(answer.cell.strip()) if answer.wants_a_date else None
    return _SERIAL_ZERO + timedelta(int(found[1])) if found else None
