"""Verdicts to an item's result."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from pbench_fixtures.core.items import Item, Rubric
from pbench_fixtures.core.requests import Reply
from pbench_fixtures.core.results import Case, Check, Judge, Result, Verdict, gated_score
from pbench_fixtures.scoring.metrics.boxes import wants_nothing


def blank_result(item: Item) -> Result:
    return Result(
        item.suite,
        item.id,
        item.category,
        item.group,
        item.fingerprint,
        critical=item.critical,
        question=item.question,
        choices=item.choices,
        media=tuple(media.digest for media in item.media),
        slices=item.slices,
        given=item.task.given if item.task else None,
        asked=item.asked,
        conversation=item.conversation.shown if item.conversation else (),
    )


def with_checks(result: Result, must_right: Sequence[Check], easy_wrong: Sequence[Check]) -> Result:
    score = gated_score(
        [check.verdict.passed for check in must_right],
        [check.verdict.credit for check in easy_wrong],
    )
    return replace(result, score=score, must_right=tuple(must_right), easy_wrong=tuple(easy_wrong))


def checked(
    case: Case, reply: Reply | None, judge: Judge, others: Sequence[Rubric] = ()
) -> list[Check]:
    """`others` are the item's other rubrics. What a server filtered is a miss, whatever it says."""
    if reply and reply.text == case.reply:
        if reply.finish == "refused":
            return [Check(Verdict(False, "the model refused"), rubric) for rubric in case.rubrics]
        if reply.tool_calls and not case.tool_calls:
            case = replace(case, tool_calls=reply.tool_calls)
        if reply.finish == "truncated" and case.tool_calls and not case.tool_calls[-1].arguments:
            *whole, cut_off = case.tool_calls
            case = replace(case, tool_calls=(*whole, replace(cut_off, arguments="")))
    case = replace(case, coordinates=reply.coordinates if reply else None, others=tuple(others))
    checks = list(map(Check, judge.judge(case), case.rubrics))
    if reply and reply.text == case.reply and reply.finish == "truncated":
        return list(map(_of_a_cut_off_reply, checks))
    return checks


def _of_a_cut_off_reply(check: Check) -> Check:
    """What it would have found next is unknown, so it has not found nothing."""
    if check.verdict.passed and check.rubric and wants_nothing(check.rubric):
        return replace(check, verdict=Verdict(False, "the reply was cut off"))
    return check
