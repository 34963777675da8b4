"""Answers with a form of their own, in which punctuation counts: dates, times and addresses."""

from __future__ import annotations

import re
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Generic, NamedTuple, TypeVar

from pbench_fixtures.core.results import Verdict
from pbench_fixtures.scoring.rules.question import Question
from pbench_fixtures.scoring.rules.reading import answered, cannot_tell, read
from pbench_fixtures.scoring.rules.reply import ReplyText
from pbench_fixtures.scoring.rules.sentences import Candidate
from pbench_fixtures.scoring.rules.words import Passage

T = TypeVar("T", bound=Hashable)


@dataclass(frozen=True)
class Form(Generic[T]):
    patterns: tuple[re.Pattern[str], ...]
    """In the order in which they are tried."""
    parse: Callable[[re.Match[str]], T | None]
    agree: Callable[[T, T], bool | None]
    """Of the reference and the answer. None where that depends on a convention."""
    is_exact: Callable[[str], bool] = lambda reference: False
    """Whether a reply that lacks the form is wrong, whatever letters and digits it has."""

    def judge(self, reply: ReplyText, question: Question, reference: str) -> Verdict | None:
        """None where the reference or the reply is to be compared as text."""
        matches = filter(None, (each.fullmatch(reference.rstrip(".")) for each in self.patterns))
        wanted = next(filter(None, map(self.parse, matches)), None)
        if wanted is None:
            return None
        text, found = self._marked(reply.text)
        asked = {value for value, _ in self._marked(question.passage.text)[1].values()}

        def candidates(passage: Passage) -> list[Candidate[T]]:
            said = [
                Candidate(found[word][0], (index, index + 1))
                for index, word in enumerate(passage.texts)
                if word in found
            ]
            return [each for each in said if each.value not in asked] or said

        given = read(ReplyText(text), question, candidates) if found else None
        if given is None and self.is_exact(reference):
            is_brief = len(reply.passage) <= len(Passage(reference)) + 1
            return (
                answered(reply.text, right=False)
                if is_brief
                else cannot_tell("the reference is not in the reply")
            )
        if given is None or isinstance(given, Verdict):
            return given
        right = self.agree(wanted, given)
        written = dict(found.values())[given]
        if right is None:
            return cannot_tell(f'"{written}" can be read in two ways, or is incomplete')
        return answered(written, right=right)

    def _marked(self, text: str) -> tuple[str, dict[str, tuple[T, str]]]:
        """The text with one word for each value, so that no sentence ends inside "Mar. 5"."""
        found: dict[str, tuple[T, str]] = {}

        def mark(match: re.Match[str]) -> str:
            if (value := self.parse(match)) is None:
                return match[0]
            word = f"literal{len(found)}x"
            found[word] = value, match[0]
            return f"{word} " if text.startswith("T", match.end()) else word

        for pattern in self.patterns:
            text = pattern.sub(mark, text)
        return text, found


class _Time(NamedTuple):
    hour: int
    minute: int
    second: int
    half_known: bool
    """It says which half of the day it is in."""


def _time(match: re.Match[str]) -> _Time | None:
    hour, half = int(match["hour"]), (match["half"] or "").lower()
    if hour > (12 if half else 23) or not (half or match["minute"]):
        return None
    if half:
        hour = hour % 12 + 12 * (half == "p")
    minute, second = int(match["minute"] or 0), int(match["second"] or 0)
    return _Time(hour, minute, second, half_known=bool(half) or not 0 < hour <= 12)


def _times_agree(wanted: _Time, given: _Time) -> bool | None:
    if (wanted.minute, wanted.second) != (given.minute, given.second):
        return False
    if wanted.hour == given.hour:
        return True
    if (wanted.hour - given.hour) % 12 or (wanted.half_known and given.half_known):
        return False
    # A clock face that shows 3:05 also shows 15:05. The reverse leaves out what was asked.
    return not wanted.half_known or None


_TIME = r"""
    (?<![\w:.])(?P<hour>\d\d?)(?::(?P<minute>[0-5]\d)(?::(?P<second>[0-5]\d))?)?
    (?:\ ?(?P<half>[ap])\.?m\b)?(?![\w]|[:.]\d)
"""
_ADDRESS = r"""
    (?<![\w.+@/-])(?:
        [\w.+-]{1,64}@[\w-]+(?:\.[\w-]+)+
      | (?:https?://)?[\w-]+(?:\.[\w-]+)*\.[a-z]{2}[a-z\d]{0,8}
        (?::\d+)?(?:/[\w./?=&%#~+-]*(?<![.?]))?
      | \d{1,3}(?:\.\d{1,3}){3}
    )(?![\w@]|\.\w)
"""


def _address(match: re.Match[str]) -> str:
    host, _, path = re.sub(r"(?i)^(?:https?://)?(?:www\.)?", "", match[0]).partition("/")
    return f"{host.casefold()}/{path.rstrip('/')}"


def _is_surely_an_address(reference: str) -> bool:
    """St.Louis and Node.js only look like one."""
    return reference.islower() or "@" in reference or "/" in reference


# Blood groups, school grades and factorials, where A- is not A, nor n! n.
_SIGNED = re.compile(r"\b(?:[A-Z]{1,2}[-+]|(?:[a-z]|\d{1,3})!)(?![\w+])")

SIGNED = Form((_SIGNED,), lambda match: match[0], str.__eq__, is_exact=lambda reference: True)
TIMES = Form((re.compile(_TIME, re.VERBOSE | re.IGNORECASE),), _time, _times_agree)
ADDRESSES = Form(
    (re.compile(_ADDRESS, re.VERBOSE | re.IGNORECASE),),
    _address,
    str.__eq__,
    is_exact=_is_surely_an_address,
)
