"""--pb-api=responses."""

import json
from dataclasses import replace

import pytest
from openai.types.responses.response_create_params import ResponseCreateParamsNonStreaming
from PIL import Image

from pbench_fixtures import ToolCall, evaluate
from pbench_fixtures.config.endpoints import judge_from, model_endpoint
from pbench_fixtures.config.values import from_keywords
from pbench_fixtures.core.errors import FatalError, ItemError, OutageError, UsageError
from pbench_fixtures.core.requests import Message, Picture, Sound
from tests.backends.calls import ASK, cases, error, stream
from tests.support.conversations import CLICK, calling, click_row, data_uri, picture, write
from tests.support.endpoint import Raw, completion

THINKING = {"type": "reasoning", "id": "rs", "summary": [{"type": "summary_text", "text": "7?"}]}
HI = {"role": "user", "content": "Hi"}


def said(*texts):
    parts = [{"type": "output_text", "text": text, "annotations": []} for text in texts]
    return {"type": "message", "role": "assistant", "content": parts}


def called(arguments, call_id="c1"):
    return {"type": "function_call", "call_id": call_id, "name": "click", "arguments": arguments}


def response(*output, status="completed", **fields):
    usage = {"input_tokens": 20, "output_tokens": 5, "total_tokens": 25}
    body = {"status": status, "model": "m-1", "error": None, "output": output, "usage": usage}
    return Raw(200, body | fields)


def incomplete(reason, *output):
    return response(*output, status="incomplete", incomplete_details={"reason": reason})


def failed(code):
    return response(status="failed", error={"code": code, "message": "It failed."})


def last(whole):
    return {"type": f"response.{whole.body['status']}", "response": whole.body}


def text_delta(text):
    return {"type": "response.output_text.delta", "delta": text}


def conversation(*messages, **fields):
    written = tuple(Message(message, ()) for message in messages)
    return replace(ASK, conversation=written, extra_body=fields)


@pytest.fixture
def connect(connect):
    return lambda respond, **options: connect(respond, api="responses", **options)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Image.new("RGB", (32, 32), "red").save("shot.png")


def test_a_plain_question(connect):
    backend, server = connect(response(THINKING, said("It is", " 3.")))
    parts = (Picture(b"png", "image/png", 1, 1), "How many?")

    reply = backend.generate(replace(ASK, parts=parts, system="Count."))

    image = {"type": "input_image", "image_url": "data:image/png;base64,cG5n", "detail": "auto"}
    content = [image, {"type": "input_text", "text": "How many?"}]
    assert server.calls[0].body == {
        "model": "m",
        "input": [
            {"type": "message", "role": "system", "content": "Count."},
            {"type": "message", "role": "user", "content": content},
        ],
        "max_output_tokens": 7,
        "temperature": 0,
        "store": False,
    }
    assert (reply.text, reply.served_model) == ("It is 3.", "m-1")
    assert (reply.input_tokens, reply.output_tokens) == (20, 5)


def test_a_conversation(connect):
    file = {"filename": "a.pdf", "file_data": "data:application/pdf;base64,AA=="}
    earlier = {"id": "c1", "type": "function", "function": {"name": "click", "arguments": "{ }"}}
    schema = {"name": "place", "schema": {"type": "object"}}
    request = conversation(
        {"role": "developer", "content": "Be brief."},
        {"role": "user", "content": [picture("u", detail="low"), {"type": "file", "file": file}]},
        {"role": "assistant", "content": [{"type": "text", "text": "So."}], "weight": 0},
        {"role": "assistant", "content": None, "tool_calls": [earlier, earlier | {"id": "c2"}]},
        {"role": "tool", "tool_call_id": "c1", "name": "click", "content": "007"},
        {"role": "tool", "tool_call_id": "c2", "content": [picture("v")]},
        tools=[CLICK, {"type": "function", "function": {"name": "wait"}}],
        tool_choice={"type": "function", "function": {"name": "click"}},
        response_format={"type": "json_schema", "json_schema": schema},
        verbosity="low",
        reasoning_effort="high",
        parallel_tool_calls=False,
        n=1,
    )
    backend, server = connect(response(called('{"x": 1}', "c3"), called("{x")))

    reply = backend.generate(request)

    body = server.calls[0].body
    low = {"type": "input_image", "image_url": "u", "detail": "low"}
    shot = {"type": "input_image", "image_url": "v", "detail": "auto"}
    assert body["input"] == [
        {"type": "message", "role": "developer", "content": "Be brief."},
        {"type": "message", "role": "user", "content": [low, {"type": "input_file", **file}]},
        {"type": "message", "role": "assistant", "content": "So."},
        called("{ }"),
        called("{ }", "c2"),
        {"type": "function_call_output", "call_id": "c1", "output": "007"},
        {"type": "function_call_output", "call_id": "c2", "output": [shot]},
    ]
    wait = {"type": "function", "name": "wait", "parameters": None, "strict": False}
    assert body["tools"] == [{"type": "function", **CLICK["function"]}, wait]
    assert body["tool_choice"] == {"type": "function", "name": "click"}
    text = {"format": {"type": "json_schema", **schema, "strict": False}, "verbosity": "low"}
    assert (body["text"], body["reasoning"]) == (text, {"effort": "high"})
    assert body.keys() <= ResponseCreateParamsNonStreaming.__annotations__.keys()
    assert reply.tool_calls == (ToolCall("click", {"x": 1}), ToolCall("click", "{x"))
    assert reply.tool_calls[0].id == "c3"


def test_the_extra_body_is_sent_as_it_is_written(connect):
    extra = {"store": True, "seed": 1, "tools": [{"type": "web_search"}]}
    backend, server = connect(response(said("3")), extra_body=extra)
    backend.generate(ASK)
    assert extra.items() <= server.calls[0].body.items()


@cases(
    "sent, text, finish",
    cut=(incomplete("max_output_tokens", said("It")), "It", "truncated"),
    cut_while_thinking=(incomplete("max_output_tokens", THINKING), "", "truncated"),
    filtered=(incomplete("content_filter", said("It")), "It", "refused"),
    refusal=(
        response(said() | {"content": [{"type": "refusal", "refusal": "No."}]}),
        "No.",
        "refused",
    ),
    policy=(failed("image_content_policy_violation"), "", "refused"),
    unknown_item=(response({"type": "web_search_call"}, 7, said("3")), "3", "stop"),
    streamed=(stream(text_delta("3"), last(response(said("3")))), "3", "stop"),
    streamed_cut=(stream(last(incomplete("max_output_tokens", said("It")))), "It", "truncated"),
    streamed_policy=(stream({"type": "error", "code": "bio_policy"}), "", "refused"),
    only_items=(
        stream({"type": "response.output_item.done", "item": said("3")}, last(response())),
        "3",
        "stop",
    ),
    only_deltas=(stream(text_delta("3"), text_delta("4"), last(response())), "34", "stop"),
)
def test_the_models_own_outcome_is_a_reply(connect, sent, text, finish):
    backend, server = connect(sent)
    reply = backend.generate(ASK)
    assert (reply.text, reply.finish, len(server.calls)) == (text, finish, 1)


@cases(
    "sent, kind, calls, words",
    failed=(failed("server_error"), OutageError, 2, "It failed"),
    rate_limit=(stream(last(failed("rate_limit_exceeded"))), OutageError, 2, "--pb-rpm"),
    bad_picture=(failed("invalid_image"), ItemError, 1, "It failed"),
    unfinished=(response(said("It"), status="in_progress"), OutageError, 2, "in_progress"),
    broken_off=(stream(text_delta("It"), "[DONE]"), OutageError, 2, "ended before"),
    a_completion=(completion("3"), OutageError, 2, "no output"),
    only_thinking=(response(THINKING), ItemError, 1, "reasoning parser"),
    no_such_api=(Raw(404, "Not Found"), FatalError, 1, "--pb-api=chat"),
    no_other_cap=(error(400, "max_tokens is not supported"), ItemError, 1, "not supported"),
)
def test_failures(connect, waits, sent, kind, calls, words):
    backend, server = connect(sent)
    with pytest.raises(kind, match=words) as raised:
        backend.generate(ASK)
    assert (raised.type, len(server.calls)) == (kind, calls)


def test_it_adapts(connect):
    def respond(call):
        if "temperature" in call.body:
            return error(400, "Unsupported parameter.", param="temperature")
        if not call.body.get("stream"):
            return error(400, "Stream must be set to true")
        return stream(last(response(called("{}"))))

    backend, server = connect(respond)
    reply = backend.generate(ASK)

    assert reply.adapted == ("temperature left to the server", "reply streamed")
    assert (reply.tool_calls, reply.output_tokens) == ((ToolCall("click"),), 5)
    assert "stream_options" not in server.calls[-1].body


def test_a_question_with_sound_is_an_items_error(connect):
    backend, server = connect("Hi")
    with pytest.raises(ItemError, match=r"cannot send sound .* --pb-api=chat"):
        backend.generate(replace(ASK, parts=("What is it?", Sound(b"wav"))))
    assert server.calls == []


@cases(
    "row, words",
    sound=({"messages": [HI | {"content": [{"type": "input_audio"}]}]}, "sound"),
    video=({"messages": [HI | {"content": [{"type": "video_url"}]}]}, '"video_url"'),
    name=({"messages": [HI | {"name": "ann"}]}, '"name"'),
    stop=({"body": {"messages": [HI], "stop": ["."]}, "custom_id": "a"}, '"stop"'),
    tool=({"messages": [HI], "tools": [{"type": "custom", "custom": {"name": "sh"}}]}, "a tool"),
)
def test_what_it_cannot_express_is_refused_before_the_run(folder, serve, monkeypatch, row, words):
    server = serve(lambda call: "Hi")
    monkeypatch.setenv("PB_API_BASE", server.url)
    with pytest.raises(UsageError, match=f"{words}.* --pb-api=chat"):
        evaluate("api", suite=write("a.jsonl", row), api="responses", gate="off")
    assert server.calls == []


def test_the_option_is_not_the_judges(monkeypatch):
    for name in ("PB_API_BASE", "PB_JUDGE_BASE"):
        monkeypatch.setenv(name, "http://127.0.0.1/v1")
    monkeypatch.setenv("PB_JUDGE_MODEL", "judge")
    options = from_keywords({"api": "responses"})

    assert model_endpoint(options, "m").api == "responses"
    assert judge_from(options, "llm").model.endpoint.api == "chat"
    with pytest.raises(UsageError, match="not one of chat, responses"):
        model_endpoint(from_keywords({"api": "response"}), "m")
    with pytest.raises(UsageError, match='pbench sets "input"'):
        model_endpoint(from_keywords({"api": "responses", "extra_body": {"input": "?"}}), "m")


def test_one_baseline_gates_either_api(project):
    Image.new("RGB", (32, 32), "red").save("shot.png")
    suite = f"--pb-suite={write('agent.jsonl', *map(click_row, range(12)))}"
    place = {"x": 15, "y": 15}

    def respond(call):
        if call.path.endswith("/responses"):
            return response(called(json.dumps(place)))
        return completion(None, "tool_calls", **calling(**place))

    server = project.serve(respond)
    project.record(suite, "--pb-revision=1")
    same = project.run(suite, "--pb-revision=1", "--pb-api=responses")
    place["x"] = 30
    worse = project.run(suite, "--pb-api=responses")

    assert (same.code, worse.code, worse.report["verdict"]) == (0, 1, "regressed")
    assert "responses" in (same.folder / "summary.md").read_text()
    assert '"api":"chat"' not in project.baseline("agent").read_text().replace(" ", "")
    # The journal did not answer for one API with the replies of the other.
    assert len(server.calls) == 36
    shot = {"type": "input_image", "image_url": data_uri("shot.png"), "detail": "high"}
    assert server.calls[-1].body["input"][1]["content"][1] == shot
