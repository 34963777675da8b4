"""The `openai` package's client, which knows only what an `Endpoint` says.

The package takes most of a second to import, so only a process that sends imports this module.
"""

from __future__ import annotations

import json
import ssl
from collections.abc import Iterator
from functools import partial
from typing import Any

import httpx2
import openai

from pbench_fixtures.backends.deadline import obey_time_limits, time_limit
from pbench_fixtures.backends.http_logs import unlogged
from pbench_fixtures.backends.route import check_destination
from pbench_fixtures.backends.wire import END_OF_STREAM
from pbench_fixtures.core.errors import FatalError
from pbench_fixtures.core.settings import Endpoint
from pbench_fixtures.core.version import __version__

MAX_RESPONSE_BYTES = 16 * 2**20
# A stream wraps each token in some 250 bytes.
_MAX_STREAM_BYTES = 4 * MAX_RESPONSE_BYTES
_TIMEOUT = httpx2.Timeout(None, connect=5.0)


class ResponseTooLargeError(Exception):
    """Its message says what the limit is."""


class Client(openai.OpenAI):
    """Makes one attempt for each call. Its HTTP client has the key and all other headers."""

    def __init__(self, endpoint: Endpoint) -> None:
        super().__init__(
            api_key="never sent",
            base_url=endpoint.url,
            max_retries=0,
            timeout=_TIMEOUT,
            http_client=_http_client(endpoint),
        )

    @property
    def default_headers(self) -> dict[str, str | openai.Omit]:
        """None, because the package fills its own from the OPENAI_ variables."""
        return {}

    def exchange(self, url: str, body: list[bytes], seconds: float) -> httpx2.Response:
        """The whole response, whatever its status.

        Raises `ResponseTooLargeError`, or the `httpx2.RequestError` that says why none came.
        """
        headers: dict[str, str | openai.Omit] = {
            "Content-Length": str(sum(map(len, body))),
            "Authorization": openai.omit,
            "X-Stainless-Retry-Count": openai.omit,
        }
        try:
            with unlogged(), time_limit(seconds):
                # Not `chat.completions.create`, which takes several times the CPU for a picture.
                return self.post(
                    url, cast_to=httpx2.Response, content=body, options={"headers": headers}
                )
        except openai.APIStatusError as error:
            return error.response
        except openai.APIConnectionError as error:
            cause = error.__cause__ or error
        raise cause

    def events(self, response: httpx2.Response) -> Iterator[object]:
        """The JSON of each event of a stream. What went wrong comes last, as {"error": ...}."""
        try:
            yield from _Events(cast_to=object, response=response, client=self)
        except openai.APIError as error:
            yield {"error": error.body}
        except json.JSONDecodeError as error:
            yield {"error": f"an event of the stream is not JSON: {error.doc}"}
        except (ValueError, RecursionError):
            yield {"error": "an event of the stream is not JSON"}
        else:
            # The package ends alike whether a stream was closed or broke off.
            if response.content.rstrip().endswith(b"[DONE]"):
                yield END_OF_STREAM


class _Events(openai.Stream[object]):
    def _iter_events(self) -> Iterator[Any]:
        # Gateways keep a stream alive with empty events, which the package would read as JSON.
        return (event for event in super()._iter_events() if event.data)


def is_stream(response: httpx2.Response) -> bool:
    content_type: str = response.headers.get("content-type", "")
    return response.is_success and content_type.lower().startswith("text/event-stream")


def is_untrusted_certificate(error: BaseException | None) -> bool:
    while error and not isinstance(error, ssl.SSLCertVerificationError):
        error = error.__cause__ or error.__context__
    return error is not None


def _http_client(endpoint: Endpoint) -> httpx2.Client:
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
            event_hooks={
                "request": [partial(check_destination, endpoint)],
                "response": [_read_up_to_the_cap],
            },
            limits=httpx2.Limits(max_connections=None),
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


def _read_up_to_the_cap(response: httpx2.Response) -> None:
    """Reads each body before the libraries do, since they read one of any size."""
    limit, body = _MAX_STREAM_BYTES if is_stream(response) else MAX_RESPONSE_BYTES, bytearray()
    for chunk in response.iter_bytes():
        body += chunk
        if len(body) > limit:
            raise ResponseTooLargeError(f"the response is over {limit >> 20} MB")
    # This is where `read` keeps a body. The package cannot read a stream with a broken character.
    response._content = body.decode("utf-8-sig", "replace").encode()
