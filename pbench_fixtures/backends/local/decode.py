"""Writes the replies to several prompts together. A finished row leaves the batch."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import torch
from torch.nn.functional import pad
from transformers import Cache
from transformers.cache_utils import DynamicLayer

from pbench_fixtures.backends.local.ending import Ending
from pbench_fixtures.backends.local.likeliest import Likeliest
from pbench_fixtures.backends.local.prefill import Row

_ROOM = 64


def decode(
    network: Any, rows: Sequence[Row], ending: Ending, likeliest: Sequence[Likeliest]
) -> list[list[int]]:
    """Each row's new tokens, up to its end or its cap. Uses up the rows' attention."""
    replies: list[list[int]] = [[] for _ in rows]

    def goes_on(index: int, logits: torch.Tensor) -> bool:
        row, reply = rows[index], replies[index]
        likeliest[index].note(logits)
        reply.append(_choose(row, reply, logits))
        return not ending.reached(reply) and len(reply) < row.cap

    active = [index for index, row in enumerate(rows) if goes_on(index, row.logits)]
    if not active:
        return replies
    cache, mask = _left_padded([rows[index] for index in active])
    positions = torch.cat([rows[index].position for index in active], dim=-2)
    while active:
        mask, positions = pad(mask, (0, 1), value=1), positions + 1
        logits = network(
            input_ids=mask.new_tensor([replies[index][-1:] for index in active]),
            attention_mask=mask,
            position_ids=positions,
            cache=cache,
            use_cache=True,
        ).logits
        kept = [place for place, index in enumerate(active) if goes_on(index, logits[place])]
        if kept and len(kept) < len(active):
            cache.batch_select_indices(torch.tensor(kept))
            mask, positions = mask[kept], positions[..., kept, :]
        active = [active[place] for place in kept]
    return replies


def _choose(row: Row, reply: list[int], logits: torch.Tensor) -> int:
    so_far = torch.cat([row.prompt, row.prompt.new_tensor([reply])], dim=1)
    scores = row.adjust(so_far, logits.to(so_far.device, torch.float32))
    return int(torch.multinomial(scores.softmax(-1), 1) if row.sample else scores.argmax())


def _left_padded(rows: Sequence[Row]) -> tuple[Cache, torch.Tensor]:
    longest = max(row.prompt.shape[1] for row in rows)

    def stacked(states: Sequence[torch.Tensor]) -> torch.Tensor:
        return torch.cat([pad(state, (0, 0, longest - state.shape[2], 0)) for state in states])

    layers: list[Any] = []
    while rows[0].attention:
        # Layer by layer, so that the batch is never in memory twice.
        keys, values = zip(*(row.attention.pop(0) for row in rows), strict=True)
        layers.append(_PreallocatedLayer(stacked(keys), stacked(values)))
    masks = [pad(torch.ones_like(row.prompt), (longest - row.prompt.shape[1], 0)) for row in rows]
    return Cache(layers=layers), torch.cat(masks)


class _PreallocatedLayer(DynamicLayer):
    """Keeps room for the next tokens. `DynamicLayer` copies all that it holds at every step."""

    keys: torch.Tensor
    values: torch.Tensor

    def __init__(self, keys: torch.Tensor, values: torch.Tensor) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self.lazy_initialization(keys, values)
        self._keys = self.keys = keys
        self._values = self.values = values

    def update(
        self, key_states: torch.Tensor, value_states: torch.Tensor, *args: Any, **kwargs: Any
    ) -> tuple[torch.Tensor, torch.Tensor]:
        end = self.keys.shape[2] + 1
        if end > self._keys.shape[2]:
            self._keys = pad(self.keys, (0, 0, 0, _ROOM))
            self._values = pad(self.values, (0, 0, 0, _ROOM))
        self.keys, self.values = self._keys[:, :, :end], self._values[:, :, :end]
        self.keys[:, :, -1:], self.values[:, :, -1:] = key_states, value_states
        return self.keys, self.values

    def batch_select_indices(self, indices: torch.Tensor) -> None:
        end = self.keys.shape[2]
        self._keys, self._values = self._keys[indices], self._values[indices]
        self.keys, self.values = self._keys[:, :, :end], self._values[:, :, :end]
