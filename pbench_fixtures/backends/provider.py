"""What every kind of backend says about itself, and the one way to open a model."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache
from typing import ClassVar, Literal, TypeAlias

from pbench_fixtures.core import registry
from pbench_fixtures.core.conversations import Conversation
from pbench_fixtures.core.errors import FatalError, PbenchError, UsageError, described
from pbench_fixtures.core.requests import Backend, Reply
from pbench_fixtures.core.settings import ModelSpec, Settings

LookUp: TypeAlias = Callable[[str, str], Reply]
"""Gives the reply for a suite's name and an item's id."""


@dataclass(frozen=True)
class Caller:
    """The process that is going to call a model."""

    rank: int = 0
    neighbours: int = 1
    """How many workers its machine has."""
    pace: Callable[[], None] | None = None
    """To be called before each attempt. It waits until --pb-rpm allows one."""


class Provider:
    """One model of one kind of backend, checked but not yet loaded. It can be pickled."""

    default_model: ClassVar[str | None] = None
    """None names the model after its backend."""
    default_max_tokens: ClassVar[int] = 512
    option_names: ClassVar[frozenset[str] | None] = frozenset({"shots"})
    """The keys that --pb-model-option may have. None leaves them to the provider."""
    is_called: ClassVar[bool] = True
    """False if its replies are looked up. It then sees no media, and `look_up` is used."""
    is_guess: ClassVar[bool] = False
    """Whether its replies come from no model at all."""
    is_chat: ClassVar[bool] = True
    """Whether it gets only text, pictures and sound, and never a task's whole video."""
    reads_predictions: ClassVar[bool] = False
    runs_on: ClassVar[Literal["server", "worker", "device"]] = "worker"
    """A server has an `Endpoint`, which any process can call. A worker's model is in the process
    whose fixtures may have changed it. A device's is loaded once for each, and takes batches."""

    def __init__(self, spec: ModelSpec) -> None:
        """Raises whatever can be known to be wrong before a test runs."""
        self.spec = spec
        if self.option_names is not None and (unknown := spec.options.keys() - self.option_names):
            raise UsageError(
                f'{spec.role.option_flag}: the {spec.backend} backend has no "{min(unknown)}". '
                "Remove it there, or from its variable or its ini key. "
                f"To add a field to each API request, use {spec.role.body_flag}."
            )

    @property
    def identity(self) -> str | None:
        """Changes with anything that can change a reply. None if that cannot be known."""
        return None

    @property
    def checkpoint(self) -> dict[str, str]:
        """What a report shows of the model beside its name."""
        return {}

    def cannot_take(self, conversation: Conversation) -> str | None:
        """Why the model could not be sent this as it is written, with the remedy."""
        return None

    def after_fixtures(self) -> Provider:
        """The same model, once fixtures have had the chance to put its files in place."""
        return self

    def open(self, caller: Caller) -> Backend | None:
        """None if this caller has no device to run it on."""
        raise NotImplementedError

    def look_up(self, guesses: Mapping[str, Mapping[str, str]]) -> LookUp:
        """`guesses` has the blind prior's replies, by suite and id."""
        raise NotImplementedError


@cache
def provider_class(backend: str) -> type[Provider]:
    found: type[Provider] = registry.load(registry.BACKENDS.get(backend, registry.OWN_BACKEND))
    return found


def provider_of(spec: ModelSpec) -> Provider:
    return provider_class(spec.backend)(spec)


def sends_media(settings: Settings) -> bool:
    return provider_class(settings.backend).is_called and not settings.no_media


def open_model(provider: Provider, caller: Caller) -> Backend | None:
    """Whatever goes wrong is a `PbenchError`, so that nobody is left waiting for the model."""
    try:
        return provider.open(caller)
    except PbenchError:
        raise
    except (Exception, SystemExit) as error:
        name = provider.spec.backend
        raise FatalError(f'Backend "{name}" failed to start: {described(error)}') from error


def open_alone(provider: Provider) -> Backend:
    """For a process that shares the model with no other."""
    backend = open_model(provider, Caller())
    assert backend, "the first worker of a machine always has a device"
    return backend
