"""Scores by the name that a user gives them: a run, a baseline, or another harness's log."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from pbench_fixtures.config.configure import baseline_folder
from pbench_fixtures.core.errors import UsageError
from pbench_fixtures.core.results import GateRules, Run, SuiteRun
from pbench_fixtures.core.text import one_line
from pbench_fixtures.offline.logs import no_parts, read_log
from pbench_fixtures.offline.logs.columns import field_names
from pbench_fixtures.offline.logs.results import suite_name, suite_of
from pbench_fixtures.offline.logs.rows import LogOptions
from pbench_fixtures.store.baselines import read_baseline
from pbench_fixtures.store.migrations import migrated_log
from pbench_fixtures.store.runs import RESULTS_FILE, RUN_FILE, read_run

# Found even below the marker of a merge conflict, so that the baseline is reported as damaged.
_BASELINE_HEADER = re.compile(rb'^\W*"format": ?\d|"sighted": ?(true|false)', re.MULTILINE)


@dataclass(frozen=True)
class Source:
    label: str
    path: Path
    run: Run
    """A baseline or a log is a run with the default rules."""
    is_log: bool = False
    fields: frozenset[str] = frozenset()
    """The names of a log's fields."""
    part: str = ""
    """Which of its file's runs a log is."""

    def is_same_as(self, other: Source) -> bool:
        return (self.path.resolve(), self.part) == (other.path.resolve(), other.part)

    @property
    def is_run(self) -> bool:
        return _is_run(self.path)

    def only(self, suites: list[str]) -> Source:
        """An empty list keeps every suite. A log that was named by its file is always kept."""
        if self.is_log and self.path.is_file():
            return self
        return self.with_suites(s for s in self.run.suites if not suites or s.name in suites)

    def with_suites(self, suites: Iterable[SuiteRun]) -> Source:
        return replace(self, run=replace(self.run, suites=tuple(suites)))


def project_root() -> Path:
    return _root_above(Path.cwd())


@cache
def _root_above(current_folder: Path) -> Path:
    """Cached, because it starts pytest, and one command asks several times."""
    from pbench_fixtures.plugin.project import find_layout

    return find_layout().root


def named_folder(baseline: str) -> Path:
    """Where `--pb-baseline=NAME|FOLDER` points."""
    return baseline_folder(baseline, project_root() if is_name(baseline) else Path(), Path())


def is_name(baseline: str) -> bool:
    return Path(baseline).name == baseline and baseline not in ("", "..")


def open_source(
    label: str,
    *,
    sighted: bool = True,
    choices: LogOptions | None = None,
    suites: Sequence[str] = (),
) -> Source:
    """`sighted` chooses between the two sets of files that a baseline's folder can hold.

    `choices` applies to logs, and `suites` to a folder of them.
    """
    path, part = _locate(label), _split(label)[1]
    if part and (_is_run(path) or _is_baseline(path)):
        raise no_parts(path, part)
    if _is_run(path):
        return Source(label, path, open_run(path))
    files = _files(path)
    is_log = not any(map(_is_baseline, files))
    found: list[SuiteRun]
    fields: frozenset[str] = frozenset()
    if is_log:
        logs = [read_log(file, part) for file in files]
        part = logs[0].part
        chosen = [log for log in logs if suite_name(log) in suites] or logs
        found = [suite_of(log, choices or LogOptions()) for log in chosen]
        fields = frozenset(name for log in logs for name in (*field_names(log), *log.aliases))
    else:
        found = [read_baseline(file) for file in files]
        found = [suite for suite in found if suite.sighted == sighted] or found
    for name, holders in Counter(suite.name for suite in found).items():
        if holders > 1:
            raise UsageError(
                f'{path}: {holders} of its files hold the suite "{one_line(name)}". Name one '
                "file, or give each model a folder of its own."
            )
    models = dict.fromkeys(suite.settings.get("model", label) for suite in found)
    run = Run(", ".join(models), tuple(found), GateRules(), label)
    return Source(label, path, run, is_log, fields, part)


def open_run(folder: Path) -> Run:
    """A run that may become the old side of a comparison."""
    run = read_run(folder)
    return replace(run, suites=tuple(map(migrated_log, run.suites)))


def folder_of(label: str) -> Path:
    """The folder that holds the files which `label` names."""
    path = _locate(label)
    return path.parent if path.is_file() else path


def baseline_files(folder: Path) -> list[Path]:
    return sorted(folder.glob("*.jsonl"))


def places(label: str) -> list[Path]:
    """Where `label` may point: a path, and a baseline if it can be a name."""
    label = _split(label)[0]
    return [Path(label).expanduser(), *([named_folder(label)] if is_name(label) else [])]


def _split(label: str) -> tuple[str, str]:
    """`results.json#1` as the file and the run in it. A file's own name may have a # too."""
    if not Path(label).expanduser().exists():
        for mark in re.finditer("#", label):
            if Path(label[: mark.start()]).expanduser().is_file():
                return label[: mark.start()], label[mark.end() :]
    return label, ""


def _locate(label: str) -> Path:
    tried = places(label)
    found = {place.resolve(): place for place in tried if _is_run(place) or _files(place)}
    if not found:
        looked = f" It is not in {tried[1].parent} either." if tried[1:] else ""
        raise UsageError(
            f"{label}: no run or baseline is there.{looked} "
            "Give a run's folder, a baseline's name, folder or file, or another harness's log."
        )
    if len(found) > 1:
        raise UsageError(f'"{label}" could be ./{label} or {tried[1]}. Write one of those.')
    (path,) = found.values()
    if path.is_file() and path.name in (RUN_FILE, RESULTS_FILE) and _is_run(path.parent):
        return path.parent
    return path


def _files(path: Path) -> list[Path]:
    return [path] if path.is_file() else baseline_files(path) or sorted(path.glob("*.eval"))


def _is_baseline(path: Path) -> bool:
    with path.open("rb") as file:
        return bool(_BASELINE_HEADER.search(file.read(4096)))


def _is_run(path: Path) -> bool:
    return any((path / name).is_file() for name in (RUN_FILE, "report.json"))
