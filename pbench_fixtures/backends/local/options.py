"""What `--pb-model-option` may say."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from pbench_fixtures.core.errors import UsageError
from pbench_fixtures.core.settings import UNDER_TEST, Role
from pbench_fixtures.core.text import one_line

_PROCESSOR = "processor."
_DEVICE = re.compile(r"auto|cpu|mps|cuda(:\d+)?")
_RULES: dict[str, tuple[Callable[[Any], object], str]] = {
    "device": (lambda value: _DEVICE.fullmatch(str(value)), "auto, cpu, mps, cuda or cuda:N"),
    "dtype": (
        lambda value: value in ("auto", "float32", "bfloat16", "float16"),
        "auto, float32, bfloat16 or float16",
    ),
    "batch_size": (lambda value: type(value) is int and value > 0, "a whole number from 1 up"),
    "revision": (
        lambda value: type(value) in (str, int) and value != "",
        "a branch, tag or commit, in double quotes if it looks like a number",
    ),
    "trust_remote_code": (lambda value: isinstance(value, bool), "true or false"),
}


@dataclass(frozen=True)
class Options:
    device: str = "auto"
    dtype: str = "auto"
    batch_size: int = 8
    revision: str | None = None
    trust_remote_code: bool = False
    processor: dict[str, Any] = field(default_factory=dict, hash=False)
    """Only the model's processor knows which of these exist, so they are checked on loading."""
    role: Role = UNDER_TEST


def parse_options(given: Mapping[str, Any], role: Role = UNDER_TEST) -> Options:
    own: dict[str, Any] = {}
    processor = {}
    for name, value in given.items():
        if value in ("True", "False"):
            # Not JSON, so it arrives as text, and the text "False" is true.
            value = value == "True"
        if name.startswith(_PROCESSOR) and name.removeprefix(_PROCESSOR).isidentifier():
            processor[name.removeprefix(_PROCESSOR)] = value
        elif name in _RULES:
            valid, expected = _RULES[name]
            if not valid(value):
                raise UsageError(
                    f"{role.option_flag} {name}={one_line(str(value))}: use {expected}."
                )
            own[name] = str(value) if name == "revision" else value
        else:
            raise UsageError(
                f'{role.option_flag}: the local backend has no option "{one_line(name)}". '
                f"Use {', '.join(_RULES)} or processor.NAME."
            )
    return Options(**own, processor=processor, role=role)
