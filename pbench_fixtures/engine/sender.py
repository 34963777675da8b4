"""Calls the model: takes jobs from the queue, prepares their media and delivers the replies."""

from __future__ import annotations

import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from queue import SimpleQueue
from typing import NamedTuple

from pbench_fixtures.backends.provider import Caller, Provider, open_model
from pbench_fixtures.core.errors import FatalError, ItemError, PbenchError, described
from pbench_fixtures.core.items import Key
from pbench_fixtures.core.requests import Answer, Backend, BatchBackend, Reply, Request
from pbench_fixtures.engine.interfaces import Jobs, Share
from pbench_fixtures.engine.jobs import Job
from pbench_fixtures.engine.requests import build_request
from pbench_fixtures.media.prepare import Preparer

MAX_REPLY_CHARACTERS = 4_000_000
_LAST_REPLIES_SECONDS = 10
MANY_CALLS = 16
"""From this many calls at once, spare threads and a process of its own pay for themselves."""


class _Prepared(NamedTuple):
    request: Request
    longest_side: int
    key: Key


class Sender:
    def __init__(self, model: Provider, queue: Jobs, share: Share, cache: Path) -> None:
        """Opens the model on the caller's thread: on another, loading it would race with pytest."""
        self._model, self._queue, self._share = model, queue, share
        self._preparer = Preparer(cache)
        self._ready: SimpleQueue[_Prepared | None] = SimpleQueue()
        self._free_calls = threading.Semaphore(share.calls)
        self._stopped = False
        self._threads: list[threading.Thread] = []
        self._backend: Backend | None = None
        caller = Caller(share.rank, share.neighbours, self._pace if share.is_paced else None)
        try:
            self._backend = open_model(model, caller)
        except PbenchError as error:
            queue.abort(str(error))
        if isinstance(self._backend, BatchBackend):
            self._start(self._send_batches, self._backend)
        elif self._backend:
            # Few threads prepare pictures, because each keeps as much memory as its largest took.
            # They hand over through a queue, as a semaphore would let late requests overtake.
            for _ in range(min(share.calls, 2 * (os.cpu_count() or 1), 8)):
                self._start(self._prepare)
            # Spare threads keep the model busy while others wait to deliver a reply. A killed run
            # loses their replies too, so only a run with many calls at once has any.
            spare = share.calls // 4 if share.calls >= MANY_CALLS else 0
            for _ in range(share.calls + spare):
                self._start(self._send, self._backend)

    def join(self) -> None:
        """Until the run has ended and what is in flight is journalled, unless that hangs."""
        with suppress(PbenchError):
            while self._threads and self._threads[0].is_alive() and not self._queue.has_ended():
                self._threads[0].join(1)
        deadline = time.monotonic() + _LAST_REPLIES_SECONDS
        for thread in self._threads:
            # Python cannot exit safely while a thread is inside a model of this process.
            thread.join(deadline - time.monotonic() if self._model.runs_on == "server" else None)
        if close := getattr(self._backend, "close", None):
            close()

    def _start(self, work: Callable[..., None], *args: object) -> None:
        def guarded() -> None:
            try:
                work(*args)
            except BaseException as error:  # In silence, it would leave tests waiting for ever.
                with suppress(PbenchError):
                    self._queue.abort(described(error))
            finally:
                self._stopped = True
                self._ready.put(None)

        # Daemons, so that Ctrl-C does not wait for the slowest reply.
        self._threads.append(threading.Thread(target=guarded, daemon=True))
        self._threads[-1].start()

    def _prepare(self) -> None:
        while jobs := self._take(1):
            for prepared in self._prepared(jobs):
                self._ready.put(prepared)

    def _send(self, backend: Backend) -> None:
        while prepared := self._ready.get():
            with self._free_calls:
                if self._stopped:
                    return
                try:
                    outcome: Reply | Exception = backend.generate(prepared.request)
                except Exception as error:
                    outcome = error
                if isinstance(outcome, Exception):  # It may end the run, before any further call.
                    self._deliver(*prepared, outcome)
            if not isinstance(outcome, Exception):
                self._deliver(*prepared, outcome)
            del prepared  # Or every idle thread would hold a picture.

    def _send_batches(self, backend: BatchBackend) -> None:
        while jobs := self._take(backend.batch_size):
            if batch := list(self._prepared(jobs)):
                outcomes = backend.generate_batch([each.request for each in batch])
                for prepared, outcome in zip(batch, outcomes, strict=True):
                    self._deliver(*prepared, outcome)

    def _take(self, most: int) -> list[Job]:
        return self._queue.take(self._share.worker, most, self._share.remote)

    def _prepared(self, jobs: list[Job]) -> Iterator[_Prepared]:
        for job in jobs:
            try:
                yield _Prepared(*build_request(job, self._preparer), job.key)
            except Exception as error:
                self._queue.deliver(job.key, _expected(error))

    def _deliver(self, request: Request, side: int, key: Key, outcome: Reply | Exception) -> None:
        # A tracker's reply, with every point on every frame, is rightly longer than any text.
        if (
            isinstance(outcome, Reply)
            and not request.task
            and len(outcome.whole) > MAX_REPLY_CHARACTERS
        ):
            outcome = ItemError(
                f"The reply is over {MAX_REPLY_CHARACTERS:,} characters. Lower --pb-max-tokens."
            )
        delivered = Answer(outcome, side) if isinstance(outcome, Reply) else _expected(outcome)
        if not self._queue.deliver(key, delivered):
            self._stopped = True

    def _pace(self) -> None:
        if not self._queue.wait_for_turn():
            raise FatalError("The run has ended.")


def _expected(error: Exception) -> PbenchError:
    """A user's backend can raise anything, and the controller may not be able to import it."""
    if type(error).__module__ == PbenchError.__module__ and isinstance(error, PbenchError):
        return error
    return ItemError(described(error))
