"""Conversations reach the model whole, through its chat template, or are refused before the run."""

import io
import json
import pickle
import shutil

import pytest
from PIL import Image

from pbench_fixtures import evaluate
from pbench_fixtures.backends.local import LocalProvider
from pbench_fixtures.backends.local.prompts import Prompter
from pbench_fixtures.core.errors import ItemError, UsageError
from pbench_fixtures.core.requests import Message, Request
from pbench_fixtures.core.settings import ModelSpec
from pbench_fixtures.media.messages import read_conversation
from tests.local.plain import continuation, summary
from tests.local.tiny import ID, picture, template
from tests.support.conversations import CLICK, calling, click_row, write

A, B = picture(1), picture(2)
LIST_TOOLS = "{% for t in tools or [] %}{{ t | tojson }}{% endfor %}"
WRITE_CALLS = (
    "{% for c in m.tool_calls or [] %}<tool_call><function={{ c.function.name }}>"
    "{% for k, v in c.function.arguments | items %}{{ k }}={{ v }}{% endfor %}{% endfor %}"
)
AGENT = LIST_TOOLS + template().replace("<turn>", WRITE_CALLS + "<turn>")


def message(role, *parts, **others):
    content = [
        {"type": "text", "text": part} if isinstance(part, str) else {"type": "image_url"}
        for part in parts
    ]
    return Message({"role": role, "content": content, **others}, parts)


def chat(*messages, temperature=0, **fields):
    parts = tuple(part for each in messages for part in each.parts)
    system = next((each.parts[0] for each in messages if each.written["role"] == "system"), None)
    return Request(parts, 8, temperature, system, extra_body=fields, conversation=messages)


def where(condition, text=AGENT):
    """A template that writes only the messages that meet a condition."""
    return text.replace("for m in messages", f"for m in messages if {condition}")


@pytest.fixture
def copy(checkpoint, tmp_path):
    def with_template(text, family="llava"):
        folder = shutil.copytree(checkpoint(family).folder, tmp_path / "model")
        if text:
            (folder / "chat_template.jinja").write_text(text)
        return folder

    return with_template


@pytest.fixture
def prompt(checkpoint, monkeypatch):
    """The text that a template makes of a request, and its tokens."""

    def encode(text, request):
        processor = checkpoint("llava").processor
        monkeypatch.setattr(processor, "chat_template", text)
        tokens = Prompter(processor, {}).encode([request])["input_ids"][0].tolist()
        return processor.decode(tokens).replace("<image>" * 16, "[picture]"), tokens

    return encode


@pytest.mark.parametrize("family", ["qwen2_5_vl", "vipllava"])
def test_a_batch_of_conversations_equals_plain_generate(family, checkpoint, backend, copy):
    def block(part):
        if isinstance(part, str):
            return {"type": "text", "text": part}
        return {"type": "image", "image": Image.open(io.BytesIO(part.data))}

    def turn(role, *parts, **others):
        return {"role": role, "content": [block(part) for part in parts], **others}

    def plain(messages, tools=None):
        inputs = tiny.processor.apply_chat_template(
            messages,
            text,
            tools,
            add_generation_prompt=True,
            tokenize=True,
            return_dict=True,
            return_tensors="pt",
        )
        return continuation(tiny.network, tiny.processor, inputs, 8)

    tiny = checkpoint(family)
    text = LIST_TOOLS + tiny.processor.chat_template.replace("<turn>", WRITE_CALLS + "<turn>")
    talk = [("user", A, "One?"), ("assistant", "Yes"), ("user", "And", B, "this?")]
    start = [message(*each) for each in talk]
    acted = [message("assistant", **calling(x=1)), message("tool", "Done", B, tool_call_id="a")]
    call = {"function": {"name": "click", "arguments": {"x": 1}}}
    requests = [
        chat(*start),
        chat(start[0]),
        chat(message("developer", "Act."), start[0], *acted, tools=[CLICK]),
        chat(start[0], tools=[CLICK]),
    ]
    agent = [turn("system", "Act."), turn(*talk[0]), turn("assistant", tool_calls=[call])]

    replies = backend(copy(text, family)).generate_batch(requests)

    assert [summary(reply) for reply in replies] == [
        plain([turn(*each) for each in talk]),
        plain([turn(*talk[0])]),
        plain([*agent, turn("tool", "Done", B)], [CLICK]),
        plain([turn(*talk[0])], [CLICK]),
    ]


def test_a_system_turn_starts_the_users_if_the_template_has_none(prompt):
    request = chat(message("system", "Brief."), message("user", "Hi", A))
    text, _ = prompt(where("m.role != 'system'"), request)
    assert text == "<s>user:Brief.ĊHi[picture]<turn>reply:"  # Ċ is a line break.


def test_a_tools_result_is_one_text_for_a_template_that_wants_that(prompt):
    text = AGENT.replace("if m.content is string", "if m.content is string or m.role == 'tool'")
    request = chat(message("user", A), message("tool", "Done"))
    assert prompt(text, request)[0] == "<s>user:[picture]<turn>tool:Done<turn>reply:"


def test_a_result_keeps_the_id_of_its_call(prompt):
    ids = "{% for m in messages %}{{ m.tool_call_id }}{{ m.tool_calls[0].id if m.tool_calls }}"
    call = calling()
    result = message("tool", "Done", tool_call_id=call["tool_calls"][0]["id"])
    request = chat(message("user", "Go"), message("assistant", **call), result)
    assert prompt(AGENT + ids + "{% endfor %}", request)[0].endswith("call00001" * 2)


@pytest.mark.parametrize(
    "request_",
    [
        chat(message("user", "Go"), message("tool", "<eoi>")),
        chat(message("user", "Go"), message("assistant", **calling(text="<eoi>"))),
        chat(message("user", "Go"), tools=[{"function": {"name": "f", "description": "<eoi>"}}]),
    ],
)
def test_control_tokens_are_text_anywhere(prompt, request_):
    text, tokens = prompt(AGENT, request_)
    assert "<eoi>" in text
    assert ID["<eoi>"] not in tokens


def test_sampling_fields_apply(checkpoint, backend):
    model, hello = backend(checkpoint("llava").folder), message("user", A, "Hi")
    hot = [chat(hello, temperature=50, **field) for field in ({"top_k": 1}, {"top_p": 1e-6}, {})]
    greedy, top_k, top_p, free = (r.text for r in model.generate_batch([chat(hello), *hot]))
    assert greedy == top_k == top_p != free
    with pytest.raises(ItemError, match='cannot apply this request\'s "seed"'):
        model.generate(chat(hello, temperature=1, seed=1))


HI = {"role": "user", "content": "Hi"}
LOOK = {"role": "user", "content": [{"type": "image_url", "image_url": {"url": "http://a/b"}}]}
CALL = {"role": "assistant", "content": None, **calling(x=1)}
RESULT = {"role": "tool", "content": "Done"}


def refusal(folder, messages, **fields):
    conversation, _ = read_conversation(messages, fields, read_picture=None)
    provider = LocalProvider(ModelSpec("local", str(folder)))
    # So that loading them would fail.
    (folder / "model.safetensors").write_bytes(b"")
    cause = provider.cannot_take(conversation)
    assert pickle.loads(pickle.dumps(provider)).identity == provider.identity
    return cause


@pytest.mark.parametrize(
    ("text", "messages", "cause"),
    [
        (template(), [HI], "leaves out the tools"),
        (LIST_TOOLS + template(), [HI, CALL], "leaves out a tool call of message 2 (assistant)"),
        (AGENT.replace("{{ k }}={{ v }}", ""), [HI, CALL], "leaves out the arguments of"),
        (where("m.role != 'tool'"), [HI, CALL, RESULT], "leaves out the text of message 3 (tool)"),
        (AGENT.replace("<image>", "{{ '<image>' if m.role == 'user' }}"),
         [HI, LOOK | {"role": "tool"}], "leaves out pictures of message 2 (tool)"),
        (AGENT + "{{ raise_exception('Must alternate') if messages | length > 2 }}",
         [HI, HI, HI], "rejects this conversation (Must alternate)"),
        (AGENT.replace("<tool_call><function=", "call:"), [HI], "a form that pbench cannot read"),
        (AGENT, [{"role": "user", "content": [{"type": "input_audio"}]}], 'has "input_audio"'),
        (AGENT, [HI, {"role": "assistant", "function_call": {"name": "f"}}], '"function_call"'),
    ],
)  # fmt: skip
def test_what_the_model_would_not_get_is_refused(copy, text, messages, cause):
    assert cause in refusal(copy(text), messages, tools=[CLICK])


@pytest.mark.parametrize(
    ("family", "cause"), [("paligemma", "has no chat template"), ("llama", "takes only text")]
)
def test_a_model_needs_a_template_and_eyes(copy, family, cause):
    assert cause in refusal(copy(None, family), [LOOK])


def test_a_text_model_takes_a_conversation_whose_pictures_are_left_out(copy, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    url = {"type": "image_url", "image_url": {"url": "https://example.test/a.png"}}
    content = [url, {"type": "text", "text": "Hi"}]
    suite = write("a.jsonl", {"messages": [{"role": "user", "content": content}], "answer": "a"})
    options = {"suite": suite, "model": copy(None, "llama"), "gate": "off", "max_tokens": 2}
    with pytest.raises(UsageError, match="--pb-fetch-urls"):
        evaluate("local", **options)
    assert evaluate("local", no_media=True, **options).metrics["a/overall/n"] == 1


def test_fields_are_honoured_or_refused(copy):
    folder = copy(AGENT)
    harmless = {"tool_choice": "auto", "response_format": {"type": "text"}, "seed": 1, "user": "u"}
    assert refusal(folder, [LOOK, CALL, RESULT], tools=[CLICK], top_p=0.9, **harmless) is None
    for name, value in [
        ("response_format", {"type": "json_object"}),
        ("tool_choice", "required"),
        ("tool_choice", {"type": "function", "function": {"name": "click"}}),
        ("stop", ["."]),
        ("frequency_penalty", 1),
        ("top_p", "high"),
        ("tools", [{"type": "web_search"}]),
    ]:
        assert name in refusal(folder, [HI], **{name: value})


def test_a_suite_runs_or_is_refused_by_item(copy, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "shot.png").write_bytes(A.data)
    folder = copy(AGENT)
    options = {"model": str(folder), "suite": [write("agent.jsonl", click_row(1))], "gate": "off"}

    report = evaluate("local", max_tokens=4, **options)
    assert json.loads((report.folder / "results.jsonl").read_text())["prediction"]

    (folder / "chat_template.jinja").write_text(template())
    with pytest.raises(UsageError, match=r"agent, item t1: .* leaves out the tools.*--backend=api"):
        evaluate("local", **options)
