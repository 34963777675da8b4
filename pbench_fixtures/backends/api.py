"""Any OpenAI-compatible endpoint."""

from __future__ import annotations

import math
import time
import weakref
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from email.utils import parsedate_to_datetime
from functools import partial
from typing import Any
from urllib.parse import urlsplit

import httpx2
import tenacity

from pbench_fixtures.backends import responses_reply, wire
from pbench_fixtures.backends.client import (
    Client,
    ResponseTooLargeError,
    is_stream,
    is_untrusted_certificate,
)
from pbench_fixtures.backends.logprob_refusals import LogprobRefusals, may_refuse_logprobs
from pbench_fixtures.backends.quirks import Meaning
from pbench_fixtures.backends.responses_request import as_responses_body, including_logprobs
from pbench_fixtures.backends.route import is_local, proxy_for
from pbench_fixtures.backends.server_errors import Failure
from pbench_fixtures.core.errors import FatalError, ItemError, OutageError, PbenchError, described
from pbench_fixtures.core.redaction import Redactor, public_url
from pbench_fixtures.core.requests import Reply, Request
from pbench_fixtures.core.settings import UNDER_TEST, Endpoint, Role
from pbench_fixtures.core.text import one_line

_PATHS = {"chat": "chat/completions", "responses": "responses"}
_LONGEST_WAIT_SECONDS = 300.0
_BACKOFF = tenacity.wait_exponential(0.4, max=7) + tenacity.wait_random(0, 0.2)
# Most rate limits are for a minute, which the four default retries outlast.
_RATE_BACKOFF = tenacity.wait_exponential(1.5, max=60, exp_base=3) + tenacity.wait_random(0, 0.5)

_ADAPTATIONS: Mapping[Meaning, str] = {
    "rename cap": "max_tokens sent as max_completion_tokens",
    "drop temperature": "temperature left to the server",
    "stream": "reply streamed",
}
_WITHOUT_LOGPROBS = "asked without log-probabilities"
_TRUST_IT = (
    "If its certificate is from a private authority, set SSL_CERT_FILE to a PEM file that has "
    "that authority's certificate."
)
_REJECTED = ItemError, "The server refused this request."
_ERRORS: Mapping[Meaning, tuple[type[PbenchError], str]] = {
    "rate limit": (OutageError, "{role.fewer_calls}"),
    "outage": (OutageError, "See the server's log."),
    "bad key": (FatalError, "Check {variables}_KEY."),
    "no credit": (FatalError, "Check the account's billing and quota."),
    "unknown model": (FatalError, 'Check the model name "{model}" and {variables}_BASE.'),
    "cap too large": (ItemError, "Lower {role.cap_flag}."),
    "context too small": (ItemError, "{role.smaller_request} Or lower {role.cap_flag}."),
    "body too large": (ItemError, "{role.smaller_request}"),
    "only reasoning": (
        ItemError,
        "The server's reasoning parser probably does not fit the model, and took the answer for "
        "thinking. Check the parser, which in vLLM is --reasoning-parser.",
    ),
}


class ApiBackend:
    def __init__(
        self, endpoint: Endpoint, pace: Callable[[], None] | None = None, role: Role = UNDER_TEST
    ) -> None:
        """`pace` is called before every attempt, and waits until one may be made.

        The caller takes credentials out of replies. Errors never hold any.
        """
        self._endpoint, self._pace, self._role = endpoint, pace, role
        self._redactor = Redactor(endpoint)
        self._adapted: frozenset[Meaning] = frozenset()
        self._refusals = LogprobRefusals()
        self._adaptations = set(_ADAPTATIONS)
        if endpoint.api == "responses":
            self._adaptations.remove("rename cap")  # Its cap has only one name.
        url = urlsplit(endpoint.url)
        self._url = url._replace(path=f"{url.path.rstrip('/')}/{_PATHS[endpoint.api]}").geturl()
        self._host = url.hostname or ""
        # Both read the environment, which pytest keeps changing, so no other thread may do this.
        self._proxy, self._client = proxy_for(endpoint.url), Client(endpoint)
        self.close = weakref.finalize(self, self._client.close)

    def generate(self, request: Request) -> Reply:
        wants_logprobs = bool(
            request.top_logprobs and self._endpoint.extra_body.get("logprobs", True)
        )
        may_ask = wants_logprobs and not self._refusals.expects_refusal(request)
        adapted, asks, refusal = self._adapted, may_ask, None
        retries = self._endpoint.retries
        while isinstance(outcome := self._post(request, adapted, asks, retries), Failure):
            if asks and may_refuse_logprobs(outcome):
                asks, refusal = False, outcome
                retries = 0 if outcome.meaning == "outage" else retries  # It has used them up.
            elif outcome.meaning in self._adaptations - adapted:
                # An error may have named the log-probabilities only because it quotes the request.
                adapted, asks = adapted | {outcome.meaning}, may_ask
            else:
                raise self._error(self._without_credentials(outcome, request))
        # Kept only now that it worked: a 400 can name a field for other reasons.
        self._adapted |= adapted
        changes = [text for change, text in _ADAPTATIONS.items() if change in adapted]
        if asks:
            self._refusals.note_granted(request)
        elif refusal:
            self._refusals.note_refused(request, refusal)
        if wants_logprobs and not asks:
            changes.append(_WITHOUT_LOGPROBS)
        return replace(outcome, adapted=tuple(changes), logprobs=outcome.logprobs if asks else ())

    def _post(
        self, request: Request, adapted: frozenset[Meaning], logprobs: bool, retries: int
    ) -> Reply | Failure:
        seconds = self._endpoint.timeout or 300 + request.max_tokens / 10
        pieces = wire.encode_request(request, partial(self._body, request, adapted, logprobs))
        retrying = tenacity.Retrying(
            retry=tenacity.retry_if_exception_type(OutageError)
            | tenacity.retry_if_result(_may_pass),
            stop=tenacity.stop_after_attempt(1 + retries),
            wait=_wait,
            retry_error_callback=_last_outcome,
        )
        try:
            return retrying(self._send, pieces, seconds)
        finally:
            # The client's objects form cycles, which would keep the body until a full collection.
            pieces.clear()

    def _body(
        self,
        request: Request,
        adapted: frozenset[Meaning],
        logprobs: bool,
        messages: Sequence[Mapping[str, Any]],
    ) -> dict[str, Any]:
        cap = "max_completion_tokens" if "rename cap" in adapted else "max_tokens"
        fields: dict[str, Any] = {"model": self._endpoint.model, cap: request.max_tokens}
        if "drop temperature" not in adapted:
            fields["temperature"] = request.temperature
        if "stream" in adapted or self._endpoint.extra_body.get("stream"):
            fields |= {"stream": True, "stream_options": {"include_usage": True}}
        body = {"messages": messages, **fields, **request.extra_body}
        extra = dict(self._endpoint.extra_body)
        if logprobs:
            body |= {"logprobs": True, "top_logprobs": request.top_logprobs}
        elif request.top_logprobs:
            # A server that does not know these fields rejects even `"logprobs": false`.
            body, extra = _without_logprobs(body), _without_logprobs(extra)
        if self._endpoint.api == "chat":
            return body | extra
        body = as_responses_body(body) | extra
        return including_logprobs(body) if logprobs else body

    def _send(self, pieces: list[bytes], seconds: float) -> Reply | Failure:
        if self._pace:
            self._pace()
        started = time.monotonic()
        try:
            response = self._client.exchange(self._url, pieces, seconds)
        except ResponseTooLargeError as error:
            return Failure(400, str(error))
        except (httpx2.ReadTimeout, httpx2.WriteTimeout):
            cause = f"no reply in {seconds:g} seconds"
            raise OutageError(self._say(cause, "Raise --pb-timeout.")) from None
        except httpx2.RequestError as error:
            if is_untrusted_certificate(error):
                raise FatalError(self._say(str(error), _TRUST_IT, reached=False)) from None
            remedy = f"Check that the server is up at {self._endpoint.variables}_BASE."
            if time.monotonic() - started >= seconds:
                remedy += " If it is, raise --pb-timeout."
            raise OutageError(self._say(described(error), remedy, reached=False)) from None
        outcome = self._read(response)
        if isinstance(outcome, Failure):
            meaning = outcome.meaning
            if meaning != "refused" and meaning != "truncated":
                return replace(outcome, retry_after=_retry_after(response.headers, outcome))
            outcome = Reply("", meaning)
        return replace(outcome, seconds=time.monotonic() - started)

    def _read(self, response: httpx2.Response) -> Reply | Failure:
        is_chat = self._endpoint.api == "chat"
        if is_stream(response):
            read_stream = wire.read_stream if is_chat else responses_reply.read_stream
            return read_stream(self._client.events(response))
        read_response = wire.read_response if is_chat else responses_reply.read_response
        return read_response(response.status_code, response.content)

    def _without_credentials(self, failure: Failure, request: Request) -> Failure:
        """The line of a batch may have some of its own, and a server may quote the request."""
        redactor = Redactor(self._endpoint, replace(self._endpoint, extra_body=request.extra_body))
        return replace(failure, message=redactor.message(failure.message))

    def _error(self, failure: Failure) -> PbenchError:
        kind, remedy = _ERRORS.get(failure.meaning, _REJECTED)
        remedy = remedy.format(
            variables=self._endpoint.variables, model=self._endpoint.model, role=self._role
        )
        if self._endpoint.api == "responses" and failure.status in (404, 405, 501):
            remedy += " If the server has no Responses API, use --pb-api=chat."
        if kind is OutageError and _LONGEST_WAIT_SECONDS < (failure.retry_after or 0) < math.inf:
            remedy = (
                f"It asks for a wait of {failure.retry_after:,.0f} seconds, and pbench waits at "
                f"most {_LONGEST_WAIT_SECONDS:g}. {remedy}"
            )
        cause = f"HTTP {failure.status}: {failure.message}"
        return kind(self._say(cause, remedy, reached=failure.status != 407))

    def _say(self, cause: str, remedy: str, *, reached: bool = True) -> str:
        # Redacted before it is shortened, so that no part of a secret is left.
        cause = one_line(self._redactor.message(cause), 300).rstrip(".")
        if self._proxy and (is_local(self._host) or not reached):
            remedy += (
                f" The call was sent through the proxy {self._proxy}, from the environment. "
                f"To call the server directly, add {self._host} to NO_PROXY."
            )
        return f"{public_url(self._endpoint.url)}: {cause}. {remedy}"


def _without_logprobs(body: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in body.items() if name not in ("logprobs", "top_logprobs")}


def _retry_after(headers: httpx2.Headers, failure: Failure) -> float | None:
    if headers.get("x-should-retry") == "false":
        return math.inf
    with suppress(KeyError, ValueError):
        return float(headers["retry-after-ms"]) / 1000
    with suppress(KeyError, ValueError):
        return float(headers["retry-after"])
    with suppress(KeyError, ValueError):
        return parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time()
    return failure.retry_after


def _may_pass(outcome: Reply | Failure) -> bool:
    return (
        isinstance(outcome, Failure)
        and outcome.meaning in ("rate limit", "outage")
        and (outcome.retry_after or 0) <= _LONGEST_WAIT_SECONDS
    )


def _wait(state: tenacity.RetryCallState) -> float:
    assert state.outcome
    if state.outcome.failed:
        return _BACKOFF(state)
    failure: Failure = state.outcome.result()
    if failure.retry_after is None and failure.meaning == "rate limit":
        return _RATE_BACKOFF(state)
    return max(failure.retry_after or 0, 0) or _BACKOFF(state)


def _last_outcome(state: tenacity.RetryCallState) -> object:
    return state.outcome and state.outcome.result()
