"""An item to the job that asks it: its wording and settings, with media yet to be prepared."""

from __future__ import annotations

import json
import string
from dataclasses import dataclass, field, replace

from pbench_fixtures.backends.provider import provider_class
from pbench_fixtures.core.digests import digest
from pbench_fixtures.core.items import BytesSource, Item, Key, Media, Suite
from pbench_fixtures.core.requests import TaskInput, repeat_id
from pbench_fixtures.core.settings import MediaSettings, Settings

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
    def of(cls, item: Item, ask: Ask, repeat: int = 0) -> Job:
        if item.full_size:
            ask = replace(ask, media=replace(ask.media, max_side=0))
        task = TaskInput(item.task.name, item.task.given, None) if item.task else None
        return cls(item.suite, item.id, _text(item, ask), item.media, ask, task, repeat)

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
