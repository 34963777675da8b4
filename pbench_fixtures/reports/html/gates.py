"""The gates that the page lists. Those of rows that passed are left to the tables."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from pbench_fixtures.core.comparison import FAILURES, Comparison, Gate
from pbench_fixtures.core.drift import DriftDoubt
from pbench_fixtures.core.findings import Drifted
from pbench_fixtures.gate.decisions import gated_rows
from pbench_fixtures.reports.headline import leading
from pbench_fixtures.reports.html.groups import drift_addresses, row_address
from pbench_fixtures.reports.messages import gate_message


@dataclass(frozen=True)
class ListedGate:
    gate: Gate
    lines: list[str]
    address: str
    """Of its row's items."""
    has_moved: bool = False
    """Whether it failed on requests that moved."""


def listed_gates(comparison: Comparison) -> Iterator[ListedGate]:
    """In the order of `FAILURES`, so the first has the run's verdict."""
    addresses = {
        (suite.run.name, name): row_address(suite, row)
        for suite in comparison.suites
        for name, row in gated_rows(comparison.run, suite).items()
    }
    of_drift = {suite.run.name: drift_addresses(suite) for suite in comparison.suites}
    doubts: set[DriftDoubt] = set()
    for verdict in (*FAILURES, "passed"):
        for gate in leading(comparison, verdict):
            drifted = next((each for each in gate.findings if isinstance(each, Drifted)), None)
            if gate.passed and (gate.change or drifted):
                continue
            summary, details = gate_message(comparison.run, gate)
            # A row's details list its items, which the page shows in full.
            lines = [summary] if gate.change or drifted else [summary, *details]
            if not drifted:
                yield ListedGate(gate, lines, addresses.get((gate.suite, gate.row), ""))
            # A doubt has one remedy, and the table of drift has every row that it is in.
            elif (doubt := drifted.row.doubt) not in doubts:
                doubts |= {doubt} if doubt else set()
                address = of_drift[drifted.suite][drifted.row.name]
                yield ListedGate(gate, lines, address, bool(drifted.moved))
