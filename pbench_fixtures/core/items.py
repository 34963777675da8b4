"""What a suite is made of. Items are small and can be pickled: they point to media, not hold it."""

from __future__ import annotations

import io
import json
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, BinaryIO, Literal, Protocol, TypeAlias

from pbench_fixtures.core.conversations import Conversation
from pbench_fixtures.core.digests import digest

Key: TypeAlias = tuple[str, str]
"""A suite and an item id."""

OVERALL = "overall"
PYTHON_SUITE = "python"
"""Holds the perception tests that are written in Python."""
IMAGE_PLACEHOLDER = re.compile(r"<\|image_(\d{1,9})\|>")


class Source(Protocol):
    """Where the bytes of an image or video come from."""

    def open(self) -> BinaryIO: ...


@dataclass(frozen=True, slots=True)
class FileSource:
    path: Path

    def open(self) -> BinaryIO:
        return self.path.open("rb")


@dataclass(frozen=True)
class BytesSource:
    data: bytes = field(repr=False)

    def open(self) -> BinaryIO:
        return io.BytesIO(self.data)


@dataclass(frozen=True, slots=True)
class Media:
    kind: Literal["image", "video"]
    name: str
    """What to call it in an error message."""
    digest: str
    """Changes whenever the content does. A drawn scene uses its description, not its pixels."""
    source: Source
    end_frame: int | None = None
    """Show only the frames before this one."""
    size: tuple[int, int] | None = None
    """Width and height, where they are known without opening the source."""
    published_as: str = ""
    """Its id in a fixed public data set. Fingerprints use it, so that a run without the file
    can be compared with one that has it. Replies are still reused only for an equal `digest`."""
    header: str = ""
    """The start of the data URI that a conversation gave it in. It is sent back with that."""
    pages: tuple[int, ...] = ()
    """The pages to show, counted from 1. Empty means all."""
    is_pdf: bool = False
    """Whether it is a PDF, or was drawn from one. It is known once `digest` is."""


@dataclass(frozen=True)
class Rubric:
    """One check on a reply.

    `answer`: the reply's answer is one of `values` (letters, if the item has choices).
    `says`, `never_says`: it mentions any, or none, of the phrases in `values`.
    `statement`: an LLM finds that it meets `values[0]`.
    `scorer`: the function named in `values[0]` gives it a value. For a built-in metric, the answer
    and the options follow as JSON, and then the field if the check is of one.
    """

    kind: Literal["answer", "says", "never_says", "statement", "scorer"]
    values: tuple[str, ...]

    def __str__(self) -> str:
        if self.kind == "statement":
            return self.values[0]
        if self.field is not None:
            return f'{"argument" if self.metric == "tool_call" else "field"} "{self.field}"'
        if self.metric == "tool_call":
            return f"calls {', '.join(json.loads(self.values[1])) or 'no tool'}"
        if self.metric == "detections":
            labels = sorted({each["label"] for each in json.loads(self.values[1])})
            return (
                f"detections of {', '.join(labels) or 'any label'}" if labels else "no detections"
            )
        if self.metric:
            return "is a JSON object" if self.metric == "json" else " ".join(self.values[:2])
        if self.kind == "scorer":
            return f"scorer {self.values[0]}"
        verb = {"answer": "answers", "says": "says", "never_says": "never says"}[self.kind]
        return f"{verb} " + " or ".join(f'"{value}"' for value in self.values)

    @property
    def metric(self) -> str:
        """The name of its built-in metric, if it has one."""
        return self.values[0] if self.kind == "scorer" and self.values[1:] else ""

    @property
    def field(self) -> str | None:
        """The field of a JSON object that it checks."""
        return self.values[3] if self.metric and self.values[3:] else None

    @property
    def is_code(self) -> bool:
        """Whether it is a function of the user's, and not data."""
        return self.kind == "scorer" and not self.metric

    @property
    def key(self) -> str:
        """What a baseline keeps of it. No digest could tell whether a user's scorer has changed."""
        return str(self) if self.is_code else digest(self.kind, self.values)[:8]


class Scorer(Rubric):
    """A callable as a rubric. The function is not a field, so a stored run has only its name."""

    __eq__, __hash__ = object.__eq__, object.__hash__

    def __init__(self, function: Callable[[str], object]) -> None:
        named = getattr(function, "func", function)  # Inside a functools.partial.
        super().__init__("scorer", (str(getattr(named, "__name__", type(named).__name__)),))
        self.function = function


class Metric(Protocol):
    """Scores the predictions of a benchmark's tasks."""

    def identity(self) -> str:
        """Changes whenever the same prediction might get another score."""

    def score(self, task: Task, prediction: str) -> tuple[float, Mapping[str, Any]]:
        """The score, and the measures from which the official figure is pooled."""


@dataclass(frozen=True)
class Task:
    """A prediction scored by a metric, such as tracking. Its reply is JSON."""

    name: str
    given: str
    """JSON that the backend may see, such as the box to start from."""
    truth: str | None
    """JSON that only the metric sees. None on a split without answers."""
    metric: Metric = field(compare=False, repr=False)


@dataclass(frozen=True)
class Item:
    """One question, picture to describe or task, with what its reply is checked against."""

    suite: str
    id: str
    category: str
    question: str
    media: tuple[Media, ...] = ()
    choices: tuple[str, ...] = ()
    must_right: tuple[Rubric, ...] = ()
    easy_wrong: tuple[Rubric, ...] = ()
    task: Task | None = None
    group: str = ""
    """Items that are not independent share one. Empty means those that share media."""
    critical: bool = False
    slices: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    full_size: bool = False
    """Never resize: the question is about pixel coordinates, or about the picture's very bytes."""
    conversation: Conversation | None = None
    """What is sent in place of `question`, which then has the user's last words."""

    @property
    def answers(self) -> tuple[str, ...]:
        """The accepted short answers, if it has any."""
        return next((rubric.values for rubric in self.must_right if rubric.kind == "answer"), ())

    @property
    def kind(self) -> Literal["answer", "caption", "task"]:
        if self.task:
            return "task"
        return "answer" if self.answers or self.choices else "caption"

    @property
    def labelled(self) -> bool:
        if self.task:
            return self.task.truth is not None
        return bool(self.must_right or self.easy_wrong)

    @property
    def key(self) -> Key:
        return self.suite, self.id

    @property
    def rubrics(self) -> tuple[Rubric, ...]:
        return self.must_right + self.easy_wrong

    @cached_property
    def asked(self) -> str:
        """Changes when the model is asked something else, and not with the references."""
        wording = None if self.conversation else self.kind
        return digest(*self._shown(), wording, self.task and (self.task.name, self.task.given))

    @cached_property
    def fingerprint(self) -> str:
        """Changes when the item would measure something else."""
        return digest(
            *self._shown(),
            [(rubric.kind, rubric.values) for rubric in self.must_right],
            [(rubric.kind, rubric.values) for rubric in self.easy_wrong],
            self.task and (self.task.name, self.task.given, self.task.truth),
        )

    def _shown(self) -> tuple[object, ...]:
        media = [(media.published_as or media.digest, media.end_frame) for media in self.media]
        return self.conversation.key if self.conversation else self.question, media, self.choices


@dataclass(frozen=True)
class Suite:
    """The sampled items of one source, in the suite's stable order."""

    name: str
    items: tuple[Item, ...]
    builtin: bool = True
    max_tokens: int | None = None
    """The cap on a reply that it needs, unless the user sets one."""
    max_image_side: int | None = None
    """The image size that it needs, unless the user sets one. 0 keeps the size."""
    prompt: str | None = None
    """Its template, with `{question}` in it, unless the user gives one."""
    extra_body: Mapping[str, Any] = field(default_factory=dict)
    """More fields for each request to an endpoint. The user's own come first."""
    media_last: bool = False
    """Media without a placeholder follow the text. By default they come before it."""
    guesses: Mapping[str, str] | None = None
    """The blind backend's reply by item id, where the suite has a better prior than its sample."""
    notes: tuple[str, ...] = ()
    """What the user should know about this sample: a licence, a category that came up short."""
    perturbation: str = ""
    """What was done to the items of the clean suite, if it is not that."""
    source_ids: frozenset[str] | None = None
    """Every id that the source has. It tells a removed item from one that was not sampled."""
