import base64
import time
from dataclasses import replace

import pytest

from pbench_fixtures.backends.client import MAX_RESPONSE_BYTES
from pbench_fixtures.core.errors import FatalError, ItemError, OutageError
from pbench_fixtures.core.requests import Picture, Sound
from tests.backends.calls import ASK, SOON, error
from tests.support.endpoint import DROP, Raw, completion


def test_what_is_sent(connect, monkeypatch):
    for name in ("API_KEY", "ORG_ID", "PROJECT_ID"):
        monkeypatch.setenv(f"OPENAI_{name}", "meant-for-openai")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "Authorization: Bearer meant-for-openai")
    backend, server = connect("Hi", key="mine")
    parts = ("a", Picture(b"png", "image/png", 1, 1), "b", Sound(b"wav"))

    reply = backend.generate(replace(ASK, parts=parts))

    assert (reply.text, reply.input_tokens, reply.output_tokens) == ("Hi", 100, 5)
    (call,) = server.calls
    assert call.body.keys() == {"model", "messages", "max_tokens", "temperature"}
    assert [part["type"] for part in call.parts] == ["text", "image_url", "text", "input_audio"]
    assert call.files == [b"png"]
    assert base64.b64decode(call.parts[3]["input_audio"]["data"]) == b"wav"
    assert call.headers["content-type"] == "application/json"
    assert call.headers["authorization"] == "Bearer mine"
    assert "meant-for-openai" not in str(call.headers)


@pytest.mark.parametrize(
    ("response", "text", "finish"),
    [
        (completion(None, "length", reasoning="It is 3"), "", "truncated"),
        (completion("4", reasoning_content="It is 3"), "4", "stop"),
        (completion(""), "", "stop"),
        (completion(None, refusal="Sorry"), "Sorry", "refused"),
        (completion("So", "content_filter"), "So", "refused"),
        (completion([{"type": "thinking"}, {"type": "text", "text": "3"}]), "3", "stop"),
        (completion("cut \ud83d"), "cut ?", "stop"),
    ],
)
def test_replies_that_are_the_models_own(connect, response, text, finish):
    backend, server = connect(response)
    reply = backend.generate(ASK)
    assert (reply.text, reply.finish, len(server.calls)) == (text, finish, 1)


@pytest.mark.parametrize(
    ("response", "kind", "calls", "said"),
    [
        (error(200, "provider died"), OutageError, 2, "provider died"),
        (replace(completion("half", "error"), headers=SOON), OutageError, 2, "finish reason"),
        (Raw(200, {"choices": []}, SOON), OutageError, 2, "no choices"),
        (Raw(200, {"choices": [{"message": {}}]}, SOON), OutageError, 2, "neither content"),
        (Raw(200, "<html>Log in</html>", SOON), OutageError, 2, "Log in"),
        (Raw(200, "[" * 100_000, SOON), OutageError, 2, "[[["),
        (Raw(503, [{"error": {"message": "busy"}}], SOON), OutageError, 2, "503: busy"),
        (Raw(500, {"error": "no projector"}, SOON), OutageError, 2, "no projector"),
        (DROP, OutageError, 2, "PB_API_BASE"),
        (error(429), OutageError, 2, "--pb-rpm"),
        (error(429, type="insufficient_quota"), FatalError, 1, "billing"),
        (error(429, code="insufficient_quota"), FatalError, 1, "billing"),
        (error(200, code=402), FatalError, 1, "billing"),
        (error(401), FatalError, 1, "PB_API_KEY"),
        (Raw(403, "Forbidden"), FatalError, 1, "PB_API_KEY"),
        (error(404), FatalError, 1, 'model name "m"'),
        (error(400, "m is not a valid model ID"), FatalError, 1, 'model name "m"'),
        (Raw(413, "<h1>Too large</h1>"), ItemError, 1, "--pb-max-image-side"),
        (error(400, "bad image \x1b[2J"), ItemError, 1, "bad image \\x1b[2J"),
        (Raw(200, "x" * (MAX_RESPONSE_BYTES + 1)), ItemError, 1, "over 16 MB"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_failures(connect, response, kind, calls, said):
    backend, server = connect(response)
    with pytest.raises(kind) as raised:
        backend.generate(ASK)
    assert (raised.type, len(server.calls)) == (kind, calls)
    assert said in str(raised.value)


def test_retry_after_is_waited_for(connect):
    times = []

    def respond(call):
        times.append(time.monotonic())
        return "Hi" if times[1:] else Raw(429, {}, {"Retry-After": "1"})

    assert connect(respond)[0].generate(ASK).text == "Hi"
    assert times[1] - times[0] >= 1


def test_a_server_that_asks_for_a_long_rest_is_not_waited_for(connect):
    backend, server = connect(Raw(429, {}, {"Retry-After": "Fri, 01 Jan 2100 00:00:00 GMT"}))
    with pytest.raises(OutageError, match="waits at most 300"):
        backend.generate(ASK)
    assert len(server.calls) == 1


def test_a_silent_server_times_out(connect):
    backend, _ = connect(lambda call: time.sleep(1) or "late", timeout=0.1, retries=0)
    with pytest.raises(OutageError, match="--pb-timeout"):
        backend.generate(ASK)


def test_it_adapts_once_to_a_reasoning_model(connect):
    def respond(call):
        if "max_tokens" in call.body:
            return error(400, "Unsupported parameter.", param="max_tokens")
        return (
            error(400, "'temperature' does not support 0") if "temperature" in call.body else "Hi"
        )

    backend, server = connect(respond)

    assert len(backend.generate(ASK).adapted) == len(backend.generate(ASK).adapted) == 2
    assert len(server.calls) == 4
    assert server.calls[-1].body["max_completion_tokens"] == 7


def test_an_adaptation_that_did_not_help_is_not_kept(connect):
    backend, server = connect(error(400, "max_tokens is not supported for this picture"))
    with pytest.raises(ItemError, match="not supported"):
        backend.generate(ASK)
    server.respond = lambda call: "Hi"

    assert backend.generate(ASK).adapted == ()
    assert server.calls[-1].body["max_tokens"] == 7
