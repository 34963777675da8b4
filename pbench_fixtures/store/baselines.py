"""Baseline files: a header, the scores, then one item per line, so that a diff shows what moved."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Annotated, TypeVar

import msgspec

from pbench_fixtures.core.atomic import write_atomically
from pbench_fixtures.core.digests import digest
from pbench_fixtures.core.errors import UsageError
from pbench_fixtures.core.items import OVERALL, PYTHON_SUITE
from pbench_fixtures.core.redaction import public_json
from pbench_fixtures.core.requests import Coordinates, Finish, Reply
from pbench_fixtures.core.results import (
    COMPUTED_SLICES,
    MOST_SLICE_VALUES,
    Check,
    Result,
    SuiteRun,
    Turn,
    Verdict,
    by_category,
)
from pbench_fixtures.core.text import one_line
from pbench_fixtures.stats.intervals import estimate

FORMAT = 3
_BLIND_CAPTION = "A picture with several things in it."
"""What the blind backend replied to every Python test, up to format 2."""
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


class _Score(msgspec.Struct):
    category: str
    n: int
    score: float
    low: float
    high: float


class _Entry(msgspec.Struct, omit_defaults=True):
    id: str
    category: str
    score: Annotated[float, msgspec.Meta(ge=0, le=1)]
    must_right: list[bool]
    easy_wrong: list[bool]
    reply: str
    fingerprint: str
    group: str
    finish: Finish = "stop"
    critical: bool = False
    texts: dict[int, str] = {}
    """What a check judged instead of the reply, by its place among all the item's checks."""
    asked: str = ""
    later: list[Turn] = []
    rubrics: list[str] = []
    verdicts: dict[int, str] = {}
    """The keys of the LLM judge's verdicts, by place."""
    recorded: float | None = None
    coordinates: Coordinates | None = None
    unread: list[int] = []
    """The places of the checks that the judge could not decide."""
    slices: dict[str, tuple[str, ...]] = {}
    values: dict[int, float] = {}
    """The values between 0 and 1 that checks gave, by place."""
    input_tokens: int | None = None
    output_tokens: int | None = None
    seconds: float | None = None
    repeats: list[_Entry] = []
    stored: float | None = None
    unchecked: int = 0
    application: bool = False
    from_elsewhere: bool = False
    measured: str | None = None


def baseline_path(folder: Path, suite: str, *, sighted: bool = True) -> Path:
    if Path(suite).name != suite:
        raise UsageError(f'"{suite}" cannot name a baseline file. Rename the suite.')
    return folder / (f"{suite}.jsonl" if sighted else f"{suite}.no-media.jsonl")


def recorded_model(folder: Path) -> str | None:
    """The model whose replies a baseline holds. None if it has only blind guesses, or nothing."""
    for path in sorted(folder.glob("*.jsonl")):
        with suppress(UsageError):
            if not (suite := read_baseline(path)).is_blind:
                return suite.settings.get("model", folder.name)
    return None


def holds_only_guesses(folder: Path) -> bool:
    """Whether nothing of a model's or an application's would be lost if it were replaced."""
    try:
        return all(read_baseline(path).is_guessed for path in folder.glob("*.jsonl"))
    except UsageError:
        return False


def refuse_blind(folder: Path) -> None:
    """Against the blind backend's guesses, every later model would pass."""
    if model := recorded_model(folder):
        raise UsageError(
            f"{folder} is a baseline of {one_line(model)}, and the blind backend may not replace "
            "it. Name the model with --backend, or record the guesses with --pb-baseline=blind."
        )


def write_baselines(folder: Path, suites: Sequence[SuiteRun]) -> None:
    write_atomically(
        {baseline_path(folder, s.name, sighted=s.sighted): encode_baseline(s) for s in suites}
    )


def encode_baseline(suite: SuiteRun, *, timed: bool = False) -> bytes:
    """Timings are only for a run's own copy: they would change a committed file every time."""
    scored = [result for result in suite.results if result.score is not None]
    scores, fields = list(_scores(scored)), _slice_fields(suite)
    entries = [_entry(result, fields, timed) for result in scored]
    entries.sort(key=lambda entry: entry.id)
    header = _Header(
        FORMAT,
        suite.name,
        suite.builtin,
        suite.sighted,
        suite.judge,
        dict(sorted(suite.settings.items())),
        len(scores),
        len(entries),
        suite.whole,
        _digest(entries),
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
    scores = [decode(line, _Score) for line in lines[1 : 1 + header.scores]]
    entries = [decode(line, _Entry) for line in lines[1 + header.scores :]]
    distinct = len({entry.id for entry in entries})
    if not distinct == len(entries) == header.items:
        raise damaged(f"{len(entries)} item lines, {distinct} ids, {header.items} expected")
    entries.sort(key=lambda entry: entry.id)
    if not (header.digest == _digest(entries) if header.digest else _add_up(entries, scores)):
        raise UsageError(
            f"{place}: the baseline is damaged (its lines are not those of one recording, as after "
            f"a merge in git or an edit by hand). {_MEND_A_MERGE}"
        )
    if version < 3 and header.suite == PYTHON_SUITE and header.settings.get("backend") == "blind":
        for entry in entries:
            entry.from_elsewhere = entry.reply != _BLIND_CAPTION
    return SuiteRun(
        header.suite,
        tuple(_result(header.suite, entry) for entry in entries),
        {name: _without_credentials(value) for name, value in header.settings.items()},
        header.judge,
        planned=header.items,
        builtin=header.builtin,
        sighted=header.sighted,
        whole=header.whole,
    )


def _digest(entries: Sequence[_Entry]) -> str:
    """Of values and not of bytes, so that other line endings or spacing do not change it."""

    def content(entry: _Entry) -> list[object]:
        texts = [entry.reply, *(turn.text for turn in entry.later), sorted(entry.texts.items())]
        return [entry.id, texts, list(map(content, entry.repeats))]

    return digest(list(map(content, entries)))


def _add_up(entries: Sequence[_Entry], scores: Sequence[_Score]) -> bool:
    """Whether the scores are the means of the entries. Before format 3, only that shows a merge."""
    members: defaultdict[str, list[float]] = defaultdict(list)
    for entry in entries:
        for name in {OVERALL, entry.category}:
            members[name].append(entry.score)
    return all(
        len(members[line.category]) == line.n
        and abs(sum(members[line.category]) - line.n * line.score) <= line.n * 1e-4
        for line in scores
    )


def _without_credentials(setting: str) -> str:
    """Format 1 could hold some, and reports quote a baseline's settings."""
    try:
        return public_json(msgspec.json.decode(setting, type=dict[str, object]))
    except ValueError:
        return setting


def _scores(results: Sequence[Result]) -> Iterator[_Score]:
    for name, members in {OVERALL: results, **by_category(results)}.items():
        if found := estimate(members):
            yield _Score(
                name, found.n, *(round(x, 4) for x in (found.score, found.low, found.high))
            )


def _slice_fields(suite: SuiteRun) -> list[str]:
    """With these, the gate can tell that a slice was removed from the user's suite."""
    values: defaultdict[str, set[str]] = defaultdict(set)
    for result in () if suite.builtin else suite.results:
        for name in result.slices.keys() - COMPUTED_SLICES:
            values[name].update(result.slices[name])
    return sorted(name for name in values if len(values[name]) <= MOST_SLICE_VALUES)


def _entry(result: Result, fields: Sequence[str], timed: bool) -> _Entry:
    assert result.score is not None
    reply = result.reply or Reply("")
    checks = result.checks
    return _Entry(
        result.id,
        result.category,
        result.score,
        [check.verdict.passed for check in result.must_right],
        [check.verdict.passed for check in result.easy_wrong],
        reply.text,
        result.fingerprint,
        result.group,
        # msgspec omits a default only if it is the very same object.
        "stop" if reply.finish == "stop" else reply.finish,
        result.critical,
        {place: check.text for place, check in enumerate(checks) if check.text is not None},
        result.asked,
        list(result.later),
        [check.key for check in checks if check.key],
        {place: check.verdict.key for place, check in enumerate(checks) if check.verdict.key},
        result.recorded,
        coordinates=reply.coordinates,
        values={
            place: c.verdict.credit for place, c in enumerate(checks) if 0 < c.verdict.credit < 1
        },
        unread=[place for place, check in enumerate(checks) if not check.verdict.decided],
        slices={name: result.slices[name] for name in fields if name in result.slices},
        input_tokens=reply.input_tokens,
        output_tokens=reply.output_tokens,
        seconds=reply.seconds if timed else None,
        repeats=[_entry(each, (), timed) for each in result.repeats],
        stored=result.stored,
        unchecked=result.unchecked,
        application=result.application,
        from_elsewhere=result.from_elsewhere,
        measured=result.measured,
    )


def _result(suite: str, entry: _Entry) -> Result:
    rubrics = dict(enumerate(entry.rubrics))
    checks = tuple(
        Check(
            Verdict(
                passed,
                decided=place not in entry.unread,
                value=entry.values.get(place),
                key=entry.verdicts.get(place, ""),
            ),
            text=entry.texts.get(place),
            rubric_key=rubrics.get(place, ""),
        )
        for place, passed in enumerate(entry.must_right + entry.easy_wrong)
    )
    return Result(
        suite,
        entry.id,
        entry.category,
        entry.group,
        entry.fingerprint,
        Reply(
            entry.reply,
            entry.finish,
            entry.input_tokens,
            entry.output_tokens,
            entry.seconds,
            coordinates=entry.coordinates,
        ),
        entry.score,
        checks[: len(entry.must_right)],
        checks[len(entry.must_right) :],
        critical=entry.critical,
        slices=entry.slices,
        asked=entry.asked,
        later=tuple(entry.later),
        recorded=entry.recorded,
        repeats=tuple(_result(suite, each) for each in entry.repeats),
        stored=entry.stored,
        unchecked=entry.unchecked,
        application=entry.application,
        from_elsewhere=entry.from_elsewhere,
        measured=entry.measured,
    )
