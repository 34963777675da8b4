"""A run's folder. It holds all that is needed to gate, merge or render the run again offline."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import msgspec

from pbench_fixtures.core.atomic import write_atomically
from pbench_fixtures.core.errors import UsageError
from pbench_fixtures.core.results import Result, Run, SuiteRun
from pbench_fixtures.core.version import __version__
from pbench_fixtures.store.baselines import baseline_path, encode_baseline, read_baseline

FORMAT = 5
RUN_FILE = "run.json"
RESULTS_FILE = "results.jsonl"
PICTURES = "pictures"
_BASELINE = "baseline"


@dataclass(frozen=True)
class _Manifest:
    format: int
    pbench: str
    results: int
    baselines: tuple[str, ...]
    run: Run


def write_run(folder: Path, run: Run, baselines: Mapping[str, SuiteRun]) -> None:
    """`baselines` are copied in as they were compared: scored as the run was."""
    results = [result for suite in run.suites for result in suite.results]
    outline = replace(run, suites=tuple(replace(suite, results=()) for suite in run.suites))
    manifest = _Manifest(FORMAT, __version__, len(results), tuple(baselines), outline)
    write_atomically(
        {
            **{
                baseline_path(folder / _BASELINE, name): encode_baseline(baseline, timed=True)
                for name, baseline in baselines.items()
            },
            folder / RESULTS_FILE: msgspec.json.Encoder().encode_lines(map(_row, results)),
            folder / RUN_FILE: msgspec.json.format(msgspec.json.encode(manifest)) + b"\n",
        }
    )


def read_run(folder: Path) -> Run:
    manifest = _manifest(folder)
    path = folder / RESULTS_FILE
    results: defaultdict[str, dict[str, Result]] = defaultdict(dict)
    place = str(path)
    try:
        for number, line in enumerate(path.read_bytes().splitlines(), 1):
            place = f"{path}, line {number}"
            if line.strip():
                result = _result(msgspec.json.decode(line, type=dict[str, Any]))
                results[result.suite][result.id] = result
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise _damaged(place, error) from None
    suites = tuple(
        replace(suite, results=tuple(results[suite.name].values())) for suite in manifest.run.suites
    )
    if (found := sum(len(suite.results) for suite in suites)) != manifest.results:
        raise _damaged(path, f"it has {found} of {manifest.results} results")
    return replace(manifest.run, suites=suites)


def read_run_baselines(folder: Path) -> dict[str, SuiteRun]:
    """The baselines that the run was compared with, by suite name."""
    return {
        name: read_baseline(baseline_path(folder / _BASELINE, name))
        for name in _manifest(folder).baselines
    }


def _manifest(folder: Path) -> _Manifest:
    path = folder / RUN_FILE
    if not path.is_file():
        raise UsageError(
            f"{folder}: not a finished run, because it has no {RUN_FILE}. "
            "Give a folder from .pbench/runs/, or the one that --pb-out named."
        )
    try:
        fields = msgspec.json.decode(path.read_bytes(), type=dict[str, Any])
        if fields["format"] not in range(1, FORMAT + 1):
            raise UsageError(
                f"{path}: the run has format {fields['format']}, and this pbench reads up to "
                f"format {FORMAT}. Upgrade pbench."
            )
        return msgspec.convert(fields, _Manifest)
    except (OSError, ValueError, KeyError) as error:
        raise _damaged(path, error) from None


def _damaged(place: object, cause: object) -> UsageError:
    return UsageError(f"{place}: the run is damaged ({cause}). Fetch its folder again, or rerun.")


def _row(result: Result) -> dict[str, Any]:
    fields = msgspec.to_builtins(result)
    reply = fields.pop("reply") or {}
    checks = {name: fields.pop(name) for name in ("must_right", "easy_wrong")}
    return {
        **{name: fields.pop(name) for name in ("suite", "id", "category")},
        "prediction": reply.pop("text", None),
        "score": fields.pop("score"),
        "must_right": [check.verdict.passed for check in result.must_right],
        "easy_wrong": [check.verdict.passed for check in result.easy_wrong],
        "error": fields.pop("error"),
        **reply,
        **fields,
        "checks": checks,
        "repeats": [_row(each) for each in result.repeats],
    }


def _result(row: dict[str, Any]) -> Result:
    # A row has the fields of both a reply and a result, and each takes its own.
    reply = None if row["prediction"] is None else {**row, "text": row["prediction"]}
    result = msgspec.convert({**row, **row["checks"], "reply": reply, "repeats": ()}, Result)
    return replace(result, repeats=tuple(map(_result, row.get("repeats", ()))))
