"""Calls a function as a rubric: the user's own, or a built-in metric."""

from __future__ import annotations

from numbers import Real

from pbench_fixtures.core.errors import ItemError
from pbench_fixtures.core.items import Rubric, Scorer
from pbench_fixtures.core.results import Case, Verdict
from pbench_fixtures.core.text import one_line
from pbench_fixtures.core.tool_calls import ReplyText
from pbench_fixtures.scoring.metrics import function_of
from pbench_fixtures.scoring.metrics.boxes import has_box
from pbench_fixtures.scoring.reasoning import without_reasoning


def reads_calls(rubric: Rubric) -> bool:
    return rubric.is_code or has_box(rubric) or rubric.metric in ("tool_call", "json")


def run_scorer(scorer: Rubric, case: Case) -> Verdict:
    """A scorer that fails says nothing about the reply, so it raises and gives no 0."""
    reply, coordinates = case.reply, case.coordinates
    function = scorer.function if isinstance(scorer, Scorer) else function_of(scorer, coordinates)
    answer = without_reasoning(reply)
    if not (answer or case.tool_calls):
        return Verdict(False, "no answer")
    text = reply if answer == reply.strip() else answer
    # Only where it is needed, because some libraries refuse a subclass of str.
    if case.tool_calls or case.in_conversation:
        text = ReplyText(text, case.tool_calls)
    try:
        returned = function(text)
        match returned:
            case (value, str() | None as reason):
                pass
            case _:
                value, reason = returned, None
        # NumPy's and torch's scalars.
        value = value.item() if hasattr(value, "item") else value
    except Exception as error:
        if scorer.metric and isinstance(error, ItemError):
            raise
        raise ItemError(
            f"The {scorer} raised {type(error).__name__}: {one_line(str(error), 300)}. "
            "Have it return 0 for a reply that it cannot use."
        ) from error
    if not isinstance(value, Real) or not 0 <= float(value) <= 1:
        raise ItemError(
            f"The {scorer} returned {one_line(repr(returned), 80)}. It must return a bool or a "
            "number from 0 to 1, alone or with a reason."
        )
    if isinstance(value, bool):
        return Verdict(value, one_line(reason or "", 300))
    return Verdict(value == 1, one_line(reason or f"{float(value):.3g}", 300), value=float(value))
