"""Which earlier replies `--pb-resume` may reuse: those of the latest attempt, and no others.

An older attempt may have been answered by another checkpoint. A run that ends while it loads its
suites is an attempt too, though it is not yet known at what, so it leaves a pending one.
"""

from __future__ import annotations

from contextlib import closing, suppress
from datetime import UTC, datetime

from pbench_fixtures.core.digests import digest
from pbench_fixtures.core.errors import FatalError
from pbench_fixtures.core.settings import Settings
from pbench_fixtures.store.journal import FILE, Journal


class PendingAttempt:
    """Until it is withdrawn, no earlier attempt with this model and shard can be resumed."""

    def __init__(self, settings: Settings) -> None:
        self._folder, self._scope = settings.cache, None
        if not settings.resume and (self._folder / FILE).exists():
            with closing(Journal(self._folder)) as journal:
                self._scope = journal.begin(_any_run(settings))

    def withdraw(self) -> None:
        if self._scope:
            # One that stays costs only calls, and the verdict is out.
            with suppress(FatalError), closing(Journal(self._folder)) as journal:
                journal.withdraw(self._scope)


def supersede(journal: Journal, settings: Settings) -> None:
    """For a run that keeps its replies by revision, and so has no attempt of its own.

    Also for one that is complete under the gate `same`: its replies say nothing of today's server.
    """
    journal.begin(_any_run(settings))


def attempt(journal: Journal, settings: Settings, run: str) -> tuple[str, str | None]:
    """The scope of this attempt at `run`, and what to tell a user who asked to resume."""
    if not settings.resume:
        return journal.begin(run), None
    latest = journal.latest(run, _any_run(settings))
    if latest is None:
        return journal.begin(run), "Nothing was resumed: this run has no earlier attempt."
    when = f"{datetime.fromtimestamp(latest.started, UTC):%Y-%m-%d %H:%M:%S} UTC"
    if latest.run != run:
        return journal.begin(run), (
            f"Nothing was resumed: the run of {when} asked nothing, had a --pb-revision, or was "
            "a complete one under --pb-gate=same."
        )
    return latest.scope, (
        f"Resumed the attempt of {when}. Its replies are those of the checkpoint served then."
    )


def _any_run(settings: Settings) -> str:
    return digest("placeholder", settings.model, settings.shard)
