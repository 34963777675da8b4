"""All that a worker may ask of the controller. Under xdist, a call crosses to another process."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Protocol

from pbench_fixtures.backends.provider import Provider
from pbench_fixtures.core.errors import PbenchError
from pbench_fixtures.core.items import Item, Key
from pbench_fixtures.core.requests import Answer
from pbench_fixtures.core.results import Case, Result, Verdict
from pbench_fixtures.engine.jobs import Job
from pbench_fixtures.engine.selection import Selection


@dataclass(frozen=True)
class Share:
    """One process's part in calling the model."""

    worker: str
    calls: int
    """How many it makes at once."""
    is_paced: bool = False
    """Whether each attempt waits for its turn under --pb-rpm."""
    rank: int = 0
    neighbours: int = 1
    """How many workers its machine has."""
    remote: bool = False
    """It has neither the controller's files nor its folders."""


@dataclass(frozen=True)
class Briefing:
    """What a worker needs to know before its first test."""

    share: Share | None
    """None if another process calls the model."""
    stored: Mapping[Key, Result]
    """The baseline's entries."""
    recorded_with: Mapping[str, Mapping[str, str]]
    """The baseline's settings, by suite."""
    is_gated: bool


class Answers(Protocol):
    """The run, as its tests use it."""

    def start(self, worker: str, selection: Selection) -> Briefing: ...

    def submit(self, worker: str, question: Item | Key, batch: str | None, repeat: int) -> bool: ...

    def answer(
        self, worker: str, question: Item | Key, batch: str | None, repeat: int
    ) -> Result | None: ...

    def ask_llm(self, case: Case) -> tuple[Verdict, ...]: ...

    def ask_reader(self, case: Case) -> tuple[Verdict, ...]: ...

    def provider(self) -> Provider: ...

    def leave(self, worker: str) -> None: ...


class Jobs(Protocol):
    """The run's queue, as a process that calls the model uses it."""

    def has_work(self, worker: str, wait: bool) -> bool: ...

    def take(self, worker: str, most: int, with_media: bool) -> list[Job]: ...

    def wait_for_turn(self) -> bool: ...

    def deliver(self, key: Key, outcome: Answer | PbenchError) -> bool: ...

    def leave_batch(self, worker: str) -> None: ...

    def abort(self, cause: str) -> None: ...

    def end(self) -> None: ...

    def has_ended(self) -> bool: ...
