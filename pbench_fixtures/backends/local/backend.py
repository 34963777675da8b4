"""Batches that survive a bad request and a full device."""

from __future__ import annotations

import threading
from collections.abc import Callable, Sequence

from pbench_fixtures.backends.local.shutdown import inside_torch
from pbench_fixtures.core.errors import FatalError, ItemError
from pbench_fixtures.core.requests import Reply, Request
from pbench_fixtures.core.settings import UNDER_TEST, Role
from pbench_fixtures.core.text import one_line


class LocalBackend:
    def __init__(
        self,
        answer: Callable[[Sequence[Request]], list[Reply]],
        batch_size: int,
        role: Role = UNDER_TEST,
    ) -> None:
        """`answer` runs one batch, all or nothing, and raises MemoryError if it does not fit."""
        self.batch_size = batch_size
        self._answer, self._role = answer, role
        self._fits = batch_size
        self._lock = threading.Lock()

    def generate(self, request: Request) -> Reply:
        (reply,) = self.generate_batch([request])
        if isinstance(reply, ItemError):
            raise reply
        return reply

    def generate_batch(self, requests: Sequence[Request]) -> list[Reply | ItemError]:
        replies: list[Reply | ItemError] = []
        with self._lock, inside_torch():
            while rest := requests[len(replies) : len(replies) + self._fits]:
                replies += self._halving(rest)
        return replies

    def _halving(self, requests: Sequence[Request]) -> list[Reply | ItemError]:
        try:
            return [*self._answer(requests)]
        except FatalError:
            raise
        except Exception as error:
            if len(requests) == 1:
                return [_item_error(error, self._role)]
            too_big = isinstance(error, MemoryError)
        # Retried out here, because the exception's traceback holds the failed batch's tensors.
        half = (len(requests) + 1) // 2
        replies = self._halving(requests[:half]) + self._halving(requests[half:])
        # One request that is too big even alone says nothing about the batches to come.
        if too_big and all(isinstance(reply, Reply) for reply in replies):
            self._fits = min(self._fits, half)
        return replies


def _item_error(error: Exception, role: Role) -> ItemError:
    if isinstance(error, ItemError):
        return ItemError(str(error))
    if isinstance(error, MemoryError):
        return ItemError(
            f"The local model ran out of memory on this request alone. {role.smaller_request} "
            f"Or use {role.option_flag} dtype=bfloat16."
        )
    return ItemError(
        f"The local model failed on this request ({type(error).__name__}: "
        f"{one_line(str(error), 300)})."
    )
