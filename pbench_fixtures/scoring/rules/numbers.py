"""Answers that are a number, or a tuple or list of numbers."""

from __future__ import annotations

import re
from collections.abc import Sequence
from decimal import Decimal

from pbench_fixtures.core.results import Verdict
from pbench_fixtures.scoring.rules import formula_candidates
from pbench_fixtures.scoring.rules.number_candidates import candidates
from pbench_fixtures.scoring.rules.quantities import Quantity, find_quantities
from pbench_fixtures.scoring.rules.question import Question
from pbench_fixtures.scoring.rules.reading import answered, cannot_tell, read
from pbench_fixtures.scoring.rules.reply import ReplyText
from pbench_fixtures.scoring.rules.sentences import Candidate
from pbench_fixtures.scoring.rules.words import Passage

_THREE_DIGITS = re.compile(r"(?<![\d.,])[1-9]\d{0,2}[.,]\d{3}(?![.,]?\d)")
_POINT_GROUPS = {"€", "idr", "brl", "dkk"}


def judge_number(reply: ReplyText, question: Question, reference: Quantity) -> Verdict:
    given = read(reply, question, lambda passage: candidates(passage, question, reference.unit))
    if not isinstance(given, Quantity):
        return given or cannot_tell("no number found")
    if given.is_bound:
        return cannot_tell("gives only a bound")
    if _may_convert(reference, given):
        return cannot_tell("the answer is in another unit")
    if reference.accepts(given, is_money=question.asks_for_money):
        return answered(given.text, right=True)
    if _in_german(reference) == given.value or _in_german(given) == reference.value:
        # An amount in euros has no third decimal, so there the point groups thousands.
        if reference.shares_unit(given) and {reference.unit, given.unit} & _POINT_GROUPS:
            return answered(given.text, right=True)
        return cannot_tell("a point or comma before three digits can be read in two ways")
    return answered(given.text, right=False)


def _in_german(number: Quantity) -> Decimal | None:
    """There 1.234 is 1234, and 1,234 is 1.234."""
    numeral = _THREE_DIGITS.search(number.text)
    if not numeral or numeral[0].endswith(",000"):
        return None
    return number.value.scaleb(3 if "." in numeral[0] else -3)


def _may_convert(reference: Quantity, given: Quantity) -> bool:
    """As 50 mm does to 5 cm, and 25% to 0.25."""
    units = {reference.unit, given.unit}
    if len(units) == 1 or given.value == reference.value:
        return False
    if units == {"", "%"}:
        return given.value == 100 * reference.value or reference.value == 100 * given.value
    return "" not in units


def judge_list(reply: ReplyText, question: Question, reference: Sequence[Quantity]) -> Verdict:
    grouped = any("," in each.text for each in reference)

    def find(passage: Passage) -> list[Candidate[tuple[Quantity, ...]]]:
        # In (100,200) the comma separates two numbers.
        spaced = passage if grouped else Passage(passage.text.replace(",", ", "))
        found = find_quantities(spaced, listed=True)
        if len(found) > len(reference):
            found = [each for each in found if not question.is_echoed(spaced, each.span)]
        terms = formula_candidates.terms(spaced)
        if len(found) < 2 or any(each.span[0] in terms for each in found):
            return []
        if "or" in spaced.texts[found[0].span[0] : found[-1].span[1]]:
            return [Candidate((), (0, len(passage)))]
        span = found[0].span[0], min(found[-1].span[1], len(passage))
        return [Candidate(tuple(each.value for each in found), span)]

    given = read(reply, question, find)
    if not isinstance(given, tuple):
        return given or cannot_tell("no list of numbers found")
    if not given:
        return Verdict(False, "gives several answers")
    right = len(given) == len(reference) and all(map(Quantity.accepts, reference, given))
    # The 050 of 3,050 is no number of a list.
    right = right and not any(re.match(r"0\d", each.text) for each in given[1:])
    if len(given) > len(reference) and len(reply.passage) > 2 * len(given):
        return cannot_tell("names more numbers than the reference has")
    return answered(", ".join(each.text for each in given[:20]), right=right)
