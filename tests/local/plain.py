"""The yardstick: one request, through `generate`, as a model card would show it."""

import io
import math

import pytest
import torch
from PIL import Image


def plain_reply(network, processor, request):
    """The text, and the lengths in tokens of prompt and reply."""
    return continuation(network, processor, plain_inputs(processor, request), request.max_tokens)


def assert_plain_logprobs(network, processor, request, reply):
    """Against one forward pass over the prompt and the whole reply."""
    tokenizer, inputs = processor.tokenizer, dict(plain_inputs(processor, request))
    spellings = tokenizer.batch_decode([[token] for token in range(len(tokenizer))])
    written = torch.tensor([[spellings.index(token.text) for token in reply.logprobs]])
    for name, value in inputs.items():
        if name == "attention_mask" or name.endswith("type_ids"):
            inputs[name] = torch.cat([value, torch.full_like(written, name == "attention_mask")], 1)
    inputs["input_ids"] = torch.cat([inputs["input_ids"], written], 1)
    with torch.no_grad():
        expected = network(**inputs).logits[0, reply.input_tokens - 1 : -1].log_softmax(-1)
    assert reply.logprobs
    for token, row in zip(reply.logprobs, expected, strict=True):
        top = zip(*(each.tolist() for each in row.topk(request.top_logprobs)), strict=True)
        likely = {spellings[index]: value for value, index in top if value > math.log(0.001)}
        assert token.top == pytest.approx(likely, abs=1e-3)


def plain_inputs(processor, request):
    content = [
        {"type": "text", "text": part}
        if isinstance(part, str)
        else {"type": "image", "image": Image.open(io.BytesIO(part.data))}
        for part in request.parts
    ]
    system = [{"role": "system", "content": [{"type": "text", "text": request.system}]}]
    return processor.apply_chat_template(
        [*(system if request.system else []), {"role": "user", "content": content}],
        add_generation_prompt=True,
        tokenize=True,
        return_dict=True,
        return_tensors="pt",
    )


def continuation(network, processor, inputs, max_tokens):
    length = inputs["input_ids"].shape[1]
    row = network.generate(**inputs, do_sample=False, max_new_tokens=max_tokens)[0]
    tokens = row[length:].tolist()
    ends = network.generation_config.eos_token_id
    ended = tokens[-1] in (ends if isinstance(ends, list) else [ends])
    text = processor.decode(tokens[:-1] if ended else tokens, skip_special_tokens=True)
    return text.strip(), length, len(tokens)


def summary(reply):
    return reply.text, reply.input_tokens, reply.output_tokens
