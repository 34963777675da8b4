"""Each rule of --pb-require as a gate. A rule with nothing to measure gives no verdict."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from statistics import fmean

import numpy as np

from pbench_fixtures.core.comparison import Gate, RunVerdict
from pbench_fixtures.core.findings import Measured, Side, Unmeasured
from pbench_fixtures.core.items import PYTHON_SUITE, Item, Key
from pbench_fixtures.core.requests import Reply
from pbench_fixtures.core.requirements import COUNTS, Requirement
from pbench_fixtures.core.results import PERTURBATION, GateRules, Result, Run
from pbench_fixtures.gate.coverage import LEAST_SHARE
from pbench_fixtures.gate.pairing import Pairing, row_names
from pbench_fixtures.scoring.refusals import is_refusal


class _CannotMeasure(Exception):
    def __init__(self, finding: Unmeasured) -> None:
        self.finding = finding


def requirement_gates(run: Run, pairings: Mapping[str, Pairing]) -> Iterator[Gate]:
    before = {pair.after.key: pair.before for each in pairings.values() for pair in each.pairs}
    for text in dict.fromkeys(run.rules.require):
        rule = Requirement.parse(text)
        if rule.unit == "x" and run.recording:
            continue
        try:
            parts = [_check(run, rule, *part, before=before) for part in _parts(run, rule).items()]
        except _CannotMeasure as error:
            yield Gate(text, "no verdict", (error.finding,))
            continue
        sign = 1 if ">" in rule.operator else -1
        worst = min(parts, key=lambda part: (part.holds, sign * part.value))
        failure: RunVerdict = "no verdict" if worst.unread else "regressed"
        yield Gate(text, "passed" if worst.holds else failure, (worst,), measured=worst.value)


def must_be_run(items: Sequence[Item], rules: GateRules) -> set[Key]:
    """The items that no sample can stand for: those that may not be missed, and those of rules."""
    needed = {item.key for item in items if item.critical or rules.every_miss_fails}
    for rule in map(Requirement.parse, rules.require):
        # A scope that no item is in yet may be a slice that only the replies give.
        own = [item for item in items if rule.scope in _scopes(item)]
        is_python = rule.scope.partition("/")[0] == PYTHON_SUITE
        needed |= {item.key for item in (own if own or is_python else items)}
    return needed


def _parts(run: Run, rule: Requirement) -> dict[str, list[Result]]:
    """The results that the rule must hold for, by scope."""
    results = [result for suite in run.suites for result in suite.results]
    if not rule.scope:
        # A good suite must not make up for a bad one, and perturbed items are meant to be harder.
        clean = (s for s in run.suites if s.results and PERTURBATION not in s.settings)
        by_suite = {suite.name: list(suite.results) for suite in clean if not suite.is_unlabelled}
        return (rule.figure == "score" and by_suite) or {"": results}
    if own := [result for result in results if rule.scope in _scopes(result)]:
        return {rule.scope: own}
    raise _CannotMeasure(Unmeasured(rule, "scope"))


def _scopes(result: Result | Item) -> list[str]:
    return [result.suite, *(f"{result.suite}/{row}" for row in row_names(result, result.slices))]


def _check(
    run: Run,
    rule: Requirement,
    scope: str,
    results: Sequence[Result],
    before: Mapping[tuple[str, str], Result],
) -> Measured:
    if rule.unit != "x":
        value = _measure(run, rule, results, "run")
        holds, unread = rule.holds(value), 0
        if not holds and rule.figure == "score":
            at_best = _points([1.0 if result.unread else result.score for result in results])
            unread = sum(result.unread for result in results) if rule.holds(at_best) else 0
        return Measured(rule, scope, value, holds, unread=unread)
    paired = [result for result in results if result.key in before]
    if not paired:
        raise _CannotMeasure(Unmeasured(rule, "baseline"))
    new = _measure(run, rule, paired, "run")
    old = _measure(run, rule, [before[result.key] for result in paired], "baseline")
    if not old and (rule.figure not in COUNTS or ">" in rule.operator):
        raise _CannotMeasure(Unmeasured(rule, "divisor"))
    value = new / old if old else new
    return Measured(rule, scope, value, rule.holds(new, old), baseline_is_zero=not old)


def _measure(run: Run, rule: Requirement, results: Sequence[Result], side: Side) -> float:
    scored = [result for result in results if result.is_answered]
    if rule.figure == "score":
        scored = [result for result in scored if result.score is not None]
    if len(scored) < max(1, LEAST_SHARE * len(results)):
        raise _CannotMeasure(Unmeasured(rule, "scores", scored=len(scored), items=len(results)))
    if rule.figure == "score":
        return _points([result.score for result in scored])
    replies = [each.reply for result in scored for each in result.each_repeat if each.reply]
    values = [value for value in map(_reader(run, rule), replies) if value is not None]
    is_time = rule.figure.startswith("seconds")
    if len(values) < max(1, LEAST_SHARE * len(replies)):
        raise _CannotMeasure(Unmeasured(rule, "timings" if is_time else "token counts", side))
    if is_time:
        return float(np.percentile(values, int(rule.figure[-2:])))
    if rule.figure in (*COUNTS, "cost") and not rule.unit:
        return fmean(values) * len(replies)
    return fmean(values) * (100 if rule.figure in COUNTS else 1)


def _points(scores: Sequence[float | None]) -> float:
    return 100 * fmean(score for score in scores if score is not None)


def _reader(run: Run, rule: Requirement) -> Callable[[Reply], float | None]:
    def cost(reply: Reply) -> float | None:
        if run.prices is None:
            raise _CannotMeasure(Unmeasured(rule, "prices"))
        if reply.input_tokens is None or reply.output_tokens is None:
            return None
        return (reply.input_tokens * run.prices[0] + reply.output_tokens * run.prices[1]) / 1e6

    readers: dict[str, Callable[[Reply], float | None]] = {
        "refused": is_refusal,
        "truncated": lambda reply: reply.finish == "truncated",
        # A server that does not count may send zeros.
        "input_tokens": lambda reply: reply.input_tokens or None,
        "output_tokens": lambda reply: reply.output_tokens or (None if reply.whole else 0),
        "cost": lambda reply: cost(reply) if reply.input_tokens or not run.prices else None,
    }
    return readers.get(rule.figure, lambda reply: reply.seconds)
