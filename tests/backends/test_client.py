"""The `openai` package sends what pbench says, and nothing that it finds by itself."""

import base64
import gc
import gzip
import ssl
import subprocess
import tracemalloc
from dataclasses import replace

import pytest

from pbench_fixtures.backends import client, wire
from pbench_fixtures.backends.api import ApiBackend
from pbench_fixtures.core.errors import FatalError, ItemError
from pbench_fixtures.core.requests import Picture
from pbench_fixtures.core.settings import Endpoint
from tests.backends.calls import ASK, error
from tests.support import endpoint
from tests.support.endpoint import Raw

USUAL = {"host", "accept", "accept-encoding", "connection", "user-agent"}


@pytest.mark.parametrize(
    ("options", "authorization"),
    [
        ({}, None),
        ({"key": "mine"}, "Bearer mine"),
        ({"key": "mine", "headers": {"authorization": "Token t"}}, "Token t"),
    ],
)
def test_no_variable_of_openais_has_an_effect(connect, serve, monkeypatch, options, authorization):
    other = serve(lambda call: "Hi")
    for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID", "WEBHOOK_SECRET"):
        monkeypatch.setenv(f"OPENAI_{name}", "theirs")
    monkeypatch.setenv("OPENAI_BASE_URL", other.url)
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "Authorization: theirs\nAccept: theirs\nX: theirs")
    backend, server = connect("Hi", **options)

    backend.generate(ASK)

    (call,) = server.calls
    assert call.headers.pop("authorization", None) == authorization
    assert call.headers.keys() == USUAL | {"content-type", "content-length"}
    assert ("theirs" in str(call.headers), other.calls) == (False, [])


@pytest.mark.parametrize(
    ("api", "path"), [("chat", "chat/completions"), ("responses", "responses")]
)
def test_a_url_keeps_its_user_and_its_query(serve, api, path):
    server = serve(lambda call: error(400))
    url = server.url.replace("//", "//me:p%40ss@") + "/?v=a%2Fb&v=2&flag"
    with pytest.raises(ItemError):
        ApiBackend(Endpoint("m", url, api=api)).generate(ASK)
    (call,) = server.calls
    assert call.path == f"/v1/{path}?v=a%2Fb&v=2&flag"
    assert call.headers["authorization"] == f"Basic {base64.b64encode(b'me:p@ss').decode()}"


@pytest.mark.parametrize("status", [200, 307, 429, 500])
def test_every_body_is_capped_as_it_unpacks(connect, monkeypatch, status):
    monkeypatch.setattr(client, "MAX_RESPONSE_BYTES", 2**20)
    headers = {"Content-Encoding": "gzip", "Location": "/v2"}
    backend, server = connect(Raw(status, gzip.compress(bytes(2**21)), headers))
    with pytest.raises(ItemError, match="over 1 MB"):
        backend.generate(ASK)
    assert len(server.calls) == 1


def test_a_body_is_freed_without_the_garbage_collector(connect):
    backend, _ = connect("Hi")
    request = replace(ASK, parts=(Picture(bytes(2**20), "image/png", 1, 1),))
    gc.disable()
    tracemalloc.start()
    try:
        backend.generate(request)
        held = tracemalloc.take_snapshot().filter_traces([tracemalloc.Filter(True, wire.__file__)])
    finally:
        tracemalloc.stop()
        gc.enable()
    assert sum(trace.size for trace in held.traces) < 2**16


def test_a_private_authority_ends_the_run_until_it_is_trusted(serve, tmp_path, monkeypatch, waits):
    certificate, key = tmp_path / "certificate.pem", tmp_path / "key.pem"
    command = "openssl req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256 -subj /CN=test"
    names = ["-addext", "subjectAltName=IP:127.0.0.1", "-out", certificate, "-keyout", key]
    subprocess.run([*command.split(), *names], check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)

    def accept(server):
        connection, address = server.socket.accept()
        return context.wrap_socket(connection, server_side=True), address

    monkeypatch.setattr(endpoint._Server, "get_request", accept)
    secure = Endpoint("m", serve(lambda call: "Hi").url.replace("http:", "https:"))

    with pytest.raises(FatalError, match="set SSL_CERT_FILE"):
        ApiBackend(secure).generate(ASK)
    assert waits == []
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    assert ApiBackend(secure).generate(ASK).text == "Hi"


def test_only_the_process_that_sends_imports_the_package(project):
    project.write_suite({"ocr": 1}, pictures=False)
    project.serve()
    project.pytester.makeconftest(
        """
        import sys

        def pytest_configure():
            # The process that this one was forked from has imported them.
            del sys.modules["openai"]
            for name in ("api", "client"):
                del sys.modules[f"pbench_fixtures.backends.{name}"]

        def pytest_unconfigure(config):
            role = "worker" if hasattr(config, "workerinput") else "controller"
            with open("imported", "a") as file:
                print(role, "openai" in sys.modules, file=file)
        """
    )

    asked = project.run("--pb-gate=off", "-n1", "--pb-concurrency=16")
    replies = f"--pb-predictions={asked.folder}/results.jsonl"
    replayed = project.run("--pb-gate=off", "--backend=replay", replies)

    assert (asked.code, replayed.code, replayed.rows["q0"]["score"]) == (0, 0, 1)
    imported = (project.path / "imported").read_text().splitlines()
    assert sorted(imported) == ["controller False", "controller False", "worker False"]
