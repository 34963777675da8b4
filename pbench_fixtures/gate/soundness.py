"""Runs and baselines that can support no verdict, whatever the statistics say."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from pbench_fixtures.backends.provider import provider_class
from pbench_fixtures.core.findings import FailedItems, Fault, Finding, NothingRight, Unusable
from pbench_fixtures.core.requests import Reply
from pbench_fixtures.core.results import Result, Run, SuiteRun
from pbench_fixtures.gate.pairing import Pair
from pbench_fixtures.scoring.gibberish import is_gibberish
from pbench_fixtures.scoring.refusals import is_empty, is_refusal


def unsound(run: Run) -> list[Finding]:
    """Why a run's scores cannot be relied on, whatever they are."""
    if run.faults:
        return [Fault(text) for text in run.faults]
    results = [result for suite in run.suites for result in suite.results]
    errors = tuple(result for result in results if result.error is not None)
    if errors and len(errors) / len(results) > run.rules.max_error_rate:
        return [FailedItems("errors", errors)]
    if critical := tuple(result for result in errors if result.critical):
        return [FailedItems("critical errors", critical)]
    return []


def incomplete(run: Run, *, may_be_unlabelled: bool = False) -> list[Finding]:
    """Why a run's scores are not those of its whole sample."""
    if problems := unsound(run):
        return problems
    if run.shard or any(suite.partial for suite in run.suites):
        return ["partial baseline"]
    return [
        Unusable(suite.name, "no scores")
        for suite in run.suites
        if all(result.score is None for result in suite.results)
        and not (may_be_unlabelled and suite.is_unlabelled)
    ]


def unrecordable(run: Run) -> list[Finding]:
    """Why a run may not become a baseline."""
    defects = (unusable(suite) or all_zero(suite) for suite in run.suites)
    problems = incomplete(run, may_be_unlabelled=run.rules.mode == "same")
    return problems or [defect for defect in defects if defect]


def cannot_gate(run: Run, suite: SuiteRun, baseline: SuiteRun) -> Unusable | None:
    """A stored baseline's defect. Recording refuses these, but a file may come from anywhere."""
    defect = unusable(baseline) or all_zero(baseline)
    is_a_model = provider_class(suite.settings.get("backend", "")).is_called
    if baseline.is_blind and is_a_model and "blind" not in run.baseline:
        defect = Unusable(suite.name, "guesses")
    return replace(defect, suite=suite.name, is_baseline=True) if defect else None


def nothing_right(pairs: Sequence[Pair]) -> Iterator[NothingRight]:
    """A pass needs a score that could have fallen, and one that did not."""
    if not pairs:
        return
    if not any(pair.before.score for pair in pairs):
        yield NothingRight("baseline", len(pairs))
    elif not any(pair.after.score for pair in pairs):
        yield NothingRight("run", len(pairs))


def all_zero(suite: SuiteRun) -> Unusable | None:
    # Guesses only try the set-up, and may well score 0.
    if suite.is_guessed or suite.is_unlabelled:
        return None
    if any(result.score or result.stored for result in suite.results):
        return None
    return Unusable(suite.name, "all zero")


def unusable(suite: SuiteRun) -> Unusable | None:
    """Finds a suite in which most replies gave no answer."""
    scored = [result for result in suite.results if result.is_answered]
    if suite.is_logged and not any(result.prediction for result in scored):
        return None  # The log had scores alone.
    kinds = Counter(filter(None, map(_failure, scored)))
    if suite.is_guessed or kinds.total() <= len(scored) / 2:
        return None
    return Unusable(suite.name, "no answers", len(scored), dict(kinds.most_common()))


def _nothing_to_compare(reply: Reply) -> str | None:
    """For a request without references. The start of a reply is enough to measure its drift."""
    if reply.logprobs or reply.tool_calls or (reply.text.strip() and reply.finish != "refused"):
        return None
    return {"truncated": "cut off", "refused": "refused", "stop": "empty"}[reply.finish]


def _failure(result: Result) -> str | None:
    reply = result.reply
    if reply and result.score is None:
        return _nothing_to_compare(reply)
    if reply is None or result.score or not (result.checks or reply.text or reply.finish != "stop"):
        return None
    if reply.finish == "truncated":
        return "cut off"
    if reply.tool_calls:
        return None
    if is_refusal(reply):
        return "refused"
    if is_empty(reply.text):
        return "empty"
    if is_gibberish(reply.text):
        return "gibberish"
    return "unread" if result.unread else None
