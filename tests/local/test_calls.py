"""What a reply keeps of the tokens that a model wrote: its tool calls and its places."""

import pytest
from transformers import LlamaConfig, LlamaForCausalLM

from pbench_fixtures import ToolCall
from pbench_fixtures.backends.local import model as local_model
from pbench_fixtures.backends.local.prompts import Prompter
from pbench_fixtures.core.requests import Message, Request
from tests.local import tiny

SPECIAL = "<tool_call> </tool_call> [TOOL_CALLS] [ARGS] <|python_tag|> <call> <loc_12> <loc0034>"
PROPERTIES = {"x": {"type": "integer"}, "text": {"anyOf": [{"type": "string"}, {"type": "null"}]}}
TOOL = {"type": "function", "function": {"name": "act", "parameters": {"properties": PROPERTIES}}}
JSON = '{"name":"act","arguments":{"x":1}}'
ACT = ToolCall("act", {"x": 1})
OWN_FORM = {
    "start_anchor": "reply:",
    "fields": {
        "reasoning_content": {"open": "<think>", "close": "</think>", "content": "text"},
        "tool_calls": {
            "open_pattern": r"<call>(?P<name>\w+)",
            "close": "<eoi>",
            "repeats": True,
            "content": "json",
            "transform": {"function": {"name": "{name}", "arguments": "{content}"}},
        },
        "content": {"close": "<turn>", "content": "text"},
    },
}


@pytest.fixture(scope="module")
def network():
    return LlamaForCausalLM(LlamaConfig(**tiny.TEXT))


@pytest.fixture
def reply_to(network, monkeypatch):
    def reply(written, teaches="", response_template=None, **fields):
        words = tiny.tokenizer()
        words.add_special_tokens({"extra_special_tokens": [*tiny.SPECIAL, *SPECIAL.split()]})
        words.chat_template = teaches + "{{ tools | tojson }}" + tiny.template()
        words.response_template = response_template
        # A random network never writes a call.
        tokens = words.encode(written + "</s>")
        monkeypatch.setattr(local_model, "generate_padded", lambda *_: [tokens])
        hello = Message({"role": "user", "content": "Hi"}, ("Hi",))
        request = Request(("Hi",), 99, extra_body={"tools": [TOOL]} | fields, conversation=(hello,))
        (found,) = local_model.Model(network, Prompter(words, {}))([request])
        return found.text, list(found.tool_calls)

    return reply


@pytest.mark.parametrize(
    ("written", "text", "calls"),
    [
        (f"Sure.<tool_call>{JSON}</tool_call><tool_call>{JSON}", "Sure.", [ACT, ACT]),
        ("<tool_call><function=act><parameter=x>1</parameter><parameter=text>2</parameter>"
         "</function></tool_call>", "", [ToolCall("act", {"x": 1, "text": "2"})]),
        (f"Sure.[TOOL_CALLS][{JSON},{JSON}]", "Sure.", [ACT, ACT]),
        ('[TOOL_CALLS]act[ARGS]{"x":1}[TOOL_CALLS]act{"x":1}', "", [ACT, ACT]),
        (f"<|python_tag|>{JSON};{JSON}".replace("arguments", "parameters"), "", [ACT, ACT]),
        ('{"name":"Ada","age":36}', '{"name":"Ada","age":36}', []),
        (f"<think><tool_call>{JSON}</think>No.", f"<think><tool_call>{JSON}</think>No.", []),
        (f"<think>So</think><tool_call>{JSON}</tool_call>", "<think>So</think>", [ACT]),
        (f"<think><tool_call>{JSON}", f"<think><tool_call>{JSON}", []),
        # Arguments that do not parse stay as text.
        (f"<tool_call>{JSON[:-2]}</tool_call>", "", [ToolCall("act", JSON[:-2])]),
        ("<tool_call>[1,2]</tool_call>", "", [ToolCall("", "[1,2]")]),
        ("<tool_call><function=act><parameter=x>1", "", [ToolCall("act", "<parameter=x>1")]),
        ('[TOOL_CALLS]act[ARGS]{"x":', "", [ToolCall("act", '{"x":')]),
    ],
)  # fmt: skip
def test_common_forms(reply_to, written, text, calls):
    assert reply_to(written) == (text, calls)


@pytest.mark.parametrize(
    ("written", "text", "calls"),
    [
        ('<think>So</think>Sure.<call>act{"x":1}<eoi>', "<think>So</think>Sure.", [ACT]),
        ('Sure.<call>act{"x":', "Sure.", [ToolCall("act", '{"x":')]),
        (JSON, JSON, []),
    ],
)
def test_the_checkpoints_own_form(reply_to, written, text, calls):
    assert reply_to(written, response_template=OWN_FORM) == (text, calls)


def test_a_call_without_the_marks_that_the_model_was_taught_is_text(reply_to):
    assert reply_to(JSON, teaches="<tool_call>") == (JSON, [])


def test_the_request_says_which_calls_count(reply_to):
    twice = f"<tool_call>{JSON}</tool_call>" * 2
    assert reply_to(twice, tools=[]) == reply_to(twice, tool_choice="none") == (JSON * 2, [])
    assert reply_to(twice, parallel_tool_calls=False) == ("", [ACT])


def test_location_tokens_stay(reply_to):
    assert reply_to("cat<loc_12><turn><loc0034>", tools=[]) == ("cat<loc_12><loc0034>", [])
