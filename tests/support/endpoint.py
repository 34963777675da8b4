"""A scripted OpenAI-compatible server on loopback."""

import base64
import io
import json
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from PIL import Image

DROP = object()
"""Respond with this to close the connection without an answer."""


@dataclass
class Raw:
    """A response other than an ordinary completion. A body that is not text is sent as JSON."""

    status: int
    body: object = ""
    headers: dict = field(default_factory=dict)


def completion(content, finish="stop", **message):
    choice = {
        "index": 0,
        "finish_reason": finish,
        "message": {"role": "assistant", "content": content, **message},
    }
    return Raw(200, {"choices": [choice], "usage": {"prompt_tokens": 100, "completion_tokens": 5}})


@dataclass
class Call:
    body: dict
    headers: dict
    """With names in lower case."""
    path: str = ""

    @property
    def parts(self):
        content = self.body["messages"][-1]["content"]
        return [{"type": "text", "text": content}] if isinstance(content, str) else content

    @property
    def text(self):
        return "\n".join(part["text"] for part in self.parts if part["type"] == "text")

    @property
    def files(self):
        urls = [part["image_url"]["url"] for part in self.parts if part["type"] == "image_url"]
        return [base64.b64decode(url.partition(",")[2]) for url in urls]

    @property
    def images(self):
        return [Image.open(io.BytesIO(data)) for data in self.files]


class Endpoint:
    """`respond(call)` returns the reply's text, a `Raw` or `DROP`. It can be swapped any time."""

    def __init__(self, respond):
        self.respond = respond
        self.calls = []
        self.most_in_flight = 0
        self._in_flight = 0
        self._lock = threading.Lock()
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.endpoint = self
        self.url = f"http://127.0.0.1:{self._server.server_port}/v1"
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()

    def answer(self, call):
        with self._lock:
            self.calls.append(call)
            self._in_flight += 1
            self.most_in_flight = max(self.most_in_flight, self._in_flight)
        try:
            return self.respond(call)
        finally:
            with self._lock:
                self._in_flight -= 1

    def close(self):
        self._server.shutdown()
        self._server.server_close()


class _Server(ThreadingHTTPServer):
    request_queue_size = 256

    def handle_error(self, request, client_address):
        """Tests kill their clients on purpose."""


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self._respond(body)

    def do_GET(self):
        self._respond({})

    def _respond(self, body):
        headers = {name.lower(): value for name, value in self.headers.items()}
        response = self.server.endpoint.answer(Call(body, headers, self.path))
        if response is DROP:
            self.close_connection = True
            return
        if isinstance(response, str):
            response = completion(response)
        is_text = isinstance(response.body, str)
        data = response.body
        if not isinstance(data, bytes):
            data = (data if is_text else json.dumps(data)).encode()
        self.send_response(response.status)
        kind = "text/html" if is_text else "application/json"
        usual = {"Content-Type": kind, "Content-Length": str(len(data))}
        for name, value in (usual | response.headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *args):
        pass
