"""The pytest plugin. It loads in every run, so it stays asleep until a perception test turns up."""

from __future__ import annotations

from collections.abc import Generator
from contextlib import suppress

import pytest

from pbench_fixtures.plugin import flags
from pbench_fixtures.plugin.collection import Collector
from pbench_fixtures.plugin.fixtures import _checks, _pbench_checks, _pbench_item, item, model
from pbench_fixtures.plugin.switchboard import Switchboard

__all__ = ["_checks", "_pbench_checks", "_pbench_item", "item", "model"]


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
            from pbench_fixtures.plugin.opening import open_run

            with suppress(pytest.UsageError):
                open_run(early_config)
        raise
    flags.claim_backend_flag(parser, args)
    return result


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers",
        "perception(category, id, group, critical, kind): a pbench test, scored and gated",
    )
    switchboard = None if hasattr(config, "workerinput") else Switchboard(config)
    if switchboard:
        config.pluginmanager.register(switchboard, "pbench-switchboard")
    config.pluginmanager.register(Collector(config, switchboard), "pbench-collector")
