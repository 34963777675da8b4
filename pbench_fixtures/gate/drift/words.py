"""How far apart two replies are in what they say."""

from __future__ import annotations

import json
import re
from typing import Literal

from rapidfuzz.distance import Levenshtein

from pbench_fixtures.core.requests import Reply
from pbench_fixtures.scoring.gibberish import is_gibberish
from pbench_fixtures.scoring.reasoning import without_reasoning
from pbench_fixtures.scoring.refusals import is_empty, is_refusal

_SHORT_WORDS = 5
_MOST_WORDS = 2000
# One character of a script without spaces, a number with its sign, a word, or a symbol.
_WORD = re.compile(r"[\u3040-\u9fff]|[-+]?\d+(?:[.,:]\d+)*|[^\W\d_]+|[^\w\s.,:;!?*`\"'()-]")
_ANSWER_LINE = re.compile(r"^\W*(?:final )?answer\W*:", re.IGNORECASE | re.MULTILINE)
_JSON = re.compile(r"\s*(?:```\w*\s*)?[{\[]")


def word_distance(old: Reply, new: Reply) -> float:
    """0 for the same words, and 1 for another answer. Prose that is reworded is above a half."""
    if _calls(old) != _calls(new) or (old.finish == "refused") != (new.finish == "refused"):
        return 1.0
    answers = short_answer(old), short_answer(new)
    if None not in answers:
        return float(answers[0] != answers[1])
    one, other = _comparable_words(old, new)
    if one == other:
        return 0.0
    if answers != (None, None) or _JSON.match(old.text):
        return 1.0
    return (1 + Levenshtein.normalized_distance(one, other)) / 2


def has_other_conclusion(old: Reply, new: Reply) -> bool:
    """Whether they call other tools, or reason their way to other short answers."""
    if [call.name for call in old.tool_calls] != [call.name for call in new.tool_calls]:
        return True
    answers = short_answer(old), short_answer(new)
    is_reasoned = answers[0] != _words(old.text)
    return is_reasoned and None not in answers and answers[0] != answers[1]


def short_answer(reply: Reply) -> list[str] | None:
    """Its words after any reasoning, if they are few. Beside a tool call, none of them count."""
    if reply.tool_calls:
        return []
    if reply.finish == "truncated":
        return None
    words = _words(_ANSWER_LINE.split(without_reasoning(reply.text))[-1])
    return words if len(words) <= _SHORT_WORDS else None


def defect(reply: Reply) -> Literal["refused", "empty", "gibberish"] | None:
    if is_refusal(reply):
        return "refused"
    if reply.tool_calls:
        return None
    if is_empty(reply.text):
        return "empty"
    return "gibberish" if is_gibberish(reply.text) else None


def is_cut_far_short(reply: Reply, other: Reply) -> bool:
    return reply.finish == "truncated" and 2 * len(_words(reply.text)) < len(_words(other.text))


def _calls(reply: Reply) -> list[tuple[str, list[str]]]:
    return [
        (call.name, _words(json.dumps(call.arguments, sort_keys=True, ensure_ascii=False)))
        for call in reply.tool_calls
    ]


def _comparable_words(old: Reply, new: Reply) -> tuple[list[str], list[str]]:
    """A reply that was cut off says nothing of what follows, and its last word may be a part."""
    one, other = _words(old.text), _words(new.text)
    for reply, words, longer in ((old, one, other), (new, other, one)):
        if reply.finish == "truncated" and 1 < len(words) <= len(longer):
            return one[: len(words) - 1], other[: len(words) - 1]
    return one, other


def _words(text: str) -> list[str]:
    words: list[str] = _WORD.findall(text[: 20 * _MOST_WORDS].casefold())
    return words[:_MOST_WORDS]
