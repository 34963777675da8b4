"""Answers that are a formula. Every symbol counts, and what is not proved equal earns nothing."""

import re
from functools import lru_cache

from pbench_fixtures.core.results import Verdict
from pbench_fixtures.scoring.rules import expressions
from pbench_fixtures.scoring.rules.formula_candidates import Formula, candidates, is_formula, terms
from pbench_fixtures.scoring.rules.question import Question
from pbench_fixtures.scoring.rules.reading import answered, cannot_tell, read
from pbench_fixtures.scoring.rules.reply import ReplyText
from pbench_fixtures.scoring.rules.words import Passage

_DECIMAL = re.compile(r"\d\.\d")
_SPACE = re.compile(r"(?<!\d) | (?!\d)")
_PAUSE = re.compile(r"""[,.:;?"']""")
_SYMBOL = re.compile(r"\W")
_NEEDLESS_BRACES = re.compile(r"\{(\w)\}")


@lru_cache(maxsize=256)
def parse(text: str) -> Formula | None:
    """The formula that `text` is, with nothing else in it."""
    passage = Passage(re.sub("^- ", "-", text.rstrip(".")))
    for each in candidates(passage):
        rest = passage.text.replace(each.value.text, "").strip()
        is_whole = not rest or (each.value.unit and rest.isalpha())
        if is_whole and any(map(is_formula, each.value.sides)):
            return each.value
    return None


def judge_formula(reply: ReplyText, question: Question, reference: Formula) -> Verdict:
    given = read(reply, question, candidates)
    if not isinstance(given, Formula):
        return given or cannot_tell("no formula found")
    right = agree(reference, given, in_any_form=not question.asks_for_a_form)
    if right is None:
        return cannot_tell("the formula cannot be compared with the reference")
    return answered(given.text, right=right)


def agree(wanted: Formula, given: Formula, *, in_any_form: bool) -> bool | None:
    """None where the rules cannot tell."""
    # The dash may be a minus or the bullet of a list.
    if given.text.startswith("- ") or len({wanted.unit, given.unit} - {""}) > 1:
        return None
    if len({wanted.name, given.name} - {""}) > 1:
        return None
    if len(wanted.sides) == 1 or wanted.name:
        return _sides_agree(wanted.sides[-1], given.sides[-1], in_any_form)
    if len(wanted.sides) != len(given.sides):
        return None
    # An equation with other sides may be the same one, rearranged.
    pairs = zip(wanted.sides, given.sides, strict=True)
    return all(_sides_agree(one, other, in_any_form) for one, other in pairs) or None


def _sides_agree(wanted: str, given: str, in_any_form: bool) -> bool | None:
    if wanted == given.lower():
        return True
    one, other = expressions.parse(wanted), expressions.parse(given)
    if one is None or other is None:
        return _unspaced(wanted) == _unspaced(given) or None
    equal = expressions.are_equal(one, other)
    if equal:
        return in_any_form or one == other or None
    may_be_rounded = _DECIMAL.search(f"{wanted} {given}") and expressions.are_close(
        one, other, 0.02
    )
    return None if may_be_rounded else equal


def drops_symbols(reply: str, reference: str) -> bool:
    """Whether texts with the same words differ as formulas, as 2/a does from 2a."""
    rivals = (
        side
        for each in candidates(Passage(reply))
        for side in each.value.sides
        if _SYMBOL.sub("", side) == _SYMBOL.sub("", reference)
    )
    if not (terms(Passage(reference)) or any(map(is_formula, rivals))):
        return False
    said, wanted = (_PAUSE.sub("", _unspaced(text)).casefold() for text in (reply, reference))
    return not re.search(rf"(?<![-/]){re.escape(wanted)}(?![-/])", said)


def _unspaced(text: str) -> str:
    """1/2 x is not 1/2x, so a space after a fraction counts."""
    text = re.sub(r"(/\w+) (?=[\w(√])", r"\1×", " ".join(text.split()))
    return _NEEDLESS_BRACES.sub(r"\1", _SPACE.sub("", text))
