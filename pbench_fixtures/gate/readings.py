"""Other ways to read a run's scores, where what they should be is not known.

A pass needs every reading to show no drop. Each is tested by itself, because taking each item at
its worst would turn noise into a drop.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from pbench_fixtures.core.changes import Doubt
from pbench_fixtures.core.results import Result, gated_score
from pbench_fixtures.gate.pairing import Pair, scored_pair
from pbench_fixtures.scoring.repeats import combined

_ALLOWED_POINTS = 10
"""How much errors, or unread replies, may hide. Most runs of a real model have a few."""
_UNREAD_SHARE = 0.1
"""Of alpha. An unchanged model has unread replies too, so this reading adds false alarms."""


@dataclass(frozen=True)
class Reading:
    doubt: Doubt
    """What to say of a row that falls only in this reading."""
    pairs: Sequence[Pair]
    allowance: float = 0.0
    """The drop that it may show, in points, if the tolerance is lower."""
    share_of_alpha: float = 1.0


def other_readings(pairs: Sequence[Pair], dropouts: Sequence[Pair]) -> Iterator[Reading]:
    """Those that differ from `pairs`."""
    scorings = [pairs]
    if any(pair.is_disputed for pair in pairs):
        scorings.append([against_stored_score(pair) for pair in pairs])
        yield Reading("scoring", scorings[-1])
    not_errors = [pair for pair in dropouts if pair.after.error is None]
    for scoring in scorings:
        if not_errors:
            yield Reading("dropouts", [*scoring, *not_errors])
        if len(not_errors) < len(dropouts):
            yield Reading("dropouts", [*scoring, *dropouts], _ALLOWED_POINTS)
    if any(pair.lacks_checks for pair in pairs):
        yield Reading("unchecked", [_unchecked_as_wrong(pair) for pair in pairs])
    if any(pair.before.unread for pair in pairs):
        as_right = [_unread_as_right(pair) for pair in pairs]
        yield Reading("unread", as_right, _ALLOWED_POINTS, _UNREAD_SHARE)


def against_stored_score(pair: Pair) -> Pair:
    def stored(each: Result) -> Result:
        return each if each.stored is None else _with_score(each, each.stored)

    return scored_pair(_each(pair.before, stored), pair.after) if pair.is_disputed else pair


def least_difference(pair: Pair) -> float:
    """An item's change under whichever reading is the worst for it."""
    readings = [pair, against_stored_score(pair)]
    if pair.lacks_checks:
        readings.append(_unchecked_as_wrong(pair))
    if pair.before.unread:
        readings.append(_unread_as_right(pair))
    return min(each.difference for each in readings)


def _unchecked_as_wrong(pair: Pair) -> Pair:
    """Whichever side made fewer checks scores 0, so that noise moves this reading both ways."""
    if not any(each.unchecked for each in pair.before.each_repeat):
        return pair
    before, after = pair.before, pair.after
    if pair.lacks_checks:
        after = _each(after, lambda each: _with_score(each, 0.0))
    else:
        before = _each(before, lambda each: _with_score(each, 0.0))
    return replace(scored_pair(before, after), dropped=True)


def _unread_as_right(pair: Pair) -> Pair:
    """On both sides, or an unchanged model that is sometimes unread would seem to fall."""
    reasks = tuple(replace(each, score=1.0) if each.unread else each for each in pair.after.reasks)
    after = replace(_each(pair.after, _at_best), reasks=reasks)
    return scored_pair(_each(pair.before, _at_best), after)


def _at_best(result: Result) -> Result:
    if not result.unread:
        return result
    verdicts = [check.verdict for check in result.easy_wrong]
    return _with_score(result, gated_score([], [v.credit if v.decided else 1.0 for v in verdicts]))


def _each(result: Result, change: Callable[[Result], Result]) -> Result:
    return combined([change(each) for each in result.each_repeat])


def _with_score(result: Result, score: float) -> Result:
    return replace(result, score=score, must_right=(), easy_wrong=())
