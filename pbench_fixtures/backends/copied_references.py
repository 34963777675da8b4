"""Refuses a predictions file whose column of replies holds the suite's references."""

from __future__ import annotations

import json
import re
from collections.abc import Collection
from string import ascii_uppercase

from pbench_fixtures.backends.prediction_columns import FLAG
from pbench_fixtures.backends.predictions import Predictions
from pbench_fixtures.backends.server_errors import json_or_text
from pbench_fixtures.core.errors import UsageError
from pbench_fixtures.core.items import Item
from pbench_fixtures.core.text import count, one_line
from pbench_fixtures.tables.cells import quoted

_MANY = 50
_FENCED = re.compile(r"```[^\n`]*\n(.*)```", re.DOTALL)


def refuse_references(predictions: Predictions, items: Collection[Item]) -> None:
    """A column of references would give every model 100, and so pass every gate."""
    # No row can be compared with its item until the ids are certain.
    predictions.refuse_other_ids([item.key for item in items])
    columns = predictions.columns
    if not columns.doubtful:
        return
    copies = [
        _words(text) in references
        for item in items
        if (text := predictions.text(*item.key)) and (references := _references(item))
    ]
    # A model can be right on all of a small suite, and then no other column has its replies.
    if not (copies and all(copies) and (columns.others or len(copies) >= _MANY)):
        return
    others = f": {one_line(', '.join(columns.others), 300)}" if columns.others else ""
    if_right = (
        'rename the column to "prediction"'
        if columns.is_chosen
        else f"give reply={columns.doubtful}"
    )
    raise UsageError(
        f"{predictions.path}: {quoted(columns.doubtful)} has the suite's own reference for "
        f"{sum(copies):,} of {count(len(copies), 'item')}, so any model would pass. Name the "
        f"column with the model's replies, as {FLAG} reply=NAME{others}. If the model really "
        f"gave these, {if_right}."
    )


def _references(item: Item) -> set[tuple[str, ...]]:
    """The words of each way in which a file could write the item's reference."""
    options = dict(zip(ascii_uppercase, item.choices, strict=False))
    texts = [*item.answers, " ".join(item.answers)]
    texts += [options[letter] for letter in item.answers if letter in options]
    answers: list[object] = []
    whole: dict[str, object] = {}
    for rubric in item.rubrics:
        if rubric.field is not None:  # Each has only its own part of the object.
            whole |= json.loads(rubric.values[1])
        elif rubric.metric:
            answer = json_or_text(rubric.values[1])
            answers += [answer, *(answer if isinstance(answer, list) else ())]
    answers.append(whole)
    if len(whole) == 1:  # A reference that is a list is kept as an object's only field.
        answers += [each for each in whole.values() if isinstance(each, list)]
    texts += map(_written, answers)
    return set(filter(None, map(_words, texts)))


def _written(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _words(text: str) -> tuple[str, ...]:
    """Sorted, because the fields of an object may come in any order."""
    if fenced := _FENCED.fullmatch(text.strip()):
        text = fenced[1]
    if isinstance(parsed := json_or_text(text), dict | list):
        text = _written(parsed)  # JSON has several spellings of one letter or number.
    return tuple(sorted(re.findall(r"\w+", text.casefold())))
