"""The one queue of jobs in a run. Workers pull from it, so none is sent twice or left idle."""

from __future__ import annotations

import threading
import time
from collections import deque
from collections.abc import Iterable

from pbench_fixtures.engine.requests import Job


class Board:
    def __init__(self, requests_per_minute: float | None = None) -> None:
        self._jobs: deque[tuple[int, Job]] = deque()
        self._changed = threading.Condition()
        self._closed = threading.Event()
        self._gap = 60 / requests_per_minute if requests_per_minute else 0.0
        self._next_turn = 0.0

    @property
    def closed(self) -> bool:
        return self._closed.is_set()

    def post(self, jobs: Iterable[tuple[int, Job]], *, urgent: bool = False) -> None:
        with self._changed:
            (self._jobs.extendleft if urgent else self._jobs.extend)(jobs)
            self._changed.notify_all()

    def wait_for_work(self) -> bool:
        """False once the board is closed."""
        with self._changed:
            self._changed.wait_for(lambda: self._jobs or self.closed)
            return not self.closed

    def take(self, most: int, leaving: int | None = None) -> list[tuple[int, Job]]:
        """Waits for a job, unless told how many to leave. Empty once the board is closed."""
        with self._changed:
            if leaving is None:
                self.wait_for_work()
            spare = 0 if self.closed else len(self._jobs) - (leaving or 0)
            return [self._jobs.popleft() for _ in range(min(most, spare))]

    def wait_for_turn(self) -> bool:
        """Spaces out the requests of the whole run. False if the board closed meanwhile."""
        with self._changed:
            now = time.monotonic()
            turn = max(now, self._next_turn)
            self._next_turn = turn + self._gap
        return not self._closed.wait(turn - now)

    def close(self) -> None:
        with self._changed:
            self._closed.set()
            self._changed.notify_all()
