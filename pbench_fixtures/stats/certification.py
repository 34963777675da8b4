"""A test that a row's drop is within the tolerance, valid however often it is looked at.

Each row bets, group by group, that its score fell by less. If it fell by the tolerance or more,
every bet is fair at best, so by Ville's inequality the wealth reaches 1/a with probability at
most a. A run is green only if every row is, so the rows need not share alpha.
"""

from __future__ import annotations

import math
from collections.abc import Sequence

SHARE_OF_ALPHA = 0.5
"""The interval at the end of a whole run has the other half."""

_STAKES = (0.3, 0.5, 0.7, 0.85, 0.97)


class Certification:
    """One row. Its groups must come in the order in which a random order of its items meets them.

    A group is then drawn in proportion to its size, so its mean stands for the items that are left.
    """

    def __init__(self, items: int, tolerance: float, alpha: float) -> None:
        """`tolerance` is in points."""
        self._left, self._tolerance = items, min(tolerance / 100, 0.99)
        self._allowed = -self._tolerance * items
        self._target = -math.log(SHARE_OF_ALPHA * alpha / len(_STAKES))
        self._log_wealth = [0.0] * len(_STAKES)

    def add(self, differences: Sequence[float]) -> None:
        """The changes in score of the next group's items, each from -1 to 1."""
        # If the row so far fell by more than the tolerance, what is left must make up for it.
        fair = max(-self._tolerance, self._allowed / self._left)
        payoff = (sum(differences) / len(differences) - fair) / (1 + fair)
        self._log_wealth = [
            wealth + math.log1p(stake * payoff)
            for wealth, stake in zip(self._log_wealth, _STAKES, strict=True)
        ]
        self._left -= len(differences)
        self._allowed -= sum(differences)

    @property
    def is_certified(self) -> bool:
        most = max(self._log_wealth)
        return (
            most + math.log(sum(math.exp(each - most) for each in self._log_wealth)) >= self._target
        )
