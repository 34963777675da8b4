"""Several candidates against one baseline, side by side in the terminal."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from pbench_fixtures.core.comparison import Comparison, RowSummary
from pbench_fixtures.core.items import OVERALL
from pbench_fixtures.core.text import count, one_line
from pbench_fixtures.gate.ranking import Ranking
from pbench_fixtures.reports import phrases
from pbench_fixtures.reports.findings import findings
from pbench_fixtures.reports.headline import headline
from pbench_fixtures.reports.notes import run_notes, suite_notes
from pbench_fixtures.reports.terminal import Line, table

_NAME = 60
_COSTS = {
    "tokens in": ("input_tokens", ",.0f"),
    "tokens out": ("output_tokens", ",.1f"),
    "p50 s": ("seconds_p50", ".2f"),
    "p95 s": ("seconds_p95", ".2f"),
}


def candidates(
    labels: Sequence[str], comparisons: Sequence[Comparison], ranking: Ranking | None
) -> Iterator[Line]:
    compared = list(zip(labels, comparisons, strict=True))
    yield from _categories(compared)
    if ranking:
        yield from _ranking(labels, comparisons, ranking)
    else:
        yield "Not ranked: no two candidates share enough items that were scored alike.", "yellow"
    yield "", ""
    for label, each in compared:
        yield f"{label}: {headline(each, before_list=True)}", "green" if each.passed else "red"
        yield from ((f"  {remark}", "yellow") for remark in _remarks(each))


def _ranking(
    labels: Sequence[str], comparisons: Sequence[Comparison], ranking: Ranking
) -> Iterator[Line]:
    headings = ["rank", "candidate", "score", "95% interval", "from the best"]
    cells = [
        [
            str(place.rank),
            _name(labels[place.candidate]),
            phrases.points(place.estimate.score),
            phrases.interval(place.estimate),
            "" if place is ranking.places[0] else phrases.delta(place.from_best),
        ]
        for place in ranking.places
    ]
    for heading, (figure, form) in _COSTS.items():
        values = [getattr(place, figure) for place in ranking.places]
        if any(value is not None for value in values):
            headings.append(heading)
            for row, value in zip(cells, values, strict=True):
                row.append("-" if value is None else format(value, form))
    for row, place in zip(cells, ranking.places, strict=True):
        row.append(comparisons[place.candidate].verdict)
    yield f"Ranking, on the {count(ranking.items, 'item')} that they share", "bold"
    yield from ((line, "") for line in table([[*headings, "gate"], *cells], (1, len(headings))))

    best, *others = ranking.places
    yield f"Best: {labels[best.candidate]}", ""
    worse = {place.candidate: place.from_best.regressed for place in others}
    unranked = [n for n in range(len(labels)) if n not in (best.candidate, *worse)]
    for heading, numbers in {
        "Cannot be told apart from the best": [n for n, shown in worse.items() if not shown],
        "Worse than the best": [n for n, shown in worse.items() if shown],
        "Not ranked, with too few of those items scored alike": unranked,
    }.items():
        if numbers:
            yield f"{heading}: {', '.join(labels[number] for number in numbers)}", ""


def _name(label: str) -> str:
    """Paths differ most at their end."""
    return one_line(label if len(label) <= _NAME else f"...{label[3 - _NAME :]}", _NAME)


def _categories(compared: Sequence[tuple[str, Comparison]]) -> Iterator[Line]:
    rows = [
        {(s.run.name, row.name): row for s in each.suites for row in (*s.categories, s.overall)}
        for _, each in compared
    ]
    keys = dict.fromkeys(key for found in rows for key in found)
    for suite in dict.fromkeys(name for name, _ in keys):
        names = sorted(name for owner, name in keys if owner == suite and name != OVERALL)
        cells = [["category", *(_name(label) for label, _ in compared)]]
        cells += [
            [one_line(name, 40), *(_cell(found.get((suite, name))) for found in rows)]
            for name in (*names, OVERALL)
        ]
        yield f'{suite}: score and change against "{compared[0][1].run.baseline}"', "bold"
        yield from ((line, "") for line in table(cells, left=range(len(cells[0]))))
        yield "", ""


def _cell(row: RowSummary | None) -> str:
    if row is None or row.estimate is None:
        return "    -"
    score = phrases.points(row.estimate.score).rjust(5)
    if row.change is None:
        return f"{score}  not compared"
    return f"{score}  {phrases.delta(row.change)}{' REGRESSED' * row.change.regressed}"


def _remarks(comparison: Comparison) -> Iterator[str]:
    yield from findings(comparison)
    for suite in comparison.suites:
        yield from (f"{suite.run.name}: {note}" for note in suite_notes(suite))
    yield from run_notes(comparison)
