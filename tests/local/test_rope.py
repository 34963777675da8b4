"""With LongRoPE and dynamic RoPE too, a reply does not depend on the rest of its batch."""

import shutil

import pytest
from transformers import AutoModelForImageTextToText

from pbench_fixtures.core.requests import Request
from tests.local.edits import edit
from tests.local.plain import plain_reply, summary
from tests.local.tiny import picture

LONG = {
    "rope_type": "longrope",
    "short_factor": [1.0] * 8,
    "long_factor": [8.0] * 8,
    "original_max_position_embeddings": 64,
    "factor": 2.0,
}
DYNAMIC = {"rope_type": "dynamic", "factor": 500.0}


@pytest.mark.parametrize(
    ("family", "rope"), [("llava", LONG), ("vipllava", LONG), ("vipllava", DYNAMIC)]
)
def test_a_batch_equals_plain_generate(family, rope, checkpoint, backend, tmp_path):
    tiny = checkpoint(family)
    folder = shutil.copytree(tiny.folder, tmp_path / "model")
    rope = rope | {"rope_theta": 10_000.0}
    edit(folder / "config.json", "text_config", rope_parameters=rope, max_position_embeddings=128)
    edit(folder / "generation_config.json", eos_token_id=2)
    # With the template's 29 tokens: below 64, across it, above it, and at the end of the context.
    sizes = [(2, 12), (60, 12), (30, 12), (5, 12), (50, 12), (97, 2)]
    requests = [Request((picture(1), ("abcdefg" * 20)[:size]), cap) for size, cap in sizes]
    network = AutoModelForImageTextToText.from_pretrained(folder)

    replies = backend(folder).generate_batch(requests)

    assert [summary(reply) for reply in replies] == [
        plain_reply(network, tiny.processor, request) for request in requests
    ]
