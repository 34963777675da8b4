"""summary.md, for a pull request or a GitHub job summary."""

from __future__ import annotations

import html
import re
from collections.abc import Iterable, Iterator, Sequence

from pbench_fixtures.core.comparison import (
    MISSES_GATE,
    RUN_GATE,
    Comparison,
    RowSummary,
    SuiteComparison,
)
from pbench_fixtures.core.drift import SuiteDrift
from pbench_fixtures.core.results import Result, Run
from pbench_fixtures.core.text import count, one_line
from pbench_fixtures.reports import drift, phrases
from pbench_fixtures.reports.findings import evidence, listed_problems, quiet_rows, remarks
from pbench_fixtures.reports.headline import headline
from pbench_fixtures.reports.labels import by_label
from pbench_fixtures.reports.messages import gate_message
from pbench_fixtures.reports.notes import run_notes, suite_notes
from pbench_fixtures.reports.outcomes import Entry
from pbench_fixtures.reports.problems import Told

MOST_BYTES = 60_000
"""A comment on GitHub holds 65,536 characters."""

_MOST_ROWS = 40
_MOST_LINES = 12
_MOST_LOST = 10
_MARKS = {"regressed": "❌", "changed": "❌", "passed": "✅", "no verdict": "⚠️", "not gated": "⚪"}
_FOLDED = "<details><summary>Every category</summary>\n\n{}\n\n</details>"
_FOOTER = "`report.html`, among the run's artifacts, has the items with their pictures and replies."

# An underscore inside a word is no emphasis, and a bracket is no link without what follows it.
_SYNTAX = re.compile(
    r"[\\`*|~$]|(?<![^\W_])_|_(?![^\W_])|\[(?=[!^]|[ xX]\])|\](?=[(\[:])|^[-+=#\[]|#$"
)
_NUMBERED = re.compile(r"^(\d+)(?=[.)](?: |$))")
# GitHub makes mentions, references, emoji and links of plain text, unless a comment splits it.
_LINKED = re.compile(r"(?<=[@#:])(?=[\w/+-])|(?<=www)(?=\.)|(?<=\bGH-)(?=\d)", re.IGNORECASE)


def summary_markdown(comparison: Comparison, entries: Sequence[Entry]) -> str:
    blocks = [
        *_top(comparison),
        *_lost([entry for entry in entries if entry.outcome == "lost"]),
        *(block for suite in comparison.suites for block in _suite(comparison.run, suite)),
        phrases.usage(comparison.usage),
    ]
    kept, room = [], MOST_BYTES - 500
    for block in filter(None, blocks):
        room -= len(block.encode()) + 2
        if room < 0:
            kept.append("**The rest is left out, to fit GitHub's size limit.**")
            break
        kept.append(block)
    return "\n\n".join([*kept, _FOOTER]) + "\n"


def _text(text: str, limit: int = 400) -> str:
    """One line that renders as it reads."""
    escaped = _SYNTAX.sub(r"\\\g<0>", html.escape(one_line(text, limit), quote=False))
    return _LINKED.sub("<!-- -->", _NUMBERED.sub(r"\1\\", escaped))


def _top(comparison: Comparison) -> Iterator[str]:
    yield f"## {_MARKS[comparison.verdict]} {_text(headline(comparison, before_list=True), 1000)}"
    problems = listed_problems(comparison)
    lines = []
    if problems[1:]:
        yield from _problems(problems)
    elif problems:
        lines = [*problems[0].causes, *evidence(problems[0])]
    lines += remarks(comparison)
    # The causes of errors. Lost items have a table of their own.
    for number, problem in enumerate(comparison.problems, 1):
        if problem.gates[0].name in (RUN_GATE, MISSES_GATE):
            label = f"Problem {number}: " if problems[1:] else ""
            details = gate_message(comparison.run, problem.gates[0]).details
            lines += [label + line.strip() for line in details]
    yield _list(_text(line, 1000) for line in lines)
    yield _text(quiet_rows(comparison))
    yield from map(_text, run_notes(comparison))
    yield _table(
        ["Differs from the baseline", "Baseline", "This run"],
        "---",
        [
            [
                _text(difference.setting + (where and f" ({where})"), 100),
                _text(difference.before, 100),
                _text(difference.after, 100),
            ]
            for difference, where in phrases.differences(comparison)
        ][:_MOST_ROWS],
    )


def _problems(problems: Sequence[Told]) -> Iterator[str]:
    numbered = list(enumerate(problems, 1))
    yield "\n".join(f"{number}. {_text(each.text, 1000)}" for number, each in numbered)
    yield _table(
        ["Problem", "Shows in", "Example"],
        ":--",
        [
            [str(number), _text(each.rows, 600), _text(each.example)]
            for number, each in numbered
            if each.rows or each.example
        ],
    )


def _suite(run: Run, suite: SuiteComparison) -> Iterator[str]:
    yield f"### {_text(phrases.title(run, suite))}"
    facts = [phrases.labels(suite), *suite_notes(suite)]
    if suite.overall.estimate:
        yield from _scores(suite, compared=suite.has_baseline and not run.shard)
        facts += _facts(suite)
    elif not suite.drift:
        facts.insert(0, f"No score: {phrases.unscored(suite)}")
    if suite.drift:
        yield from _drift(suite.drift)
        facts.insert(0, drift.suite_line(suite))
    yield _list(_text(fact, 1000) for fact in facts if fact)


def _scores(suite: SuiteComparison, *, compared: bool) -> Iterator[str]:
    rows = list(suite.categories)
    if len(rows) > _MOST_ROWS:
        rows = sorted(rows, key=lambda row: not row.regressed)[:_MOST_ROWS]
    cells = [_cells(row, compared=compared) for row in (*rows, suite.overall)]
    heading = ["Category", "n", "Score", "95% interval", "Blind", "Change", "Finding"]
    table = _table(heading, "-:::::-", cells)
    # Against a baseline, the sentences above have said what matters in it.
    yield _FOLDED.format(table) if compared else table
    if left_out := len(suite.categories) - len(rows):
        yield f"And {count(left_out, 'more category', 'more categories')}, in `categories.csv`."


def _drift(found: SuiteDrift) -> Iterator[str]:
    rows = sorted(found.rows[:-1], key=lambda row: not row.changed_in)[:_MOST_ROWS]
    cells = [[_text(row.name, 60), *drift.cells(row)] for row in (*rows, found.overall)]
    heading = ["Category", *map(str.capitalize, drift.HEADINGS[:-1]), "Finding"]
    yield _FOLDED.format(_table(heading, "-::::::-", cells))
    if found.changed:
        yield _table(
            ["Moved most", "Question", "Baseline", "This run", "Drift", "Where they part"],
            "----:-",
            [
                [
                    _text(f"{moved.after.category}/{moved.after.id}", 100),
                    _text(moved.after.question, 100),
                    _reply(moved.before),
                    _reply(moved.after),
                    drift.nats(moved.distance.nats),
                    _text("; ".join(drift.moved_facts(moved))),
                ]
                for moved in found.moved[:_MOST_LOST]
            ],
        )


def _cells(row: RowSummary, *, compared: bool) -> list[str]:
    cells = [_text(row.name, 60), *phrases.cells(row, has_baseline=compared)]
    return [cell and f"**{cell}**" for cell in cells] if row.regressed else cells


def _facts(suite: SuiteComparison) -> Iterator[str]:
    if (score := suite.overall.estimate) and (change := suite.overall.change):
        shown = f"{phrases.points(score.score)} {phrases.interval(score)}"
        yield f"Overall {shown}, {phrases.overall_change(change, score.n)}."
    if suite.has_baseline:
        yield phrases.compared(suite)
    if suite.overall.figures:
        yield f"Rubrics: {', '.join(map(phrases.figure, suite.overall.figures))}."
    if suite.labels:
        yield by_label(suite)
    if suite.official:
        yield f"Official: {', '.join(map(phrases.figure, suite.official))}."
    if suite.standing:
        yield f"Leaderboard: {phrases.standing(suite.standing)}"
    for field, rows in suite.slices.items():
        if 1 < len(rows) <= phrases.MOST_SLICE_VALUES:
            values = ", ".join(
                f"{one_line(row.name, 40)} {phrases.points(found.score)} {phrases.interval(found)}"
                for row in rows
                if (found := row.estimate)
            )
            yield f"By {one_line(field, 40)}: {values}."


def _lost(lost: Sequence[Entry]) -> Iterator[str]:
    if not lost:
        return
    shown = f", the first {_MOST_LOST}" if len(lost) > _MOST_LOST else ""
    yield f"### {count(len(lost), 'item')} lost{shown}"
    yield _table(
        ["Item", "Question", "Baseline", "This run", "Score"],
        "----:",
        [
            [
                _text(phrases.item_name(entry.result), 100),
                _text(entry.question, 100),
                _reply(entry.before),
                _reply(entry.result),
                f"{_score(entry.before)} → {_score(entry.result)}",
            ]
            for entry in lost[:_MOST_LOST]
            if entry.before
        ],
    )


def _reply(result: Result) -> str:
    reply = result.whole_reply.strip()
    # A short answer follows its reasoning.
    shown = reply if len(reply) <= 80 else f"{reply[:35]} ... {reply[-40:]}"
    return _text(shown) or "*empty*"


def _score(result: Result) -> str:
    return phrases.points(result.score or 0).removesuffix(".0")


def _list(lines: Iterable[str]) -> str:
    return "\n".join(f"- {line}" for line in _capped(list(lines)))


def _capped(lines: list[str]) -> list[str]:
    if len(lines) <= _MOST_LINES:
        return lines
    return [*lines[:_MOST_LINES], "and more, in report.html"]


def _table(heading: Sequence[str], alignment: str, rows: Sequence[Sequence[str]]) -> str:
    """`alignment` has a ":" for each column of numbers. Empty columns are dropped."""
    used = [index for index in range(len(heading)) if any(row[index] for row in rows)]
    lines = [heading, [f"--{side}" for side in alignment], *rows] if rows else []
    return "\n".join(f"| {' | '.join(line[index] for index in used)} |" for line in lines)
