"""A benchmark's schema, and what a sample of it may lack."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from pbench_fixtures.core.items import Item
from pbench_fixtures.core.text import count, one_line


@dataclass(frozen=True)
class Benchmark:
    name: str
    categories: tuple[str, ...]
    rows: int
    """How many the published set has."""
    to_item: Callable[[Mapping[str, Any]], Item]
    """A row's item without its media. Raises `ValueError` on a row in another schema."""


def shortfalls(
    benchmark: Benchmark, items: Sequence[Item], wanted: int | None, scanned: int | None
) -> list[str]:
    """What is missing from a sample. `scanned` is the size of the source, if all was read."""
    notes = []
    if scanned is not None and scanned != benchmark.rows:
        notes.append(
            f"This copy has {count(scanned, 'row')}; the published set has {benchmark.rows:,}."
        )
    found = Counter(item.category for item in items)
    short = [
        f"{one_line(category)} has {found[category]}"
        for category in dict.fromkeys([*benchmark.categories, *found])
        if found[category] < (wanted or 1)
    ]
    if short:
        asked = f"{wanted:,} per category were asked for" if wanted else "categories are missing"
        notes.append(f"The sample is short: {asked}, and in the whole set {', '.join(short)}.")
    return notes
