"""Runs tests again to tell a change from noise, with fresh fixtures and without a report."""

from __future__ import annotations

from contextlib import AbstractContextManager, suppress
from functools import partial
from typing import Any, Literal

import pytest

from pbench_fixtures.engine.recorder import MustRightMiss


def fresh_copy(test: pytest.Function) -> pytest.Function:
    """The same test, with no fixture values yet and a new instance of its class."""
    copy = type(test).from_parent(
        test.parent,
        name=test.name,
        originalname=test.originalname,
        callspec=getattr(test, "callspec", None),
        # It holds the test's parameters as fixtures, and pytest has no public way to get it.
        fixtureinfo=test._fixtureinfo,
    )
    copy.own_markers[:] = test.own_markers
    if "subtests" in copy.fixturenames:
        copy.funcargs["subtests"] = _UnreportedSubtests()
    return copy


def run_unreported(test: pytest.Item, next_test: pytest.Item | None) -> None:
    """pytest's protocol for one test, except that no report is logged."""
    if _run_phase(test, "setup").passed:
        _run_phase(test, "call")
    _run_phase(test, "teardown", nextitem=next_test)


def _run_phase(
    test: pytest.Item, phase: Literal["setup", "call", "teardown"], **arguments: Any
) -> pytest.TestReport:
    hook = getattr(test.ihook, f"pytest_runtest_{phase}")
    call = pytest.CallInfo.from_call(
        partial(hook, item=test, **arguments),
        when=phase,
        reraise=(pytest.exit.Exception, KeyboardInterrupt),
    )
    report: pytest.TestReport = test.ihook.pytest_runtest_makereport(item=test, call=call)
    return report


class _UnreportedSubtests:
    """The real fixture logs a report for each subtest."""

    def test(self, msg: str | None = None, **kwargs: object) -> AbstractContextManager[None]:
        return suppress(MustRightMiss, pytest.skip.Exception)
