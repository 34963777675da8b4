"""The test for items that were asked again: could the baseline's reply be just one more of them?

If the model has not changed, an item's old and new replies are exchangeable. So the chance is
taken over every choice of which replies are called the baseline's, made for a group at a time.
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from pbench_fixtures.stats.intervals import Floats

_STEPS_PER_UNIT = 20


def exchange_p_value(groups: Sequence[Floats], old: int) -> float:
    """The chance that the baseline's scores stand out as much as they do, with no change.

    Each group has a row of scores for each of its items. The first `old` columns are the
    baseline's.
    """
    distribution, observed = np.ones(1), 0
    for scores in groups:
        weights = np.sum([_rarity(row) for row in scores], axis=0)
        steps = np.rint(_STEPS_PER_UNIT * (weights - weights.min())).astype(int)
        totals = [sum(chosen) for chosen in combinations(steps.tolist(), old)]
        observed += totals[0]
        distribution = np.convolve(distribution, np.bincount(totals) / len(totals))
    return min(float(distribution[observed:].sum()), 1.0)


def _rarity(scores: Floats) -> Floats:
    """Weigh each of an item's scores by how rarely its other replies reach it.

    One right reply among many wrong ones weighs most, so that an item which is right half the time
    cannot drown it. Each rise in score counts by its height, which extends that to part credit.
    """
    levels, level_of = np.unique(scores, return_inverse=True)
    share_reaching = (scores >= levels[:, None]).mean(axis=1)
    weights: Floats = np.cumsum(-np.log(share_reaching) * np.diff(levels, prepend=0))
    return weights[level_of]
