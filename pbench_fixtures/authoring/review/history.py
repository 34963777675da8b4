"""What follows from the log: the decisions that the draft lacks, and what undoing one gives.

Each decision leaves its mark in the entry's `decision` field. An entry with the latest mark comes
from that decision, so whatever else differs in it was edited on purpose. An entry with another mark
comes from a copy of the draft that never had the decision.
"""

from __future__ import annotations

import secrets
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from pbench_fixtures.authoring.entries import LABELS, Entry
from pbench_fixtures.authoring.review.log import Record
from pbench_fixtures.authoring.suite import image_of, obstacle

TYPED = ("category", "caption", "must_right", "easy_wrong")
"""The fields that the page has an editor for."""
DECIDED = ("confirmed", "rejected")

_SET_BY_DECISIONS = ("status", "reason", "image_digest", *TYPED)


@dataclass(frozen=True)
class Offer:
    """A decision that the draft lacks."""

    found: Entry | None
    restored: Entry
    own: tuple[str, ...] = ()
    """The fields in which `found` has something that the log has never seen."""


def marked(entry: Entry) -> Entry:
    return replace(entry, decision=secrets.token_hex(6))


class History:
    def __init__(self, records: Sequence[Record]) -> None:
        self._records = records
        self._by_mark: dict[str, Record] = {}
        for record in records:
            if record.after.decision and record.action not in ("undo", "dismiss"):
                self._by_mark.setdefault(record.after.decision, record)

    def undone(self, entry: Entry) -> Entry | None:
        """The entry before its last decision, with any edits by hand since. None if unknown."""
        record = self._by_mark.get(entry.decision)
        if record is None or record.before is None or record.action == "reopen":
            return None
        if record.after.status != entry.status:
            return None
        earlier = {
            name: getattr(record.before, name)
            for name in (*_SET_BY_DECISIONS, "decision")
            if getattr(entry, name) == getattr(record.after, name)
        }
        undone = replace(entry, **earlier)
        return undone if undone.must_right or undone.status not in LABELS else None

    def offers(self, entries: Mapping[str, Entry], folder: Path) -> dict[str, Offer]:
        """By id. An offer lasts until a later record, such as its dismissal, takes its place."""
        by_image = {entry.image: entry.id for entry in entries.values()}
        by_entry: dict[str, list[Record]] = defaultdict(list)
        for record in self._records:
            id = record.after.id
            # An entry may have been given another id by hand.
            by_entry[id if id in entries else by_image.get(record.after.image, id)].append(record)
        offers = {}
        for id, records in by_entry.items():
            if records[-1].action != "dismiss" and (
                offer := _offer(entries.get(id), records, folder)
            ):
                offers[id] = offer
        return offers


def _offer(found: Entry | None, records: Sequence[Record], folder: Path) -> Offer | None:
    decided = records[-1].after
    if found is None:
        is_wanted = decided.status in DECIDED and _has_image(decided, folder)
        return Offer(None, decided) if is_wanted else None
    if found.decision == decided.decision or _is_of_a_new_image(found, decided, folder):
        return None
    versions = [entry for each in records for entry in (each.before, each.after) if entry]
    own = tuple(
        name
        for name in TYPED
        if all(getattr(found, name) != getattr(version, name) for version in versions)
    )
    # The draft keeps its own text in a field that no decision has changed.
    kept = [name for name in own if found.must_right and not _was_changed(name, records)]
    values = {name: getattr(decided, name) for name in _SET_BY_DECISIONS if name not in kept}
    restored = replace(found, **values)
    if restored == found:
        return None
    # Undo then brings back the draft's own text, and otherwise goes back through the decisions.
    restored = marked(restored) if own else replace(restored, decision=decided.decision)
    return Offer(found, restored, own)


def _was_changed(name: str, records: Sequence[Record]) -> bool:
    return any(
        each.before and getattr(each.before, name) != getattr(each.after, name)
        for each in records
        if each.action != "dismiss"
    )


def _has_image(entry: Entry, folder: Path) -> bool:
    try:
        image_of(entry, folder)
    except ValueError:
        return False
    return True


def _is_of_a_new_image(found: Entry, decided: Entry, folder: Path) -> bool:
    """Whether the image was replaced after the decision, and its entry was drafted again."""
    digests = {found.image_digest, decided.image_digest}
    return len(digests - {""}) == 2 and not obstacle(found, folder)
