"""Which columns of a predictions file hold the id and the reply. What is not plain is asked for."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from pbench_fixtures.backends.batch_output import is_batch_line
from pbench_fixtures.core.errors import UsageError
from pbench_fixtures.core.text import one_line
from pbench_fixtures.tables.cells import quoted
from pbench_fixtures.tables.records import Problems, Record, field_name, read_records, records_from
from pbench_fixtures.tables.values import Value

FLAG = "--pb-predictions-column"
ROW_NUMBER = "row_number"

# A row gives the first id that it has. The later replies are PerceptionRubrics' names.
_IDS = ("id", "index")
_REPLIES = ("prediction", "caption", "output", "model_output", "generated_caption")
# No order among these would be right for all tools, so a file with several is asked about.
_OTHER_IDS = (
    *("question_id", "questionid", "qid", "pid", "uid", "sample_id", "item_id", "idx"),
    *("doc_id", "custom_id"),
)
_OTHER_REPLIES = (
    *("pred", "predict", "predicted", "pred_answer", "predicted_answer", "model_prediction"),
    *("response", "model_response", "raw_response", "model_answer", "reply", "completion"),
    *("generated_text", "generated_answer", "generation", "filtered_resps", "resps"),
)
_DETAILS = (
    *("suite", "error", "finish", "finish_reason", "later", "repeats", "coordinates"),
    "tool_calls",
)
# Data sets keep their references under these names too.
_EITHER = ("caption", "output", "response", "completion")
_REFERENCE = re.compile(r"answers?|target|labels?|solution|(gt|gold|ground_truth|reference)(_.*)?")
_NO_REPLY = re.compile(
    r"(.*_)?(id|idx|hash|tokens|time|seconds|ms|score|type|path)|timestamp|latency|token_counts"
    r"|question|query|prompt|instruction|input|choices|options|image|imgname|file_name|video"
    r"|category|split|task|model|model_name|metadata|usage|logprobs|correct"
)


@dataclass(frozen=True)
class Columns:
    ids: tuple[str, ...] = _IDS
    replies: tuple[str, ...] = _REPLIES
    known: tuple[str, ...] = (*_IDS, *_REPLIES, *_DETAILS)
    """The names that mark the file's header, or its list of rows."""
    is_batch: bool = False
    doubtful: str = ""
    """The reply's column, if its name leaves it open that it holds the references."""
    is_chosen: bool = False
    """Whether the user named the reply's column."""
    others: tuple[str, ...] = ()
    """The other columns that could hold the reply."""

    @property
    def other_ids(self) -> tuple[str, ...]:
        """The names under which a row may have its item's id, if its "id" is only a counter."""
        return (*_OTHER_IDS, "image_id") if self.ids == _IDS else ()


def value_at(fields: Mapping[str, Value], name: str) -> Value:
    """`doc.id` is a field of the object `doc`. Raises KeyError if the row has no such column."""
    if name in fields:
        return fields[name]
    outer, _, inner = name.partition(".")
    inside = fields[outer]
    if not isinstance(inside, dict):
        raise KeyError(name)
    return value_at({field_name(key): value for key, value in inside.items()}, inner)


def prediction_rows(path: Path, known: Collection[str], problems: Problems) -> Iterator[Record]:
    """The file's rows. A JSON object may have one under each id, or only the reply."""
    records = read_records(path, known, problems)
    if path.suffix.lower() != ".json":
        return records
    match list(records):
        case [only] if _is_by_id(only.fields, known):
            by_id = zip(only.columns, only.fields.values(), strict=True)
            return records_from(
                ((f"key {quoted(id)}", _row(id, each)) for id, each in by_id), problems
            )
        case rows:
            return iter(rows)


def _is_by_id(fields: Mapping[str, Value], known: Collection[str]) -> bool:
    """An object with a list of objects in it is more likely to wrap rows of unknown names."""
    entries = (each for value in fields.values() if isinstance(value, list) for each in value)
    return fields.keys().isdisjoint(known) and not any(isinstance(each, dict) for each in entries)


def _row(id: str, value: Value) -> Value:
    if not isinstance(value, dict):
        return {"id": id, "response": value}
    return value if "id" in map(field_name, value) else {"id": id, **value}


def find_columns(path: Path, chosen: Mapping[str, str]) -> Columns:
    """`chosen` has the user's columns, by "id" and "reply"."""
    chosen = {role: field_name(name) for role, name in chosen.items()}
    named = [name.partition(".")[0] for name in chosen.values()]
    known = (*Columns.known, *_OTHER_IDS, *_OTHER_REPLIES, "image_id", "answer", "text", *named)
    survey = _Survey(path, known, chosen)
    if not survey.examples:  # One of those names may stand beside the list of rows.
        known = (*Columns.known, *named)
        survey = _Survey(path, known, chosen)
    names = survey.examples
    if not names:
        return Columns()  # Reading its rows says what is wrong with it.
    for role, name in chosen.items():
        if name not in names and (role, name) != ("id", ROW_NUMBER):
            raise UsageError(
                f"{FLAG}: {path} has no column {quoted(name)}. Its columns are: {_listed(names)}."
            )
    if survey.has_batch_line and "reply" not in chosen and names.keys().isdisjoint(_REPLIES):
        return Columns((chosen.get("id", "custom_id"),), ("response",), known, is_batch=True)

    ids = (chosen["id"],) if "id" in chosen else _ids(path, names)
    others = [name for name in names if name not in ids and _could_be_reply(name)]
    replies = (chosen["reply"],) if "reply" in chosen else _replies(path, survey, others)
    first = next((name for name in replies if name in survey.filled), "")
    if "reply" in chosen:
        is_doubtful = bool(_REFERENCE.fullmatch(first.rpartition(".")[2]))
    else:
        is_doubtful = first in _EITHER
    rivals = (name for name in others if name != first and "." not in name)
    return Columns(
        ids,
        replies,
        known,
        doubtful=first if is_doubtful else "",
        is_chosen="reply" in chosen,
        others=tuple(name for name in rivals if not _REFERENCE.fullmatch(name)),
    )


class _Survey:
    """What a file's rows have, without keeping them."""

    def __init__(self, path: Path, known: Collection[str], chosen: Mapping[str, str]) -> None:
        self.examples: dict[str, str] = {}
        """The start of each column's first text."""
        self.filled: set[str] = set()
        """The columns that are not null in every row."""
        self.has_two_in_a_row = False
        """Whether some row fills two of `_REPLIES`."""
        self.has_batch_line, self.has_only_errors = False, True
        for record in prediction_rows(path, known, Problems(path)):
            fields = record.fields
            self._note(fields, "")
            self.has_batch_line = self.has_batch_line or is_batch_line(fields)
            self.has_two_in_a_row |= sum(fields.get(name) is not None for name in _REPLIES) > 1
            self.has_only_errors &= bool(fields.get("error"))
            if not chosen and _IDS[0] in fields and _REPLIES[0] in self.filled:
                break  # No later row could change the choice.

    def _note(self, fields: Mapping[str, Value], prefix: str) -> None:
        for key, value in fields.items():
            name = prefix + field_name(key)
            if not self.examples.get(name):
                self.examples[name] = value[:200] if isinstance(value, str) else ""
            if value is not None:
                self.filled.add(name)
            if isinstance(value, dict):
                self._note(value, f"{name}.")


def _ids(path: Path, names: Mapping[str, str]) -> tuple[str, ...]:
    if not names.keys().isdisjoint(_IDS):
        return _IDS
    found = [name for name in _OTHER_IDS if name in names]
    if not found and "image_id" in names:  # Beside another id, it is what questions share.
        found = ["image_id"]
    if len(found) == 1:
        return (found[0],)
    cause = "several columns could be the id" if found else 'has no "id" column'
    raise UsageError(
        f"{path}: {cause}. Name the one with the suite's ids, as {FLAG} id=NAME: "
        f"{_shown(found or names, names)}. If the suite's ids are its row numbers and the file has "
        f"the same order, give id={ROW_NUMBER}."
    )


def _replies(path: Path, survey: _Survey, others: Sequence[str]) -> tuple[str, ...]:
    names = survey.examples
    if _REPLIES[0] in survey.filled:
        # Another column must not stand in where a prediction is missing: it may be the reference.
        return _REPLIES[:1] if survey.has_two_in_a_row else _REPLIES
    found = [name for name in (*_REPLIES, *_OTHER_REPLIES) if name in names]
    if "filtered_resps" in found:  # It is what the harness scored.
        found = ["filtered_resps"]
    # LLaVA's answers. In its files of questions, "text" is the question.
    if {"text", "prompt", "answer_id"} <= names.keys():
        found.append("text")
    found += [inner for name in found for inner in _replies_inside(name, names)]
    if found and set(found) <= set(_REPLIES) and not survey.has_two_in_a_row:
        return _REPLIES
    if len(found) == 1:
        return (found[0],)
    if not found and ("tool_calls" in names or survey.has_only_errors):
        return _REPLIES
    if {"custom_id", "body"} <= names.keys():
        raise UsageError(f"{path}: is the input of a batch. Give the batch's output file.")
    cause = "several columns could be the reply" if found else 'has no "prediction" column'
    caution = ' In most files "answer" is the reference, so it is never taken unasked.'
    raise UsageError(
        f"{path}: {cause}. Name the one with the model's replies, as {FLAG} reply=NAME: "
        f"{_shown(found or others or names, names)}."
        f"{caution if 'answer' in names and not found else ''}"
    )


def _replies_inside(column: str, names: Iterable[str]) -> list[str]:
    """The fields with a reply, in a column of objects that seem to have the reference too."""
    inner = [name.removeprefix(f"{column}.") for name in names if name.startswith(f"{column}.")]
    if not any(map(_REFERENCE.fullmatch, inner)):
        return []
    usual = ("text", "content", *_REPLIES, *_OTHER_REPLIES)
    return [f"{column}.{name}" for name in inner if name in usual]


def _could_be_reply(name: str) -> bool:
    outer, last = name.partition(".")[0], name.rpartition(".")[2]
    return outer not in (*_IDS, *_OTHER_IDS, *_DETAILS) and not _NO_REPLY.fullmatch(last)


def _shown(names: Iterable[str], examples: Mapping[str, str]) -> str:
    return _listed(
        f'{name} ("{one_line(examples[name], 30)}")' if examples[name] else name for name in names
    )


def _listed(names: Iterable[str]) -> str:
    return one_line(", ".join(names), 1000)
