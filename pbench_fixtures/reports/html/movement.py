"""Drift for the page: a suite's table, and for movement.js how far one request moved and where."""

from __future__ import annotations

import msgspec

from pbench_fixtures.core.drift import Moved, RowDrift, SuiteDrift
from pbench_fixtures.core.text import printable
from pbench_fixtures.reports.drift import nats
from pbench_fixtures.reports.html.detail import Detail, clipped

_SHARED = 60


class ShownParting(msgspec.Struct):
    shared: str
    """The end of the text before the token."""
    tokens: tuple[str, str]
    chances: tuple[float | None, float | None]


class ShownDrift(msgspec.Struct, omit_defaults=True, rename="camel"):
    nats: str | None = None
    prompt_tokens: tuple[int | None, int | None] | None = None
    """The baseline's count and the run's, if they differ."""
    parting: ShownParting | None = None


def shown_drift(moved: Moved, detail: Detail) -> ShownDrift:
    shown = ShownDrift()
    if moved.distance.nats is not None:
        shown.nats = nats(moved.distance.nats)
    if moved.distance.prompt_tokens and moved.before.reply and moved.after.reply:
        shown.prompt_tokens = moved.before.reply.input_tokens, moved.after.reply.input_tokens
    # Where the probabilities are alike, no token is more to the point than another.
    if (parting := moved.parting) and (moved.distance.nats or len(set(parting.tokens)) > 1):
        old, new = (clipped(token, detail.line) for token in parting.tokens)
        shared = "…" * (len(parting.shared) > _SHARED) + printable(parting.shared[-_SHARED:])
        shown.parting = ShownParting(shared, (old, new), parting.chances)
    return shown


def drift_rows(drift: SuiteDrift) -> list[RowDrift]:
    """Those that changed come first, and the suite's last."""
    parts = sorted((*drift.categories, *drift.slices), key=lambda row: not row.changed_in)
    return [*parts, drift.overall]
