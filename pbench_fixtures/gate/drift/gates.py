"""A suite's drift to gates. Each is named for its row, with "drift" after it."""

from __future__ import annotations

from collections.abc import Iterator

from pbench_fixtures.core.comparison import Gate, RunVerdict, SuiteComparison
from pbench_fixtures.core.drift import RowDrift
from pbench_fixtures.core.findings import Drifted, Finding
from pbench_fixtures.core.items import OVERALL
from pbench_fixtures.core.results import Run, SuiteRun
from pbench_fixtures.gate import soundness
from pbench_fixtures.gate.coverage import shortfalls
from pbench_fixtures.gate.pairing import Pairing, row_names


def drift_gates(
    run: Run, suite: SuiteComparison, baseline: SuiteRun, pairing: Pairing
) -> Iterator[Gate]:
    """`pairing` is by reply."""
    rows = {row.name: row for row in suite.drift.rows} if suite.drift else {}
    doubts: dict[str, Finding] = dict(shortfalls(run, suite.run, pairing))
    for result in (*pairing.new, *pairing.left_out.get("changed", ())):
        for name in set(row_names(result, run.rules.gate_by)) - rows.keys():
            doubts.setdefault(name, "no pairs")
    if suite.run.results and (cause := soundness.cannot_gate(run, suite.run, baseline)):
        doubts[OVERALL] = cause
    for name in sorted({*rows, *doubts}, key=lambda name: (name == OVERALL, name)):
        gate_name = f"{suite.run.name}/{name} drift"
        row = rows.get(name)
        if row and (row.changed_in or name not in doubts):
            gate = Gate(gate_name, _verdict(row), (_finding(suite, row),))
        else:
            gate = Gate(gate_name, "no verdict", (doubts[name],))
        if gate.verdict == "changed" or not run.is_cut_short:
            yield gate


def _verdict(row: RowDrift) -> RunVerdict:
    if row.changed_in:
        return "changed"
    return "no verdict" if row.doubt else "passed"


def _finding(suite: SuiteComparison, row: RowDrift) -> Drifted:
    assert suite.drift
    moved = suite.drift.moved if row.changed_in or row.doubt == "unconfirmed" else ()
    own = (each for each in moved if row.name in row_names(each.after, each.after.slices))
    return Drifted(suite.run.name, row, tuple(own))
