"""A transformers model in this process. Importing this package does not import torch."""

from __future__ import annotations

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import TYPE_CHECKING

from pbench_fixtures.backends.local.backend import LocalBackend
from pbench_fixtures.backends.local.devices import place
from pbench_fixtures.backends.local.fields import check_fields
from pbench_fixtures.backends.local.shutdown import inside_torch
from pbench_fixtures.backends.local.weights import Weights, resolve
from pbench_fixtures.backends.provider import Caller, Provider
from pbench_fixtures.core.conversations import Conversation
from pbench_fixtures.core.errors import FatalError, ItemError, PbenchError
from pbench_fixtures.core.settings import ModelSpec
from pbench_fixtures.core.text import one_line

if TYPE_CHECKING:
    from pbench_fixtures.backends.local.prompts import Prompter

__all__ = ["LocalBackend", "LocalProvider", "Weights", "open_local", "resolve"]

# Workers ask at the same time, and transformers cannot be imported from two threads at once.
_checking = threading.Lock()


class LocalProvider(Provider):
    default_model = "HuggingFaceTB/SmolVLM2-2.2B-Instruct"
    default_max_tokens = 128
    option_names = None
    runs_on = "device"

    def __init__(self, spec: ModelSpec) -> None:
        super().__init__(spec)
        self._weights = resolve(spec.name, spec.options, spec.role)

    @property
    def identity(self) -> str:
        return self._weights.identity

    @property
    def checkpoint(self) -> dict[str, str]:
        return self._weights.described

    def cannot_take(self, conversation: Conversation) -> str | None:
        from pbench_fixtures.backends.local.turns import unprepared

        fields = conversation.fields
        try:
            check_fields(fields, conversation.temperature)
            messages = unprepared(conversation)
            with _checking:
                _prompter(self._weights).written(messages, fields.get("tools", []))
        except ItemError as error:
            return str(error)
        return None

    def after_fixtures(self) -> Provider:
        return self if self._weights.commit else LocalProvider(self.spec)

    def open(self, caller: Caller) -> LocalBackend | None:
        return open_local(self._weights, caller.rank, caller.neighbours)


def open_local(weights: Weights, rank: int = 0, workers: int = 1) -> LocalBackend | None:
    """Loads the model for worker `rank` of the `workers` on this machine.

    Returns None for a worker that has no device of its own.
    """
    with _loading(weights):
        placement = place(weights.options.device, rank, workers, weights.options.role)
        if placement is None:
            return None
        from pbench_fixtures.backends.local.loading import load

        return LocalBackend(
            load(weights, placement), weights.options.batch_size, weights.options.role
        )


@lru_cache(maxsize=1)
def _prompter(weights: Weights) -> Prompter:
    """Kept here, because a provider is pickled for the workers."""
    with _loading(weights):
        from pbench_fixtures.backends.local.loading import load_prompter

        return load_prompter(weights)


@contextmanager
def _loading(weights: Weights) -> Iterator[None]:
    try:
        with inside_torch():
            yield
    except PbenchError as error:
        raise FatalError(str(error)) from error
    except Exception as error:
        # A checkpoint can be broken in more ways than transformers has exception types.
        raise FatalError(
            f'Model "{weights.name}" could not be loaded ({type(error).__name__}: '
            f"{one_line(str(error), 300)}). Check that its files are whole, that it fits in "
            "memory, and that the installed transformers supports it."
        ) from error
