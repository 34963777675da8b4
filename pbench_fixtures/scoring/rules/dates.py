"""Dates, in digits or with the month's name. The order of 03/05 is never guessed."""

import re
from dataclasses import dataclass, field
from datetime import date
from functools import cache
from typing import NamedTuple

from pbench_fixtures.scoring.rules.literals import Form

_LANGUAGES = ("en", "de", "fr", "es", "it", "pt", "nl", "pl", "sv", "tr", "ru", "uk", "id")
_DAY = r"(?P<day>\d\d?)(?i:st|nd|rd|th|er)?"
_NAME = r"(?P<name>[^\W\d_]{3,12})"
_YEAR = r"(?P<year>[12]\d{3})"
_SHAPES = (
    rf"{_YEAR}([-/.])(?P<month>\d\d?)\2(?P<day>\d\d?)",
    rf"{_YEAR} ?[年년] ?(?P<month>\d\d?) ?[月월](?: ?(?P<day>\d\d?) ?[日号일])?",
    r"(?P<first>\d\d?)(?P<mark>[-/.])(?P<second>\d\d?)(?P=mark)(?P<year>[12]\d{3}|\d\d)",
    rf"{_DAY}(?:\.? ?|-|/| of | de ){_NAME}(?:\.?(?: ?,)? ?|-|/| del? ){_YEAR}",
    rf"{_DAY}-{_NAME}-(?P<year>\d\d)",
    rf"{_NAME}\.? (?:the )?{_DAY}(?: ?, ?| ){_YEAR}",
    rf"{_NAME}(?:\.?,? | of | de ){_YEAR}",
    rf"(?P<month>[01]\d)/{_YEAR}",
    rf"{_DAY}(?:\.? | of | de ){_NAME}",
    rf"{_NAME}\.? (?:the )?{_DAY}",
)


class _Day(NamedTuple):
    """A part that was left out is 0."""

    year: int
    month: int
    day: int


@dataclass(frozen=True)
class _Date:
    readings: frozenset[_Day]
    digits: tuple[int, ...] = field(compare=False)
    """The day and the month in their written order, where both are digits before the year."""


@cache
def _months() -> dict[str, int]:
    from babel.dates import get_month_names

    return {
        name.casefold().rstrip("."): number
        for language in _LANGUAGES
        for width in ("wide", "abbreviated")
        for context in ("format", "stand-alone")
        for number, name in get_month_names(width, context, language).items()
    }


def _parse(match: re.Match[str]) -> _Date | None:
    parts = {name: text for name, text in match.groupdict().items() if text}
    year = int(parts.get("year", 0))
    if len(parts.get("year", "")) == 2:
        year += 1900 if year >= 69 else 2000  # as POSIX has it
    digits: tuple[int, ...] = ()
    if "first" in parts:
        digits = first, second = int(parts["first"]), int(parts["second"])
        # Where dates have points, the day comes first.
        days = [_Day(year, second, first)] + [_Day(year, first, second)] * (parts["mark"] != ".")
        # 1.2.24 is more often a version.
        if parts["mark"] == "." and len(match[0]) < 8:
            return None
    else:
        month = _months().get(parts["name"].casefold()) if "name" in parts else parts["month"]
        days = [_Day(year, int(month or 0), int(parts.get("day", 0)))]
    readings = frozenset(filter(_exists, days))
    return _Date(readings, digits) if readings else None


def _exists(day: _Day) -> bool:
    try:
        date(day.year or 2000, day.month, day.day or 1)
    except ValueError:
        return False
    return True


def _agree(wanted: _Date, given: _Date) -> bool | None:
    pairs = [(one, other) for one in wanted.readings for other in given.readings]
    if len(wanted.readings) > 1 and given.digits:
        # Both are in digits, so the reply is taken to keep the reference's order.
        return wanted.digits == given.digits and pairs[0][0].year == pairs[0][1].year
    outcomes = {_days_agree(*pair) for pair in pairs}
    return outcomes.pop() if len(outcomes) == 1 else None


def _days_agree(wanted: _Day, given: _Day) -> bool | None:
    asked = [(one, other) for one, other in zip(wanted, given, strict=True) if one]
    if any(other not in (0, one) for one, other in asked):
        return False
    return all(other for _, other in asked) or None


DATES = Form(
    tuple(
        re.compile(rf"(?<![0-9A-Za-z])(?<!\d[-/.]){shape}(?!(?!T\d)[0-9A-Za-z]|[-/.:]\d)")
        for shape in _SHAPES
    ),
    _parse,
    _agree,
)
