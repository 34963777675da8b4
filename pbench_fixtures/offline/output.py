"""A run's folder, written by a command instead of by pytest."""

from __future__ import annotations

import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path

from pbench_fixtures.core.comparison import Comparison
from pbench_fixtures.core.errors import UsageError
from pbench_fixtures.core.results import SuiteRun
from pbench_fixtures.reports.artifacts import write_reports
from pbench_fixtures.store.earlier import remove_verdicts
from pbench_fixtures.store.runs import PICTURES, write_run


def clear(out: Path, inputs: Sequence[Path]) -> None:
    """Removes the verdicts in `out`. Call it first, so that no refusal leaves a green there."""
    if any(out.resolve() in (path.resolve(), _folder_of(path)) for path in inputs):
        raise UsageError(f"--out {out} is one of the inputs, which would be lost. Name another.")
    if out.is_file():
        raise UsageError(f"--out {out} is a file. Name a folder.")
    remove_verdicts(out)


def write(
    out: Path, comparison: Comparison, baselines: Mapping[str, SuiteRun], runs: Sequence[Path]
) -> None:
    """`runs` are the folders whose thumbnails the report may show."""
    write_run(out, comparison.run, baselines)
    for picture in (path for run in runs for path in (run / PICTURES).glob("*.jpg")):
        if picture.is_file() and not picture.is_symlink():
            (out / PICTURES).mkdir(exist_ok=True)
            shutil.copyfile(picture, out / PICTURES / picture.name)
    write_reports(out, comparison)


def _folder_of(path: Path) -> Path | None:
    return path.resolve().parent if path.is_file() else None
