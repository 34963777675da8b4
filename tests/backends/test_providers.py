"""Responses in the shapes that providers document, or that their users have reported."""

import json

import pytest

from pbench_fixtures.core.errors import FatalError, ItemError, OutageError
from tests.backends.calls import ASK, cases, delta, error, stream
from tests.support.endpoint import Raw, completion
from tests.support.project import number

NO_ROOM = "Could not finish the message because max_tokens or model output limit was reached."
QUOTA = "You exceeded your current quota, please check your plan and billing details."
FILTERED = {"code": "data_inspection_failed", "message": "Input may be inappropriate."}
FLAGGED = "Invalid prompt: your prompt was flagged as potentially violating our usage policy."
BLOCKED = {"type": "invalid_request_error", "message": "Output blocked by content filtering policy"}


def bare(reason):
    return Raw(200, {"choices": [{"index": 0, "finish_reason": reason}]})


def google(status, message, *details):
    return Raw(status, [{"error": {"code": status, "message": message, "details": details}}])


def openrouter(status, raw):
    return error(status, "Provider returned error", code=status, metadata={"raw": raw})


def xai(message):
    return Raw(403, {"code": "permission-denied", "error": message})


def dashscope(message):
    return Raw(429, {"error": {"message": message, "code": "insufficient_quota"}})


@cases(
    "response, text, finish",
    azure=(error(400, "The response was filtered", code="content_filter"), "", "refused"),
    azure_picture=(error(400, code="content_policy_violation"), "", "refused"),
    dashscope=(error(400, **FILTERED), "", "refused"),
    dashscope_in_a_stream=(stream(delta(content="It"), {"error": FILTERED}), "", "refused"),
    openrouter=(error(403, code=403, metadata={"reasons": ["violence"]}), "", "refused"),
    behind_openrouter=(openrouter(400, f"data: {json.dumps({'error': FILTERED})}"), "", "refused"),
    gemini=(bare("content_filter: PROHIBITED_CONTENT"), "", "refused"),
    glm=(completion("It", "sensitive"), "It", "refused"),
    glm_input=(error(400, code="1301"), "", "refused"),
    xai=(xai("Content violates usage guidelines. Failed check: BIO"), "", "refused"),
    openai_prompt=(error(400, FLAGGED, code="invalid_prompt"), "", "refused"),
    openai_cyber=(error(400, code="cyber_policy"), "", "refused"),
    openai_bio=(error(400, code="bio_policy"), "", "refused"),
    openai_picture=(error(400, code="image_content_policy_violation"), "", "refused"),
    anthropic=(error(400, **BLOCKED), "", "refused"),
    anthropic_in_a_stream=(stream(delta(content="It"), {"error": BLOCKED}), "", "refused"),
    litellm=(error(400, "litellm.ContentPolicyViolationError: no", code="400"), "", "refused"),
    litellm_guardrail=(error(400, "{'error': 'Violated guardrail policy'}"), "", "refused"),
    empty_events=(stream("", delta(content="3"), "", "[DONE]"), "3", "stop"),
    cut_while_thinking=(stream(delta(reasoning="It"), delta("length")), "", "truncated"),
    mistral=(completion("It", "model_length"), "It", "truncated"),
    glm_context=(completion("It", "model_context_window_exceeded"), "It", "truncated"),
    openai=(error(400, NO_ROOM), "", "truncated"),
    only_thinking=(bare("length"), "", "truncated"),
    cut_stream=(stream(delta(content="It"), delta("length"), "[DONE]"), "It", "truncated"),
    together=(completion("3", "eos"), "3", "stop"),
)
def test_the_models_own_outcome_is_a_reply(connect, response, text, finish):
    backend, server = connect(response)
    reply = backend.generate(ASK)
    assert (reply.text, reply.finish, reply.finish_reason, reply.adapted) == (text, finish, "", ())
    assert len(server.calls) == 1


@cases(
    "response, said",
    deepseek=(completion("It", "insufficient_system_resource"), "insufficient_system_resource"),
    deepseek_aborted=(completion("It", "aborted"), "aborted"),
    glm=(completion("It", "network_error"), "network_error"),
    no_message=(bare("stop"), "neither content"),
    openrouter=(openrouter(502, '{"error": {"message": "GPU lost"}}'), "returned error: GPU lost"),
    openrouter_text=(openrouter(429, "m is rate-limited upstream"), "rate-limited upstream"),
    unfinished_stream=(stream(delta(content="It")), "ended before"),
    empty_stream=(stream("[DONE]"), "ended before"),
    error_in_a_stream=(stream(delta(content="It"), {"error": "GPU lost"}, "[DONE]"), "GPU lost"),
    damaged_stream=(stream(delta(content="It"), '{"choi', delta("stop")), "not JSON"),
)
def test_a_servers_failure_is_retried_and_then_an_error(connect, waits, response, said):
    backend, server = connect(response)
    with pytest.raises(OutageError, match=said):
        backend.generate(ASK)
    assert len(server.calls) == 2


@cases(
    "response, said",
    gemini=(google(400, "Not this one.", {"reason": "API_KEY_INVALID"}), "PB_API_KEY"),
    gemini_words=(google(400, "Please pass a valid API key"), "PB_API_KEY"),
    anthropic=(error(400, "Your credit balance is too low to access the API."), "billing"),
    anthropic_cap=(error(400, "You have reached your specified API usage limits."), "billing"),
    xai=(Raw(400, {"code": "invalid-argument", "error": "Incorrect API key."}), "PB_API_KEY"),
    xai_denial=(xai("Access to the chat endpoint is denied."), "PB_API_KEY"),
    openai=(error(429, QUOTA, code="insufficient_quota"), "billing"),
    dashscope=(error(400, "Access denied", code="Arrearage"), "billing"),
    dashscope_free=(dashscope("Free allocated quota exceeded."), "billing"),
    glm=(error(429, "Insufficient balance", code="1113"), "billing"),
)
def test_a_bad_key_or_an_empty_account_ends_the_run(connect, response, said):
    backend, server = connect(response)
    with pytest.raises(FatalError, match=said):
        backend.generate(ASK)
    assert len(server.calls) == 1


@cases(
    "response, said",
    vllm=(completion(None, reasoning="It is 3"), "--reasoning-parser"),
    vllm_blank=(completion("\n", reasoning_content="It is 3"), "--reasoning-parser"),
    vllm_stream=(stream(delta(reasoning="It is 3"), delta("stop")), "--reasoning-parser"),
    openrouter=(error(400, "Invalid Responses API request", code="invalid_prompt"), "Invalid Resp"),
)
def test_what_is_not_the_models_doing_is_not_scored(connect, response, said):
    backend, server = connect(response)
    with pytest.raises(ItemError, match=said) as raised:
        backend.generate(ASK)
    assert (raised.type, len(server.calls)) == (ItemError, 1)


def test_a_broken_character_does_not_end_a_stream(connect):
    whole = stream(delta(content="3 @"), delta("stop"))
    broken = Raw(200, whole.body.encode().replace(b"@", b"\xf0\x9f"), whole.headers)
    assert connect(broken)[0].generate(ASK).text == "3 \ufffd"


@cases(
    "response, seconds",
    header=(Raw(429, {}, {"Retry-After": "180"}), 180),
    gemini=(google(429, QUOTA, {"@type": "RetryInfo", "retryDelay": "37.5s"}), 37.5),
)
def test_it_waits_as_long_as_it_is_told(connect, waits, response, seconds):
    backend, _ = connect(lambda call: "Hi" if waits else response)
    assert (backend.generate(ASK).text, waits) == ("Hi", [seconds])


@cases(
    "response",
    dashscope=dashscope(f"{QUOTA} See https://dashscope.example/error-code#token-limit"),
    dashscope_words=dashscope("Allocated quota exceeded, please increase your quota limit."),
    gemini=google(429, "Resource has been exhausted (e.g. check quota)."),
)
def test_the_default_retries_outlast_a_limit_for_each_minute(connect, waits, response):
    backend, _ = connect(lambda call: "Hi" if sum(waits) >= 60 else response, retries=4)
    assert backend.generate(ASK).text == "Hi"


@pytest.mark.parametrize(
    "message",
    [
        "max_tokens is too large: 7. This model supports at most 4 completion tokens.",
        "'max_tokens' or 'max_completion_tokens' is too large: 7.",
        "Range of max_tokens should be [1, 4]",
    ],
)
def test_a_cap_that_is_too_large_is_not_renamed(connect, message):
    """This server would ignore the new name, and so run with no cap."""
    too_large = error(400, message, param="max_tokens")
    backend, server = connect(lambda call: too_large if "max_tokens" in call.body else "Hi")
    with pytest.raises(ItemError) as raised:
        backend.generate(ASK)
    assert (message.rstrip(".") in str(raised.value), len(server.calls)) == (True, 1)


@pytest.mark.parametrize(
    ("usage", "output"),
    [
        ({"prompt_tokens": 20, "completion_tokens": 5, "total_tokens": 425}, 405),
        ({"prompt_tokens": 20, "completion_tokens": 405, "total_tokens": 425}, 405),
        ({"prompt_tokens": 20, "total_tokens": 425}, 405),
        ({"prompt_tokens": 20, "completion_tokens": 5, "total_tokens": 0}, 5),
    ],
)
def test_thinking_counts_as_output_once(connect, usage, output):
    reply = connect(Raw(200, {**completion("3").body, "usage": usage}))[0].generate(ASK)
    assert (reply.input_tokens, reply.output_tokens) == (20, output)


def only_streams(call):
    if not call.body.get("stream"):
        return error(400, "This model only support stream mode, please enable the parameter.")
    usage = {"prompt_tokens": 20, "completion_tokens": 5}
    counted = [{"choices": [], "usage": usage}] * call.body["stream_options"]["include_usage"]
    pieces = [delta(content=text) for text in (None, "A ", "\ud83d", "\udc15")]
    return stream(delta(reasoning_content="A cat?"), *pieces, delta("stop"), *counted, "[DONE]")


@pytest.mark.parametrize(
    ("extra_body", "adapted", "calls"), [({}, ("reply streamed",), 3), ({"stream": True}, (), 2)]
)
def test_a_host_that_only_streams(connect, extra_body, adapted, calls):
    backend, server = connect(only_streams, extra_body=extra_body)
    for reply in (backend.generate(ASK), backend.generate(ASK)):
        assert (reply.text, reply.output_tokens, reply.adapted) == ("A 🐕", 5, adapted)
    assert len(server.calls) == calls


def test_a_run_counts_each_kind_of_ending(project):
    project.write_suite({"ocr": 5}, pictures=False)
    endings = [
        completion("Answer: 0", "recitation"),
        bare("recitation"),
        error(403, code=403, metadata={"reasons": ["violence"]}),
        error(400, NO_ROOM),
        stream(delta(content="Answer: 4"), delta("stop")),
    ]
    project.serve(lambda call: endings[number(call)])

    run = project.run("--pb-gate=off", '--pb-extra-body={"stream": true}')

    assert [row["score"] for row in run.rows.values()] == [1, 0, 0, 0, 1]
    usage = run.report["usage"]
    assert (usage["refused"], usage["truncated"], usage["errors"]) == (1, 1, 0)
    assert usage["other_finish_reasons"] == {"recitation": 2}
    assert '2 replies ended with the finish reason "recitation"' in run.text
