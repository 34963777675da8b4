"""Plans the extra calls that settle a large drop, and keeps them within a budget."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TypeAlias

from pbench_fixtures.core.items import Key
from pbench_fixtures.core.results import Reask, Result
from pbench_fixtures.engine.evaluation import Evaluation
from pbench_fixtures.engine.suite_runs import compared_baselines, suite_runs
from pbench_fixtures.gate.pairing import pair_suite
from pbench_fixtures.gate.reasking import rows_to_reask
from pbench_fixtures.scoring.rescoring import asked_alike

Try: TypeAlias = tuple[Key, int]
"""An item, and the number of its repeat. Those for asking again follow the run's own."""

_LEAST_BUDGET = 500
"""Items are asked again this often in all, or as often as the run has items if that is more."""


class Reasker:
    def __init__(self, evaluation: Evaluation) -> None:
        self._evaluation, self._scoreboard = evaluation, evaluation.scoreboard
        self._spent = 0

    def next_tries(self) -> list[Try]:
        """The next stage's tries, which may now be asked ahead. Empty when all is settled."""
        evaluation, settings = self._evaluation, self._evaluation.settings
        if not evaluation.is_gated or settings.shard or evaluation.queue.has_ended():
            return []
        budget = max(_LEAST_BUDGET, len(self._scoreboard.results))
        tries: dict[Try, None] = {}
        for row, wanted in self._unsettled_rows():
            needed = [
                (result.key, settings.repeats + number)
                for result in row
                for number in range(len(self._scoreboard.results[result.key].reasks), wanted)
                if (result.key, settings.repeats + number) not in tries
            ]
            if self._spent + len(needed) <= budget:
                self._spent += len(needed)
                tries |= dict.fromkeys(needed)
            else:
                # A try without a score keeps its row from passing.
                for key, _ in needed:
                    self._scoreboard.add_reask(key, Reask())
        evaluation.ask_ahead(list(tries))
        return sorted(tries)

    def record(self, results: Mapping[Try, Result | None]) -> None:
        """A result is None if the test gave none this time."""
        for (key, repeat), result in sorted(results.items()):
            self._evaluation.release(key, repeat)
            first = self._scoreboard.results[key].each_repeat[0]
            self._scoreboard.add_reask(key, _reask(first, result))

    def _unsettled_rows(self) -> list[tuple[list[Result], int]]:
        evaluation, rules = self._evaluation, self._evaluation.settings.rules
        results = self._scoreboard.results.values()
        if sum(each.error is not None for each in results) > rules.max_error_rate * len(results):
            return []  # The run has no verdict, whatever more it asks.
        suites = suite_runs(evaluation)
        baselines = compared_baselines(evaluation, suites)
        pairings = [pair_suite(baselines[s.name], s) for s in suites if s.name in baselines]
        pairs = [pair for pairing in pairings for pair in pairing.pairs]
        dropouts = [pair for pairing in pairings for pair in pairing.dropouts]
        return [each for each in rows_to_reask(pairs, dropouts, rules) if self._can_ask(each[0])]

    def _can_ask(self, row: Sequence[Result]) -> bool:
        """A reply that is looked up would repeat whether or not it was noise."""
        if self._evaluation.model().is_called:
            return True
        return all(result.application and result.from_elsewhere for result in row)


def _reask(first: Result, again: Result | None) -> Reask:
    if again is None:
        return Reask()
    score = again.score if asked_alike(first, again) else None
    calls = 1 + len(again.later) if again.reply else 0
    return Reask(score, again.reply, unread=again.unread, reused=again.reused, calls=calls)
