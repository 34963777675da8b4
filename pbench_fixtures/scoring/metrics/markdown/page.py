"""A page in Markdown or HTML, as it renders: its blocks in reading order, and its tables."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from lxml import etree

from pbench_fixtures.scoring.metrics.markdown.dialects import RESTORED, as_html

MOST_CELLS = 200_000

_LEADER = re.compile(r"(?:[._] ?){3,}")
_BOLD = re.compile(r"\*\*([^*]+)\*\*")
_NUMBER_AS_A_FORMULA = re.compile(r"\$([-+]?[\d.,]+)\$")
_BOXES = {0x2610: "[ ]", 0x2611: "[x]", 0x2612: "[x]"}
_SUPERSCRIPTS = re.compile("[\u00b2\u00b3\u00b9\u2070\u2074-\u207b]+")
_SUBSCRIPTS = re.compile("[\u2080-\u208b]+")
_FRACTION = re.compile("[\u00bc-\u00be\u2150-\u215e]")
_TYPOGRAPHY = str.maketrans(
    "\u2018\u2019\u201c\u201d\u2010\u2013\u2014\u2212\u2044", "''\"\"----/", "\u00ad\u200b\ufeff"
)
_KINDS = {"p": "paragraph", "pre": "code", **{f"h{n}": f"heading {n}" for n in range(1, 7)}}
_SEPARATORS = {"div", "section", "article", "blockquote", "caption", "figcaption", "dt", "dd", "hr"}
_UNSEEN = {"script", "style", "title"}
_IN_A_LINE = {"br": " ", "sup": "^", "sub": "_", "del": "~", "s": "~"}


class TooLargeError(ValueError):
    pass


class Block(NamedTuple):
    kind: str
    text: str
    """A table's is that of its cells."""


class Row(NamedTuple):
    cells: tuple[str, ...]
    table: int
    number: int
    """Both count from 1."""
    header: tuple[str, ...]


@dataclass
class Page:
    blocks: list[Block] = field(default_factory=list)
    rows: list[Row] = field(default_factory=list)
    """Those of all its tables."""


def read_page(text: str) -> Page:
    parser = etree.HTMLParser(target=_Reader(), encoding="utf-8")
    parser.feed(as_html(text).encode() or b" ")
    page: Page = parser.close()
    return page


def _plain(pieces: list[str]) -> str:
    text = "".join(pieces)
    if not text.isascii():
        # Normalising alone would make 102 of ten squared.
        text = _SUBSCRIPTS.sub(r"_\g<0>", _SUPERSCRIPTS.sub(r"^\g<0>", text))
        text = unicodedata.normalize("NFKC", _FRACTION.sub(r" \g<0>", text)).translate(_TYPOGRAPHY)
        text = text.translate(RESTORED | _BOXES)
    # Markdown is not rendered inside an HTML table, and models write it there all the same.
    text = _NUMBER_AS_A_FORMULA.sub(r"\1", _BOLD.sub(r"\1", " ".join(text.split())))
    return _LEADER.sub("\u2026 ", text).replace("[X]", "[x]").strip()


class _Table:
    """Places cells in a grid. One that spans others has its text in the first of them."""

    def __init__(self, room: int) -> None:
        self._cells: dict[tuple[int, int], str] = {}
        self._row, self._column, self._room = 0, 0, room
        self._open: tuple[int, int] | None = None

    def start_row(self) -> None:
        self._row, self._column = self._row + 1, 0

    def start_cell(self, attributes: Mapping[str, str]) -> None:
        while (self._row, self._column) in self._cells:
            self._column += 1
        high, wide = (_span(attributes.get(name)) for name in ("rowspan", "colspan"))
        self._require_room(len(self._cells) + high * wide)
        for row in range(self._row, self._row + high):
            self._cells |= {(row, self._column + offset): "" for offset in range(wide)}
        self._open = self._row, self._column

    def end_cell(self, text: str) -> bool:
        """False if no cell is open."""
        if self._open is None:
            return False
        self._cells[self._open], self._open = text, None
        return True

    def grid(self) -> list[tuple[str, ...]]:
        """Without empty rows, since a table of pipes must have a header even if it has none."""
        width = 1 + max((column for _, column in self._cells), default=0)
        rows = sorted({row for (row, _), text in self._cells.items() if text})
        self._require_room(width * len(rows))
        return [tuple(self._cells.get((row, at), "") for at in range(width)) for row in rows]

    def _require_room(self, cells: int) -> None:
        if cells > self._room:
            raise TooLargeError(f"has over {MOST_CELLS:,} table cells")


def _span(written: str | None) -> int:
    digits = (written or "").strip()
    return max(int(digits), 1) if digits.isdecimal() and len(digits) < 4 else 1


class _Reader:
    """Takes the events of lxml's parser."""

    def __init__(self) -> None:
        self._page = Page()
        self._pieces: list[str] = []
        self._kind = "paragraph"
        self._lists: list[str] = []
        self._table: _Table | None = None
        self._depth = self._tables = self._cells = 0
        self._is_unseen = False
        self._first_number = ""

    def start(self, tag: str, attributes: Mapping[str, str]) -> None:
        if tag in _UNSEEN:
            self._is_unseen = True
        elif tag in _IN_A_LINE:
            self._pieces.append(_IN_A_LINE[tag])
        elif tag == "input" and attributes.get("type") == "checkbox":
            self._pieces.append("[x] " if "checked" in attributes else "[ ] ")
        elif tag == "table":
            self._depth += 1
            if self._depth == 1:
                self._end_block()
                self._table = _Table(MOST_CELLS - self._cells)
        elif self._table and self._depth == 1 and tag in ("tr", "td", "th", "caption"):
            self._end_block()
            if tag == "tr":
                self._table.start_row()
            elif tag != "caption":
                self._table.start_cell(attributes)
        else:
            self._boundary(tag, opens=True)
            if tag == "ol" and attributes.get("start", "1") != "1":
                self._first_number = f"{attributes['start']}. "

    def end(self, tag: str) -> None:
        if tag in _UNSEEN:
            self._is_unseen = False
        elif tag == "table" and self._depth:
            self._depth -= 1
            if not self._depth:
                self._end_table()
        else:
            self._boundary(tag, opens=False)

    def data(self, data: str) -> None:
        if self._is_unseen:
            return
        if self._first_number and data.strip():
            data, self._first_number = self._first_number + data, ""
        self._pieces.append(data)

    def close(self) -> Page:
        self._end_table()
        return self._page

    def _boundary(self, tag: str, *, opens: bool) -> None:
        if not (tag in _KINDS or tag in _SEPARATORS or tag in ("ul", "ol", "li", "td", "th")):
            return
        if self._table:  # All that is inside a cell is its text, and so is a table in it.
            self._pieces.append(" ")
            return
        self._end_block()
        if tag in ("ul", "ol"):
            if opens:
                self._lists.append("bullet" if tag == "ul" else "numbered item")
            elif self._lists:
                self._lists.pop()
        self._kind = _KINDS.get(tag, "paragraph") if opens else "paragraph"
        # An item's text is wrapped in a paragraph only if the list has blank lines.
        if self._lists and self._kind == "paragraph":
            self._kind = f"{self._lists[-1]} at level {len(self._lists)}"

    def _end_block(self) -> None:
        text, self._pieces = _plain(self._pieces), []
        if not (self._table and self._table.end_cell(text)) and text:
            self._page.blocks.append(Block(self._kind, text))

    def _end_table(self) -> None:
        self._end_block()
        grid, self._table = self._table.grid() if self._table else [], None
        if grid:
            self._tables += 1
            self._cells += len(grid) * len(grid[0])
            numbered = enumerate(grid, 1)
            self._page.rows += [Row(cells, self._tables, n, grid[0]) for n, cells in numbered]
            self._page.blocks.append(Block("table", " ".join(map(" ".join, grid))))
