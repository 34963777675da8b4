"""The verdict of an earlier run, in the folder that a new run is going to write."""

from __future__ import annotations

import shutil
from contextlib import suppress
from pathlib import Path

_VERDICTS = ("run.json", "report.json", "categories.csv", "summary.md", "report.html")
_ASIDE = ".earlier"


def remove_verdicts(folder: Path) -> None:
    """Deletes them, so that a command which dies cannot leave an earlier green in its place."""
    for name in _VERDICTS:
        (folder / name).unlink(missing_ok=True)


class EarlierVerdict:
    """The same for pytest, which knows only later whether it has any perception test to run."""

    def __init__(self) -> None:
        self._moved: list[Path] = []

    def set_aside(self, folder: Path) -> None:
        for path in filter(Path.is_file, (folder / name for name in _VERDICTS)):
            (folder / _ASIDE).mkdir(exist_ok=True)
            path.replace(folder / _ASIDE / path.name)
            self._moved.append(path)

    def restore(self) -> bool:
        """Put back what this process set aside. False if that was nothing."""
        moved, self._moved = self._moved, []
        for path in moved:
            (path.parent / _ASIDE / path.name).replace(path)
            with suppress(OSError):  # It is not empty yet.
                (path.parent / _ASIDE).rmdir()
        return bool(moved)

    def discard(self, folder: Path) -> None:
        """A new run is being written to `folder`."""
        self._moved = []
        shutil.rmtree(folder / _ASIDE, ignore_errors=True)
