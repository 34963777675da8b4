"""The model's and the judge's endpoints, from their environment variables."""

from __future__ import annotations

import os
import re
from dataclasses import replace
from urllib.parse import urlsplit

from pbench_fixtures.config.options import JUDGE_OPTIONS
from pbench_fixtures.config.values import OptionValues, filled, from_arguments, model_options
from pbench_fixtures.core.errors import UsageError
from pbench_fixtures.core.results import JudgeMode
from pbench_fixtures.core.settings import JUDGE, OPENAI_URL, Endpoint, JudgeSettings, ModelSpec
from pbench_fixtures.scoring.verdict_files import read_corrections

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
    endpoint = filled(endpoint_from("PB_API", model), options)
    # Not read by `filled`, which would also give it to the judge.
    if api := options.get("api"):
        endpoint = replace(endpoint, api=api.choice(("chat", "responses")))
    return _with_extras(endpoint, options, prefix="")


def judge_from(options: OptionValues, mode: JudgeMode) -> JudgeSettings:
    prompt, cap, verdicts = map(options.get, ("judge_prompt", "judge_max_tokens", "verdicts"))
    return JudgeSettings(
        mode=mode,
        model=_judge_model(options),
        prompt=prompt.file_text() if prompt else None,
        max_tokens=cap.whole(1) if cap else None,
        corrections=read_corrections(verdicts.path()) if verdicts else (),
    )


def judge_settings(mode: JudgeMode, arguments: object = None) -> JudgeSettings:
    """For commands that run outside pytest."""
    return judge_from(from_arguments(arguments, JUDGE_OPTIONS), mode)


def _judge_model(options: OptionValues) -> ModelSpec | None:
    name = os.environ.get("PB_JUDGE_MODEL", "").strip()
    if not name:
        return None
    if os.environ.get("PB_JUDGE_BASE", "").strip() == "local":
        own_options = model_options(options.get("judge_model_option"))
        return ModelSpec("local", name, own_options, role=JUDGE)
    endpoint = filled(endpoint_from("PB_JUDGE", name), options)
    return ModelSpec("api", name, endpoint=_with_extras(endpoint, options, "judge_"), role=JUDGE)


def _with_extras(endpoint: Endpoint, options: OptionValues, prefix: str) -> Endpoint:
    if header := options.get(f"{prefix}header"):
        headers = header.pairs(":")
        if not all(_HEADER_TEXT.fullmatch(name + value) for name, value in headers.items()):
            raise UsageError(f"{header.place}: a header can hold only printable ASCII.")
        endpoint = replace(endpoint, headers=headers)
    if body := options.get(f"{prefix}extra_body"):
        fields = body.json_object()
        asked = {"messages", "input"} if endpoint.api == "responses" else {"messages"}
        if owned := sorted(fields.keys() & {*asked, "model"}):
            raise UsageError(f'{body.place}: pbench sets "{owned[0]}". Remove it.')
        endpoint = replace(endpoint, extra_body=fields)
    return endpoint
