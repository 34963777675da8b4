"""A row of a source as a row of a suite file. Each function raises ValueError."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import BinaryIO, cast

from pbench_fixtures.core.errors import ItemError
from pbench_fixtures.core.items import Media
from pbench_fixtures.scoring.metrics import BARE_LIST
from pbench_fixtures.scoring.rubrics import LETTERS, parse_choices
from pbench_fixtures.suites.described import answers
from pbench_fixtures.suites.described.description import SLICES, Column, Description
from pbench_fixtures.suites.described.layout import PLACEHOLDER, Layout, value_of
from pbench_fixtures.suites.user import columns, conversations
from pbench_fixtures.suites.user.media import Locate, values_of
from pbench_fixtures.suites.user.rows import is_blank
from pbench_fixtures.suites.user.targets import target_text
from pbench_fixtures.tables.cells import as_label, as_text, as_texts, listed, quoted
from pbench_fixtures.tables.records import field_name
from pbench_fixtures.tables.values import Cell, Value, parse_json

# The other metrics give partial credit, which only Easy-Wrong counts.
_PASS_OR_FAIL = ("relaxed", "contains", "point", "box")
_LETTER = re.compile(r"\(?([A-Za-z])\)?\.?")
_IMAGE_MARK = re.compile(r"<image (\d{1,3})>")
_QUOTED_LIST = re.compile(r"""\s*\[\s*["'].*["']\s*\]\s*""", re.DOTALL)


@dataclass(frozen=True)
class ImageOfRow:
    """VLMEvalKit stores an image once, and gives other rows the index of the row that has it."""

    index: str

    def open(self) -> BinaryIO:
        raise ItemError(f"its image is that of the row with the index {self.index}")


def is_template(prompt: str, present: Sequence[str] | Mapping[str, Value]) -> bool:
    """Whether the prompt wraps each question, as --pb-prompt does. Otherwise it builds them."""
    placed = set(map(field_name, PLACEHOLDER.findall(prompt)))
    return "{question}" in prompt and (placed - {"question"}).isdisjoint(present)


def suite_fields(
    row: Mapping[str, Value], layout: Layout, description: Description, locate: Locate
) -> dict[str, Value]:
    given = {name: [_value(column, row) for column in layout[name]] for name in layout}
    fields = {
        field_name(column.typed): value
        for column, value in zip(layout[SLICES], given.pop(SLICES), strict=True)
        if field_name(column.typed) not in columns.KNOWN
    }
    fields |= {name: _joined(name, values) for name, values in given.items() if values}
    if conversations.is_conversation(whole := {**row, **fields}):
        fields |= {name: whole[name] for name in conversations.FIELDS if name in whole}
        if description.metric and is_blank(fields.get("answer")):
            fields["answer"] = target_text(conversations.read_written(fields, from_arrow=True))
    elif description.prompt and not is_template(description.prompt, row):
        fields["question"] = _filled(description.prompt, fields.get("question"), row)
    if "image" in fields:
        _place_images(fields, given["image"], locate, by_index="index" in row)
    if file := _answer_file(fields, row, description, locate):
        metric = description.metric or answers.METRIC_OF_SUFFIX.get(file.suffix.lower(), "")
        description = replace(description, metric=metric)
        fields["answer"] = _of_file(answers.read_text(file), metric)
    elif _is_an_object(layout.get("answer", ()), given.get("answer", []), description.metric):
        fields["answer"] = answers.as_object(layout["answer"], given["answer"])
    # An empty list says that there is nothing to find.
    is_none = description.metric == "detections" and fields.get("answer") == []
    if is_none or not is_blank(fields.get("answer")):
        _read_answer(fields, row, description)
    return fields


def answer_cells(row: Mapping[str, Value], layout: Layout) -> dict[str, Value]:
    return {column.typed: _value(column, row) for column in layout.get("answer", ())}


def _answer_file(
    fields: Mapping[str, Value], row: Mapping[str, Value], description: Description, locate: Locate
) -> Path | None:
    if description.answer_file:
        return answers.file_by_pattern(description.answer_file, row, fields, locate)
    return answers.file_named_by(fields.get("answer"), description.metric, locate)


def _of_file(text: str, metric: str) -> Value:
    if metric == "json" and text.lstrip().startswith("["):
        return {BARE_LIST: parse_json(text)[0]}
    return text


def _is_an_object(chosen: Sequence[Column], values: Sequence[Value], metric: str) -> bool:
    return any(column.field for column in chosen) or (metric == "json" and len(values) > 1)


def _value(column: Column, row: Mapping[str, Value]) -> Value:
    with suppress(KeyError):
        value = value_of(column, row)
        if not (isinstance(value, dict) and value == {"bytes": None, "path": None}):
            return value
    return None


def _joined(name: str, values: list[Value]) -> Value:
    """One field's value from those of its columns."""
    filled = [value for value in values if not is_blank(value)]
    if name in ("id", "category", "group"):
        labels = (as_label(_first(_listed(value)), name) for value in filled)
        return "-".join(filter(None, labels))
    if name == "question":
        return "\n".join(dict.fromkeys(as_text(value, name) for value in filled))
    if len(values) == 1 or not filled:
        return values[0]
    if name == "choices":
        # An empty option before the last stays, and is refused: later letters would shift.
        return values[: max(n for n, value in enumerate(values, 1) if not is_blank(value))]
    return [each for value in filled for each in (value if isinstance(value, list) else [value])]


def _listed(value: Value) -> Value:
    """A list of texts that the source keeps as one text."""
    if isinstance(value, str) and (_QUOTED_LIST.fullmatch(value) or value == "[]"):
        with suppress(ValueError):
            return listed(value, "")
    return value


def _first(value: Value) -> Value:
    return next(iter(value), None) if isinstance(value, list) else value


def _filled(prompt: str, question: Value, row: Mapping[str, Value]) -> str:
    def fill(found: re.Match[str]) -> str:
        try:
            value = question if found[1] == "question" else value_of(Column(found[1]), row)
        except KeyError:
            return found[0]
        return ", ".join(as_texts(value, f"{found[0]} in the prompt"))

    return PLACEHOLDER.sub(fill, prompt)


def _place_images(
    fields: dict[str, Value], values: list[Value], locate: Locate, by_index: bool
) -> None:
    """Lists the images, and puts each where the text first says <image N>, as MMMU's does."""
    slots = [
        each
        for value in values
        for each in ([None] if is_blank(value) else values_of(value, "image", locate))
    ]
    filled = [n for n, each in enumerate(slots, 1) if not is_blank(each)]
    fields["image"] = [_or_reference(slots[n - 1]) if by_index else slots[n - 1] for n in filled]
    marks = {n: f"<|image_{position}|>" for position, n in enumerate(filled, 1)}

    def placed(text: Value) -> Value:
        if not isinstance(text, str) or "<image " not in text:
            return text
        return _IMAGE_MARK.sub(lambda mark: marks.pop(int(mark[1]), mark[0]), text)

    if "question" in fields:
        fields["question"] = placed(fields["question"])
    if isinstance(choices := fields.get("choices"), list):
        fields["choices"] = list(map(placed, choices))
    elif choices:
        fields["choices"] = placed(choices)


def _or_reference(image: Value) -> Value:
    if isinstance(image, str) and re.fullmatch(r"[\w-]{1,64}", index := image[:99].strip()):
        return cast("Value", Media("image", f"of index {index}", "", ImageOfRow(index)))
    return image


def _read_answer(
    fields: dict[str, Value], row: Mapping[str, Value], description: Description
) -> None:
    kind, metric, answer = description.answers_are, description.metric, fields["answer"]
    options = listed(fields.get("choices"), "choices", "\n|")
    choices = parse_choices(options) if options else ()
    if metric not in ("json", "markdown") and answer not in choices:
        answer = _listed(answer)
    if isinstance(answer, Cell) and (kind or metric):
        answer = str(answer)  # So that [3, 4] is one answer, as it is outside a table.
    if kind:
        answer = [
            option
            for each in as_texts(answer, "an answer")
            for option in (_options(each, choices, kind) if choices else [_alone(each, kind)])
        ]
    fields["answer"] = answer
    if metric:
        if choices:
            raise ValueError('has choices, which a metric does not score. Write "choices: null"')
        _as_metric(fields, row, description)


def _options(answer: str, choices: Sequence[str], kind: str) -> list[str]:
    """The options that are meant, each with both its letter and its text."""
    if kind == "text":
        meant = [n for n, text in enumerate(choices) if text == answer]
        meant = meant or [n for n, text in enumerate(choices) if text.lower() == answer.lower()]
    elif kind == "letters":
        meant = [LETTERS.index(found[1].upper()) for found in [_LETTER.fullmatch(answer)] if found]
    else:
        meant = [int(found[1]) for found in [re.fullmatch(r"(\d\d?)(\.0)?", answer)] if found]
    if not meant or meant[0] >= len(choices):
        raise ValueError(
            f"answer {quoted(answer)} is not among the {kind} of its {len(choices)} choices. "
            'Check "answers_are"'
        )
    return [f"{LETTERS[n]}. {choices[n]}" for n in meant]


def _alone(answer: str, kind: str) -> str:
    """The answer of an open question, or of one that lists its options in its own text."""
    letter = _LETTER.fullmatch(answer) if kind == "letters" else None
    return letter[1] if letter else answer


def _as_metric(
    fields: dict[str, Value], row: Mapping[str, Value], description: Description
) -> None:
    options = dict(description.metric_options)
    for where, changed in description.overrides:
        if all(as_text(_value(Column(name), row), name) == text for name, text in where.items()):
            options |= changed
    name = "must_right" if description.metric in _PASS_OR_FAIL else "easy_wrong"
    own = None if is_blank(fields.get(name)) else fields[name]
    others = listed(own, name) if isinstance(own, Cell) else own
    rubric: Value = {"metric": description.metric, "answer": fields.pop("answer"), **options}
    fields[name] = [rubric, *(others if isinstance(others, list) else [others] if others else [])]
