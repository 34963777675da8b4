"""The problems that the page lists, with links to their items."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from pbench_fixtures.core.comparison import Comparison, Gate, RunVerdict
from pbench_fixtures.core.findings import Drifted
from pbench_fixtures.core.text import count
from pbench_fixtures.gate.decisions import gated_rows
from pbench_fixtures.reports.html.groups import drift_addresses, item_address, row_address
from pbench_fixtures.reports.messages import gate_message
from pbench_fixtures.reports.problems import Told, distinct_gates, example_of, told


@dataclass(frozen=True)
class LinkedGate:
    gate: Gate
    link: str = ""
    """The words of a link to the items that it failed on."""
    address: str = ""


@dataclass(frozen=True)
class ListedProblem:
    verdict: RunVerdict
    words: Told
    details: tuple[str, ...]
    gates: list[LinkedGate]
    example_address: str


def listed_problems(comparison: Comparison) -> Iterator[ListedProblem]:
    addresses = {
        (suite.run.name, name): row_address(suite, row)
        for suite in comparison.suites
        for name, row in gated_rows(comparison.run, suite).items()
    }
    of_drift = {suite.run.name: drift_addresses(suite) for suite in comparison.suites}

    def linked(gate: Gate) -> LinkedGate:
        finding = gate.findings[0]
        if isinstance(finding, Drifted) and finding.moved:
            address = of_drift[finding.suite][finding.row.name]
            return LinkedGate(gate, "What moved", f"outcome=moved&{address}")
        if gate.change and gate.change.lost:
            address = addresses[gate.suite, gate.row]
            lost = count(len(gate.change.lost), "lost item")
            return LinkedGate(gate, lost, f"outcome=lost&{address}")
        return LinkedGate(gate)

    for problem in comparison.problems:
        lead, example = problem.gates[0], example_of(problem)
        # A row's details list its items, which the page shows in full.
        is_row = lead.change or isinstance(lead.findings[0], Drifted)
        yield ListedProblem(
            problem.verdict,
            told(comparison, problem),
            details=() if is_row else gate_message(comparison.run, lead).details,
            gates=[linked(gate) for gate in distinct_gates(problem)],
            example_address=item_address(example) if example else "",
        )
