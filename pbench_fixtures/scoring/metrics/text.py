"""The customary scores of short answers. Each takes the reply and the accepted answers."""

from __future__ import annotations

import re
from collections.abc import Sequence

from pbench_fixtures.scoring.reasoning import marked_answer

_NUMBER = re.compile(r"([-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d{1,3})?)\s*(%?)")
_HALF_WIDTH = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)} | {0x3000: 0x20}

_VQA_MARKS = ';/[]"{}()=+\\_-><@`,?!'
_VQA_NUMBERS = "zero one two three four five six seven eight nine ten"
_VQA_WORDS = {word: str(n) for n, word in enumerate(_VQA_NUMBERS.split())} | {"none": "0"}
# Not "we'll", "she'd" and the like, which are other words without the apostrophe.
_CONTRACTION = re.compile(
    r"\w+n't|\w+'ve|(?:you|they|what|why)'re|o'clock|ma'am|y'all"
    r"|(?:he|it|you|they|how|who|where|there|why)'d|(?:it|you|they|how|who|what|why)'ll"
)


def anls(reply: str, answer: Sequence[str]) -> float:
    """DocVQA: edit similarity to the closest answer, and 0 if that is below a half."""
    from rapidfuzz.distance import Levenshtein

    said = _spaced(marked_answer(reply, answer).lower())
    best = max(Levenshtein.normalized_similarity(said, _spaced(each.lower())) for each in answer)
    return best if best >= 0.5 else 0.0


def cer(reply: str, answer: Sequence[str]) -> float:
    """1 minus the character error rate against the closest answer, and at least 0."""
    from rapidfuzz.distance import Levenshtein

    said = _spaced(marked_answer(reply, answer))
    rate = min(Levenshtein.distance(said, each) / len(each) for each in map(_spaced, answer))
    return max(0.0, 1 - rate)


def relaxed(reply: str, answer: Sequence[str], within: float = 0.05) -> bool:
    """ChartQA: a number near the answer. Text, and an answer of 0, must be equal."""
    reply = marked_answer(reply, answer)
    said = _number(reply)
    return any(
        abs(said - truth) / abs(truth) <= within
        if said is not None and (truth := _number(each))
        else reply.strip().lower() == each.lower()
        for each in answer
    )


def contains(reply: str, answer: Sequence[str], formula: bool = False) -> bool:
    """OCRBench: an answer is part of the reply. In a formula, case counts and spaces do not."""

    def normal(text: str) -> str:
        text = text.translate(_HALF_WIDTH).strip().replace("\n", " ")
        return text.replace(" ", "") if formula else text.lower()

    said = normal(marked_answer(reply, answer))
    return any(normal(each) in said for each in answer)


def vqa(reply: str, answer: Sequence[str]) -> float:
    """VQA accuracy: three people who agree give full credit. Each is left out in turn."""
    said = _vqa_words(marked_answer(reply, answer))
    agree = [_vqa_words(each) == said for each in answer]
    return sum(min(3, sum(agree) - left_out) for left_out in agree) / (3 * len(agree))


def _spaced(text: str) -> str:
    return " ".join(text.split())


def _number(text: str) -> float | None:
    found = _NUMBER.fullmatch(text.strip())
    return float(found[1]) / (100 if found[2] else 1) if found else None


def _vqa_words(text: str) -> list[str]:
    text = _spaced(re.sub("[,?]", "", text.lower()).replace("'s", " 's"))
    # A mark that stands beside a space anywhere is dropped everywhere. Others separate words.
    marks = {
        ord(mark): "" if f"{mark} " in text or f" {mark}" in text else " " for mark in _VQA_MARKS
    }
    words = re.sub(r"\.(?!\d)", "", text.translate(marks)).split()
    return [
        word.replace("'", "") if _CONTRACTION.fullmatch(word) else _VQA_WORDS.get(word, word)
        for word in words
        if word not in ("a", "an", "the")
    ]
