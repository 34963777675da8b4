"""A reply's log-probabilities are those of one plain forward pass, however it was generated."""

import shutil
from dataclasses import replace

import pytest
import tokenizers
import torch
import transformers as hf

from pbench_fixtures.backends.local.likeliest import Likeliest, Speller
from pbench_fixtures.core.logprobs import MOST_LISTED, MOST_POSITIONS
from pbench_fixtures.core.requests import Request
from tests.local.edits import edit
from tests.local.plain import assert_plain_logprobs, summary
from tests.local.test_conversations import chat, message
from tests.local.test_rope import LONG
from tests.local.tiny import ENDS, picture

A, B = picture(1), picture(2)
ASKED = [
    Request((A, "What is it?"), 12, top_logprobs=5),
    Request((A, "Is the thing on the left bigger than the other one?"), 20, top_logprobs=5),
    Request((B, "What is it?"), 1, top_logprobs=5),
    Request(("No picture here.",), 12, top_logprobs=5),
    Request(("Text first, then", A, "and a question."), 30, top_logprobs=5),
    Request((A, B, "Same?"), 12, top_logprobs=2),
]
BOTH_PATHS = pytest.mark.parametrize("family", ["llava", "vipllava"], ids=["sharing", "padded"])


@pytest.mark.parametrize("family", ["llava", "qwen2_5_vl", "gemma3", "vipllava"])
def test_a_mixed_batch_equals_a_forward_pass_without_penalties(family, checkpoint, backend):
    model = checkpoint(family)

    replies = backend(model.folder).generate_batch(ASKED)

    for request, reply in zip(ASKED, replies, strict=True):
        assert_plain_logprobs(model.network, model.processor, request, reply)
        assert len(reply.logprobs) == reply.output_tokens
    ends = [model.processor.decode([token]) for token in ENDS]
    ended = [reply.logprobs[-1].text in ends for reply in replies]
    assert ended == [reply.finish == "stop" for reply in replies]
    assert set(ended) == {True, False}


@BOTH_PATHS
def test_the_temperature_changes_the_tokens_and_not_their_chances(family, checkpoint, backend):
    model = checkpoint(family)
    hot = replace(ASKED[0], temperature=5)
    torch.manual_seed(0)

    sampled, greedy = backend(model.folder).generate_batch([hot, ASKED[0]])

    assert sampled.text != greedy.text
    assert_plain_logprobs(model.network, model.processor, hot, sampled)


@BOTH_PATHS
def test_a_batch_that_is_split_keeps_each_row_its_own(family, checkpoint, backend, tmp_path):
    folder = shutil.copytree(checkpoint(family).folder, tmp_path / "model")
    rope = LONG | {"rope_theta": 10_000.0}
    edit(folder / "config.json", "text_config", rope_parameters=rope, max_position_embeddings=128)
    requests = [Request((A, "abcdefg" * size), 4, top_logprobs=5) for size in (1, 9, 2, 8)]
    network = hf.AutoModelForImageTextToText.from_pretrained(folder)

    replies = backend(folder).generate_batch(requests)

    for request, reply in zip(requests, replies, strict=True):
        assert_plain_logprobs(network, checkpoint(family).processor, request, reply)


@BOTH_PATHS
def test_only_those_who_ask_pay_and_no_reply_changes(family, checkpoint, backend, monkeypatch):
    model = backend(checkpoint(family).folder)
    unasked = [replace(request, top_logprobs=0) for request in ASKED]
    mixed = model.generate_batch([*unasked[:1], *ASKED[1:]])
    assert [bool(reply.logprobs) for reply in mixed] == [False, *[True] * 5]

    monkeypatch.setattr(torch.Tensor, "log_softmax", None)
    replies = model.generate_batch(unasked)

    assert [summary(reply) for reply in replies] == [summary(reply) for reply in mixed]
    assert not any(reply.logprobs for reply in replies)


def test_a_conversation_may_ask_for_them_itself(checkpoint, backend):
    model = backend(checkpoint("llava").folder)
    request = chat(message("user", A, "What is it?"), logprobs=True, top_logprobs=20)

    assert model.generate(request).logprobs == ()
    kept = model.generate(replace(request, top_logprobs=5)).logprobs
    assert kept == model.generate(replace(ASKED[0], max_tokens=8)).logprobs


def sentencepiece():
    pieces = ["<unk>", "</s>", "▁a", "▁red", "red", "▁.", "<0x0A>", "<0xE2>"]
    core = tokenizers.Tokenizer(tokenizers.models.Unigram([(p, -1.0) for p in pieces], 0, True))
    core.pre_tokenizer = tokenizers.pre_tokenizers.Metaspace()
    steps = tokenizers.decoders
    core.decoder = steps.Sequence(
        [steps.Replace("▁", " "), steps.ByteFallback(), steps.Fuse(), steps.Strip(" ", 1)]
    )
    return hf.TokenizersBackend(
        tokenizer_object=core, eos_token="</s>", clean_up_tokenization_spaces=True
    )


def test_tokens_keep_their_leading_space():
    tokenizer, likeliest = sentencepiece(), Likeliest(2)
    assert tokenizer.decode([3]) == "red"
    reply = [3, 5, 6, 7, 1]
    for _ in reply:
        likeliest.note(torch.tensor([0, 0, 0.1, 0.6, 0.3, 0, 0, 0]).log())

    tokens = Speller(tokenizer).logprobs(reply, likeliest)

    assert [token.text for token in tokens] == [" red", " .", "\n", "\ufffd", "</s>"]
    assert tokens[0].top == {" red": -0.5108, "red": -1.204}


def test_a_long_reply_keeps_only_its_start():
    likeliest = Likeliest(5)
    for _ in range(3000):
        likeliest.note(torch.tensor([0, 0, 0, 99.0, 0, 0, 0, 0]))

    tokens = Speller(sentencepiece()).logprobs([3] * 3000, likeliest)

    assert len(likeliest.positions) == MOST_POSITIONS
    assert len(tokens) == MOST_LISTED + 1  # The sure tokens after the opening are joined.
