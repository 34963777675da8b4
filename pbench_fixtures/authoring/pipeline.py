"""One run of `pbench author draft`: takes each image through the steps, several at a time."""

from __future__ import annotations

import threading
from collections.abc import Generator, Iterator, Mapping
from contextlib import closing
from dataclasses import dataclass, replace
from multiprocessing.pool import ThreadPool

from pbench_fixtures.authoring import golden, rubrics
from pbench_fixtures.authoring.draft import Draft
from pbench_fixtures.authoring.entries import Entry
from pbench_fixtures.authoring.models import DraftSettings, Model
from pbench_fixtures.authoring.plan import Job, make_plan, pool_digest
from pbench_fixtures.core.errors import FatalError, ItemError, UsageError
from pbench_fixtures.core.requests import Picture
from pbench_fixtures.core.text import count
from pbench_fixtures.media.prepare import Preparer
from pbench_fixtures.scoring.judge import JudgeRouter
from pbench_fixtures.scoring.llm import LlmJudge
from pbench_fixtures.store.journal import Journal
from pbench_fixtures.tables.cells import as_text


@dataclass(frozen=True)
class Outcome:
    entry: Entry
    error: str = ""
    """Why an entry that has rubrics already got no more."""


class Pipeline:
    def __init__(self, settings: DraftSettings, draft: Draft) -> None:
        """Checks all the input, and calls no model."""
        self._settings, self._draft = settings, draft
        self._before = draft.read()
        self._models: list[Model] = []
        self._stop = threading.Event()
        self._fatal: FatalError | None = None
        names = tuple(model.name for model in settings.models)
        self.plan = make_plan(
            settings.images, draft.folder, self._before, names, settings.references, settings.pools
        )
        if len(
            {(each.name, each.endpoint and each.endpoint.url) for each in settings.models}
        ) < len(names):
            raise UsageError("--model: one model is given twice, and would agree with itself.")
        unreviewed = [job.entry.id for job in self.plan.jobs if job.needs_review]
        if unreviewed and len(names) < 2:
            raise UsageError(
                f"--model: peer review takes two models or more, and is needed for "
                f"{count(len(unreviewed), 'image')}, such as {unreviewed[0]}. "
                "Add a --model, or give every image a caption in --references."
            )

    @property
    def most_calls(self) -> int:
        return sum(job.most_calls(len(self._settings.models)) for job in self.plan.jobs)

    @property
    def calls(self) -> int:
        return sum(model.calls for model in self._models)

    @property
    def reused(self) -> int:
        return sum(model.reused for model in self._models)

    def run(self) -> Generator[Outcome]:
        """However it ends, the finished images are in the draft."""
        done = {entry.id: entry for entry in self.plan.settled}
        try:
            if self.plan.jobs:
                with closing(Journal(self._draft.cache())) as journal:
                    self._open(journal)
                    for outcome in self._outcomes():
                        done[outcome.entry.id] = outcome.entry
                        yield outcome
        finally:
            self._save(done)

    def _open(self, journal: Journal) -> None:
        """Only when there is work, since a local model takes long to load."""
        settings, stop = self._settings, self._stop
        self._writers = [Model(each, settings, journal, stop) for each in settings.models]
        grader = self._writers[0]
        if settings.judge:
            grader = Model(settings.judge, settings, journal, stop)
        self._models = list(dict.fromkeys([*self._writers, grader]))
        self._judge = JudgeRouter(llm=LlmJudge(grader, grader.name, journal))
        self._preparer = Preparer(self._draft.cache())

    def _outcomes(self) -> Iterator[Outcome]:
        """After a fatal error, the calls in flight are awaited, because they are paid for."""
        # Its threads are daemons, unlike an executor's, so Ctrl-C does not wait for a slow reply.
        with ThreadPool(self._settings.concurrency) as threads:
            try:
                yield from filter(None, threads.imap_unordered(self._attempt, self.plan.jobs))
            finally:
                self._stop.set()
        if self._fatal:
            raise self._fatal

    def _attempt(self, job: Job) -> Outcome | None:
        """None once the run is ending."""
        if self._stop.is_set():
            return None
        try:
            picture = self._preparer.only_picture(job.image, self._settings.media)
            return Outcome((self._extend if job.entry.rubrics else self._write)(job, picture))
        except golden.Discarded as reason:
            return Outcome(replace(job.entry, status="discarded", reason=str(reason)))
        except ItemError as error:
            if job.entry.rubrics:
                return Outcome(job.entry, str(error))
            return Outcome(replace(job.entry, status="failed", reason=str(error)))
        except FatalError as error:
            # Before the others are stopped, so that the error which is kept is the cause.
            self._fatal = self._fatal or error
            self._stop.set()
            return None

    def _write(self, job: Job, picture: Picture) -> Entry:
        writer, reference = self._writers[0], job.reference
        domain = category = reference.category if reference else ""
        if job.needs_survey:
            survey = golden.survey(writer, picture)
            domain = survey.domain
            if not reference:
                survey.require_dense()
        captions = golden.describe(self._writers, picture)
        caption = reference.caption if reference else golden.agree(self._writers, picture, captions)
        entry = replace(
            job.entry,
            status="drafted",
            category=job.entry.category or category or domain,
            caption=as_text(caption, "caption"),
            pool_digests=tuple(map(pool_digest, job.pool)),
        )
        must = rubrics.must_right(writer, picture, domain, caption)
        _, *pool = golden.distinct([caption, *captions, *job.pool])
        easy = rubrics.easy_wrong(writer, picture, caption, pool)
        entry = rubrics.add_valid(entry, must, easy, self._judge)
        if not entry.must_right:
            raise golden.Discarded(f"No Must-Right rubric is left. {entry.dropped[0]}")
        return entry

    def _extend(self, job: Job, picture: Picture) -> Entry:
        entry = job.entry
        _, *pool = golden.distinct([entry.caption, *job.pool])
        easy = rubrics.easy_wrong(self._writers[0], picture, entry.caption, pool)
        searched = (*entry.pool_digests, *map(pool_digest, job.pool))
        return rubrics.add_valid(replace(entry, pool_digests=searched), (), easy, self._judge)

    def _save(self, done: Mapping[str, Entry]) -> None:
        with self._draft.editing() as entries:
            for id in sorted({*done, *self.plan.gone}):
                # What a person did to an entry while the models were at work stands.
                if entries.get(id) != self._before.get(id):
                    continue
                if id in done:
                    entries[id] = done[id]
                else:
                    del entries[id]
