"""The sets of items that the page can filter by, and how its address names each."""

from __future__ import annotations

from collections.abc import Iterator
from urllib.parse import quote, urlencode

from pbench_fixtures.core.comparison import Comparison, RowSummary, SuiteComparison
from pbench_fixtures.core.results import PERTURBATION, Result
from pbench_fixtures.core.text import one_line
from pbench_fixtures.gate.pairing import slice_name

_NAME = 200


def address(suite: SuiteComparison, field: str | None = None, value: str | None = None) -> str:
    """Of a whole suite, of a category (no `field`), or of one value of a slice."""
    parts = {"suite": one_line(suite.run.name, _NAME)}
    if value is not None and field is None:
        parts["category"] = one_line(value, _NAME)
    elif value is not None and field is not None:
        parts["slice"] = f"{one_line(field, _NAME)}:{one_line(value, _NAME)}"
    return _encoded(parts)


def item_address(result: Result) -> str:
    """Of a search that lists this item first. Like every address here, it has no `#`."""
    parts = (result.suite, result.category, result.id)
    return _encoded({"search": "/".join(one_line(part, _NAME) for part in parts)})


def _encoded(parts: dict[str, str]) -> str:
    """A space is `%20`, because the page reads `+` as itself: a perturbed suite's name has one."""
    return urlencode(parts, safe="/:", quote_via=quote)


def row_address(suite: SuiteComparison, row: RowSummary) -> str:
    if row is suite.overall:
        return address(suite)
    fields = (field for field, rows in suite.slices.items() if any(row is each for each in rows))
    return address(suite, next(fields, None), row.name)


def clean_of(comparison: Comparison, suite: SuiteComparison) -> SuiteComparison | None:
    """The suite that `suite` is a perturbed copy of, if the run has it."""
    if PERTURBATION not in suite.run.settings:
        return None
    name = comparison.run.original_of(suite.run.name)
    return next((each for each in comparison.suites if each.run.name == name), None)


class Groups:
    """In the order of the page's menu, whose first choice is all items."""

    def __init__(self, comparison: Comparison) -> None:
        keys = [(suite.run.name, *key) for suite in comparison.suites for key in members(suite)]
        self._places = {key: place for place, key in enumerate(keys, 1)}

    def of(self, result: Result) -> list[int]:
        """Its suite, its category, then its slices."""
        sliced = ((field, value) for field, values in result.slices.items() for value in values)
        keys = ((result.suite, *key) for key in ((None, None), (None, result.category), *sliced))
        return [self._places[key] for key in keys if key in self._places]


def members(suite: SuiteComparison) -> Iterator[tuple[str | None, str | None]]:
    """The `field` and `value` of each of a suite's groups."""
    yield None, None
    yield from ((None, row.name) for row in suite.categories)
    scored = [(field, row.name) for field, rows in suite.slices.items() for row in rows]
    yield from dict.fromkeys([*scored, *_drift_slices(suite).values()])


def drift_addresses(suite: SuiteComparison) -> dict[str, str]:
    """Of each row of its drift, by name."""
    if not suite.drift:
        return {}
    return {
        **{row.name: address(suite, None, row.name) for row in suite.drift.categories},
        **{name: address(suite, *found) for name, found in _drift_slices(suite).items()},
        suite.drift.overall.name: address(suite),
    }


def _drift_slices(suite: SuiteComparison) -> dict[str, tuple[str, str]]:
    """The field and value of each, by name. `suite.slices` has only those with scores."""
    if not (suite.drift and suite.drift.slices):
        return {}
    found = {
        slice_name(field, value): (field, value)
        for result in suite.run.results
        for field, values in result.slices.items()
        for value in values
    }
    return {row.name: found[row.name] for row in suite.drift.slices}
