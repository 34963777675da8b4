"""The gates that the page lists. Those of rows that passed are left to the tables."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from pbench_fixtures.core.comparison import Comparison, Gate
from pbench_fixtures.gate.decisions import gated_rows
from pbench_fixtures.reports.headline import leading
from pbench_fixtures.reports.html.groups import row_address
from pbench_fixtures.reports.messages import gate_message


@dataclass(frozen=True)
class ListedGate:
    gate: Gate
    lines: list[str]
    address: str
    """Of its row's items."""


def listed_gates(comparison: Comparison) -> Iterator[ListedGate]:
    """Regressions first, so the first is the gate of the headline."""
    addresses = {
        (suite.run.name, name): row_address(suite, row)
        for suite in comparison.suites
        for name, row in gated_rows(comparison.run, suite).items()
    }
    for verdict in ("regressed", "no verdict", "passed"):
        for gate in leading(comparison, verdict):
            if not (gate.passed and gate.change):
                summary, details = gate_message(comparison.run, gate)
                # A row's details list its lost items, which the page shows in full.
                lines = [summary] if gate.change else [summary, *details]
                yield ListedGate(gate, lines, addresses.get((gate.suite, gate.row), ""))
