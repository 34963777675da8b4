"""Calls to tools in Chat Completions, whole or in a stream, as real servers send them."""

import pytest

from pbench_fixtures import ToolCall
from pbench_fixtures.core.errors import OutageError
from tests.backends.calls import ASK, cases, delta, stream
from tests.support.endpoint import Raw, completion

ONE, TWO = ToolCall("click", {"x": 1}), ToolCall("click", {"x": 2})
X1, X2 = '{"x": 1}', '{"x": 2}'


def piece(arguments=None, name=None, **fields):
    return {**fields, "function": {"name": name, "arguments": arguments}}


def whole(*calls):
    return completion(None, "tool_calls", tool_calls=calls)


def streamed(*pieces):
    deltas = (delta(role="assistant", content=None, tool_calls=[each]) for each in pieces)
    return stream(*deltas, delta("tool_calls"), "[DONE]")


@cases(
    "response, calls",
    parallel=(whole(piece(X1, "click"), piece(X2, "click")), [ONE, TWO]),
    an_object=(whole(piece({"x": 1}, "click")), [ONE]),
    broken=(whole(piece('{"x": ', "click")), [ToolCall("click", '{"x": ')]),
    custom=(whole({"custom": {"name": "sh", "input": "ls"}}), [ToolCall("sh", "ls")]),
    legacy=(completion(None, "function_call", function_call=vars(ONE)), [ONE]),
    no_reason=(completion(None, None, tool_calls=[piece(X1, "click")]), [ONE]),
    after_thinking=(completion(None, reasoning="Hm.", tool_calls=[piece(X1, "click")]), [ONE]),
    interleaved=(
        streamed(
            piece("", "click", index=0, id="a"),
            piece('{"x"', "click", index=1, id="b"),
            piece(X1, index=0),
            piece(": 2}", index=1),
            piece("", index=2),
        ),
        [ONE, TWO],
    ),
    no_index=(
        streamed(piece('{"x"', "click", id="a"), piece(": 1}"), piece(X2, "click", id="b")),
        [ONE, TWO],
    ),
    no_index_or_id=(streamed(piece(X1, "click", id=""), piece(X2, "click", id="")), [ONE, TWO]),
    one_index=(
        streamed(piece(X1, "click", index=0, id="a"), piece(X2, "click", index=0, id="b")),
        [ONE, TWO],
    ),
    one_id=(
        streamed(piece(X1, "click", index=0, id="a"), piece(X2, "click", index=1, id="a")),
        [ONE, TWO],
    ),
    an_id_for_each_piece=(
        streamed(piece('{"x"', "click", index=0, id="a"), piece(": 1}", index=0, id="b")),
        [ONE],
    ),
    repeated_name=(
        streamed(*(piece(text, "type", index=0) for text in ('{"t": "{a}', '{b}"}'))),
        [ToolCall("type", {"t": "{a}{b}"})],
    ),
    name_in_pieces=(streamed(piece(None, "cl", index=0), piece(X1, "ick", index=0)), [ONE]),
    streamed_object=(streamed(piece({"x": 1}, "click", index=0)), [ONE]),
    streamed_broken=(streamed(piece("{x", "click", index=0)), [ToolCall("click", "{x")]),
    no_arguments=(streamed(piece(None, "wait", index=0)), [ToolCall("wait")]),
    half_characters=(
        streamed(piece('{"t": "\ud83d', "type", index=0), piece('\udc15"}', index=0)),
        [ToolCall("type", {"t": "🐕"})],
    ),
    streamed_legacy=(
        stream(
            delta(function_call={"name": "click"}), delta(function_call={"arguments": X1}), "[DONE]"
        ),
        [ONE],
    ),
)
def test_calls_without_content_are_a_reply(connect, response, calls):
    reply = connect(response)[0].generate(ASK)
    assert list(reply.tool_calls) == calls
    assert (reply.text, reply.finish, reply.finish_reason) == ("", "stop", "")


def test_a_stream_says_what_answered(connect):
    about = {"model": "m-2026", "system_fingerprint": "fp_1"}
    response = stream(
        {"choices": [], "model": ""},
        delta(content="There.") | about,
        delta(tool_calls=[piece(X1, "click", index=0, id="a")]),
        delta("length") | {"system_fingerprint": None},
    )
    reply = connect(response)[0].generate(ASK)
    assert (reply.served_model, reply.system_fingerprint) == ("m-2026", "fp_1")
    assert (reply.text, reply.finish, reply.tool_calls[0].id) == ("There.", "truncated", "a")


@cases(
    "response, said",
    no_name=(streamed(piece(X1, index=0)), "has no name"),
    not_a_call=(completion(None, tool_calls=[7]), "has no name"),
    broken_off=(stream(delta(tool_calls=[piece('{"x"', "click")])), "ended before"),
    too_deep=(Raw(200, f"data: {'[' * 100_000}\n\n", stream().headers), "not JSON"),
)
def test_a_servers_fault_is_not_the_models_call(connect, waits, response, said):
    with pytest.raises(OutageError, match=said):
        connect(response)[0].generate(ASK)
