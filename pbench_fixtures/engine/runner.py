"""The side of a run where tests execute: it fetches their replies, and scores both models alike."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from pbench_fixtures.core.errors import PbenchError
from pbench_fixtures.core.items import PYTHON_SUITE, Item
from pbench_fixtures.core.redaction import Redactor
from pbench_fixtures.core.results import Result
from pbench_fixtures.core.settings import Settings
from pbench_fixtures.engine.recorder import Recorder
from pbench_fixtures.engine.scoreboard import Scored
from pbench_fixtures.engine.selection import Selection
from pbench_fixtures.scoring.judge import Panel
from pbench_fixtures.scoring.metrics.units import as_recorded
from pbench_fixtures.scoring.rescoring import asked_alike, rescored

if TYPE_CHECKING:
    from pbench_fixtures.engine.evaluation import Evaluation
    from pbench_fixtures.engine.sender import Sender


class Runner:
    def __init__(
        self, evaluation: Evaluation, settings: Settings, worker: str, selection: Selection
    ) -> None:
        """Under xdist, each call to `evaluation` crosses to the controller."""
        self._evaluation, self._settings, self._worker = evaluation, settings, worker
        self._share = evaluation.start(worker, selection)
        self._stored, self.is_gated = evaluation.baseline()
        self._recorded_with = evaluation.baseline_settings()
        self._sender: Sender | None = None
        self._redactor = Redactor.of(settings)
        llm = evaluation if settings.judge.endpoint else None
        reader = evaluation.panel.reader if settings.judge.mode == "reader" else None
        self.judge = Panel(settings.judge.mode, llm, settings.judge.corrections, reader)  # type: ignore[arg-type]
        self.batch: str | None = None
        """The batch that this worker has let be asked ahead."""
        self.has_ended = False

    def answer(self, question: Item, batch: str | None, repeat: int) -> Result | None:
        """Waits for a reply. With a `batch`, its other items are asked ahead from now on."""
        self.batch = batch or self.batch
        named = question if question.suite == PYTHON_SUITE else question.key
        asked = self._worker, named, batch, repeat
        if self._share and not self._sender and self._evaluation.submit(*asked):
            self._start_sender()
        answer = self._evaluation.answer(*asked)
        self.has_ended |= answer is None
        return answer

    def leave_batch(self) -> None:
        self.batch = None
        self._evaluation.queue.leave_batch(self._worker)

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
        self._evaluation.leave(self._worker)
        if self._share and not self._sender and self._evaluation.queue.has_work(self._worker, True):
            self._start_sender()
        if self._sender:
            self._sender.join()

    def _start_sender(self) -> None:
        # Most workers never call the model, and start sooner without the image libraries.
        from pbench_fixtures.engine.sender import Sender

        assert self._share
        cache = Path(".pbench/cache").absolute() if self._share.remote else self._settings.cache
        self._sender = Sender(self._evaluation.model(), self._evaluation.queue, self._share, cache)

    def _rescored(
        self, new: Result, item: Item | None, repeat: int
    ) -> Iterator[tuple[int, Result]]:
        """The run's repeats take the baseline's in turn. A miss needs all, to know if it is new."""
        for number, old in enumerate(self._stored[new.key].each_repeat):
            is_needed = new.missed or number % self._settings.repeats == repeat
            if is_needed and asked_alike(old, new):
                in_its_units = as_recorded(old, new, self._recorded_with[new.suite])
                if today := rescored(in_its_units, new, self.judge, item):
                    yield number, self._redactor.result(today)
