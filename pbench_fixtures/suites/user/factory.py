"""A user's own suite, from their code: `--pb-suite=package.module:factory`."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from PIL import Image

from pbench_fixtures.core.errors import UsageError, described
from pbench_fixtures.core.imports import import_callable
from pbench_fixtures.core.items import Suite
from pbench_fixtures.core.settings import Settings
from pbench_fixtures.suites.user.loading import load_rows
from pbench_fixtures.suites.user.media import locate_in
from pbench_fixtures.suites.user.rows import Origin, RowReader
from pbench_fixtures.tables.records import Problems, records_from
from pbench_fixtures.tables.values import Value, from_python


def load_factory(spec: str, settings: Settings) -> Suite:
    factory = import_callable(spec, settings.root, "Suite")

    def rows() -> Iterator[tuple[str, Value]]:
        try:
            for number, row in enumerate(factory(), 1):
                row = dict(row) if isinstance(row, Mapping) else row
                yield f"row {number}", from_python(row, keep=_is_kept)
        except Exception as error:
            raise UsageError(
                f'Suite "{spec}" failed ({described(error)}). It takes no argument, and returns '
                "or yields rows."
            ) from None

    problems = Problems(spec)
    origin = Origin(problems, locate_in(settings.root))
    given = (RowReader(record, origin) for record in records_from(rows(), problems))
    return load_rows(spec.rpartition(":")[2], given, settings, problems)


def _is_kept(value: object) -> bool:
    return callable(value) or isinstance(value, Image.Image)
