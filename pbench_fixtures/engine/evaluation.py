"""One run, from its plan to its results. Under xdist, workers call it on the controller."""

from __future__ import annotations

import math
import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path
from typing import Protocol

from pbench_fixtures.backends.blind import guesses
from pbench_fixtures.backends.provider import Provider, provider_of
from pbench_fixtures.core.digests import digest
from pbench_fixtures.core.errors import FatalError, ItemError, PbenchError
from pbench_fixtures.core.items import PYTHON_SUITE, Item, Key, Media
from pbench_fixtures.core.requests import Reply, repeat_id
from pbench_fixtures.core.results import Case, Proof, Result, Verdict
from pbench_fixtures.core.settings import Settings
from pbench_fixtures.engine import resumption
from pbench_fixtures.engine.annotations import blind_score, difficulty
from pbench_fixtures.engine.baselines import kept_verdicts, read_baselines, with_baselines_items
from pbench_fixtures.engine.early_stop import Watch, watches
from pbench_fixtures.engine.interfaces import Briefing, Jobs, Share
from pbench_fixtures.engine.jobs import Ask, Job
from pbench_fixtures.engine.model import address
from pbench_fixtures.engine.plan import (
    make_plan,
    refuse_impossible,
    refuse_unsendable,
    why_unsendable,
)
from pbench_fixtures.engine.queue import Limits, RequestQueue
from pbench_fixtures.engine.replies import Journalled, LookedUp
from pbench_fixtures.engine.scoreboard import Scoreboard, Scored
from pbench_fixtures.engine.selection import SERIAL, Selection
from pbench_fixtures.engine.sender import Sender
from pbench_fixtures.media.copies import FileCopies
from pbench_fixtures.scoring.judge import Judges
from pbench_fixtures.scoring.marking import blank_result, checked
from pbench_fixtures.scoring.metrics.units import with_coordinates
from pbench_fixtures.store.journal import Journal

THIS_MACHINE = ""
_MOST_PREPARED_AHEAD = 24


class _Joinable(Protocol):
    def join(self) -> None: ...


class Evaluation:
    def __init__(
        self,
        settings: Settings,
        *,
        recording: bool,
        machines: Mapping[str, str] = {SERIAL: THIS_MACHINE},
        start_sender: Callable[[Provider, Jobs, Share, Path], _Joinable] = Sender,
    ) -> None:
        """Raises whatever can be known to be wrong before a test runs. `machines` is by worker."""
        refuse_impossible(settings, recording=recording)
        self.settings, self.recording, self._machines = settings, recording, machines
        self._start_sender = start_sender
        self.on_one_machine = set(machines.values()) == {THIS_MACHINE}
        self.plan = make_plan(settings if recording else with_baselines_items(settings))
        self.items = {item.key: item for item in self.plan.items}
        self._model = provider_of(settings.model_spec)
        refuse_unsendable(self.plan.items, self._model, settings)
        self._asks = {name: Ask.of(suite, settings) for name, suite in self.plan.all_suites.items()}
        self._guesses = {name: guesses(suite) for name, suite in self.plan.suites.items()}
        whole = {item.key: item for suite in self.plan.suites.values() for item in suite.items}
        self.baselines = read_baselines(self._asks, whole, settings, recording=recording)
        self._stored = {old.key: old for each in self.baselines.values() for old in each.results}
        with ExitStack() as on_error:
            self._journal = on_error.enter_context(closing(Journal(settings.cache)))
            kept = kept_verdicts(self.baselines.values())
            self.router = Judges(settings.judge).router(self._journal, kept)
            self.queue = RequestQueue(
                settings,
                self._limits(),
                Journalled(self._journal, lambda: self._attempt or self._address)
                if self._model.is_called
                else LookedUp(self._model, self._guesses, self.plan.items),
                self._judge_ahead if self.router.llm or self.router.reader else None,
                self.items,
            )
            on_error.pop_all()

        self._lock = threading.RLock()
        self._present = set(machines)
        self._attempt: str | None = None
        self._address = ""
        self._unasked: dict[str, list[tuple[Key, int]]] = {}
        self._watches: Sequence[Watch] = ()
        self._sender: _Joinable | None = None
        self.selection: Selection | None = None
        """None until the tests begin."""
        self.scoreboard = Scoreboard(settings.repeats, self._stored)
        self.other_media: dict[str, Media] = {}
        """What Python tests showed the model, by digest."""
        self._copies = FileCopies()
        self.proofs: tuple[Proof, ...] = ()
        self.resumed: str | None = None
        """What --pb-resume did, in words."""

    @property
    def is_gated(self) -> bool:
        return self.settings.rules.mode != "off" and not self.recording

    def start(self, worker: str, selection: Selection) -> Briefing:
        """A worker's tests are about to begin. Nothing is asked yet."""
        with self._lock:
            if self.selection is None:
                self.selection = selection
                repeats = range(self.settings.repeats)
                self.ask_ahead([(key, repeat) for key in selection.items for repeat in repeats])
                if self.settings.rules.stop_early and self.is_gated:
                    self._watches = watches(
                        self.items, selection, self.baselines, self.scoreboard, self.settings.rules
                    )
                if self._model.is_called:
                    self._begin_attempt()
        recorded_with = {name: baseline.settings for name, baseline in self.baselines.items()}
        return Briefing(self._share(worker), self._stored, recorded_with, self.is_gated)

    def _share(self, worker: str) -> Share | None:
        machines = self._machines
        if worker not in machines or self._calls_from_here or not self._model.is_called:
            return None
        neighbours = [other for other in machines if machines[other] == machines[worker]]
        calls = math.ceil(self.settings.concurrency / len(machines))
        remote = machines[worker] != THIS_MACHINE
        return Share(
            worker=worker,
            calls=calls,
            is_paced=self.settings.rpm is not None,
            rank=neighbours.index(worker),
            neighbours=len(neighbours),
            remote=remote,
        )

    def ask_ahead(self, tries: Sequence[tuple[Key, int]]) -> None:
        """Have these repeats of items queued as soon as a test of their batch asks."""
        assert self.selection
        batch_of = {key: name for name, keys in self.selection.batches.items() for key in keys}
        for key, repeat in tries:
            if key in batch_of:
                self._unasked.setdefault(batch_of[key], []).append((key, repeat))

    def provider(self) -> Provider:
        return self._model

    def submit(self, worker: str, question: Item | Key, batch: str | None, repeat: int) -> bool:
        """Queue a question, with the rest of its batch. True if the model has work to do."""
        item = question if isinstance(question, Item) else self.items[question]
        if item.suite == PYTHON_SUITE and (
            cause := why_unsendable(item, self._model, self.settings)
        ):
            raise ItemError(f"{item.id}: {cause}")
        with self._lock:
            try:
                if not self._address:
                    self._model = self._model.after_fixtures()
                    self._address = address(self._model, self.settings.revision)
            except PbenchError as error:
                self.queue.abort(str(error))
            if batch:
                jobs = (
                    self._job(self.items[key], number)
                    for key, number in self._unasked.pop(batch, ())
                    if number >= self.settings.repeats or not self.scoreboard.has(key, number)
                )
                self.queue.submit(worker, jobs, batch)
            self.queue.submit(worker, [self._job(item, repeat)])
            has_work = self.queue.has_work(worker, wait=False)
            if has_work and self._calls_from_here and not self._sender:
                share = Share(SERIAL, self.settings.concurrency, self.settings.rpm is not None)
                self._sender = self._start_sender(
                    self._model, self.queue, share, self.settings.cache
                )
            return has_work

    def answer(
        self, worker: str, question: Item | Key, batch: str | None, repeat: int
    ) -> Result | None:
        """A question's result before any check. None if the run ended first."""
        item = question if isinstance(question, Item) else self.items[question]
        if item.suite == PYTHON_SUITE:
            new = [media for media in item.media if media.digest not in self.other_media]
            self.other_media |= {media.digest: self._copies.keep(media) for media in new}
        ticket, key = None, (item.suite, repeat_id(item.id, repeat))
        while ticket is None:  # Under --dist=each, another worker may collect it first.
            self.submit(worker, question, batch, repeat)
            if (ticket := self.queue.wait(key)) is None and self.queue.has_ended():
                return None
        blank, answer = blank_result(item), ticket.answer
        if ticket.error is not None or answer is None:
            return replace(blank, reply=answer.reply if answer else None, error=ticket.error)
        shown = self._job(item, repeat).last_shown if self._model.is_called else None
        try:
            reply = with_coordinates(answer.reply, item, self.settings.coordinates, shown)
            slices = {**difficulty(item, answer.longest_side), **item.slices}
        except ItemError as error:
            return replace(blank, reply=answer.reply, error=str(error))
        blind = blind_score(item, blank, self._guesses.get(item.suite, {}).get(item.id))
        reused = ticket.reused and self._model.is_called
        return replace(blank, reply=reply, slices=slices, blind=blind, reused=reused)

    def ask_reader(self, case: Case) -> tuple[Verdict, ...]:
        assert self.router.reader
        return self.router.reader.judge(case)

    def ask_llm(self, case: Case) -> tuple[Verdict, ...]:
        """The judges that are models are here, so that the journal has one writer."""
        assert self.router.llm
        try:
            return self.router.llm.judge(case)
        except FatalError as error:
            self.queue.abort(str(error))
            raise

    def report(self, key: Key, repeat: int, scored: Scored | None, dropped: bool = False) -> None:
        """A test is over. `scored` is None if it was skipped, or failed outside its checks."""
        if scored or not self.queue.has_ended():
            self.scoreboard.add(key, repeat, scored, dropped=dropped)
        if self._watches and self.scoreboard.is_settled(key) and not self.queue.has_ended():
            self.proofs = next(filter(None, (watch.add(key) for watch in self._watches)), ())
            if self.proofs:
                self.queue.end()
        self.release(key, repeat)

    def release(self, key: Key, repeat: int) -> None:
        self.queue.release((key[0], repeat_id(key[1], repeat)))

    def leave(self, worker: str) -> None:
        self._present.discard(worker)
        if not self._present:
            self.queue.end()

    def stop(self, *, wait: bool) -> None:
        """With `wait`, until the replies that are on their way are in the journal."""
        self.queue.end()
        if self._sender and wait:
            self._sender.join()

    def end_attempt(self) -> None:
        """The run has all its replies."""
        if self.settings.rules.mode == "same" and self._attempt:
            resumption.supersede(self._journal, self.settings)

    def close(self) -> None:
        self.queue.end()
        self._journal.close()

    @property
    def _calls_from_here(self) -> bool:
        """A model in Python runs where its fixtures do, and a remote worker has its own network."""
        return SERIAL in self._machines or (self.on_one_machine and self._model.runs_on == "server")

    def _limits(self) -> Limits:
        most = self.settings.concurrency
        if self._model.runs_on == "device":
            return Limits()
        if self._calls_from_here:
            return Limits(most + min(most, _MOST_PREPARED_AHEAD))
        return Limits(most, math.ceil(most / len(self._machines)), own_only=True)

    def _job(self, item: Item, repeat: int) -> Job:
        return Job.of(item, self._asks[item.suite], repeat)

    def _begin_attempt(self) -> None:
        """A URL and a name do not identify a checkpoint, so their replies stay with one attempt."""
        settings = self.settings
        if self._reuses_by_checkpoint:
            resumption.supersede(self._journal, settings)
        else:
            suites = sorted(self.plan.suites)
            run = digest(address(self._model, None), suites, settings.shard, settings.no_media)
            self._attempt, self.resumed = resumption.attempt(self._journal, settings, run)

    @property
    def _reuses_by_checkpoint(self) -> bool:
        if self.settings.rules.mode == "same":
            return False  # It asks what the same weights reply now, on today's server and kernels.
        # The weights that were identified here may not be those in another machine's folder.
        return bool(self.settings.revision or (self._model.identity and self.on_one_machine))

    def _judge_ahead(self, key: Key, reply: Reply) -> None:
        item, old = self.items.get(key), self._stored.get(key)
        if item and self.router.uses_a_model({rubric.kind for rubric in item.rubrics}):
            rubrics = tuple(rubric for rubric in item.rubrics if rubric.kind != "scorer")
            for each in filter(
                None, [reply, old.reply if old and old.asked == item.asked else None]
            ):
                checked(Case(item.question, item.choices, each.text, rubrics), each, self.router)
