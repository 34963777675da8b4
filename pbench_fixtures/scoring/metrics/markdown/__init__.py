"""The `markdown` metric: a page's text in reading order, its structure, and its tables."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from itertools import islice

from rapidfuzz.distance import Prefix

from pbench_fixtures.core.text import one_line
from pbench_fixtures.scoring.metrics import references
from pbench_fixtures.scoring.metrics.markdown.alignment import aligned, similarity
from pbench_fixtures.scoring.metrics.markdown.page import Block, Page, TooLargeError, read_page
from pbench_fixtures.scoring.metrics.markdown.tables import compare_tables

MOST_CHARACTERS = 1_000_000

_TEXT, _STRUCTURE, _TABLES = 0.35, 0.2, 0.45
_REASON_CHARACTERS = 270
# One character of a script without spaces, a number, a word, or a mark.
_WORD = re.compile(
    r"[\u0e00-\u0eff\u3040-\u9fff]|\d+(?:[.,]\d+)*|[^\W\d\u0e00-\u0eff\u3040-\u9fff]+|\S"
)


def markdown(reply: str, answer: Sequence[str]) -> tuple[float, str]:
    """Against the closest of the answers."""
    try:
        found = _page(reply)
    except TooLargeError as error:
        return 0.0, f"the reply {error}"
    return max((_compare(_page(each), found) for each in answer), key=lambda each: each[0])


def pages(value: object) -> tuple[str, ...]:
    """The answers as a user wrote them. Raises ValueError."""
    answers = references.texts(value)
    if max(map(len, answers)) > MOST_CHARACTERS:
        raise ValueError(f"the answer has over {MOST_CHARACTERS:,} characters. Split the document")
    return answers


def _page(text: str) -> Page:
    if len(text) > MOST_CHARACTERS:
        raise TooLargeError(f"has over {MOST_CHARACTERS:,} characters")
    return read_page(text)


def _compare(expected: Page, found: Page) -> tuple[float, str]:
    text = similarity(_words(expected), _words(found))
    # The right outline around other words earns nothing.
    structure = text * similarity(_outline(expected), _outline(found))
    loss, weight = _TEXT * (1 - text) + _STRUCTURE * (1 - structure), _TEXT + _STRUCTURE
    differences: list[str] = []
    if expected.rows:
        tables, differences = compare_tables(expected.rows, found.rows)
        loss, weight = loss + _TABLES * (1 - tables), weight + _TABLES
    if not loss:
        return 1.0, ""
    blocks = list(_block_differences(expected.blocks, found.blocks))
    # Neither kind may crowd the other out of a short reason.
    listed = [*differences[:3], *blocks[:2], *differences[3:], *blocks[2:]]
    return max(1 - loss / weight, 0.0), _reason(listed)


def _words(page: Page) -> list[str]:
    return _WORD.findall(" ".join(block.text for block in page.blocks))


def _outline(page: Page) -> Iterator[str]:
    """Two entries for each block, so that a heading of the wrong level is half right."""
    for block in page.blocks:
        yield from (block.kind.partition(" ")[0], block.kind)


def _block_differences(expected: Sequence[Block], found: Sequence[Block]) -> Iterator[str]:
    keys = (lambda block: block.text, lambda block: block.text[:12], lambda block: block.kind)
    for block, other in aligned(expected, found, *keys):
        if block is None or other is None:
            only = block or other
            assert only
            yield f'{"missing" if block else "extra"} {only.kind} "{one_line(only.text, 30)}"'
        elif block.kind != other.kind:
            yield f'"{one_line(block.text, 30)}": expected {block.kind}, got {other.kind}'
        elif block.kind != "table" and _WORD.findall(block.text) != _WORD.findall(other.text):
            start = block.text.rfind(" ", 0, Prefix.similarity(block.text, other.text)) + 1
            old, new = (one_line(each.text[start : start + 60], 30) for each in (block, other))
            yield f'{block.kind}: expected "{old}", got "{new}"'


def _reason(differences: Sequence[str]) -> str:
    shown: list[str] = []
    for difference in islice(differences, 20):
        if shown and len("; ".join([*shown, difference])) > _REASON_CHARACTERS:
            break
        shown.append(difference)
    more = len(differences) - len(shown)
    return "; ".join([*shown, f"and {more:,} more"] if more else shown)
