"""The one queue of a run. It is on the controller, so that every limit holds for the whole run.

A job waits in a line. A batch, the items of one test function, has a line that is served only
while a worker is inside that function's fixtures. Questions that are asked singly go first.
"""

from __future__ import annotations

import math
import threading
import time
from collections import Counter, OrderedDict, defaultdict
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from itertools import chain
from typing import Protocol

from pbench_fixtures.backends.failed_calls import is_failed_call
from pbench_fixtures.backends.outage import OutageWatch
from pbench_fixtures.core.errors import FatalError, ItemError, OutageError, PbenchError, described
from pbench_fixtures.core.items import Item, Key, Rubric
from pbench_fixtures.core.redaction import Redactor
from pbench_fixtures.core.requests import Answer, Reply
from pbench_fixtures.core.settings import Settings
from pbench_fixtures.core.text import one_line
from pbench_fixtures.engine.jobs import Job

_SINGLES = ""
_STALLED_SECONDS = 2.0


class Replies(Protocol):
    """Replies that need no call: the journal, a predictions file or the blind prior."""

    def get(self, job: Job) -> Answer | None: ...

    def put(self, job: Job, answer: Answer) -> None: ...


@dataclass(frozen=True)
class Limits:
    """How many jobs may be taken and not yet delivered."""

    in_all: float = math.inf
    each: float = math.inf
    own_only: bool = False
    """Whether a worker sends only what its own fixtures have been run for."""


@dataclass(eq=False)
class Ticket:
    job: Job
    line: str
    answer: Answer | None = None
    reused: bool = False
    error: str | None = None
    settled: bool = False


class RequestQueue:
    def __init__(
        self,
        settings: Settings,
        limits: Limits,
        replies: Replies,
        judge_ahead: Callable[[Key, Reply], None] | None,
        items: Mapping[Key, Item],
    ) -> None:
        """`judge_ahead` has the LLM judge's verdicts ready by the time that a test wants them."""
        self._limits, self._replies, self._judge_ahead = limits, replies, judge_ahead
        self._redactor, self._items = Redactor.of(settings), items
        self._judges = ThreadPoolExecutor(settings.concurrency)
        self._model_watch: OutageWatch[Ticket] = OutageWatch(settings.concurrency)
        self._judge_watch: OutageWatch[Ticket] = OutageWatch(settings.concurrency)
        self._gap = 60 / settings.rpm if settings.rpm else 0.0
        self._next_turn = 0.0
        # To stop early saves nothing if the model has run far ahead of the tests.
        self._most_ahead = (
            2 * max(settings.concurrency, settings.repeats)
            if settings.rules.stop_early
            else math.inf
        )
        self._ahead: set[Key] = set()
        self._last_release = time.monotonic()

        self._changed = threading.Condition()
        self._tickets: dict[Key, Ticket] = {}
        self._lines: defaultdict[str, OrderedDict[Key, Ticket]] = defaultdict(OrderedDict)
        self._lines[_SINGLES] = OrderedDict()
        self._taken: dict[Key, tuple[str, Ticket]] = {}
        self._unsettled: Counter[str] = Counter()
        self._batch_of: dict[str, str] = {}
        self._leaving: set[str] = set()
        self._ended = threading.Event()
        self.fault: str | None = None

    def submit(self, worker: str, jobs: Iterable[Job], batch: str | None = None) -> None:
        line = batch or (worker if self._limits.own_only else _SINGLES)
        with self._changed:
            for job in () if self.has_ended() else jobs:
                if job.key not in self._tickets:
                    self._add(Ticket(job, line))
                    self._changed.notify_all()
            if batch and self._batch_of.get(worker) != batch:
                self._batch_of[worker] = batch
                self._changed.notify_all()

    def wait(self, key: Key) -> Ticket | None:
        """None if the run ended first, or if the key is not in the queue, or no longer."""
        with self._changed:
            ticket = self._tickets.get(key)
            while ticket and not ticket.settled and not self.has_ended():
                self._changed.wait(_STALLED_SECONDS)
                stalled = time.monotonic() - self._last_release > _STALLED_SECONDS
                if stalled and not self._taken and key in self._lines[ticket.line]:
                    # Tests run in another order than the queue's, and wait for one another.
                    self._most_ahead *= 2
                    self._last_release = time.monotonic()
                    self._changed.notify_all()
            # A test that is run again asks again.
            self._tickets.pop(key, None)
            if ticket is None or not ticket.settled:
                return None
            # The end of its first run may be reported late, and release the second run's job.
            return ticket if ticket.answer or ticket.error is not None else None

    def release(self, key: Key) -> None:
        """The item's test is over, whether or not it asked."""
        with self._changed:
            self._ahead.discard(key)
            self._last_release = time.monotonic()
            if (ticket := self._tickets.get(key)) and self._lines[ticket.line].pop(key, None):
                self._settle(self._tickets.pop(key))
            elif self._most_ahead < math.inf:
                self._changed.notify_all()

    def ask_freely(self) -> None:
        """Lets the model run as far ahead of the tests as it can: nothing will stop early now."""
        with self._changed:
            self._most_ahead = math.inf
            self._changed.notify_all()

    def leave_batch(self, worker: str) -> None:
        """Waits for the rest of the batch, because the worker's fixtures are about to end."""
        with self._changed:
            batch = self._batch_of[worker]
            self._leaving.add(batch)
            self._changed.notify_all()
            self._changed.wait_for(lambda: not self._unsettled[batch] or self.has_ended())
            del self._batch_of[worker]

    def has_work(self, worker: str, wait: bool) -> bool:
        """With `wait`, False only once the run has ended."""
        with self._changed:
            while not self.has_ended():
                if (found := any(self._lines[name] for name in self._lines_of(worker))) or not wait:
                    return found
                self._changed.wait()
            return False

    def take(self, worker: str, most: int, with_media: bool) -> list[Job]:
        """Waits for a job. Empty once the run has ended."""
        jobs: list[Job] = []
        while not jobs and not self.has_ended():
            tickets: list[Ticket] = []
            with self._changed:
                while len(tickets) < most and not self.has_ended():
                    if ticket := self._take_one(worker, most):
                        tickets.append(ticket)
                    elif tickets:
                        break
                    else:
                        self._changed.wait()
            for job in (ticket.job for ticket in tickets):
                try:
                    jobs.append(job.with_media_inside() if with_media else job)
                except (ItemError, OSError) as error:
                    self.deliver(job.key, ItemError(str(error)))
        return jobs

    def wait_for_turn(self) -> bool:
        """Spaces out the requests of the whole run. False if the run ended meanwhile."""
        with self._changed:
            now = time.monotonic()
            turn = max(now, self._next_turn)
            self._next_turn = turn + self._gap
        return not self._ended.wait(turn - now)

    def deliver(self, key: Key, outcome: Answer | PbenchError) -> bool:
        """False once the run wants no more calls. A reply is journalled even then."""
        _, ticket = self._taken[key]
        item = self._items.get((ticket.job.suite, ticket.job.id))
        rubrics = item.rubrics if item else ()
        if isinstance(outcome, Answer):
            outcome = _unless_failed(outcome, rubrics)
        if isinstance(outcome, Answer):
            reply = self._redactor.reply(outcome.reply, chain([ticket.job.text], map(str, rubrics)))
            ticket.answer = replace(outcome, reply=reply)
            self._replies.put(ticket.job, ticket.answer)
        with self._changed:
            del self._taken[key]
            if isinstance(outcome, Answer):
                self._settle(*self._model_watch.succeeded())
                self._answered(ticket)
            else:
                self._failed(ticket, outcome, self._model_watch)
            self._changed.notify_all()
        return not self.has_ended()

    def abort(self, cause: str) -> None:
        """End the run. Only the first cause is news."""
        with self._changed:
            if not self.has_ended():
                self.fault = self._redactor.message(cause)
                self.end()

    def end(self) -> None:
        with self._changed:
            self._ended.set()
            self._judges.shutdown(wait=False, cancel_futures=True)
            self._changed.notify_all()

    def has_ended(self) -> bool:
        return self._ended.is_set()

    def _add(self, ticket: Ticket) -> None:
        self._tickets[ticket.job.key] = ticket
        self._unsettled[ticket.line] += 1
        try:
            ticket.answer = self._replies.get(ticket.job)
        except PbenchError as error:
            self._failed(ticket, error, self._model_watch)
            return
        if ticket.answer:
            ticket.reused = True
            self._answered(ticket)
        else:
            self._lines[ticket.line][ticket.job.key] = ticket

    def _lines_of(self, worker: str) -> list[str]:
        if self._limits.own_only:
            return [worker, self._batch_of.get(worker, worker)]
        return list(self._lines)

    def _take_one(self, worker: str, batch_size: int) -> Ticket | None:
        own = sum(taker == worker for taker, _ in self._taken.values())
        if len(self._taken) >= self._limits.in_all or own >= self._limits.each:
            return None
        far_ahead = len(self._ahead) >= max(self._most_ahead, 2 * batch_size)
        for name in self._lines_of(worker):
            is_batch = name not in (_SINGLES, worker)
            if self._lines[name] and not (is_batch and far_ahead and name not in self._leaving):
                key, ticket = self._lines[name].popitem(last=False)
                self._taken[key] = worker, ticket
                if is_batch:
                    self._ahead.add(key)
                return ticket
        return None

    def _answered(self, ticket: Ticket) -> None:
        if self._judge_ahead and not self.has_ended():
            self._judges.submit(self._judge, ticket)
        else:
            self._settle(ticket)

    def _judge(self, ticket: Ticket) -> None:
        assert self._judge_ahead
        assert ticket.answer
        try:
            self._judge_ahead((ticket.job.suite, ticket.job.id), ticket.answer.reply)
        except PbenchError as error:
            self._failed(ticket, error, self._judge_watch)
        except Exception as error:
            self.abort(f"pbench failed on {ticket.job.suite}/{ticket.job.id}: {described(error)}")
        else:
            with self._changed:
                self._settle(ticket, *self._judge_watch.succeeded())

    def _failed(self, ticket: Ticket, error: PbenchError, watch: OutageWatch[Ticket]) -> None:
        with self._changed:
            ticket.error = self._redactor.message(str(error))
            if isinstance(error, FatalError):
                self.abort(str(error))
            elif not isinstance(error, OutageError):
                self._settle(ticket)
            elif watch.failed(ticket):
                self.abort(f"The endpoint is down. {error}")
            else:
                self._settle()

    def _settle(self, *tickets: Ticket) -> None:
        for ticket in () if self.has_ended() else tickets:
            ticket.settled = True
            self._unsettled[ticket.line] -= 1
        # With no call left to tell an outage from bad luck, held failures are their items' own.
        watches = (self._model_watch, self._judge_watch)
        if 0 < self._unsettled.total() == sum(len(watch.held) for watch in watches):
            self._settle(*(ticket for watch in watches for ticket in watch.release()))
        self._changed.notify_all()


def _unless_failed(answer: Answer, rubrics: Iterable[Rubric]) -> Answer | ItemError:
    """Some gateways, and some users' backends, give a provider's error as the reply."""
    references = (value for rubric in rubrics for value in rubric.values)
    if is_failed_call(answer.reply.whole, references, finished=True):
        return ItemError(f"The reply is a failed call's error: {one_line(answer.reply.text, 300)}")
    return answer
