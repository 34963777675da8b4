"""An item that was asked several times is still one result."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean

from pbench_fixtures.core.results import Result


def combined(repeats: Sequence[Result]) -> Result:
    """The mean score, with the reply and the checks of the worst repeat. An error is the item's."""
    scores = [each.score for each in repeats if each.score is not None]
    if len(repeats) > 1 and not scores and all(each.is_answered for each in repeats):
        return replace(repeats[0], repeats=tuple(repeats))  # It has no references.
    if len(repeats) == 1 or len(scores) < len(repeats):
        return next((each for each in repeats if each.error is not None), repeats[0])
    worst = min(repeats, key=lambda each: (each.score, not each.missed, each.unread))
    recorded = [each.recorded for each in repeats if each.recorded is not None]
    return replace(
        worst,
        fingerprint=repeats[0].fingerprint,
        score=fmean(scores),
        repeats=tuple(repeats),
        recorded=fmean(recorded) if len(recorded) == len(repeats) else None,
    )
