"""The real SmolVLM2-256M: pixels to features, and prompts to replies with log-probabilities."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import torch
from torch.nn import functional
from transformers import AutoModelForImageTextToText, AutoTokenizer, DynamicCache

from pbench_fixtures import Reply

MODEL = "HuggingFaceTB/SmolVLM2-256M-Video-Instruct"
TOP_TOKENS = 5
PIXELS_PER_TOKEN = 64
"""The side of the square of pixels that becomes one token."""


@dataclass(frozen=True)
class Arithmetic:
    """How one half of the model is computed. It is a part of every key in the cache."""

    attention: str = "sdpa"
    threads: int = 1
    bfloat16: bool = True
    """Rounds each layer's output. This CPU would be too slow to multiply in bfloat16 as well."""
    bits: int | None = None
    group: int | None = None
    """How many weights share a scale. None means a whole row."""
    batch_size: int = 24
    causal: bool = False
    """For the vision tower."""


class Prompt(NamedTuple):
    tokens: list[int]
    positions: list[int]
    features: list[torch.Tensor]
    """They replace the image tokens. If there are none, those keep their own embedding."""


@functools.cache
def tokenizer() -> Any:
    return AutoTokenizer.from_pretrained(MODEL)


def image_token() -> int:
    return tokenizer().convert_tokens_to_ids("<image>")


@torch.inference_mode()
def encode(pixels: torch.Tensor, antialias: bool, arithmetic: Arithmetic) -> torch.Tensor:
    """The features of one square tile, with the position embeddings resized to it."""
    model = _model(arithmetic).model
    torch.set_num_threads(arithmetic.threads)
    tower = model.vision_model
    patches = tower.embeddings.patch_embedding(pixels[None])
    side = tower.embeddings.num_patches_per_side
    table = tower.embeddings.position_embedding.weight.T.reshape(1, -1, side, side)
    places = functional.interpolate(table, patches.shape[2:], mode="bilinear", antialias=antialias)
    hidden = (patches + places).flatten(2).transpose(1, 2)
    length = hidden.shape[1]
    mask = torch.full((1, 1, length, length), -torch.inf).triu(1) if arithmetic.causal else None
    hidden = tower.encoder(inputs_embeds=hidden, attention_mask=mask).last_hidden_state
    return model.connector(tower.post_layernorm(hidden))[0]


@torch.inference_mode()
def generate(prompts: Sequence[Prompt], max_tokens: int, arithmetic: Arithmetic) -> list[Reply]:
    """Greedy replies to one batch, which is padded on the left."""
    model = _model(arithmetic)
    torch.set_num_threads(arithmetic.threads)
    embed, end = (
        model.get_input_embeddings(),
        tokenizer().convert_tokens_to_ids("<end_of_utterance>"),
    )
    inputs = _padded([_embedded(prompt, embed) for prompt in prompts])
    mask = _padded([torch.ones(len(prompt.tokens), dtype=torch.long) for prompt in prompts])
    positions = _padded([torch.tensor(prompt.positions) for prompt in prompts])
    cache, rows = DynamicCache(), torch.arange(len(prompts))
    steps: list[list[tuple[list[int], list[float]]]] = [[] for _ in prompts]
    for _ in range(max_tokens):
        hidden = model.model.text_model(
            inputs_embeds=inputs, attention_mask=mask, position_ids=positions, cache=cache
        ).last_hidden_state
        top = model.lm_head(hidden[:, -1]).log_softmax(-1).topk(TOP_TOKENS)
        for row, tokens, values in zip(rows, top.indices, top.values, strict=True):
            steps[row].append((tokens.tolist(), values.tolist()))
        (going,) = (top.indices[:, 0] != end).nonzero(as_tuple=True)
        if not len(going):
            break
        cache.batch_select_indices(going)
        rows, inputs = rows[going], embed(top.indices[going, :1])
        mask, positions = functional.pad(mask[going], (0, 1), value=1), positions[going, -1:] + 1
    return [_reply(each, prompt, end) for each, prompt in zip(steps, prompts, strict=True)]


def _embedded(prompt: Prompt, embed: torch.nn.Module) -> torch.Tensor:
    tokens = torch.tensor(prompt.tokens)
    inputs = embed(tokens)
    if prompt.features:
        inputs[tokens == image_token()] = torch.cat(prompt.features)
    return inputs


def _padded(rows: list[torch.Tensor]) -> torch.Tensor:
    return torch.nn.utils.rnn.pad_sequence(rows, batch_first=True, padding_side="left")


def _reply(steps: list[tuple[list[int], list[float]]], prompt: Prompt, end: int) -> Reply:
    def listed(token: int, value: float) -> dict[str, Any]:
        return {"token": tokenizer().decode(token), "logprob": value}

    said = [tokens[0] for tokens, _ in steps]
    return Reply(
        tokenizer().decode(said, skip_special_tokens=True).strip(),
        finish="stop" if said[-1] == end else "truncated",
        input_tokens=len(prompt.tokens),
        output_tokens=len(said),
        logprobs=[
            listed(tokens[0], values[0]) | {"top_logprobs": list(map(listed, tokens, values))}
            for tokens, values in steps
        ],
    )


@functools.lru_cache(maxsize=2)
def _model(arithmetic: Arithmetic) -> Any:
    model = AutoModelForImageTextToText.from_pretrained(
        MODEL, dtype=torch.float32, attn_implementation=arithmetic.attention
    )
    for module in model.model.modules():
        if isinstance(module, torch.nn.Linear) and arithmetic.bits:
            module.weight.data = _quantised(module.weight.data, arithmetic.bits, arithmetic.group)
    for module in model.modules():
        if arithmetic.bfloat16 and hasattr(module, "weight"):
            module.weight.data = _rounded(module.weight.data)
            module.register_forward_hook(lambda _module, _inputs, output: _rounded(output))
    return model.eval()


def _rounded(values: torch.Tensor) -> torch.Tensor:
    return values.bfloat16().float()


def _quantised(weight: torch.Tensor, bits: int, group: int | None) -> torch.Tensor:
    groups = weight.reshape(-1, group or weight.shape[1])
    scale = groups.abs().amax(1, keepdim=True).clamp(min=1e-12) / (2 ** (bits - 1) - 1)
    return ((groups / scale).round() * scale).reshape(weight.shape)
