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

_NEARLY_ALL, _MANY = 0.9, 50


def refuse_references(predictions: Predictions, items: Collection[Item]) -> None:
    """A column of references would give every model 100, and so pass every gate."""
    columns = predictions.columns
    if not columns.doubtful:
        return
    copies = [
        _words(text) in references
        for item in items
        if (text := predictions.text(*item.key)) and (references := _references(item))
    ]
    # A suite may have corrected a few of the references that it came with.
    is_copied = sum(copies) >= (_NEARLY_ALL if columns.has_named_rival else 1) * len(copies)
    # A model can be right on all of a small suite, and then no other column has its replies.
    if not (copies and is_copied and (columns.others or len(copies) >= _MANY)):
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
    for rubric in item.rubrics:
        if rubric.metric:
            answer = json_or_text(rubric.values[1])
            for each in [answer, *(answer if isinstance(answer, list) else ())]:
                texts.append(
                    each if isinstance(each, str) else json.dumps(each, ensure_ascii=False)
                )
    return set(filter(None, map(_words, texts)))


def _words(text: str) -> tuple[str, ...]:
    """Sorted, because the fields of an object may come in any order."""
    return tuple(sorted(re.findall(r"\w+", text.casefold())))
