"""A suite whose rows stay where they are, and as they are. A short file describes them."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from pbench_fixtures.core.errors import UsageError
from pbench_fixtures.core.items import Item, Media, Suite
from pbench_fixtures.core.settings import Settings
from pbench_fixtures.suites.described.description import Description
from pbench_fixtures.suites.described.fields import (
    ImageOfRow,
    answer_cells,
    is_template,
    suite_fields,
)
from pbench_fixtures.suites.described.image_sizes import fit_boxes
from pbench_fixtures.suites.described.layout import ROW_NUMBER, ColumnCheck, layout_of, value_of
from pbench_fixtures.suites.described.source import open_source
from pbench_fixtures.suites.hub import Table
from pbench_fixtures.suites.user.columns import KNOWN
from pbench_fixtures.suites.user.loading import load_rows
from pbench_fixtures.suites.user.media import MediaFiles, read_medium, values_of
from pbench_fixtures.suites.user.rows import Origin, RowReader, short_place
from pbench_fixtures.tables.cells import as_label, quoted
from pbench_fixtures.tables.class_labels import name_labels
from pbench_fixtures.tables.folders import ARROW
from pbench_fixtures.tables.records import Problems, Record, field_name, read_records
from pbench_fixtures.tables.values import Bare

BAD_SHARE = 0.01
"""How many rows of someone else's data set may be unreadable. Its user cannot mend them."""

_SAME_COLUMNS = (*ARROW, ".csv", ".tsv")


def load_described(description: Description, settings: Settings, builtin: bool = False) -> Suite:
    rows = _DescribedRows(description, settings)
    suite = load_rows(
        description.path.stem,
        rows,
        settings,
        rows.problems,
        default_size=description.per_category,
        bad_share=BAD_SHARE if builtin or rows.source.copy else 0,
        fetch=rows.fetch_media,
    )
    if rows.source.listing:
        suite = fit_boxes(suite, rows.source.listing)
    return replace(
        suite,
        builtin=builtin,
        prompt=rows.template,
        max_tokens=description.max_tokens,
        max_image_side=description.max_image_side,
        extra_body=description.extra_body,
        notes=(*filter(None, [description.note]), *rows.source.notes, *suite.notes),
    )


class _DescribedRows:
    """The rows of a description's source, as a suite file would have them."""

    def __init__(self, description: Description, settings: Settings) -> None:
        self.source = open_source(description, settings)
        if self.source.listing:
            description = self.source.listing.description
        if not description.metric and (description.metric_options or description.overrides):
            raise UsageError(
                f'{description.path}: has options for a metric, but no "metric". Name it.'
            )
        self._root = settings.root
        self.problems = Problems(description.path)
        self.template = description.prompt or None
        self._description = description
        self._layout = functools.lru_cache(64)(functools.partial(layout_of, description))

    def __iter__(self) -> Iterator[RowReader]:
        description, numbers = self._description, itertools.count()
        shared = ColumnCheck(description)
        for table in self.source.tables:
            origin = self._origin(table)
            has_header = table.path.lower().endswith(_SAME_COLUMNS)
            check = ColumnCheck(description) if has_header else shared
            for position, record in enumerate(self._records(table)):
                row = {ROW_NUMBER: Bare(next(numbers)), **record.fields}
                layout = self._layout(tuple(row))
                check.see(replace(record, fields=row), layout)
                if has_header and position == 0:
                    check.finish(origin.problems.path)
                if description.prompt and not is_template(description.prompt, row):
                    self.template = "{question}"
                try:
                    fields = suite_fields(row, layout, description, origin.locate)
                except ValueError as error:
                    origin.problems.add(record.place, str(error))
                else:
                    yield RowReader(Record(record.place, fields), origin, answer_cells(row, layout))
        shared.finish(description.source)

    def fetch_media(self, items: list[Item], files: MediaFiles) -> list[Item]:
        media = [each for item in items for each in item.media]
        wanted = {each.source.index for each in media if isinstance(each.source, ImageOfRow)}
        found = self._images_of(wanted, files) if wanted else {}

        def resolved(each: Media) -> list[Media]:
            return found[each.source.index] if isinstance(each.source, ImageOfRow) else [each]

        items = [
            replace(item, media=tuple(itertools.chain(*map(resolved, item.media))))
            for item in items
        ]
        self.source.download(each for item in items for each in item.media)
        return items

    def _images_of(self, indexes: set[str], files: MediaFiles) -> dict[str, list[Media]]:
        """A second pass, since a row that lends its image need not be in the sample."""
        found: dict[str, list[Media]] = {}
        for table in self.source.tables:
            origin = self._origin(table)
            for record in self._records(table):
                if (index := as_label(record.fields.get("index"), "index")) in indexes:
                    column = self._layout(tuple(record.fields))["image"][0]
                    values = values_of(value_of(column, record.fields), "image", origin.locate)
                    place = short_place(table.path, record.place)
                    try:
                        read = [read_medium(each, "image", origin.locate, place) for each in values]
                    except ValueError as error:
                        raise UsageError(
                            f"{origin.problems.path}, {record.place}: {error}."
                        ) from None
                    found[index] = list(map(files.hold, read))
                if len(found) == len(indexes):
                    return found
        raise UsageError(
            f"{self._description.path}: the image {quoted(min(indexes - found.keys()))} is "
            "neither a file, nor base64, nor the index of a row. Correct the row that has it."
        )

    def _origin(self, table: Table) -> Origin:
        label = self.source.label(Path(table.path))
        locate = functools.partial(self.source.locate, Path(table.path))
        return Origin(Problems(label, self.problems), locate, described=True, root=self._root)

    def _records(self, table: Table) -> Iterator[Record]:
        """A file that cannot be read to its end always stops the run."""
        if self.source.listing:
            yield from self.source.listing.records()
            return
        problems = Problems(self.source.label(Path(table.path)))
        named = (each.typed for columns in self._description.columns.values() for each in columns)
        known = {*KNOWN, *map(field_name, named)}
        features = {field_name(name): feature for name, feature in table.features.items()}
        for record in read_records(Path(table.path), known, problems):
            yield replace(record, fields=name_labels(record.fields, features))
        problems.raise_any()
