"""Several candidates in order of score, and which of them are shown to be worse than the best."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import permutations
from statistics import fmean
from typing import TypeAlias

import numpy as np

from pbench_fixtures.core.changes import Change
from pbench_fixtures.core.comparison import Comparison, Estimate
from pbench_fixtures.core.results import Result
from pbench_fixtures.gate.coverage import LEAST_SHARE
from pbench_fixtures.stats.intervals import mean_and_interval
from pbench_fixtures.stats.signflip import adjusted_p_values

_Item: TypeAlias = tuple[str, str, str, str]
"""A suite, an id, and the fingerprint and judge without which two scores cannot be compared."""


@dataclass(frozen=True)
class Place:
    candidate: int
    """Its position among those that were given."""
    rank: int
    estimate: Estimate
    from_best: Change
    """Regressed if it is shown to be worse than the best."""
    input_tokens: float | None
    """For a reply, on average. None where the replies do not say."""
    output_tokens: float | None
    seconds_p50: float | None
    seconds_p95: float | None


@dataclass(frozen=True)
class Ranking:
    items: int
    places: tuple[Place, ...]
    """The best first."""


def rank(comparisons: Sequence[Comparison]) -> Ranking | None:
    """On the items that the candidates share. None unless two of them can be ranked."""
    scored = [_compared(each) for each in comparisons]
    # One candidate that lacks many items must not shrink the sample for all.
    uses = Counter(item for results in scored for item in results)
    usual = max(scored, key=lambda results: sum(uses[item] for item in results))
    entrants = {
        number: results
        for number, results in enumerate(scored)
        if len(results.keys() & usual.keys()) >= LEAST_SHARE * len(usual)
    }
    items = sorted(item for item in usual if all(item in each for each in entrants.values()))
    if len(entrants) < 2 or not items:
        return None

    groups = [f"{item[0]}/{usual[item].group}" for item in items]
    scores = {n: np.array([each[item].score for item in items]) for n, each in entrants.items()}
    means = {number: round(float(each.mean()), 9) for number, each in scores.items()}
    order = sorted(entrants, key=lambda number: -means[number])
    best = order[0]
    alpha = min(each.run.rules.alpha for each in comparisons)

    # The best was picked by these very scores, so every ordered pair is tested, within one alpha.
    tests = list(permutations(entrants, 2))
    rows = np.unique(groups, return_inverse=True)[1]
    differences = np.array([np.bincount(rows, scores[a] - scores[b]) for a, b in tests], float).T
    p_values = dict(zip(tests, map(float, adjusted_p_values(differences, alpha)), strict=True))

    def place(number: int) -> Place:
        gaps = zip(groups, scores[number] - scores[best], strict=True)
        p = p_values.get((number, best), 1.0)
        replies = [reply for item in items if (reply := entrants[number][item].reply)]
        seconds = [reply.seconds for reply in replies if reply.seconds is not None]
        return Place(
            number,
            1 + sum(mean > means[number] for mean in means.values()),
            Estimate(len(items), *mean_and_interval(zip(groups, scores[number], strict=True))),
            Change(len(items), *mean_and_interval(gaps, floor=-1.0), p, p <= alpha, (), ()),
            _mean(reply.input_tokens for reply in replies),
            _mean(reply.output_tokens for reply in replies),
            *(float(np.percentile(seconds, q)) if seconds else None for q in (50, 95)),
        )

    return Ranking(len(items), tuple(map(place, order)))


def _compared(comparison: Comparison) -> dict[_Item, Result]:
    return {
        (suite.run.name, result.id, result.fingerprint, suite.run.judge): result
        for suite in comparison.suites
        for result in suite.run.results
        if result.id in suite.before
    }


def _mean(tokens: Iterable[int | None]) -> float | None:
    counted = [number for number in tokens if number is not None]
    return fmean(counted) if any(counted) else None
