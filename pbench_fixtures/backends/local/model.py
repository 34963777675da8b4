"""A loaded model: a batch of requests in, their replies out."""

from __future__ import annotations

import re
import time
from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import groupby
from typing import Any, NamedTuple

import torch
from transformers import BatchFeature

from pbench_fixtures.backends.local import calls
from pbench_fixtures.backends.local.decode import decode
from pbench_fixtures.backends.local.ending import Ending
from pbench_fixtures.backends.local.fields import sampling_of, tools_of
from pbench_fixtures.backends.local.likeliest import Likeliest, Speller
from pbench_fixtures.backends.local.packing import pack_linear_layers
from pbench_fixtures.backends.local.padded import generate_padded
from pbench_fixtures.backends.local.prefill import Prefiller, Row, can_share
from pbench_fixtures.backends.local.prompts import Prompter
from pbench_fixtures.backends.local.rope import RopeThresholds
from pbench_fixtures.core.errors import FatalError, ItemError
from pbench_fixtures.core.reasoning_markers import OPENING, is_marker
from pbench_fixtures.core.requests import Coordinates, Reply, Request
from pbench_fixtures.core.text import one_line
from pbench_fixtures.core.tool_calls import ToolCall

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
# PaliGemma's and Florence-2's.
_LOCATION = re.compile(r"<loc_?\d+>")


class Generated(NamedTuple):
    prompt: list[int]
    tokens: list[int]
    size_seen: tuple[int, int] | None
    """The width and height to which the processor resized the last image, if it tells."""
    likeliest: Likeliest


class Model:
    def __init__(self, network: Any, prompter: Prompter) -> None:
        self._network = network
        self._prompter = prompter
        self._ending = Ending(network.generation_config, prompter.tokenizer)
        self._speller = Speller(prompter.tokenizer)
        for name in _UNUSED_SETTINGS:
            setattr(network.generation_config, name, None)
        text_config = network.config.get_text_config(decoder=True)
        self._context: int | None = getattr(text_config, "max_position_embeddings", None)
        self._rope = RopeThresholds(text_config)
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
        replies = []
        for request, each in zip(requests, generated, strict=True):
            reply = self._reply(request, each.prompt, each.tokens, seconds, each.size_seen)
            logprobs = self._speller.logprobs(each.tokens[: reply.output_tokens], each.likeliest)
            replies.append(replace(reply, logprobs=logprobs))
        return replies

    def _generate_sharing(
        self, prefiller: Prefiller, requests: Sequence[Request]
    ) -> list[Generated]:
        # All are encoded first, so that a bad one is found before the model does any work.
        encoded = {index: self._inputs([request]) for index, request in enumerate(requests)}
        prompts = [inputs["input_ids"][0].tolist() for inputs in encoded.values()]
        sizes = [self._sizes_seen([requests[i]], inputs)[0] for i, inputs in encoded.items()]
        caps = [self._cap(r, len(prompt)) for r, prompt in zip(requests, prompts, strict=True)]

        def read(index: int) -> Row:
            pictures, decoding = requests[index].pictures, self._decoding(requests[index])
            # What was read with other frequencies cannot be continued.
            media = pictures and (pictures, self._rope.passed(len(prompts[index])))
            return prefiller.read(encoded.pop(index), media, caps[index], decoding)

        likeliest = [Likeliest(request.top_logprobs) for request in requests]
        replies: dict[int, list[int]] = {}
        for batch in self._rope.batches([len(prompt) for prompt in prompts], caps):
            rows = [read(index) for index in batch]
            written = decode(self._network, rows, self._ending, [likeliest[i] for i in batch])
            replies.update(zip(batch, written, strict=True))
        return [
            Generated(prompts[i], replies[i], sizes[i], likeliest[i]) for i in range(len(requests))
        ]

    def _generate_padded(self, requests: Sequence[Request]) -> list[Generated]:
        def kind(request: Request) -> object:
            # Few processors can batch requests that have images with requests that have none.
            parts = set(map(type, request.parts))
            # As text, because the order of a tool's keys reaches the prompt.
            return parts, sampling_of(request), repr(tools_of(request))

        return [each for _, run in groupby(requests, kind) for each in self._one_kind(list(run))]

    def _one_kind(self, requests: Sequence[Request]) -> list[Generated]:
        inputs = self._inputs(requests)
        ids = inputs["input_ids"]
        real = inputs.get("attention_mask", torch.ones_like(ids)) == 1
        prompts = [row[keep].tolist() for row, keep in zip(ids, real, strict=True)]
        caps = [self._cap(r, len(prompt)) for r, prompt in zip(requests, prompts, strict=True)]
        batches = self._rope.batches([len(prompt) for prompt in prompts], caps)
        if len(batches) > 1:
            apart: dict[int, Generated] = {}
            for batch in batches:
                apart.update(zip(batch, self._one_kind([requests[i] for i in batch]), strict=True))
            return [apart[index] for index in range(len(requests))]
        decoding = self._decoding(requests[0])
        likeliest = [Likeliest(request.top_logprobs) for request in requests]
        replies = generate_padded(self._network, inputs, caps, self._ending, decoding, likeliest)
        return list(map(Generated, prompts, replies, self._sizes_seen(requests, inputs), likeliest))

    def _sizes_seen(
        self, requests: Sequence[Request], inputs: dict[str, Any]
    ) -> list[tuple[int, int] | None]:
        """Of each request's last still image, if the processor resizes to a grid as Qwen's does."""
        pictures = [(i, picture) for i, r in enumerate(requests) for picture in r.pictures]
        grids = inputs.get("image_grid_thw", ())
        patch = getattr(self._prompter.image_processor, "patch_size", None)
        sizes: list[tuple[int, int] | None] = [None] * len(requests)
        if isinstance(patch, int) and len(grids) == len(pictures):
            for (index, picture), (_, rows, columns) in zip(pictures, grids, strict=True):
                if picture.seconds is None:
                    sizes[index] = (int(columns) * patch, int(rows) * patch)
        return sizes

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
        return sampling_of(request) | {
            "do_sample": bool(request.temperature),
            "num_beams": 1,
            "num_return_sequences": 1,
            "return_dict_in_generate": False,
            # Checkpoints saved during training often have it off.
            "use_cache": True,
            "eos_token_id": sorted(self._ending.tokens) or None,
            "pad_token_id": self._prompter.tokenizer.pad_token_id,
        }

    def _text(self, tokens: list[int], call_marks: Collection[str] = ()) -> str:
        """Without special tokens, but for places, `call_marks` and the markers of reasoning."""
        tokenizer = self._prompter.tokenizer

        def is_kept(token: int) -> bool:
            text = tokenizer.decode([token])
            if text in call_marks or _LOCATION.fullmatch(text):
                # An ordinary token stays in its run, since decoding may strip a run's first space.
                return not tokenizer.decode([token], skip_special_tokens=True)
            return is_marker(text)

        return "".join(
            tokenizer.decode(list(run), skip_special_tokens=not kept)
            for kept, run in groupby(tokens, is_kept)
        ).strip()

    def _reply(
        self,
        request: Request,
        prompt: list[int],
        tokens: list[int],
        seconds: float,
        size_seen: tuple[int, int] | None = None,
    ) -> Reply:
        length = self._ending.length(tokens)
        end = length - 1 if length and tokens[length - 1] in self._ending.tokens else length
        # The template may open the reasoning. Unmarked, a cut-off thought would be graded.
        lead = self._text(prompt[-8:])
        opened = "".join(mark[0] for mark in OPENING.finditer(lead) if mark.end() == len(lead))
        may_call = tools_of(request) and request.extra_body.get("tool_choice") != "none"
        text = opened + self._text(tokens[:end], calls.MARKS if may_call else ())
        text, made = self._ending.before_stop_string(text), list[ToolCall]()
        if may_call:
            text, made = self._take_calls(text, request.tools, prompt, tokens[:end])
        only_one = request.extra_body.get("parallel_tool_calls") is False
        return Reply(
            text.strip(),
            finish="truncated" if length is None else "stop",
            input_tokens=len(prompt),
            output_tokens=length or len(tokens),
            seconds=seconds,
            adapted=(_SYSTEM_MOVED,) if request.system and not self._prompter.takes_system else (),
            coordinates=Coordinates("qwen2.5", sent=size_seen) if size_seen else None,
            tool_calls=tuple(made[:1] if only_one else made),
        )

    def _take_calls(
        self, text: str, tools: list[dict[str, Any]], prompt: list[int], tokens: list[int]
    ) -> calls.Read:
        if not self._prompter.has_call_parser:
            return calls.in_common_forms(text, tools, str(self._prompter.processor.chat_template))
        said, made = calls.by_response_template(self._prompter.tokenizer, prompt, tokens, tools)
        return self._ending.before_stop_string(said) if made else text, made
