"""One row of a user's suite as an item."""

from __future__ import annotations

import functools
import os
import posixpath
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple, TypeVar

from pbench_fixtures.core.conversations import Conversation
from pbench_fixtures.core.digests import digest, digest_bytes
from pbench_fixtures.core.items import (
    IMAGE_PLACEHOLDER,
    OVERALL,
    BytesSource,
    Item,
    Media,
    Rubric,
)
from pbench_fixtures.core.text import count
from pbench_fixtures.media.messages import read_conversation
from pbench_fixtures.scoring.metrics import RubricLists
from pbench_fixtures.scoring.rubrics import answer_rubric, parse_choices, parse_rubrics
from pbench_fixtures.suites.user import columns, conversations
from pbench_fixtures.suites.user.columns import KNOWN, MEDIA, QUESTION, misnamed, spelling
from pbench_fixtures.suites.user.media import Locate, read_medium, values_of
from pbench_fixtures.suites.user.targets import target_rubrics
from pbench_fixtures.tables.cells import answers, as_label, as_text, listed, quoted
from pbench_fixtures.tables.folders import ARROW
from pbench_fixtures.tables.records import Problems, Record
from pbench_fixtures.tables.values import Bare, Cell, Value, to_json

DEFAULT_CATEGORY = "general"
DEFAULT_QUESTION = "Describe the image in detail."

_YES = ("true", "yes", "y", "1", "1.0", "x")
_NO = ("false", "no", "n", "0", "0.0", "")

T = TypeVar("T")
U = TypeVar("U")


class Origin(NamedTuple):
    """Where rows come from."""

    problems: Problems
    """Its `path` is what messages call the origin."""
    locate: Locate
    described: bool = False
    """A description has said which column is which field."""
    root: Path = Path()
    """Where the user's own metrics are imported from."""


class RowReader:
    """Reads a row as an item, a field at a time, so that one bad field does not hide the next."""

    def __init__(
        self, record: Record, origin: Origin, answer_cells: Mapping[str, Value] | None = None
    ) -> None:
        """`answer_cells` has the answer's columns as the source holds them, by their names."""
        self.answer_cells = answer_cells or {"answer": record.fields.get("answer")}
        self.record = record
        self.origin = origin
        self.where = origin.problems.path, record.place
        self.given = {name: value for name, value in record.fields.items() if not is_blank(value)}
        self.sound = True
        self.is_conversation = conversations.is_conversation(self.given)

    def refuse(self, cause: str) -> None:
        self.sound = False
        self.origin.problems.add(self.record.place, cause)

    def item(self, suite: str) -> Item:
        """Its media have no digests yet, and hold their content if the row does."""
        known = KNOWN + conversations.FIELDS if self.is_conversation else KNOWN
        unknown = {name: value for name, value in self.given.items() if name not in known}
        # An empty "image" or "choices" shows that the file knows the field and means to skip it.
        declared = {name: None for name in self.record.fields if name in KNOWN}
        if self.is_conversation:
            declared.setdefault("image", None)  # The name of a picture's file may be a slice.
        for name, _, remedy in () if self.origin.described else misnamed(declared | unknown):
            self.refuse(f"{quoted(name)} is not a field of a suite. {remedy}")
        question = self._attempt(self._question, "")
        media = self._attempt(self._media, ())
        options = self._attempt(self._choices, None)
        choices = options or ()
        answer: tuple[Rubric, ...] = ()
        if options is not None:
            answer = self._attempt(lambda: self._answer(choices), ())
        hard = self._attempt(lambda: self._rubrics("must_right", choices), RubricLists())
        soft = self._attempt(lambda: self._rubrics("easy_wrong", choices), RubricLists())
        # Neither the answer nor a file's content: correcting those changes an item, not its id.
        id = self._label("id") or digest(question, list(map(_as_written, media)), choices)[:12]
        item = Item(
            suite=suite,
            id=id,
            category=self._label("category") or DEFAULT_CATEGORY,
            question=question or DEFAULT_QUESTION,
            media=media,
            choices=choices,
            must_right=answer + hard.must_right + soft.must_right,
            easy_wrong=hard.easy_wrong + soft.easy_wrong,
            group=self._label("group"),
            critical=self._attempt(self._critical, False),
            slices=dict(sorted(_slices(unknown))),
        )
        if self.is_conversation and self.sound:
            item = self._attempt(functools.partial(self._as_conversation, item), item)
        if spelling(item.category) == OVERALL:
            self.refuse(f'"{OVERALL}" is the name of the whole suite\'s score. Rename the category')
        if self.sound:
            self._check_whole(item, asked=bool(question or item.conversation))
        return item

    def _as_conversation(self, item: Item) -> Item:
        if any(media.kind == "video" for media in item.media):
            raise ValueError('has a video, which a conversation cannot hold. Ask a "question"')
        from_arrow = self.origin.problems.path.lower().endswith(ARROW)
        written = conversations.read_written(self.given, from_arrow=from_arrow)
        read = functools.partial(
            read_medium, field="image", locate=self.origin.locate, place=short_place(*self.where)
        )
        # In LLaVA's form a mark is never text, so one without a picture is a mistake.
        pictures = item.media if item.media or "conversations" in self.given else None
        conversation, media = read_conversation(written.messages, written.fields, read, pictures)
        self._refuse_unsent_media(conversation)
        implied = parse_rubrics(target_rubrics(written, item.rubrics), choices=item.choices)
        own_id = self._label("id") or self._label("custom_id")
        return replace(
            item,
            id=own_id or digest(conversation.key, list(map(_as_written, media)))[:12],
            question=conversation.question,
            media=media,
            conversation=conversation,
            must_right=implied.must_right + item.must_right,
        )

    def _refuse_unsent_media(self, conversation: Conversation) -> None:
        """Raises if the row has media that the model would not get."""
        others = {k: v for k, v in self.given.items() if k not in KNOWN + conversations.FIELDS}
        if "<audio>" in conversation.messages_json and others.keys() & {"audio", "audios"}:
            raise ValueError('marks a sound with <audio>. Give it as an "input_audio" part')
        if conversation.part_types <= {"text"}:
            for name, meant, remedy in misnamed(others):
                if meant == "image":
                    raise ValueError(f"{quoted(name)} is not a field of a suite. {remedy}")

    def _check_whole(self, item: Item, asked: bool) -> None:
        # A file of requests may have no references. It is refused only if the run is gated.
        if not (item.labelled or item.conversation):
            self.refuse('has nothing to check. Give it an "answer", "must_right" or "easy_wrong"')
        elif not asked and (item.kind == "answer" or not item.media):
            self.refuse('has no question. Give it a "question"')
        elif item.critical and not item.must_right:
            self.refuse('is critical, but cannot miss. Give it an "answer" or "must_right"')
        images = sum(media.kind == "image" for media in item.media)
        for number in () if item.conversation else IMAGE_PLACEHOLDER.findall(item.question):
            if not 1 <= int(number) <= images:
                self.refuse(
                    f"the question places <|image_{number}|>, but the row has "
                    f"{count(images, 'image')}. They are numbered from 1"
                )

    def _attempt(self, read: Callable[[], T], otherwise: U) -> T | U:
        try:
            return read()
        except ValueError as error:
            self.refuse(str(error))
            return otherwise

    def _label(self, name: str) -> str:
        return self._attempt(lambda: as_label(self.given.get(name), name), "")

    def _question(self) -> str:
        texts = {name: as_text(self.given[name], name) for name in QUESTION if name in self.given}
        if len(set(texts.values())) > 1:
            raise ValueError(f"{' and '.join(map(quoted, texts))} each give the question. Keep one")
        return next(iter(texts.values()), "")

    def _choices(self) -> tuple[str, ...]:
        if "choices" not in self.given:
            return ()
        value = listed(self.given["choices"], "choices", "\n|")
        return () if value == [] else parse_choices(value)

    def _answer(self, choices: tuple[str, ...]) -> tuple[Rubric, ...]:
        if "answer" not in self.given:
            if choices:
                raise ValueError('has choices but no "answer". Give an option\'s letter or text')
            return ()
        return (answer_rubric(answers(self.given["answer"], choices), choices),)

    def _rubrics(self, name: str, choices: tuple[str, ...]) -> RubricLists:
        if name not in self.given:
            return RubricLists()
        value = self.given[name]
        if isinstance(value, Cell) or (isinstance(value, str) and value.lstrip()[0] in "[{"):
            value = listed(value, name)
        rubrics = []
        for each in value if isinstance(value, list) else [value]:
            if isinstance(each, Bare):
                raise ValueError(f"{name} holds {each}, which is not a rubric. Write a statement")
            if isinstance(each, str) and each.lstrip().startswith("{"):
                each = listed(each, name)
            if isinstance(each, dict):
                # Parquet gives every rubric every key.
                each = {
                    key: phrases for key, phrases in each.items() if phrases is not None
                } or each
            rubrics.append(each)
        return parse_rubrics(**{name: rubrics}, choices=choices, root=self.origin.root)

    def _critical(self) -> bool:
        text = as_text(self.given.get("critical"), "critical")
        if spelling(text) not in _YES + _NO:
            raise ValueError(f"critical is {quoted(text)}. Write true or false")
        return spelling(text) in _YES

    def _media(self) -> tuple[Media, ...]:
        fields = (*MEDIA, "images") if self.is_conversation else MEDIA
        names = [name for name in fields if name in self.given]
        if "file_name" in names and "image" in names:
            image = self.given["image"]
            if isinstance(image, str | list) and image != self.given["file_name"]:
                raise ValueError('"image" and "file_name" each give the image. Keep one')
            names.remove("file_name")
        media: list[Media | None] = []
        for name in names:
            locate, place = self.origin.locate, short_place(*self.where)
            for each in values_of(self.given[name], name, locate):
                read = functools.partial(read_medium, each, name, locate, place)
                media.append(self._attempt(read, None))
        return tuple(filter(None, media))


def short_place(file: str, place: str) -> str:
    """Such as "shop.csv, row 3"."""
    # Each row with media needs one, and a Path is slow to make.
    return f"{os.path.basename(file)}, {place}"  # noqa: PTH119


def is_blank(value: Value) -> bool:
    if isinstance(value, str):
        # A cell may hold megabytes, and its start nearly always tells.
        return not (as_text(value[:100], "a field") or as_text(value, "a field"))
    return not value


def _as_written(media: Media) -> str:
    if isinstance(media.source, BytesSource):
        return media.digest or digest_bytes(media.source.data)
    return posixpath.normpath(media.name.replace("\\", "/"))


def _slices(unknown: Mapping[str, Value]) -> Iterator[tuple[str, tuple[str, ...]]]:
    for name, value in unknown.items():
        if isinstance(value, dict):
            yield from _slices({f"{name}.{key}": each for key, each in value.items()})
            continue
        if isinstance(value, Cell) and value.lstrip().startswith(('["', "['", "[]")):
            try:
                value = listed(value, name)
            except ValueError:
                value = [value]
        texts = (
            each if isinstance(each, str) else to_json(each)
            for each in (value if isinstance(value, list) else [value])
            if isinstance(each, str | list | dict) and not is_blank(each)
        )
        if kept := tuple(as_text(text, name) for text in texts if not columns.is_content(text)):
            yield name, kept
