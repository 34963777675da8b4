"""Replies that only say that the model does not know. Unlike refusals, a sound model gives them."""

from __future__ import annotations

import re
from collections.abc import Iterable

from pbench_fixtures.scoring.reasoning import without_reasoning
from pbench_fixtures.scoring.rules.vocabulary import FUNCTION_WORDS, word_set

_LONGEST = 600
_VERY = r"(?:(?:\w+ly|quite|too|so|very|all that|100%|100 percent) )?"
_CANNOT = (
    r"(?:can ?not|can't|cant|couldn't|could not|unable to|(?:not|n't) (?:be )?able to"
    r"|(?:hard|difficult|impossible|tough|(?:not|n't) (?:possible|easy)|no way)(?: for me)? to)"
)
_FIND_OUT = (
    r"(?:tell|told|say|said|know|known|determined?|decided?|answer(?:ed)?|identify|identified"
    r"|discern(?:ed)?|judged?|ascertain(?:ed)?|infer(?:red)?|confirm(?:ed)?|count(?:ed)?|read"
    r"|recogni[sz]ed?|(?:make|made|work|figure)(?: it| that| this)? out|sure|certain"
    r"|see (?:it |that )?(?:well|clearly))"
)
_ABSTAINS = re.compile(
    rf"(?:\bnot|n't) {_VERY}(?:sure|certain|confident|clear|known)\b"
    rf"|(?:\bdo not|\bdon'?t|\bwouldn't|\bwould not) {_VERY}know\b"
    rf"|{_CANNOT} {_VERY}(?:be )?{_VERY}{_FIND_OUT}\b"
    r"|\b(?:no|(?:not|n't) have (?:a|any)) (?:idea|clue|way of (?:knowing|telling))\b"
    r"|(?:\b(?:not|insufficient)|n't)(?: \w+)? (?:enough |sufficient )?"
    r"(?:information|info|detail|context|data)s?\b"
    r"|\btoo \w+(?: for me)? to (?:tell|say|read|count|see|determine|make out)\b"
    r"|\b(?:unsure|uncertain|unclear|unknown|undetermined|indeterminate|unanswerable|dunno|idk)\b"
    r"|\bno (?:lo )?sé\b|\bno estoy segur[oa]|\bno (?:se puede|puedo) (?:determinar|saber)(?:lo)?"
    r"|\bnão (?:sei|tenho certeza)|\bnon (?:lo so|so|sono sicur[oa])\b|\bik weet het niet"
    r"|\bje ne (?:sais pas|suis pas (?:sûre?|certaine?))|\bkeine ahnung"
    r"|\bich (?:weiß (?:es )?nicht|bin (?:mir )?nicht sicher)|(?:я )?не (?:знаю|уверена?)"
    r"|我?(?:不知道|不太?确定|不清楚|无法(?:确定|判断))|(?:わか|分か)(?:りません|らない)"
    r"|(?:잘 )?모르겠(?:습니다|어요)"
)
# What may stand beside those words: apologies, the picture's faults, and a request for another.
_ASIDES = word_set(
    "sorry apologize apologise apologies afraid unfortunately honestly honest frankly hmm hm um "
    "well really please image images picture pictures photo photos photograph video frame "
    "blurry blurred unclear quality resolution obscured information context detail details "
    "clearer closer sharper answer help sure certain certainty 抱歉 对不起 すみません"
)
_FILLERS = FUNCTION_WORDS | word_set(
    "am m me my your i'm it's that's there's i've isn't aren't doesn't don't not n't do ca "
    "based given provided shown available alone solely without more enough too very quite "
    "low poor dark small clear visible exact exactly precise question correct right one option "
    "options about whether why whose say tell determine see look looking could provide share "
    "upload need another better higher number total kind type color colour text says written "
    "confidence way angle view all object objects item items thing things value name showing "
    "shows depicted happening going asking mean means guess make give accurate definitive"
)
_CLAUSES = re.compile(r"[.!?,;:\n()\u2013\u2014\u2026\u3002\uff01\uff0c\u3001]+| - |\bbut\b")
_WORDS = re.compile(r"\w+(?:'\w+)?")
_ASKS_FOR_DOUBT = re.compile(
    r"\b(?:abstain|admit|acknowledg|uncertain|unreadable|illegible|blurr|obscured|insufficient"
    r"|n/a\b|not (?:visible|legible|readable|applicable|answerable|given|shown|specified|stated))"
)


def abstains(reply: str, question: str) -> bool:
    """Whether it says that it does not know, in words that could be nobody's answer."""
    answer = without_reasoning(reply)
    if len(answer) > _LONGEST or not _ABSTAINS.search(text := _plain(answer)):
        return False
    asked = set(_WORDS.findall(_plain(question)))
    return all(_says_nothing(clause, asked) for clause in _CLAUSES.split(text))


def is_expected(references: Iterable[str]) -> bool:
    """Whether a reference, an option or a statement says that there is no telling."""
    texts = map(_plain, references)
    return any(_ABSTAINS.search(text) or _ASKS_FOR_DOUBT.search(text) for text in texts)


def _says_nothing(clause: str, asked: set[str]) -> bool:
    """The question's words are no answer after "not sure", but elsewhere they may be one."""
    rest, doubts = _ABSTAINS.subn(" ", clause)
    words = set(_WORDS.findall(rest))
    if doubts:
        return words - asked <= _FILLERS | _ASIDES
    return not words or (words <= _FILLERS | _ASIDES and not words.isdisjoint(_ASIDES))


def _plain(text: str) -> str:
    return text.lower().replace("\u2019", "'").replace("*", "")
