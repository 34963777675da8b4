"""The summary at the end of a run: what got worse, at a glance."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Literal, TypeAlias

from pbench_fixtures.core.comparison import (
    Comparison,
    LabelSummary,
    RowSummary,
    RunVerdict,
    SuiteComparison,
)
from pbench_fixtures.core.results import Run
from pbench_fixtures.core.text import count, one_line, printable
from pbench_fixtures.reports import drift, labels, phrases
from pbench_fixtures.reports.findings import findings, quiet_rows
from pbench_fixtures.reports.headline import headline
from pbench_fixtures.reports.notes import run_notes, suite_notes

Style: TypeAlias = Literal["", "bold", "red", "green", "yellow"]
Line: TypeAlias = tuple[str, Style]


_COLOURS: dict[RunVerdict, Style] = {
    "passed": "green",
    "regressed": "red",
    "changed": "red",
    "no verdict": "yellow",
    "not gated": "bold",
}
_MOST_DIFFERENCES = 4
_MOST_MOVED = 3
_MOST_LABELS = 10


def summary(comparison: Comparison, *, verbose: bool = False) -> list[Line]:
    """A suite that was gated takes one line, unless `verbose` asks for its table."""
    run = comparison.run
    lines: list[Line] = [(headline(comparison, before_list=True), _COLOURS[comparison.verdict])]
    lines += [(f"  {sentence}", "") for sentence in findings(comparison)]
    if quiet := quiet_rows(comparison):
        lines.append((quiet, ""))
    lines.append(("", ""))
    is_gated = not (verbose or run.recording or run.shard or run.rules.mode == "off")
    scored = [suite for suite in comparison.suites if suite.overall.estimate]
    folded = {suite.run.name for suite in scored if is_gated and suite.has_baseline}
    for suite in scored:
        lines += _folded(suite) if suite.run.name in folded else _suite(run, suite)
    for suite in comparison.suites:
        if suite.drift:
            lines += _drift(suite, as_table=verbose)
        if suite.run.is_unlabelled and run.rules.mode == "same":
            lines += _facts(suite)
    lines += _differences(comparison, None if verbose else _MOST_DIFFERENCES)
    lines.append((phrases.usage(comparison.usage), ""))
    lines += [(note, "yellow") for note in run_notes(comparison)]
    if folded or (not verbose and any(suite.drift for suite in comparison.suites)):
        lines.append(("For the table of every category, add -v.", ""))
    return [(printable(text), style) for text, style in lines]


def table(rows: Sequence[Sequence[str]], left: Sequence[int] = (0,)) -> list[str]:
    """Aligned columns. Those in `left` are text, and the rest are numbers."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return [
        "  ".join(
            cell.ljust(width) if index in left else cell.rjust(width)
            for index, (cell, width) in enumerate(zip(row, widths, strict=True))
            if width
        ).rstrip()
        for row in rows
    ]


def _folded(suite: SuiteComparison) -> Iterator[Line]:
    score, change = suite.overall.estimate, suite.overall.change
    assert score
    line = f"{suite.run.name} scores {phrases.points(score.score)} {phrases.interval(score)}"
    moved = f", {phrases.overall_change(change, score.n)}" if change else ""
    yield f"{line} on {count(score.n, 'item')}{moved}.", ""
    yield from _facts(suite)


def _drift(suite: SuiteComparison, *, as_table: bool) -> Iterator[Line]:
    assert suite.drift
    yield drift.suite_line(suite), ""
    if as_table:
        rows = suite.drift.rows
        cells = [[one_line(row.name, 40), *drift.cells(row)] for row in rows]
        heading, *lines = table([["category", *drift.HEADINGS], *cells], (0, len(drift.HEADINGS)))
        yield heading, ""
        for line, row in zip(lines, rows, strict=True):
            yield line, "red" if row.changed_in else ""
        yield "", ""
    if suite.drift.changed:
        for moved in suite.drift.moved[:_MOST_MOVED]:
            yield f"  {drift.moved_line(moved)}", ""


def _differences(comparison: Comparison, most: int | None) -> Iterator[Line]:
    found = list(phrases.differences(comparison))
    for difference, where in found[:most]:
        setting = difference.setting + (where and f" ({one_line(where)})")
        before, after = one_line(difference.before), one_line(difference.after)
        yield f"Differs from the baseline in {setting}: {before} -> {after}", "yellow"
    if most and found[most:]:
        yield f"And in {', '.join(each.setting for each, _ in found[most:])}.", "yellow"


def _suite(run: Run, suite: SuiteComparison) -> Iterator[Line]:
    yield phrases.title(run, suite), "bold"
    rows = (*suite.categories, suite.overall)
    yield from _scores(rows, has_baseline=suite.has_baseline and not run.shard)
    if suite.overall.figures:
        yield from ((line, "") for line in _figures(rows))
    for field, values in suite.slices.items():
        if 1 < len(values) <= phrases.MOST_SLICE_VALUES or field in run.rules.gate_by:
            yield f"By {one_line(field, 40)}: {', '.join(map(_slice, values))}", ""
    if suite.fields:
        yield one_line(f"By field: {', '.join(map(_slice, suite.fields))}", 600), ""
    if suite.labels:
        yield from ((line, "") for line in _labels(suite.labels))
    if suite.has_baseline:
        yield phrases.compared(suite), "yellow" if suite.new or suite.changed else ""
    yield from _facts(suite)
    yield "", ""


def _facts(suite: SuiteComparison) -> Iterator[Line]:
    if tags := phrases.labels(suite):
        yield one_line(tags, 300), ""
    if suite.official:
        yield f"Official: {', '.join(map(phrases.figure, suite.official))}", ""
    if suite.standing:
        yield f"Leaderboard: {phrases.standing(suite.standing)}", ""
    yield from ((note, "yellow") for note in suite_notes(suite))


def _scores(rows: Sequence[RowSummary], *, has_baseline: bool) -> Iterator[Line]:
    blind = "blind" if any(row.blind is not None for row in rows) else ""
    cells = [["category", "n", "score", "95% interval", blind, "change" * has_baseline, ""]]
    cells += [
        [one_line(row.name, 40), *phrases.cells(row, has_baseline=has_baseline)] for row in rows
    ]
    heading, *lines = table(cells, left=(0, 6))
    yield heading, ""
    for line, row in zip(lines, rows, strict=True):
        yield line, "red" if row.regressed else ""


def _figures(rows: Sequence[RowSummary]) -> list[str]:
    labels = {shown.key: shown.label for shown in rows[-1].figures}
    del labels["rubric_accuracy"]  # It follows from the gate pass rate and the gap.
    cells = [["rubrics", *labels.values()]]
    for row in filter(lambda row: row.figures, rows):
        values = {shown.key: phrases.points(shown.value) for shown in row.figures}
        cells.append([one_line(row.name, 40), *(values.get(key, "") for key in labels)])
    return table(cells)


def _labels(rows: Sequence[LabelSummary]) -> Iterator[str]:
    yield from table([list(labels.HEADINGS), *map(labels.cells, rows[:_MOST_LABELS])])
    if rest := rows[_MOST_LABELS:]:
        yield f"And {len(rest):,} more in report.html."


def _slice(row: RowSummary) -> str:
    assert row.estimate
    shown = f"{100 * row.estimate.score:.0f} {phrases.interval(row.estimate)}"
    moved = f" {100 * row.change.delta:+z.0f}" if row.change and row.change.delta else ""
    return f"{one_line(row.name, 30)} {shown}{moved}"
