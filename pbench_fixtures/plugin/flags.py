"""pbench's options in pytest: the command line beats the environment, which beats the ini file."""

from __future__ import annotations

import os
import shlex
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

from pbench_fixtures.config.options import BY_NAME, OPTIONS, Option

if TYPE_CHECKING:
    from pbench_fixtures.config.values import OptionValue
    from pbench_fixtures.core.settings import Settings

_NOT_FOR_RECORDING = ("gate", "stop_early", "shard", "out", "resume")
# Native TOML keeps a value's type. Before pytest 9.2, an option cannot allow more than one.
_SCALAR = str | int | float | bool if pytest.version_tuple[:2] >= (9, 2) else "string"


def add_options(parser: pytest.Parser) -> None:
    group = parser.getgroup("pbench", "pbench: gate a vision-language model")
    for option in OPTIONS:
        how: dict[str, Any] = {"action": "store_const", "const": "true"}
        if option.form != "switch":
            action = "append" if option.form == "list" else "store"
            how = {"action": action, "metavar": option.metavar}
        group.addoption(option.flag, dest=option.key, help=option.help, **how)
        kind: Any = "linelist" if option.form == "list" else _SCALAR
        parser.addini(option.key, f"as {option.flag}", type=kind, default=None)


def add_backend_alias(parser: pytest.Parser) -> None:
    parser.getgroup("pbench").addoption(
        "--backend", dest="pb_backend", metavar="NAME", help="short for --pb-backend"
    )


def claim_backend_flag(parser: pytest.Parser, args: list[str]) -> None:
    """After the conftests: only then is it known whether the project has a --backend of its own."""
    if has_backend_flag(args) and has_backend_flag(parser.parse_known_and_unknown_args(args)[1]):
        add_backend_alias(parser)


def has_backend_flag(args: Iterable[str]) -> bool:
    return any(str(arg).partition("=")[0] == "--backend" for arg in args)


def is_typed(config: pytest.Config, name: str | None = None) -> bool:
    """Whether this option, or any, is on the command line."""
    keys = [f"pb_{name}"] if name else [option.key for option in OPTIONS]
    return any(config.getoption(key) is not None for key in keys)


def asks_for_pbench(config: pytest.Config) -> bool:
    """Whether this command or its environment has a pbench option. An ini file's are everyone's."""
    words = [*map(str, config.invocation_params.args), *os.getenv("PYTEST_ADDOPTS", "").split()]
    typed = has_backend_flag(words) and is_typed(config, "backend")
    given = any(os.environ.get(option.variable) for option in OPTIONS)
    return typed or given or any(word.startswith(("--pb-", "pb_")) for word in words)


def is_given(config: pytest.Config, name: str) -> bool:
    """Whether this option is on the command line, in the environment or in the ini file."""
    return _value(config, BY_NAME[name]) is not None


def is_about_a_model(config: pytest.Config) -> bool:
    return is_typed(config) or is_given(config, "backend")


def suite_specs(config: pytest.Config) -> tuple[str, ...]:
    value = _value(config, BY_NAME["suite"])
    return value.texts if value else ()


def suite_files(config: pytest.Config) -> list[Path]:
    value = _value(config, BY_NAME["suite"])
    return list(
        filter(os.path.exists, [value.base / text for text in value.texts] if value else [])
    )


def names_suites(config: pytest.Config) -> bool:
    return bool(
        is_typed(config, "suite") or os.environ.get("PB_SUITE") or config.getini("pb_suite")
    )


def read_settings(config: pytest.Config, workers: int = 0) -> Settings:
    from pbench_fixtures.config.configure import configure
    from pbench_fixtures.core.errors import UsageError

    values = {option.name: value for option in OPTIONS if (value := _value(config, option))}
    if "backend" not in values and has_backend_flag(config.invocation_params.args):
        raise UsageError(
            "--backend belongs to this project or to another plugin, so pbench did not get it. "
            "Use --pb-backend."
        )
    runxfail = bool(config.getoption("runxfail", False))
    ini = {each.name: value for each in OPTIONS if (value := _in_ini(config, each))}
    return configure(values, config.rootpath, ini, workers=workers, runxfail=runxfail)


def record_command(config: pytest.Config, backend: str | None = None) -> str:
    """The command that records a baseline for this run. It may hold secrets."""
    words = ["pytest"]
    for option in OPTIONS:
        typed = config.getoption(option.key)
        if typed is not None and option.name not in _NOT_FOR_RECORDING:
            short = option.name == "backend" and has_backend_flag(config.invocation_params.args)
            flag = "--backend" if short else option.flag
            texts = typed if isinstance(typed, list) else [typed]
            words += [flag] if option.form == "switch" else [f"{flag}={text}" for text in texts]
    # Without an option, the command would not replace a model's or an application's baseline.
    if not words[1:] and not os.getenv("PB_BACKEND"):
        in_ini = _in_ini(config, BY_NAME["backend"])
        backend = in_ini.texts[-1] if in_ini else backend
        words += [f"--pb-backend={backend}"] if backend else []
    return shlex.join([*words, *_configuration(config), "--snapshot-update"])


def _configuration(config: pytest.Config) -> Iterator[str]:
    """pytest's own options that choose the settings, and so the baseline that is replaced."""
    if file := config.getoption("inifilename"):
        yield from ("-c", str(file))
    if folder := config.getoption("rootdir"):
        yield f"--rootdir={folder}"
    left_out = [f"pb_{name}" for name in _NOT_FOR_RECORDING]
    for setting in config.getoption("override_ini") or ():
        if setting.startswith("pb_") and setting.partition("=")[0] not in left_out:
            yield from ("-o", setting)


def resume_command(config: pytest.Config) -> str:
    """The command that continues this run. It may hold secrets."""
    args = [str(arg) for arg in config.invocation_params.args if arg != "--pb-resume"]
    return shlex.join(["pytest", *args, "--pb-resume"])


def _value(config: pytest.Config, option: Option) -> OptionValue | None:
    typed = config.getoption(option.key)
    if typed is None and not os.environ.get(option.variable) and _is_unset(config, option):
        return None  # As in every run of an unrelated project, which is spared the import.
    from pbench_fixtures.config.values import from_environment, option_value

    here = config.invocation_params.dir
    return (
        option_value(typed, option.flag, here)
        or from_environment(option, here)
        or _in_ini(config, option)
    )


def _is_unset(config: pytest.Config, option: Option) -> bool:
    return config.getini(option.key) in (None, "", [])


def _in_ini(config: pytest.Config, option: Option) -> OptionValue | None:
    from pbench_fixtures.config.values import option_value

    ini = config.inipath
    base = ini.parent if ini else config.invocation_params.dir
    return option_value(config.getini(option.key), f"{option.key} in {ini or '-o'}", base)
