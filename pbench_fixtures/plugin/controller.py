"""Gathers results from reports, and ends the run with its gates, artifacts and summary."""

from __future__ import annotations

import threading
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from functools import cached_property
from typing import Any, TypeVar, cast

import msgspec
import pytest

from pbench_fixtures.core.comparison import RUN_GATE, Comparison, Gate
from pbench_fixtures.core.errors import PbenchError, UsageError
from pbench_fixtures.core.items import Item, Key
from pbench_fixtures.core.redaction import Redactor
from pbench_fixtures.core.results import Result
from pbench_fixtures.core.settings import Settings
from pbench_fixtures.core.text import count, printable
from pbench_fixtures.engine.conclusion import RunFolder
from pbench_fixtures.engine.evaluation import THIS_MACHINE, Evaluation
from pbench_fixtures.engine.interfaces import Answers, Jobs
from pbench_fixtures.engine.reasking import Reasker, Try
from pbench_fixtures.engine.selection import SERIAL
from pbench_fixtures.engine.sender import MANY_CALLS, Sender
from pbench_fixtures.engine.suite_runs import python_tests_gone
from pbench_fixtures.plugin import flags, outcomes
from pbench_fixtures.plugin.gate_tests import report_gates
from pbench_fixtures.plugin.interfaces import Session
from pbench_fixtures.plugin.progress import Progress
from pbench_fixtures.plugin.sender_process import SenderProcess
from pbench_fixtures.reports.headline import headline
from pbench_fixtures.reports.messages import gate_message
from pbench_fixtures.reports.terminal import summary
from pbench_fixtures.store.baselines import holds_only_guesses
from pbench_fixtures.store.earlier import EarlierVerdict

T = TypeVar("T")

_REPORT_SECONDS = 60
"""If no report comes for this long, another plugin has kept some back."""


class Controller:
    def __init__(
        self, config: pytest.Config, nodes: Sequence[Any], earlier: EarlierVerdict
    ) -> None:
        self._config = config
        self._settings = flags.read_settings(config, len(nodes))
        self._folder = RunFolder(self._settings, earlier)
        self._machines = {node.gateway.id: _machine(node.gateway.spec) for node in nodes}
        self._lock = threading.Lock()
        self._running = set(self._machines)
        self._finished: set[Try] = set()
        self._reported = threading.Event()
        self._loaded: Evaluation | PbenchError | None = None
        self._sender: SenderProcess | None = None
        self.progress = Progress(config)
        self._lost: str | None = None
        self._broken_tests: dict[str, None] = {}
        self._failures = 0
        self._comparison: Comparison | None = None
        self._remarks: dict[str, None] = {}

    @property
    def evaluation(self) -> Evaluation:
        assert isinstance(self._loaded, Evaluation), "load() comes first"
        return self._loaded

    @property
    def has_started(self) -> bool:
        return isinstance(self._loaded, Evaluation) and self._loaded.selection is not None

    @property
    def has_tests(self) -> bool:
        """Whether it has a perception test to run, or is a shard, which may be empty."""
        assert self.evaluation.selection
        return bool(self.evaluation.selection.tests or self._settings.shard)

    def reach(self, interface: Callable[..., T]) -> T:
        # Typed, so that each is checked against its protocol.
        session: Session = self
        if interface is Session:
            return cast("T", session)
        answers: Answers = self.evaluation
        jobs: Jobs = self.evaluation.queue
        return cast("T", answers if interface is Answers else jobs)

    def repeats(self) -> int:
        return self._settings.repeats

    def load(self, with_suites: bool) -> tuple[Settings, tuple[Item, ...]]:
        """The sample is drawn once, however many workers ask."""
        with self._lock:
            if self._loaded is None:
                self._loaded = self._load(with_suites)
                if self._lost:
                    self.abort(self._lost)
        if isinstance(self._loaded, PbenchError):
            raise self._loaded
        return self._settings, self._loaded.plan.items

    def check_workers_tests(self) -> None:
        """A test that another machine lacks may be here all the same."""
        evaluation = self.evaluation
        matters = evaluation.recording or evaluation.is_gated
        if matters and not evaluation.on_one_machine and (gone := python_tests_gone(evaluation)):
            self.abort(
                f"On the workers, {gone}. Give each worker the project's tests, and check its "
                "chdir. If they were removed, delete that file and record again."
            )

    def is_last_to_finish(self, worker: str, tests: Sequence[Try]) -> bool:
        """A worker has run these tests. The last one waits here until all results are in."""
        with self._lock:
            self._running.discard(worker)
            self._finished.update(tests)
            if self._running:
                return False
        evaluation = self.evaluation
        while not evaluation.queue.has_ended():
            self._reported.clear()
            has_all = all(evaluation.scoreboard.has(*test) for test in self._finished)
            if has_all or not self._reported.wait(_REPORT_SECONDS):
                return not self._broken_tests
        return False

    def tries_to_reask(self) -> list[Try]:
        return self._reasker.next_tries()

    def record_reasks(self, tries: Sequence[Try], encoded: bytes) -> None:
        results = msgspec.json.decode(encoded, type=list[Result | None])
        self._reasker.record(dict(zip(tries, results, strict=True)))

    def remark(self, text: str) -> None:
        self._remarks[text] = None

    def note(self, report: pytest.TestReport) -> None:
        self._failures += report.failed and not hasattr(report, "wasxfail")
        if self.has_started and 0 < (self._config.getoption("maxfail") or 0) <= self._failures:
            self.evaluation.stop(wait=False)
        # What a plugin is going to run again counts neither here nor in pytest's failures.
        if not hasattr(report, outcomes.KEY) or str(report.outcome) == "rerun":
            return
        suite, item_id, repeat = getattr(report, outcomes.KEY)
        key: Key = suite, item_id
        evaluation = self.evaluation
        if scored := outcomes.take_scored(report):
            assert evaluation.selection
            evaluation.report(key, repeat, scored)
            self.progress.advance(scored.result, evaluation.selection.tests)
        elif report.failed:
            self._broken_tests[report.nodeid] = None
        if report.when == "teardown" and not evaluation.scoreboard.has(key, repeat):
            evaluation.report(key, repeat, None, getattr(report, outcomes.SAW_A_REPLY))
        self._reported.set()

    def abort(self, cause: str) -> None:
        if isinstance(self._loaded, Evaluation):
            self._loaded.queue.abort(cause)
        self._reported.set()

    def worker_down(self, worker: str, *, lost: bool) -> None:
        if lost:
            self._lost = self._lost or f"Worker {worker} was lost, so items may be missing."
            self.abort(self._lost)
        if isinstance(self._loaded, Evaluation):
            self._loaded.leave(worker)

    def finish(self, session: pytest.Session, cut_short: BaseException | None) -> None:
        self.progress.end()
        if not self.has_started or isinstance(cut_short, pytest.UsageError):
            return
        evaluation = self.evaluation
        evaluation.stop(wait=cut_short is None)
        assert evaluation.selection
        if not evaluation.selection.tests and not self._verdict_is_expected():
            self.remark("No perception test was selected, so no model was gated.")
            return
        if not self.has_tests:
            self._folder.spare_earlier_run()
        try:
            gates = self._conclude(self._faults(session, cut_short))
        except (PbenchError, OSError) as error:
            gates = [(Gate(RUN_GATE, "no verdict"), f"The run could not be concluded: {error}")]
        if all(gate.passed for gate, _ in gates):
            # With more shards than groups one is empty, and pytest would exit 5 for that.
            if self._settings.shard and not evaluation.plan.items:
                session.testscollected = session.testscollected or 1
        elif isinstance(cut_short, pytest.exit.Exception) and not cut_short.returncode:
            cut_short.returncode = pytest.ExitCode.INTERRUPTED
        report_gates(session, gates)

    def summarise(self, terminal: pytest.TerminalReporter) -> None:
        if self._comparison or self._remarks:
            terminal.write_sep("=", "pbench")
        verbose = self._config.get_verbosity() > 0
        for text, colour in summary(self._comparison, verbose=verbose) if self._comparison else ():
            terminal.write_line(text, **({colour: True} if colour else {}))
        for remark in self._remarks:
            terminal.write_line(printable(remark))

    def close(self) -> None:
        if isinstance(self._loaded, Evaluation):
            self._loaded.close()
        if self._sender:
            self._sender.close()

    def _load(self, with_suites: bool) -> Evaluation | PbenchError:
        if self._settings.endpoint and self._settings.concurrency >= MANY_CALLS:
            self._sender = SenderProcess()
        try:
            with self._visibly():
                return Evaluation(
                    self._settings if with_suites else replace(self._settings, suites=()),
                    recording=self._records(),
                    machines=self._machines or {SERIAL: THIS_MACHINE},
                    start_sender=self._sender.start if self._sender else Sender,
                )
        except PbenchError as error:
            return error
        except OSError as error:
            return UsageError(f"{error}. Check the path and its permissions.")

    def _records(self) -> bool:
        """--snapshot-update is syrupy's flag, and may be meant for the project's own snapshots."""
        if not self._config.getoption("update_snapshots", False):
            return False
        if not self._needs_an_option_to_record():
            return True
        command = self._record_command()
        self.remark(
            f'Baseline "{self._settings.baseline}" was not updated, because the command has no '
            f"pbench option. To replace it: {Redactor.of(self._settings).message(command)}"
        )
        return False

    def _needs_an_option_to_record(self) -> bool:
        folder = self._settings.baseline_folder
        return not flags.asks_for_pbench(self._config) and not holds_only_guesses(folder)

    def _record_command(self) -> str:
        backend = self._settings.backend if self._needs_an_option_to_record() else None
        return flags.record_command(self._config, backend)

    @cached_property
    def _reasker(self) -> Reasker:
        return Reasker(self.evaluation)

    def _verdict_is_expected(self) -> bool:
        """Selecting only other tests is fine, but not on a command line that is about a model."""
        return self._settings.rules.mode == "certify" or flags.is_typed(self._config)

    def _faults(self, session: pytest.Session, cut_short: BaseException | None) -> tuple[str, ...]:
        if isinstance(cut_short, KeyboardInterrupt) and not session.shouldfail:
            return ("The run was interrupted.",)
        fault = self.evaluation.queue.fault or self._lost
        # -x ends a run that is red already, and what it did cover is gated as a partial run.
        if cut_short and not fault and not session.shouldfail:
            fault = "The run was cut short."
        faults = [fault] if fault else []
        if self._broken_tests:
            broken = count(len(self._broken_tests), "perception test")
            first = next(iter(self._broken_tests))
            faults.append(f"{broken} failed outside the checks, and got no score: {first}")
        return tuple(faults)

    def _conclude(self, faults: tuple[str, ...]) -> list[tuple[Gate, str]]:
        evaluation, folder = self.evaluation, self._folder.path
        comparison = self._folder.conclude(evaluation, faults, self._record_command())
        self._comparison = comparison
        if evaluation.resumed:
            self.remark(evaluation.resumed)
        unfinished = not evaluation.proofs and (faults or comparison.usage.errors)
        if unfinished and evaluation.provider().is_called:
            command = Redactor.of(self._settings).message(flags.resume_command(self._config))
            self.remark(f"To go on from the replies that were received: {command}")
        here = self._config.invocation_params.dir
        shown = folder.relative_to(here) if folder.is_relative_to(here) else folder
        self.remark(f"Artifacts: {shown}")
        gates = [(gate, gate_message(comparison.run, gate).text) for gate in comparison.gates]
        return gates or [(Gate(RUN_GATE, "not gated"), headline(comparison))]

    def _visibly(self) -> AbstractContextManager[object]:
        """Lets a download's progress through while pytest collects."""
        capture: Any = self._config.pluginmanager.getplugin("capturemanager")
        serial = not self._machines
        return capture.global_and_fixture_disabled() if capture and serial else nullcontext()


def _machine(spec: Any) -> str:
    if spec.popen and not (spec.via or spec.chdir):
        return THIS_MACHINE
    return str(spec.ssh or spec.via or (spec.socket or "").rpartition(":")[0] or "elsewhere")
