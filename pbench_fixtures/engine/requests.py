"""An item to the request that asks it."""

from __future__ import annotations

import json
import string
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from pbench_fixtures.backends.provider import provider_class
from pbench_fixtures.core.digests import digest
from pbench_fixtures.core.items import IMAGE_PLACEHOLDER, BytesSource, Item, Key, Media, Suite
from pbench_fixtures.core.requests import Part, Picture, Request, TaskInput, repeat_id
from pbench_fixtures.core.settings import MediaSettings, Settings
from pbench_fixtures.media.prepare import Preparer

PROMPT_VERSION = 1
_SHORT_ANSWER = '{question}\nEnd your reply with a line that starts with "Answer:".'
_CHOICE = '{question}\nEnd your reply with a line that starts with "Answer:" and gives the letter.'


@dataclass(frozen=True)
class Ask:
    """How the items of one suite are put to the model."""

    max_tokens: int
    media: MediaSettings = field(default_factory=MediaSettings)
    temperature: float = 0.0
    system: str | None = None
    prompt: str | None = None
    no_media: bool = False
    media_last: bool = False
    extra_body: str = ""
    """JSON."""

    @classmethod
    def of(cls, suite: Suite, settings: Settings) -> Ask:
        sides = (settings.max_image_side, suite.max_image_side, MediaSettings.max_side)
        default_tokens = provider_class(settings.backend).default_max_tokens
        return cls(
            settings.max_tokens or suite.max_tokens or default_tokens,
            MediaSettings(
                next(side for side in sides if side is not None),
                settings.jpeg_quality,
                settings.frames,
                settings.audio,
            ),
            settings.temperature,
            settings.system_prompt,
            settings.prompt or suite.prompt,
            settings.no_media,
            suite.media_last,
            json.dumps(suite.extra_body) if suite.extra_body else "",
        )


@dataclass(frozen=True)
class Job:
    """A request that has yet to have its media prepared. It holds no reference answer."""

    suite: str
    id: str
    text: str
    media: tuple[Media, ...]
    ask: Ask
    task: TaskInput | None = None
    repeat: int = 0

    @classmethod
    def of(cls, item: Item, ask: Ask) -> Job:
        if item.full_size:
            ask = replace(ask, media=replace(ask.media, max_side=0))
        task = TaskInput(item.task.name, item.task.given, None) if item.task else None
        return cls(item.suite, item.id, _text(item, ask), item.media, ask, task)

    @property
    def key(self) -> Key:
        return self.suite, repeat_id(self.id, self.repeat)

    def with_media_inside(self) -> Job:
        """For a worker that cannot read this machine's files."""
        return self if self.ask.no_media else replace(self, media=tuple(map(_inlined, self.media)))

    @property
    def content(self) -> str:
        """A digest of all that the model is sent."""
        media = [(media.digest, media.end_frame) for media in self.media]
        return digest(*self.key, self.text, media, _ask_key(self.ask), _task_key(self.task))


def build_request(job: Job, preparer: Preparer) -> tuple[Request, int]:
    """The request, and the longest side of its media before any resizing."""
    shown = () if job.ask.no_media else job.media
    prepared = [preparer.prepare(media, job.ask.media) for media in shown]
    blocks = [_timed(each.parts) for each in prepared] or [[] for _ in job.media]
    video = next((media for media in shown if media.kind == "video"), None)
    request = Request(
        _interleave(job, blocks),
        job.ask.max_tokens,
        job.ask.temperature,
        job.ask.system,
        job.suite,
        job.id,
        replace(job.task, video=video) if job.task else None,
        json.loads(job.ask.extra_body or "{}"),
    )
    return request, max((max(each.size) for each in prepared), default=0)


def _ask_key(ask: Ask) -> str:
    """Journals hold replies under this text. Add a new setting only if it is not the default."""
    media = ask.media
    return (
        f"Ask(max_tokens={ask.max_tokens}, media=MediaSettings(max_side={media.max_side}, "
        f"jpeg_quality={media.jpeg_quality}, frames={media.frames}, audio={media.audio}), "
        f"temperature={ask.temperature}, system={ask.system!r}, prompt={ask.prompt!r}, "
        f"no_media={ask.no_media}, media_last={ask.media_last}){ask.extra_body}"
    )


def _task_key(task: TaskInput | None) -> str:
    return f"TaskInput(name={task.name!r}, given={task.given!r}, video=None)" if task else "None"


def _inlined(media: Media) -> Media:
    with media.source.open() as file:
        return replace(media, source=BytesSource(file.read()))


def _text(item: Item, ask: Ask) -> str:
    options = zip(string.ascii_uppercase, item.choices, strict=False)
    question = "\n".join([item.question, *(f"{letter}. {text}" for letter, text in options)])
    if item.kind == "answer":
        template = ask.prompt or (_CHOICE if item.choices else _SHORT_ANSWER)
    else:
        template = ask.prompt or "{question}"
    return template.replace("{question}", question)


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
