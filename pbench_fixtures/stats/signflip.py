"""The paired test: one-sided sign flips of whole groups, with the Westfall-Young adjustment."""

from __future__ import annotations

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from pbench_fixtures.stats.intervals import Floats

_BLOCK = 512
_PARTS = 16
_DECIMALS = 9


def adjusted_p_values(differences: Floats, alpha: float) -> Floats:
    """For each hypothesis, the chance of so clear a drop anywhere in a run with no change.

    `differences[g, h]` is the summed change of group g's items that hypothesis h covers. One flip
    applies to a whole row, which keeps the dependence between a category and its overall score.
    """
    moved = differences[np.abs(differences).max(axis=1, initial=0) > 10**-_DECIMALS]
    # A hypothesis in which nothing moved has a p-value of 1, and is never the most extreme.
    tested = np.flatnonzero(moved.any(axis=0))
    p_values = np.ones(differences.shape[1])
    if len(tested):
        p_values[tested] = _resampled(moved[:, tested].astype(float).tobytes(), len(tested), alpha)
    return p_values


# A run that asks items again is tested after each stage, and its first scores stay the same.
@lru_cache(maxsize=8)
def _resampled(table: bytes, columns: int, alpha: float) -> Floats:
    moved = np.frombuffer(table).reshape(-1, columns)
    flips = int(np.clip(200 / alpha, 9_999, 199_999))
    sums = np.zeros((flips + 1, moved.shape[1]))
    rng = np.random.default_rng(0)
    for start in range(0, len(moved), _BLOCK):
        block = moved[start : start + _BLOCK]
        flipped = rng.integers(0, 2, (flips + 1, len(block)), dtype=np.bool_)
        flipped[0] = False  # Row 0 is what was observed.
        # In parts, because the product first copies its booleans as floats.
        parts = np.array_split(flipped, _PARTS)
        sums += block.sum(axis=0) - 2 * np.concatenate([part @ block for part in parts])
    ranks = _ranks(sums.round(_DECIMALS))
    adjusted = _step_down(ranks)
    # Resampling cannot resolve a p-value below the number of hypotheses over that of the flips.
    for column in np.flatnonzero((ranks[0] == 1) & (adjusted > alpha / 2)):
        bound = moved.shape[1] * _chernoff_bound(moved[:, column])
        adjusted[column] = min(adjusted[column], bound)
    return adjusted


def _chernoff_bound(differences: Floats) -> float:
    """At least the chance that flipped signs sum to as little as these do."""
    scaled = np.outer(np.geomspace(0.01, 1000, 60), differences / np.abs(differences).max())
    log_bounds = (np.logaddexp(0, 2 * scaled) - np.log(2)).sum(axis=1)
    return float(np.exp(min(log_bounds.min(), 0)))


def _ranks(sums: Floats) -> NDArray[np.intp]:
    """How many sums in its column are at most each one: its raw p-value, times the row count."""
    ranks = np.empty(sums.shape[::-1], np.intp)
    for place, column in enumerate(np.ascontiguousarray(sums.T)):
        _, value_of, counts = np.unique(column, return_inverse=True, return_counts=True)
        ranks[place] = np.cumsum(counts)[value_of]
    return ranks.T


def _step_down(ranks: NDArray[np.intp]) -> Floats:
    order = np.argsort(ranks[0], kind="stable")
    # Each hypothesis competes only with those that are less significant than it.
    smallest = np.minimum.accumulate(ranks[:, order[::-1]], axis=1)[:, ::-1]
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate((smallest <= ranks[0, order]).mean(axis=0))
    return adjusted
