"""synthetic-pages: drawn pages with headings, lists and tables, to be written as Markdown."""

from collections.abc import Sequence
from pathlib import Path

from pbench_fixtures.core.items import Suite
from pbench_fixtures.core.settings import Settings
from pbench_fixtures.scoring.rubrics import parse_rubrics
from pbench_fixtures.suites.synthetic import series
from pbench_fixtures.suites.synthetic.dice import Dice
from pbench_fixtures.suites.synthetic.marks import SIDE, Line, Mark, Text
from pbench_fixtures.suites.synthetic.series import Draft, scene
from pbench_fixtures.suites.synthetic.vocabulary import CITIES, GOODS, OWNERS, money

_MAX_TOKENS = 512
_QUESTION = "Write this page as Markdown, with its title as a # heading. Reply with the page alone."
_BLIND_REPLY = (
    "# Maple Cafe\n\nPrices in Paris.\n\n| Item | Price |\n|---|---|\n| Coffee | 5.00 |\n"
)
_DAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday")
_MARGIN = 36


class _Page:
    """Draws each block below the last, and writes its Markdown beside that."""

    def __init__(self, dice: Dice, level: int, title: str) -> None:
        self._size = (22, 17, 13)[level]
        self._y = dice.between(36, 56)
        self._marks: list[Mark] = [Text(title, _MARGIN, self._y, self._size + 12, align="left")]
        self._blocks = [f"# {title}"]
        self._y += self._size // 2

    def paragraph(self, text: str) -> None:
        self._y += 2 * self._size
        self._marks.append(Text(text, _MARGIN, self._y, self._size, align="left"))
        self._blocks.append(text)

    def numbered(self, entries: Sequence[str]) -> None:
        lines = [f"{number}. {entry}" for number, entry in enumerate(entries, 1)]
        self._y += self._size // 2
        for line in lines:
            self._y += self._size * 3 // 2
            self._marks.append(Text(line, _MARGIN + 16, self._y, self._size, align="left"))
        self._blocks.append("\n".join(lines))

    def table(self, rows: Sequence[Sequence[str]]) -> None:
        top, high = self._y + self._size * 3 // 2, self._size * 7 // 4
        wide = (SIDE - 2 * _MARGIN) // len(rows[0])
        xs = [_MARGIN + wide * column for column in range(len(rows[0]) + 1)]
        ys = [top + high * row for row in range(len(rows) + 1)]
        self._marks += [Line(((x, top), (x, ys[-1])), width=1) for x in xs]
        self._marks += [Line(((xs[0], y), (xs[-1], y)), width=1) for y in ys]
        for y, row in zip(ys, rows, strict=False):
            cells = ((x, text) for x, text in zip(xs, row, strict=False) if text)
            self._marks += [
                Text(text, x + wide // 2, y + high // 2, self._size) for x, text in cells
            ]
        self._y = ys[-1] - self._size // 2
        lines = [rows[0], ["---"] * len(rows[0]), *rows[1:]]
        self._blocks.append("\n".join(f"| {' | '.join(line)} |" for line in lines))

    def draft(self) -> Draft:
        rubric = {"metric": "markdown", "answer": "\n\n".join(self._blocks)}
        return Draft(_QUESTION, (scene(self._marks),), *parse_rubrics((), rubric))


def price_list(dice: Dice, level: int) -> Draft:
    page = _Page(dice, level, f"{dice.deal(OWNERS)} Cafe")
    page.paragraph(f"Prices in {dice.deal(CITIES)}, from {dice.between(2019, 2026)}.")
    goods = dice.sample(GOODS, (3, 6, 10)[level])
    page.table([("Item", "Price"), *((name, money(dice.between(125, 2600))) for name in goods)])
    page.paragraph(f"We are closed on {dice.deal(_DAYS)}.")
    return page.draft()


def sales_table(dice: Dice, level: int) -> Draft:
    """Each row has an empty cell, which must not shift the numbers after it."""
    page = _Page(dice, level, f"{dice.deal(OWNERS)} sales")
    cities = dice.sample(CITIES, (2, 3, 5)[level])
    rows = [["Item", *cities]]
    for name in dice.sample(GOODS, (3, 6, 10)[level]):
        sold = [str(dice.between(10, 999)) for _ in cities[1:]]
        rows.append([name, *dice.shuffled([*sold, ""])])
    page.table(rows)
    page.paragraph(f"Counted on {dice.deal(_DAYS)}.")
    return page.draft()


def delivery_note(dice: Dice, level: int) -> Draft:
    page = _Page(dice, level, f"Delivery {dice.between(1000, 9999)}")
    page.paragraph("The van stops in this order:")
    page.numbered(dice.sample(CITIES, (2, 4, 6)[level]))
    goods = dice.sample(GOODS, (2, 4, 6)[level])
    load = [(name, str(dice.between(2, 60)), dice.pick(_DAYS)) for name in goods]
    page.table([("Item", "Boxes", "Day"), *load])
    return page.draft()


FORMS = {"prices": (price_list,), "empty_cells": (sales_table,), "lists": (delivery_note,)}


def load(name: str, path: Path | None, settings: Settings) -> Suite:
    items = series.sample(name, FORMS, path, settings)
    guesses = {item.id: _BLIND_REPLY for item in items}
    return Suite(name, items, max_tokens=_MAX_TOKENS, guesses=guesses)
