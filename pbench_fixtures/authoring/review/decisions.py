"""Entries as the review page shows them, and a person's decisions on their way into the draft."""

from __future__ import annotations

import functools
from contextlib import suppress
from dataclasses import replace
from typing import Any, Literal

import msgspec

from pbench_fixtures.authoring.domains import DOMAINS
from pbench_fixtures.authoring.draft import Draft
from pbench_fixtures.authoring.entries import Entry, read_entry, written
from pbench_fixtures.authoring.review.history import DECIDED, TYPED, History, Offer, marked
from pbench_fixtures.authoring.review.log import Action, DecisionLog, Record
from pbench_fixtures.authoring.suite import contradicted, image_of, obstacle
from pbench_fixtures.core.digests import digest, digest_bytes
from pbench_fixtures.core.errors import ItemError
from pbench_fixtures.core.settings import MediaSettings
from pbench_fixtures.media.prepare import Preparer, image_size, thumbnail

_LARGE = MediaSettings(max_side=2560)
_FULL = MediaSettings(max_side=0, jpeg_quality=95, pdf_dpi=300)
_SMALL_SIDE = 128


class Conflict(Exception):
    """The entry is no longer the one that the person looked at."""


class _Decision(msgspec.Struct, tag_field="action"):
    id: str
    revision: str


class Accept(_Decision, tag="accept"):
    picture: str
    category: str
    caption: str
    must_right: list[dict[str, str | list[str]]]
    easy_wrong: list[dict[str, str | list[str]]]


class Reject(_Decision, tag="reject"):
    pass


class Undo(_Decision, tag="undo"):
    pass


class Reopen(_Decision, tag="reopen"):
    """Takes back only the status, of an entry whose decision the log does not have."""


Decision = Accept | Reject | Undo | Reopen


class Answer(msgspec.Struct):
    """To offers, each given by its entry's id and by the revision that the person saw."""

    action: Literal["restore", "dismiss"]
    offers: dict[str, str]


class Reviewer:
    """Remembers no decision: each answer comes from the draft and the log as they are on disk."""

    def __init__(self, draft: Draft) -> None:
        self._draft = draft
        self._log = DecisionLog(draft.folder)
        self._preparer = Preparer(draft.cache())
        self._contradicted = functools.cache(contradicted)
        self._history()  # A log from a later pbench is refused before anything is written.
        with draft.following() as entries:
            self._entries = entries

    def listing(self, known: str) -> dict[str, Any] | None:
        """None if the page has this version of the files already."""
        self._require_draft()
        version = digest_bytes(self._draft.path.read_bytes() + self._log.contents())
        if version == known:
            return None
        with self._draft.following() as entries:
            history = self._history()
        self._entries = entries
        offers = history.offers(entries, self._draft.folder)
        return {
            "version": version,
            "folder": str(self._draft.folder),
            "key": digest(str(self._draft.path.resolve())),
            "domains": list(DOMAINS),
            "entries": [self._view(entry, history) for entry in entries.values()],
            "offers": [self._offer_view(offer, history) for offer in offers.values()],
        }

    def picture(self, id: str, *, size: str) -> tuple[bytes, str]:
        """Always a JPEG or PNG that pbench has checked, never just any file that a draft names."""
        image = image_of(self._find(id, self._entries), self._draft.folder)
        if size == "thumbnail":
            return thumbnail(image, _SMALL_SIDE), "image/jpeg"
        picture = self._preparer.only_picture(image, _FULL if size == "full" else _LARGE)
        return picture.data, picture.mime

    def decide(self, decision: Decision) -> dict[str, Any]:
        self._require_draft()
        with self._draft.editing() as entries:
            old, history = self._find(decision.id, entries), self._history()
            if digest(written(old)) != decision.revision:
                raise Conflict(
                    f"The entry has just changed in {self._draft.path.name}. "
                    "Check it, and decide again."
                )
            if old.id in history.offers(entries, self._draft.folder):
                raise Conflict(
                    f"{self._draft.path.name} lacks an earlier decision on this entry. "
                    "Restore or dismiss that one first."
                )
            action, new = self._outcome(decision, old, history)
            if new != old:
                new = new if action == "undo" else marked(new)
                # First, so that after a kill the log has the decision and the page offers it.
                self._log.append([Record(action, old, new)])
                entries[old.id] = new
        return self._view(new, self._history())

    def answer(self, answer: Answer) -> None:
        """Restores or dismisses all of the offers, or none."""
        self._require_draft()
        with self._draft.editing() as entries:
            standing = self._history().offers(entries, self._draft.folder)
            for id, revision in answer.offers.items():
                if id not in standing or _revision(standing[id]) != revision:
                    raise Conflict(f"{id} has just changed. Check it, and decide again.")
            offers = [standing[id] for id in answer.offers]
            self._log.append(Record(answer.action, each.found, each.restored) for each in offers)
            if answer.action == "restore":
                entries |= {each.restored.id: each.restored for each in offers}

    def _history(self) -> History:
        records, _ = self._log.read()
        return History(records)

    def _outcome(self, decision: Decision, old: Entry, history: History) -> tuple[Action, Entry]:
        match decision:
            case Accept():
                return "accept", self._accepted(old, decision)
            case Reject():
                return "reject", replace(old, status="rejected")
            case Reopen():
                return "reopen", replace(old, status="drafted" if old.must_right else "failed")
            case Undo():
                undone = history.undone(old)
                if undone is None:
                    raise Conflict(f"{self._log.path.name} has no decision to undo on this entry.")
                return "undo", undone

    def _require_draft(self) -> None:
        if not self._draft.path.is_file():
            raise Conflict(
                f"{self._draft.path} has been renamed, moved or deleted. "
                "Put it back, and the page will go on."
            )

    def _find(self, id: str, entries: dict[str, Entry]) -> Entry:
        if id not in entries:
            raise Conflict(
                f"{self._draft.path.name} no longer has the entry {id}: it was deleted, or got "
                "another id. Put it back to decide on it."
            )
        return entries[id]

    def _accepted(self, old: Entry, decision: Accept) -> Entry:
        try:
            image = image_of(old, self._draft.folder)
        except ValueError:
            raise Conflict(obstacle(old, self._draft.folder)) from None
        self._preparer.only_picture(image, _LARGE)  # Nobody can have checked a broken one.
        if image.digest != decision.picture:
            raise Conflict("The image file has just changed. Check the new one, and decide again.")
        typed = {name: getattr(decision, name) for name in TYPED}
        confirmed = replace(old, status="confirmed", reason="", image_digest=image.digest)
        try:
            entry = read_entry(msgspec.json.decode(msgspec.json.encode(written(confirmed))) | typed)
        except ValueError as error:
            raise ValueError(f"{old.id}: {error}.") from None
        if not entry.caption:
            raise ValueError("The golden caption is empty. Describe the image, or reject it.")
        return entry

    def _offer_view(self, offer: Offer, history: History) -> dict[str, Any]:
        return {
            "id": offer.restored.id,
            "revision": _revision(offer),
            "restored": self._view(offer.restored, history),
            "own": offer.own,
        }

    def _view(self, entry: Entry, history: History) -> dict[str, Any]:
        way_back = "reopen" if entry.status in DECIDED else ""
        picture = ""
        with suppress(ValueError, ItemError):
            image = image_of(entry, self._draft.folder)
            picture = image.digest if image_size(image) else ""
        return {
            **{name: getattr(entry, name) for name in ("id", "status", "reason", "category")},
            **{name: getattr(entry, name) for name in ("caption", "dropped", "models")},
            "rubrics": {name: getattr(entry, name) for name in ("must_right", "easy_wrong")},
            "failing": self._contradicted(entry),
            "picture": picture,
            "obstacle": obstacle(entry, self._draft.folder),
            "revision": digest(written(entry)),
            "back": "undo" if history.undone(entry) else way_back,
        }


def _revision(offer: Offer) -> str:
    """Without the new mark, which is drawn anew each time that the offer is worked out."""
    return digest(
        offer.found and written(offer.found), written(replace(offer.restored, decision=""))
    )
