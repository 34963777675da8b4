"""The numbers of a sentence that could be its answer, without those that it only mentions."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from decimal import Decimal
from itertools import pairwise

from pbench_fixtures.scoring.rules import formula_candidates
from pbench_fixtures.scoring.rules.quantities import Quantity, find_quantities
from pbench_fixtures.scoring.rules.question import Question
from pbench_fixtures.scoring.rules.sentences import Candidate
from pbench_fixtures.scoring.rules.units import unit_of
from pbench_fixtures.scoring.rules.vocabulary import (
    COLOURS,
    COPULAS,
    FUNCTION_WORDS,
    SHAPES,
    word_set,
)
from pbench_fixtures.scoring.rules.words import Passage, Span, stem

_MONTHS = word_set(
    "January February March April May June July August September October November December"
)
_PLURALS = word_set("people men women children sheep fish")
_STATING = COPULAS - {"=", "≈"} | {"reads", "shows", "says", "displays", "indicates"}
_ROUGHLY = {"about", "approximately", "around", "roughly", "exactly", "only"}
_JOINING = {"and", "or", "but", "plus", "then", "now"}
_OPERATORS = {"+", "×", "÷", "^", "√", "π", "±"}
_ARITHMETIC = _OPERATORS | word_set("x times plus minus divided multiplied by")
_EQUALS = word_set("= equals")
_BOUNDS = {"than", "least", "most", "over", "under", "<", ">", "≤", "≥"}
_FRACTIONS = {"half", "third", "thirds", "quarter", "quarters", "fourth", "fourths", "fifths"}
_NUMBERED = {"image", "picture", "photo", "figure", "frame"}
_DETERMINERS = {"the", "this", "that", "each", "every", "which", "any", "no", "another", "other"}
_NOT_COUNTED = FUNCTION_WORDS | {"more", "fewer", "less", "way", "idea", "doubt", "answer", "clue"}
_NOT_COUNTED |= {"image", "picture", "information", "problem", "other", "clear", "exact"}
_KINDS = [frozenset(map(stem, family)) for family in (COLOURS, SHAPES)]


def candidates(passage: Passage, question: Question, unit: str = "") -> list[Candidate[Quantity]]:
    """The numbers that could be the answer, which is wanted in `unit`."""
    found = []
    terms = formula_candidates.terms(passage)
    for each in find_quantities(passage, question.passage.topic):
        if each.span[0] in terms or _is_off_topic(passage, each.span, question):
            continue
        if question.is_echoed(passage, _unitless(passage, each)):
            continue
        if not _is_incidental(passage, each.span):
            found.append(each)
        elif _is_bounded(passage, each.span[0]) and _counts(passage, each, question):
            found.append(Candidate(replace(each.value, is_bound=True), each.span))
    found += [
        Candidate(Quantity(Decimal(0), "none"), span)
        for span in _zeros(passage)
        if not _is_off_topic(passage, span, question)
    ]
    found.sort(key=lambda each: each.span)
    if len(found) > 1:
        found = [each for each in found if not _describes(passage, each.span, question)] or found
        found = _in_one_unit(passage, found, unit)
        found = _counted(passage, found, question) or _stated(passage, found, question) or found
    return found


def _describes(passage: Passage, span: Span, question: Question) -> bool:
    """As the 2 does in "a 2-lane road", and in "row 2" or "March 2" unless those are asked for."""
    start, end = span
    before, after = passage.at(start - 1), passage.at(end)
    if after.gap == "-" and after.text.isalpha() and passage.texts[end - 1].isdigit():
        return question.asks_how_many
    if before.raw in _MONTHS or after.raw in _MONTHS:
        return question.words.isdisjoint(("day", "date", "when")) and len(passage.texts[start]) < 3
    is_place = before.text in ("row", "column", "page", "line") and not passage.pauses_at(start)
    return is_place and question.asks_how_many


def _in_one_unit(
    passage: Passage, found: list[Candidate[Quantity]], unit: str
) -> list[Candidate[Quantity]]:
    """Of "900 kg (1,984 lb)", the one in the wanted unit, or else the first."""
    dropped = []
    for first, second in pairwise(found):
        units = first.value.unit, second.value.unit
        between = passage.texts[first.span[1] : second.span[0]]
        # After a bare comma it may go on: 2 hours, 30 minutes.
        is_aside = bool(between) or passage.at(first.span[1]).gap.strip() in ("(", "/")
        if all(units) and units[0] != units[1] and is_aside and set(between) <= _ROUGHLY:
            dropped.append(first if units[1] == unit else second)
    return [each for each in found if each not in dropped]


def _counts(passage: Passage, found: Candidate[Quantity], question: Question) -> bool:
    """Whether the number is of the things that the question counts."""
    size = len(question.counted)
    words = _noun_phrase(passage, found.span[1])
    stems = tuple(map(stem, words))
    return size > 0 and any(stems[at : at + size] == question.counted for at in range(3))


def _noun_phrase(passage: Passage, start: int) -> list[str]:
    end = start
    while end < start + 6 and not passage.pauses_at(end):
        if not passage.texts[end].isalpha() or passage.texts[end] in _NOT_COUNTED:
            break
        end += 1
    return passage.texts[start:end]


def _counted(
    passage: Passage, found: list[Candidate[Quantity]], question: Question
) -> list[Candidate[Quantity]]:
    """The 9 of "9 boxes, in 2 rows", but not of "2 rows of 9 boxes" or "9 boxes, and 2 here"."""
    counts = [each for each in found if _counts(passage, each, question)]
    if not counts or {"each", "per"} & set(passage.texts):
        return []
    if counts[0] is not found[0] and passage.at(counts[0].span[0] - 1).text == "of":
        return []

    def counts_something(each: Candidate[Quantity]) -> bool:
        words = set(_noun_phrase(passage, each.span[1])) - COLOURS - {"ones"}
        is_plural = any(word.endswith("s") or word in _PLURALS for word in words)
        return is_plural or bool(words and each.value.value == 1) or bool(each.value.unit)

    return counts if all(map(counts_something, set(found) - set(counts))) else []


def _stated(
    passage: Passage, found: list[Candidate[Quantity]], question: Question
) -> list[Candidate[Quantity]]:
    """The $45 of "The total for 3 items is $45, paid on day 2", to "What is the total?"."""

    def before(each: Candidate[Quantity]) -> str:
        index = each.span[0] - 1
        return passage.at(index - (passage.at(index).text in _ROUGHLY)).text

    stated = [each for each in found if before(each) in _STATING]
    if len(stated) != 1 or question.asks_how_many or not question.topic:
        return []
    subject = set(map(stem, passage.texts[: stated[0].span[0]]))
    is_listed = any(
        before(each) in _JOINING
        or (passage.pauses_at(each.span[0]) and passage.at(each.span[0] - 2).raw not in _MONTHS)
        or (before(each) == "to" and each.span[0] == stated[0].span[1] + 1)
        for each in found
        if each is not stated[0]
    )
    return stated if question.topic <= subject and not is_listed else []


def _unitless(passage: Passage, found: Candidate[Quantity]) -> Span:
    start, end = found.span
    return start, end - bool(unit_of(passage.at(end - 1).raw))


def _is_bounded(passage: Passage, start: int) -> bool:
    pair = passage.at(start - 2).text, passage.at(start - 1).text
    return pair[1] in _BOUNDS or pair == ("up", "to")


def _is_incidental(passage: Passage, span: Span) -> bool:
    """A term of a sum, a bound ("more than 3"), a total ("of the 5") or "one" as a pronoun."""
    start, end = span
    before, after = passage.at(start - 1), passage.at(end)
    if after.text == "^" and unit_of(passage.at(end - 1).raw):
        return False
    if before.text in _OPERATORS - {"+"} or after.text in _OPERATORS | {"="}:
        return True
    if before.text == "+" and start > 1:
        return True
    if "=" in passage.texts[end : end + 4] and {"-", "/"} & set(after.gap):
        return True
    if _is_worked_out(passage, span):
        return True
    if after.text in _FRACTIONS and passage.texts[start].isalpha():
        return True
    if passage.pauses_at(start):
        return False
    if passage.texts[start] == "one" and (before.text in _DETERMINERS or after.text == "of"):
        return True
    pair = passage.at(start - 2).text, before.text
    return _is_bounded(passage, start) or pair in (("out", "of"), ("of", "the"))


def _is_worked_out(passage: Passage, span: Span) -> bool:
    """Whether it is a term before an equals sign, as 3 and 4 are in "3 rows x 4 seats = 12"."""
    start, end = span
    ahead = passage.texts[end : end + 16]
    if _EQUALS.isdisjoint(ahead):
        return False
    has_operator = passage.at(start - 1).text in _ARITHMETIC
    for index, text in enumerate(ahead, end):
        word, before = passage.at(index), passage.texts[index - 1]
        is_minus = word.gap.strip() == "-"
        if word.after_pause and not is_minus:
            return False
        if text in _EQUALS:
            return has_operator and before not in _ARITHMETIC
        is_noun = before[-1].isdigit() and text not in FUNCTION_WORDS
        if not (text[-1].isdigit() or text in _ARITHMETIC or is_noun):
            return False
        has_operator = (
            has_operator or text in _ARITHMETIC or word.gap.strip(" ()") in ("-", "/", "·")
        )
    return False


def _is_off_topic(passage: Passage, span: Span, question: Question) -> bool:
    """As "image 2" and "2 squares" are when the question is how many circles there are."""
    start, end = span
    if passage.at(start - 1).text == "step" and "step" not in question.words:
        return True
    if not question.asks_how_many:
        return False
    if passage.at(start - 1).text in _NUMBERED and not passage.pauses_at(start):
        return True
    if passage.pauses_at(end):
        return False
    counted = stem(passage.texts[end])
    return counted not in question.topic and any(
        counted in kind and not kind.isdisjoint(question.topic) for kind in _KINDS
    )


def _zeros(passage: Passage) -> Iterator[Span]:
    """As in "none", "no lamps" and "I do not see any lamps"."""
    for index, text in enumerate(passage.texts):
        if text == "none" and passage.at(index + 3).text not in ("above", "options"):
            yield index, index + 1
        elif text == "no" and not passage.pauses_at(index + 1):
            following = passage.texts[index + 1]
            if following.isalpha() and following not in _NOT_COUNTED:
                yield index, index + 1
        elif text == "not" or text.endswith("n't"):
            if "any" in passage.texts[index + 1 : index + 3]:
                yield index, index + 1
        elif text == "没" and passage.at(index + 1).text == "有":
            yield index, index + 2
