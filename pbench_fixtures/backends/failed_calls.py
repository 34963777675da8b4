"""Tells a failed call that another program saved as a reply from a reply by the model.

Only a text that is an error from its first word counts. A sentence about an error is a reply, and
so is an object with any field that a server would not send.
"""

from __future__ import annotations

import ast
import json
import re
import warnings
from collections.abc import Iterable, Mapping
from typing import Literal, TypeAlias

_Sign: TypeAlias = Literal["certain", "likely"] | None
"""A likely failure has words that a model could also have read off a screen."""

_OPENING = 2000
_LONGEST_BODY = 100_000
_SHORTEST_QUOTE = 8


def _any_of(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(f"(?:{each})" for each in patterns), re.IGNORECASE | re.DOTALL)


_HARNESS = _any_of(
    r"\W{0,3}failed to obtain (?:an )?answer",  # VLMEvalKit
    r".*\[LMMS_EVAL_REQUEST_FAILED",
)
_LIBRARY = (
    r"(?:openai|anthropic|litellm|httpx|httpcore|requests|urllib3?|aiohttp|botocore|google|grpc"
    r"|tenacity|vllm|huggingface_hub)"
)
_CLIENT_ERROR = (
    r"(?:API\w*|RateLimit|BadRequest|Authentication|InternalServer|ServiceUnavailable|Overloaded"
    r"|HTTP\w*|Connect|Retry|Client|Server|RemoteProtocol)(?:Error|Exception)"
    r"|(?:Read|Connect|Write|Pool)Timeout\w*|ResourceExhausted|DeadlineExceeded|ThrottlingException"
)
_CLIENT = _any_of(
    r"error code: [45]\d\d - [{\[<]",  # The clients of OpenAI and Anthropic
    rf"{_LIBRARY}(?:\.\w+)*\.(?-i:[A-Z][a-zA-Z]+)(?::\s|\()",
    rf"(?-i:{_CLIENT_ERROR})(?:[:(\[]|$)",
    r"[45]\d\d (?-i:[A-Z_]+)\. \{",  # Gemini's client
    r"[45]\d\d (?:client|server) error: .* for url",  # requests
    r"(?:client|server) error '[45]\d\d [^']*' for url",  # httpx
    r"https?connectionpool\(host=",
    r"an error occurred \(\w+\) when calling the",  # Bedrock
    r"upstream connect error or disconnect",  # Envoy
)
_STOCK = _any_of(
    r"error code: (?:[45]\d\d - |(?:429|5\d\d)$)",
    r"traceback \(most recent call last\):\s+file \"",
    r"(?:request timed out|connection error)\.$",
    r"rate limit (?:reached|exceeded) for ",
    r"(?:429|503) (?:resource has been exhausted|the model is overloaded|you exceeded your)",
    r"you exceeded your current quota",
    r"incorrect api key provided",
    r"cuda out of memory\. tried to allocate",
    r"(?:api|llm|model|inference|generation)[ _](?:(?:call|request)[ _])?(?:error|failed|failure)"
    r"(?:$|\s*[:.(\]>-]| after| with)",
    r"(?:error|exception) (?:calling|querying|during|in|from|generating|while) (?:the )?"
    r"(?:api|llm|model|inference|generation|response|openai|anthropic|gemini)(?:$|[:.]| api| call)",
    r"(?:failed|unable) to (?:get|generate) (?:a )?(?:response|completion)\b",
    r"(?:request )?failed after \d+ (?:retries|attempts)",
    r"max(?:imum)? retries (?:exceeded|reached)",
    r"request failed with status",
    r"[\[<](?:error|failed|timeout)[\]>]$",
)
# What a script puts before the text of an exception.
_LABEL = _any_of(
    r"[\[<](?:error|failed|exception)(?:[\]>]:?|:)\s*",
    r"(?:an? )?(?:unexpected |http |request )?(?:error|exception|failed)(?: occurred)?\s*:\s*",
    r"(?-i:[\w.]*[a-z](?:Error|Exception))(?:: |\(['\"]?)",
)
_CALL_WORDS = _any_of(
    r"rate.?limit|too many requests|quota|overloaded|api.?key|credit balance|max(?:imum)? retries",
    r"(?:request|read|operation) time[d ]*out|^time[d ]*out\W*$|deadline exceeded|upstream",
    r"connection (?:error|aborted|reset by peer)|\[errno \d+\] connection|server disconnected",
    r"internal server error|bad gateway|service (?:temporarily )?unavailable|gateway time-?out",
    r"context (?:length|window)|cuda (?:out of memory|error)|failed to obtain answer",
    r"^(?:http |status(?: code)?:? )?(?:429|50[0234]|529)\b",
)
_PAGE = re.compile(r"<(?:!doctype html|html|head)\b", re.IGNORECASE)
_PAGE_TITLE = re.compile(r"<(title|h1)\b[^<>]*>([^<]{0,200})", re.IGNORECASE)
_GATEWAY_TITLE = _any_of(
    r"\b(?:40[0138]|413|429|5\d\d)\b\W+(?:bad|unauth|forbid|request|payload|too|internal|service"
    r"|gateway|web server|connection|a timeout|origin|server)",
    r"bad gateway|gateway time-?out|service (?:temporarily )?unavailable|internal server error",
    r"too many requests|attention required! \| cloudflare|just a moment\.\.\.|could not be satisf",
)
_CUT_BODY = re.compile(
    r"""\[?\s*\{\s*(?:["']type["']:\s*["']error["'],\s*)?["']error["']:\s*\{"""
    r"""\s*["'](?:message|code|type)["']"""
)
_ENVELOPE = frozenset(
    {"error", "errors", "message", "msg", "detail", "details", "type", "object", "code", "param"}
    | {"status", "statuscode", "errortype", "errorcode", "errormessage", "exception", "traceback"}
    | {"id", "requestid", "userid", "success", "ok", "retryafter", "estimatedtime", "timestamp"}
)
_NO_ERROR = ("", "none", "null", "false", "no", "n/a", "no error")


def is_failed_call(text: str, references: Iterable[str] = (), *, finished: bool = False) -> bool:
    """Whether `text` is the error of a call, and not what the model replied.

    An item whose `references` are error messages asks for one. `finished` says that the call is
    recorded as complete, which outweighs all but a client's or a provider's own wording.
    """
    text = text.strip()
    if _HARNESS.match(text):
        return True
    sign = _sign(text)
    if sign is None or (finished and sign == "likely"):
        return False
    return not any(_asks_for(reference.strip(), text) for reference in references)


def _asks_for(reference: str, text: str) -> bool:
    is_long = len(reference) >= max(_SHORTEST_QUOTE, len(text) / 3)
    return bool(_sign(reference)) or (is_long and reference.casefold() in text.casefold())


def _sign(text: str) -> _Sign:
    text = re.sub(r"^(?:event: error\s+)?data: (?=\{)|^b['\"](?=[{\[<])", "", text)
    if sign := _unlabelled_sign(text):
        return sign
    label = _LABEL.match(text[:_OPENING])
    if label is None:
        return None
    cause = text[label.end() :]
    return _unlabelled_sign(cause) or ("likely" if _CALL_WORDS.search(cause[:_OPENING]) else None)


def _unlabelled_sign(text: str) -> _Sign:
    opening = text[:_OPENING]
    if _CLIENT.match(opening):
        return "certain"
    if _STOCK.match(opening) or _STOCK.match(opening.lstrip("[<")):
        return "likely"
    if _PAGE.match(opening):
        titles = (title for _, title in _PAGE_TITLE.findall(text[:_LONGEST_BODY])[:2])
        return "likely" if any(map(_GATEWAY_TITLE.search, titles)) else None
    if not re.match(r"\[?\s*[{'\"]", opening):
        return None
    body = _parsed(text)
    if isinstance(body, list) and len(body) == 1:  # As Gemini sends it.
        body = body[0]
    if isinstance(body, dict):
        return _body_sign(body)
    if isinstance(body, str):  # It was encoded twice.
        return _sign(body.strip())
    return "likely" if body is None and _CUT_BODY.match(opening) else None


def _parsed(text: str) -> object:
    """As JSON or as Python prints it. None if it is neither."""
    if len(text) > _LONGEST_BODY:
        return None
    for parse in (json.loads, ast.literal_eval):
        try:
            with warnings.catch_warnings(action="ignore"):  # About a backslash in the text.
                return parse(text)
        except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            continue
    return None


def _body_sign(body: Mapping[object, object]) -> _Sign:
    fields = {
        str(name).lower().replace("_", ""): value
        for name, value in body.items()
        if value not in (None, "", [], {})
    }
    if not fields or not fields.keys() <= _ENVELOPE:
        return None
    error = fields.get("error")
    if fields.get("object") == "error":  # vLLM, SGLang
        return "certain"
    if isinstance(error, dict):
        is_providers = "message" in error and not error.keys().isdisjoint(
            ("type", "status", "code")
        )
        return "certain" if is_providers else "likely"
    if len(body) == 1 and isinstance(error, str):
        return None if error.strip().lower() in _NO_ERROR else "likely"
    if "error" in body and not error:
        return None
    told = (str(value)[:_OPENING] for name, value in fields.items() if name != "id")
    is_about_a_call = any(_CALL_WORDS.search(each) or _CLIENT.match(each) for each in told)
    has_words = any(isinstance(value, str | list) for value in fields.values())
    return "likely" if is_about_a_call and has_words else None
