"""What goes to a model and what comes back. A request never holds the reference answer."""

from __future__ import annotations

import base64
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, Protocol, TypeAlias, runtime_checkable

from pbench_fixtures.core.conversations import parts_of
from pbench_fixtures.core.errors import ItemError
from pbench_fixtures.core.items import Media
from pbench_fixtures.core.logprobs import Token
from pbench_fixtures.core.tool_calls import ToolCall, with_calls

Finish: TypeAlias = Literal["stop", "truncated", "refused"]
Units: TypeAlias = Literal["pixels", "0-1", "0-100", "0-1000", "0-1000-yx", "qwen2.5"]


@dataclass(frozen=True)
class Picture:
    """An upright, opaque JPEG or PNG: an image, or a frame of a video."""

    data: bytes = field(repr=False)
    mime: str
    width: int
    height: int
    seconds: float | None = None
    """When a frame is shown. None for a still image."""


@dataclass(frozen=True)
class Sound:
    """A video's sound track, as a mono 16 kHz WAV file."""

    data: bytes = field(repr=False)


Part: TypeAlias = str | Picture | Sound


@dataclass(frozen=True)
class TaskInput:
    """What a Python backend needs for a task such as tracking, which sampled frames cannot give."""

    name: str
    given: str
    """JSON."""
    video: Media | None
    """`video.source.open()` gives the whole file. None under `--pb-no-media`."""


@dataclass(frozen=True)
class Message:
    """One message of a conversation."""

    written: Mapping[str, Any] = field(repr=False)
    """In the form of Chat Completions, with each file as a data URI."""
    parts: tuple[Part, ...]
    """Its texts and, unless the model is a server, its pictures."""


@dataclass(frozen=True)
class Request:
    parts: tuple[Part, ...]
    """Text and media in the order that the model should get them."""
    max_tokens: int
    temperature: float = 0.0
    system: str | None = None
    suite: str = ""
    id: str = ""
    task: TaskInput | None = None
    extra_body: Mapping[str, Any] = field(default_factory=dict, hash=False)
    """More fields that the suite or the conversation wants in the body of the request."""
    conversation: tuple[Message, ...] = field(default=(), hash=False)
    """The user's own messages. `system` and `parts` then have their content, without the roles."""
    image_detail: str | None = None
    top_logprobs: int = 0
    """How many of the likeliest tokens `Reply.logprobs` should list. 0 if it is not wanted."""

    @property
    def text(self) -> str:
        return "\n".join(part for part in self.parts if isinstance(part, str))

    @property
    def pictures(self) -> tuple[Picture, ...]:
        pictures = tuple(part for part in self.parts if isinstance(part, Picture))
        written = (part for each in self.conversation for part in parts_of(each.written))
        if sum(part["type"] == "image_url" for part in written) > len(pictures):
            raise ItemError(
                "The backend wants the bytes of a picture that is given by its URL. Give a path "
                "to a copy of it, or let pbench download it with --pb-fetch-urls."
            )
        return pictures

    @property
    def tools(self) -> list[dict[str, Any]]:
        return list(self.extra_body.get("tools") or ())

    @property
    def messages(self) -> list[Mapping[str, Any]]:
        """The request in the form of Chat Completions, whether or not it is a conversation."""
        return self.messages_with(
            lambda picture: data_uri(f"data:{picture.mime};base64", picture.data)
        )

    def messages_with(self, url_of: Callable[[Picture], object]) -> list[Mapping[str, Any]]:
        """`messages`, with `url_of` for each picture that pbench placed in a plain question."""
        if self.conversation:
            return [message.written for message in self.conversation]

        def written(part: Part) -> Mapping[str, Any]:
            if isinstance(part, str):
                return {"type": "text", "text": part}
            if isinstance(part, Picture):
                return image_part(url_of(part), self.image_detail)
            sound = {"data": base64.b64encode(part.data).decode(), "format": "wav"}
            return {"type": "input_audio", "input_audio": sound}

        system = [{"role": "system", "content": self.system}] if self.system else []
        # Text-only servers may not take a list of parts.
        is_plain = all(isinstance(part, str) for part in self.parts)
        content = self.text if is_plain else [written(part) for part in self.parts]
        return [*system, {"role": "user", "content": content}]


def data_uri(header: str, data: bytes) -> str:
    return f"{header},{base64.b64encode(data).decode()}"


def image_part(url: object, detail: str | None) -> dict[str, Any]:
    return {"type": "image_url", "image_url": {"url": url} | ({"detail": detail} if detail else {})}


@dataclass(frozen=True)
class Coordinates:
    """How the numbers in a reply map to the question's last image."""

    units: Units
    image: tuple[int, int] | None = None
    """The width and height of the original."""
    sent: tuple[int, int] | None = None
    """Those of what the model saw."""


@dataclass(frozen=True)
class Reply:
    text: str
    finish: Finish = "stop"
    input_tokens: int | None = None
    output_tokens: int | None = None
    seconds: float | None = None
    adapted: tuple[str, ...] = ()
    """How the request had to be changed before the endpoint took it."""
    finish_reason: str = ""
    """The server's own word for why the reply ended, if it is none that pbench knows."""
    coordinates: Coordinates | None = None
    """Set by pbench where a point or a box may be checked."""
    tool_calls: tuple[ToolCall, ...] = ()
    served_model: str = ""
    """The name of the model that answered, as the server gives it."""
    system_fingerprint: str = ""
    logprobs: tuple[Token, ...] = field(default=(), hash=False, repr=False)
    """Its first tokens. A user's backend gives them in the form of Chat Completions."""

    @property
    def whole(self) -> str:
        """Its text, followed by a line for each call."""
        return with_calls(self.text, self.tool_calls)

    def without_drift_data(self) -> Reply:
        """Of a reply from a file: without what is read from it only for the gate `same`."""
        return replace(self, input_tokens=None, output_tokens=None, logprobs=())


@dataclass(frozen=True)
class Answer:
    """What the journal keeps of one call."""

    reply: Reply
    longest_side: int = 0
    """Of the request's media, before any resizing."""


class Backend(Protocol):
    """Turns a request into a reply, or raises a `PbenchError`. Called from several threads."""

    def generate(self, request: Request) -> Reply: ...


@runtime_checkable
class BatchBackend(Protocol):
    """A backend that is faster when one thread gives it `batch_size` requests at a time."""

    batch_size: int

    def generate(self, request: Request) -> Reply: ...

    def generate_batch(self, requests: Sequence[Request]) -> list[Reply | ItemError]: ...


def repeat_id(item_id: str, repeat: int) -> str:
    """Tells the repeats of an item apart in the queue and the journal. The first is the item."""
    return f"{item_id}\0{repeat}" if repeat else item_id


def first_repeat(repeated_id: str) -> str:
    return repeated_id.partition("\0")[0]
