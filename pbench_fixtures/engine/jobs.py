"""An item to the job that asks it: its wording and settings, with media yet to be prepared."""

from __future__ import annotations

import json
import string
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from pbench_fixtures.backends.provider import provider_class
from pbench_fixtures.core.conversations import Conversation
from pbench_fixtures.core.digests import digest
from pbench_fixtures.core.errors import ItemError
from pbench_fixtures.core.items import BytesSource, Item, Key, Media, Suite
from pbench_fixtures.core.logprobs import TOP_TOKENS
from pbench_fixtures.core.requests import TaskInput, repeat_id
from pbench_fixtures.core.settings import MediaSettings, Settings

PROMPT_VERSION = 1
_PDF_MAX_SIDE = 2048
"""Unless a size or a resolution is set. A4 and US Letter fit at the default resolution."""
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
    image_detail: str | None = None
    fetches_urls: bool = False
    decodes: bool = True
    """Whether the backend wants a conversation's pictures as `Picture` too."""
    chosen: frozenset[str] = frozenset()
    """The settings that the user set. Only those are applied to a conversation that has its own."""
    top_logprobs: int = 0

    @classmethod
    def of(cls, suite: Suite, settings: Settings) -> Ask:
        sides = (settings.max_image_side, suite.max_image_side, MediaSettings.max_side)
        pdf_sides = (*sides[:2], 0 if settings.pdf_dpi else _PDF_MAX_SIDE)
        provider = provider_class(settings.backend)
        choices = {
            "max_tokens": settings.max_tokens or suite.max_tokens,
            "temperature": settings.temperature,
            "max_side": suite.max_image_side if sides[0] is None else sides[0],
        }
        return cls(
            max_tokens=settings.max_tokens or suite.max_tokens or provider.default_max_tokens,
            media=MediaSettings(
                max_side=next(side for side in sides if side is not None),
                jpeg_quality=settings.jpeg_quality,
                frames=settings.frames,
                audio=settings.audio,
                pdf_dpi=settings.pdf_dpi or MediaSettings.pdf_dpi,
                pdf_max_side=next(side for side in pdf_sides if side is not None),
            ),
            temperature=settings.temperature or 0.0,
            system=settings.system_prompt,
            prompt=settings.prompt or suite.prompt,
            no_media=settings.no_media,
            media_last=suite.media_last,
            extra_body=json.dumps(suite.extra_body) if suite.extra_body else "",
            image_detail=settings.image_detail,
            fetches_urls=settings.fetch_urls,
            decodes=provider.runs_on != "server",
            chosen=frozenset(name for name, value in choices.items() if value is not None),
            top_logprobs=TOP_TOKENS if settings.rules.mode == "same" else 0,
        )

    def draws_pdf(self, media: Iterable[Media]) -> bool:
        """Whether the model gets pages of a PDF as pictures. An endpoint may get the file."""
        drawn = (each.is_pdf and (self.decodes or not each.header) for each in media)
        return not self.no_media and any(drawn)

    def for_conversation(self, conversation: Conversation) -> Ask:
        """Without pbench's own wording and defaults."""
        ask = replace(self, prompt=None)
        if "max_side" not in self.chosen:
            ask = replace(ask, media=replace(ask.media, max_side=0))
        if "max_tokens" not in self.chosen and conversation.max_tokens:
            ask = replace(ask, max_tokens=conversation.max_tokens)
        if "temperature" not in self.chosen and conversation.temperature:
            ask = replace(ask, temperature=conversation.temperature)
        return ask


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
    conversation: Conversation | None = None

    @classmethod
    def of(cls, item: Item, ask: Ask, repeat: int = 0) -> Job:
        conversation = item.conversation
        if conversation:
            ask = ask.for_conversation(conversation)
        if item.full_size:
            ask = replace(ask, media=replace(ask.media, max_side=0))
        if conversation:
            sent = conversation.without_media() if ask.no_media else conversation
            return cls(item.suite, item.id, item.question, item.media, ask, None, repeat, sent)
        task = TaskInput(item.task.name, item.task.given, None) if item.task else None
        return cls(item.suite, item.id, _text(item, ask), item.media, ask, task, repeat)

    @property
    def key(self) -> Key:
        return self.suite, repeat_id(self.id, self.repeat)

    @property
    def last_shown(self) -> MediaSettings | None:
        """How its last picture is prepared. None for a PDF that is not drawn."""
        last = self.media[-1:]
        is_whole = any(media.is_pdf for media in last) and not self.ask.draws_pdf(last)
        return None if is_whole else self.ask.media

    def with_media_inside(self) -> Job:
        """For a worker that cannot read this machine's files."""
        return self if self.ask.no_media else replace(self, media=tuple(map(_inlined, self.media)))

    @property
    def content(self) -> str:
        """A digest of all that the model is sent."""
        media = [(media.digest, media.end_frame) for media in self.media]
        text = self.conversation.key if self.conversation else self.text
        ask = _ask_key(self.ask)
        if self.ask.draws_pdf(self.media):
            ask += f" pdf_dpi={self.ask.media.pdf_dpi} pdf_max_side={self.ask.media.pdf_max_side}"
        return digest(*self.key, text, media, ask, _task_key(self.task))


def _ask_key(ask: Ask) -> str:
    """Journals hold replies under this text. Add a new setting only if it is not the default."""
    media = ask.media
    return (
        f"Ask(max_tokens={ask.max_tokens}, media=MediaSettings(max_side={media.max_side}, "
        f"jpeg_quality={media.jpeg_quality}, frames={media.frames}, audio={media.audio}), "
        f"temperature={ask.temperature}, system={ask.system!r}, prompt={ask.prompt!r}, "
        f"no_media={ask.no_media}, media_last={ask.media_last}){ask.extra_body}"
        + (f" detail={ask.image_detail}" if ask.image_detail else "")
        + (f" top_logprobs={ask.top_logprobs}" if ask.top_logprobs else "")
    )


def _task_key(task: TaskInput | None) -> str:
    return f"TaskInput(name={task.name!r}, given={task.given!r}, video=None)" if task else "None"


def _inlined(media: Media) -> Media:
    try:
        with media.source.open() as file:
            return replace(media, source=BytesSource(file.read()))
    except ValueError as error:  # A perturbed picture is drawn as it is opened.
        raise ItemError(f'{media.kind} "{media.name}" cannot be read: {error}.') from None


def _text(item: Item, ask: Ask) -> str:
    options = zip(string.ascii_uppercase, item.choices, strict=False)
    question = "\n".join([item.question, *(f"{letter}. {text}" for letter, text in options)])
    if item.kind == "answer":
        template = ask.prompt or (_CHOICE if item.choices else _SHORT_ANSWER)
    else:
        template = ask.prompt or "{question}"
    return template.replace("{question}", question)
