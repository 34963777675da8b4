"""Any OpenAI-compatible endpoint."""

from __future__ import annotations

import math
import time
import weakref
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from email.utils import parsedate_to_datetime
from functools import partial
from typing import Any
from urllib.parse import urlsplit

import httpx2
import tenacity

from pbench_fixtures.backends.deadline import obey_time_limits, time_limit
from pbench_fixtures.backends.http_logs import unlogged
from pbench_fixtures.backends.quirks import Meaning
from pbench_fixtures.backends.route import check_destination, is_local, proxy_for
from pbench_fixtures.backends.wire import Failure, encode_request, read_response, read_stream
from pbench_fixtures.core.errors import FatalError, ItemError, OutageError, PbenchError, described
from pbench_fixtures.core.redaction import Redactor, public_url
from pbench_fixtures.core.requests import Reply, Request
from pbench_fixtures.core.settings import UNDER_TEST, Endpoint, Role
from pbench_fixtures.core.text import one_line
from pbench_fixtures.core.version import __version__

MAX_RESPONSE_BYTES = 16 * 2**20
# A stream wraps each token in some 250 bytes.
_MAX_STREAM_BYTES = 4 * MAX_RESPONSE_BYTES
_CONNECT_SECONDS = 5.0
_LONGEST_WAIT_SECONDS = 300.0
_BACKOFF = tenacity.wait_exponential(0.4, max=7) + tenacity.wait_random(0, 0.2)
# Most rate limits are for a minute, which the four default retries outlast.
_RATE_BACKOFF = tenacity.wait_exponential(1.5, max=60, exp_base=3) + tenacity.wait_random(0, 0.5)

_ADAPTATIONS: Mapping[Meaning, str] = {
    "rename cap": "max_tokens sent as max_completion_tokens",
    "drop temperature": "temperature left to the server",
    "stream": "reply streamed",
}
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
        url = urlsplit(endpoint.url)
        self._url = url._replace(path=f"{url.path.rstrip('/')}/chat/completions").geturl()
        self._host = url.hostname or ""
        # Both read the environment, which pytest keeps changing, so no other thread may do this.
        self._proxy, self._client = proxy_for(endpoint.url), _client(endpoint)
        self.close = weakref.finalize(self, self._client.close)

    def generate(self, request: Request) -> Reply:
        adapted = self._adapted
        while isinstance(outcome := self._post(request, adapted), Failure):
            if outcome.meaning not in _ADAPTATIONS.keys() - adapted:
                raise self._error(outcome)
            adapted |= {outcome.meaning}
        # Kept only now that it worked: a 400 can name a field for other reasons.
        self._adapted |= adapted
        changes = tuple(text for change, text in _ADAPTATIONS.items() if change in adapted)
        return replace(outcome, adapted=changes)

    def _post(self, request: Request, adapted: frozenset[Meaning]) -> Reply | Failure:
        seconds = self._endpoint.timeout or 300 + request.max_tokens / 10
        pieces = encode_request(request, self._fields(request, adapted))
        retrying = tenacity.Retrying(
            retry=tenacity.retry_if_exception_type(OutageError)
            | tenacity.retry_if_result(_may_pass),
            stop=tenacity.stop_after_attempt(1 + self._endpoint.retries),
            wait=_wait,
            retry_error_callback=_last_outcome,
        )
        try:
            return retrying(self._send, pieces, seconds)
        finally:
            # The client's objects form cycles, which would keep the body until a full collection.
            pieces.clear()

    def _fields(self, request: Request, adapted: frozenset[Meaning]) -> dict[str, Any]:
        cap = "max_completion_tokens" if "rename cap" in adapted else "max_tokens"
        fields: dict[str, Any] = {"model": self._endpoint.model, cap: request.max_tokens}
        if "drop temperature" not in adapted:
            fields["temperature"] = request.temperature
        if "stream" in adapted or self._endpoint.extra_body.get("stream"):
            fields |= {"stream": True, "stream_options": {"include_usage": True}}
        return {**fields, **request.extra_body, **self._endpoint.extra_body}

    def _send(self, pieces: list[bytes], seconds: float) -> Reply | Failure:
        if self._pace:
            self._pace()
        length = {"Content-Length": str(sum(map(len, pieces)))}
        started = time.monotonic()
        try:
            with (
                unlogged(),
                time_limit(seconds),
                self._client.stream("POST", self._url, content=pieces, headers=length) as response,
            ):
                outcome = _read(response)
        except (httpx2.ReadTimeout, httpx2.WriteTimeout):
            cause = f"no reply in {seconds:g} seconds"
            raise OutageError(self._say(cause, "Raise --pb-timeout.")) from None
        except httpx2.RequestError as error:
            remedy = f"Check that the server is up at {self._endpoint.variables}_BASE."
            if time.monotonic() - started >= seconds:
                remedy += " If it is, raise --pb-timeout."
            raise OutageError(self._say(described(error), remedy, reached=False)) from None
        if isinstance(outcome, Failure):
            meaning = outcome.meaning
            if meaning != "refused" and meaning != "truncated":
                return replace(outcome, retry_after=_retry_after(response.headers, outcome))
            outcome = Reply("", meaning)
        return replace(outcome, seconds=time.monotonic() - started)

    def _error(self, failure: Failure) -> PbenchError:
        kind, remedy = _ERRORS.get(failure.meaning, _REJECTED)
        remedy = remedy.format(
            variables=self._endpoint.variables, model=self._endpoint.model, role=self._role
        )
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


def _client(endpoint: Endpoint) -> httpx2.Client:
    headers = httpx2.Headers(
        {"Content-Type": "application/json", "User-Agent": f"pbench/{__version__}"}
    )
    if endpoint.key:
        headers["Authorization"] = f"Bearer {endpoint.key}"
    headers.update(endpoint.headers)
    try:
        client = httpx2.Client(
            headers=headers,
            follow_redirects=True,
            event_hooks={"request": [partial(check_destination, endpoint)]},
            limits=httpx2.Limits(max_connections=None),
            timeout=httpx2.Timeout(None, connect=_CONNECT_SECONDS),
        )
    except OSError as error:
        raise FatalError(
            f"The certificates to trust cannot be read ({error.strerror or error}). Check "
            "SSL_CERT_FILE and SSL_CERT_DIR, or unset them."
        ) from None
    except (ImportError, ValueError, httpx2.InvalidURL):
        # Not the library's message, which may quote the proxy's password.
        raise FatalError(
            "The proxy in the environment cannot be used. Check HTTP_PROXY, HTTPS_PROXY, ALL_PROXY "
            'and NO_PROXY. For a SOCKS proxy, run: pip install "httpx2[socks]"'
        ) from None
    obey_time_limits(client)
    return client


def _read(response: httpx2.Response) -> Reply | Failure:
    content_type = response.headers.get("content-type", "")
    is_stream = response.is_success and content_type.lower().startswith("text/event-stream")
    limit, body = _MAX_STREAM_BYTES if is_stream else MAX_RESPONSE_BYTES, bytearray()
    for chunk in response.iter_bytes():
        body += chunk
        if len(body) > limit:
            return Failure(400, f"the response is over {limit >> 20} MB")
    if not is_stream:
        return read_response(response.status_code, bytes(body))
    whole = httpx2.Response(
        200, headers={"content-type": content_type}, content=bytes(body), request=response.request
    )
    return read_stream(event.data for event in httpx2.EventSource(whole))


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
