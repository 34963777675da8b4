"""What cannot wait for collection, because a run may never get that far."""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path

import pytest

from pbench_fixtures.core.errors import OverwriteError, PbenchError
from pbench_fixtures.core.text import printable
from pbench_fixtures.engine.resumption import PendingAttempt
from pbench_fixtures.plugin import flags
from pbench_fixtures.store.earlier import EarlierVerdict


def open_run(config: pytest.Config, earlier: EarlierVerdict) -> PendingAttempt | None:
    """Refuses bad options before any worker is started, and sets aside what earlier runs left."""
    try:
        settings = flags.read_settings(config)
        if settings.out and flags.is_typed(config):
            earlier.set_aside(settings.out)
        return PendingAttempt(settings)
    except (PbenchError, OSError) as error:
        if not flags.is_typed(config):
            return None  # It matters only if a perception test turns up, and is raised again then.
        if (out := config.getoption("pb_out")) and not isinstance(error, OverwriteError):
            with suppress(OSError):
                earlier.set_aside(Path(out))
        raise pytest.UsageError(printable(str(error))) from None
