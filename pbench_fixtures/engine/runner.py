"""The side of a run where tests execute: it fetches their replies, and scores both models alike."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, cast

from pbench_fixtures.core.errors import PbenchError
from pbench_fixtures.core.items import PYTHON_SUITE, Item
from pbench_fixtures.core.redaction import Redactor
from pbench_fixtures.core.results import Case, Result, Verdict
from pbench_fixtures.core.settings import Settings
from pbench_fixtures.engine.interfaces import Answers, Jobs
from pbench_fixtures.engine.recorder import Recorder
from pbench_fixtures.engine.scoreboard import Scored
from pbench_fixtures.engine.selection import Selection
from pbench_fixtures.scoring.judge import JudgeRouter
from pbench_fixtures.scoring.rescoring import by_rubrics, partners, rescored

if TYPE_CHECKING:
    from pbench_fixtures.engine.sender import Sender
    from pbench_fixtures.scoring.llm import LlmJudge


class _OnTheController:
    """A judge that is a model. It is in one process, whichever test needs it."""

    identity = ""

    def __init__(self, ask: Callable[[Case], tuple[Verdict, ...]]) -> None:
        self._ask = ask

    def judge(self, case: Case) -> tuple[Verdict, ...]:
        return self._ask(replace(case, others=()))  # They may be scorers, which do not pickle.


class Runner:
    def __init__(
        self, run: Answers, jobs: Jobs, settings: Settings, worker: str, selection: Selection
    ) -> None:
        self._run, self._jobs, self._settings, self._worker = run, jobs, settings, worker
        briefing = run.start(worker, selection)
        self._share, self.is_gated = briefing.share, briefing.is_gated
        self._stored, self._recorded_with = briefing.stored, briefing.recorded_with
        self._sender: Sender | None = None
        self._redactor = Redactor.of(settings)
        judge = settings.judge
        llm = cast("LlmJudge", _OnTheController(run.ask_llm)) if judge.model else None
        reader = _OnTheController(run.ask_reader) if judge.mode == "reader" else None
        self.judge = JudgeRouter(judge.mode, llm, judge.corrections, reader)
        self.batch: str | None = None
        """The batch that this worker has let be asked ahead."""
        self.has_ended = False

    def answer(self, question: Item, batch: str | None, repeat: int) -> Result | None:
        """Waits for a reply. With a `batch`, its other items are asked ahead from now on."""
        self.batch = batch or self.batch
        named = question if question.suite == PYTHON_SUITE else question.key
        asked = self._worker, named, batch, repeat
        if self._share and not self._sender and self._run.submit(*asked):
            self._start_sender()
        answer = self._run.answer(*asked)
        self.has_ended |= answer is None
        return answer

    def leave_batch(self) -> None:
        self.batch = None
        self._jobs.leave_batch(self._worker)

    def score(self, recorder: Recorder, repeat: int) -> Scored:
        """The result of a test that has run, and the baseline's scores by the same rubrics."""
        new = self._redactor.result(recorder.result())
        if new.score is None or new.key not in self._stored or repeat >= self._settings.repeats:
            return Scored(new)
        try:
            return Scored(new, dict(self._rescored(new, recorder.item, repeat)))
        except PbenchError as error:
            if not self.is_gated:
                return Scored(new)
            cause = self._redactor.message(f"The baseline's reply could not be scored. {error}")
            return Scored(replace(new, score=None, must_right=(), easy_wrong=(), error=cause))

    def finish(self) -> None:
        """A worker with a device goes on calling the model until the others have finished too."""
        self._run.leave(self._worker)
        if self._share and not self._sender and self._jobs.has_work(self._worker, True):
            self._start_sender()
        if self._sender:
            self._sender.join()

    def _start_sender(self) -> None:
        # Most workers never call the model, and start sooner without the image libraries.
        from pbench_fixtures.engine.sender import Sender

        assert self._share
        cache = Path(".pbench/cache").absolute() if self._share.remote else self._settings.cache
        self._sender = Sender(self._run.provider(), self._jobs, self._share, cache)

    def _rescored(
        self, new: Result, item: Item | None, repeat: int
    ) -> Iterator[tuple[int, Result]]:
        """The baseline's repeats that fall to this one. A miss needs all, to know if it is new."""
        entry, recorded_with = self._stored[new.key], self._recorded_with[new.suite]
        score = partial(by_rubrics, judge=self.judge, item=item)
        for number, partner in enumerate(partners(entry, self._settings.repeats)):
            if partner == repeat or new.missed:
                today = rescored(entry.each_repeat[number], new, recorded_with, score)
                if today:
                    yield number, self._redactor.result(today)
