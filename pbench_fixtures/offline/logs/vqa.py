"""The scores of VLMEvalKit's VQA tables.

`eval_match` has a value for each accepted answer, and `eval_score` is their mean. The values are
edit distances in DocVQA and InfoVQA, and credit in the other data sets. No column says which.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from statistics import fmean

from pbench_fixtures.offline.logs.rows import Log, first, text, texts
from pbench_fixtures.tables.records import Record

_COLUMNS = ("eval_gt", "eval_pred", "eval_match", "eval_score")
_LEAST_SIMILARITY = 0.5
_CLEAR_MAJORITY = 0.9


def with_scores(log: Log, records: Sequence[Record]) -> Log:
    """`log`, with the score that VLMEvalKit itself reports as its only metric."""
    is_distance = _holds_distances(records, log.path.name)
    if is_distance is None:
        return replace(log, metrics=["eval_score"])
    name = "anls" if is_distance else "eval_score"
    rows = []
    for row, record in zip(log.rows, records, strict=True):
        fields = {key: value for key, value in row.fields.items() if key not in _COLUMNS}
        if values := _values(record):
            fields[name] = str(_similarity(values) if is_distance else _credit(values))
        rows.append(replace(row, fields=fields))
    aliases = {"eval_score": name, "eval_match": name}
    return replace(log, rows=rows, metrics=[name], merits=[name], aliases=aliases)


def _similarity(distances: Sequence[float]) -> float:
    best = 1 - min(distances)
    return best if best >= _LEAST_SIMILARITY else 0.0


def _credit(values: Sequence[float]) -> float:
    """Where each answer is matched or not, one match is enough. TextVQA's votes are averaged."""
    return max(values) if set(values) <= {0, 1} else fmean(values)


def _holds_distances(records: Sequence[Record], file_name: str) -> bool | None:
    """By the rows, since users rename files. None if neither they nor the name can tell."""
    votes = Counter(vote for vote in map(_vote, records) if vote is not None)
    for is_distance, number in votes.items():
        if number >= _CLEAR_MAJORITY * votes.total():
            return is_distance
    if re.search("DocVQA|InfoVQA", file_name, re.IGNORECASE):
        return True
    return False if re.search("TextVQA|ChartQA|OCRVQA|GQA", file_name, re.IGNORECASE) else None


def _vote(record: Record) -> bool | None:
    """True if the row's values can only be distances, and False if they can only be credit."""
    fields, values = record.fields, _values(record)
    if re.search("true|false", text(fields.get("eval_match")), re.IGNORECASE):
        return False
    answers = texts(first(fields, ["eval_gt", "answer", "answers"]))
    reply = _folded(first(fields, ["eval_pred", "prediction"]))
    if not (values and answers and reply):
        return None
    is_right = reply in map(_folded, answers)
    fits_distances, fits_credit = is_right == (min(values) == 0), is_right == (max(values) > 0)
    return None if fits_distances == fits_credit else fits_distances


def _values(record: Record) -> list[float]:
    """From a list, or from the text of one, which NumPy may have written as [np.float64(0.5)]."""
    cell = re.sub(r"np\.(?:\w+\()?|[()\[\]_]", " ", text(record.fields.get("eval_match")).lower())
    words = cell.replace("true", "1").replace("false", "0").replace(",", " ").split()
    with suppress(ValueError):
        values = [float(word) for word in words]
        return values if all(0 <= value <= 1 for value in values) else []
    return []


def _folded(answer: str) -> str:
    return " ".join(answer.lower().split())
