"""What providers mean by their finish reasons and errors. Nothing else knows of a provider."""

from __future__ import annotations

import re
from collections.abc import Container, Mapping
from dataclasses import dataclass
from typing import Literal, TypeAlias

from pbench_fixtures.core.requests import Finish

Meaning: TypeAlias = Literal[
    # The model's own outcome, which is scored.
    "refused",
    "truncated",
    # The request is sent again in another form.
    "rename cap",
    "drop temperature",
    "stream",
    # The same request may work later.
    "rate limit",
    "outage",
    # No request can work.
    "bad key",
    "no credit",
    "unknown model",
    # This request cannot work.
    "cap too large",
    "context too small",
    "body too large",
    "only reasoning",
    "rejected",
]

_FINISH_REASONS: Mapping[str, Finish | Literal["error"]] = {
    "": "stop",
    "stop": "stop",
    "tool_calls": "stop",
    "function_call": "stop",
    "tool_use": "stop",  # Anthropic's own word
    "eos": "stop",  # Together
    "eos_token": "stop",  # Text Generation Inference
    "stop_sequence": "stop",
    "end_turn": "stop",  # Anthropic's own word, which gateways pass on
    "truncated": "truncated",  # pbench
    "length": "truncated",
    "max_tokens": "truncated",  # Anthropic's and Gemini's own word
    "model_length": "truncated",  # Mistral
    "model_context_window_exceeded": "truncated",  # GLM
    "refused": "refused",  # pbench
    "refusal": "refused",  # Anthropic's own word
    "content_filter": "refused",
    "sensitive": "refused",  # GLM
    "error": "error",  # OpenRouter, Mistral
    "abort": "error",  # vLLM, SGLang
    "aborted": "error",  # DeepSeek
    "insufficient_system_resource": "error",  # DeepSeek
    "network_error": "error",  # GLM
}

MODERATED = "metadata.reasons"
"""Stands among an error's codes where OpenRouter lists why it flagged the input."""
ONLY_REASONING = "only reasoning"
"""Stands as the code of a finished reply that is all thinking."""

_INVALID = (400, 422)
_CLIENT = range(400, 500)
_ANY = range(1000)


@dataclass(frozen=True)
class _Quirk:
    """Fits an error that has one of the statuses, and the code and the words if they are given."""

    meaning: Meaning
    statuses: Container[int]
    code: str = ""
    words: str = ""


_UNSUPPORTED = r"unsupported|not support|unrecognized|not permitted|deprecated|instead"

# The first that fits decides.
_ERRORS = (
    _Quirk("refused", _ANY, code="content_filter"),  # Azure
    _Quirk("refused", _ANY, code="content_policy_violation"),  # Azure and OpenAI, for a picture
    _Quirk("refused", _ANY, code="data_inspection_failed"),  # DashScope
    _Quirk("refused", _ANY, code="1301"),  # GLM
    _Quirk("refused", [403], code=MODERATED),  # OpenRouter
    # xAI denies access with the same status and code.
    _Quirk("refused", _ANY, words=r"content violates usage guidelines"),
    # OpenRouter reports a malformed request with the code of OpenAI's filter.
    _Quirk("rejected", _ANY, code="invalid_prompt", words=r"invalid (?:input|responses api)"),
    _Quirk("refused", _ANY, code="invalid_prompt"),  # OpenAI
    _Quirk("refused", _ANY, code="cyber_policy"),  # OpenAI
    _Quirk("refused", _ANY, code="bio_policy"),  # OpenAI
    _Quirk("refused", _ANY, code="image_content_policy_violation"),  # OpenAI
    _Quirk("refused", _ANY, words=r"content filtering policy"),  # Anthropic
    _Quirk("refused", _ANY, words=r"contentpolicyviolationerror"),  # LiteLLM
    _Quirk("refused", _ANY, words=r"violated guardrail policy"),  # LiteLLM
    _Quirk("only reasoning", [200], code=ONLY_REASONING),  # vLLM with the wrong parser
    _Quirk("truncated", _INVALID, words=r"could not finish the message because max_"),  # OpenAI
    # DashScope reports its limit for each minute with the code that OpenAI has for billing.
    _Quirk("rate limit", [429], words=r"#token-limit|(?<!free )allocated quota"),
    _Quirk("rate limit", [429], words=r"per.?min|\b[rt]pm\b"),
    _Quirk("no credit", _ANY, code="insufficient_quota"),  # OpenAI
    _Quirk("no credit", _CLIENT, code="arrearage"),  # DashScope
    _Quirk("no credit", [429], code="1113"),  # GLM
    _Quirk("no credit", _INVALID, words=r"credit balance is too low"),  # Anthropic
    _Quirk("no credit", _INVALID, words=r"reached your specified .*usage limits"),  # Anthropic
    _Quirk("no credit", [402]),
    _Quirk("bad key", _INVALID, code="api_key_invalid"),  # Gemini
    _Quirk("bad key", _INVALID, words=r"api key (?:not valid|expired)|valid api key"),  # Gemini
    _Quirk("bad key", _INVALID, words=r"incorrect api key"),  # xAI
    _Quirk("bad key", [401, 403]),
    _Quirk("rate limit", [429]),
    _Quirk("cap too large", _INVALID, words=r"max_\w*tokens\b.{0,80}(?:too large|exceed|at most)"),
    _Quirk("context too small", _INVALID, words=r"context (?:length|size|window)"),
    _Quirk("rename cap", _INVALID, code="max_tokens", words=_UNSUPPORTED),  # OpenAI
    _Quirk("rename cap", _INVALID, words=rf"^(?=.*\bmax_tokens\b).*(?:{_UNSUPPORTED})"),
    _Quirk("drop temperature", _INVALID, code="temperature"),  # OpenAI
    _Quirk("drop temperature", _INVALID, words=r"temperature"),
    # DashScope, for its omni models and with thinking on.
    _Quirk("stream", _INVALID, words=r"only supports? stream|non-streaming"),
    _Quirk("stream", _INVALID, words=r"stream\w*\W+(?:must be|is required|= ?true)"),
    _Quirk("unknown model", [404, 405]),
    _Quirk("unknown model", _CLIENT, code="model_not_found"),
    _Quirk("unknown model", _CLIENT, words=r"(?:unknown|invalid|not a valid|no such) model"),
    _Quirk("unknown model", _CLIENT, words=r"\bmodel\b.{0,200}(?:not.found|does not exist)"),
    _Quirk("body too large", [413]),
    _Quirk("outage", [408, 409, *range(500, 1000)]),
)


def finish_of(reason: str) -> Finish | Literal["error"] | None:
    """None for a reason that is not known."""
    # Gemini adds a detail, as in "content_filter: PROHIBITED_CONTENT".
    return _FINISH_REASONS.get(reason.partition(":")[0].strip().lower())


def status_of_failed_response(code: str) -> int | None:
    """The status that fits the code of an error which the Responses API gives inside a 200."""
    if code == "rate_limit_exceeded":
        return 429
    return 400 if re.search("^invalid_|image|^context_length", code) else None


def meaning_of(status: int, codes: Container[str], message: str) -> Meaning:
    """`codes` are in lower case."""
    words = " ".join(message[:1000].lower().split())
    for quirk in _ERRORS:
        has_code = not quirk.code or quirk.code in codes
        if status in quirk.statuses and has_code and re.search(quirk.words, words):
            return quirk.meaning
    return "rejected"
