"""One sentence of a reply: its candidate answers, and how firmly it gives them."""

from __future__ import annotations

import re
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Generic, TypeAlias, TypeVar

from pbench_fixtures.scoring.rules import languages, vocabulary
from pbench_fixtures.scoring.rules.negation import is_negated
from pbench_fixtures.scoring.rules.question import Question
from pbench_fixtures.scoring.rules.words import Passage, Span

T = TypeVar("T", bound=Hashable)

# The full stop of a label, as in "B. A red mug", ends no sentence.
_END = re.compile(
    r"\n|(?<=[.!?])(?<!^[A-Z]\.)(?<!\b(?:No|(?i:rs|nr|pp))\.(?= \d))(?<!\b(?i:fig|vol)\.(?= \d)) "
    r"|(?<=[。।])",
    re.MULTILINE,
)
_EXPLANATION = re.compile(
    r" (?:because|since)\b|, (?:with|which|as|where|including|making|namely|meaning)\b"
    r"|, (?:\w+ )?of (?:which|them|whom)\b|, \w+ (?:\w+ )?(?:each|per)\b"
    r"|, ?其中|: | [-–—] (?=[A-Za-z]{2})| \((?=[^()]{0,80}[a-z]{3})"
)
_CONTRAST = re.compile(
    r", (?:while|whereas|\w+(?:ed|ing) (?:in|on|at|by|beside|near|next|behind)) "
)
# In a count, "and" may add to it.
_HALVES = re.compile(rf"{_CONTRAST.pattern}|; |,? and (?=(?:the|its?|is|was|has) )")
_INFERENCE = re.compile(
    r", (?:and )?(?:so|therefore|thus)\b| (?:for|making) a (?:grand )?total of "
)
_CONCLUSION = re.compile(
    r"\W*(?:therefore|thus|hence|so|in (?:total|all|conclusion|summary)|overall|altogether|total"
    r"|conclusion|(?:this|that) (?:makes|leaves|gives)"
    r"|(?:based on|given|considering) (?:this|these|the) (?:analysis|comparison|observations)"
    r")\b|因此|所以",
    re.IGNORECASE,
)
_DOUBT = r"maybe|perhaps|possibly|(?:might|could|may)(?: also)? be|not (?:sure|certain)|unsure"
_HEDGE = re.compile(rf"\b(?:{_DOUBT}|{'|'.join(languages.MAYBE)})\b|可能|也许", re.IGNORECASE)
_OR = "|".join(languages.OR)
_ALTERNATIVE = re.compile(
    rf"\b(?:{_OR})\W{{1,4}}(?:an? |the )?_|_\W{{1,4}}(?:{_OR})\b|或|_ ?(?:か|または|또는)",
    re.IGNORECASE,
)
_SECOND_THOUGHT = re.compile(
    r"^\W*(?:or|no)\b|\b(?:alternatively|actually|wait|correction|i mean"
    r"|on (?:reflection|second thought)|also (?:possible|correct))\b"
    rf"|\b(?:{_DOUBT})\W+(?:\w+\W+){{0,6}}_|_\W+(?:\w+\W+){{0,3}}(?:{_DOUBT})\b",
    re.IGNORECASE,
)
_REFUSAL = re.compile(
    r"\b(?:can ?not|can't|unable to|impossible to|not possible to|no way to|hard to|difficult to)"
    r" (?:be )?(?:\w+ly )?(?:tell|say|know|determine|answer|count|identify|help|provide)"
    r"|\b(?:do not|don't) know|\bno (?:idea|image|picture|information)\b"
    r"|\bI(?: do not| don't|'m not| am not) (?:feel )?comfortable\b"
    r"|\b(?:not|n't have) enough (?:information|context)|无法",
    re.IGNORECASE,
)
# What a model concedes before it answers: "While it is hard to say, B fits best."
_CONCESSION = re.compile(r"^[^_]*?(?:, but |\b(?:while|although) [^,_]*, )", re.IGNORECASE)
# "Probably 9" is a best guess. It stays one beside a doubt that offers nothing else.
_BEST_GUESS = re.compile(
    r"(?:\b(?:probably|most likely|best guess|I think|I believe|I(?:'d| would) (?:say|guess))\b)"
    r"(?:\W+(?:it|s|is|there|are|about|around|roughly|an?|the))*\W+_",
    re.IGNORECASE,
)
_UNSURE = r"(?:I(?:'m| am) )?not (?:sure|certain)"
_BARE_DOUBT = re.compile(
    rf"^{_UNSURE}, but |, (?:maybe|perhaps|(?:but|though) {_UNSURE})$", re.IGNORECASE
)
_TAKING_BACK = languages.OR | {"but", "though", "although", "however", "if", "unless", "instead"}
_ASIDE = re.compile(r"_, (?:on the other hand|however|(?:in|by) contrast|meanwhile|though)\b")
_EMPTY_WORDS = vocabulary.FUNCTION_WORDS - vocabulary.PREPOSITIONS | vocabulary.FRAMING | {"either"}


@dataclass(frozen=True)
class Candidate(Generic[T]):
    value: T
    span: Span
    preferred: bool = False
    """The sentence ranks it above the other options."""


Finder: TypeAlias = Callable[[Passage], list[Candidate[T]]]


def split_sentences(text: str) -> Iterator[str]:
    return filter(None, map(str.strip, _END.split(text)))


class Sentence(Generic[T]):
    def __init__(self, text: str, find: Finder[T], question: Question) -> None:
        self.passage = passage = Passage(text)
        found = find(passage)
        self.candidates = [each for each in found if not is_negated(passage, each.span)]
        self.denies = len(found) > len(self.candidates)
        self.values = list(dict.fromkeys(each.value for each in self.candidates))
        self.prefers = any(each.preferred for each in self.candidates)
        self._find, self._question = find, question

    @cached_property
    def frame(self) -> str:
        """The sentence with _ for its candidates: an option may read "cannot be determined"."""
        inside = {index for each in self.candidates for index in range(*each.span)}
        return "".join(
            word.gap + ("_" if index in inside else word.raw)
            for index, word in enumerate(self.passage.words)
        )

    @cached_property
    def claim(self) -> Sentence[T]:
        """The sentence without its reasons: "3, because 2 are red", "2 are red, so it is 3"."""
        text = self.passage.text
        if len(self.values) < 2:
            return self
        if len(steps := _INFERENCE.split(text)) > 1 and (tail := self._part(steps[-1])).values:
            return tail
        if cut := _EXPLANATION.search(text):
            head = self._part(text[: cut.start()])
            if head.values and not self._part(text[cut.end() :]).has_second_thought:
                return head
        # Of "3 are red, while 2 are blue", the question asks about one half.
        halves = (_CONTRAST if self._question.asks_how_many else _HALVES).split(text, maxsplit=1)
        if len(halves) > 1:
            other, asked = sorted(map(self._part, halves), key=Sentence._overlap)
            if asked.values and asked._overlap() > max(other._overlap(), 0.5):
                return asked
        return self

    def keep_boxed(self, boxed: str) -> None:
        """Drops the candidates after the box that opens the sentence, if they only describe."""
        size = len(Passage(boxed))
        inside = [each for each in self.candidates if each.span[0] < size]
        if len(inside) == len(self.candidates):
            return
        if inside:
            between = self.passage.texts[inside[-1].span[1] : self.candidates[len(inside)].span[0]]
            is_listed = set(between) <= vocabulary.FUNCTION_WORDS | vocabulary.HESITATIONS
            takes_back = not _TAKING_BACK.isdisjoint(self.passage.texts) or self.has_second_thought
            if is_listed or takes_back:
                return
        self.candidates = inside
        self.values = list(dict.fromkeys(each.value for each in inside))

    def _part(self, text: str) -> Sentence[T]:
        return Sentence(text, self._find, self._question)

    def _overlap(self) -> float:
        asked = self._question.topic
        return len(asked & self.passage.topic) / len(asked) if asked else 0

    @property
    def relevance(self) -> float:
        """How much of the question it repeats."""
        return self.claim._overlap()

    @cached_property
    def is_bare(self) -> bool:
        """It holds candidates and nothing of substance besides."""
        return set(Passage(self.frame).texts) <= _EMPTY_WORDS

    @property
    def is_direct(self) -> bool:
        """It opens with an answer that stands by itself: "3", "Yes, it is", "(B) a mug"."""
        start, end = self.candidates[0].span
        set_apart = self.passage.pauses_at(end) or ")" in self.passage.at(end).gap
        return not start and set_apart and not _ASIDE.search(self.frame)

    @property
    def concludes(self) -> bool:
        text = self.passage.text
        return bool(_CONCLUSION.match(text) or _INFERENCE.search(text))

    @property
    def declines(self) -> bool:
        return bool(_REFUSAL.search(self.frame))

    @property
    def has_second_thought(self) -> bool:
        return bool(_SECOND_THOUGHT.search(self.frame))

    @property
    def hedges(self) -> bool:
        if _ALTERNATIVE.search(self.frame):
            return True
        # After "Yes," a long explanation may speculate as it likes.
        frame = self.frame[:36] if self.is_direct else self.frame
        if _BEST_GUESS.search(frame):
            frame = _BARE_DOUBT.sub("", frame)
        if self.prefers:
            frame = _CONCESSION.sub("", frame)
        return bool(_HEDGE.search(frame) or _REFUSAL.search(frame))
