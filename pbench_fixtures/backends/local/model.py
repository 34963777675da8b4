"""A loaded model: a batch of requests in, their replies out."""

from __future__ import annotations

import time
from collections.abc import Sequence
from itertools import groupby
from typing import Any

import torch
from transformers import BatchFeature

from pbench_fixtures.backends.local.decode import decode
from pbench_fixtures.backends.local.ending import Ending
from pbench_fixtures.backends.local.packing import pack_linear_layers
from pbench_fixtures.backends.local.padded import generate_padded
from pbench_fixtures.backends.local.prefill import Prefiller, can_share
from pbench_fixtures.backends.local.prompts import Prompter
from pbench_fixtures.core.errors import FatalError, ItemError
from pbench_fixtures.core.reasoning_markers import OPENING, is_marker
from pbench_fixtures.core.requests import Reply, Request
from pbench_fixtures.core.text import one_line

_SYSTEM_MOVED = "system prompt put in the user's turn"
# Settings of generation_config.json that `generate` does not get.
_UNUSED_SETTINGS = (
    # Other ways to search than greedy or sampled.
    *("penalty_alpha", "dola_layers", "constraints", "force_words_ids", "token_healing"),
    # Ways to go faster, which take one request at a time or need other libraries.
    *("prompt_lookup_num_tokens", "assistant_early_exit", "use_mtp", "cache_implementation"),
    # A reply must not depend on the machine's speed.
    "max_time",
    # `Ending` applies these.
    "stop_strings",
)

Generated = tuple[list[int], list[int]]
"""The tokens of a prompt and of its reply."""


class Model:
    def __init__(self, network: Any, prompter: Prompter) -> None:
        self._network = network
        self._prompter = prompter
        self._ending = Ending(network.generation_config, prompter.tokenizer)
        for name in _UNUSED_SETTINGS:
            setattr(network.generation_config, name, None)
        text_config = network.config.get_text_config(decoder=True)
        self._context: int | None = getattr(text_config, "max_position_embeddings", None)
        self._prefiller = None
        if can_share(network):
            self._prefiller = Prefiller(network)
            prompter.reuse_pixels()
            # An adapter's layers read the weights of those that they wrap.
            if not hasattr(network, "peft_config"):
                pack_linear_layers(network)

    def __call__(self, requests: Sequence[Request]) -> list[Reply]:
        started = time.perf_counter()
        try:
            with torch.inference_mode():
                if self._prefiller:
                    generated = self._generate_sharing(self._prefiller, requests)
                else:
                    generated = self._generate_padded(requests)
        except RuntimeError as error:
            # Only CUDA has a type for it.
            if any(sign in str(error) for sign in ("out of memory", "can't allocate memory")):
                if self._prefiller:
                    self._prefiller.forget()
                raise MemoryError from error
            if isinstance(error, torch.AcceleratorError):
                raise FatalError(
                    f"The local model's device failed ({one_line(str(error))}), and cannot "
                    "recover in this process. Continue with --pb-resume."
                ) from error
            raise
        seconds = (time.perf_counter() - started) / len(requests)
        return [
            self._reply(request, prompt, tokens, seconds)
            for request, (prompt, tokens) in zip(requests, generated, strict=True)
        ]

    def _generate_sharing(
        self, prefiller: Prefiller, requests: Sequence[Request]
    ) -> list[Generated]:
        # All are encoded first, so that a bad one is found before the model does any work.
        encoded = [self._inputs([request]) for request in requests]
        prompts = [inputs["input_ids"][0].tolist() for inputs in encoded]
        caps = [self._cap(r, len(prompt)) for r, prompt in zip(requests, prompts, strict=True)]
        rows = [
            prefiller.read(encoded.pop(0), request.pictures, cap, self._decoding(request))
            for request, cap in zip(requests, caps, strict=True)
        ]
        return list(zip(prompts, decode(self._network, rows, self._ending), strict=True))

    def _generate_padded(self, requests: Sequence[Request]) -> list[Generated]:
        generated: list[Generated] = []
        # Few processors can batch requests that have images with requests that have none.
        for _, run in groupby(requests, lambda r: (r.temperature, set(map(type, r.parts)))):
            batch = list(run)
            inputs = self._inputs(batch)
            ids = inputs["input_ids"]
            real = inputs.get("attention_mask", torch.ones_like(ids)) == 1
            prompts = [row[keep].tolist() for row, keep in zip(ids, real, strict=True)]
            caps = [self._cap(r, len(prompt)) for r, prompt in zip(batch, prompts, strict=True)]
            decoding = self._decoding(batch[0])
            replies = generate_padded(self._network, inputs, caps, self._ending, decoding)
            generated += zip(prompts, replies, strict=True)
        return generated

    def _inputs(self, requests: Sequence[Request]) -> dict[str, Any]:
        inputs = BatchFeature(self._prompter.encode(requests))
        return dict(inputs.to(self._network.device, self._network.dtype))

    def _cap(self, request: Request, prompt_length: int) -> int:
        if self._context is None:
            return request.max_tokens
        if prompt_length >= self._context:
            role = self._prompter.role
            raise ItemError(
                f"The prompt has {prompt_length:,} tokens, and the local model's context holds "
                f"{self._context:,}. {role.smaller_request} If the processor tiles images, stop "
                f"that with {role.option_flag} processor.NAME=VALUE."
            )
        return min(request.max_tokens, self._context - prompt_length)

    def _decoding(self, request: Request) -> dict[str, Any]:
        """What overrides the checkpoint's generation_config.json."""
        sampling = {"temperature": float(request.temperature)} if request.temperature else {}
        return sampling | {
            "do_sample": bool(sampling),
            "num_beams": 1,
            "num_return_sequences": 1,
            "return_dict_in_generate": False,
            # Checkpoints saved during training often have it off.
            "use_cache": True,
            "eos_token_id": sorted(self._ending.tokens) or None,
            "pad_token_id": self._prompter.tokenizer.pad_token_id,
        }

    def _text(self, tokens: list[int]) -> str:
        """Without special tokens, but for those that tell reasoning from the answer."""
        tokenizer = self._prompter.tokenizer
        runs = groupby(tokens, lambda token: is_marker(tokenizer.decode([token])))
        return "".join(
            tokenizer.decode(list(run), skip_special_tokens=not marks) for marks, run in runs
        ).strip()

    def _reply(
        self, request: Request, prompt: list[int], tokens: list[int], seconds: float
    ) -> Reply:
        length = self._ending.length(tokens)
        end = length - 1 if length and tokens[length - 1] in self._ending.tokens else length
        # The template may open the reasoning. Unmarked, a cut-off thought would be graded.
        lead = self._text(prompt[-8:])
        opened = "".join(mark[0] for mark in OPENING.finditer(lead) if mark.end() == len(lead))
        text = opened + self._text(tokens[:end])
        return Reply(
            self._ending.before_stop_string(text).strip(),
            finish="truncated" if length is None else "stop",
            input_tokens=len(prompt),
            output_tokens=length or len(tokens),
            seconds=seconds,
            adapted=(_SYSTEM_MOVED,) if request.system and not self._prompter.takes_system else (),
        )
