"""Plans the extra calls that tell a large drop, or drift, from noise. Records what they found."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TypeAlias

from pbench_fixtures.core.items import Key
from pbench_fixtures.core.results import Reask, Result, SuiteRun
from pbench_fixtures.engine.evaluation import Evaluation
from pbench_fixtures.engine.suite_runs import compared_baselines, suite_runs
from pbench_fixtures.gate.drift.reasking import reasks_for_drift
from pbench_fixtures.gate.pairing import pair_suite
from pbench_fixtures.gate.reasking import reasks_wanted
from pbench_fixtures.scoring.rescoring import asked_alike

Try: TypeAlias = tuple[Key, int]
"""An item, and the number of its repeat. Those for asking again follow the run's own."""


class Reasker:
    def __init__(self, evaluation: Evaluation) -> None:
        self._evaluation, self._scoreboard = evaluation, evaluation.scoreboard

    def next_tries(self) -> list[Try]:
        """The next stage's tries, which may now be asked ahead. Empty when all is settled."""
        evaluation, settings = self._evaluation, self._evaluation.settings
        if evaluation.queue.has_ended() or not (self._settles_drops or self._measures_drift):
            return []
        tries = [
            (key, settings.repeats + number)
            for key, wanted in sorted(self._wanted().items())
            for number in range(len(self._scoreboard.results[key].reasks), wanted)
        ]
        evaluation.queue.ask_freely()
        evaluation.ask_ahead(tries)
        return tries

    def record(self, results: Mapping[Try, Result | None]) -> None:
        """A result is None if the test gave none this time."""
        for (key, repeat), result in sorted(results.items()):
            self._evaluation.release(key, repeat)
            first = self._scoreboard.results[key].each_repeat[0]
            self._scoreboard.add_reask(key, _reask(first, result))

    def _wanted(self) -> dict[Key, int]:
        evaluation, rules = self._evaluation, self._evaluation.settings.rules
        results = self._scoreboard.results.values()
        if sum(each.error is not None for each in results) > rules.max_error_rate * len(results):
            return {}  # The run has no verdict, whatever more it asks.
        suites = suite_runs(evaluation)
        baselines = compared_baselines(evaluation, suites)
        wanted = self._for_drift(suites, baselines) if self._measures_drift else {}
        for key, times in self._for_drops(suites, baselines).items() if self._settles_drops else ():
            wanted[key] = max(times, wanted.get(key, 0))
        return wanted

    @property
    def _settles_drops(self) -> bool:
        return self._evaluation.is_gated and not self._evaluation.settings.shard

    @property
    def _measures_drift(self) -> bool:
        return self._evaluation.settings.rules.mode == "same"

    def _for_drift(
        self, suites: Sequence[SuiteRun], baselines: Mapping[str, SuiteRun]
    ) -> dict[Key, int]:
        evaluation, settings = self._evaluation, self._evaluation.settings
        wanted = {}
        for suite in suites:
            baseline = baselines.get(suite.name) if evaluation.is_gated else None
            order = [item_id for name, item_id in evaluation.items if name == suite.name]
            order = order or [result.id for result in suite.results]
            for key, times in reasks_for_drift(suite, baseline, order, settings.rules):
                if self._can_ask(self._scoreboard.results[key]):
                    wanted[key] = times - (settings.repeats - 1)  # Repeats are such tries already.
        return wanted

    def _for_drops(
        self, suites: Sequence[SuiteRun], baselines: Mapping[str, SuiteRun]
    ) -> dict[Key, int]:
        rules = self._evaluation.settings.rules
        pairings = [pair_suite(baselines[s.name], s) for s in suites if s.name in baselines]
        pairs = [pair for pairing in pairings for pair in pairing.pairs]
        dropouts = [pair for pairing in pairings for pair in pairing.dropouts]
        return reasks_wanted(pairs, dropouts, rules, self._can_ask)

    def _can_ask(self, result: Result) -> bool:
        """A reply that is looked up would repeat whether or not it was noise."""
        is_own_call = result.application and result.from_elsewhere
        return is_own_call or self._evaluation.provider().is_called


def _reask(first: Result, again: Result | None) -> Reask:
    if again is None:
        return Reask(error="The test did not run.")
    calls = 1 + len(again.later) if again.reply else 0
    if again.score is not None and not _is_the_same_test(first, again):
        cause = f"{first.id} asked or checked something else this time."
        return Reask(reply=again.reply, reused=again.reused, calls=calls, error=cause)
    return Reask(again.score, again.reply, again.unread, again.reused, calls, again.error)


def _is_the_same_test(first: Result, again: Result) -> bool:
    """False for one that draws its input anew, which says nothing of the loss that it had."""
    lists = (first.must_right, again.must_right), (first.easy_wrong, again.easy_wrong)
    checks = (both for one, other in lists for both in zip(one, other, strict=False))
    same_rubrics = all(one.key == other.key for one, other in checks)
    return same_rubrics and asked_alike(first, replace(again, application=False))
