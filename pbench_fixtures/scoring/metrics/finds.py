"""The objects that a reply lists, each with its label and its box in pixels of the image."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice, zip_longest
from typing import Any, NamedTuple

from pbench_fixtures.core.requests import Coordinates
from pbench_fixtures.core.tool_calls import calls_of
from pbench_fixtures.scoring.metrics.absence import could_not_look, is_unfinished, says_absent
from pbench_fixtures.scoring.metrics.coordinates import (
    find_place,
    in_image,
    is_nowhere,
    listed_box,
)
from pbench_fixtures.scoring.metrics.places import NUMBER, Place, corners_by_name
from pbench_fixtures.tables.values import parse_yaml, to_python

MOST_BOXES = 2000
MOST_CHARACTERS = 400_000

_BROKEN = "its list of objects is broken or cut off"
_DEEPEST = 12
_OPENING = re.compile(r"""(?:\[\s*)?\{\s*(?:["']|\w+\s*:)""")
_EMPTY_LIST = re.compile(
    r"(?:^|:|```(?:json)?|<answer>)[ \t]*\[\s*\][ .]*(?:$|```|</)", re.MULTILINE
)
_LABEL_KEYS = (
    *("label", "class_name", "category_name", "class", "category", "name", "object"),
    *("object_name", "type", "description"),
)
_BOX_KEY = re.compile(r"(?:b|bounding_?)?box(?:es)?(?:_?2d)?|coordinates|coords|rect|location")
_LIST_KEY = re.compile(r"object|detect|result|instance|item|predict|annotation|find|match|box")
_ASIDE_KEY = re.compile(r"error|warning|thought|reason|mask|segment|size|shape|colou?r")
_NO_COUNT_KEY = re.compile(
    r"width|height|time|_ms|conf|score|thresh|version|status|code|page|frame|index|id\Z|\A[wh]\Z"
)
_FINAL_ANSWER = re.compile(r"^[ #*]*final answer\**:", re.IGNORECASE | re.MULTILINE)
_STRING_OR_COMMENT = re.compile(r"""("(?:[^"\\\n]|\\.)*+"?)|(?<=[\s,\[\]{}])//[^\n]*""")
_TEMPLATE_ENTRY = r"\{[^{}\[\]\d]*\[\s*(?:[xy]_?(?:[012]|min|max)[,\s]*){4}\][^{}\[\]\d]*\}"
_TEMPLATE = re.compile(rf"\[\s*{_TEMPLATE_ENTRY}[,.\s]*\]|{_TEMPLATE_ENTRY}")
_TABLE = re.compile(r"(?:^ *\|.*\n?){3,}", re.MULTILINE)

_LOC_RUN = re.compile(r"(?:<loc_?\d{1,4}> ?)+")
_LOC_BOX = re.compile(r"(?:<loc_?\d{1,4}> ?){4}")
_PAIR = rf"{NUMBER}\s*,\s*{NUMBER}"
_TEXT_BOX = re.compile(
    rf"[(\[]\s*{_PAIR}\s*(?:,|[)\]]\s*,?\s*[(\[])\s*{_PAIR}\s*[)\]]"
    rf"|(?:^|(?<=[:>]))[ ]?{NUMBER}(?:(?:, ?| ){NUMBER}){{3}}(?![\d.]|,? ?\d)"
)
_MARKUP = re.compile(r"<[^<>]{0,40}>|```\w*|[*`\"(){}\[\]:;,=|]")
_CONFIDENCE = re.compile(r"\((?:conf\w*|score)?[:= ]*(?:[01]?\.\d+|[\d.]+%)\)", re.IGNORECASE)
_ENTRY_HEADING = re.compile(
    r"[-* ]*(?:\d+\. )?\**(?:label|class|name|object)\**:(.+)"
    r"|(?:\d+\.|[-*]|#+) ([^:]{1,80})[:* ]*|\*\*([^:]+)\*\* *",
    re.IGNORECASE,
)
_BEFORE_A_LABEL = re.compile(
    r"\A(?:.*\b(?:an?|the|another|and) |[-\u2022 ]+|\d+\.? )", re.IGNORECASE
)
_AFTER_A_LABEL = re.compile(
    r"(?:(?:\A| )(?:is|are|at|and|located|with|bbox|#?\d+|[-.\u2013]))+\Z",
    re.IGNORECASE,
)


class Find(NamedTuple):
    label: str
    box: Place | None
    """None where an entry has no well-formed box."""


class UnreadableError(ValueError):
    """The reply neither lists objects nor says that there are none."""


def finds_in(reply: str, coordinates: Coordinates | None) -> list[Find]:
    """In the reply's order. If it makes a call, its prose does not count."""
    calls = calls_of(reply)
    if sum(map(len, [call.arguments_text for call in calls] or [reply])) > MOST_CHARACTERS:
        raise UnreadableError(f"the reply has more than {MOST_CHARACTERS:,} characters")
    if any(isinstance(call.arguments, str) for call in calls):
        raise UnreadableError(_BROKEN)
    if calls:
        listed = _limited(_in_data([call.arguments for call in calls], "", coordinates))
    elif _LOC_RUN.search(reply):
        listed = _limited(_in_tokens(reply, coordinates))
    else:
        listed = _in_final_answer(reply, coordinates)
    if not listed:
        raise UnreadableError("the reply lists no boxes, and does not say that there are none")
    return [each for each in listed if each and not (each.box and is_nowhere(each.box))]


def _limited(finds: Iterable[Find | None]) -> list[Find | None]:
    """None stands for a statement that there is nothing, such as an empty list."""
    listed = list(islice(finds, MOST_BOXES + 1))
    if len(listed) > MOST_BOXES:
        raise UnreadableError(f"the reply has more than {MOST_BOXES:,} boxes")
    return listed


def _in_final_answer(reply: str, coordinates: Coordinates | None) -> list[Find | None]:
    """What follows "Final answer:". If that is only words, such as "Two cats", the boxes before."""
    *drafts, final = _FINAL_ANSWER.split(reply)
    listed = _in_text(final, coordinates)
    if not drafts or any(listed) or (listed and not could_not_look(reply)):
        return listed
    return [each for each in _in_text(reply, coordinates) if each]


def _in_text(reply: str, coordinates: Coordinates | None) -> list[Find | None]:
    values, prose = _split(reply)
    listed = _limited(_in_data(values, "", coordinates)) if values else []
    if any(listed):
        # Prose may repeat a box of the list, but any other box in it is one more find.
        boxes = {each.box for each in listed if each}
        more = (each for each in _in_lines(prose, coordinates) if each.box not in boxes)
        return _limited([*listed, *_limited(more)])
    if is_unfinished(prose):
        raise UnreadableError(_BROKEN)
    if written := _limited(_in_lines(prose, coordinates)):
        return written
    if listed or _EMPTY_LIST.search(prose):
        is_nothing = not could_not_look(prose)
    else:
        is_nothing = not values and says_absent(prose, of_anything=True)
    return [None] if is_nothing and not find_place(prose, coordinates) else []


def _split(reply: str) -> tuple[list[Any], str]:
    """The objects and lists of objects in a reply, and the text around them."""
    values: list[Any] = []
    prose, end = [], 0
    if _OPENING.search(reply):
        reply = _STRING_OR_COMMENT.sub(r"\1", reply)
    for table in _TABLE.findall(reply):
        if rows := _rows_with_corners(table):
            values.append(rows)
            reply = reply.replace(table, "", 1)
    while opening := _OPENING.search(reply, end):
        prose.append(reply[end : opening.start()])
        if not values and (template := _TEMPLATE.match(reply, opening.start())):
            end = template.end()
            continue
        value, end = _decoded(reply, opening.start())
        values.append(value)
    return values, "\n".join([*prose, reply[end:]])


def _rows_with_corners(table: str) -> list[dict[str, str]]:
    """The rows of a pipe table, if it has a column for each of a box's four numbers."""
    header, rule, *rows = (
        [cell.strip(" *`") for cell in line.strip().strip("|").split("|")]
        for line in table.lower().splitlines()
    )
    if "".join(rule).strip("-:") or not corners_by_name(dict.fromkeys(header, 0)):
        return []
    return [dict(zip(header, row, strict=False)) for row in rows]


def _decoded(reply: str, start: int) -> tuple[Any, int]:
    """The value that starts there, and its end."""
    with suppress(json.JSONDecodeError, RecursionError):
        return _DECODER.raw_decode(reply, start)
    # YAML also reads single quotes, bare keys and a comma after the last entry.
    end = reply.rfind("]" if reply[start] == "[" else "}") + 1
    if reply.count("{", start, end) <= 2 * MOST_BOXES:
        with suppress(ValueError):
            (value,) = parse_yaml(reply[start:end])
            return to_python(value), end
    raise UnreadableError(_BROKEN)


def _without_lost_boxes(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """A key that is given twice keeps only its last value, which could hide a false find."""
    fields = dict(pairs)
    if any(isinstance(value, list) and fields[key] != value for key, value in pairs):
        raise UnreadableError(_BROKEN)
    return fields


_DECODER = json.JSONDecoder(object_pairs_hook=_without_lost_boxes, parse_int=float, strict=False)


def _in_data(
    value: Any, label: str, coordinates: Coordinates | None, depth: int = 0
) -> Iterator[Find | None]:
    if depth > _DEEPEST:
        raise UnreadableError(_BROKEN)
    if isinstance(value, str) and value.startswith(("[", "{")):
        value = _decoded(value, 0)[0]
    if isinstance(value, dict):
        inside = _in_object(value, label, coordinates, depth + 1)
        yield from filter(None, inside) if _counts_something(value) else inside
    elif numbers := _numbers(value):
        box = listed_box(numbers, coordinates) if len(numbers) == 4 else None
        yield Find(label, box)
    elif value == []:
        yield None
    elif isinstance(value, list):
        for each in value:
            yield from _limited(_in_data(each, label, coordinates, depth + 1)) or [
                Find(label, None)
            ]


def _in_object(
    written: dict[str, Any], label: str, coordinates: Coordinates | None, depth: int
) -> Iterator[Find | None]:
    fields = {key.lower(): value for key, value in written.items()}
    if isinstance(fields.get("name"), str) and isinstance(fields.get("class"), int | float):
        del fields["class"]  # Ultralytics gives a class's number beside its name.
    names = (fields.get(key) for key in _LABEL_KEYS)
    own = next((_label(name) for name in names if isinstance(name, str | int | float)), "")
    label = own or label
    scalars = {key: found[0] for key, value in fields.items() if (found := _numbers([value]))}
    if corners := corners_by_name(scalars):
        yield Find(label, in_image(corners, coordinates))
    elif key := next(filter(_BOX_KEY.fullmatch, fields), None):
        boxes, labels = fields[key], fields.get("labels") or fields.get(f"{key}_labels")
        if isinstance(boxes, list) and isinstance(
            labels, list
        ):  # As Florence-2's processor has it.
            for each, name in zip_longest(boxes, labels, fillvalue=""):
                yield from _in_data([each], _label(name), coordinates, depth)
        else:
            yield from _in_data([] if boxes is None else [boxes], label, coordinates, depth)
    elif not fields.get("error"):
        only_lists = all(isinstance(value, list) for value in fields.values())
        for key, value in fields.items():
            if not _ASIDE_KEY.search(key):
                # The key may be the label, as in {"cat": [[1, 2, 3, 4]]}.
                inside = _in_data(value, own or key, coordinates, depth)
                yield from (
                    inside if only_lists or _is_list_key(key, value) else filter(None, inside)
                )


def _counts_something(fields: dict[str, Any]) -> bool:
    """Whether a field such as "cats": 2 contradicts an empty list beside it."""
    keys = (key.lower() for key, value in fields.items() if type(value) in (int, float) and value)
    return any(
        not (key in _LABEL_KEYS or _NO_COUNT_KEY.search(key) or _ASIDE_KEY.search(key))
        for key in keys
    )


def _is_list_key(key: str, value: object) -> bool:
    """Whether an empty list under it says that nothing was found."""
    return not isinstance(value, list) or bool(_LIST_KEY.search(key))


def _label(value: object) -> str:
    return f"{value:g}" if isinstance(value, float) else str(value)


def _numbers(value: object) -> Place:
    """Those of a list of numbers, of two pairs, or of a text such as "1, 2, 3, 4"."""
    if isinstance(value, str) and _TEXT_BOX.fullmatch(value):
        return tuple(map(float, re.findall(NUMBER, value)))
    if not isinstance(value, list):
        return ()
    if len(value) == 2 and all(isinstance(each, list) and len(each) == 2 for each in value):
        value = [*value[0], *value[1]]
    if all(
        isinstance(each, int | float | str) and re.fullmatch(NUMBER, str(each)) for each in value
    ):
        return tuple(map(float, value))
    return ()


def _in_tokens(reply: str, coordinates: Coordinates | None) -> Iterator[Find]:
    """PaliGemma writes a label after its box, and Florence-2 before all of its boxes."""
    texts = _LOC_RUN.split(reply)
    label_follows = "<loc_" not in reply
    if re.search(r"<[^>]*\Z", texts[-1]):
        raise UnreadableError(_BROKEN)
    for number, run in enumerate(_LOC_RUN.findall(reply)):
        if run.count("<") % 4:
            raise UnreadableError(_BROKEN)
        text = texts[number + 1].partition(";")[0] if label_follows else texts[number]
        label = re.sub(r"<[^<>]*>", "", text).strip(" \n.,;")
        for box in _LOC_BOX.findall(run):
            yield Find(label, find_place(box, coordinates))


def _in_lines(prose: str, coordinates: Coordinates | None) -> Iterator[Find]:
    """A box's label is before it, or else after it on its line, or else that of the box before."""
    label, heading, heading_indent = "", "", 0
    for line in prose.splitlines():
        texts = _TEXT_BOX.split(line)
        indent = len(line) - len(line.lstrip())
        if len(texts) == 1:
            if entry := _ENTRY_HEADING.fullmatch(line.strip()[:200]):
                heading, heading_indent = _label_in(entry[entry.lastindex or 1]), indent
            label = _label_in(line) if line.rstrip("* ").endswith(":") else label
            continue
        before = _label_in(texts[0])
        # Under an entry's heading "Box:" names a field. Elsewhere it is a label.
        if heading and indent >= heading_indent and _BOX_KEY.fullmatch(before.lower() or "box"):
            label, texts[0] = heading, heading if before else ""
        heading = ""
        labels_follow = not _label_in(texts[0])
        for number, box in enumerate(_TEXT_BOX.finditer(line)):
            label = _label_in(texts[number + labels_follow]) or label
            numbers = tuple(map(float, re.findall(NUMBER, box[0])))
            yield Find(label, listed_box(numbers, coordinates))


def _label_in(text: str) -> str:
    words = " ".join(_MARKUP.sub(" ", _CONFIDENCE.sub("", text[-200:])).split())
    words = re.sub(r"(?i)\bbounding box(?:es)?\b", "", words).strip()
    return _AFTER_A_LABEL.sub("", _BEFORE_A_LABEL.sub("", words)).strip(" .'")
