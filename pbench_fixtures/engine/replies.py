"""Where a run looks for a reply before it calls the model."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import cached_property

from pbench_fixtures.backends.provider import LookUp, Provider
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

    def __init__(self, provider: Provider, guesses: Mapping[str, Mapping[str, str]]) -> None:
        self._provider, self._guesses = provider, guesses
        provider.look_up(guesses)  # A bad file is refused before any test runs.

    def get(self, job: Job) -> Answer:
        reply = self._reply(*job.key)
        return Answer(reply if job.ask.top_logprobs else reply.without_drift_data())

    def put(self, job: Job, answer: Answer) -> None:
        raise AssertionError("nothing is sent")

    @cached_property
    def _reply(self) -> LookUp:
        """Read at the first request, because a fixture may write the file."""
        return self._provider.look_up(self._guesses)
