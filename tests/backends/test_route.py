"""Requests go only where the user sent them."""

import os

import pytest

from pbench_fixtures.config.endpoints import endpoint_from
from pbench_fixtures.core.errors import FatalError, OutageError, UsageError
from pbench_fixtures.core.settings import OPENAI_URL
from tests.backends.calls import ASK
from tests.support.endpoint import Raw


@pytest.fixture(autouse=True)
def _no_proxy(monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)


@pytest.mark.parametrize("variables", ["PB_API", "PB_JUDGE"])
def test_an_empty_url_is_not_openai(monkeypatch, variables):
    monkeypatch.setenv(f"{variables}_KEY", "sk-private")
    assert endpoint_from(variables, "m").url == OPENAI_URL
    monkeypatch.setenv(f"{variables}_BASE", "")
    with pytest.raises(UsageError, match=f"{variables}_BASE is empty"):
        endpoint_from(variables, "m")


@pytest.mark.parametrize(
    "options",
    [
        {"headers": {"api-key": "private"}},
        {"headers": {"X-Gateway": "private"}},
        {"extra_body": {"fallbacks": [{"api_key": "private"}]}},
        {"key": "private"},
    ],
)
def test_credentials_do_not_follow_a_redirect_to_another_server(connect, serve, options):
    other = serve(lambda call: "Hi")
    backend, _ = connect(Raw(307, "", {"Location": other.url}), **options)
    with pytest.raises(FatalError, match=f"redirects to {other.url}"):
        backend.generate(ASK)
    assert other.calls == []


def test_other_redirects_are_followed(connect, serve):
    other = serve(lambda call: "Hi")
    assert connect(Raw(307, "", {"Location": other.url}))[0].generate(ASK).text == "Hi"

    responses = iter([Raw(307, "", {"Location": "/v2/chat/completions"}), "Hi"])
    backend, server = connect(lambda call: next(responses), headers={"api-key": "private"})
    assert backend.generate(ASK).text == "Hi"
    assert server.calls[1].headers["api-key"] == "private"


def test_a_proxy_that_takes_a_local_call_is_named(connect, serve, monkeypatch):
    proxy = serve(lambda call: Raw(503, "Cannot connect"))
    address = proxy.url.removesuffix("/v1")
    monkeypatch.setenv("HTTP_PROXY", address.replace("//", "//me:proxy-password@"))
    with pytest.raises(OutageError, match=f"proxy {address}, .* add 127.0.0.1 to NO_PROXY"):
        connect("Hi", retries=0)[0].generate(ASK)

    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    with pytest.raises(OutageError, match=r"busy\. See the server's log\.$"):
        connect(Raw(503, "busy"), retries=0)[0].generate(ASK)


def test_a_proxy_that_cannot_be_used_is_one_clear_error(connect, monkeypatch):
    monkeypatch.setenv("ALL_PROXY", "gopher://127.0.0.1")
    with pytest.raises(FatalError, match="ALL_PROXY"):
        connect("Hi")
