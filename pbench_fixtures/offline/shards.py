"""Shards joined into the run that one machine would have made."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from pbench_fixtures.core.errors import UsageError
from pbench_fixtures.core.items import PYTHON_SUITE
from pbench_fixtures.core.results import Run, Shard, SuiteRun
from pbench_fixtures.core.text import one_line
from pbench_fixtures.engine.groups import with_shown_groups
from pbench_fixtures.engine.plan import FROM_REPLIES, with_what_answered
from pbench_fixtures.reports.phrases import covered
from pbench_fixtures.store.runs import read_run, read_run_baselines

_MOST_LISTED = 10


@dataclass(frozen=True)
class _ShardRun:
    folder: Path
    run: Run
    shard: Shard
    baselines: dict[str, SuiteRun]

    def suite(self, name: str) -> SuiteRun:
        return next(suite for suite in self.run.suites if suite.name == name)


def merge(folders: Sequence[Path]) -> tuple[Run, dict[str, SuiteRun]]:
    """The whole run and its baselines: the arguments of `compare`."""
    parts = sorted(map(_read, folders), key=lambda part: part.shard.index)
    _refuse_mismatches(parts)
    _refuse_gaps(parts)
    first = parts[0].run
    suites = [_suite(parts, suite.name) for suite in first.suites]
    run = replace(
        first,
        suites=tuple(suites),
        faults=tuple(fault for part in parts for fault in _faults(part)),
        shard=None,
        started=min(part.run.started for part in parts),
        seconds=max(part.run.seconds for part in parts),
    )
    return run, {name: _baseline(parts, name) for name in parts[0].baselines}


def _read(folder: Path) -> _ShardRun:
    run = read_run(folder)
    if run.shard is None:
        raise UsageError(f"{folder} is a whole run, not a shard. Merge runs made with --pb-shard.")
    return _ShardRun(folder, run, run.shard, read_run_baselines(folder))


def _refuse_mismatches(parts: Sequence[_ShardRun]) -> None:
    first = _identity(parts[0])
    for part in parts[1:]:
        other = _identity(part)
        for name in {**first, **other}:
            if first.get(name) != other.get(name):
                one, two = (one_line(str(each.get(name, "unset"))) for each in (first, other))
                raise UsageError(
                    f"{parts[0].folder} and {part.folder} are not shards of one run: they differ "
                    f"in {name} ({one} against {two}). Run every shard from the same commit, "
                    "with the same options."
                )


def _identity(part: _ShardRun) -> dict[str, object]:
    """The most telling differences come first."""
    run = part.run
    found: dict[str, object] = {
        "the number of shards": part.shard.count,
        "the model": run.model,
        "the baseline": run.baseline,
        "their suites": ", ".join(suite.name for suite in run.suites),
        "the suites that have a baseline": ", ".join(part.baselines) or "none",
        **{
            f"the gate's {name}": value
            for name, value in asdict(replace(run.rules, loosened={})).items()
        },
    }
    for suite in run.suites:
        fields = {**suite.settings, "judge": suite.judge, "sighted": suite.sighted}
        fields |= dict.fromkeys(FROM_REPLIES, "")  # Each shard has only its own replies.
        found |= {f"{suite.name}'s {name}": value for name, value in fields.items()}
    return found | {"the sample or the baseline's content": part.shard.plan}


def _refuse_gaps(parts: Sequence[_ShardRun]) -> None:
    total = parts[0].shard.count
    seen = Counter(part.shard.index for part in parts)
    if repeated := [part for part in parts if seen[part.shard.index] > 1]:
        one, two = repeated[:2]
        raise UsageError(
            f"{one.folder} and {two.folder} are both shard {one.shard.index}/{total}. "
            "Give each shard once."
        )
    if missing := [f"{index}/{total}" for index in range(1, total + 1) if index not in seen]:
        more = ", ..." if missing[_MOST_LISTED:] else ""
        raise UsageError(
            f"Missing shards: {', '.join(missing[:_MOST_LISTED])}{more}. The gate needs them all."
        )


def _faults(part: _ShardRun) -> Iterator[str]:
    name = f"Shard {part.shard.index}/{part.shard.count}"
    yield from (f"{name}: {fault}" for fault in part.run.faults)
    if not part.run.faults and any(suite.narrowed for suite in part.run.suites):
        yield f"{name} is partial: it covered only {covered(part.run)}. Run all of it."


def _suite(parts: Sequence[_ShardRun], name: str) -> SuiteRun:
    pieces = [part.suite(name) for part in parts]
    results = sorted((r for piece in pieces for r in piece.results), key=lambda result: result.id)
    if twice := [item for item, times in Counter(r.id for r in results).items() if times > 1]:
        raise UsageError(f"{name}: item {twice[0]} is in two shards. Run the shards again.")
    if name == PYTHON_SUITE:
        results = list(with_shown_groups(results))
    notes = dict.fromkeys(note for piece in pieces for note in piece.notes)
    return replace(
        pieces[0],
        results=tuple(results),
        settings=with_what_answered(pieces[0].settings, results),
        planned=sum(piece.planned for piece in pieces),
        notes=tuple(notes),
        skipped=tuple(sorted(test for piece in pieces for test in piece.skipped)),
        dropped=tuple(sorted(test for piece in pieces for test in piece.dropped)),
    )


def _baseline(parts: Sequence[_ShardRun], name: str) -> SuiteRun:
    """Only the shard that ran an item has scored the baseline's reply to it."""
    entries = {result.id: result for result in parts[0].baselines[name].results}
    for part in parts:
        copy = {result.id: result for result in part.baselines[name].results}
        for result in part.suite(name).results:
            entries.pop(result.id, None)
            if result.id in copy:
                entries[result.id] = copy[result.id]
    return replace(parts[0].baselines[name], results=tuple(entries[i] for i in sorted(entries)))
