"""Baseline files: a header, the scores, then one item per line, so that a diff shows what moved."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TypeVar

import msgspec

from pbench_fixtures.core.atomic import write_atomically
from pbench_fixtures.core.digests import digest
from pbench_fixtures.core.errors import UsageError
from pbench_fixtures.core.items import OVERALL
from pbench_fixtures.core.results import (
    COMPUTED_SLICES,
    MOST_SLICE_VALUES,
    Result,
    SuiteRun,
    by_category,
)
from pbench_fixtures.core.text import one_line
from pbench_fixtures.stats.intervals import estimate
from pbench_fixtures.store.entries import Entry, Score, entry_of, result_of
from pbench_fixtures.store.migrations import adds_up, migrated

FORMAT = 5
_MEND_A_MERGE = (
    "A baseline is the replies of one model, so two recordings cannot be merged. Take one side "
    "whole with git checkout COMMIT -- FILE, or record it again with --snapshot-update."
)

T = TypeVar("T")


class _Version(msgspec.Struct):
    format: int


class _Header(_Version):
    suite: str
    builtin: bool
    sighted: bool
    judge: str
    settings: dict[str, str]
    scores: int
    items: int
    whole: bool = False
    digest: str = ""
    """Of the replies. Two recordings then always conflict in git, and a mix of them shows."""


def baseline_path(folder: Path, suite: str, *, sighted: bool = True) -> Path:
    if Path(suite).name != suite:
        raise UsageError(f'"{suite}" cannot name a baseline file. Rename the suite.')
    return folder / (f"{suite}.jsonl" if sighted else f"{suite}.no-media.jsonl")


def holds_only_guesses(folder: Path) -> bool:
    """Whether nothing of a model's or an application's would be lost if it were replaced."""
    try:
        return all(read_baseline(path).is_guessed for path in folder.glob("*.jsonl"))
    except UsageError:
        return False


def refuse_blind(folder: Path) -> None:
    """Raises if `folder` has a model's replies. Against guesses, every later model would pass."""
    for path in sorted(folder.glob("*.jsonl")):
        try:
            suite = read_baseline(path)
        except UsageError:
            continue  # Recording is the remedy for a damaged file.
        if not suite.is_blind:
            model = one_line(suite.settings.get("model", folder.name))
            raise UsageError(
                f"{folder} is a baseline of {model}, and the blind backend may not replace it. "
                "Name the model with --backend, or record the guesses with --pb-baseline=blind."
            )


def write_baselines(folder: Path, suites: Sequence[SuiteRun]) -> None:
    write_atomically(
        {baseline_path(folder, s.name, sighted=s.sighted): encode_baseline(s) for s in suites}
    )


def encode_baseline(suite: SuiteRun, *, timed: bool = False) -> bytes:
    """A file's bytes. Only a run's copy is `timed`, or a committed file would always change."""
    scored = [result for result in suite.results if result.score is not None]
    scores, fields = list(_scores(scored)), _slice_fields(suite)
    entries = [entry_of(each, fields, timed=timed) for each in suite.results if each.is_answered]
    entries.sort(key=lambda entry: entry.id)
    header = _Header(
        format=FORMAT,
        suite=suite.name,
        builtin=suite.builtin,
        sighted=suite.sighted,
        judge=suite.judge,
        settings=dict(sorted(suite.settings.items())),
        scores=len(scores),
        items=len(entries),
        whole=suite.whole,
        digest=_digest(entries),
    )
    return msgspec.json.Encoder().encode_lines([header, *scores, *entries])


def read_baseline(path: Path) -> SuiteRun:
    try:
        return decode_baseline(path.read_bytes(), str(path))
    except OSError as error:
        raise UsageError(f"{path}: cannot read the baseline ({error.strerror}).") from None


def decode_baseline(data: bytes, place: str) -> SuiteRun:
    def damaged(cause: str, line: int | None = None) -> UsageError:
        return UsageError(
            f"{place}{f', line {line}' if line else ''}: the baseline is damaged ({cause}). "
            "Restore it from git, or record it again with --snapshot-update."
        )

    def decode(numbered: tuple[int, bytes], kind: type[T]) -> T:
        try:
            return msgspec.json.decode(numbered[1], type=kind)
        except (ValueError, RecursionError) as error:
            raise damaged(str(error), numbered[0]) from None

    numbered = enumerate(data.removeprefix(b"\xef\xbb\xbf").splitlines(), 1)
    lines = [(number, line) for number, line in numbered if line.strip()]
    if not lines:
        raise damaged("it is empty")
    for number, line in lines:
        if line.startswith(b"<<<<<<<"):
            raise UsageError(
                f"{place}, line {number}: the baseline is damaged (it has a merge conflict). "
                + _MEND_A_MERGE
            )
    if (version := decode(lines[0], _Version).format) not in range(1, FORMAT + 1):
        raise UsageError(
            f"{place}: the baseline has format {version}, and this pbench reads up to "
            f"format {FORMAT}. Upgrade pbench."
        )
    header = decode(lines[0], _Header)
    scores = [decode(line, Score) for line in lines[1 : 1 + header.scores]]
    entries = [decode(line, Entry) for line in lines[1 + header.scores :]]
    del lines  # They take as much memory as the file, and the results are yet to be built.
    distinct = len({entry.id for entry in entries})
    if not distinct == len(entries) == header.items:
        raise damaged(f"{len(entries)} item lines, {distinct} ids, {header.items} expected")
    entries.sort(key=lambda entry: entry.id)
    is_whole = header.digest == _digest(entries) if header.digest else adds_up(entries, scores)
    if not is_whole:
        raise UsageError(
            f"{place}: the baseline is damaged (its lines are not those of one recording, as after "
            f"a merge in git or an edit by hand). {_MEND_A_MERGE}"
        )
    baseline = SuiteRun(
        name=header.suite,
        results=tuple(result_of(header.suite, entry) for entry in entries),
        settings=header.settings,
        judge=header.judge,
        planned=header.items,
        builtin=header.builtin,
        sighted=header.sighted,
        whole=header.whole,
    )
    return migrated(baseline, version)


def _digest(entries: Sequence[Entry]) -> str:
    """A hash of the replies. It is of values, so that line endings or spacing do not change it."""

    def content(entry: Entry) -> list[object]:
        texts = [entry.reply, *(turn.text for turn in entry.later), sorted(entry.texts.items())]
        if any(calls := [entry.tool_calls, *(turn.tool_calls for turn in entry.later)]):
            texts.append(msgspec.to_builtins(calls))
        if entry.logprobs:
            texts.append(msgspec.json.encode(entry.logprobs, order="sorted").decode())
        return [entry.id, texts, list(map(content, entry.repeats))]

    return digest(list(map(content, entries)))


def _scores(results: Sequence[Result]) -> Iterator[Score]:
    for name, members in {OVERALL: results, **by_category(results)}.items():
        if found := estimate(members):
            yield Score(name, found.n, *(round(x, 4) for x in (found.score, found.low, found.high)))


def _slice_fields(suite: SuiteRun) -> list[str]:
    """The fields that a baseline keeps, so that the gate notices when a slice is removed."""
    values: defaultdict[str, set[str]] = defaultdict(set)
    for result in () if suite.builtin else suite.results:
        for name in result.slices.keys() - COMPUTED_SLICES:
            values[name].update(result.slices[name])
    return sorted(name for name in values if len(values[name]) <= MOST_SLICE_VALUES)
