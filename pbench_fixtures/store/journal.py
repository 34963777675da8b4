"""Replies and verdicts, written to SQLite as they arrive, so that none is paid for twice.

A scope says whose replies they are: a known model's, or one attempt at a run's.
"""

from __future__ import annotations

import sqlite3
import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple, TypeVar

import msgspec
from filelock import FileLock

from pbench_fixtures.core.errors import FatalError

FORMAT = 1
FILE = "journal.sqlite"

_SCHEMA = f"""
PRAGMA journal_mode = WAL;
CREATE TABLE IF NOT EXISTS entries (
    scope TEXT NOT NULL, key TEXT NOT NULL, value BLOB NOT NULL, PRIMARY KEY (scope, key)
);
CREATE TABLE IF NOT EXISTS attempts (
    run TEXT NOT NULL, scope TEXT NOT NULL, started REAL NOT NULL
);
PRAGMA user_version = {FORMAT};
"""

T = TypeVar("T")


class Attempt(NamedTuple):
    run: str
    scope: str
    started: float


class Journal:
    """Safe to share between threads, and between runs that use the same folder."""

    def __init__(self, folder: Path) -> None:
        self._path = folder / FILE
        self._lock = threading.Lock()
        with self._guarded():
            folder.mkdir(parents=True, exist_ok=True)
            # SQLite does not wait for another process while it switches a new file to WAL.
            with FileLock(folder / "journal.lock"):
                self._db = sqlite3.connect(
                    self._path, timeout=60, isolation_level=None, check_same_thread=False
                )
                (version,) = self._db.execute("PRAGMA user_version").fetchone()
                if version > FORMAT:
                    raise FatalError(
                        f"{self._path}: written by a newer pbench (format {version}). "
                        "Upgrade pbench, or pass another --pb-cache."
                    )
                if version < FORMAT:
                    self._db.executescript(_SCHEMA)
            self._db.execute("PRAGMA synchronous = NORMAL")

    def get(self, scope: str, key: str, kind: type[T]) -> T | None:
        with self._guarded():
            row = self._db.execute(
                "SELECT value FROM entries WHERE scope = ? AND key = ?", (scope, key)
            ).fetchone()
            return msgspec.json.decode(row[0], type=kind) if row else None

    def put(self, scope: str, key: str, value: object) -> None:
        with self._guarded():
            self._db.execute(
                "INSERT OR REPLACE INTO entries VALUES (?, ?, ?)",
                (scope, key, msgspec.json.encode(value)),
            )

    def keep_first(self, scope: str, key: str, value: T) -> T:
        """Stores `value` unless the key has one already, and returns the one that is stored."""
        with self._guarded():
            self._db.execute(
                "INSERT OR IGNORE INTO entries VALUES (?, ?, ?)",
                (scope, key, msgspec.json.encode(value)),
            )
        return self.get(scope, key, type(value)) or value

    def begin(self, run: str) -> str:
        """The scope of a new attempt at `run`."""
        scope = uuid.uuid4().hex
        with self._guarded():
            self._db.execute("INSERT INTO attempts VALUES (?, ?, ?)", (run, scope, time.time()))
        return scope

    def latest(self, run: str, other: str) -> Attempt | None:
        """The last attempt at either."""
        with self._guarded():
            row = self._db.execute(
                "SELECT * FROM attempts WHERE run IN (?, ?) ORDER BY rowid DESC LIMIT 1",
                (run, other),
            ).fetchone()
        return Attempt(*row) if row else None

    def withdraw(self, scope: str) -> None:
        with self._guarded():
            self._db.execute("DELETE FROM attempts WHERE scope = ?", (scope,))

    def close(self) -> None:
        with self._lock:
            self._db.close()

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        try:
            with self._lock:
                yield
        except (sqlite3.Error, OSError, msgspec.DecodeError) as error:
            raise FatalError(
                f"{self._path}: the journal cannot be used ({error}). "
                "Free some disk space, move the file away, or pass another --pb-cache."
            ) from None
