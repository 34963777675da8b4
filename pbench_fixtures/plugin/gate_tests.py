"""Shows gates as tests, so that the exit code, the summary line and JUnit all count them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Literal

import pytest

from pbench_fixtures.core.comparison import Gate, RunVerdict
from pbench_fixtures.core.text import one_line, printable

_Phase = Literal["setup", "call", "teardown"]
# pytest and JUnit call a failure outside the test's body an error.
_SHOWN_AS: dict[RunVerdict, tuple[_Phase, Literal["passed", "failed", "skipped"]]] = {
    "passed": ("call", "passed"),
    "regressed": ("call", "failed"),
    "changed": ("call", "failed"),
    "no verdict": ("setup", "failed"),
    "not gated": ("setup", "skipped"),
}


def report_gates(session: pytest.Session, gates: Sequence[tuple[Gate, str]]) -> None:
    """Reports each gate as a test, with the message that comes with it."""
    session.testscollected += len(gates)
    terminal = session.config.pluginmanager.getplugin("terminalreporter")
    if terminal and session.config.get_verbosity() <= 0:
        # pytest has closed its progress at 100%, and would print another figure for a new file.
        terminal.showfspath = False
        terminal.write("\ngates " * any(gate.verdict != "not gated" for gate, _ in gates))
    for gate, message in gates:
        _report(session.config.hook, gate, printable(message))


def is_not_gated(report: pytest.TestReport) -> bool:
    """JUnit has this test, so that it shows no pass. The terminal has the headline instead."""
    return report.skipped and ("verdict", "not gated") in report.user_properties


def _report(hook: Any, gate: Gate, message: str) -> None:
    name = f"gate[{one_line(gate.name, 300)}]"
    nodeid, location = f"pbench::{name}", ("pbench", None, name)
    deciding, outcome = _SHOWN_AS[gate.verdict]
    reasons = {"failed": message, "skipped": ("pbench", 0, message), "passed": None}
    properties: list[tuple[str, object]] = [("verdict", gate.verdict)]
    properties += [] if gate.measured is None else [("measured", gate.measured)]
    phases: list[_Phase] = ["setup", deciding, "teardown"]
    hook.pytest_runtest_logstart(nodeid=nodeid, location=location)
    for phase in dict.fromkeys(phases):
        own = outcome if phase == deciding else "passed"
        report = pytest.TestReport(
            nodeid,
            location,
            {},
            own,
            reasons[own],
            phase,
            user_properties=properties,
        )
        hook.pytest_runtest_logreport(report=report)
    hook.pytest_runtest_logfinish(nodeid=nodeid, location=location)
