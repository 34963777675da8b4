"""Asking an endpoint for log-probabilities, and reading what it gives."""

import math
from dataclasses import replace

import pytest

from pbench_fixtures.core.errors import FatalError, ItemError, OutageError
from pbench_fixtures.core.logprobs import MOST_LISTED, Token, opening
from pbench_fixtures.core.requests import Picture
from tests.backends import calls
from tests.backends.calls import cases, delta, error, stream
from tests.backends.test_responses import HI, conversation, last, response, said, text_delta
from tests.support.conversations import CLICK
from tests.support.endpoint import completion

ASK = replace(calls.ASK, top_logprobs=5)
WITH_TOOLS = replace(ASK, extra_body={"tools": [CLICK]})
WITH_PICTURE = replace(ASK, parts=(Picture(b"x", "image/png", 1, 1), "Hello"))
INCLUDED = "message.output_text.logprobs"
WITHOUT = ("asked without log-probabilities",)
KEPT = (Token("A", {"A": -0.25, "The": -2.0}), Token(" dog", {" dog": -0.5, " cat": -1.5}))


def position(token, top):
    listed = [{"token": text, "logprob": value, "bytes": None} for text, value in top.items()]
    return {"token": token, "logprob": top.get(token), "bytes": None, "top_logprobs": listed}


def older(*tokens):
    return {
        "tokens": [token.text for token in tokens],
        "token_logprobs": [token.top[token.text] for token in tokens],
        "top_logprobs": [token.top for token in tokens],
    }


POSITIONS = [position(*token) for token in KEPT]


def chat(logprobs):
    whole = completion("A dog")
    whole.body["choices"][0]["logprobs"] = logprobs
    return whole


def chat_stream(*logprobs):
    pieces = [delta(content=token.text) for token in KEPT]
    for piece, each in zip(pieces, logprobs, strict=True):
        piece["choices"][0]["logprobs"] = each
    return stream(delta(role="assistant"), *pieces, delta("stop"), "[DONE]")


def message(positions):
    item = said("A dog")
    item["content"][0]["logprobs"] = positions
    return item


DELTAS = [text_delta(each["token"]) | {"logprobs": [each]} for each in POSITIONS]
GIVEN = chat({"content": POSITIONS})


def asked(call):
    return {name: value for name, value in call.body.items() if "logprobs" in name}


@cases(
    "api, given",
    chat=("chat", GIVEN),
    streamed=("chat", chat_stream(*({"content": [each]} for each in POSITIONS))),
    older=("chat", chat(older(*KEPT))),
    older_beside_no_content=("chat", chat(older(*KEPT) | {"content": []})),
    older_streamed=("chat", chat_stream(*map(older, KEPT))),
    responses=("responses", response(message(POSITIONS))),
    in_deltas_and_at_the_end=("responses", stream(*DELTAS, last(response(message(POSITIONS))))),
    only_in_deltas=("responses", stream(*DELTAS, last(response(message([]))))),
    nothing_at_the_end=("responses", stream(*DELTAS, last(response()))),
)
def test_every_form_gives_the_same_tokens(connect, api, given):
    backend, server = connect(given, api=api)

    reply = backend.generate(ASK)

    assert (reply.text, reply.logprobs, reply.adapted) == ("A dog", KEPT, ())
    (call,) = server.calls
    if api == "chat":
        assert asked(call) == {"logprobs": True, "top_logprobs": 5}
    else:
        assert (asked(call), call.body["include"]) == ({"top_logprobs": 5}, [INCLUDED])


@cases(
    "given",
    null=None,
    empty={},
    no_content={"content": None, "refusal": POSITIONS},
    no_positions={"content": []},
    zeros={"content": [position("A", {"A": 0.0, "B": 0})]},
    zero_beside_the_floor={"content": [position("A", {"A": 0, "B": -9999.0})]},
    zero_beside_infinity={"content": [position("A", {"A": 0, "B": -math.inf})]},
    nulls={"content": [position("A", {"A": None, "B": None})]},
    nan={"content": [position("A", {"A": math.nan, "B": math.nan})]},
    plain_chances={"content": [position("A", {"A": 0.9, "B": 0.1})]},
    too_large_for_a_float={"content": [position("A", {"A": -(10**400)})]},
    a_number=-0.5,
    a_text="none",
    ids_alone={"content": [{"id": 7, "logprob": -0.5}]},
    a_null_token={"content": [{"token": None, "logprob": -0.5}]},
    a_null_position={"content": [None]},
    older_with_numbers={"tokens": 3, "token_logprobs": -0.5},
)
def test_what_is_no_measurement_is_not_kept_and_the_reply_counts(connect, given):
    for respond in (chat(given), chat_stream(given, given)):
        reply = connect(respond)[0].generate(ASK)
        assert (reply.text, reply.logprobs) == ("A dog", ())


@cases(
    "given, top",
    floor=(position("A", {"A": -0.1, "B": -9999, "C": -math.inf, "D": None}), {"A": -0.1}),
    one_nan=(position("A", {"B": math.nan, "A": -0.1}), {"A": -0.1}),
    certain=(position("A", {"A": 0.0, "B": -25.0}), {"A": 0.0}),
    rounded_above_zero=(position("A", {"A": 1e-7, "B": -25.0}), {"A": 0.0}),
    no_alternatives=({"token": "A", "logprob": -0.5, "top_logprobs": []}, {"A": -0.5}),
    more_than_asked=(
        position("A", {"G": -3.5, "F": -3.4, "E": -3.3, "D": -3.2, "C": -3.1, "B": -3, "A": -1}),
        {"A": -1, "B": -3, "C": -3.1, "D": -3.2, "E": -3.3},
    ),
    halves_of_characters=(position("A", {chr(0xD83D): -1.0, chr(0xD83E): -1.0}), {"?": -0.3069}),
)
def test_odd_values_beside_a_measurement(connect, given, top):
    assert connect(chat({"content": [given]}))[0].generate(ASK).logprobs == (Token("A", top),)


def test_positions_that_were_not_measured_keep_their_text(connect):
    """As llama.cpp gives them with speculative decoding."""
    drafted = {"token": " dog", "logprob": 0.0, "top_logprobs": []}
    backend, _ = connect(chat({"content": [POSITIONS[0], drafted]}))
    assert backend.generate(ASK).logprobs == (KEPT[0], Token(" dog", {}))


def test_a_long_reply_opens_with_a_fixed_number_of_listed_tokens(connect):
    backend, _ = connect(chat({"content": POSITIONS * 500}))
    assert opening(backend.generate(ASK).logprobs) == KEPT * (MOST_LISTED // 4)


def refusing(refusal, when=lambda call: True):
    return lambda call: refusal if asked(call) and when(call) else GIVEN


@cases(
    "refusal",
    named=error(400, "Logprobs is not enabled for this model"),
    named_beside_the_temperature=error(400, "log_probs need a temperature above 0"),
    unnamed=error(400, "Provider returned error"),
    invalid=error(422, "Extra inputs are not permitted"),
    barred=error(403, "You are not allowed to request logprobs from this model"),
    barred_unnamed=error(403, "Forbidden"),
    no_host=error(404, "No endpoints found that can handle the requested parameters"),
    built_without=error(500, "logprobs are not implemented"),
    in_a_stream=stream({"error": {"code": 400, "message": "no", "param": "top_logprobs"}}),
)
def test_a_server_that_rejects_them_is_asked_without_and_soon_only_so(connect, waits, refusal):
    backend, server = connect(refusing(refusal), retries=0)

    replies = [backend.generate(ASK) for _ in range(5)]

    assert {(each.text, each.logprobs, each.adapted) for each in replies} == {
        ("A dog", (), WITHOUT)
    }
    assert [bool(asked(call)) for call in server.calls] == [True, False] * 3 + [False] * 2


def test_the_responses_api_is_asked_without_too(connect):
    def respond(call):
        return error(400) if asked(call) or "include" in call.body else response(said("A dog"))

    assert connect(respond, api="responses")[0].generate(ASK).adapted == WITHOUT


@cases(
    "refused, when",
    tools=(WITH_TOOLS, lambda call: "tools" in call.body),
    pictures=(WITH_PICTURE, lambda call: call.files),
)
def test_refusals_of_one_kind_cost_the_other_kinds_nothing(connect, refused, when):
    backend, _ = connect(refusing(error(400), when))
    replies = [backend.generate(request) for request in [*[refused] * 5, ASK, refused, ASK]]
    assert [reply.logprobs for reply in replies] == [*[()] * 5, KEPT, (), KEPT]


def test_a_kind_that_has_had_them_is_always_asked(connect):
    backend, _ = connect(refusing(error(400), lambda call: call.text == "Odd"))
    requests = [ASK, *[replace(ASK, parts=("Odd",))] * 5, ASK]
    assert [backend.generate(each).logprobs for each in requests] == [KEPT, *[()] * 5, KEPT]


def test_a_500_is_retried_with_them_and_never_ends_the_asking(connect, waits):
    backend, server = connect(refusing(error(500, "Internal Server Error")))
    assert {backend.generate(ASK).adapted for _ in range(4)} == {WITHOUT}
    assert [bool(asked(call)) for call in server.calls] == [True, True, False] * 4

    server.respond = lambda call: GIVEN
    assert backend.generate(ASK).logprobs == KEPT


@cases(
    "failure, raised, calls_made",
    bad_picture=(error(400, "bad picture"), ItemError, 2),
    bad_key=(error(403, "bad key"), FatalError, 2),
    unknown_model=(error(404), FatalError, 2),
    broken=(error(500), OutageError, 3),
    busy=(error(503), OutageError, 2),
    limited=(error(429, "too many requests with logprobs"), OutageError, 2),
    too_long=(error(400, "exceeds the context length"), ItemError, 1),
)
def test_another_failure_stays_what_it_is(connect, waits, failure, raised, calls_made):
    backend, server = connect(failure)
    for _ in range(4):
        with pytest.raises(raised):
            backend.generate(ASK)
    assert len(server.calls) == 4 * calls_made

    server.respond = lambda call: GIVEN
    assert backend.generate(ASK).logprobs == KEPT


@pytest.mark.parametrize("request_", [ASK, conversation(HI, logprobs=False)], ids=["same", "other"])
def test_an_error_that_only_quotes_them_gets_its_own_remedy(connect, request_):
    def respond(call):
        complaint = error(400, f"max_tokens is not supported. Input: {call.body}")
        return complaint if "max_tokens" in call.body else GIVEN

    reply = connect(respond)[0].generate(request_)

    assert reply.adapted == ("max_tokens sent as max_completion_tokens",)
    assert reply.logprobs == (KEPT if request_.top_logprobs else ())


BOTH_APIS = cases(
    "api, given", chat=("chat", GIVEN), responses=("responses", response(message(POSITIONS)))
)


@BOTH_APIS
@pytest.mark.parametrize("no", [False, None])
def test_the_extra_body_can_decline_them(connect, api, given, no):
    backend, server = connect(given, api=api, extra_body={"logprobs": no})

    reply = backend.generate(
        replace(conversation(HI, logprobs=True, top_logprobs=3), top_logprobs=5)
    )

    assert (reply.logprobs, reply.adapted) == ((), ())
    assert (asked(server.calls[0]), server.calls[0].body.get("include")) == ({}, None)


@BOTH_APIS
def test_other_gates_ask_for_none_and_keep_none(connect, api, given):
    backend, server = connect(given, api=api)
    assert backend.generate(calls.ASK).logprobs == ()
    assert (asked(server.calls[0]), server.calls[0].body.get("include")) == ({}, None)


@pytest.mark.parametrize("own", [{"logprobs": False}, {"logprobs": True, "top_logprobs": 20}])
def test_a_conversations_own_fields_yield_only_to_the_gate(connect, own):
    backend, server = connect(GIVEN)
    request = conversation(HI, **own)

    replies = [backend.generate(request), backend.generate(replace(request, top_logprobs=5))]

    assert [reply.logprobs for reply in replies] == [(), KEPT]
    assert list(map(asked, server.calls)) == [own, {"logprobs": True, "top_logprobs": 5}]


@pytest.mark.parametrize("place", ["conversation", "extra body"])
def test_what_else_a_response_should_include_stays(connect, place):
    own = {"include": ["reasoning.encrypted_content"]}
    extra, fields = (own, {}) if place == "extra body" else ({}, own)
    backend, server = connect(response(said("A dog")), api="responses", extra_body=extra)

    backend.generate(replace(conversation(HI, **fields), top_logprobs=5))

    assert server.calls[0].body["include"] == ["reasoning.encrypted_content", INCLUDED]
