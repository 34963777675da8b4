"""Why two sides, of which at least one is a log, can give no verdict."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from pbench_fixtures.core.results import GateRules, SuiteRun, by_category
from pbench_fixtures.core.text import count, one_line
from pbench_fixtures.gate.coverage import LEAST_SHARE
from pbench_fixtures.gate.findings import findings
from pbench_fixtures.gate.pairing import Pair, pair_suite, scored_pair
from pbench_fixtures.offline.logs.matching import lacked_judge


def judged_unequally(old: SuiteRun, new: SuiteRun, labels: tuple[str, str]) -> Iterator[str]:
    for suite, other, label in ((old, new, labels[0]), (new, old, labels[1])):
        if lacked_judge(suite, other):
            yield (
                f"VLMEvalKit had no judge for {label}, so replies that name no option exactly "
                "scored 0 on that side alone. Evaluate both with a working judge, or both with "
                "--judge exact_matching."
            )


def too_short(old: SuiteRun, new: SuiteRun, old_label: str) -> Iterator[str]:
    """The gate checks how much of the old side the new one has. This checks the reverse."""
    scored = {result.id for result in old.results if result.score is not None}
    for category, results in by_category(new.results).items():
        shared = sum(result.id in scored for result in results)
        if shared < LEAST_SHARE * len(results):
            yield (
                f"{old_label} has a score for only {shared:,} of the "
                f"{count(len(results), 'item')} of {new.name}/{one_line(category)}, and a "
                f"pass needs {LEAST_SHARE:.0%}. Run both models on the same items."
            )
            return


def scored_more_kindly(old: SuiteRun, new: SuiteRun, rules: GateRules) -> Iterator[str]:
    """A log cannot be scored again, but a reply that did not change cannot have become better."""
    pairs = pair_suite(old, new).pairs
    gained = [pair for pair in pairs if _has_one_reply(pair) and pair.difference > 0]
    if not gained:
        return
    level = [
        scored_pair(pair.before, replace(pair.after, score=pair.before.score))
        if _has_one_reply(pair)
        else pair
        for pair in pairs
    ]
    as_logged = findings(pairs, rules)
    for (suite, row), finding in findings(level, rules).items():
        if as_logged[suite, row].passes and not finding.passes:
            yield (
                f"A drop in {suite}/{one_line(row)} is hidden by {count(len(gained), 'item')} with "
                f"the same reply and a higher score, such as {one_line(gained[0].after.id)}. "
                "Score both models with one version of the harness, and one judge."
            )
            return


def _has_one_reply(pair: Pair) -> bool:
    return bool(pair.after.prediction) and pair.before.prediction == pair.after.prediction
