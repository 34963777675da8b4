"""A job to its request, with the media prepared and in their places."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import replace

from pbench_fixtures.core.conversations import SYSTEM_ROLES, Conversation, text_of
from pbench_fixtures.core.items import IMAGE_PLACEHOLDER
from pbench_fixtures.core.requests import Part, Picture, Request
from pbench_fixtures.engine.conversations import messages_of
from pbench_fixtures.engine.jobs import Job
from pbench_fixtures.media.prepare import Preparer


def build_request(job: Job, preparer: Preparer) -> tuple[Request, int]:
    """The request, and the longest side of its media before any resizing, if that was read."""
    if job.conversation:
        return _of_conversation(job, job.conversation, preparer)
    shown = () if job.ask.no_media else job.media
    prepared = [preparer.prepare(media, job.ask.media) for media in shown]
    blocks = [_timed(each.parts) for each in prepared] or [[] for _ in job.media]
    video = next((media for media in shown if media.kind == "video"), None)
    request = Request(
        parts=_interleave(job, blocks),
        max_tokens=job.ask.max_tokens,
        temperature=job.ask.temperature,
        system=job.ask.system,
        suite=job.suite,
        id=job.id,
        task=replace(job.task, video=video) if job.task else None,
        extra_body=json.loads(job.ask.extra_body or "{}"),
        image_detail=job.ask.image_detail,
        top_logprobs=job.ask.top_logprobs,
    )
    return request, max((max(each.size) for each in prepared), default=0)


def _of_conversation(job: Job, written: Conversation, preparer: Preparer) -> tuple[Request, int]:
    messages = messages_of(job, preparer)
    system = [text_of(each.written) for each in messages if each.written["role"] in SYSTEM_ROLES]
    parts = (
        part
        for each in messages
        for part in each.parts
        if each.written["role"] not in SYSTEM_ROLES or not isinstance(part, str)
    )
    request = Request(
        parts=tuple(parts),
        max_tokens=job.ask.max_tokens,
        temperature=job.ask.temperature,
        system="\n".join(system) or None,
        suite=job.suite,
        id=job.id,
        extra_body=json.loads(job.ask.extra_body or "{}") | written.fields,
        conversation=messages,
        top_logprobs=job.ask.top_logprobs,
    )
    return request, 0


def _timed(parts: Sequence[Part]) -> list[Part]:
    timed: list[Part] = []
    for part in parts:
        if isinstance(part, Picture) and part.seconds is not None:
            timed.append(f"Frame at {part.seconds:.2f} s:")
        timed.append(part)
    return timed


def _interleave(job: Job, blocks: Sequence[Sequence[Part]]) -> tuple[Part, ...]:
    images = [index for index, media in enumerate(job.media) if media.kind == "image"]
    parts: list[Part] = []
    placed, start = set(), 0
    for match in IMAGE_PLACEHOLDER.finditer(job.text):
        # A placeholder with no image stays text.
        if 1 <= int(match[1]) <= len(images):
            index = images[int(match[1]) - 1]
            parts += [job.text[start : match.start()], *blocks[index]]
            placed.add(index)
            start = match.end()
    parts.append(job.text[start:])
    rest = [part for index, block in enumerate(blocks) if index not in placed for part in block]
    parts = [*parts, *rest] if placed or job.ask.media_last else [*rest, *parts]
    # Some servers refuse an empty text part.
    return tuple(part for part in parts if not isinstance(part, str) or part.strip())
