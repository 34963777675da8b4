"""Real weights, downloaded by name."""

import io

import pytest
from PIL import Image, ImageDraw
from transformers import AutoModelForImageTextToText, AutoProcessor

from pbench_fixtures.backends.local import resolve
from pbench_fixtures.core.requests import Picture, Request
from tests.local.plain import assert_plain_logprobs, plain_reply, summary

MODEL = "HuggingFaceTB/SmolVLM2-256M-Video-Instruct"


def disc(colour):
    image, file = Image.new("RGB", (256, 256), "white"), io.BytesIO()
    ImageDraw.Draw(image).ellipse((48, 48, 208, 208), colour)
    image.save(file, "PNG")
    return Picture(file.getvalue(), "image/png", 256, 256)


@pytest.fixture
def real_folder(tmp_path):
    """The model, set to see the discs at their own size. At 512 pixels it does 4 times the work."""
    cached, size = resolve(MODEL, {}).locate(), {"longest_edge": 256}
    AutoProcessor.from_pretrained(
        cached, size=size, max_image_size=size, image_seq_len=16
    ).save_pretrained(tmp_path)
    for name in ("config.json", "generation_config.json", "model.safetensors"):
        (tmp_path / name).symlink_to(cached / name)
    return tmp_path


def test_mixed_batch_equals_plain_generate_one_at_a_time(backend, real_folder):
    red, blue = disc("red"), disc("blue")
    requests = [
        Request((red, "What colour is the circle? Answer with one word."), 8, top_logprobs=5),
        Request((red, "Describe the image in detail."), 6),
        Request(("First:", red, "Second:", blue, "What colour is the second circle?"), 12),
        Request(("What is the capital of France?",), 12, system="Be brief.", top_logprobs=5),
    ]
    network = AutoModelForImageTextToText.from_pretrained(real_folder, dtype="float32")
    processor = AutoProcessor.from_pretrained(real_folder, do_image_splitting=False)

    replies = backend(real_folder, {"processor.do_image_splitting": False}).generate_batch(requests)

    assert [summary(reply) for reply in replies] == [
        plain_reply(network, processor, request) for request in requests
    ]
    assert "red" in replies[0].text.lower()
    assert [reply.finish for reply in replies[:2]] == ["stop", "truncated"]
    assert "Paris" in replies[3].text
    for index in (0, 3):
        assert_plain_logprobs(network, processor, requests[index], replies[index])
    spelled = [token.text for token in replies[0].logprobs]
    assert "".join(spelled) == f" {replies[0].text}<end_of_utterance>"
