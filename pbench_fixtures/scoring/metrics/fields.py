"""The `json` metric: an object in a reply, compared with the reference field by field.

A field is named by its keys, joined by dots. The entries of a list share their fields, so the
prices of all line items are the one field `items.price`.
"""

from __future__ import annotations

import functools
import json
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from decimal import Decimal
from typing import NamedTuple

from pbench_fixtures.core.text import one_line
from pbench_fixtures.scoring.metrics import pairing
from pbench_fixtures.scoring.metrics.calls import ANY_CALL
from pbench_fixtures.tables.cells import as_text
from pbench_fixtures.tables.values import Bare, Value, from_python, parse_json, to_json

MOST_CHARACTERS = 1_000_000
_MOST_PAIRED = 2000
"""Later entries of a list that is longer than the reference's are extra, whatever they hold."""

_FENCED = re.compile(r"^[ \t]*```.*\n((?s:.*?))```", re.MULTILINE)
_OPENING = re.compile(r"""\{\s*(?:["'}]|\w+\s*:)""")
_END_OF_LIST = re.compile(r"\s*\]")
_STRING_OR_BRACE = re.compile(r'"(?:[^"\\]|\\.)*+"?|[{}]', re.DOTALL)
# With a leading zero, as in "007", digits are a code.
_DECIMAL = re.compile(r"-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?")
_PLACE = re.compile(
    r"box|point|coord|position|location|polygon|rect|cent(?:er|re)|xy", re.IGNORECASE
)
_STEPS = re.compile(r"path|keys|hotkey|steps|actions|command|cmd|arg[sv]|sequence", re.IGNORECASE)
_AFTER_A_DIGIT = {
    "^": re.compile("(?<=[0-9])(?=[\u00b2\u00b3\u00b9\u2070\u2074-\u207b])"),
    "_": re.compile("(?<=[0-9])(?=[\u2080-\u208b])"),
    " ": re.compile("(?<=[0-9])(?=[\u00bc-\u00be\u2150-\u215e\u2460-\u2473])"),
}
"""Normalising turns these characters into digits, which would join the number before them."""
_EXPONENT = re.compile(_DECIMAL.pattern + r"[eE][-+]?[0-9]{1,3}")


class _Sequence(list[Value]):
    """A list whose entries are compared place by place."""


class _Compared(NamedTuple):
    field: str
    fault: str
    """Empty where the value is right."""


def is_object(reply: str) -> tuple[bool, str]:
    if len(reply) > MOST_CHARACTERS:
        return False, f"the reply has over {MOST_CHARACTERS:,} characters"
    found = _find_object(reply) is not None
    return found, "" if found else "the reply holds no well-formed JSON object"


def field_share(
    reply: str, answer: str, field: str, *, in_call: bool = False
) -> tuple[bool | float, str]:
    """Whether the field is right or, in a list, the share of its entries in which it is."""
    if _find_object(reply) is None:
        return False, "no JSON object"
    faults = [each.fault for each in _compare_texts(reply, answer, in_call) if each.field == field]
    wrong = list(filter(None, faults))
    if len(faults) == 1 or not wrong:
        return not wrong, "".join(wrong)
    return 1 - len(wrong) / len(faults), f"{len(wrong)} of {len(faults)} wrong: {'; '.join(wrong)}"


def fields_of(reference: dict[str, Value]) -> dict[str, Value]:
    """Each field's name, with the part of the reference that it is in."""
    found: dict[str, dict[str, Value]] = {}
    for key, value in reference.items():
        for name in _names(value, key):
            found.setdefault(name, {})[key] = value
    return dict(found)


def selected(paths: Sequence[str], reference: dict[str, Value]) -> set[str]:
    """The fields that `paths` name. A path to an object or a list names all that is in it."""
    fields = set(_names(reference, ""))
    empty = {each.field for each in _compare(reference, None, "") if not each.fault}
    chosen = set()
    for written in paths:
        path = written if written in fields else re.sub(r"\[\*?\]|\.\*", "", written)
        named = {name for name in fields if f"{name}.".startswith(f"{path}.")}
        # A receipt without line items has no `items.price`, and must then have no items.
        named = named or {name for name in empty if path.startswith(f"{name}.")}
        if not named:
            raise ValueError(
                f'must_right names "{one_line(written)}", which the answer does not have. Its '
                f"fields are {one_line(', '.join(sorted(fields)), 300)}. Correct the path, or "
                "give the field the value null where the picture lacks it"
            )
        chosen |= named
    return chosen


@functools.lru_cache(maxsize=4)  # The fields of a list share one pairing of its entries.
def _compare_texts(reply: str, answer: str, in_call: bool) -> list[_Compared]:
    return list(_compare(_marked(parse_json(answer)[0], "", in_call), _find_object(reply), ""))


def _marked(value: Value, key: str, in_call: bool) -> Value:
    """A reference in which each list whose order has a meaning is a `_Sequence`."""
    if isinstance(value, dict):
        return {name: _marked(each, name, in_call) for name, each in value.items()}
    if not isinstance(value, list):
        return value
    entries = [_marked(each, key, in_call) for each in value]
    return _Sequence(entries) if _keeps_order(value, key, in_call) else entries


def _keeps_order(entries: list[Value], key: str, in_call: bool) -> bool:
    is_numbers = all(isinstance(each, Bare) for each in entries)
    if not in_call:
        return is_numbers and bool(_PLACE.search(key))
    if any(isinstance(each, dict) and ANY_CALL in each for each in entries):
        return False  # These are the calls to one tool, and `key` is its name.
    return is_numbers or bool(_STEPS.search(key) or _PLACE.search(key))


@functools.lru_cache(maxsize=4)  # Each field is a check of its own on the same reply.
def _find_object(reply: str) -> Value:
    """The longest well-formed object, from a code fence if one holds any."""
    if len(reply) > MOST_CHARACTERS:
        return None
    for texts in (_FENCED.findall(reply), [reply]):
        outlines = [outline for text in texts for outline in _outlines(text)]
        for outline in sorted(outlines, key=len)[::-1]:  # Of equals, the last.
            try:
                return from_python(_DECODER.decode(outline))
            except (ValueError, RecursionError):
                continue
    return None


def _without_repeats(members: list[tuple[str, object]]) -> dict[str, object]:
    """A key may be repeated with its value. With another, the reply has not decided."""
    found = dict(members)
    if any(found[key] != value for key, value in members):
        raise ValueError("a key has two values")
    return found


_DECODER = json.JSONDecoder(
    object_pairs_hook=_without_repeats, parse_int=Bare, parse_float=Bare, strict=False
)


def _outlines(text: str) -> Iterator[str]:
    """Only the outermost braces, so that part of a broken object is not taken for the answer.

    Nor is one entry of a list, unless it is the only one.
    """
    end, is_listed = 0, False
    while opening := _OPENING.search(text, end):
        before = text[end : opening.start()].rstrip()
        is_first = before.endswith("[")
        is_listed = is_first or (is_listed and before.lstrip() == ",")
        depth = 0
        for token in _STRING_OR_BRACE.finditer(text, opening.start()):
            depth += {"{": 1, "}": -1}.get(token[0], 0)
            if depth == 0:
                end = token.end()
                if not is_listed or (is_first and _END_OF_LIST.match(text, end)):
                    yield text[opening.start() : end]
                break
        else:
            return


def _names(value: Value, field: str) -> Iterator[str]:
    """The field of each value inside `value`."""
    return (name for name, _ in _leaves(value, field))


def _inside(field: str, key: str) -> str:
    return f"{field}.{key}" if field else key


def _compare(expected: Value, found: Value, field: str) -> Iterator[_Compared]:
    if isinstance(expected, dict) and expected:
        members = found if isinstance(found, dict) else {}
        for key, value in expected.items():
            yield from _compare(value, members.get(key), _inside(field, key))
    elif isinstance(expected, list) and expected:
        yield from _compare_lists(expected, found if isinstance(found, list) else [], field)
    elif _plain(expected) == _plain(found):
        yield _Compared(field, "")
    else:
        yield _Compared(field, f"expected {_shown(expected)}, got {_shown(found)}")


def _compare_lists(expected: list[Value], found: list[Value], field: str) -> Iterator[_Compared]:
    """The most alike entries pair up first, so that one missing line does not shift the rest."""
    if isinstance(expected, _Sequence) or len(expected) == len(found) == 1 or not found:
        partners = {place: place for place in range(min(len(expected), len(found)))}
    else:
        first = found[: max(_MOST_PAIRED, len(expected))]
        partners = pairing.partners(list(map(_values, expected)), list(map(_values, first)))
    unpaired = set(range(len(found))) - set(partners.values())
    for i, entry in enumerate(expected):
        if i in partners:
            yield from _compare(entry, found[partners[i]], field)
        else:
            fault = f"missing entry {_shown(entry)}"
            yield from (_Compared(name, fault) for name in _names(entry, field))
    names = dict.fromkeys(name for entry in expected for name in _names(entry, field))
    for j in sorted(unpaired):
        yield from (_Compared(name, f"extra entry {_shown(found[j])}") for name in names)


def _leaves(value: Value, field: str) -> Iterator[tuple[str, Value]]:
    """Each single value inside `value`, with its field."""
    if isinstance(value, dict) and value:
        for key, member in value.items():
            yield from _leaves(member, _inside(field, key))
    elif isinstance(value, list) and value:
        for entry in value:
            yield from _leaves(entry, field)
    else:
        yield field, value


def _values(entry: Value) -> list[tuple[object, ...]]:
    """Each with its field, and once more with its place in that field, for lists with an order."""
    places: Counter[str] = Counter()
    values: list[tuple[object, ...]] = []
    for field, value in _leaves(entry, ""):
        places[field] += 1
        plain = _plain(value)
        values += [(field, plain), (field, places[field], plain)]
    return values


def _plain(value: Value) -> object:
    """Without what does not matter: case, spacing, quotes on a number, the kind of empty."""
    if not isinstance(value, str):
        return value or None
    text = as_text(value, "a value")
    for mark, place in () if text.isascii() else _AFTER_A_DIGIT.items():
        text = place.sub(mark, text)
    text = " ".join(unicodedata.normalize("NFKC", text).casefold().split())
    if _DECIMAL.fullmatch(text) or (isinstance(value, Bare) and _EXPONENT.fullmatch(text)):
        return Decimal(text)
    return text or None


def _shown(value: Value) -> str:
    return "nothing" if value is None else one_line(to_json(value), 60)
