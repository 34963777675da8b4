"""What the gate can detect: its test, simulated on counts of groups that fall and rise.

A drop is taken to be whole groups falling to 0, the form that is hardest to tell from chance.
Noise moves groups by as much, up and down alike. The sign-flip test is then a sign test, which
makes thousands of simulated runs as cheap as one real one.
"""

from __future__ import annotations

import math
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import accumulate
from statistics import NormalDist

import numpy as np
from numpy.typing import NDArray

from pbench_fixtures.core.items import OVERALL
from pbench_fixtures.core.results import GateRules, Result, SuiteRun, by_category
from pbench_fixtures.gate.pairing import Hypothesis, Pair
from pbench_fixtures.stats.intervals import Floats
from pbench_fixtures.stats.sequential import EARLY_SHARE

POWER = 0.8

_RUNS = 4000
_EXACT_UP_TO = 128
_DROPS = 512
_SCALES = [1.05**step for step in range(-100, 285)]
"""From under a hundredth of the sample to a million times it."""

Counts = NDArray[np.int64]


@dataclass(frozen=True)
class _Category:
    items: int
    groups: float
    """As many equal groups would carry the same information."""
    score: float
    step: float
    """What a typical group loses by falling to 0: 1 for single items that are right or wrong."""
    noise: float

    def moves(self, drop: float, scale: float, rng: np.random.Generator) -> tuple[Counts, Counts]:
        """How many groups fall and how many rise, in each simulated run."""
        groups = max(1, round(self.groups * scale))
        standing = round(groups * self.score / self.step)
        rising = min(groups * self.noise / self.step**2 / 2, standing, groups - standing)
        falling = min(rising + groups * drop / self.step, standing)
        return (
            rng.binomial(standing, falling / max(standing, 1), _RUNS),
            rng.binomial(groups - standing, rising / max(groups - standing, 1), _RUNS),
        )


def noise(pairs: Sequence[Pair]) -> float:
    """The mean squared change of a group. For single items, the share that changed verdict."""
    totals, sizes = _by_group((pair.after.group, pair.difference) for pair in pairs)
    return float(totals @ totals / (sizes @ sizes))


class Simulation:
    """Drops are from 0 to 1. An overall drop takes the same part of every category's score."""

    def __init__(
        self, suites: Sequence[SuiteRun], noises: Mapping[str, float], rules: GateRules
    ) -> None:
        self._alpha = rules.alpha * (1 - EARLY_SHARE if rules.stop_early else 1)
        self._tolerance = rules.tolerance / 100
        categories = {
            (suite.name, name): _category(results, noises[suite.name])
            for suite in suites
            for name, results in by_category(
                [r for r in suite.results if r.score is not None]
            ).items()
        }
        self._categories = list(categories.values())
        self._members: defaultdict[Hypothesis, list[int]] = defaultdict(list)
        for index, (suite, name) in enumerate(categories):
            self._members[suite, name].append(index)
            self._members[suite, OVERALL].append(index)
        self._unchanged = lru_cache(16)(self._simulate_unchanged)

    def detectable(self, hypothesis: Hypothesis) -> float | None:
        """The smallest drop found in `POWER` of runs. None if even a fall to 0 is not."""
        score = self._score(hypothesis)
        drops = [score * (step + 1) / _DROPS for step in range(_DROPS)]
        at = bisect_left(drops, True, key=lambda drop: self._power(hypothesis, drop, 1.0) >= POWER)
        return drops[at] if at < len(drops) else None

    def items_needed(self, hypothesis: Hypothesis, drop: float) -> int | None:
        """With every category grown alike. None if no number would do."""
        if not self._tolerance < drop <= self._score(hypothesis):
            return None
        at = bisect_left(_SCALES, True, key=lambda s: self._power(hypothesis, drop, s) >= POWER)
        items = sum(self._categories[index].items for index in self._members[hypothesis])
        return math.ceil(items * _SCALES[at]) if at < len(_SCALES) else None

    def _score(self, hypothesis: Hypothesis) -> float:
        members = [self._categories[index] for index in self._members[hypothesis]]
        return sum(c.score * c.items for c in members) / sum(c.items for c in members)

    def _power(self, hypothesis: Hypothesis, drop: float, scale: float) -> float:
        if drop <= 0:
            return 0.0
        rng = np.random.default_rng(1)
        members, part = self._members[hypothesis], drop / self._score(hypothesis)
        moved, flipped, z = (array.copy() for array in self._unchanged(scale))
        fell, rose, lost = np.zeros(_RUNS, np.int64), np.zeros(_RUNS, np.int64), np.zeros(_RUNS)
        for index in members:
            category = self._categories[index]
            down, up = category.moves(part * category.score, scale, rng)
            fell, rose = fell + down, rose + up
            lost += (down - up) * category.step * category.items / max(1, category.groups * scale)
            moved[index] = down + up
            flipped[index] = rng.binomial(down + up, 0.5)
            z[index] = _z(moved[index], flipped[index])
        # What the min-P adjustment sees: every hypothesis, after random sign flips.
        rivals = z.min(axis=0)
        for (_, name), indexes in self._members.items():
            if name == OVERALL:
                overall = _z(moved[indexes].sum(axis=0), flipped[indexes].sum(axis=0))
                rivals = np.minimum(rivals, overall)
        own = _z(moved[members].sum(axis=0), flipped[members].sum(axis=0))
        significant = _z(fell + rose, rose) <= self._threshold(own, rivals)
        items = sum(self._categories[index].items for index in members)
        return float(np.mean(significant & (lost / items > self._tolerance)))

    def _threshold(self, own: Floats, rivals: Floats) -> float:
        """The largest z whose p-value is within alpha once adjusted."""
        levels, z = _levels(self._alpha)
        reached = np.searchsorted(np.sort(rivals), z, "right")
        reached -= np.searchsorted(np.sort(own), z, "right")
        too_large = int(np.argmax(np.append(levels + reached / _RUNS, 1) > self._alpha))
        return float(z[max(0, too_large - 1)])

    def _simulate_unchanged(self, scale: float) -> tuple[Counts, Counts, Floats]:
        rng = np.random.default_rng(0)
        moved = np.array([np.add(*category.moves(0, scale, rng)) for category in self._categories])
        flipped = rng.binomial(moved, 0.5)
        return moved, flipped, _z(moved, flipped)


def _category(results: Sequence[Result], noise: float) -> _Category:
    totals, sizes = _by_group((result.group, result.score or 0.0) for result in results)
    step = (totals / sizes) @ totals / totals.sum() if totals.any() else 1.0
    groups = float(len(results) ** 2 / (sizes @ sizes))
    return _Category(len(results), groups, totals.sum() / len(results), step, noise)


def _by_group(values: Iterable[tuple[str, float]]) -> tuple[Floats, Floats]:
    """Each group's sum, and its size."""
    groups, numbers = zip(*values, strict=True)
    index = np.unique(groups, return_inverse=True)[1]
    return np.bincount(index, numbers).astype(float), np.bincount(index).astype(float)


def _z(moved: Counts, rose: Counts) -> Floats:
    """The sign test's one-sided p-value, as a normal quantile."""
    exact = _exact_z()[np.minimum(moved, _EXACT_UP_TO), np.minimum(rose, _EXACT_UP_TO)]
    normal = (2 * rose + 1 - moved) / np.sqrt(np.maximum(moved, 1))
    return np.where(moved <= _EXACT_UP_TO, exact, normal)


@cache
def _exact_z() -> Floats:
    z = np.zeros((_EXACT_UP_TO + 1, _EXACT_UP_TO + 1))
    for moved in range(_EXACT_UP_TO + 1):
        ways = accumulate(math.comb(moved, rose) for rose in range(moved + 1))
        z[moved, : moved + 1] = [NormalDist().inv_cdf(min(way / 2**moved, 0.5)) for way in ways]
    return z


@cache
def _levels(alpha: float) -> tuple[Floats, Floats]:
    levels = np.geomspace(alpha / 1000, alpha, 200)
    return levels, np.array([NormalDist().inv_cdf(level) for level in levels])
