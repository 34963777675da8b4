"""The points and boxes that are written in a text, and which of them is its answer."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from enum import IntEnum
from itertools import pairwise
from typing import NamedTuple

Place = tuple[float, ...]
"""(x, y), or (x1, y1, x2, y2)."""

NUMBER = r"-?(?:\d{1,9}(?:\.\d+)?|\.\d+)"

_MOST_AT_EACH_END = 100
_FULL_WIDTH = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}
_SIGNS = _FULL_WIDTH | str.maketrans("\u3010\u3011\u3001\u2212\u2248", "[],-=")
_MARKUP = re.compile(r"\\(?:left|right|text|mathbf|[,;! ]|(?=[\"'()\[\]]))|[*`$]")

_VALUE = rf"""["']?{NUMBER}(?:\s?px|%)?["']?"""
_PAIR = rf"{_VALUE}(?:\s*[,;]\s*|[ \t]+){_VALUE}"
_NUMBERS = rf"{_PAIR}(?:(?:\s*[)\]]\s*,?\s*[(\[]\s*|\s*,\s*|\s+){_PAIR})?"
_LISTED = re.compile(
    rf"(?:[(\[{{>:=]\s*|^ ?)({_NUMBERS})(?=\s*[)\]<}}]|\s*,\s*\w+=|\.? *$)"
    r"|\b(?:at|click|tap|cent(?:er|re) is"
    r"|(?:coordinate|point|position|location|box)s?(?: is| are)?):? "
    rf"({NUMBER}, ?{NUMBER}(?:, ?{NUMBER}, ?{NUMBER})?)(?!\w|[.,] ?\d)"
    rf"|\b(?:click|tap) ({NUMBER} {NUMBER}) *$",
    re.IGNORECASE | re.MULTILINE,
)
_NAMED_VALUE = re.compile(
    r"\b([xy](?:_?(?:\d|min|max))?|left|top|right|bottom|width|height|w|h)(?:[- _]coord(?:inate)?)?"
    rf"""["']?\s*(?:[=:>]|\bis\b)\s*["']?({NUMBER})""",
    re.IGNORECASE,
)
_NAMED = re.compile(
    rf"(?:{_NAMED_VALUE.pattern}(?:px|pixels|and|the|</\w+>|[\s,;%\"'<\u2022-])*){{2,4}}",
    re.IGNORECASE,
)
_RANGE = rf"(?: ?[=:]| from)? ?({NUMBER}) ?(?:to|\u2013|-) ?(?:[xy] ?= ?)?({NUMBER})"
_RANGES = re.compile(rf"\bx{_RANGE}(?:[\s,;]|and|from)+y{_RANGE}", re.IGNORECASE)
_CORNER_NAMES = (
    ("x0", "y0", "x1", "y1"),
    ("x1", "y1", "x2", "y2"),
    ("xmin", "ymin", "xmax", "ymax"),
    ("left", "top", "right", "bottom"),
)
_SIZE_NAMES = (
    ("x", "y", "width", "height"),
    ("x", "y", "w", "h"),
    ("left", "top", "width", "height"),
)

# The rest match the end of the words before a place, in lower case, unless they say otherwise.
_REACH = 80
_ACT = r"(?:click|tap|press|touch)"
_NOUN = r"(?:box|point|coordinate|position|location)"
_CORNER = r"(?: corner| point)?(?: coordinates?)?(?: ?\(x\w*, ?y\w*\))?(?: is| at)*\W*\Z"
_TOP_LEFT = re.compile(rf"(?:(?:top|upper)[-_ ]?left|左上角?){_CORNER}")
_BOTTOM_RIGHT = re.compile(rf"(?:(?:bottom|lower)[-_ ]?right|右下角?){_CORNER}")
_FROM = re.compile(r"\b(?:span|extend|stretch|cover|rang|bound|box|rectangle)[^.]*\bfrom\W*\Z")
_TWO_POINTS = re.compile(r"(?:points|drag\w*|swipe|path)(?: from| are)?\W*\Z")
_DENIED = re.compile(
    rf"(?:\bnot|n't|\bnever|\bavoid|\binstead of|\brather than)(?: to| be)?(?: {_ACT}\w*| located)?"
    rf"(?: at| on)?(?: the)?(?: {_NOUN}s?)?[ (\[]*\Z|\bthere(?: is|'s) no(?:thing)?\b[\w ]* at\W*\Z"
)
_EARLIER = re.compile(
    rf"\b(?:last|previous|earlier|prior|failed)[ _](?:{_ACT}|attempt|action|try|{_NOUN})s?"
    r"(?: was| at| on)*\W*\Z"
)
_ASIDE = re.compile(
    r"(?:\b(?:clicked|tapped|tried|origin|e\.g|for example|such as)|size|resolution|dimensions"
    rf"|\b(?:could|might|if i|if you|was|considered|thought of)(?: also)? {_ACT}\w*"
    r"|(?:cursor|mouse)(?: is)? (?:currently|now))(?: was| is| are| of| at| on)*\W*\Z"
    r"|(?:\A|\n) *# [^\n]*\Z"
)
# These three match the start of the words after a place.
_FAILED = re.compile(
    r"[)\], ]{0,4}(?:(?:which|but it|but that) )?"
    r"(?:missed|failed|did not|didn't|did nothing|before and|(?:was|is) (?:wrong|incorrect))"
)
_TARGET = r"\b(?:button|target|element|icon|link|field|one|answer)\b"
_IS_ANOTHER_THING = re.compile(
    rf"[)\] ]{{0,4}}(?:is(?: not|n't)|is (?![^.,;]*{_TARGET})[^.,;\d]+(?:,|,? and|,? but) not)"
    rf" (?:on )?the (?:\w+ ){{0,2}}{_TARGET}"
)
_SUPPOSED = re.compile(r"[)\] ]{0,4}would\b")
_CORRECTION = re.compile(
    r"\b(?:actually|wait|correction|on second thought|i mean|no)[,:]"
    r"|\bbut actually\b|\binstead(?! of)"
)


class _Role(IntEnum):
    """Of several places, one with the highest role is the answer."""

    ASIDE = 0
    MENTIONED = 1
    STATED = 2
    FIELD = 3
    ACTED_ON = 4
    CONCLUDED = 5
    CALLED = 6


_SIGNS_OF_ROLES = {
    _Role.CALLED: re.compile(rf"{_ACT}\w*\((?:\w+ ?=)?\W*(?:<[\w|]+>\W*)?\Z|boxed\W*\Z"),
    _Role.ACTED_ON: re.compile(
        rf"(?:{_ACT}|点击)\w*(?:[^.;\n\d]{{0,50}}\b(?:at|on|{_NOUN}s?|is))?\W*\Z"
        r"|(?:drag|swipe)[^.;\n\d]{0,50}\W*\Z"
    ),
    _Role.FIELD: re.compile(
        rf"""(?:{_NOUN}|坐标)\w*["']? ?[:=]\W*\Z|<\|?\w*{_NOUN}[\w|]*\W*\Z|\w\(\W*\Z|\{{\W*\Z"""
        r"|\b(?:cent(?:er|re)|middle|midpoint)(?: point)?"
        r"(?: is| would be| at| about| approximately)*\W*\Z"
    ),
    _Role.STATED: re.compile(
        rf"(?:{_NOUN}s?(?: is| are)?|\b(?:is|located|found) at"
        r"|(?:cent(?:er|re)|middle) of [\w ]{1,40} is)(?: about| approximately)?\W*\Z"
    ),
}


class _Written(NamedTuple):
    start: int
    end: int
    place: Place
    is_named: bool = False


def written_place(text: str, *, box: bool = False, y_first: bool = False) -> Place | None:
    """The place that a text gives as its answer, with x first. With `box`, never a point."""
    text = _MARKUP.sub("", text.translate(_SIGNS)).strip().lower()
    found = sorted(_all_in(text, box, y_first))
    del found[_MOST_AT_EACH_END:-_MOST_AT_EACH_END]  # A model in a loop writes thousands.
    found = _with_corners_joined(text, [_as_meant(text, each) for each in found], box)
    found = [each for each in _not_ruled_out(text, found) if len(each.place) == 4 or not box]
    if not found:
        return None
    corrections = [each.end() for each in _CORRECTION.finditer(text, 0, found[-1].start)]
    found = [each for each in found if each.start >= max(corrections[-1:], default=0)]
    roles = [_role(text, each) for each in found]
    highest = max(roles)
    best = [each for each, role in zip(found, roles, strict=True) if role == highest]
    # Prose leads up to its answer, whereas of several steps or entries the first counts.
    return best[-1 if highest <= _Role.STATED else 0].place


def in_order(values: Place, *, y_first: bool) -> Place:
    """Numbers without names, with each x before its y."""
    return tuple(values[i ^ y_first] for i in range(len(values)))


def corners_by_name(values: Mapping[str, float]) -> Place | None:
    """The box in values with names such as xmin, x1 or left, or with a width and a height."""
    named = {name.replace("_", ""): value for name, value in values.items()}
    for names in _CORNER_NAMES:
        if named.keys() >= set(names):
            return tuple(named[name] for name in names)
    for names in _SIZE_NAMES:
        if named.keys() >= set(names):
            x, y, width, height = (named[name] for name in names)
            return x, y, x + width, y + height
    return None


def _all_in(text: str, box: bool, y_first: bool) -> Iterator[_Written]:
    for match in _RANGES.finditer(text):
        left, right, top, bottom = map(float, match.groups())
        yield _Written(*match.span(), (left, top, right, bottom))
    # "x=4 to x=5, y=1 to y=2" does not name the point (5, 1).
    for match in _NAMED.finditer(_RANGES.sub(lambda found: "." * len(found[0]), text)):
        values = {
            name.replace("_", ""): float(n) for name, n in _NAMED_VALUE.findall(match[0])[::-1]
        }
        pairs = ((f"x{corner}", f"y{corner}") for corner in ("", "0", "1", "min", "2", "max"))
        point = next(
            ((values[x], values[y]) for x, y in pairs if x in values and y in values), None
        )
        # An x and a y are the point, whatever size is given beside them.
        place = point if "x" in values and not box else corners_by_name(values) or point
        if place:
            yield _Written(*match.span(), place, is_named=True)
    for match in _LISTED.finditer(text):
        group = match.lastindex or 1
        numbers = tuple(map(float, re.findall(NUMBER, match[group])))
        yield _Written(*match.span(group), in_order(numbers, y_first=y_first))


def _as_meant(text: str, written: _Written) -> _Written:
    """Two points are no box, and the place between them is neither."""
    before = _before(text, written)
    if _TWO_POINTS.search(before) or re.search(r"<points\b[^<>]*\Z", before):
        return written._replace(place=written.place[:2])
    return written


def _with_corners_joined(text: str, found: list[_Written], box: bool) -> list[_Written]:
    """Points that are called the corners of a box become that box."""
    joined: list[_Written] = []
    top_left = None
    for each in found:
        before = _before(text, each)
        if len(each.place) == 2 and joined:
            last = joined[-1]
            runs_to = len(last.place) == 2 and text[last.end : each.start].strip("()[] ") == "to"
            if runs_to and (box or _FROM.search(_before(text, last))):
                top_left = len(joined) - 1
            if top_left is not None and (runs_to or _BOTTOM_RIGHT.search(before)):
                first = joined[top_left]
                joined[top_left:] = [
                    _Written(first.start, each.end, first.place + each.place, True)
                ]
                top_left = None
                continue
        if len(each.place) == 2 and _TOP_LEFT.search(before):
            top_left = len(joined)
        joined.append(each)
    return joined


def _not_ruled_out(text: str, found: list[_Written]) -> Iterator[_Written]:
    """Without those that are denied, that failed, or that are one of several guesses."""
    guesses = {
        each
        for first, second in pairwise(found)
        if text[first.end : second.start].strip("()[], ") == "or"
        for each in (first, second)
    }
    for each in found:
        before, after = _before(text, each), text[each.end : each.end + _REACH]
        is_condition = each.place[0] == -1 and re.match(r"\W*if\b", after)
        is_past = _EARLIER.search(before) or _FAILED.match(after)
        is_denied = _DENIED.search(before) or _IS_ANOTHER_THING.match(after)
        if not (each in guesses or is_condition or is_past or is_denied):
            yield each


def _role(text: str, written: _Written) -> _Role:
    before = _before(text, written)
    if written.place == (0, 0) and not _SIGNS_OF_ROLES[_Role.CALLED].search(before):
        return _Role.ASIDE  # The origin.
    if _ASIDE.search(before) or _SUPPOSED.match(text, written.end):
        return _Role.ASIDE
    ends_the_text = len(text) - written.end < 6 and not text[written.end :].strip(")]. ")
    if ends_the_text and re.search(r"[\w.:)]\s*\n[ (\[]*\Z", before):
        return _Role.CONCLUDED
    roles = (role for role, sign in _SIGNS_OF_ROLES.items() if sign.search(before))
    return next(roles, _Role.STATED if written.is_named else _Role.MENTIONED)


def _before(text: str, written: _Written) -> str:
    return text[max(0, written.start - _REACH) : written.start]
