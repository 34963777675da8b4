"""Runs perception tests, and decides when their items may be asked ahead of them.

A serial run has one too, in the same process as the controller.
"""

from __future__ import annotations

import inspect
import os
from collections import defaultdict
from collections.abc import Callable, Generator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from itertools import pairwise
from typing import Any, TypeVar

import msgspec
import pytest

from pbench_fixtures.core.errors import PbenchError, described
from pbench_fixtures.core.items import Item, Key
from pbench_fixtures.core.redaction import Redactor
from pbench_fixtures.core.results import Result
from pbench_fixtures.core.settings import Settings
from pbench_fixtures.engine.interfaces import Answers, Jobs
from pbench_fixtures.engine.order import in_shard
from pbench_fixtures.engine.recorder import UNANSWERED, Recorder
from pbench_fixtures.engine.runner import Runner
from pbench_fixtures.engine.scoreboard import Scored
from pbench_fixtures.engine.selection import SERIAL, Selection
from pbench_fixtures.plugin import outcomes
from pbench_fixtures.plugin.fixtures import ITEM, RECORDER, REPEAT
from pbench_fixtures.plugin.interfaces import Peer, Session
from pbench_fixtures.plugin.python_tests import identify, is_application, repeat_of
from pbench_fixtures.plugin.reasks import fresh_copy, run_unreported
from pbench_fixtures.scoring.judge import JudgeRouter
from pbench_fixtures.scoring.marking import blank_result

T = TypeVar("T")

# Any other fixture that runs for each test could change what the model replies to that test.
_HARMLESS = {
    *("item", "model", "checks", ITEM, REPEAT),
    *("cache", "capfd", "caplog", "capsys", "record_property", "recwarn", "subtests", "tmp_path"),
}
_OURS = ("pbench_fixtures.", "_pytest.")
_NAMING_THE_MODEL = ("PB_BACKEND", "PB_MODEL", "PB_API_BASE", "PB_API_MODEL", "PB_PREDICTIONS")


class Worker:
    def __init__(
        self,
        config: pytest.Config,
        controller: Peer,
        settings: Settings,
        tests: Sequence[pytest.Function],
        *,
        hidden: bool,
    ) -> None:
        """`hidden` if there may be more perception tests in modules that were skipped."""
        self._config, self._settings = config, settings
        self._session = controller.reach(Session)
        self._answers, self._jobs = controller.reach(Answers), controller.reach(Jobs)
        self._hidden = hidden
        self._name = getattr(config, "workerinput", {}).get("workerid", SERIAL)
        self._environment = {name: os.environ.get(name) for name in _NAMING_THE_MODEL}
        self._items: dict[pytest.Item, Item] = {t: item for t in tests if (item := _item_of(t))}
        _refuse_shared_items(self._items)
        self._python = identify([test for test in tests if test not in self._items])
        for test in tests:
            # For -m, which looks after this.
            if not test.get_closest_marker("perception"):
                test.add_marker("perception")
        self._runner: Runner | None = None
        self._batch: str | None = None
        """The batch of the test that is running, while nothing rules out asking ahead."""
        self._in_the_way: set[str] = set()
        self._repeat = 0
        """That of the test that is running."""
        self._scored: Scored | None = None
        self._finished: list[tuple[Key, int]] = []
        self._reasking: dict[pytest.Item, int] = {}
        """Copies of tests that are asked again, each with the number of its repeat."""
        self._reasked: dict[pytest.Item, Result] = {}

    def deselect_other_shards(self, tests: list[pytest.Item]) -> None:
        if shard := self._settings.shard:
            others = {t for t, blank in self._python.items() if not in_shard(blank.id, *shard)}
            self._config.hook.pytest_deselected(items=list(others))
            tests[:] = [test for test in tests if test not in others]

    @pytest.hookimpl(wrapper=True)
    def pytest_runtestloop(self, session: pytest.Session) -> Generator[None, object, object]:
        option = self._config.option
        broken = session.testsfailed and not option.continue_on_collection_errors
        if option.collectonly or option.setuponly or (broken and self._name == SERIAL):
            return (yield)
        selection = self._selection(session)
        self._runner = Runner(self._answers, self._jobs, self._settings, self._name, selection)
        self._session.check_workers_tests()
        try:
            result = yield
            if session.shouldfail or session.shouldstop:
                self._jobs.end()
            if self._session.is_last_to_finish(self._name, self._finished):
                self._ask_again(session)
        except BaseException:
            # In a serial run the controller ends it, once it has seen why.
            if self._name != SERIAL:
                with suppress(PbenchError):
                    self._jobs.abort(f"Worker {self._name} was interrupted.")
            raise
        self._runner.finish()
        return result

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_protocol(
        self, item: pytest.Item, nextitem: pytest.Item | None
    ) -> bool | None:
        """Once a run has ended, its other tests are left out, not reported one by one."""
        if item in self._reasking:
            run_unreported(item, nextitem)
            return True
        ours = item in self._items or item in self._python
        # The last one of a module is skipped instead, so that pytest tears the module down.
        last = nextitem is None or nextitem.parent is not item.parent
        return (ours and not last and self._runner is not None and self._runner.has_ended) or None

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> None:
        """A plugin that runs a test again comes through here each time."""
        if (blank := self._blank(item)) is None:
            return
        self._batch, self._scored = self._batch_of(item), None
        self._repeat = self._reasking.get(item, repeat_of(item))
        judge = self._runner.judge if self._runner else JudgeRouter()
        RECORDER.set(Recorder(blank, self._items.get(item), judge, self._answer, item.path.parent))
        if self._runner and self._runner.has_ended:
            pytest.skip(UNANSWERED)

    @pytest.hookimpl(tryfirst=True)
    def pytest_fixture_setup(self, fixturedef: pytest.FixtureDef[Any]) -> None:
        name = fixturedef.argname
        theirs = name not in _HARMLESS or not fixturedef.func.__module__.startswith(_OURS)
        if self._batch and fixturedef.scope == "function" and theirs:
            self._batch = None
            if name not in self._in_the_way:
                self._in_the_way.add(name)
                self._session.remark(
                    f'The fixture "{name}" runs for each test, so items were not asked ahead. '
                    "If it can have a wider scope, that is faster."
                )

    # Innermost, so that scoring the baseline's replies is captured and timed with the test.
    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_runtest_call(self, item: pytest.Item) -> Generator[None]:
        if (recorder := RECORDER.get()) is None:
            return (yield)
        assert self._runner
        with recorder.recording():
            yield
        self._scored = self._runner.score(recorder, self._repeat)
        return None

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_teardown(self, item: pytest.Item, nextitem: pytest.Item | None) -> None:
        self._batch, runner = None, self._runner
        if runner and (item.session.shouldfail or item.session.shouldstop):
            self._jobs.end()
        if runner and runner.batch and runner.batch != (nextitem and _function_of(nextitem)):
            self._waiting(runner.leave_batch)

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        if (recorder := RECORDER.get()) is None:
            return report
        scored, self._scored = self._scored, None
        if call.when == "teardown":
            RECORDER.set(None)
        if item in self._reasking:
            if scored:
                self._reasked[item] = scored.result
            elif call.excinfo:
                error = Redactor.of(self._settings).message(described(call.excinfo.value))
                self._reasked.setdefault(item, replace(recorder.blank, error=error))
            return report
        rules = self._settings.rules
        if rules.mode == "items" and not (self._runner and self._runner.is_gated):
            rules = replace(rules, mode="off")  # A new miss does not fail a recording.
        setattr(report, outcomes.KEY, (*recorder.blank.key, self._repeat))
        outcomes.annotate(item, report, call, scored, rules)
        if call.when == "teardown":
            assert isinstance(item, pytest.Function)
            setattr(report, outcomes.SAW_A_REPLY, _may_have_seen_a_reply(item, recorder))
            self._finished.append((recorder.blank.key, self._repeat))
        return report

    def pytest_unconfigure(self) -> None:
        """An interrupted test has no teardown, and this process may run pytest again."""
        RECORDER.set(None)

    def _blank(self, test: pytest.Item) -> Result | None:
        """None for a test that is not a perception test."""
        if test not in self._items:
            return self._python.get(test)
        blank = blank_result(self._items[test])
        return replace(blank, application=True) if is_application(test) else blank

    def _ask_again(self, session: pytest.Session) -> None:
        """Run the tests that the controller wants asked again, until it wants no more."""
        while tries := self._session.tries_to_reask():
            repeats: defaultdict[Key, list[int]] = defaultdict(list)
            for key, repeat in tries:
                repeats[key].append(repeat)
            copies: dict[pytest.Item, tuple[Key, int]] = {}
            # In the session's order, so that each fixture of a wider scope is set up once.
            for test in session.items:
                if isinstance(test, pytest.Function) and (blank := self._blank(test)):
                    for repeat in repeats.pop(blank.key, ()):
                        copies[self._copy(test, repeat)] = blank.key, repeat
            for copy, following in pairwise([*copies, None]):
                self._config.hook.pytest_runtest_protocol(item=copy, nextitem=following)
            found = {copies[copy]: self._reasked.pop(copy, None) for copy in copies}
            # As JSON, because a result may hold a scorer that cannot be pickled.
            self._session.record_reasks(tries, msgspec.json.encode(list(map(found.get, tries))))

    def _copy(self, test: pytest.Function, repeat: int) -> pytest.Item:
        copy = fresh_copy(test)
        if test in self._items:
            self._items[copy] = self._items[test]
        else:
            self._python[copy] = self._python[test]
        self._reasking[copy] = repeat
        return copy

    def _answer(self, question: Item) -> Result | None:
        if self._runner is None:
            return None  # Under --setup-only.
        for name, before in self._environment.items():
            if os.environ.get(name, before) not in (before, ""):
                self._jobs.abort(
                    f"{name} was changed after pbench had read it, so the wrong model would be "
                    "asked. Set it before pytest starts, or at the top of conftest.py."
                )
        return self._waiting(partial(self._runner.answer, question, self._batch, self._repeat))

    def _waiting(self, wait: Callable[[], T]) -> T | None:
        try:
            return wait()
        except pytest.fail.Exception as error:  # From pytest-timeout.
            self._jobs.abort(f"The wait for the model was ended: {error}")
            return None

    def _batch_of(self, test: pytest.Item) -> str | None:
        if test not in self._items or _may_be_skipped(test):
            return None
        assert isinstance(test, pytest.Function)
        return None if _takes_request(test.function) else _function_of(test)

    def _selection(self, session: pytest.Session) -> Selection:
        option = self._config.option
        tests = [t for t in session.items if t in self._items and not _may_be_skipped(t)]
        batches: defaultdict[str, list[Key]] = defaultdict(list)
        for test in tests:
            batches[_function_of(test)].append(self._items[test].key)
        narrowed = (
            self._config.args_source is pytest.Config.ArgsSource.ARGS
            or any((option.ignore, option.ignore_glob, getattr(option, "lf", False)))
            or session.testsfailed > 0
        )
        return Selection(
            tuple(dict.fromkeys(self._items[test].key for test in tests)),
            {name: tuple(keys) for name, keys in batches.items()},
            tuple(dict.fromkeys(blank.id for blank in self._python.values())),
            narrowed or self._hidden,
            tests=sum(test in self._items or test in self._python for test in session.items),
            hidden=self._hidden and not (narrowed or option.keyword or option.markexpr),
        )


def _item_of(test: pytest.Function) -> Item | None:
    item = test.callspec.params.get(ITEM) if hasattr(test, "callspec") else None
    return item if isinstance(item, Item) else None


def _refuse_shared_items(items: Mapping[pytest.Item, Item]) -> None:
    owners: dict[tuple[Key, int], pytest.Item] = {}
    for test, item in items.items():
        if (other := owners.setdefault((item.key, repeat_of(test)), test)) is not test:
            raise pytest.UsageError(
                f"{other.nodeid} and {test.nodeid} both take the same item, and an item has one "
                "score. Remove the other parameter, or use a run of its own for each value."
            )


def _function_of(test: pytest.Item) -> str:
    return f"{test.parent and test.parent.nodeid}::{getattr(test, 'originalname', test.name)}"


@cache
def _takes_request(function: Callable[..., object]) -> bool:
    """Through it, each test could use other fixtures."""
    return "request" in inspect.signature(function).parameters


def _may_have_seen_a_reply(test: pytest.Function, recorder: Recorder) -> bool:
    """An application, or a test without the `model` fixture, gets replies out of pbench's sight."""
    is_ours = test.function.__module__.startswith(_OURS)
    asks_elsewhere = not is_ours and "model" not in test.fixturenames
    if recorder.blank.application or not recorder.is_empty:
        return True
    return asks_elsewhere and not _may_be_skipped(test)


def _may_be_skipped(test: pytest.Item) -> bool:
    """Such a test's item is asked when the test asks, and not ahead of it."""
    return any(test.iter_markers("skip")) or any(
        any(mark.args) or mark.kwargs.get("condition") for mark in test.iter_markers("skipif")
    )
