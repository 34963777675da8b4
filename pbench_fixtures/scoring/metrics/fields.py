"""The `json` metric: an object in a reply, compared with the reference field by field.

A field is named by its keys, joined by dots. The entries of a list share their fields, so the
prices of all line items are the one field `items.price`.
"""

from __future__ import annotations

import functools
import re
import unicodedata
from collections.abc import Iterator, Sequence
from decimal import Decimal
from typing import NamedTuple

from pbench_fixtures.core.text import one_line
from pbench_fixtures.scoring.metrics.calls import ANY_CALL
from pbench_fixtures.tables.cells import as_text
from pbench_fixtures.tables.values import Bare, Malformed, Value, parse_json, to_json

_FENCED = re.compile(r"^[ \t]*```.*\n((?s:.*?))```", re.MULTILINE)
_OPENING = re.compile(r"""\{\s*(?:["'}]|\w+\s*:)""")
_STRING_OR_BRACE = re.compile(r'"(?:[^"\\]|\\.)*+"?|[{}]', re.DOTALL)
# With a leading zero, as in "007", digits are a code.
_DECIMAL = re.compile(r"-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?")
_PLACE = re.compile(
    r"box|point|coord|position|location|polygon|rect|cent(?:er|re)|xy", re.IGNORECASE
)
_STEPS = re.compile(r"path|keys|hotkey|steps|actions|command|cmd|arg[sv]|sequence", re.IGNORECASE)
_EXPONENT = re.compile(_DECIMAL.pattern + r"[eE][-+]?[0-9]{1,3}")


class _Sequence(list[Value]):
    """A list whose entries are compared place by place."""


class _Compared(NamedTuple):
    field: str
    fault: str
    """Empty where the value is right."""


def is_object(reply: str) -> tuple[bool, str]:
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
    for texts in (_FENCED.findall(reply), [reply]):
        outlines = [outline for text in texts for outline in _outlines(text)]
        for outline in sorted(outlines, key=len)[::-1]:  # Of equals, the last.
            try:
                return parse_json(outline)[0]
            except Malformed:
                continue
    return None


def _outlines(text: str) -> Iterator[str]:
    """Only the outermost braces, so that part of a broken object is not taken for the answer."""
    end = 0
    while opening := _OPENING.search(text, end):
        depth = 0
        for token in _STRING_OR_BRACE.finditer(text, opening.start()):
            depth += {"{": 1, "}": -1}.get(token[0], 0)
            if depth == 0:
                end = token.end()
                yield text[opening.start() : end]
                break
        else:
            return


def _names(value: Value, field: str) -> Iterator[str]:
    """The field of each value inside `value`."""
    if isinstance(value, dict) and value:
        for key, member in value.items():
            yield from _names(member, _inside(field, key))
    elif isinstance(value, list) and value:
        for entry in value:
            yield from _names(entry, field)
    else:
        yield field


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
    partners: dict[int, int] = {}
    unpaired = set(range(len(found)))
    pairs = sorted(
        (0 if isinstance(expected, _Sequence) else -_likeness(one, other), abs(i - j), i, j)
        for i, one in enumerate(expected)
        for j, other in enumerate(found)
    )
    for *_, i, j in pairs:
        if i not in partners and j in unpaired:
            partners[i] = j
            unpaired.remove(j)
    for i, entry in enumerate(expected):
        if i in partners:
            yield from _compare(entry, found[partners[i]], field)
        else:
            fault = f"missing entry {_shown(entry)}"
            yield from (_Compared(name, fault) for name in _names(entry, field))
    names = dict.fromkeys(name for entry in expected for name in _names(entry, field))
    for j in sorted(unpaired):
        yield from (_Compared(name, f"extra entry {_shown(found[j])}") for name in names)


def _likeness(expected: Value, found: Value) -> float:
    right = [not each.fault for each in _compare(expected, found, "")]
    return sum(right) / len(right)


def _plain(value: Value) -> object:
    """Without what does not matter: case, spacing, quotes on a number, the kind of empty."""
    if not isinstance(value, str):
        return value or None
    text = " ".join(unicodedata.normalize("NFKC", as_text(value, "a value")).casefold().split())
    if _DECIMAL.fullmatch(text) or (isinstance(value, Bare) and _EXPONENT.fullmatch(text)):
        return Decimal(text)
    return text or None


def _shown(value: Value) -> str:
    return "nothing" if value is None else one_line(to_json(value), 60)
