"""The pytest plugin. It loads in every run, so it imports little until it is needed."""

from __future__ import annotations

from collections.abc import Generator
from contextlib import suppress

import pytest

from pbench_fixtures.plugin import flags
from pbench_fixtures.plugin.collection import Collector
from pbench_fixtures.plugin.controller_hooks import ControllerHooks
from pbench_fixtures.plugin.fixtures import (
    _pbench_checks,
    _pbench_item,
    _pbench_repeat,
    checks,
    item,
    model,
)

__all__ = ["_pbench_checks", "_pbench_item", "_pbench_repeat", "checks", "item", "model"]


def pytest_addoption(parser: pytest.Parser) -> None:
    flags.add_options(parser)


@pytest.hookimpl(wrapper=True)
def pytest_load_initial_conftests(
    early_config: pytest.Config, parser: pytest.Parser, args: list[str]
) -> Generator[None]:
    try:
        result = yield
    except BaseException:
        # There will be no session, and the run is an attempt all the same.
        flags.claim_backend_flag(parser, args)
        parser.parse_known_args(args, early_config.option)
        if flags.is_about_a_model(early_config):
            from pbench_fixtures.plugin.startup import open_run
            from pbench_fixtures.store.earlier import EarlierVerdict

            with suppress(pytest.UsageError):
                open_run(early_config, EarlierVerdict())
        raise
    flags.claim_backend_flag(parser, args)
    return result


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers",
        "perception(category, id, group, critical, application, kind): "
        "a pbench test, scored and gated",
    )
    hooks = None if hasattr(config, "workerinput") else ControllerHooks(config)
    if hooks:
        config.pluginmanager.register(hooks, "pbench-controller")
    config.pluginmanager.register(Collector(config, hooks), "pbench-collector")
