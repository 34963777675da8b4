"""pytest's view of a project, for the `pbench` command. No test is collected."""

from __future__ import annotations

import sys
from collections.abc import Generator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import pytest

from pbench_fixtures.config.values import OptionValue, option_value
from pbench_fixtures.core.errors import UsageError
from pbench_fixtures.core.settings import Settings
from pbench_fixtures.plugin import flags

RULES = ("gate", "alpha", "tolerance", "max_drift", "max_error_rate", "gate_by", "require")

# This package is imported already, and pytest would warn that it cannot rewrite its asserts.
_ALWAYS = ("-p", "pbench_fixtures.plugin", "--assert=plain")
_UNREADABLE = "pytest cannot start here. Its own message, above, says why."


@dataclass(frozen=True)
class Layout:
    root: Path
    configuration: Path | None
    suites: tuple[str, ...]
    testpaths: tuple[str, ...]
    python_files: tuple[str, ...]
    rules: Mapping[str, OptionValue]
    """Those of `RULES` that the configuration sets."""


@dataclass(frozen=True)
class Invocation:
    """What pytest would do with some arguments."""

    settings: Settings
    recording: bool
    names_suites: bool
    names_backend: bool
    record_command: str


def find_layout() -> Layout:
    """Runs none of the project's code, whose dependencies may not be installed."""
    alone = ("--disable-plugin-autoload", "-o", "addopts=", "-o", "required_plugins=")
    try:
        pytest.main([*_ALWAYS, *alone], [_LayoutReader()])
    except _Found as found:
        return found.layout
    except pytest.fail.Exception as error:
        raise UsageError(str(error)) from None
    raise UsageError(_UNREADABLE)


def read_invocation(args: Sequence[str]) -> Invocation:
    reader = _InvocationReader()
    try:
        pytest.main([*_ALWAYS, *args], [reader])
    except pytest.fail.Exception as error:
        raise UsageError(str(error)) from None
    if reader.invocation is None:
        raise UsageError(_UNREADABLE)
    # pytest takes its `pythonpath` away again, and a user's own backend may be on it.
    sys.path[:] = reader.path
    return reader.invocation


class _Found(Exception):
    def __init__(self, layout: Layout) -> None:
        self.layout = layout


class _LayoutReader:
    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_load_initial_conftests(self, early_config: pytest.Config) -> Generator[None]:
        try:
            keys = ("pb_suite", "testpaths", "python_files")
            lists = [tuple(early_config.getini(key) or ()) for key in keys]
            found = {name: early_config.getini(f"pb_{name}") for name in RULES}
        except TypeError as error:
            raise UsageError(str(error)) from None
        root, ini = early_config.rootpath, early_config.inipath
        rules = {
            name: value
            for name, given in found.items()
            if (value := option_value(given, f"pb_{name} in {ini}", root))
        }
        suites, testpaths, python_files = lists
        raise _Found(Layout(root, ini, suites, testpaths, python_files, rules))
        yield  # Only a wrapper runs before pytest's own, which start capturing output.


class _InvocationReader:
    invocation: Invocation | None = None
    path: Sequence[str] = ()

    @pytest.hookimpl(tryfirst=True)
    def pytest_cmdline_main(self, config: pytest.Config) -> pytest.ExitCode:
        self.path = tuple(sys.path)
        try:
            self.invocation = Invocation(
                flags.read_settings(config),
                bool(config.getoption("update_snapshots", False)),
                flags.names_suites(config),
                flags.is_given(config, "backend"),
                flags.record_command(config),
            )
        except TypeError as error:  # How pytest refuses a TOML value of the wrong type.
            raise UsageError(str(error)) from None
        return pytest.ExitCode.OK
