"""report.json and categories.csv, for programs."""

from __future__ import annotations

import csv
import io
import json
from collections import defaultdict
from dataclasses import asdict
from typing import Any

from pbench_fixtures.core.comparison import (
    Comparison,
    Gate,
    LabelSummary,
    Problem,
    RowSummary,
    SuiteComparison,
)
from pbench_fixtures.core.drift import RowDrift, SuiteDrift
from pbench_fixtures.core.results import Run
from pbench_fixtures.core.text import printable
from pbench_fixtures.reports.headline import headline
from pbench_fixtures.reports.messages import gate_message
from pbench_fixtures.reports.notes import run_notes, suite_notes
from pbench_fixtures.reports.phrases import causes
from pbench_fixtures.reports.problems import example_of, told

FORMAT = 1
_MOST_MOVED = 100
_ESTIMATE = ("n", "score", "low", "high")
_CHANGE = ("delta", "low", "high", "p", "regressed")


def report_json(comparison: Comparison) -> str:
    run = comparison.run
    report = {
        "format": FORMAT,
        "verdict": comparison.verdict,
        "passed": comparison.passed,
        "headline": headline(comparison),
        "model": run.model,
        "baseline": run.baseline,
        "gate": asdict(run.rules),
        "partial": bool(run.shard) or any(suite.partial for suite in run.suites),
        "stopped_early": bool(run.proofs),
        "not_run": run.not_run,
        "problems": [_problem(comparison, problem) for problem in comparison.problems],
        "gates": [_gate(run, gate) for gate in comparison.gates],
        "suites": {suite.run.name: _suite(suite) for suite in comparison.suites},
        "usage": asdict(comparison.usage),
        "notes": list(run_notes(comparison)),
    }
    return json.dumps(report, indent=2, allow_nan=False) + "\n"


def categories_csv(comparison: Comparison) -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    changes = ("delta", "delta_low", "delta_high", "p", "regressed")
    writer.writerow(["suite", "category", *_ESTIMATE, *changes, "blind", "errors"])
    for suite in comparison.suites:
        for row in (*suite.categories, suite.overall):
            fields = _row(row)
            writer.writerow(
                [
                    _not_a_formula(suite.run.name),
                    _not_a_formula(row.name),
                    *(fields[name] for name in _ESTIMATE),
                    *(fields.get("change", {}).get(name) for name in _CHANGE),
                    fields.get("blind"),
                    row.errors,
                ]
            )
    return text.getvalue()


def _problem(comparison: Comparison, problem: Problem) -> dict[str, Any]:
    loss, example = problem.loss, example_of(problem)
    lost: defaultdict[str, list[str]] = defaultdict(list)
    for _, result in loss.lost if loss else ():
        lost[result.suite].append(result.id)
    return {
        "verdict": problem.verdict,
        "summary": told(comparison, problem).summary,
        "causes": list(causes(loss.causes, len(loss.lost))) if loss else [],
        "gates": [gate.name for gate in problem.gates],
        "delta": loss and loss.change.delta,
        "perturbation": (loss and loss.perturbation) or None,
        "lost": lost,
        "example": example and {"suite": example.suite, "id": example.id},
    }


def _gate(run: Run, gate: Gate) -> dict[str, Any]:
    return {
        "name": gate.name,
        "verdict": gate.verdict,
        "message": gate_message(run, gate).text,
        "measured": gate.measured,
        "passed": gate.passed,
    }


def _suite(suite: SuiteComparison) -> dict[str, Any]:
    return {
        "overall": _row(suite.overall),
        "categories": {row.name: _row(row) for row in suite.categories},
        "slices": {
            field: {row.name: _row(row) for row in rows} for field, rows in suite.slices.items()
        },
        "fields": {row.name: _row(row) for row in suite.fields},
        "labels": {row.name: _label(row) for row in suite.labels},
        "drift": suite.drift and _drift(suite.drift),
        "planned": suite.run.planned,
        "compared": suite.compared,
        "new": suite.new,
        "changed": suite.changed,
        "removed": suite.removed,
        "skipped": len(suite.run.skipped),
        "unstable": [result.id for result in suite.run.results if result.unstable],
        "judge": suite.run.judge,
        "sighted": suite.run.sighted,
        "settings": dict(sorted(suite.run.settings.items())),
        "differences": [asdict(difference) for difference in suite.differences],
        "official": {figure.key: asdict(figure) for figure in suite.official},
        "leaderboard": suite.standing and asdict(suite.standing),
        "notes": list(suite_notes(suite)),
    }


def _label(row: LabelSummary) -> dict[str, Any]:
    return asdict(row.now) | {
        "precision": row.now.precision,
        "recall": row.now.recall,
        "precision_change": row.precision_change,
        "recall_change": row.recall_change,
    }


def _drift(drift: SuiteDrift) -> dict[str, Any]:
    def row(found: RowDrift) -> dict[str, Any]:
        return {name: value for name, value in asdict(found).items() if name != "name"}

    return {
        "overall": row(drift.overall),
        "categories": {each.name: row(each) for each in drift.categories},
        "slices": {each.name: row(each) for each in drift.slices},
        "moved": [
            {
                "id": each.after.id,
                **asdict(each.distance),
                "parting": each.parting and asdict(each.parting),
            }
            for each in drift.moved[:_MOST_MOVED]
        ],
    }


def _row(row: RowSummary) -> dict[str, Any]:
    fields = asdict(row.estimate) if row.estimate else {**dict.fromkeys(_ESTIMATE), "n": 0}
    fields["errors"] = row.errors
    if row.change:
        fields["change"] = asdict(row.change) | {
            "causes": list(causes(row.change.causes, len(row.change.lost)))
        }
    if row.blind is not None:
        fields["blind"] = row.blind
    return fields | {figure.key: figure.value for figure in row.figures}


def _not_a_formula(text: str) -> str:
    """A spreadsheet runs a cell that starts like a formula, unless a quote comes first."""
    return ("'" if text.lstrip().startswith(("=", "+", "-", "@")) else "") + printable(text)
