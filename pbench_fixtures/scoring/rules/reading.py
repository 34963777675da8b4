"""Which answer a reply commits to, whatever kind of answer that is.

A finder lists the candidates in one sentence. This module chooses the sentence without knowing
which candidate is right, so a reply cannot earn credit by mentioning everything.
"""

from __future__ import annotations

import re
from collections import deque
from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any

from pbench_fixtures.core.results import Verdict
from pbench_fixtures.core.text import one_line
from pbench_fixtures.scoring.rules.question import Question
from pbench_fixtures.scoring.rules.reply import ReplyText
from pbench_fixtures.scoring.rules.sentences import Finder, Sentence, T, split_sentences

_NUMBERED = re.compile(r"^ {0,8}\d{1,2}[.)] (?=\S)", re.MULTILINE)
_ANNOUNCING = (" is:", " be:")


def cannot_tell(reason: str) -> Verdict:
    return Verdict(False, reason, decided=False)


def answered(given: str, *, right: bool) -> Verdict:
    return Verdict(right, f'answered "{one_line(given, 60)}"')


def read(reply: ReplyText, question: Question, find: Finder[T]) -> T | Verdict | None:
    """The reply's answer, a verdict on why it has no single one, or None if none was found."""
    parse = cache(lambda text: Sentence(text, find, question))
    later: deque[Sentence[T]] = deque()
    for statement in reply.statements:
        first, *rest = map(parse, split_sentences(statement.text))
        later.extendleft(reversed(rest))
        if statement.enclosed:
            first.keep_boxed(statement.enclosed)
        if first.values:
            return cannot_tell("hedges") if statement.doubted else _commit(first, later)
        if statement.labelled:
            introduces = first.passage.text.endswith(":")
            return _choose(rest) if introduces else _absent([first])
    text = reply.text
    if len(_NUMBERED.findall(text)) > 1:
        text = _NUMBERED.sub("", text)
    return _choose([parse(sentence) for sentence in split_sentences(text)])


def _choose(sentences: list[Sentence[T]]) -> T | Verdict | None:
    """The answer of a reply that labels none.

    In turn: its conclusion, its only candidate, one that stands by itself at either end, the one
    that it prefers, and the one in the sentence that best repeats the question.
    """
    telling = [each for each in sentences if each.values and not each.passage.text.endswith("?")]
    if not telling:
        return _absent(sentences)
    direct = [each for each in telling if each.is_direct]
    preferring = [each for each in telling if each.prefers and not each.hedges]
    if not direct and not preferring and any(each.declines for each in sentences):
        return cannot_tell("declines to answer, but names a candidate")
    chosen = _conclusion(sentences) or _only(preferring + telling)
    if not chosen and direct and (direct[0] is telling[0] or direct[-1] is telling[-1]):
        chosen = _only(direct)
    if not chosen and preferring:
        chosen = _only(preferring) or _most_relevant(preferring)
    elif not chosen and not direct:
        chosen = _most_relevant(telling)
    if not chosen:
        return cannot_tell("names several candidates")
    return _commit(chosen, sentences[sentences.index(chosen) + 1 :])


def _conclusion(sentences: list[Sentence[T]]) -> Sentence[T] | None:
    """The last sentence that concludes, unless the reply goes on to other candidates.

    It may still describe the options that it did not prefer.
    """
    later: list[Sentence[T]] = []
    for index in reversed(range(len(sentences))):
        each = sentences[index]
        if not each.values or each.passage.text.endswith("?"):
            continue
        announced = index > 0 and sentences[index - 1].passage.text.endswith(_ANNOUNCING)
        announced = announced and each.candidates[0].span[0] <= 1
        if each.concludes or announced:
            others = [other for other in later if other.claim.values != each.claim.values]
            is_firm = each.prefers or announced
            goes_on = any(other.prefers or other.is_direct or not is_firm for other in others)
            return None if goes_on else each
        later.append(each)
    return None


def _most_relevant(sentences: list[Sentence[T]]) -> Sentence[T] | None:
    best = max(each.relevance for each in sentences)
    return _only([each for each in sentences if each.relevance == best > 0.5])


def _only(sentences: list[Sentence[T]]) -> Sentence[T] | None:
    """The first of these sentences, if they all claim the same."""
    claims = {frozenset(each.claim.values) for each in sentences}
    return sentences[0] if len(claims) == 1 else None


def _commit(sentence: Sentence[T], later: Iterable[Sentence[T]]) -> T | Verdict:
    claim = sentence.claim
    if len(claim.values) > 1:
        if claim.is_bare:
            return Verdict(False, "gives several answers")
        return cannot_tell("names several candidates")
    if claim.hedges:
        return cannot_tell("hedges")
    for position, each in enumerate(later):
        listed = position == 0 and claim.is_bare and each.is_bare
        if set(each.values) - {claim.values[0]} and (listed or each.has_second_thought):
            return cannot_tell("goes on to suggest another answer")
    return claim.values[0]


def _absent(sentences: Sequence[Sentence[Any]]) -> Verdict | None:
    if any(each.declines for each in sentences):
        return Verdict(False, "declines to answer")
    if len(sentences) == 1 and sentences[0].denies and len(sentences[0].passage) <= 6:
        return Verdict(False, "only says what the answer is not")
    return None
