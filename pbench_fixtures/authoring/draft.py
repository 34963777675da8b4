"""The output folder: draft.yaml, which people edit, and suite.jsonl, which follows from it."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from filelock import FileLock

from pbench_fixtures.authoring.documents import comments, edited_document, new_document
from pbench_fixtures.authoring.entries import Entry, read_entry
from pbench_fixtures.authoring.suite import encode_suite, included
from pbench_fixtures.core.atomic import write_atomically
from pbench_fixtures.core.digests import digest_bytes
from pbench_fixtures.core.errors import UsageError
from pbench_fixtures.tables.cells import quoted
from pbench_fixtures.tables.records import Problems
from pbench_fixtures.tables.values import Malformed, Value, parse_yaml

FORMAT = 2
"""Version 1 is the same, but for the field `decision`."""
_READABLE = ("1", "2")

_HEADER = f"""\
# The source of suite.jsonl. After an edit here, run: pbench author build FOLDER
# Set an entry's status to "confirmed" once you have checked it, or to "rejected" to leave it out.
format: {FORMAT}
"""
# YAML allows this nowhere but between documents.
_DOCUMENT_START = re.compile(r"^(?=---(?:\s|$))", re.MULTILINE)
_FORMAT_LINE = re.compile(r"^format:[ \t]+[^\s#]+", re.MULTILINE)
_SUITE_DIGEST = re.compile(r"^suite_digest:(?:[ \t]+[^\s#]+)?", re.MULTILINE)


@dataclass
class _Contents:
    header: str
    suite_digest: str
    entries: dict[str, Entry]


class Draft:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.path = folder / "draft.yaml"
        self.suite = folder / "suite.jsonl"
        self.set_aside: list[Path] = []
        """Where suite files went that pbench is not known to have written."""

    def cache(self) -> Path:
        """Holds the journal, so that one draft never reuses the replies that another got."""
        cache = self.folder / ".pbench"
        if not (cache / ".gitignore").exists():
            write_atomically({cache / ".gitignore": b"*\n"}, durable=False)
        return cache

    def require(self) -> Draft:
        if not self.path.is_file():
            raise UsageError(
                f"{self.folder} has no {self.path.name}. "
                "Give the folder that --out named in: pbench author draft"
            )
        return self

    def read(self) -> dict[str, Entry]:
        """The entries by id, or one `UsageError` with everything that is wrong in them."""
        return self._read().entries

    def build(self) -> None:
        with self.editing():
            pass

    @contextmanager
    def editing(self) -> Iterator[dict[str, Entry]]:
        """The entries as they are on disk now. Both files are written from what becomes of them."""
        with self._lock():
            before = self._read()
            entries = dict(before.entries)
            yield entries
            suite = encode_suite(included(entries.values(), self.folder))
            draft = {self.path: _encode(before, entries, digest_bytes(suite))}
            self._write(draft, suite, before.suite_digest)

    @contextmanager
    def following(self) -> Iterator[dict[str, Entry]]:
        """The entries, with the suite made to agree. The draft, maybe open in an editor, stays."""
        with self._lock():
            found = self._read()
            suite = encode_suite(included(found.entries.values(), self.folder))
            self._write({}, suite, found.suite_digest)
            yield found.entries

    def _lock(self) -> FileLock:
        return FileLock(self.cache() / "draft.lock")

    def _write(self, files: dict[Path, bytes], suite: bytes, named_in_draft: str) -> None:
        """Writes `files` and the suite. A suite that pbench did not write is set aside first."""
        # An older copy of the draft does not name the suites that were written after it.
        record = self.cache() / "suite-digests"
        written = set(record.read_text("ascii", "replace").split() if record.exists() else [])
        found = self.suite.read_bytes() if self.suite.exists() else b""
        content = digest_bytes(found.removeprefix(b"\xef\xbb\xbf").replace(b"\r\n", b"\n"))
        aside = {}
        if found and content not in {*written, named_in_draft, digest_bytes(suite)}:
            aside[self.folder / f"suite.edited-{content[:8]}.jsonl"] = found
        if digest_bytes(suite) not in written:
            with record.open("a") as file:
                file.write(f"{digest_bytes(suite)}\n")
        # An emptied suite is written too, or its last item could never be rejected.
        write_atomically(aside | files | ({} if suite == found else {self.suite: suite}))
        self.set_aside += aside

    def _read(self) -> _Contents:
        if not self.path.exists():
            if self.suite.exists():
                raise UsageError(
                    f"{self.suite} has no {self.path.name} beside it, and would be overwritten. "
                    "Move it away, or choose another --out."
                )
            return _Contents(_HEADER, "", {})
        try:
            text = self.path.read_text(encoding="utf-8-sig").removesuffix("\n") + "\n"
        except UnicodeDecodeError:
            raise UsageError(f"{self.path}: not UTF-8 text. Save it as UTF-8.") from None
        problems = Problems(self.path)
        (_, header, fields), *documents = _documents(text, problems) or [(1, "", None)]
        if not isinstance(fields, dict) or "format" not in fields:
            problems.raise_any()
        contents = _Contents(header, self._suite_digest(fields), {})
        for line, source, document in documents:
            try:
                entry = read_entry(document)
                if entry.id in contents.entries:
                    raise ValueError(f"id {quoted(entry.id)} is used twice. Change one")
                contents.entries[entry.id] = replace(entry, source=source)
            except ValueError as error:
                problems.add(f"entry at line {line}", str(error))
        problems.raise_any()
        return contents

    def _suite_digest(self, header: Value) -> str:
        known = {"format", "suite_digest"}
        if isinstance(header, dict) and header.get("format", str(FORMAT)) not in _READABLE:
            raise UsageError(
                f"{self.path}: the draft has format {quoted(header['format'])}, and this pbench "
                f"reads up to {FORMAT}. Upgrade pbench."
            )
        if not isinstance(header, dict) or "format" not in header or header.keys() - known:
            raise UsageError(
                f'{self.path}: not a draft. It must start with "format: {FORMAT}", '
                "and have a line of --- before each entry."
            )
        return str(header.get("suite_digest"))


def _documents(text: str, problems: Problems) -> list[tuple[int, str, Value]]:
    """Each document's first line, text and value. Comments that stand alone join a neighbour."""
    found: list[tuple[int, str, Value]] = []
    line, leading = 1, ""
    for source in _DOCUMENT_START.split(text):
        try:
            values = [value for value in parse_yaml(source) if value is not None]
        except Malformed as error:
            problems.add(f"line {line + (error.line or 1) - 1}", str(error))
        else:
            if len(values) > 1:
                problems.add(f"line {line}", "holds two entries. Put a line of --- before each")
            elif values:
                found.append((line, source if found else leading + source, values[0]))
            elif found:
                start, previous, value = found.pop()
                found.append((start, previous + "".join(comments(source)), value))
            else:
                leading += "".join(comments(source))
        line += source.count("\n")
    return found


def _encode(before: _Contents, entries: dict[str, Entry], suite_digest: str) -> bytes:
    line = f"suite_digest: {suite_digest}"
    header, found = _SUITE_DIGEST.subn(line, before.header)
    if any(entry.decision for entry in entries.values()):
        header = _FORMAT_LINE.sub(f"format: {FORMAT}", header)
    documents = (
        edited_document(before.entries[id], entry) if id in before.entries else new_document(entry)
        for id, entry in entries.items()
    )
    return "".join([header, "" if found else f"{line}\n", *documents]).encode()
