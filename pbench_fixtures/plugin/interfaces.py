"""What a worker may ask of the controller about the pytest session, and how it gets to ask."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Protocol, TypeVar

if TYPE_CHECKING:
    from pbench_fixtures.core.items import Item, Key
    from pbench_fixtures.core.settings import Settings

T = TypeVar("T")


class Peer(Protocol):
    """The controller itself, or a connection to it."""

    def reach(self, interface: Callable[..., T]) -> T:
        """What implements `Session`, or one of the protocols in `engine.interfaces`."""


class Session(Protocol):
    def repeats(self) -> int: ...

    def load(self, with_suites: bool) -> tuple[Settings, tuple[Item, ...]]: ...

    def check_workers_tests(self) -> None: ...

    def remark(self, text: str) -> None: ...

    def is_last_to_finish(self, worker: str, tests: Sequence[tuple[Key, int]]) -> bool: ...

    def tries_to_reask(self) -> list[tuple[Key, int]]: ...

    def record_reasks(self, tries: Sequence[tuple[Key, int]], encoded: bytes) -> None: ...
