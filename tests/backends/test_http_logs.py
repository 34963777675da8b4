"""The HTTP client logs nothing of pbench's calls, and all of the user's own."""

import logging

import httpx2
import pytest

from pbench_fixtures.backends.api import ApiBackend
from pbench_fixtures.core.errors import OutageError
from pbench_fixtures.core.settings import Endpoint
from tests.backends.calls import ASK
from tests.support.endpoint import DROP, Raw, completion


def loggers():
    known = logging.root.manager.loggerDict
    found = [logging.getLogger(name) for name in list(known) if name.startswith("http")]
    return {each.name: (each.level, each.filters[:], each.propagate) for each in found}


def test_no_credential_is_logged_at_any_level(serve, caplog):
    caplog.set_level(1)
    echo = {"Set-Cookie": "session=private-4", "X-Echo": "private-3"}
    responses = [
        Raw(307, "", {"Location": "/v2?signed=private-5"}),
        Raw(200, completion("Hi").body, echo),
        Raw(200, "", {"Not a header": "private-3"}),
        DROP,
    ]
    url = serve(lambda call: responses.pop(0)).url.replace("//", "//me:private-1@")
    endpoint = Endpoint("m", f"{url}?key=private-2", headers={"X-Key": "private-3"}, retries=0)
    backend = ApiBackend(endpoint)

    assert backend.generate(ASK).text == "Hi"
    for _ in range(2):
        with pytest.raises(OutageError):
            backend.generate(ASK)

    assert caplog.text == ""


def test_the_users_own_calls_are_logged_during_and_after_pbenchs(connect, serve, caplog):
    caplog.set_level(logging.DEBUG)
    theirs = serve(lambda call: "Hi").url

    def call_theirs(when):
        httpx2.post(f"{theirs}?when={when}", json={})
        return "Hi"

    backend, _ = connect(lambda call: call_theirs("during"))
    call_theirs("before")
    before = loggers()
    backend.generate(ASK)
    call_theirs("after")

    assert loggers() == before
    assert all(f"?when={when}" in caplog.text for when in ("before", "during", "after"))
    assert caplog.text.count("receive_response_headers.complete") == 3
