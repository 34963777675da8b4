"""One left-padded `generate` call for a whole batch. Works for any architecture."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import torch
from transformers import StoppingCriteria, StoppingCriteriaList

from pbench_fixtures.backends.local.ending import Ending
from pbench_fixtures.backends.local.likeliest import Likeliest


def generate_padded(
    network: Any,
    inputs: dict[str, Any],
    caps: Sequence[int],
    ending: Ending,
    decoding: dict[str, Any],
    likeliest: Sequence[Likeliest],
) -> list[list[int]]:
    """Each row's new tokens, up to its cap. Padding may follow its end."""
    if network.config.is_encoder_decoder:
        start = 1
    else:
        ids = inputs["input_ids"]
        start = ids.shape[1]
        if "attention_mask" in inputs:
            # A repetition penalty sees through the mask, and the padding is often the end token.
            # So pad with a token that the row has anyway.
            inputs = inputs | {"input_ids": ids.where(inputs["attention_mask"] == 1, ids[:, -1:])}
    if any(row.count for row in likeliest):
        decoding = decoding | {"custom_generate": _noting(likeliest)}
    rows = network.generate(
        **inputs,
        **decoding,
        max_new_tokens=max(caps),
        stopping_criteria=StoppingCriteriaList([_Finished(start, caps, ending)]),
    )
    return [row[start : start + cap] for row, cap in zip(rows.tolist(), caps, strict=True)]


def _noting(likeliest: Sequence[Likeliest]) -> Callable[..., Any]:
    """The usual loop of `generate`, with the raw logits of each step noted.

    A processor that is passed to `generate` runs after the penalties, and `output_logits` would
    hold the whole vocabulary for every step.
    """

    def note(input_ids: torch.Tensor, logits: torch.Tensor) -> torch.Tensor:
        for row, its_logits in zip(likeliest, logits, strict=True):
            row.note(its_logits)
        return logits

    def loop(model: Any, input_ids: torch.Tensor, logits_processor: Any, **arguments: Any) -> Any:
        logits_processor.insert(0, note)
        return model._sample(input_ids, logits_processor=logits_processor, **arguments)

    return loop


class _Finished(StoppingCriteria):
    def __init__(self, start: int, caps: Sequence[int], ending: Ending) -> None:
        self._start, self._caps, self._ending = start, caps, ending

    def __call__(self, input_ids: torch.Tensor, scores: Any, **kwargs: Any) -> Any:
        replies = input_ids[:, self._start :].tolist()
        finished = [
            len(reply) >= cap or self._ending.reached(reply)
            for reply, cap in zip(replies, self._caps, strict=True)
        ]
        return torch.tensor(finished, device=input_ids.device)
