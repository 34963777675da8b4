"""Which of a log's fields hold the score and the category."""

from __future__ import annotations

from collections.abc import Iterable

from pbench_fixtures.core.errors import UsageError
from pbench_fixtures.core.text import one_line
from pbench_fixtures.offline.logs.directions import is_higher_better
from pbench_fixtures.offline.logs.rows import Log, LogOptions
from pbench_fixtures.tables.records import field_name

# In order of preference.
_CATEGORIES = ("category", "l2_category", "sub_task", "question_type", "subject")
_WORDS = {"true": 1.0, "yes": 1.0, "false": 0.0, "no": 0.0}


def score_fields(log: Log, choices: LogOptions) -> list[str]:
    """One field, or several that never disagree on an item, as MME's two halves do not."""
    names = field_names(log)
    if chosen := choices.score:
        wanted = log.aliases.get(field_name(chosen), field_name(chosen))
        # "ocrbench_accuracy.score" is the metric "ocrbench_accuracy".
        found = [wanted] if wanted in names else _ending_in(wanted, names)
        if not found or not _agree(log, found):
            raise _no_score(log, f'no single field is named "{one_line(chosen)}"')
    else:
        found = list(log.metrics)
        if not found:
            raise _no_score(log, "no field is marked as the score")
        if not _agree(log, found):
            raise _no_score(log, "several fields could be the score, and they differ")
    ids = {row.id for row in log.rows}
    whole = [name for name in found if {row.id for row in log.rows if name in row.fields} == ids]
    whole.sort(key=lambda name: is_higher_better(log, name, choices) is None)
    return whole[:1] or found


def category_fields(log: Log, chosen: str | None) -> list[str]:
    """The fields of one name, since each metric of lmms-eval has its own copy."""
    names = field_names(log)
    if not chosen:
        return next(filter(None, (_ending_in(name, names) for name in _CATEGORIES)), [])
    if found := _ending_in(field_name(chosen), names):
        return found
    raise UsageError(
        f'--category: {log.path} has no field "{one_line(chosen)}". '
        f"Its fields are: {_listed(names)}."
    )


def as_score(text: str) -> float | None:
    """None unless it is a number from 0 to 1, or a word for one."""
    try:
        number = _WORDS[text.lower()] if text.lower() in _WORDS else float(text.replace(",", "."))
    except ValueError:
        return None
    return min(number, 1.0) if 0 <= number <= 1 + 1e-6 else None


def short_name(name: str) -> str:
    return name.rpartition(".")[2]


def field_names(log: Log) -> list[str]:
    return list(dict.fromkeys(name for row in log.rows for name in row.fields))


def _ending_in(wanted: str, names: Iterable[str]) -> list[str]:
    return [name for name in names if name == wanted or name.endswith(f".{wanted}")]


def _agree(log: Log, names: list[str]) -> bool:
    if len(names) == 1:
        return True
    seen: dict[tuple[str, int], float | None] = {}
    for row in log.rows:
        for score in (as_score(row.fields[name]) for name in names if name in row.fields):
            if seen.setdefault((row.id, row.epoch), score) != score:
                return False
    return True


def _no_score(log: Log, cause: str) -> UsageError:
    def holds_scores(name: str) -> bool:
        values = {row.fields.get(name, "") for row in log.rows} - {""}
        return bool(values) and all(as_score(value) is not None for value in values)

    others = (name for name in field_names(log) if name.rpartition(".")[0] not in log.metrics)
    candidates = dict.fromkeys([*log.metrics, *filter(holds_scores, others)])
    remedy = (
        f"Choose one with --score: {_listed(candidates)}."
        if candidates
        else "It has no score from 0 to 1 for each item. Give the file that the harness wrote "
        "after judging, or add a score column."
    )
    return UsageError(f"{log.path}: {cause}. {remedy}")


def _listed(names: Iterable[str]) -> str:
    return one_line(", ".join(names), 1000) or "none"
