"""One time limit for a whole HTTP exchange.

The client's own timeouts are for each read and write, so a peer that trickles never meets them.
Here each read and write gets only the time that is left.
"""

from __future__ import annotations

import math
import ssl
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from typing import Any

import httpcore2
import httpx2

_deadline: ContextVar[float] = ContextVar("deadline")


@contextmanager
def time_limit(seconds: float) -> Iterator[None]:
    """Makes this thread's exchanges raise one of the client's timeouts after `seconds`."""
    token = _deadline.set(time.monotonic() + seconds)
    try:
        yield
    finally:
        _deadline.reset(token)


def obey_time_limits(client: httpx2.Client) -> None:
    """Makes the client's connections obey `time_limit`. Each exchange must then be inside one."""
    # httpx2 has no argument for this, and a transport of our own would lose its choice of proxy.
    for transport in (client._transport, *client._mounts.values()):
        if isinstance(transport, httpx2.HTTPTransport):
            transport._pool._network_backend = _Network()


def _seconds_left(timeout: float | None, error: type[httpcore2.TimeoutException]) -> float:
    left = _deadline.get() - time.monotonic()
    if left <= 0:
        raise error("timed out")
    return min(left, timeout or math.inf)


class _Network(httpcore2.SyncBackend):
    def connect_tcp(
        self,
        host: str,
        port: int,
        timeout: float | None = None,
        local_address: str | None = None,
        socket_options: Iterable[Any] | None = None,
    ) -> httpcore2.NetworkStream:
        timeout = _seconds_left(timeout, httpcore2.ConnectTimeout)
        connect = partial(super().connect_tcp, host, port, timeout, local_address, socket_options)
        return _Stream(_in_time(connect))


def _in_time(connect: Callable[[], httpcore2.NetworkStream]) -> httpcore2.NetworkStream:
    """Connects on another thread, because looking up a host's name has no timeout."""
    outcome: Future[httpcore2.NetworkStream] = Future()

    def work() -> None:
        try:
            outcome.set_result(connect())
        except Exception as error:
            outcome.set_exception(error)

    seconds = _seconds_left(None, httpcore2.ConnectTimeout)
    threading.Thread(target=work, name="pbench-connect", daemon=True).start()
    try:
        return outcome.result(seconds)
    except BaseException as error:
        outcome.add_done_callback(_close_unused)
        if isinstance(error, TimeoutError):
            raise httpcore2.ConnectTimeout("timed out") from None
        raise


def _close_unused(outcome: Future[httpcore2.NetworkStream]) -> None:
    if not outcome.exception():
        outcome.result().close()


class _Stream(httpcore2.NetworkStream):
    def __init__(self, stream: httpcore2.NetworkStream, tls_layers: int = 0) -> None:
        self._stream, self._tls_layers = stream, tls_layers

    def read(self, max_bytes: int, timeout: float | None = None) -> bytes:
        return self._stream.read(max_bytes, _seconds_left(timeout, httpcore2.ReadTimeout))

    def write(self, buffer: bytes, timeout: float | None = None) -> None:
        if self._tls_layers > 1:  # Through an HTTPS proxy, the socket has only the outer layer.
            self._stream.write(buffer, _seconds_left(timeout, httpcore2.WriteTimeout))
            return
        # The stream's own `write` starts the timeout anew whenever the peer takes some bytes.
        socket, rest = self._stream.get_extra_info("socket"), memoryview(buffer)
        try:
            while rest:
                socket.settimeout(_seconds_left(timeout, httpcore2.WriteTimeout))
                rest = rest[socket.send(rest) :]
        except TimeoutError as error:
            raise httpcore2.WriteTimeout(error) from error
        except OSError as error:
            raise httpcore2.WriteError(error) from error

    def start_tls(
        self,
        ssl_context: ssl.SSLContext,
        server_hostname: str | None = None,
        timeout: float | None = None,
    ) -> httpcore2.NetworkStream:
        try:
            timeout = _seconds_left(timeout, httpcore2.ConnectTimeout)
            stream = self._stream.start_tls(ssl_context, server_hostname, timeout)
        except BaseException:
            self.close()  # No connection owns the socket yet.
            raise
        return _Stream(stream, self._tls_layers + 1)

    def close(self) -> None:
        self._stream.close()

    def get_extra_info(self, info: str) -> Any:
        return self._stream.get_extra_info(info)
