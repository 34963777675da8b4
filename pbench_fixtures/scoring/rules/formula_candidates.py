"""The formulas of a sentence, each taken whole, so that no part of one passes for an answer."""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import accumulate, groupby

from pbench_fixtures.scoring.rules import expressions, vocabulary
from pbench_fixtures.scoring.rules.sentences import Candidate
from pbench_fixtures.scoring.rules.units import unit_of
from pbench_fixtures.scoring.rules.words import Passage, Span

_FUNCTION = "|".join(("sqrt", *expressions.FUNCTIONS))
_PIECE = re.compile(r"\\?[A-Za-z]+|\d+(?:[.,]\d+)*|\.\d+| +|.", re.DOTALL)
_OPERATORS = frozenset("+-/×÷·^√∛=≈<>≤≥≠±_")
_SURELY_MATH = re.compile(
    rf"\\(?!boxed).+|\.?\d.*|[()\[\]{{}}|∞°%α-ωb-z]|[Pp]i|[a-z]?(?:{_FUNCTION})[a-z]?"
    r"|plus|minus|negative|times|twice|squared|cubed|divided|hundred|thousand|[mb]illion|d[xyzt]"
    r"|[∀-⋿⌈-⌋]"
)
_LABEL = re.compile(r"(?<![\w)}])\(?[A-Z]\)")
# With these words, a run is only a part of the answer, or a bound on it.
_QUALIFIER = re.compile(
    r"\b(?:(?:half|root|thirds?|quarters?|square|cube|inverse|reciprocal) of"
    r"|than|at least|at most|up to|over|under) $"
)
_OVER = re.compile(r" over (?:\d|two|three|four|five|six)")
_UNIT = re.compile(
    r"(?:(?<=[\d)}π]) ?(?=[A-Za-z]{2}|°)|(?<=[\w)}]) )"
    r"([A-Za-z°]+)((?:/[a-z]+)?(?:\^\{?\d\}?)?)$"
)
_STRONG = re.compile(
    rf"[√∛π^]|\\[a-z]|\b(?:{_FUNCTION})(?: ?[({{]| \w\b)|(?<![a-z])pi\b|\)/|/\("
    r"|(?<![\w/])(?:\d?[A-Z]{1,2}/\d|\d/[A-Z]{1,2})(?![\w/-])"
)
# A code such as b-12 or 3d, a size such as 4x4 and "n/a" are no formulas.
_WEAK = re.compile(
    r"[a-z)] ?[+×·] ?[\w(]|\w ?[+×·] ?[a-z(]|\w\([^()]*[-+]|\d[xyz]\b|\d[a-z] ?[-/]"
    r"|\b[xyz] ?[-/]|[-/] ?[xyz]\b|\b[a-z] - \w\b|\b(?!n/a|[wc]/o|b/w|m/s)[a-z]/\w\b|\b\d+/[a-z]\b"
    r"|\d/\d+ [b-z]\b(?!/)|^-\d*[a-z]\b"
)
_NAME = re.compile(r"[^\W\dπ]{1,3}(?:\([a-z]\))?")


@dataclass(frozen=True)
class Formula:
    sides: tuple[str, ...]
    """What stands between its equals signs."""
    unit: str
    text: str = field(compare=False)

    @property
    def name(self) -> str:
        """The y of y = 2x."""
        return self.sides[0] if len(self.sides) > 1 and _NAME.fullmatch(self.sides[0]) else ""


def is_formula(side: str) -> bool:
    """Whether it is more than a number, a code or a word."""
    if _STRONG.search(side):
        return True
    return bool(_WEAK.search(side)) and side.islower() and expressions.parse(side) is not None


@lru_cache(maxsize=8)
def candidates(passage: Passage) -> list[Candidate[Formula]]:
    """Every run of mathematics, also one that is only a number."""
    found = []
    for start, end in _runs(passage.text):
        text = passage.text[start:end]
        if lead := _QUALIFIER.search(passage.text, max(0, start - 16), start):
            text = lead[0] + text
        if divided := _OVER.match(passage.text, end):
            text += divided[0]
        formula, span = _formula(text, passage.text[end : end + 20]), _words(passage, start, end)
        is_name = all(_NAME.fullmatch(side) and side != "pi" for side in formula.sides)
        if span[0] < span[1] and formula.sides and (not is_name or span == (0, len(passage))):
            found.append(Candidate(formula, span))
    return found


def terms(passage: Passage) -> set[int]:
    """The words that are only a part of a formula, as 8 is of 8 - 4√2."""
    inside: set[int] = set()
    if _STRONG.search(passage.text) or _WEAK.search(passage.text):
        for start, end in _runs(passage.text):
            for side in re.finditer("[^=≈]+", passage.text[start:end]):
                if is_formula(_without_unit(side[0].strip())[0]):
                    inside.update(range(*_words(passage, start + side.start(), start + side.end())))
    return inside


def _formula(text: str, following: str) -> Formula:
    bare, unit = _without_unit(text)
    if not unit and (word := re.match(r" ?([A-Za-z]+)", following)):
        unit = unit_of(word[1])
    sides = list(filter(None, map(str.strip, re.split("[=≈]", bare))))
    # The last side of 2√3 ≈ 3.46 only rounds the answer.
    if len(sides) > 1 and re.fullmatch(r"-?\d+\.\d+", sides[-1]):
        exact, rounded = map(expressions.parse, sides[-2:])
        if exact and rounded and expressions.are_close(exact, rounded, 0.02):
            sides.pop()
    return Formula(tuple(sides), unit, text)


def _without_unit(text: str) -> tuple[str, str]:
    found = _UNIT.search(text, max(0, len(text) - 20))
    unit = found and ("inch" if found[1] == "in" else unit_of(found[1]))
    if not (found and unit):
        return text, ""
    return text[: found.start()], unit + found[2].replace("{", "").replace("}", "")


def _runs(text: str) -> Iterator[Span]:
    """Where the runs of mathematics start and end, in characters."""
    text = _LABEL.sub(lambda label: "," * len(label[0]), text)
    pieces = [each for each in _PIECE.finditer(text) if each[0][0] != " "]
    marks = [_is_math(pieces, index) for index in range(len(pieces))]
    for is_math, group in groupby(range(len(pieces)), marks.__getitem__):
        if is_math:
            yield from _balanced([pieces[index] for index in group])


def _is_math(pieces: list[re.Match[str]], index: int) -> bool:
    """A short word such as "xy" is mathematics only beside an operator or attached to a number."""
    piece = pieces[index]
    before = piece.string[piece.start() - 1 : piece.start()]
    after = piece.string[piece.end() : piece.end() + 1]
    if piece[0] in _OPERATORS or _SURELY_MATH.fullmatch(piece[0]):
        return before != "'"
    if piece[0] in "'–":
        return before in (")", "}") if piece[0] == "'" else after.strip() != ""
    # A function that the parser does not know, such as floor(x).
    if after == "(" and piece[0].isascii() and piece[0].isalpha():
        return True
    if not (piece[0].isascii() and piece[0].isalpha()) or len(piece[0]) > 3:
        return False
    if (
        before.isdigit()
        or before in (")", "π")
        or after in ("^", "/")
        or (before, after) == ("{", "}")
    ):
        return True
    neighbours = {each[0] for each in pieces[max(0, index - 1) : index + 2]}
    is_word = piece[0] != "a" and piece[0].lower() in vocabulary.FUNCTION_WORDS | {"not", "nor"}
    return (piece[0] == "A" or not is_word) and not _OPERATORS.isdisjoint(neighbours)


def _balanced(pieces: list[re.Match[str]]) -> Iterator[Span]:
    """A run ends at a bracket that belongs to the sentence around it, or to a box."""
    opened, stray = [], set()
    for index, piece in enumerate(pieces):
        if piece[0] in "([{":
            opened.append(index)
        elif piece[0] in ")]}" and opened:
            opened.pop()
        elif piece[0] in ")]}":
            stray.add(index)
    stray.update(opened)
    for is_stray, group in groupby(range(len(pieces)), stray.__contains__):
        run = [pieces[index] for index in group]
        # A dash may lead on to an explanation.
        run = run[:-1] if run[-1][0] == "-" else run
        if run and not is_stray:
            yield run[0].start(), run[-1].end()


def _words(passage: Passage, start: int, end: int) -> Span:
    starts, ends = _offsets(passage)
    return bisect_right(ends, start), bisect_left(starts, end)


@lru_cache(maxsize=4)
def _offsets(passage: Passage) -> tuple[list[int], list[int]]:
    ends = list(accumulate(len(word.gap + word.raw) for word in passage.words))
    return [end - len(word.raw) for end, word in zip(ends, passage.words, strict=True)], ends
