"""pytest's hooks on the controller. They load the `Controller` once a perception test turns up.

Under xdist the controller collects nothing, so it cannot know whether there are perception tests.
It gives each worker a channel, and waits for one of them to call.
"""

from __future__ import annotations

import sys
import threading
from collections.abc import Generator
from typing import TYPE_CHECKING, Any

import pytest

from pbench_fixtures.plugin import flags, scope
from pbench_fixtures.store.earlier import EarlierVerdict

if TYPE_CHECKING:
    from pbench_fixtures.engine.resumption import PendingAttempt
    from pbench_fixtures.plugin.controller import Controller

_WELL = (pytest.ExitCode.OK, pytest.ExitCode.NO_TESTS_COLLECTED)


class ControllerHooks:
    def __init__(self, config: pytest.Config) -> None:
        self._config = config
        self._nodes: list[Any] = []
        self._lost: list[str] = []
        self._problem: str | None = None
        self._all_started = threading.Event()
        self._lock = threading.Lock()
        self._controller: Controller | None = None
        self._pending_attempt: PendingAttempt | None = None
        self._earlier = EarlierVerdict()
        self._collection_failed = False
        kinds = [spec.partition("//")[0] for spec in config.getoption("tx", None) or ()]
        remote = any(not kind.endswith("popen") for kind in kinds)
        if remote and flags.is_typed(config) and config.option.maxworkerrestart is None:
            # A lost worker fails the run anyway, and xdist crashes if it cannot connect again.
            config.option.maxworkerrestart = "0"

    def controller(self) -> Controller:
        from pbench_fixtures.plugin.controller import Controller

        with self._lock:
            if self._controller is None:
                self._controller = Controller(self._config, list(self._nodes), self._earlier)
                for worker in self._lost:
                    self._controller.worker_down(worker, lost=True)
            return self._controller

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionstart(self) -> None:
        if flags.is_about_a_model(self._config):
            from pbench_fixtures.plugin.startup import open_run

            self._pending_attempt = open_run(self._config, self._earlier)

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        self._collection_failed |= report.failed

    def pytest_sessionfinish(self, exitstatus: int) -> None:
        if self._was_not_a_run(exitstatus):
            self._earlier.restore()
        # A second Ctrl-C arrives here as an exception, with a status of 0.
        ended_well = exitstatus in _WELL and sys.exception() is None
        # Either the run has an attempt of its own by now, or it never meant to ask the model.
        if self._pending_attempt and (
            ended_well or (self._controller and self._controller.has_started)
        ):
            self._pending_attempt.withdraw()

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        from pbench_fixtures.plugin.channel import answer_calls

        channel = node.gateway.newchannel()
        answer_calls(channel, self._for_worker)
        node.workerinput["pbench_channel"] = channel
        node.workerinput.update(scope.for_workers(self._config))
        self._nodes.append(node)

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: Any, error: object) -> None:
        self._problem = self._problem or getattr(node, "workeroutput", {}).get("pbench_problem")
        with self._lock:
            if self._controller:
                self._controller.worker_down(node.gateway.id, lost=error is not None)
            elif error is not None:
                self._lost.append(node.gateway.id)

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> Generator[None, object, object]:
        self._all_started.set()
        try:
            try:
                result = yield
            finally:
                if self._problem:
                    raise pytest.UsageError(self._problem)
        except BaseException as error:
            if self._controller:
                self._controller.finish(session, error)
            raise
        if self._controller:
            self._controller.finish(session, None)
        return result

    def pytest_internalerror(self) -> None:
        if self._controller:
            self._controller.abort("pytest had an internal error.")

    @pytest.hookimpl(trylast=True)
    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if self._controller:
            self._controller.note(report)

    @pytest.hookimpl(wrapper=True)
    def pytest_report_teststatus(self, report: pytest.TestReport) -> Generator[None, Any, Any]:
        status = yield
        return self._controller.progress.status(report, status) if self._controller else status

    @pytest.hookimpl(trylast=True)
    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        if self._controller:
            self._controller.summarise(terminalreporter)

    def pytest_unconfigure(self) -> None:
        if self._controller:
            self._controller.close()

    def _was_not_a_run(self, exitstatus: int) -> bool:
        """Whether the command had no perception test to run, as opposed to failing before any."""
        if self._config.option.collectonly or self._config.option.setuponly:
            return True
        if self._controller and self._controller.has_started:
            return not self._controller.has_tests
        has_failed = self._collection_failed or self._lost or sys.exception() is not None
        if self._controller or flags.is_typed(self._config):
            return exitstatus in _WELL and not has_failed
        return True

    def _for_worker(self, interface: Any) -> object:
        self._all_started.wait()
        return (self._controller or self.controller()).reach(interface)
