"""How often a run's items move by chance, and whether that explains the losses of one row.

The paired test knows only that a group can move either way. This also uses how often the rest of
the run moves, so it can object to two or three losses where nothing else does.
"""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from pbench_fixtures.core.items import OVERALL, Key
from pbench_fixtures.gate.pairing import Hypothesis, Pair
from pbench_fixtures.stats.tails import binomial

_LEAST_MOVE = 0.2
_ASSUMED_DRAWS = 10
"""Before any evidence, one draw in this many is taken to fall by chance."""
ITEMS_IN_A_DRAW = 4
"""Twenty losses on one picture say more than one does, and less than twenty pictures would."""


@dataclass(frozen=True)
class _Moves:
    """How many draws had a score to lose, fell and rose. A draw is a few items of one group."""

    standing: int
    fell: int
    rose: int

    @classmethod
    def of(cls, pairs: Sequence[Pair], items_in_a_draw: int) -> _Moves:
        def draws(chosen: Iterable[Pair]) -> int:
            sizes = Counter(map(_group, chosen)).values()
            return sum(math.ceil(size / items_in_a_draw) for size in sizes)

        return cls(
            draws(pair for pair in pairs if pair.before.score),
            draws(filter(_fell, pairs)),
            draws(filter(_rose, pairs)),
        )


class Noise:
    def __init__(self, rows: Mapping[Hypothesis, Sequence[Pair]]) -> None:
        """`rows` are all that the run gates."""
        self._suites = {suite: row for (suite, name), row in rows.items() if name == OVERALL}
        self._pairs = [pair for row in self._suites.values() for pair in row]

    def chance(self, row: Sequence[Pair], items_in_a_draw: int = ITEMS_IN_A_DRAW) -> float:
        """The chance that the row loses so much, if it is as noisy as the rest of the run."""
        own = _Moves.of(row, items_in_a_draw)
        keys = {pair.after.key for pair in row}

        def rest_of(pairs: Sequence[Pair]) -> _Moves:
            return _Moves.of([p for p in pairs if p.after.key not in keys], items_in_a_draw)

        # Noise often sits in one suite, or in a few small categories of hard items.
        small = [p for each in self._categories if len(each) <= 2 * len(row) for p in each]
        nearby = [rest_of(self._suites[row[0].after.suite]), rest_of(small)]
        rates = [_rate(rest_of(self._pairs)), *(_rate(moves) for moves in nearby if moves.rose)]
        return binomial(max(own.fell - own.rose, 0), own.standing, max(rates))

    @cached_property
    def most_moving_together(self) -> int:
        """The most items of one group that rose, or that changed at once when asked again."""
        moves: Counter[tuple[Key, int, bool]] = Counter()
        for pair in self._pairs:
            moves[_group(pair), -1, True] += _rose(pair)
            first = pair.after.each_repeat[0].score or 0
            for number, again in enumerate(pair.after.reasks):
                if again.score is not None and abs(again.score - first) >= _LEAST_MOVE:
                    moves[_group(pair), number, again.score > first] += 1
        return max([1, *moves.values()])

    @cached_property
    def _categories(self) -> list[list[Pair]]:
        categories: defaultdict[Key, list[Pair]] = defaultdict(list)
        for pair in self._pairs:
            categories[pair.after.suite, pair.after.category].append(pair)
        return list(categories.values())


def _rate(moves: _Moves) -> float:
    """The chance that a draw falls. What moves only one way is a change in the model, not noise."""
    by_chance = min(moves.rose, moves.fell + 1, moves.standing)
    return (by_chance + 1) / (moves.standing + _ASSUMED_DRAWS)


def _fell(pair: Pair) -> bool:
    return pair.difference < 0 and -pair.difference >= _least(pair.before.score)


def _rose(pair: Pair) -> bool:
    return pair.difference > 0 and pair.difference >= _least(pair.after.score)


def _least(higher_score: float | None) -> float:
    return min(_LEAST_MOVE, (higher_score or 0) / 2)


def _group(pair: Pair) -> Key:
    return pair.after.suite, pair.after.group
