"""Replies that say nothing about the picture, and so would pass every negative rubric.

They are misses before any judge sees them, unless the item asks for just such a reply.
"""

from __future__ import annotations

from dataclasses import replace

from pbench_fixtures.core.items import Rubric
from pbench_fixtures.core.results import Case, Verdict
from pbench_fixtures.scoring import abstentions, gibberish, refusals
from pbench_fixtures.scoring.reasoning import without_reasoning
from pbench_fixtures.scoring.rules import RuleJudge
from pbench_fixtures.scoring.scorers import run_scorer

# The reference inside a user's scorer cannot be seen, and may be "ha ha ha" or "$$$$".
_SHORTEST_LOOP_FOR_CODE = 8


def misses(case: Case) -> dict[Rubric, Verdict]:
    """The verdicts that follow from the reply's being no answer. Empty if it is one."""
    if reason := _why_no_answer(case):
        return dict.fromkeys(case.rubrics, Verdict(False, reason))
    if not _abstains(case):
        return {}
    # A scorer always decides, and a user's own may reward a model that owns up.
    worded = (rubric for rubric in case.rubrics if rubric.kind != "scorer")
    return dict.fromkeys(worded, Verdict(False, "says that it does not know"))


def _why_no_answer(case: Case) -> str | None:
    reply = case.reply.strip()
    if refusals.is_empty(reply) and not any(reply in each.values for each in case.rubrics):
        return "the reply is empty" if without_reasoning(reply) == reply else "no answer"
    if refusals.declines(reply) and not refusals.is_expected(_wanted(case)):
        return "the model refused"
    return "the reply is gibberish" if _is_gibberish(case) else None


def _is_gibberish(case: Case) -> bool:
    has_code = any(rubric.is_code for rubric in case.rubrics + case.others)
    shortest = _SHORTEST_LOOP_FOR_CODE if has_code else gibberish.SHORTEST_LOOP
    stray = gibberish.stray_words(case.reply, shortest)
    if stray is None:
        return False
    quoted = case.reply.strip(" \n.").casefold()
    if any(quoted in wanted.casefold() for wanted in _wanted(case)):
        return False
    return not (_meets_a_reference(case) or _meets_a_reference(replace(case, reply=stray)))


def _abstains(case: Case) -> bool:
    return (
        abstentions.abstains(case.reply, case.question)
        and not abstentions.is_expected(_wanted(case))
        and not _meets_a_reference(case)
    )


def _meets_a_reference(case: Case) -> bool:
    """Whether the rules or a built-in metric find something in the reply that the item wants."""
    rubrics = dict.fromkeys(case.rubrics + case.others)
    ruled = tuple(rubric for rubric in rubrics if rubric.kind in ("answer", "says"))
    verdicts = [*RuleJudge().judge(replace(case, rubrics=ruled))]
    # Without a call, `tool_call` is met only where it forbids one.
    verdicts += [
        run_scorer(rubric, case) for rubric in rubrics if rubric.metric not in ("", "tool_call")
    ]
    return any(verdict.credit >= 0.5 for verdict in verdicts)


def _wanted(case: Case) -> tuple[str, ...]:
    rubrics = (each for each in case.rubrics + case.others if each.kind != "never_says")
    return *(value for each in rubrics for value in each.values), *case.choices
