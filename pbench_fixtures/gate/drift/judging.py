"""Whether a row moved by more than both its limit and the endpoint's own noise.

The measures are judged apart, by the same rule. A few requests may be slips of the server's,
so a change that rests on them counts only once they have been asked again.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean
from typing import NamedTuple, get_args

from pbench_fixtures.core.drift import Measure
from pbench_fixtures.core.items import Key
from pbench_fixtures.core.results import Distance
from pbench_fixtures.gate.drift.evidence import Compared
from pbench_fixtures.stats.noise_tests import chance_of_mean, sign_test

CONFIRMATIONS = 2
"""How often a request is asked again before its change counts by itself."""
FAR_TIMES = 10
"""One request that drifts by this many times the limit is a change, whatever the row's mean is."""

_SLIPS, _SLIPS_IF_SEEN = 2, 5
"""How many requests of a row may be slips, and how many if the baseline had one."""
_TIMES_OWN_NOISE = 4
"""Noise can sit in a few requests, and the rest of the suite then says little about them."""
_TIMES_ANY_NOISE = 2
# Harmless changes reword about half of all prose, and few short answers.
_SHORT_LIMIT, _PROSE_LIMIT = 0.25, 0.5
_BREAKS_FOR_A_NAT = 2
_SPARE_REPLIES, _MOST_SPARE_SHARE = 1.5, 0.25
_EARLY_MARGIN = 1.5
"""Over the root of the number of replies, it is three standard errors of a share or more."""


class _Value(NamedTuple):
    """One request by one measure."""

    value: float
    noise: float | None
    request: Compared


@dataclass(frozen=True)
class Judgement:
    changed_in: tuple[Measure, ...] = ()
    unconfirmed: tuple[Key, ...] = ()
    """The requests to ask again, if it depends on them whether the row changed."""


@dataclass(frozen=True)
class DriftJudge:
    """For the rows of one suite."""

    noise: Sequence[Distance]
    """All that was measured in the suite."""
    max_drift: float
    alpha: float
    """For one test of one row."""
    is_early: bool = False
    """The rows are not whole yet, so the share of their replies that differ may still fall."""

    def judge(self, row: Sequence[Compared]) -> Judgement:
        changed_in: list[Measure] = []
        unconfirmed: list[Key] = []
        for measure in get_args(Measure):
            values = _values(row, measure)
            largest = [each for each in values[-self._slips :] if each.value]
            if not self._stands_out(values, largest, measure):
                continue
            if self._is_beyond(values[: -self._slips], measure):
                changed_in.append(measure)
            elif any(len(each.request.again) < CONFIRMATIONS for each in largest):
                unconfirmed += [each.request.after.key for each in largest]
            else:
                lasting = [_lasting(each, measure) for each in values]
                if self._stands_out(lasting, lasting[-len(largest) :], measure):
                    changed_in.append(measure)
        return Judgement(tuple(changed_in), () if changed_in else tuple(dict.fromkeys(unconfirmed)))

    def is_too_noisy(self, row: Sequence[Compared]) -> bool:
        """Whether words vary so much by themselves that no reply could show a change."""
        values = _values(row, "text")
        return self._mean_noise(values, "text") + self._limit(values, "text") >= 1

    @cached_property
    def _slips(self) -> int:
        has_slipped = max(self._pool("nats")) > FAR_TIMES * self.max_drift
        return _SLIPS_IF_SEEN if has_slipped else _SLIPS

    def _is_beyond(self, values: Sequence[_Value], measure: Measure) -> bool:
        if not values:
            return False
        pool = self._pool(measure)
        noisiest = max(pool)
        if measure == "nats" and self._has_a_far_request(values, noisiest):
            return True
        mean = fmean(each.value for each in values)
        if round(mean - self._mean_noise(values, measure), 9) <= self._limit(values, measure):
            return False
        own = fmean(noisiest if each.noise is None else each.noise for each in values)
        if mean > _TIMES_OWN_NOISE * own and chance_of_mean(mean, len(values), pool) <= self.alpha:
            return True
        paired = [(each.value, each.noise) for each in values if each.noise is not None]
        return bool(paired) and sign_test(*zip(*paired, strict=True)) <= self.alpha

    def _stands_out(
        self, values: Sequence[_Value], largest: Sequence[_Value], measure: Measure
    ) -> bool:
        """`largest` get asked again, so a rare slip of the baseline's need not raise their bar."""
        pool = sorted(self._pool("nats"), reverse=True)
        is_far = measure == "nats" and self._has_a_far_request(largest, pool[len(pool) // 100])
        return is_far or self._is_beyond(values, measure)

    def _has_a_far_request(self, values: Sequence[_Value], high_noise: float) -> bool:
        noisiest = max(self._pool("nats"))
        far = max(FAR_TIMES * self.max_drift, _TIMES_ANY_NOISE * high_noise)
        return any(
            value > max(far, _TIMES_OWN_NOISE * (noisiest if noise is None else noise))
            for value, noise, _ in values
        )

    def _limit(self, values: Sequence[_Value], measure: Measure) -> float:
        if measure == "breaks":  # A user who accepts more drift accepts more tokens overruled.
            return min(_BREAKS_FOR_A_NAT * self.max_drift, _SHORT_LIMIT)
        if measure != "text":
            return self.max_drift if measure == "nats" else 0.0
        share = fmean(_PROSE_LIMIT if each.request.is_prose else _SHORT_LIMIT for each in values)
        if self.is_early:
            return share + _EARLY_MARGIN / math.sqrt(len(values))
        return share + min(_SPARE_REPLIES / len(values), _MOST_SPARE_SHARE)

    def _mean_noise(self, values: Sequence[_Value], measure: Measure) -> float:
        return fmean(
            [each.noise for each in values if each.noise is not None] or self._pool(measure)
        )

    def _pool(self, measure: Measure) -> list[float]:
        return _measured(self.noise, measure) or [0.0]


def _values(row: Sequence[Compared], measure: Measure) -> list[_Value]:
    """From the least to the largest."""
    values = [
        _Value(value, getattr(request.noise, measure) if request.noise else None, request)
        for request in row
        if (value := getattr(request.distance, measure)) is not None
    ]
    return sorted(values, key=lambda each: each.value)


def _lasting(first: _Value, measure: Measure) -> _Value:
    """The least that the request moved, of all the times that it was asked."""
    again = _measured(first.request.again, measure)
    if len(again) < CONFIRMATIONS:
        return first
    return first._replace(value=min(first.value, *again))


def _measured(distances: Iterable[Distance], measure: Measure) -> list[float]:
    return [value for each in distances if (value := getattr(each, measure)) is not None]
