"""Failed calls that a harness logged as empty replies."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from pbench_fixtures.core.results import LOGGED, Result, SuiteRun, by_category
from pbench_fixtures.offline.logs.rows import INVERTED

# A working model gives an empty reply now and then, and that is a wrong answer.
_FEW = 2
_SHARE_OF_SUITE, _SHARE_OF_CATEGORY = 0.05, 0.2
_CAUSE = "The reply is empty, as are many others. That is how some harnesses log a failed call."


def empty_as_errors(suite: SuiteRun) -> SuiteRun:
    """`suite`, with its empty replies as errors if there are too many to be the model's own."""
    harness, _, scores = suite.judge.removeprefix(LOGGED).partition(" as ")
    has_replies = harness == "lmms-eval" or any(each.prediction for each in suite.results)
    # Inspect AI records its failed calls, and a reply there may be a tool call alone.
    if not suite.is_logged or harness == "Inspect AI" or not has_replies:
        return suite
    # An empty reply may be the right one. But it also has the best possible hallucination rate.
    empty = {
        each.id
        for each in suite.results
        if _is_empty(each) and (each.score != 1 or INVERTED in scores)
    }

    def has_many(results: Sequence[Result], share: float) -> bool:
        return sum(each.id in empty for each in results) > max(_FEW, share * len(results))

    categories = by_category(suite.results).values()
    if has_many(suite.results, _SHARE_OF_SUITE) or any(
        has_many(results, _SHARE_OF_CATEGORY) for results in categories
    ):
        results = (
            replace(each, reply=None, score=None, must_right=(), error=_CAUSE)
            if each.id in empty
            else each
            for each in suite.results
        )
        return replace(suite, results=tuple(results))
    return suite


def _is_empty(result: Result) -> bool:
    reply = result.reply
    return reply is not None and reply.finish == "stop" and not reply.text.strip()
