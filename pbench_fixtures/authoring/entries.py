"""One image in the draft, and the fields that a person can edit."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Any, Literal, TypeAlias, get_args

from pbench_fixtures.core.items import OVERALL, Rubric
from pbench_fixtures.scoring.rubrics import parse_rubric
from pbench_fixtures.tables.cells import as_label, as_text, quoted
from pbench_fixtures.tables.records import field_name

Status: TypeAlias = Literal["drafted", "confirmed", "rejected", "discarded", "failed"]

LABELS: Mapping[Status, str] = {"drafted": "model-labelled", "confirmed": "confirmed by a person"}
"""The statuses that make an item, and what the suite says of each."""

_STATUSES: tuple[Status, ...] = get_args(Status)


@dataclass(frozen=True)
class Entry:
    id: str
    image: str
    """A path from the draft's folder."""
    status: Status
    reason: str = ""
    """Why it was discarded, or what failed."""
    category: str = ""
    group: str = ""
    critical: bool = False
    caption: str = ""
    must_right: tuple[Rubric, ...] = ()
    easy_wrong: tuple[Rubric, ...] = ()
    dropped: tuple[str, ...] = ()
    models: tuple[str, ...] = ()
    image_digest: str = ""
    """The content that the rubrics are about."""
    pool_digests: tuple[str, ...] = ()
    """The captions already searched for errors, so that a deleted rubric does not come back."""
    decision: str = ""
    """The mark of the review page's last decision on it, by which the log is looked up."""
    source: str = field(default="", compare=False, repr=False)
    """The document as it was typed, comments included."""

    @property
    def rubrics(self) -> tuple[Rubric, ...]:
        return self.must_right + self.easy_wrong


_FIELDS = tuple(each.name for each in fields(Entry) if each.name != "source")


def read_entry(document: object) -> Entry:
    """Raises ValueError with the cause and the remedy."""
    if not isinstance(document, dict):
        raise ValueError('not an entry. Write fields such as "id: ..." after each line of ---')
    given = {field_name(name): value for name, value in document.items()}
    if len(given) < len(document):
        raise ValueError("a field is given twice, in two spellings. Keep one")
    if unknown := [name for name in given if name not in _FIELDS]:
        raise ValueError(f"{quoted(unknown[0])} is not a field. Use {', '.join(_FIELDS)}")

    def label(name: str) -> str:
        return as_label(given.get(name), name)

    def listed(name: str) -> list[object]:
        value = given.get(name) or []
        return value if isinstance(value, list) else [value]

    def texts(name: str) -> tuple[str, ...]:
        return tuple(as_text(each, name) for each in listed(name))

    for name in ("id", "image", "status"):
        if not label(name):
            raise ValueError(f'has no "{name}". Put it back, or delete the whole entry')
    status = next((each for each in _STATUSES if each == label("status").lower()), None)
    if status is None:
        raise ValueError(f"status is {quoted(label('status'))}. Use {', '.join(_STATUSES)}")
    if label("critical").lower() not in ("", "true", "false"):
        raise ValueError(f"critical is {quoted(label('critical'))}. Write true or false")
    entry = Entry(
        id=label("id"),
        # As typed, since a file's name may hold the very characters that text is cleaned of.
        image=str(given["image"]),
        status=status,
        reason=as_text(given.get("reason"), "reason"),
        category=read_category(given.get("category")),
        group=label("group"),
        critical=label("critical").lower() == "true",
        caption=as_text(given.get("caption"), "caption"),
        must_right=tuple(map(read_rubric, listed("must_right"))),
        easy_wrong=tuple(map(read_rubric, listed("easy_wrong"))),
        dropped=texts("dropped"),
        models=texts("models"),
        image_digest=label("image_digest"),
        pool_digests=texts("pool_digests"),
        decision=label("decision"),
    )
    if status in LABELS and not entry.must_right:
        raise ValueError("has no Must-Right rubric. Add one, or reject the image")
    return entry


def read_category(value: object) -> str:
    category = as_label(value, "category")
    if category.casefold().rstrip(".") == OVERALL:
        raise ValueError(
            f'"{OVERALL}" is the name of the whole suite\'s score. Rename the category'
        )
    return category


def read_rubric(value: object) -> Rubric:
    """As in a suite file, or {"statement": text}."""
    if isinstance(value, dict) and value.keys() == {"statement"}:
        value = as_text(value["statement"], "a statement")
    rubric = parse_rubric(value)
    if rubric.kind not in ("says", "never_says", "statement"):
        raise ValueError(f"{quoted(value)} is not for a draft. Use phrases or a statement")
    # A suite file would read such text as JSON.
    if rubric.kind == "statement" and rubric.values[0][:1] in ("", "{"):
        raise ValueError(f"{quoted(value)} is not a statement. Start it with a word")
    return rubric


def written(entry: Entry) -> dict[str, Any]:
    """The fields that are set, with rubrics as a suite file has them."""
    values = {name: getattr(entry, name) for name in _FIELDS}
    for name in ("must_right", "easy_wrong"):
        values[name] = [
            rubric.values[0] if rubric.kind == "statement" else {rubric.kind: rubric.values}
            for rubric in values[name]
        ]
    values["dropped"] = list(entry.dropped)
    return {name: value for name, value in values.items() if value}
