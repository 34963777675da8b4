"""Which of the scores that `accept --scores-only` takes may be those of the run's own model."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import product
from pathlib import Path
from statistics import fmean
from typing import TypeAlias

from pbench_fixtures.core.errors import PbenchError
from pbench_fixtures.core.results import Result, SuiteRun
from pbench_fixtures.core.text import count, one_line
from pbench_fixtures.core.tool_calls import with_calls
from pbench_fixtures.reports.phrases import points
from pbench_fixtures.scoring.rescoring import same_replies, turns

_Rescored: TypeAlias = Sequence[tuple[Result, Result]]
"""Entries of a baseline, each as it is stored and as a run scored it."""


def doubtful_entries(old: SuiteRun, copy: SuiteRun, suite: SuiteRun) -> _Rescored:
    """The entries that the user's code scored again while it held another reply than theirs."""
    new = {result.id: result for result in suite.results}

    def is_doubtful(today: Result) -> bool:
        return any(
            then.stored is not None
            and (now.application or not same_replies(then, now, ended_early=now.missed))
            for then, now in product(today.each_repeat, new[today.id].each_repeat)
        )

    return [
        (stored, today)
        for stored, today in zip(old.results, copy.results, strict=True)
        if today.id in new and is_doubtful(today)
    ]


def refuse_new_texts(folder: Path, doubtful: _Rescored) -> None:
    """Raises if a score fell on a text that the baseline lacks: that verdict is the new model's."""

    def texts(entry: Result) -> set[str]:
        repeats = entry.each_repeat
        checks = (check for each in repeats for check in each.checks if check.text is not None)
        replies = (turn for each in repeats for turn in turns(each))
        checked = {with_calls(check.text or "", check.tool_calls) for check in checks}
        return checked | {with_calls(turn.text, turn.tool_calls) for turn in replies}

    if lowered := [old.id for old, new in _fallen(doubtful) if texts(new) - texts(old)]:
        raise PbenchError(
            f"In {folder}, {count(len(lowered), 'test')}, such as {one_line(lowered[0])}, checked "
            "a text that the baseline lacks, so the lower scores are those of this run's model. "
            "Record the baseline's own model again."
        )


def warnings(doubtful: _Rescored) -> Iterator[str]:
    """Says what the baseline loses. A stricter scorer looks like one that reads the new reply."""
    fallen = _fallen(doubtful)
    if fallen:
        before, after = (fmean(e.score or 0 for e in side) for side in zip(*fallen, strict=True))
        yield (
            f"WARNING: {count(len(fallen), 'score')} fell, from {points(before)} to "
            f"{points(after)} on average, in tests that got another reply in this run, such as "
            f"{one_line(fallen[0][0].id)}."
        )
    fewer = [old.id for old, new in doubtful if any(r.unchecked > 0 for r in new.each_repeat)]
    if fewer:
        yield (
            f"WARNING: {count(len(fewer), 'test now has', 'tests now have')} fewer checks, after "
            f"another reply in this run, such as {one_line(fewer[0])}."
        )
    if fallen or fewer:
        yield (
            "If that came from the new replies and not from your edit, this run's model would now "
            "pass although it is worse. Unless you are sure, restore the file from git, and accept "
            "the scores of a run of the baseline's own model."
        )


def _fallen(entries: _Rescored) -> _Rescored:
    return [(old, new) for old, new in entries if (new.score or 0) < (old.score or 0)]
