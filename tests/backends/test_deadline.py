"""--pb-timeout bounds the whole of an attempt, whichever part of it is slow."""

import socket
import threading
import time
from contextlib import suppress
from dataclasses import replace
from itertools import chain, repeat

import pytest

from pbench_fixtures.backends.api import ApiBackend
from pbench_fixtures.core.errors import OutageError
from pbench_fixtures.core.requests import Picture
from pbench_fixtures.core.settings import Endpoint
from tests.backends.calls import ASK
from tests.support.endpoint import Raw

TIMEOUT = 0.15
PATIENCE = 5
OK = b"HTTP/1.1 200 OK\r\n"


class SlowServer:
    """Takes a step every 10 ms on one connection, until the client hangs up or patience ends."""

    def __init__(self, step):
        self.was_left = False
        self._listener = socket.create_server(("127.0.0.1", 0))
        self._listener.settimeout(PATIENCE)
        self.address = f"127.0.0.1:{self._listener.getsockname()[1]}"
        self._thread = threading.Thread(target=self._serve, args=(step,), daemon=True)
        self._thread.start()

    def _serve(self, step):
        with self._listener, self._listener.accept()[0] as connection:
            with suppress(OSError):
                for _ in range(PATIENCE * 100):
                    step(connection)
                    time.sleep(0.01)
                return
            self.was_left = True

    def join(self):
        self._thread.join()


def sends(start, again):
    pieces = chain([start], repeat(again))
    return lambda connection: connection.sendall(next(pieces))


def times_out(url, request=ASK):
    backend = ApiBackend(Endpoint("m", url, timeout=TIMEOUT, retries=0))
    with pytest.raises(OutageError, match="--pb-timeout"):
        backend.generate(request)
    return backend  # Still open, so that it is the timeout that closed the connection.


@pytest.mark.parametrize(
    ("scheme", "start", "again"),
    [
        pytest.param("https", b"\x16\x03\x03\x3f\x00", b"\x02", id="handshake"),
        pytest.param("http", b"HTTP/1.1 200 ", b"O", id="status line"),
        pytest.param("http", OK + b"X-Slow: ", b"a", id="one header"),
        pytest.param("http", OK, b"X-Slow: a\r\n", id="many headers"),
        pytest.param("http", b"", b"HTTP/1.1 102 Processing\r\n\r\n", id="1xx"),
        pytest.param("http", OK + b"Content-Length: 9999\r\n\r\n", b" ", id="body"),
        pytest.param("http", OK + b"Transfer-Encoding: chunked\r\n\r\n1;", b"a", id="chunk's size"),
        pytest.param("http", b"HTTP/1.1 307 Go\r\nLocation: /\r\n\r\n", b" ", id="redirect's body"),
    ],
)
def test_a_trickle_is_cut_off(scheme, start, again):
    server = SlowServer(sends(start, again))
    backend = times_out(f"{scheme}://{server.address}/v1")
    server.join()
    backend.close()
    assert server.was_left


@pytest.mark.parametrize("scheme", ["http", "https"])
def test_so_is_a_proxy_that_trickles(monkeypatch, scheme):
    proxy = SlowServer(sends(OK + b"X-Slow: ", b"a"))
    monkeypatch.setenv(f"{scheme}_proxy", f"http://{proxy.address}")
    monkeypatch.setenv("no_proxy", "")
    times_out(f"{scheme}://{proxy.address}/v1")
    proxy.join()
    assert proxy.was_left


def test_so_is_a_slow_upload():
    def read(connection):
        if not connection.recv(2**18):
            raise ConnectionError

    server = SlowServer(read)
    picture = Picture(bytes(24 * 2**20), "image/png", 1, 1)
    times_out(f"http://{server.address}/v1", replace(ASK, parts=(picture,)))
    server.join()
    assert server.was_left


def test_redirects_share_the_time(connect):
    again = Raw(307, "", {"Location": "/v1/chat/completions"})
    backend, server = connect(lambda call: time.sleep(0.05) or again, timeout=TIMEOUT, retries=0)
    with pytest.raises(OutageError, match="--pb-timeout"):
        backend.generate(ASK)
    assert len(server.calls) <= 3


def test_a_connection_that_comes_too_late_is_closed(monkeypatch):
    look_up, is_late = socket.getaddrinfo, threading.Event()
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.settimeout(PATIENCE)
        monkeypatch.setattr(
            socket, "getaddrinfo", lambda *a: is_late.wait(PATIENCE) and look_up(*a)
        )
        times_out(f"http://127.0.0.1:{listener.getsockname()[1]}/v1")
        is_late.set()
        with listener.accept()[0] as connection:
            connection.settimeout(PATIENCE)
            assert connection.recv(1) == b""


def test_each_attempt_has_its_own_time(connect, waits):
    over = threading.Event()
    backend, server = connect(lambda call: "Hi", timeout=0.5)
    backend.generate(ASK)  # The slow attempt then reuses a connection.
    server.respond = lambda call: (len(server.calls) > 2 or over.wait(PATIENCE)) and "Hi"
    assert (backend.generate(ASK).text, len(server.calls)) == ("Hi", 3)
    over.set()
