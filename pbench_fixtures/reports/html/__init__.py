"""report.html: one file that opens offline. Jinja lays out the scores, and a script the items."""

from __future__ import annotations

import base64
import hashlib
import re
from collections.abc import Mapping, Sequence
from functools import cache
from importlib import resources

import jinja2
from markupsafe import Markup, escape

from pbench_fixtures.core.comparison import Comparison, RowSummary, SuiteComparison
from pbench_fixtures.core.results import PERTURBATION, Run
from pbench_fixtures.core.text import count, one_line, printable
from pbench_fixtures.core.version import __version__
from pbench_fixtures.reports import drift, findings, labels, phrases
from pbench_fixtures.reports.headline import grounds, headline
from pbench_fixtures.reports.html import groups
from pbench_fixtures.reports.html.items import items_json
from pbench_fixtures.reports.html.movement import drift_rows
from pbench_fixtures.reports.html.problems import listed_problems
from pbench_fixtures.reports.notes import run_notes, suite_notes
from pbench_fixtures.reports.outcomes import Entry

_DATA_BYTES = 24_000_000
"""For the pictures and the items together."""
_STYLES = (
    "report.css",
    "problems.css",
    "clicks.css",
    "calls.css",
    "conversations.css",
    "movement.css",
)
_SCRIPTS = (
    "marks.js",
    "clicks.js",
    "detections.js",
    "card.js",
    "replies.js",
    "conversations.js",
    "movement.js",
    "ids.js",
    "report.js",
)
_SPANS = (0.02, 0.04, 0.1, 0.2, 0.3, 0.4, 0.6, 0.8)


def report_html(
    comparison: Comparison, entries: Sequence[Entry], pictures: Mapping[str, bytes]
) -> str:
    style = "".join(map(_asset, _STYLES))
    script = "".join(map(_asset, _SCRIPTS))
    encoded = [Markup(base64.b64encode(picture).decode()) for picture in pictures.values()]
    room = _DATA_BYTES - sum(map(len, encoded))
    items, listed = items_json(comparison, entries, list(pictures), room)
    regressed = {suite for suite, _ in phrases.regressions(comparison)}

    def urgency(suite: SuiteComparison) -> tuple[bool, bool]:
        return suite.run.name not in regressed, not (suite.drift and suite.drift.changed)

    return (
        templates()
        .get_template("report.html.j2")
        .render(
            comparison=comparison,
            run=comparison.run,
            suites=sorted(comparison.suites, key=urgency),
            version=__version__,
            headline=headline(comparison),
            grounds=grounds(comparison, before_list=True),
            notes=list(run_notes(comparison)),
            problems=list(listed_problems(comparison)),
            rules_met=list(findings.rules_met(comparison)),
            unproven=list(findings.unproven_drops(comparison)),
            fallen_parts=list(findings.fallen_parts(comparison)),
            quiet=findings.quiet_rows(comparison),
            total=len(entries),
            lost=sum(entry.outcome == "lost" for entry in entries),
            moved=sum(entry.has_moved for entry in entries),
            listed=listed,
            items=Markup(items),
            pictures=encoded,
            style=Markup(style),
            script=Markup(script),
            policy=Markup(
                f"default-src 'none'; img-src data:; style-src '{_hash(style)}'; "
                f"script-src '{_hash(script)}'; base-uri 'none'; form-action 'none'"
            ),
        )
    )


@cache
def templates() -> jinja2.Environment:
    """Kept, because compiling them takes longer than all the rest of a small report."""
    environment = jinja2.Environment(
        loader=jinja2.FunctionLoader(_asset),
        autoescape=True,
        finalize=_as_text,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(
        phrases=phrases, count=count, one_line=one_line, span=_span, groups=groups, labels=labels
    )
    environment.globals.update(PERTURBATION=PERTURBATION, suite_notes=suite_notes)
    environment.globals.update(drift=drift, drift_rows=drift_rows, with_scores=_with_scores)
    environment.filters.update(flags=_flags, drift_line=drift.suite_line)
    return environment


def _asset(name: str) -> str:
    return (resources.files(__name__) / name).read_text(encoding="utf-8")


def _hash(source: str) -> str:
    return "sha256-" + base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()


def _as_text(value: object) -> object:
    return printable(value) if type(value) is str else value


def _flags(text: str) -> Markup:
    """A browser would end a line at any hyphen of an option's name."""
    escaped = str(escape(printable(text)))
    return Markup(re.sub(r"(?<!\S)--[a-z][\w=-]*", r"<code>\g<0></code>", escaped))


def _with_scores(run: Run, rows: Sequence[RowSummary]) -> list[RowSummary]:
    """Under `same`, a row without references is only in the table of drift."""
    return [row for row in rows if row.estimate or row.errors or run.rules.mode != "same"]


def _span(rows: Sequence[RowSummary]) -> float:
    """How far the forest plot's axis reaches on each side of zero."""
    changes = [row.change for row in rows if row.change]
    reach = max((max(-change.low, change.high) for change in changes), default=0)
    return next((span for span in _SPANS if span >= reach), 1.0)
