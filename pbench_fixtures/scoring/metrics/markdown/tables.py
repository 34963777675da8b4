"""Tables, row by row and cell by cell."""

from __future__ import annotations

import re
from collections.abc import Sequence
from statistics import fmean

from rapidfuzz.distance import Levenshtein

from pbench_fixtures.core.text import one_line
from pbench_fixtures.scoring.metrics.markdown.alignment import aligned
from pbench_fixtures.scoring.metrics.markdown.page import Row

_WITH_A_WRONG_NUMBER = 0.5
"""What is left of a row's score. One digit can make the whole row false."""
# With what gives a number its value: its sign, separators, power, and a unit that is a symbol.
_NUMBER = re.compile(r"[-+(<>$\u00a3\u00a5\u20ac]*[.,]?\d(?:[\d.,:/^_-]*\d)?[%)\u20ac]?")
_SPACE = re.compile(r"(?<!\d) | (?!\d)")


def compare_tables(expected: Sequence[Row], found: Sequence[Row]) -> tuple[float, list[str]]:
    """The mean score of the rows, and what differs. Rows pair across tables, which pages split."""
    scores, differences = [], []
    keys = (lambda row: row.cells, lambda row: row.cells[0], lambda row: row.cells[1:])
    for row, other in aligned(expected, found, *keys):
        if row and other:
            score, wrong = (1.0, []) if row.cells == other.cells else _compare_row(row, other)
        else:
            only = row or other
            assert only
            cells = one_line(" | ".join(only.cells), 40)
            score, wrong = 0.0, [f'{_place(only)}: {"missing" if row else "extra"} "{cells}"']
        scores.append(score)
        differences += wrong
    return fmean(scores), differences


def _compare_row(row: Row, other: Row) -> tuple[float, list[str]]:
    # In tables of one width, a value in the next column is a wrong value.
    keys = () if len(row.cells) == len(other.cells) else (lambda cell: cell[1],)
    scores, differences, has_wrong_number = [], [], False
    for one, two in aligned(list(enumerate(row.cells)), list(enumerate(other.cells)), *keys):
        (column, expected), (_, found) = one or (None, ""), two or (None, "")
        if not (expected or found):
            continue
        close = [_SPACE.sub("", text) for text in (expected, found)]
        is_wrong_number = _NUMBER.findall(close[0]) != _NUMBER.findall(close[1])
        has_wrong_number |= is_wrong_number
        scores.append(0.0 if is_wrong_number else Levenshtein.normalized_similarity(*close))
        if scores[-1] < 1:
            got = f'expected "{one_line(expected, 30)}", got "{one_line(found, 30)}"'
            differences.append(f"{_place(row)}, {_column(row, column)}: {got}")
    return fmean(scores) * (_WITH_A_WRONG_NUMBER if has_wrong_number else 1), differences


def _place(row: Row) -> str:
    return f"table {row.table}, row {row.number}"


def _column(row: Row, column: int | None) -> str:
    if column is None:
        return "an extra column"
    name = row.header[column] if row.number > 1 else ""
    return f'"{one_line(name, 20)}"' if name else f"column {column + 1}"
