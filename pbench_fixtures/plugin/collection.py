"""Finds perception tests, gives them their items, and loads the rest of the plugin for them."""

from __future__ import annotations

from collections.abc import Generator
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

from pbench_fixtures.plugin import flags, scope
from pbench_fixtures.plugin.fixtures import CHECKS, ITEM, REPEAT

if TYPE_CHECKING:
    from pbench_fixtures.core.items import Item
    from pbench_fixtures.core.settings import Settings
    from pbench_fixtures.plugin.controller_hooks import ControllerHooks
    from pbench_fixtures.plugin.interfaces import Peer, Session

_KINDS = (None, "answer", "caption", "task")


class Collector:
    def __init__(self, config: pytest.Config, hooks: ControllerHooks | None) -> None:
        """`hooks` is None on an xdist worker."""
        self._config = config
        self._hooks = hooks
        self._run: tuple[Peer, Settings] | None = None
        self._items: tuple[Item, ...] | None = None
        self._problem: str | None = None
        self._takers: dict[str, str] = {}
        """The test function that has each kind of item."""
        self._taking_the_rest = False
        self._skipped: list[Path] = []

    @pytest.hookimpl(wrapper=True)
    def pytest_make_collect_report(
        self, collector: pytest.Collector
    ) -> Generator[None, pytest.CollectReport, pytest.CollectReport]:
        report = yield
        if report.skipped:
            self._skipped.append(collector.path)
        return report

    @pytest.hookimpl(wrapper=True)
    def pytest_generate_tests(self, metafunc: pytest.Metafunc) -> Generator[None]:
        if CHECKS not in metafunc.fixturenames:
            return (yield)
        if ITEM in metafunc.fixturenames:
            self._give_items(metafunc)
        yield
        # After the test's own parameters, so that the repeat ends its id.
        if (repeats := self._repeats) > 1:
            metafunc.fixturenames.append(REPEAT)
            ids = [f"repeat{number + 1}" for number in range(repeats)]
            metafunc.parametrize(REPEAT, range(repeats), indirect=True, ids=ids)
        return None

    def _give_items(self, metafunc: pytest.Metafunc) -> None:
        marker = metafunc.definition.get_closest_marker("perception")
        kind, name = marker.kwargs.get("kind") if marker else None, metafunc.definition.nodeid
        if kind not in _KINDS:
            self._problem = f'{name}: kind="{kind}" is not "answer", "caption" or "task".'
        items = [item for item in self._plan(with_suites=True) if kind in (None, item.kind)]
        if self._taking_the_rest:
            items = [item for item in items if item.kind not in self._takers]
        for taken in {item.kind for item in items}:
            if (other := self._takers.setdefault(taken, name)) != name:
                self._problem = (
                    f"{other} and {name} both take the same items, and an item has one score. "
                    "Remove one, or split them with @pytest.mark.perception(kind=...)."
                )
        ids = [f"{item.suite}/{item.category}/{item.id}" for item in items]
        metafunc.parametrize(ITEM, items, indirect=True, ids=ids)

    @pytest.hookimpl(wrapper=True)
    def pytest_collection(self) -> Generator[None, object, object]:
        try:
            return (yield)
        except pytest.UsageError as error:
            if self._items is not None:
                # Older versions of xdist drop a worker's usage error, so the controller is told.
                getattr(self._config, "workeroutput", {})["pbench_problem"] = str(error)
            raise

    @pytest.hookimpl(wrapper=True)
    def pytest_pycollect_makeitem(self) -> Generator[None, Any, Any]:
        made = yield
        if self._items is None or not isinstance(made, list):
            return made
        # A test with no items of its kind is absent, not skipped.
        return [node for node in made if not _lacks_an_item(node)]

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection_modifyitems(
        self, session: pytest.Session, items: list[pytest.Item]
    ) -> None:
        found = any(map(_is_perception, items))
        if self._wants_all_items(found):
            self._taking_the_rest = True
            if any(item.kind not in self._takers for item in self._plan(with_suites=True)):
                path = Path(__file__).with_name("suite_tests.py")
                items += session.genitems(
                    pytest.Module.from_parent(session, path=path, nodeid="pbench")
                )
        elif found:
            self._plan(with_suites=scope.names_suites(self._config))
        if self._problem:
            raise pytest.UsageError(self._problem)
        if self._run:
            from pbench_fixtures.plugin.worker import Worker

            tests = [test for test in items if isinstance(test, pytest.Function)]
            ours = list(filter(_is_perception, tests))
            # A module that was skipped was not imported, so only its text can tell.
            hidden = any(p.is_dir() or b"checks" in p.read_bytes() for p in self._skipped)
            worker = Worker(self._config, *self._run, ours, hidden=hidden)
            worker.deselect_other_shards(items)
            self._config.pluginmanager.register(worker, "pbench-worker")

    def _wants_all_items(self, found_tests: bool) -> bool:
        """A suite that was asked for must run, even if no test of the project's takes its items."""
        config = self._config
        if flags.is_typed(config) and not found_tests and self._items is None:
            return True
        if not scope.takes_everything(config):
            return flags.is_typed(config, "suite") and self._items is None
        return self._items is not None or scope.names_suites(config)

    def _plan(self, *, with_suites: bool) -> tuple[Item, ...]:
        from pbench_fixtures.core.errors import PbenchError
        from pbench_fixtures.core.text import printable

        if self._items is None:
            self._items = ()
            try:
                settings, self._items = self._session.load(with_suites)
                self._run = self._controller, settings
            except PbenchError as error:
                # Raised later: here it would be shown as a collection error, with a traceback.
                self._problem = printable(str(error))
        return self._items

    @cached_property
    def _repeats(self) -> int:
        from pbench_fixtures.core.errors import PbenchError

        try:
            return self._session.repeats()
        except PbenchError:
            return 1  # `_plan` meets the same error, and reports it.

    @cached_property
    def _session(self) -> Session:
        from pbench_fixtures.plugin.interfaces import Session

        return self._controller.reach(Session)

    @cached_property
    def _controller(self) -> Peer:
        from pbench_fixtures.core.imports import allow_imports_from
        from pbench_fixtures.plugin.channel import connect

        if self._hooks:
            return self._hooks.controller()
        if scope.has_factory(self._config):
            allow_imports_from(self._config.rootpath)  # Its scorers arrive by their names.
        return connect(self._config)


def _is_perception(test: pytest.Item) -> bool:
    return CHECKS in getattr(test, "fixturenames", ())


def _lacks_an_item(node: object) -> bool:
    from pbench_fixtures.core.items import Item

    params = node.callspec.params if hasattr(node, "callspec") else {}
    return ITEM in params and not isinstance(params[ITEM], Item)
