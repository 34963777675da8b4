"""A result on pytest's report: what pytest shows for it, and how it reaches the controller."""

from __future__ import annotations

import msgspec
import pytest

from pbench_fixtures.core.errors import PbenchError
from pbench_fixtures.core.results import GateRules, Result
from pbench_fixtures.core.text import one_line, printable
from pbench_fixtures.core.tool_calls import with_calls
from pbench_fixtures.engine.recorder import UNANSWERED, MustRightMiss
from pbench_fixtures.engine.scoreboard import Scored
from pbench_fixtures.scoring.repeats import combined

KEY = "pbench_key"
"""The attribute that has the suite, the id and the repeat, on every report of a perception test."""
SCORED = "pbench_scored"
"""The attribute that holds `Scored` as JSON, on the report of a test that got to its end."""
SAW_A_REPLY = "pbench_saw_a_reply"
"""The attribute that says, on a teardown's report, whether a reply may have ended the test."""


def annotate(
    test: pytest.Item,
    report: pytest.TestReport,
    call: pytest.CallInfo[None],
    scored: Scored | None,
    rules: GateRules,
) -> None:
    raised = call.excinfo.value if call.excinfo else None
    if scored and isinstance(raised, MustRightMiss):
        raised = None  # unittest caught it first, and pytest hands it on here.
    if str(raised) == UNANSWERED or (scored and scored.result.error == UNANSWERED):
        report.outcome, report.longrepr = "skipped", (str(test.path), 0, UNANSWERED)
    elif call.when == "call" and isinstance(raised, MustRightMiss | PbenchError):
        # In a subtest. The test's own report follows, and says what that means.
        report.outcome, report.wasxfail = "skipped", str(raised) or "Must-Right missed"
    elif scored and raised is None:
        setattr(report, SCORED, msgspec.json.encode(scored).decode())
        before = combined(list(scored.before.values())) if scored.before else None
        _show(test, report, scored.result, before, rules)


def take_scored(report: pytest.TestReport) -> Scored | None:
    """Also lightens the report: the terminal keeps each to the end, which is most of the memory."""
    report.keywords = {}
    if encoded := getattr(report, SCORED, None):
        setattr(report, SCORED, "")
        return msgspec.json.decode(encoded, type=Scored)
    return None


def was_left_out(report: pytest.TestReport) -> bool:
    return isinstance(report.longrepr, tuple) and report.longrepr[2] == UNANSWERED


def _show(
    test: pytest.Item,
    report: pytest.TestReport,
    result: Result,
    before: Result | None,
    rules: GateRules,
) -> None:
    if result.score is not None:
        test.user_properties.append(("score", result.score))
        report.user_properties.append(("score", result.score))
    if result.error is not None:
        # pytest and JUnit call a failure an error when it is outside the test's own body.
        report.when, report.outcome, report.longrepr = "setup", "failed", printable(result.error)
        vars(report).pop("wasxfail", None)
        if rules.max_error_rate:
            # This keeps it out of pytest's exit code. gate[run] fails if there are too many.
            report.wasxfail = "within --pb-max-error-rate"
    elif result.missed:
        report.longrepr = message = _miss(result, before)
        if rules.forbids_miss(result, before):
            report.outcome = "failed"
            vars(report).pop("wasxfail", None)
        else:
            report.outcome, report.wasxfail = "skipped", message


def _miss(result: Result, before: Result | None) -> str:
    check = next(check for check in result.must_right if not check.verdict.passed)
    age = "not in the baseline" if before is None else "known" if before.missed else "NEW"
    reason = f" ({one_line(check.verdict.reason)})" if check.verdict.reason else ""
    reply = result.whole_reply if check.text is None else with_calls(check.text, check.tool_calls)
    return (
        f"{'critical, ' if result.critical else ''}{age}: Must-Right missed: "
        f'{one_line(str(check.rubric))}{reason}. Reply: "{one_line(reply, 200)}"'
    )
