"""Answers that pick options, by letter or by the option's text."""

import re
from collections.abc import Iterator
from functools import lru_cache
from string import ascii_uppercase

from pbench_fixtures.core.results import Verdict
from pbench_fixtures.scoring.rules import (
    comparisons,
    formula_candidates,
    formulas,
    languages,
    number_candidates,
    quantities,
    vocabulary,
    yes_no,
)
from pbench_fixtures.scoring.rules.negation import is_negated
from pbench_fixtures.scoring.rules.question import Question
from pbench_fixtures.scoring.rules.reading import answered, cannot_tell, read
from pbench_fixtures.scoring.rules.reply import ReplyText
from pbench_fixtures.scoring.rules.sentences import Candidate
from pbench_fixtures.scoring.rules.words import Passage, Span

_LETTERS = re.compile(r"\(?[A-Z]\)?(?:(?:, ?| |, and | and |、)?\(?[A-Z]\)?){0,25}\.?")
_INTRODUCERS = {"option", "options", "choice", "choices", "letter", "answer", "选", "项"}
_BEFORE_A_LETTER = vocabulary.COPULAS | {"not", "say", "maybe", "perhaps", "but", "or", "nor", "so"}
_BEFORE_A_LETTER |= languages.IS | languages.NOT | languages.THE_OPTION
_AFTER_A_LETTER = languages.AND | languages.OR | languages.BECAUSE | {"is", "ist", "est", "है"}
# What may stand for the "is" of an option such as "A is closer".
_LINKS = vocabulary.COPULAS | vocabulary.word_set(
    "appears seems looks to has have a the much far somewhat"
)
_WITHOUT_OPTIONS = "ABCDEFGH"
# A prompt that asks for "Answer: $LETTER" often gets the dollar sign too.
_PLACEHOLDER = re.compile(r"\$(?:LETTER\b|(?=\(?[A-Z]+\b|[a-z]\b))")
# With one of these, the letters after a label may be further answers.
_WEIGHING = languages.OR | vocabulary.HESITATIONS
_WEIGHING |= vocabulary.word_set(
    "correct right true valid possible plausible likely better best also too well equally but "
    "instead rather option options choice choices answers fit fits work works apply applies"
)


def parse(text: str, question: Question) -> str | None:
    """The letters that a reference stands for, in order, if it is one letter or a set of them."""
    if len(text) == 1 and text.isascii() and text.isalpha():
        text = text.upper()
    if not _LETTERS.fullmatch(text):
        return None
    letters = "".join(filter(str.isupper, text))
    if len(letters) == 1:
        return letters
    # Letters out of order, or asked for in order, are a sequence or a word.
    is_set = list(letters) == sorted(set(letters)) and not question.asks_for_order
    return letters if is_set and set(letters) <= set(_offered(question)) else None


def _offered(question: Question) -> str:
    return ascii_uppercase[: len(question.options)] or _WITHOUT_OPTIONS


class _Options:
    def __init__(self, question: Question, *, several: bool) -> None:
        self._question = question
        self._several = several
        self._texts = dict(zip(ascii_uppercase, question.options, strict=False))
        self._one_word = {text.strip("().") for text in question.options}
        self._phrases = {letter: _wordings(text, question) for letter, text in self._texts.items()}
        self._numbers = {letter: quantities.parse(text) for letter, text in self._texts.items()}
        self._formulas = {
            letter: formula
            for letter, text in self._texts.items()
            if not self._numbers[letter] and (formula := formulas.parse(text))
        }
        self._is_comparable = not several and not any(
            self._numbers[letter] or yes_no.parse(text, question) is not None
            for letter, text in self._texts.items()
        )

    def candidates(self, passage: Passage) -> list[Candidate[str]]:
        found = self._mentioned(passage)
        if self._several:
            return _joined(passage, found)
        if self._is_comparable:
            return comparisons.weigh(passage, found, self._question, len(self._texts))
        return found

    def _mentioned(self, passage: Passage) -> list[Candidate[str]]:
        named = _longest(list(self._named(passage)))
        inside = {
            index
            for start, end in (each.span for each in named)
            if end - start > 1
            for index in range(start, end)
        }
        lettered = [each for each in self._lettered(passage) if each.span[0] not in inside]
        if not lettered:
            return named
        if not self._several and lettered[0].value in self._texts and _describes(passage, lettered):
            lettered = lettered[:1]
        # The text before a letter in brackets, or after any letter, is part of that answer or
        # contradicts it. Other text only describes.
        tags = {
            each.span[0]: each.value for each in lettered if passage.at(each.span[0]).gap == " ("
        }
        found = [each for each in named if tags.get(each.span[1], each.value) != each.value]
        # In "(D) picture D (R)" and "the third image (C)", a letter that no option has is a name.
        if found or any(each.value in self._texts for each in lettered):
            lettered = [each for each in lettered if not self._is_stray(passage, each)]
        follows = {each.span[0]: each for each in named}
        for each in lettered:
            start, end = each.span
            text = follows.get(end + (passage.at(end).text in vocabulary.ARTICLES))
            if text and text.value == each.value:
                found.append(Candidate(each.value, (start, text.span[1])))
            else:
                found += [each, text] if text and passage.pauses_at(text.span[1]) else [each]
        return sorted(found, key=lambda each: each.span)

    def _is_stray(self, passage: Passage, letter: Candidate[str]) -> bool:
        gap = passage.at(letter.span[0]).gap
        is_attached = letter.span[0] > 0 and gap in (" (", ") ", ") (")
        return is_attached and letter.value not in self._texts

    def _lettered(self, passage: Passage) -> Iterator[Candidate[str]]:
        offered = set(_offered(self._question))
        previous = -9
        for index, word in enumerate(passage.words):
            letters = word.raw.upper() if self._several and len(passage) == 1 else word.raw
            if len(letters) == 1 and letters.isascii() and letters.isalpha():
                linked = passage.at(index - 1).text in languages.AND | languages.OR
                listed = index - previous == 1 + linked
                if self._is_letter(passage, index, listed=listed):
                    previous = index
                    yield Candidate(letters.upper(), (index, index + 1))
            elif set(letters) <= offered and len(set(letters)) == len(letters):
                # BC is also how geometry names a line, so it must stand alone.
                alone = passage.pauses_at(index + 1) and (self._several or not index)
                if alone and letters not in self._texts.values():
                    ordered = "".join(sorted(letters)) if self._texts else letters
                    yield Candidate(ordered, (index, index + 1))

    def _is_letter(self, passage: Passage, index: int, *, listed: bool) -> bool:
        word, before, after = passage.at(index), passage.at(index - 1), passage.at(index + 1)
        if word.raw not in self._texts and word.raw in self._one_word:
            return False
        if word.gap.endswith(("(", "[")) and after.gap.startswith((")", "]")):
            return not index or len(word.gap) > 1 or not before.text.isascii()
        if word.raw.islower():
            # The y of "A y C" is Spanish for "and".
            if before.raw.isupper() and after.raw.isupper():
                return False
            is_named = before.text in _INTRODUCERS and passage.pauses_at(index + 1)
            is_label = is_named or (not index and after.gap.startswith(")"))
            is_terse = len(passage) < 9 and all(len(text) == 1 for text in passage.texts)
            return is_label or (is_terse and index not in formula_candidates.terms(passage))
        if (after.text and after.gap in ("'", "-")) or (index and word.gap in ("'", "-")):
            return False
        ends = not after.text or after.gap != " " or after.text in _AFTER_A_LETTER
        if word.raw in "AI" and not ends and not (len(after.raw) == 1 and after.raw.isupper()):
            return before.text in _INTRODUCERS
        if not index or listed or before.text in _INTRODUCERS or not self._texts:
            return after.text != "="
        introduced = before.text in _BEFORE_A_LETTER or before.text.endswith("ly")
        return ends and (introduced or word.after_pause) and word.raw in self._texts

    def _named(self, passage: Passage) -> Iterator[Candidate[str]]:
        """Options that are mentioned by their text."""
        is_numeric = any(self._numbers.values())
        amounts = number_candidates.candidates(passage, self._question) if is_numeric else []
        for letter, text in self._texts.items():
            spans: list[Span]
            if number := self._numbers[letter]:
                spans = [each.span for each in amounts if number.accepts(each.value)]
            elif letter in self._formulas:
                said_formulas = formula_candidates.candidates(passage)
                spans = [each.span for each in said_formulas if letter in self._equal(each.value)]
            elif (meaning := yes_no.parse(text, self._question)) is not None:
                said = yes_no.candidates(passage, self._question)
                spans = [each.span for each in said if each.value == meaning]
            elif len(text) == 1 and text in self._texts:
                spans = []
            elif text.startswith(f"{letter} is "):
                spans = list(_stated(passage, letter, Passage(text).texts[2:]))
            else:
                spans = [span for each in self._phrases[letter] for span in passage.find(each)]
                if spans and formulas.drops_symbols(passage.text, text):
                    spans = []
                if len(text) == 1:
                    spans = [span for span in spans if passage.at(span[0]).raw == text]
            yield from (Candidate(letter, span) for span in spans)

    def _equal(self, given: formula_candidates.Formula) -> list[str]:
        """The options that are written as this formula is, or else those that equal it."""
        for in_any_form in (False, not self._question.asks_for_a_form):
            letters = [
                letter
                for letter, wanted in self._formulas.items()
                if formulas.agree(wanted, given, in_any_form=in_any_form)
            ]
            if letters:
                break
        return letters


def _describes(passage: Passage, lettered: list[Candidate[str]]) -> bool:
    """Whether the letters after a label name things in the picture: "(B) A and C spin left"."""
    label, *others = (each.span[0] for each in lettered)
    if label or not others or not passage.at(1).gap.startswith((")", ".", ":")):
        return False
    if passage.at(1).raw in languages.AND or passage.at(others[-1] + 1).gap != " ":
        return False
    if any(re.search(r"[().:]", passage.at(index).gap) for index in range(2, others[-1] + 1)):
        return False
    words = set(passage.texts)
    if words.isdisjoint(vocabulary.COPULAS):
        words -= {"right"}
    says_something = any(len(word) > 1 for word in words - vocabulary.FUNCTION_WORDS)
    return says_something and words.isdisjoint(_WEIGHING) and (len(others) > 1 or others == [1])


def _stated(passage: Passage, letter: str, predicate: list[str]) -> Iterator[Span]:
    """Where the option "A is closer" is said, perhaps as "A appears to be slightly closer"."""
    for start, word in enumerate(passage.words):
        if word.raw != letter:
            continue
        verb = start + 1
        if passage.at(verb).gap in (", ", " ("):
            # As in "A, which is on the car, is closer".
            ahead = range(verb + 1, verb + 24)
            verb = next((at for at in ahead if passage.at(at).gap in (", ", ") ", "), ")), verb)
        for index in range(verb + 1, min(verb + 7, len(passage))):
            link = passage.texts[index - 1]
            if link not in _LINKS and not link.endswith("ly"):
                break
            if passage.texts[index : index + len(predicate)] == predicate:
                yield start, index + len(predicate)


def _joined(passage: Passage, found: list[Candidate[str]]) -> list[Candidate[str]]:
    """Where several options are right, "D and B" is one answer."""
    chosen = [each for each in found if not is_negated(passage, each.span)]
    if len(chosen) < 2 or not languages.OR.isdisjoint(passage.texts):
        return found
    letters = "".join(sorted({letter for each in chosen for letter in each.value}))
    return [Candidate(letters, (chosen[0].span[0], chosen[-1].span[1]))]


def _wordings(option: str, question: Question) -> list[Passage]:
    """An option may lose its article, and be singular or plural where no other option is."""
    text = re.sub(r"^(?:[Aa]n?|[Tt]he) (?!and |or )(?=[a-z]{2})", "", option)
    other = text[:-1] if text.endswith("s") else text + "s"
    taken = any(each.casefold().endswith(other.casefold()) for each in question.options)
    return [Passage(text)] if taken or len(text) < 3 else [Passage(text), Passage(other)]


def _longest(found: list[Candidate[str]]) -> list[Candidate[str]]:
    """Without the options that are only part of another: "right" in "front-right"."""
    kept: list[Candidate[str]] = []
    for each in sorted(found, key=lambda each: (each.span[0], -each.span[1])):
        if not kept or each.span[1] > kept[-1].span[1] or each.span == kept[-1].span:
            kept.append(each)
    return kept


_options = lru_cache(maxsize=16)(_Options)


def judge_choice(reply: ReplyText, question: Question, reference: str) -> Verdict:
    reply = reply.rewritten(_PLACEHOLDER.sub("", reply.text))
    given = read(reply, question, _options(question, several=len(reference) > 1).candidates)
    if isinstance(given, str):
        return answered(given, right=given == reference)
    return given or cannot_tell("no option found")
