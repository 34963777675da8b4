"""Where a run looks for a reply before it calls the model."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping
from functools import cached_property

from pbench_fixtures.backends.copied_references import refuse_references
from pbench_fixtures.backends.predictions import Predictions
from pbench_fixtures.backends.provider import LookUp, Provider
from pbench_fixtures.core.items import Item
from pbench_fixtures.core.requests import Answer
from pbench_fixtures.engine.jobs import Job
from pbench_fixtures.store.journal import Journal


class Journalled:
    def __init__(self, journal: Journal, scope: Callable[[], str]) -> None:
        self._journal, self._scope = journal, scope

    def get(self, job: Job) -> Answer | None:
        return self._journal.get(self._scope(), job.content, Answer)

    def put(self, job: Job, answer: Answer) -> None:
        self._journal.put(self._scope(), job.content, answer)


class LookedUp:
    """For a backend that is not called. It has a reply to everything, or raises."""

    def __init__(
        self,
        provider: Provider,
        guesses: Mapping[str, Mapping[str, str]],
        items: Collection[Item],
    ) -> None:
        """A file whose replies are really the references of `items` is refused."""
        self._provider, self._guesses, self._items = provider, guesses, items
        self._read()  # A bad file is refused before any test runs.

    def get(self, job: Job) -> Answer:
        reply = self._reply(*job.key)
        return Answer(reply if job.ask.top_logprobs else reply.without_drift_data())

    def put(self, job: Job, answer: Answer) -> None:
        raise AssertionError("nothing is sent")

    @cached_property
    def _reply(self) -> LookUp:
        """Read at the first request, because a fixture may write the file."""
        return self._read()

    def _read(self) -> LookUp:
        look_up = self._provider.look_up(self._guesses)
        if isinstance(look_up, Predictions):
            refuse_references(look_up, self._items)
        return look_up
