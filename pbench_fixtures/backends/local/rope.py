"""Keeps a long prompt from changing the replies to the others in its batch.

With LongRoPE or dynamic RoPE, transformers chooses one set of frequencies for a whole batch, by
its longest row.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any


class RopeThresholds:
    def __init__(self, text_config: Any) -> None:
        parameters = getattr(text_config, "rope_parameters", None) or {}
        # Some models have a set of parameters for each type of layer.
        by_layer = [each for each in parameters.values() if isinstance(each, dict)]
        self._lengths: set[int] = set()
        for each in by_layer or [parameters]:
            kind = str(each.get("rope_type"))
            if kind == "longrope":
                self._lengths.add(each["original_max_position_embeddings"])
            elif "dynamic" in kind:
                self._lengths.add(text_config.max_position_embeddings)

    def passed(self, length: int) -> int:
        """Equal for rows that get the same frequencies."""
        return sum(length > threshold for threshold in self._lengths)

    def batches(self, lengths: Sequence[int], caps: Sequence[int]) -> list[list[int]]:
        """The rows, by index, that may be generated together. One that may cross is alone."""

        def stays_on_one_side(rows: list[int]) -> bool:
            # In a padded batch, a finished row goes on growing until the last one ends.
            longest = max(lengths[row] for row in rows) + max(caps[row] for row in rows)
            return self.passed(min(lengths[row] for row in rows)) == self.passed(longest)

        batches: list[list[int]] = []
        for row in range(len(lengths)):
            batch = next((each for each in batches if stays_on_one_side([*each, row])), None)
            if batch is None:
                batches.append([row])
            else:
                batch.append(row)
        return batches
