"""Messages as users write them, to a `Conversation` and its media.

Each function raises ValueError with the cause and the remedy. Its caller knows the place.
"""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from pbench_fixtures.core.conversations import PICTURE, SYSTEM_ROLES, Conversation
from pbench_fixtures.core.items import Media
from pbench_fixtures.core.tool_calls import read_calls
from pbench_fixtures.media.sources import BARE_BASE64, PAGE_MARK, is_pdf
from pbench_fixtures.tables.cells import is_data_uri, quoted

_ROLES = (*SYSTEM_ROLES, "user", "assistant", "tool", "function")
_MARK = "<image>"
# A line break beside the mark only sets it apart.
_AROUND_MARKS = re.compile(f"\n?({_MARK})\n?")
_URL = re.compile(r"[a-z][a-z0-9+]+://", re.IGNORECASE)
_PDF_HEADER = "data:application/pdf;base64"
_PDF_IN_BASE64 = "JVBERi0"
_OF_THE_RUN = ("model", "messages", "stream", "stream_options", "n", "store")
"""Fields of a request that the run decides."""


def read_conversation(
    messages: object,
    fields: Mapping[str, Any],
    read_picture: Callable[[Any], Media],
    pictures: Sequence[Media] | None = None,
) -> tuple[Conversation, tuple[Media, ...]]:
    """`fields` has the rest of the request. `pictures` go where the messages mark their places."""
    reader = _Reader(read_picture, pictures)
    read = [reader.message(each) for each in checked_messages(messages)]
    reader.place_the_rest(read)
    rest = {name: value for name, value in fields.items() if value is not None}
    caps = [rest.pop(name) for name in ("max_completion_tokens", "max_tokens") if name in rest]
    temperature = rest.pop("temperature", None)
    if not all(type(cap) is int and cap > 0 for cap in caps):
        raise ValueError(f"the cap on tokens is {quoted(caps[0])}. Give a whole number")
    if not isinstance(temperature, int | float | None):
        raise ValueError(f"the temperature is {quoted(temperature)}. Give a number")
    _check_tools(rest.get("tools", []))
    conversation = Conversation(
        _json(read),
        _json({name: value for name, value in rest.items() if name not in _OF_THE_RUN}),
        max_tokens=next(iter(caps), None),
        temperature=temperature,
    )
    return conversation, tuple(reader.media)


def checked_messages(messages: object) -> list[Mapping[str, Any]]:
    if not isinstance(messages, list | tuple) or not messages:
        raise ValueError('has no messages to send. List them as {"role": "user", "content": ...}')
    for number, message in enumerate(messages, 1):
        if not isinstance(message, Mapping) or message.get("role") not in _ROLES:
            raise ValueError(f'message {number} needs a "role". Use one of {", ".join(_ROLES)}')
        content = message.get("content")
        is_listed = isinstance(content, list | tuple) and all(map(_is_part, content))
        if not (is_listed or isinstance(content, str | None)):
            raise ValueError(
                f"the content of message {number} is neither text nor a list of parts such as "
                '{"type": "text", "text": "..."}. Correct it'
            )
        calls = message.get("tool_calls") or []
        if not isinstance(calls, list) or not all(isinstance(call, dict) for call in calls):
            raise ValueError(f"the tool_calls of message {number} must be a list of objects")
        read_calls(calls)
    return list(messages)


def _is_part(part: object) -> bool:
    if not isinstance(part, Mapping) or not isinstance(part.get("type"), str):
        return False
    return isinstance(part.get("text"), str) if part["type"] == "text" else part["type"] != PICTURE


def _check_tools(tools: object) -> None:
    if not isinstance(tools, list | tuple) or not all(isinstance(t, Mapping) for t in tools):
        raise ValueError('tools must be a list, as in [{"type": "function", "function": {...}}]')


def _json(value: object) -> str:
    try:
        return json.dumps(value, allow_nan=False)
    except (TypeError, ValueError) as error:
        raise ValueError(f"the request is not plain JSON ({error}). Correct it") from None


class _Reader:
    """Takes the pictures out of messages, and leaves a part that stands for each."""

    def __init__(
        self, read_picture: Callable[[Any], Media], pictures: Sequence[Media] | None
    ) -> None:
        self._read_picture = read_picture
        self._has_marks = pictures is not None
        self._unplaced = list(pictures or ())
        self.media: list[Media] = []

    def message(self, message: Mapping[str, Any]) -> dict[str, Any]:
        content = message.get("content")
        is_marked = self._has_marks and message["role"] == "user"
        if isinstance(content, str) and is_marked and _MARK in content:
            content = [{"type": "text", "text": content}]
        if isinstance(content, str | None):
            return dict(message)
        parts = [found for part in content for found in self._parts(part, is_marked)]
        return {**message, "content": parts}

    def place_the_rest(self, messages: list[dict[str, Any]]) -> None:
        """Pictures without a mark go before the user's first words."""
        if not self._unplaced:
            return
        first = next((message for message in messages if message["role"] == "user"), None)
        if first is None or self.media:
            raise ValueError(f"has more images than places for them. Mark each with {_MARK}")
        content = first.get("content") or []
        parts = [{"type": "text", "text": content}] if isinstance(content, str) else content
        first["content"] = [*map(self._stand_in, self._unplaced), *parts]

    def _parts(self, part: Mapping[str, Any], is_marked: bool) -> Iterator[Mapping[str, Any]]:
        match part:
            case {"type": "text", "text": text} if is_marked and _MARK in text:
                for piece in filter(str.strip, _AROUND_MARKS.split(text)):
                    yield self._marked() if piece == _MARK else {"type": "text", "text": piece}
            case {"type": "image_url"}:
                yield self._image_url(part)
            case {"type": "image"}:  # As transformers' chat templates have it.
                given = (part.get(name) for name in ("image", "url", "path"))
                value = next((each for each in given if each is not None), None)
                if isinstance(value, str) and _URL.match(value):
                    yield {"type": "image_url", "image_url": {"url": value}}
                else:
                    yield self._marked() if value is None else self._stand_in(self._read(value))
            case {"type": "file", "file": {"file_data": str(data), **others}}:
                pdf = self._pdf_in(data)
                yield self._stand_in(pdf, {**part, "file": others}) if pdf else part
            case _:
                yield part

    def _image_url(self, part: Mapping[str, Any]) -> Mapping[str, Any]:
        given = part.get("image_url")
        others = dict(given) if isinstance(given, Mapping) else {"url": given}
        if (url := others.pop("url", None)) is None:
            raise ValueError('a picture has no "url". Write {"image_url": {"url": "a.png"}}')
        if isinstance(url, str) and _URL.match(url):
            return {**part, "image_url": {"url": url, **others}}
        return self._stand_in(self._read(url), {**part, "image_url": others})

    def _pdf_in(self, data: str) -> Media | None:
        """The PDF that a file part holds or names."""
        if data.startswith(_PDF_IN_BASE64):
            return replace(self._read(f"{_PDF_HEADER},{data}"), header=BARE_BASE64)
        if header := _header(data):
            is_declared = header.lower().startswith(_PDF_HEADER)
            is_held = is_declared or data.startswith(_PDF_IN_BASE64, len(header) + 1)
            return self._read(data) if is_held else None
        if not (data[-4:].lower() == ".pdf" or PAGE_MARK in data or self._is_path_of_pdf(data)):
            return None
        media = self._read(data)
        if media.pages:
            raise ValueError(
                f"a file part is sent whole, so {quoted(data)} cannot choose pages. "
                "Give it as the url of an image_url part"
            )
        return replace(media, header=_PDF_HEADER)

    def _is_path_of_pdf(self, data: str) -> bool:
        try:
            with self._read(data).source.open() as file:
                return is_pdf(file)
        except (ValueError, OSError):
            return False

    def _read(self, value: object) -> Media:
        return replace(self._read_picture(value), header=_header(value))

    def _marked(self) -> dict[str, Any]:
        if not self._unplaced:
            raise ValueError('has more places for images than images. List each under "image"')
        return self._stand_in(self._unplaced.pop(0))

    def _stand_in(self, media: Media, part: Mapping[str, Any] | None = None) -> dict[str, Any]:
        self.media.append(media)
        return {"type": PICTURE, "index": len(self.media) - 1, "part": part}


def _header(value: object) -> str:
    return value.partition(",")[0] if isinstance(value, str) and is_data_uri(value) else ""
