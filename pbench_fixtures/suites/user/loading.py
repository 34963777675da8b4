"""From rows to the sample of a suite, in one pass that holds nothing else of them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path

from pbench_fixtures.core.errors import UsageError
from pbench_fixtures.core.items import Item, Media, Suite
from pbench_fixtures.core.settings import Settings
from pbench_fixtures.core.text import count
from pbench_fixtures.suites.sampling import Sample
from pbench_fixtures.suites.user.columns import KNOWN, spelling
from pbench_fixtures.suites.user.dates import RewrittenDates
from pbench_fixtures.suites.user.doubts import Doubts
from pbench_fixtures.suites.user.media import MediaFiles, locate_in
from pbench_fixtures.suites.user.rows import Origin, RowReader, short_place
from pbench_fixtures.tables.cells import quoted
from pbench_fixtures.tables.records import Problems, read_records

_MARKS_OF_A_ROW = (*KNOWN, "messages", "conversations")


def load_file(path: Path, settings: Settings) -> Suite:
    problems = Problems(path)
    origin = Origin(problems, locate_in(path.parent), root=settings.root)
    rows = (RowReader(record, origin) for record in read_records(path, _MARKS_OF_A_ROW, problems))
    return load_rows(path.stem, rows, settings, problems)


def load_rows(
    name: str,
    rows: Iterable[RowReader],
    settings: Settings,
    problems: Problems,
    *,
    default_size: int | None = None,
    bad_share: float = 0,
    fetch: Callable[[list[Item], MediaFiles], list[Item]] | None = None,
) -> Suite:
    """The sample, or one `UsageError` with everything that is wrong in the rows.

    Up to `bad_share` of the rows may be left out with a note. `fetch` brings those media of the
    sample that are not on this machine or not in their own row.
    """
    sample = Sample(name, settings.sampling, default_size)
    places: dict[str, tuple[str, str]] = {}
    usable: set[str] = set()
    categories: Counter[str] = Counter()
    repeats: Counter[str] = Counter()
    doubts, dates = Doubts(), RewrittenDates()
    with MediaFiles(settings.cache, name) as files:
        for row in rows:
            item = row.item(name)
            if item.id in places and _may_repeat(row):
                repeats[item.id] += 1
                item = replace(item, id=f"{item.id}~{repeats[item.id] + 1}")
            if item.id in places:
                _refuse_repeat(row, item, *places[item.id])
            elif row.sound or "id" in row.given:
                places[item.id] = row.where
            if row.sound:
                usable.add(item.id)
                categories[item.category] += 1
                doubts.see(row, item)
                dates.see(row, item)
                if sample.admits(spelling(item.category), item.id):
                    sample.add(spelling(item.category), files.hold_all(item))
        left_out = _left_out(problems, bad_share * categories.total())
        if not categories:
            raise UsageError(
                f'{problems.path}: has no items. Add a row with a "question" and an "answer".'
            )
        usual = usual_spellings(categories)
        date_notes = dates.settle()
        unreadable = Problems(problems.path)

        def kept(media: Media, file: str, place: str) -> Media:
            try:
                return files.keep(media)
            except ValueError as error:
                unreadable.add_at(file, place, str(error))
                return media

        items = tuple(
            replace(
                dates.mended(item),
                category=usual[item.category],
                media=tuple(kept(media, *places[item.id]) for media in item.media),
            )
            for item in (fetch(sample.items(), files) if fetch else sample.items())
        )
    unreadable.raise_any()
    respelled = (
        f"The category {quoted(typed)} is counted as {quoted(meant)}."
        for typed, meant in usual.items()
        if typed != meant
    )
    notes = (*left_out, *respelled, *doubts.notes(), *date_notes)
    return Suite(name, items, builtin=False, notes=notes, source_ids=frozenset(usable))


def _may_repeat(row: RowReader) -> bool:
    """Training files repeat rows, and LLaVA's give all the rows about a picture its id."""
    has_id = not row.given.keys().isdisjoint(("id", "custom_id"))
    return row.is_conversation and ("conversations" in row.given or not has_id)


def _refuse_repeat(row: RowReader, item: Item, file: str, place: str) -> None:
    if file != row.origin.problems.path:
        place = short_place(file, place)
    if "id" in row.given or (row.is_conversation and "custom_id" in row.given):
        cause, remedy = f"id {quoted(item.id)} is also that of {place}", "Change one"
    elif row.sound:
        cause = f"has the same question and media as {place}"
        remedy = 'Remove one, or give each an "id"'
    else:
        return
    if row.origin.described:
        remedy = 'Under "columns", give "id" one or more columns that differ, or row_number'
    row.refuse(f"{cause}. {remedy}")


def _left_out(problems: Problems, most: float) -> list[str]:
    if problems.rows > most:
        problems.raise_any()
    heading = f"Left out {count(problems.rows, 'row')} that cannot be read:"
    return [heading, *problems.lines()[:5]] if problems.rows else []


def usual_spellings(uses: Counter[str]) -> dict[str, str]:
    """A stray "Ocr" would otherwise be gated alone, where one item can never show a drop."""
    usual: dict[str, str] = {}
    return {
        name: usual.setdefault(spelling(name), name)
        for name in sorted(uses, key=lambda name: (-uses[name], name))
    }
