"""The model's and the judge's endpoints, from their environment variables."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from urllib.parse import urlsplit

from pbench_fixtures.config.options import JUDGE_OPTIONS
from pbench_fixtures.config.values import OptionValues, from_environment, json_or_text, option_value
from pbench_fixtures.core.errors import UsageError
from pbench_fixtures.core.results import JudgeMode
from pbench_fixtures.core.settings import OPENAI_URL, Endpoint, JudgeSettings
from pbench_fixtures.suites.verdicts import read_corrections

_HEADER_TEXT = re.compile(r"[ -~]*")
_OPENAI_KEY = re.compile(r"sk-(?!ant-|or-)")


def endpoint_from(variables: str, model: str) -> Endpoint:
    """The endpoint in `<variables>_BASE` and `<variables>_KEY`."""
    url = os.environ.get(f"{variables}_BASE", OPENAI_URL).strip()
    # CI passes a variable that nobody set as an empty one. OpenAI must not get its key and data.
    if not url:
        raise UsageError(
            f"{variables}_BASE is empty. Set it to your endpoint's URL, which in CI is a variable "
            f"of the repository. For OpenAI, set it to {OPENAI_URL}."
        )
    key = os.environ.get(f"{variables}_KEY", "").strip()
    try:
        parts = urlsplit(url)
        valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        valid = False
    if not valid:
        raise UsageError(f"{variables}_BASE is not a URL such as http://localhost:8000/v1.")
    if not key and parts.hostname == urlsplit(OPENAI_URL).hostname:
        raise UsageError(
            f"{variables}_KEY is not set, and OpenAI's endpoint needs a key. "
            f"Set it, or point {variables}_BASE at another OpenAI-compatible server."
        )
    if f"{variables}_BASE" not in os.environ and not _OPENAI_KEY.match(key):
        raise UsageError(
            f"{variables}_BASE is not set, and {variables}_KEY is not a key of OpenAI's, which "
            f"would get it. Set {variables}_BASE to your endpoint's URL, or to {OPENAI_URL}."
        )
    if not _HEADER_TEXT.fullmatch(key):
        raise UsageError(f"{variables}_KEY holds a character that no key has. Copy it again.")
    return Endpoint(model, url, key, variables=variables)


def model_endpoint(options: OptionValues, model: str) -> Endpoint:
    return _patience(options, _with_extras(options, "", endpoint_from("PB_API", model)))


def judge_from(options: OptionValues, mode: JudgeMode) -> JudgeSettings:
    model = os.environ.get("PB_JUDGE_MODEL", "").strip()
    endpoint = None
    if model and os.environ.get("PB_JUDGE_BASE", "").strip() == "local":
        endpoint = Endpoint(model, "local", variables="PB_JUDGE")
    elif model:
        endpoint = _with_extras(options, "judge_", endpoint_from("PB_JUDGE", model))
        endpoint = _patience(options, endpoint)
    return JudgeSettings(
        mode,
        endpoint,
        options.file_text("judge_prompt"),
        options.whole("judge_max_tokens", 1),
        {k: json_or_text(v) for k, v in options.pairs("judge_model_option", "=").items()},
        read_corrections(path) if (path := options.path("verdicts")) else (),
    )


def judge_settings(mode: JudgeMode, flags: Mapping[str, object] = {}) -> JudgeSettings:
    """For commands that run outside pytest. `flags`, by `Option.key`, beat the environment."""
    values = {
        option.name: option_value(flags.get(option.key), option.flag, Path())
        or from_environment(option, Path())
        for option in JUDGE_OPTIONS
    }
    return judge_from(OptionValues({name: each for name, each in values.items() if each}), mode)


def _with_extras(options: OptionValues, prefix: str, endpoint: Endpoint) -> Endpoint:
    header, body = f"{prefix}header", f"{prefix}extra_body"
    headers = options.pairs(header, ":")
    if not all(_HEADER_TEXT.fullmatch(name + value) for name, value in headers.items()):
        raise UsageError(f"{options.place(header)}: a header can hold only printable ASCII.")
    extra_body = options.json_object(body)
    if owned := sorted(extra_body.keys() & {"messages", "model"}):
        raise UsageError(f'{options.place(body)}: pbench sets "{owned[0]}". Remove it.')
    return replace(endpoint, headers=headers, extra_body=extra_body)


def _patience(options: OptionValues, endpoint: Endpoint) -> Endpoint:
    retries = options.whole("retries", 0)
    return replace(
        endpoint,
        timeout=options.number("timeout", 0.001),
        retries=endpoint.retries if retries is None else retries,
    )
