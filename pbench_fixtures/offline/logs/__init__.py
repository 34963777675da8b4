"""Other harnesses' per-item logs, read as runs so that the gate can compare them."""

from __future__ import annotations

from pathlib import Path

from pbench_fixtures.core.errors import UsageError
from pbench_fixtures.core.text import one_line
from pbench_fixtures.offline.logs import inspect_ai, lmms_eval, promptfoo, table
from pbench_fixtures.offline.logs.rows import Log
from pbench_fixtures.tables.records import read_records


def read_log(path: Path, part: str = "") -> Log:
    """The harness is told from the file's content, because users rename files.

    `part` picks one of the runs in a file of promptfoo's.
    """
    if log := promptfoo.read(path, part):
        return log
    if part:
        raise no_parts(path, part)
    if log := inspect_ai.read(path):
        return log
    records = list(read_records(path, (*lmms_eval.KNOWN, *table.KNOWN)))
    if not records:
        raise UsageError(f"{path}: has no rows. Give a log with a row for each item.")
    read = lmms_eval.read if lmms_eval.wrote(records[0]) else table.read
    return read(path, records)


def no_parts(path: Path, part: str) -> UsageError:
    return UsageError(
        f'{path}: "#{one_line(part)}" picks a run in promptfoo\'s results, and this is another '
        "kind of file. Leave it out."
    )
