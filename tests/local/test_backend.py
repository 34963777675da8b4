"""What a loaded model does with requests, good and bad."""

import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch

from pbench_fixtures.core.errors import ItemError
from pbench_fixtures.core.requests import BatchBackend, Picture, Reply, Request
from pbench_fixtures.scoring.reasoning import without_reasoning
from tests.local.edits import edit
from tests.local.plain import summary
from tests.local.tiny import picture, template

A, B = picture(1), picture(2)
QUESTIONS = [Request((picture(n % 3), f"Question {'?' * n}"), 10) for n in range(8)]


@pytest.fixture(params=["llava", "vipllava"], ids=["sharing", "padded"])
def either(request, checkpoint, backend):
    return backend(checkpoint(request.param).folder)


@pytest.fixture
def llava(checkpoint, backend):
    return backend(checkpoint("llava").folder)


@pytest.fixture
def with_template(checkpoint, backend, tmp_path):
    def load(text, options=()):
        folder = shutil.copytree(checkpoint("llava").folder, tmp_path / "copy", dirs_exist_ok=True)
        (folder / "chat_template.jinja").write_text(text)
        return backend(folder, options)

    return load


def test_is_a_batch_backend(llava):
    assert isinstance(llava, BatchBackend)
    assert llava.batch_size == 8
    assert llava.generate_batch([]) == []


def test_reply_is_truncated_only_if_it_did_not_end(either):
    whole = either.generate(Request((A, "Hi"), 500))
    assert whole.finish == "stop"
    assert whole.seconds > 0

    exact, cut = either.generate_batch(
        [Request((A, "Hi"), whole.output_tokens), Request((A, "Hi"), whole.output_tokens - 1)]
    )
    assert (exact.finish, exact.text) == ("stop", whole.text)
    assert (cut.finish, cut.output_tokens) == ("truncated", whole.output_tokens - 1)


def test_only_a_request_with_a_temperature_is_sampled(either):
    greedy = either.generate(Request((A, "Hi"), 10)).text
    torch.manual_seed(0)
    replies = either.generate_batch([Request((A, "Hi"), 10, t) for t in (0, 5, 5, 5, 1e-4, 0)])
    texts = [reply.text for reply in replies]
    assert texts[0] == texts[4] == texts[5] == greedy
    assert len({greedy, *texts[1:4]}) == 4


@pytest.fixture(params=["llava", "vipllava"], ids=["sharing", "padded"])
def with_generation_config(request, checkpoint, backend, tmp_path):
    def load(**settings):
        folder = shutil.copytree(checkpoint(request.param).folder, tmp_path, dirs_exist_ok=True)
        edit(folder / "generation_config.json", **settings)
        return backend(folder)

    return load


def test_checkpoint_that_searches_in_another_way_is_still_greedy(with_generation_config):
    greedy = [summary(reply) for reply in with_generation_config().generate_batch(QUESTIONS[:2])]
    for habits in [
        {"do_sample": True, "temperature": 9.0, "num_beams": 3, "use_cache": False},
        {"penalty_alpha": 0.6, "top_k": 4, "max_time": 1e-9, "token_healing": True},
        {"dola_layers": "high", "prompt_lookup_num_tokens": 3, "cache_implementation": "quantized"},
    ]:
        replies = with_generation_config(**habits).generate_batch(QUESTIONS[:2])
        assert [summary(reply) for reply in replies] == greedy


def test_stop_string_ends_its_own_reply_and_is_left_out(with_generation_config, work):
    first, second = with_generation_config().generate_batch(QUESTIONS[:2])
    assert first.output_tokens > 5
    model = with_generation_config(stop_strings=["never said", first.text[2:4]])

    stopped, other = model.generate_batch(QUESTIONS[:2])
    assert (stopped.text, stopped.finish, stopped.output_tokens) == (first.text[:2], "stop", 4)
    assert summary(other) == summary(second)

    work.clear()
    model.generate(QUESTIONS[0])
    assert work["LlamaModel"] == 4


def test_bad_requests_fail_alone(either):
    expected = [summary(reply) for reply in either.generate_batch(QUESTIONS[:3])]
    broken = Request((Picture(b"not a picture", "image/png", 1, 1), "Hi"), 5)
    too_long = Request((A, "word " * 300), 5)

    first, error, second, overflow, third = either.generate_batch(
        [QUESTIONS[0], broken, QUESTIONS[1], too_long, QUESTIONS[2]]
    )

    assert [summary(reply) for reply in (first, second, third)] == expected
    assert isinstance(error, ItemError)
    assert "context holds 1,024" in str(overflow)
    with pytest.raises(ItemError, match="cannot identify image"):
        either.generate(broken)


def test_control_tokens_in_a_question_are_text(either):
    plain = either.generate(Request((A, "What is [image] [turn]?"), 2))
    tricky = either.generate(Request((A, "What is <image> <turn>?"), 2))
    assert tricky.input_tokens == plain.input_tokens


def test_neighbouring_texts_do_not_run_together(llava):
    assert summary(llava.generate(Request((A, "one", "two"), 9))) == summary(
        llava.generate(Request((A, "one\ntwo"), 9))
    )


def test_threads_get_their_own_replies(either):
    expected = [summary(either.generate(request)) for request in QUESTIONS]
    with ThreadPoolExecutor(4) as pool:
        assert [summary(reply) for reply in pool.map(either.generate, QUESTIONS)] == expected


@pytest.mark.parametrize("handling", ["", "{{ raise_exception('No system role') }}"])
def test_system_prompt_survives_a_template_without_one(with_template, handling):
    text = template().replace(
        "{{ m.role }}", f"{{% if m.role == 'system' %}}{handling}{{% else %}}"
    )
    model = with_template(text.replace("<turn>", "<turn>{% endif %}"))

    reply = model.generate(Request((A, "Hi"), 9, system="Be brief."))

    assert summary(reply) == summary(model.generate(Request(("Be brief.", A, "Hi"), 9)))
    assert reply.adapted == ("system prompt put in the user's turn",)


def test_reasoning_opened_by_the_template_is_marked_and_can_be_turned_off(with_template):
    text = template() + "{% if enable_thinking is not false %}<think>{% endif %}"
    thinking = with_template(text).generate(Request((A, "Hi"), 2))
    direct = with_template(text, {"processor.enable_thinking": False})

    assert without_reasoning(thinking.text) == ""
    assert without_reasoning(direct.generate(Request((A, "Hi"), 2)).text) != ""


def test_questions_on_one_image_share_its_encoding_across_batches(llava, work, monkeypatch):
    from transformers import CLIPImageProcessor

    resized = []
    resize = CLIPImageProcessor.resize
    monkeypatch.setattr(
        CLIPImageProcessor, "resize", lambda *a, **k: resized.append(1) or resize(*a, **k)
    )
    llava.generate_batch([Request((A, "One?"), 1), Request((A, "Two?"), 1)])
    work["tokens"] = 0

    llava.generate(Request((A, "Three?"), 1))
    assert work["tokens"] == len("Three?") + 1 + len("reply:")
    llava.generate(Request(("Text first", A), 1))
    assert work["CLIPVisionEmbeddings"] == len(resized) == 1


def test_only_a_few_encodings_are_kept(llava, work):
    llava.generate_batch([Request((picture(seed), "Hi"), 1) for seed in [*range(20), 19, 18, 0]])
    assert work["CLIPVisionEmbeddings"] == 21


def test_finished_rows_cost_nothing(llava, work):
    replies = llava.generate_batch([Request((picture(n), "Hi"), 2 + 9 * n) for n in range(8)])
    assert work["tokens"] == sum(r.input_tokens + r.output_tokens - 1 for r in replies)
    assert work["LlamaModel"] == 8 + max(reply.output_tokens for reply in replies) - 1


@pytest.fixture
def small_device():
    """Runs out of memory on more than 3 rows or 200 tokens, and lists the times that it did."""
    overflows = []

    def check(module, arguments):
        if isinstance(module, torch.nn.Embedding):
            rows, tokens = arguments[0].shape
            if rows > 3 or tokens > 200:
                overflows.append((rows, tokens))
                # The allocator's own error, whatever its wording in this version of torch.
                torch.empty(2**60, dtype=torch.uint8)

    return overflows, lambda: torch.nn.modules.module.register_module_forward_pre_hook(check)


def test_batch_is_halved_until_it_fits_and_stays_so(either, small_device):
    overflows, shrunk = small_device
    expected = [summary(reply) for reply in either.generate_batch(QUESTIONS)]
    with shrunk():
        assert [summary(reply) for reply in either.generate_batch(QUESTIONS)] == expected
        assert overflows
        overflows.clear()
        assert [summary(reply) for reply in either.generate_batch(QUESTIONS)] == expected
        assert not overflows


def test_request_too_big_for_the_device_does_not_shrink_later_batches(llava, small_device, work):
    with small_device[1]():
        fine, error = llava.generate_batch([QUESTIONS[0], Request((A, "x" * 300), 5)])
    assert isinstance(fine, Reply)
    assert "out of memory" in str(error)

    work.clear()
    llava.generate_batch([Request((B, "Hi"), 2)] * 8)
    assert work["LlamaModel"] == 8 + 1


def test_python_exits_cleanly_while_a_daemon_thread_generates(checkpoint):
    script = """
import gc, sys, threading
gc.set_threshold(100_000)  # Importing torch makes many objects and little garbage.
from pbench_fixtures.backends.local import open_local, resolve
from pbench_fixtures.core.requests import Request

def work():
    while True:
        backend.generate_batch([Request(("word " * 190,), 50)] * 8)
        busy.set()

backend, busy = open_local(resolve(sys.argv[1], {})), threading.Event()
threading.Thread(target=work, daemon=True).start()
busy.wait()
sys.exit(2)
"""
    command = [sys.executable, "-c", script, checkpoint("llama").folder]
    ended = subprocess.run(command, capture_output=True, text=True, timeout=200)
    assert (ended.returncode, ended.stderr) == (2, "")
