"""How VLMEvalKit matched a reply to an option: exactly, or with a judge, which may have failed."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace

from pbench_fixtures.core.results import Result, SuiteRun, by_category
from pbench_fixtures.core.text import one_line
from pbench_fixtures.offline.logs.rows import Log, LogRow

UNMATCHED = "exact matching found no option in the reply"
"""The reason of such a row's verdict."""

_SETTING = "answer matching"
_NO_JUDGE = "no GPT-based answer matching"
_FAILED = re.compile(r"randomly generate one|All \d+ retries failed|Failed to obtain answer")
_JUDGED_ROTATION = re.compile(r"Rolling \d+: Answer is .*Pre-?fetched is", re.DOTALL)
_FEW = 0.1


def failure(note: str) -> str | None:
    """The error that a row's `log` column records, in spite of the score beside it."""
    if _FAILED.search(note):
        return f"A call of VLMEvalKit failed, so the score is not the model's: {one_line(note)}"
    return None


def is_unmatched(row: LogRow) -> bool:
    return _NO_JUDGE in row.note


def settings(log: Log) -> dict[str, str]:
    """Nothing, if every reply was so plain that the log does not show whether it had a judge."""
    if any(map(is_unmatched, log.rows)):
        return {_SETTING: "exact"}
    if any(map(_was_judged, log.rows)):
        return {_SETTING: "judge"}
    return {_SETTING: "exact"} if "exact_matching" in log.path.name else {}


def _was_judged(row: LogRow) -> bool:
    """Without a judge, the note repeats the reply. With one, it has the judge's words."""
    if _JUDGED_ROTATION.match(row.note.removeprefix("Failed in ")):
        return True
    if not (row.reply and row.note.startswith("Match Log:")):
        return False
    noted, replied = (re.findall(r"\w+", each) for each in (row.note, row.reply.text))
    return noted[2:] != replied


def lacked_judge(suite: SuiteRun, other: SuiteRun) -> bool:
    """Whether `suite` was matched exactly, and `other` had a judge or may have had one."""
    if suite.settings.get(_SETTING) != "exact" or other.settings.get(_SETTING) == "exact":
        return False
    if other.settings.get(_SETTING) == "judge":
        return True
    # A few such replies are what deliberate exact matching gives. Many may be a dead judge.
    return any(map(_has_many_unmatched, by_category(suite.results).values()))


def unmatched_as_errors(suite: SuiteRun) -> SuiteRun:
    """A reply that no judge read is not known to be wrong."""
    cause = "VLMEvalKit had no judge for this reply."
    results = (
        replace(each, score=None, must_right=(), error=cause) if _has_no_option(each) else each
        for each in suite.results
    )
    return replace(suite, results=tuple(results))


def _has_many_unmatched(results: Sequence[Result]) -> bool:
    return sum(map(_has_no_option, results)) > max(1, _FEW * len(results))


def _has_no_option(result: Result) -> bool:
    return any(check.verdict.reason == UNMATCHED for check in result.must_right)
