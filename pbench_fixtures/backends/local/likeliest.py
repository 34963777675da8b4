"""The likeliest tokens at each position of a reply, as a server would report them."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import torch

from pbench_fixtures.core.logprobs import MOST_POSITIONS, Token, read_logprobs


class Likeliest:
    """Collects them for one reply."""

    def __init__(self, count: int) -> None:
        self.count = count
        """How many to list. With 0, nothing is computed."""
        self.positions: list[dict[int, float]] = []
        """The log-probabilities by token id."""

    def note(self, logits: torch.Tensor) -> None:
        """Takes the next position's logits, before the temperature and any penalty."""
        if self.count and len(self.positions) < MOST_POSITIONS:
            values, ids = logits.flatten().float().log_softmax(-1).topk(self.count)
            self.positions.append(dict(zip(ids.tolist(), values.tolist(), strict=True)))


class Speller:
    """Writes a token as it reads in the middle of a text."""

    def __init__(self, tokenizer: Any) -> None:
        self._tokenizer = tokenizer

    def logprobs(self, reply: Sequence[int], likeliest: Likeliest) -> tuple[Token, ...]:
        return read_logprobs(
            {
                "token": self._spelled(chosen),
                "top_logprobs": [
                    {"token": self._spelled(token), "logprob": value}
                    for token, value in top.items()
                ],
            }
            for chosen, top in zip(reply, likeliest.positions, strict=False)
        )

    def _spelled(self, token: int) -> str:
        # SentencePiece drops the space at the start of a text, so another token goes first.
        lead, lead_text = self._lead
        return self._decoded([*lead, token]).removeprefix(lead_text)

    @cached_property
    def _lead(self) -> tuple[list[int], str]:
        tokens = self._tokenizer.encode("a", add_special_tokens=False)
        return tokens, self._decoded(tokens)

    def _decoded(self, tokens: list[int]) -> str:
        return str(self._tokenizer.decode(tokens, clean_up_tokenization_spaces=False))
