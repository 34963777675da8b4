"""What the wording of a question says about its answer."""

import re
from functools import cached_property
from itertools import takewhile
from string import ascii_uppercase

from pbench_fixtures.scoring.rules import vocabulary
from pbench_fixtures.scoring.rules.markup import plain
from pbench_fixtures.scoring.rules.words import Passage, Span, stem

_LABEL = re.compile(r"(?<![^\s,;:?。])(?:[(\[]([A-Z])[)\]][.:]?|([A-Z])[.):、])")
_ORDER = re.compile(r"\b(order|ordered|sort|rank|sequence|arrange|left to right)\b", re.IGNORECASE)
_READING = re.compile(r"\b(read|written|printed|text|words?|say|spell|transcribe)\b", re.IGNORECASE)
_MONEY = re.compile(
    r"\b(total|subtotal|amount|price|cost|paid|pay|due|tax|vat|fee|balance|tip)\b", re.IGNORECASE
)
_LIST = re.compile(r"\b(list|coordinates?|points?|positions?|rows?|numbers)\b", re.IGNORECASE)
_FORM = re.compile(r"\b(simpl[ie]|factor|expand|rationali[sz]|form\b|latex)", re.IGNORECASE)
_UNTELLING = vocabulary.ARTICLES | {"", "of", "and", "or", "to"}


class Question:
    def __init__(self, text: str, choices: tuple[str, ...]) -> None:
        text, self.options = plain(text), tuple(map(plain, choices))
        if not choices:
            text, self.options = _split_options(text)
        self.passage = Passage(text)
        self.asks_for_order = bool(_ORDER.search(text))
        self.asks_how_many = "how many" in text.casefold()
        self.asks_for_money = bool(_MONEY.search(text))
        self.asks_for_a_list = bool(_LIST.search(text)) and not self.asks_for_money
        self.asks_to_read = bool(_READING.search(text))
        self.asks_for_a_form = self.asks_to_read or bool(_FORM.search(text))

    @cached_property
    def asked(self) -> str:
        """The question itself, without the scene-setting and the instructions around it."""
        sentences = re.split(r"\n|(?<=[.?!]) ", self.passage.text)
        return next((each for each in sentences[::-1] if each.endswith("?")), self.passage.text)

    @cached_property
    def words(self) -> frozenset[str]:
        return frozenset(Passage(self.asked).texts)

    @cached_property
    def topic(self) -> frozenset[str]:
        return Passage(self.asked).topic - vocabulary.FRAMING

    @cached_property
    def counted(self) -> tuple[str, ...]:
        """The stems of "red boxes", in "How many red boxes are there?"."""
        words = Passage(self.asked.casefold().partition("how many")[2]).texts
        return tuple(
            map(stem, takewhile(lambda each: each not in vocabulary.FUNCTION_WORDS, words))
        )

    def is_echoed(self, passage: Passage, span: Span) -> bool:
        """Whether these words only repeat the question, as "above 5" in "2 bars are above 5"."""
        is_terse = len(passage) <= span[1] - span[0] + 1
        return not is_terse and not self._contexts.isdisjoint(_contexts(passage, span))

    def alternatives(self, size: int) -> frozenset[str]:
        """The words on offer in "a cat, a dog or a bird?", for answers of `size` words."""
        words = [word for word in self.passage.words if word.text not in vocabulary.ARTICLES]
        offered: set[str] = set()
        for index, word in enumerate(words):
            if word.text == "or":
                start = max(0, index - size)
                while start >= 2 * size and words[start].gap.strip() == ",":
                    start -= size
                offered.update(near.text for near in words[start : index + size + 1])
        return frozenset(offered - {"or"})

    @cached_property
    def _contexts(self) -> set[tuple[str, str]]:
        spans = ((index, index + 1) for index in range(len(self.passage)))
        return {pair for span in spans for pair in _contexts(self.passage, span)}


def _contexts(passage: Passage, span: Span) -> list[tuple[str, str]]:
    """The span's ends, each paired with its neighbour. "x is 2" and "x = 2" count as "x 2"."""
    start, end = span
    left = start - 1 - (passage.at(start - 1).text in vocabulary.COPULAS)
    before, after = passage.at(left).text, passage.at(end).text
    pairs = []
    if before not in _UNTELLING and not passage.pauses_at(start):
        pairs.append((stem(before), stem(passage.texts[start])))
    if after not in vocabulary.FUNCTION_WORDS and after.isalpha() and not passage.pauses_at(end):
        pairs.append((stem(passage.texts[end - 1]), stem(after)))
    return pairs


def _split_options(question: str) -> tuple[str, tuple[str, ...]]:
    """The question up to its last run of labels A, B, ..., and the text after each label."""
    best: list[re.Match[str]] = []
    run: list[re.Match[str]] = []
    for label in _LABEL.finditer(question):
        letter = label[1] or label[2]
        # In "A. Point A. B. Point B.", the second "A." ends an option.
        if letter == "A" and not (run and question[label.end() :].lstrip()[:2] in ("B.", "B)")):
            run = [label]
        elif run and ascii_uppercase.index(letter) == len(run):
            run.append(label)
            best = run
    starts = [label.start() for label in best] + [len(question)]
    return question[: starts[0]], tuple(
        question[label.end() : end].strip().partition("\n")[0].strip(" ,;")
        for label, end in zip(best, starts[1:], strict=True)
    )
