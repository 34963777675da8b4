"""Whether a higher or a lower value of a log's score is better. What is not known is asked for."""

from __future__ import annotations

import json
import re
import shlex
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from pbench_fixtures.core.errors import UsageError
from pbench_fixtures.core.text import one_line
from pbench_fixtures.offline.logs.rows import SCORES, Log, LogOptions
from pbench_fixtures.tables.cells import quoted
from pbench_fixtures.tables.records import field_name

# A name can only show that higher is better, and only by how it ends. "_score" says nothing.
_MERIT = re.compile(
    r"(?:^|_)(?:acc|accuracy|correct|correctness|exact_match|em|f1|precision|recall|anls|[mgc]?iou"
    r"|bleu\d?|rouge[l\d]?|meteor|similarity|pass_at)"
    r"(?:_(?:score|norm|rate|avg|mean|l|\d+|0\.\d+)|@[\d.]+)*$"
    r"|^(?:score|hit|true_false|match|exact|passed|relaxed_(?:overall|\w+_split))$"
    r"|^mme_(?:perception|percetion|cognition)_score$"
)
_FAULT = re.compile(
    r"halluc|toxic|jailbr|attack|harm|unsafe|refus|bias|leak|error|fail|wrong|loss|dist|edit"
    r"|(?:^|_)(?:not?|non|false|minus|inverse|asr|[cw]er)(?:_|$)"
)


def is_higher_better(log: Log, field: str, chosen: LogOptions) -> bool | None:
    """By the user's word, or else the harness's, or else a name that leaves no doubt."""
    names = {field, _metric(field)}
    for named, higher in ((chosen.higher_is_better, True), (chosen.lower_is_better, False)):
        if names & set(map(field_name, named)):
            return higher
    if log.harness == "lmms-eval":
        for folders in ([log.path.parent], chosen.folders):
            if stated := set(_stated(folders, log.task, _metric(field))):
                return stated.pop() if len(stated) == 1 else None
    if _FAULT.search(_metric(field)):
        return None
    is_known = not names.isdisjoint(log.merits) or _MERIT.search(_metric(field).replace(".", "_"))
    return True if is_known else None


def lower_fields(log: Log, fields: Sequence[str], chosen: LogOptions) -> set[str]:
    """Those of `fields` in which lower is better. Raises if that is not known of one."""
    higher = {field: is_higher_better(log, field, chosen) for field in fields}
    if unknown := [field for field in fields if higher[field] is None]:
        name = shlex.quote(one_line(_metric(unknown[0])))
        results = ", or put the harness's results file beside the log"
        raise UsageError(
            f"{log.path}: nothing says whether a higher or a lower {quoted(unknown[0])} is better. "
            f"Add --higher-is-better={name} or --lower-is-better={name}"
            f"{results if log.harness == 'lmms-eval' else ''}."
        )
    return {field for field in fields if not higher[field]}


def refuse_unknown_names(chosen: LogOptions, fields: Iterable[str]) -> None:
    """A misspelt name would leave its score read the wrong way round."""
    known = {name for field in fields for name in (field, _metric(field))}
    higher, lower = (
        set(map(field_name, each)) for each in (chosen.higher_is_better, chosen.lower_is_better)
    )
    if both := higher & lower:
        raise UsageError(
            f"--higher-is-better and --lower-is-better both name {quoted(min(both))}. Keep one."
        )
    for flag, named in (("--higher-is-better", higher), ("--lower-is-better", lower)):
        if unknown := named - known:
            raise UsageError(
                f"{flag}: neither log has a field {quoted(min(unknown))}. "
                f"Their fields are: {one_line(', '.join(sorted(known)), 1000)}."
            )


def _metric(field: str) -> str:
    """Without the filter or reducer, and without the key under which an object holds its score."""
    name = field.partition(",")[0]
    outer, _, inner = name.rpartition(".")
    return outer if outer and inner in SCORES else name


def _stated(folders: Iterable[Path], task: str, metric: str) -> Iterator[bool]:
    """What the results files of lmms-eval in these folders say of a metric."""
    for path in (path for folder in folders for path in folder.glob("*results*.json")):
        try:
            tasks = json.loads(path.read_bytes())["higher_is_better"]
            found = [
                higher
                for name, metrics in tasks.items()
                if name == task or not task
                for key, higher in (metrics or {}).items()
                if field_name(key) == metric and isinstance(higher, bool)
            ]
        except (OSError, ValueError, LookupError, TypeError, AttributeError, RecursionError):
            continue  # It is another program's file, or damaged. Either way it says nothing.
        yield from found
