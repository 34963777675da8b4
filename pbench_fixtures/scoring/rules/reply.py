"""A reply as plain text, and the places where it says that it is giving its answer."""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import cached_property

from pbench_fixtures.scoring.rules import languages
from pbench_fixtures.scoring.rules.json_answers import answer_field
from pbench_fixtures.scoring.rules.markup import plain, undecorated
from pbench_fixtures.scoring.rules.words import Passage

_LABELS = (
    rf"""{languages.ANSWER}["']? ?[:=]""",
    rf"^(?:final |correct )?{languages.ANSWER}$",
    r"<answer>|\\boxed ?\{|<\|begin_of_box\|>",
)
_LEAD_INS = (
    r"\b(?:answers?|(?:correct|best) (?:option|choice)s?|option letter)"
    r"(?: (?:to|for)(?: \w+){1,4}?)? (?:is|are|would be|should be|must be)\b"
    r"(?! (?:based|derived|found|obtained|supported)\b)",
    r"\bI(?:'d|'ll| would| will)? (?:pick|choose|select|prefer|go with|lean towards?)\b",
    r"\b(?:a|my) (?:slight |strong )?preference (?:for|is)\b",
    r"\bI(?:'d| would) say(?=:)",
    languages.THE_ANSWER_IS,
)
_STATEMENT = re.compile(
    rf"(?P<label>{'|'.join(_LABELS)})|(?:{'|'.join(_LEAD_INS)}):?", re.IGNORECASE | re.MULTILINE
)
_CLOSING_TAG = re.compile(r"</answer>|<\|end_of_box\|>", re.IGNORECASE)
_OUTCOME = re.compile(
    r"^(?:final )?(?:result|verdict|decision) ?:(.+)\Z", re.IGNORECASE | re.MULTILINE
)
_NEXT_QUESTION = re.compile(r"\n(?:Question|Q|User|Human):")
_DOUBTFUL_LEAD = re.compile(
    r"(?:\b(?:if|whether|or|maybe|perhaps|possibly|unlikely|doubt)|(?:not|n't) (?:think|sure|say))"
    r"(?: (?:that|the|my|correct|final))* $|\}(?:,| and) $|(?:\bnot|n't) $",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Statement:
    text: str
    """What follows words such as "Answer:" or "the answer is", up to the next such words."""
    labelled: bool
    """A label always brings an answer. "The answer is" may go on with "based on the chart"."""
    doubted: bool
    """As in "or maybe the answer is"."""
    enclosed: str = ""
    """The start of the text, if a box sets it apart."""


class ReplyText:
    def __init__(self, text: str) -> None:
        self._raw = text

    def ends(self, size: int) -> ReplyText:
        """Its first and last `size` characters, cut between words."""
        if len(self._raw) <= 2 * size:
            return self
        head, tail = self._raw[:size].rsplit(maxsplit=1), self._raw[-size:].split(maxsplit=1)
        return ReplyText("\n".join(head[:1] + tail[-1:]))

    def undecorated(self, expected: str) -> ReplyText:
        text = undecorated(self._raw, expected)
        return self if text == self._raw else ReplyText(text)

    def in_field(self) -> ReplyText:
        """Only the field with the answer, if it is JSON that has one."""
        field = answer_field(self._raw)
        return ReplyText(field) if field else self

    def rewritten(self, text: str) -> ReplyText:
        """With this in place of its plain text."""
        return self if text == self.text else ReplyText(text)

    @cached_property
    def text(self) -> str:
        return plain(self._raw)

    @cached_property
    def passage(self) -> Passage:
        return Passage(self.text)

    @cached_property
    def statements(self) -> list[Statement]:
        """The last one first."""
        first = _STATEMENT.search(self.text)
        # Small models go on to invent further questions, and answer those.
        invented = first and _NEXT_QUESTION.search(self.text, first.end())
        limit = invented.start() if invented else len(self.text)
        marks = list(_STATEMENT.finditer(self.text, 0, limit))
        ends = [mark.start() for mark in marks[1:]] + [limit]
        statements = []
        for mark, end in zip(marks, ends, strict=False):
            following = self.text[mark.end() : end]
            text = _CLOSING_TAG.sub("\n", following).strip()
            if any(map(str.isalnum, text)) or (text and mark["label"]):
                lead = _DOUBTFUL_LEAD.search(self.text, max(0, mark.start() - 40), mark.start())
                enclosed = _in_braces(following) if mark[0].endswith("{") else ""
                statements.append(Statement(text, bool(mark["label"]), bool(lead), enclosed))
        outcomes = [] if marks else _OUTCOME.findall(self.text)
        statements += [Statement(each.strip(), False, False) for each in outcomes if each.strip()]
        return statements[::-1]


def _in_braces(text: str) -> str:
    """The text up to the brace that closes one before it."""
    depth = 1
    for brace in re.finditer("[{}]", text):
        depth += 1 if brace[0] == "{" else -1
        if not depth:
            return text[: brace.start()].strip()
    return ""
