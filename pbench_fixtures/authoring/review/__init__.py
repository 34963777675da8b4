"""The review page's server. It listens on loopback, and answers only the page that it served."""

from __future__ import annotations

import os
import secrets
import zlib
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from importlib import resources
from typing import Any
from urllib.parse import parse_qsl, urlsplit

import msgspec

from pbench_fixtures.authoring.draft import Draft
from pbench_fixtures.authoring.review.decisions import Answer, Conflict, Decision, Reviewer
from pbench_fixtures.core.errors import PbenchError

_HOSTS = ("127.0.0.1", "localhost")
_PORTS = range(20_000, 30_000)
_MOST_BYTES = 4 * 2**20
_JSON = "application/json"
_SCRIPTS = ("review", "dom", "edits", "entry", "offers", "presses", "rubrics", "zoom")
_ASSETS = {
    "": (__name__, "review.html", "text/html"),
    "review.css": (__name__, "review.css", "text/css"),
    **{f"{name}.js": (__name__, f"{name}.js", "text/javascript") for name in _SCRIPTS},
    "report.css": ("pbench_fixtures.reports.html", "report.css", "text/css"),
}
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; img-src 'self' data:; style-src 'self'; script-src 'self'; "
        "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class ReviewServer(ThreadingHTTPServer):
    request_queue_size = 64
    allow_reuse_address = os.name != "nt"  # There it would take a port that is in use.

    def __init__(self, draft: Draft) -> None:
        self.reviewer = Reviewer(draft)
        # Any page in the browser, and any user of the machine, can reach a loopback port.
        self.token = secrets.token_urlsafe(16)
        # A browser keeps unsaved edits by port, so each draft asks for the same one every time.
        usual = _PORTS[zlib.crc32(bytes(draft.path.resolve())) % len(_PORTS)]
        try:
            super().__init__((_HOSTS[0], usual), _Handler)
        except OSError:
            super().__init__((_HOSTS[0], 0), _Handler)
        self.url = f"http://{_HOSTS[0]}:{self.server_port}/{self.token}/"


class _Handler(BaseHTTPRequestHandler):
    server: ReviewServer

    def do_GET(self) -> None:
        try:
            self._route()
        except ConnectionError:
            pass  # The page moved on before a picture arrived.
        except Conflict as error:
            self._refuse(HTTPStatus.CONFLICT, str(error))
        except (PbenchError, OSError, ValueError) as error:
            self._refuse(HTTPStatus.UNPROCESSABLE_ENTITY, str(error))

    do_POST = do_GET

    def _route(self) -> None:
        url, reviewer = urlsplit(self.path), self.server.reviewer
        token, slash, name = url.path[1:].partition("/")
        if not (slash and self._is_trusted(token)):
            return self._refuse(HTTPStatus.FORBIDDEN, "Open the address that pbench printed.")
        query = dict(parse_qsl(url.query))
        match self.command, name:
            case "GET", name if name in _ASSETS:
                package, file, kind = _ASSETS[name]
                self._send((resources.files(package) / file).read_bytes(), f"{kind}; charset=utf-8")
            case "GET", "entries":
                self._send(msgspec.json.encode(reviewer.listing(query.get("known", ""))), _JSON)
            case "GET", "image" | "thumbnail" | "full":
                data, kind = reviewer.picture(query.get("id", ""), size=name)
                # The page puts the content's digest in the address.
                self._send(data, kind, cache="private, max-age=86400")
            case "POST", "decision":
                decision = msgspec.json.decode(self._body(), type=Decision)
                self._send(msgspec.json.encode(reviewer.decide(decision)), _JSON)
            case "POST", "offers":
                reviewer.answer(msgspec.json.decode(self._body(), type=Answer))
                self._send(b"null", _JSON)
            case _:
                self._refuse(HTTPStatus.NOT_FOUND, "There is nothing at this address.")
        return None

    def _body(self) -> bytes:
        size = int(self.headers.get("Content-Length", 0))
        if not 0 <= size <= _MOST_BYTES:
            raise ValueError(f"The entry is over {_MOST_BYTES >> 20} MB. Shorten it.")
        return self.rfile.read(size)

    def _is_trusted(self, token: str) -> bool:
        host = self.headers.get("Host", "")
        return (
            secrets.compare_digest(token.encode(), self.server.token.encode())
            # Another site can point its own name at loopback. The port differs through a tunnel.
            and host.partition(":")[0] in _HOSTS
            and (self.command == "GET" or self.headers.get("Origin") == f"http://{host}")
        )

    def _refuse(self, status: HTTPStatus, message: str) -> None:
        self._send(message.encode(errors="replace"), "text/plain; charset=utf-8", status)

    def _send(
        self, body: bytes, kind: str, status: HTTPStatus = HTTPStatus.OK, cache: str = "no-store"
    ) -> None:
        self.send_response(status)
        own = {"Content-Type": kind, "Content-Length": str(len(body)), "Cache-Control": cache}
        for name, value in (_HEADERS | own).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: Any) -> None:
        """Every address holds the token."""
