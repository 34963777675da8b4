"""The reports in a run's folder."""

from __future__ import annotations

import os
import sys
from collections.abc import Mapping
from pathlib import Path

from pbench_fixtures.core.atomic import write_atomically
from pbench_fixtures.core.comparison import Comparison
from pbench_fixtures.core.items import Media
from pbench_fixtures.core.text import printable
from pbench_fixtures.reports.data import categories_csv, report_json
from pbench_fixtures.reports.markdown import summary_markdown
from pbench_fixtures.reports.outcomes import entries
from pbench_fixtures.reports.pictures import load_pictures, save_pictures
from pbench_fixtures.reports.unread import UNREAD_FILE, unread_rows

# GitHub drops the whole summary of a step that writes more.
_STEP_SUMMARY_BYTES = 1024 * 1024


def write_reports(folder: Path, comparison: Comparison, media: Mapping[str, Media] = {}) -> None:
    """`media`, by digest, is there only while the run's suites are loaded."""
    from pbench_fixtures.reports.html import report_html

    items = entries(comparison)
    if media:
        save_pictures(folder, items, media)
    page = report_html(comparison, items, load_pictures(folder, items))
    summary = summary_markdown(comparison, items).encode()
    write_atomically(
        {
            folder / "report.json": report_json(comparison).encode(),
            folder / "categories.csv": categories_csv(comparison).encode(),
            folder / "summary.md": summary,
            folder / "report.html": page.encode(),
            folder / UNREAD_FILE: unread_rows(folder / UNREAD_FILE, items),
        }
    )
    if step_summary := os.environ.get("GITHUB_STEP_SUMMARY"):
        _append(Path(step_summary), b"\n" + summary + b"\n")


def _append(path: Path, summary: bytes) -> None:
    """Only a convenience, so its failure does not change the verdict."""
    try:
        with path.open("ab") as file:
            if path.stat().st_size + len(summary) <= _STEP_SUMMARY_BYTES:
                file.write(summary)
                return
        cause = "it would pass GitHub's limit of 1 MiB"
    except OSError as error:
        cause = error.strerror or str(error)
    warning = f"pbench: summary.md was not appended to GITHUB_STEP_SUMMARY ({path}): {cause}."
    print(printable(warning), file=sys.stderr)
