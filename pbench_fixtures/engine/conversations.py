"""A conversation to its request, with each picture back in its place."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from pbench_fixtures.core.conversations import PICTURE, SYSTEM_ROLES, parts_of
from pbench_fixtures.core.items import Media
from pbench_fixtures.core.requests import Message, Part, image_part
from pbench_fixtures.engine.jobs import Job
from pbench_fixtures.media.prepare import Preparer


def messages_of(job: Job, preparer: Preparer) -> tuple[Message, ...]:
    assert job.conversation
    written = job.conversation.messages
    if job.ask.system:
        others = (message for message in written if message["role"] not in SYSTEM_ROLES)
        written = [{"role": "system", "content": job.ask.system}, *others]
    return tuple(_message(message, job, preparer) for message in written)


def _message(message: dict[str, Any], job: Job, preparer: Preparer) -> Message:
    content: list[Mapping[str, Any]] = []
    parts: list[Part] = []
    for part in parts_of(message):
        if part["type"] == "text":
            content.append(part)
            parts.append(part["text"])
        elif media := _media(part, job):
            content += _filled(part, media, job, preparer)
            if job.ask.decodes:
                parts += preparer.prepare(media, job.ask.media).parts
        else:
            content.append(part)
    if isinstance(message.get("content"), list):
        message = {**message, "content": content}
    return Message(message, tuple(parts))


def _media(part: Mapping[str, Any], job: Job) -> Media | None:
    if part["type"] == PICTURE:
        return job.media[int(part["index"])]
    if part["type"] == "image_url" and job.ask.decodes and job.ask.fetches_urls:
        from pbench_fixtures.backends.fetching import fetch_picture

        return fetch_picture(part["image_url"]["url"])
    return None


def _filled(
    part: Mapping[str, Any], media: Media, job: Job, preparer: Preparer
) -> Iterator[Mapping[str, Any]]:
    """The parts that a picture becomes. A document has one for each page."""
    written = part["part"] if part["type"] == PICTURE else part
    for uri in preparer.data_uris(media, job.ask.media):
        if written is None:
            yield image_part(uri, job.ask.image_detail)
        elif written["type"] == "image_url":
            yield {**written, "image_url": {**written["image_url"], "url": uri}}
        elif uri.startswith("data:image/"):  # The file was perturbed, and so rendered.
            yield image_part(uri, job.ask.image_detail)
        else:
            yield {**written, "file": {**written["file"], "file_data": uri}}
