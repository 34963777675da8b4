"""How far a baseline has moved over all its versions, each of which may have passed the gate."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from pbench_fixtures.core.changes import Change
from pbench_fixtures.core.comparison import Estimate, RowSummary
from pbench_fixtures.core.items import OVERALL
from pbench_fixtures.core.results import GateRules, SuiteRun, by_category
from pbench_fixtures.core.text import count, one_line
from pbench_fixtures.gate.changes import changes
from pbench_fixtures.gate.pairing import Pair, pair_suite
from pbench_fixtures.reports import phrases
from pbench_fixtures.reports.terminal import Line, table
from pbench_fixtures.stats.intervals import estimate
from pbench_fixtures.store.history import History, Version

_LATEST_COLUMNS = 5
_NO_CHANGE = "No earlier version shares an item with the latest, so there is no change to show."
_OTHER_JUDGE = "The judge changed between them, so some of the change may be its own."


def trends(baseline: str, history: History) -> Iterator[Line]:
    """Each of the baseline's files over time."""
    starts = {file: _earliest_pairs(file, versions) for file, versions in history.files.items()}
    # Tested together, as the suites of one run are.
    found = changes([pair for _, pairs in starts.values() for pair in pairs], GateRules())
    for file, versions in history.files.items():
        (since, _), latest = starts[file], versions[-1]
        moves = {name: change for (suite, name), change in found.items() if suite == file}
        yield f"{baseline}/{file}: {count(len(versions), 'version')}", "bold"
        yield from ((line, "") for line in _versions(versions))
        yield "", ""
        yield from _categories(versions, moves)
        if since is None:
            yield _NO_CHANGE, ""
        else:
            span = f"from {_name(since)} to {_name(latest)}"
            yield (
                f"The change is {span}, on the {count(moves[OVERALL].n, 'item')} that they share.",
                "",
            )
            if since.suite.judge != latest.suite.judge:
                yield _OTHER_JUDGE, "yellow"
        yield "", ""


def _earliest_pairs(file: str, versions: Sequence[Version]) -> tuple[Version | None, list[Pair]]:
    """The earliest version that shares items with the latest, and those items."""
    latest = versions[-1].suite
    for version in versions[:-1]:
        # Baselines keep no rubrics to judge again by. The report says when the judge changed.
        pairs = pair_suite(replace(version.suite, judge=latest.judge), latest).pairs
        if pairs:
            # By file, because a suite can have one with media and one without.
            return version, [replace(p, after=replace(p.after, suite=file)) for p in pairs]
    return None, []


def _scores(suite: SuiteRun) -> dict[str, Estimate]:
    members = {**by_category(suite.results), OVERALL: suite.results}
    return {name: found for name, results in members.items() if (found := estimate(results))}


def _versions(versions: Sequence[Version]) -> list[str]:
    cells = [["commit", "date", "model", "n", "score", "95% interval", ""]]
    for version in versions:
        overall = estimate(version.suite.results)
        settings = version.suite.settings
        model = "@".join(settings[key] for key in ("model", "revision") if key in settings)
        cells.append(
            [
                _name(version),
                version.date,
                one_line(model, 50),
                str(len(version.suite.results)),
                phrases.points(overall.score) if overall else "-",
                phrases.interval(overall) if overall else "",
                one_line(version.subject, 50),
            ]
        )
    return table(cells, left=(0, 1, 2, 6))


def _categories(versions: Sequence[Version], moves: Mapping[str, Change]) -> Iterator[Line]:
    shown = [versions[0], *versions[1:][-_LATEST_COLUMNS:]]
    columns = [_scores(version.suite) for version in shown]
    names = [*sorted({name for column in columns for name in column} - {OVERALL}), OVERALL]
    heading = ["category", *map(_name, shown)]
    cells = [[*heading, "change" if moves else "", ""]]
    for name in names:
        scores, change = [column.get(name) for column in columns], moves.get(name)
        cells.append(
            [
                one_line(name, 40),
                *(phrases.points(found.score) if found else "-" for found in scores),
                phrases.delta(change) if change else "",
                phrases.finding(RowSummary(name, None, change), has_baseline=bool(moves)),
            ]
        )
    fallen = [False, *(name in moves and moves[name].regressed for name in names)]
    for line, red in zip(table(cells, left=(0, len(heading) + 1)), fallen, strict=True):
        yield line, "red" if red else ""


def _name(version: Version) -> str:
    return version.commit or "uncommitted"
