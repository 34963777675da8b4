"""Requests -> the tensors that a model takes, through its own chat template and processor."""

from __future__ import annotations

import copy
import io
import json
import re
import wave
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import groupby
from typing import Any

import jinja2
import numpy as np
from PIL import Image

from pbench_fixtures.backends.local.calls import BEFORE_A_NAME
from pbench_fixtures.backends.local.fields import SERVE_IT, check_fields, tools_of
from pbench_fixtures.backends.local.probing import TemplateProbe, Tools
from pbench_fixtures.backends.local.turns import (
    Turn,
    blank_picture,
    call_id,
    turns_of,
    without_system,
)
from pbench_fixtures.core.errors import FatalError, ItemError
from pbench_fixtures.core.requests import Message, Part, Picture, Request, Sound
from pbench_fixtures.core.settings import UNDER_TEST, Role
from pbench_fixtures.core.text import one_line
from pbench_fixtures.core.tool_calls import ToolCall

_PROBE = "pbench-probe"


class Prompter:
    """Wraps a processor, or the bare tokenizer of a text-only model."""

    def __init__(self, processor: Any, options: dict[str, Any], role: Role = UNDER_TEST) -> None:
        self.role = role
        self.processor = processor
        self.tokenizer = getattr(processor, "tokenizer", processor)
        self.image_processor: Any = getattr(processor, "image_processor", None)
        self._audio_processor = getattr(processor, "audio_processor", None) or getattr(
            processor, "feature_extractor", None
        )
        self.tokenizer.padding_side = "left"
        if self.tokenizer.pad_token is None:
            self.tokenizer.pad_token = self.tokenizer.eos_token
        self._control_tokens = [
            token for token in self.tokenizer.get_added_vocab() if token.strip()
        ]
        self._template_options: dict[str, Any] = {}
        self._text_turns = processor is self.tokenizer
        if not processor.chat_template and self.tokenizer.chat_template:
            processor.chat_template = self.tokenizer.chat_template
            self._text_turns = self.image_processor is not None and not self._renders_images()
        self._image_options, self._template_options = self._sort_options(options)
        self.takes_system = self._renders_system()
        self._probe = TemplateProbe(self._render_turns)
        self._apply_image_options()

    @property
    def has_call_parser(self) -> bool:
        """Whether the checkpoint tells transformers how to read its tool calls."""
        return "tool_calls" in (self.tokenizer.response_template or {}).get("fields", {})

    def written(self, messages: Sequence[Message], tools: Tools) -> list[dict[str, Any]]:
        """A conversation for the template. Raises ItemError unless the model would get it all."""
        if not self.processor.chat_template:
            raise ItemError(
                "The local model has no chat template, so it cannot take a conversation. Save one "
                "with it as chat_template.jinja, or ask a plain question."
            )
        turns = turns_of(messages)
        has_pictures = any(isinstance(part, Picture) for turn in turns for part in turn.parts)
        if has_pictures and self.image_processor is None:
            raise ItemError(
                "The local model takes only text, and this conversation has pictures. "
                "Choose a vision model."
            )
        if not self.takes_system:
            turns = without_system(turns)
        text_roles = self._probe.text_roles(turns, tools)
        if tools and not self._calls_are_readable:
            raise ItemError(
                "The local model writes tool calls in a form that pbench cannot read. Add a "
                f"response_template to its tokenizer_config.json, or {SERVE_IT}."
            )
        return self._turn_messages(turns, text_roles)

    def reuse_pixels(self) -> None:
        """Stops the processor from resizing the same images again for the next question."""
        preprocess = self.image_processor.preprocess
        last: list[Any] = [None, None]

        def remembering(*args: Any, **kwargs: Any) -> Any:
            # Pillow's images compare by their pixels.
            if last[0] != (args, kwargs):
                last[:] = (args, kwargs), preprocess(*args, **kwargs)
            return copy.copy(last[1])

        self.image_processor.preprocess = remembering

    def encode(self, requests: Sequence[Request]) -> dict[str, Any]:
        """One left-padded batch. Its requests have the same tools."""
        for request in requests:
            if request.conversation:
                check_fields(request.extra_body, request.temperature)
            self._check_modalities(request)
        if not self.takes_system:
            requests = [_without_system(request) for request in requests]
        padding = {"padding": len(requests) > 1}
        chats = [self._messages(request) for request in requests]
        tools = tools_of(requests[0])
        if not self.processor.chat_template:
            texts = [self._with_markers(request.parts) for request in requests]
            return self._encode_texts(texts, requests, padding)
        if self.processor is self.tokenizer:
            arguments: dict[str, Any] = padding
        elif self._text_turns:
            texts = [self._render(chat, tools) for chat in chats]
            has_start = texts[0].startswith(self.tokenizer.bos_token or "")
            more = {"add_special_tokens": not has_start}
            return self._encode_texts(texts, requests, padding | more)
        else:
            arguments = {"processor_kwargs": padding | self._image_options}
        said = "\n".join(map(_all_text, requests))
        if any(token in said for token in self._control_tokens):
            # "<image>" in a question, or an end of turn in a reply to be judged, is just text.
            arguments["sanitize_control_tokens"] = True
        inputs = self.processor.apply_chat_template(
            chats,
            tools=tools or None,
            add_generation_prompt=True,
            tokenize=True,
            return_dict=True,
            return_tensors="pt",
            **arguments,
            **self._template_options,
        )
        return dict(inputs)

    def _with_markers(self, parts: Sequence[Part]) -> str:
        """For a model whose chat template does not place images, or that has none."""
        marker = str(getattr(self.processor, "image_token", ""))
        return "".join(part if isinstance(part, str) else marker for part in _joined(parts))

    def _encode_texts(
        self, texts: list[str], requests: Sequence[Request], arguments: dict[str, Any]
    ) -> dict[str, Any]:
        images = [[_image(picture) for picture in request.pictures] for request in requests]
        media = {"images": images, **self._image_options} if any(images) else {}
        return dict(self.processor(text=texts, return_tensors="pt", **media, **arguments))

    def _messages(self, request: Request) -> list[dict[str, Any]]:
        if request.conversation:
            return self.written(request.conversation, tools_of(request))
        turns = [("system", (request.system,))] if request.system else []
        return [
            {"role": role, "content": self._content(parts)}
            for role, parts in [*turns, ("user", request.parts)]
        ]

    def _content(self, parts: Sequence[Part]) -> str | list[dict[str, Any]]:
        if self._text_turns:
            return self._with_markers(parts)
        return [self._block(part) for part in _joined(parts)]

    def _turn_messages(
        self, turns: Sequence[Turn], text_roles: Collection[str]
    ) -> list[dict[str, Any]]:
        messages = []
        for turn in turns:
            may_be_text = turn.role in text_roles and all(isinstance(p, str) for p in turn.parts)
            if self._text_turns or may_be_text or not turn.parts:
                messages.append(turn.with_content(self._with_markers(turn.parts)))
            else:
                messages.append(turn.with_content([self._block(part) for part in turn.parts]))
        return messages

    def _block(self, part: Part) -> dict[str, Any]:
        if isinstance(part, Picture):
            return {"type": "image", "image": _image(part)}
        if isinstance(part, Sound):
            return {"type": "audio", "audio": _samples(part, self._audio_processor)}
        return {"type": "text", "text": part}

    def _check_modalities(self, request: Request) -> None:
        """Processors skip what they cannot take, and the model would answer without it."""
        if request.pictures and self.image_processor is None:
            raise ItemError(
                "The local model takes only text, and this request has images. "
                "Choose a vision model, or ask without them: --pb-no-media."
            )
        hears = self._audio_processor is not None and "audio" in str(self.processor.chat_template)
        if not hears and any(isinstance(part, Sound) for part in request.parts):
            raise ItemError(
                "The local model takes no audio, and this request has a sound track. "
                "Choose a model that does, or run without --pb-audio."
            )

    def _renders_system(self) -> bool:
        """Some templates reject a system turn, and some leave it out in silence."""
        if not self.processor.chat_template:
            return False
        messages = self._messages(Request(("Hello",), max_tokens=1, system=_PROBE))
        try:
            return _PROBE in self._render(messages)
        except jinja2.TemplateError:
            return False

    def _renders_images(self) -> bool:
        """A tokenizer's template is often the language model's, which takes a turn as one text."""
        text = {"type": "text", "text": _PROBE}
        try:
            alone, with_image = (
                self._render([{"role": "user", "content": content}])
                for content in ([text], [{"type": "image"}, text])
            )
        except (jinja2.TemplateError, TypeError):
            return False
        return alone != with_image and _PROBE in alone and repr(text) not in alone

    @cached_property
    def _calls_are_readable(self) -> bool:
        """A model writes its calls as its template writes earlier ones."""
        if self.has_call_parser:
            return True
        call = ToolCall(_PROBE, {"x": 1}, call_id(1))
        turns = [Turn(1, "user", ("Hello",)), Turn(2, "assistant", (), (call,))]
        tools = [
            {"type": "function", "function": {"name": "f", "description": "", "parameters": {}}}
        ]
        try:
            prompt = self._render_turns(turns, tools, ())
        except Exception:
            return True  # A template that writes no call says nothing about their form.
        return _PROBE not in prompt or bool(re.search(BEFORE_A_NAME + _PROBE, prompt))

    def _render_turns(
        self, turns: Sequence[Turn], tools: Tools, text_roles: Collection[str]
    ) -> str:
        return self._render(self._turn_messages(turns, text_roles), tools)

    def _render(self, messages: list[dict[str, Any]], tools: Tools | None = None) -> str:
        renderer = self.tokenizer if self._text_turns else self.processor
        rendered: str = renderer.apply_chat_template(
            messages,
            tools=tools or None,
            tokenize=False,
            add_generation_prompt=True,
            **self._template_options,
        )
        return rendered

    def _sort_options(self, options: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
        """Into the image processor's and the chat template's. Either would ignore a typo."""
        declared = getattr(self.image_processor, "valid_kwargs", None)
        known = sorted(getattr(declared, "__annotations__", ()))
        for_images = {name: value for name, value in options.items() if name in known}
        for_template = {name: value for name, value in options.items() if name not in known}
        for name in for_template:
            if not re.search(rf"{{[{{%][^}}]*\b{name}\b", str(self.processor.chat_template)):
                raise FatalError(
                    f"{self.role.option_flag} processor.{name}: this model's processor has no "
                    f"such option. Use {', '.join([*known, 'a variable of its chat template'])}."
                )
        return for_images, for_template

    def _apply_image_options(self) -> None:
        """Some options count only when a processor is made, others only when it is called."""
        if not self._image_options:
            return
        try:
            self.image_processor = self.processor.image_processor = self.image_processor.from_dict(
                self.image_processor.to_dict() | self._image_options
            )
            self._image_options = {
                name: value
                for name, value in self._image_options.items()
                if hasattr(self.image_processor, name)
            }
            self.encode([Request((blank_picture(), "?"), 1)])
        except Exception as error:
            given = " ".join(f"processor.{k}={v}" for k, v in self._image_options.items())
            raise FatalError(
                f"{self.role.option_flag} {one_line(given, 200)}: the model's processor does not "
                f"take that ({one_line(str(error), 300)}). Values are JSON: false, 512, "
                '{"longest_edge": 512}.'
            ) from error


def _all_text(request: Request) -> str:
    """Everything of the user's that the template may write."""
    texts = [request.system or "", request.text]
    if request.conversation:
        turns = turns_of(request.conversation)
        rest = [request.tools, *(turn.with_content(None) for turn in turns)]
        texts.append(json.dumps(rest, ensure_ascii=False))
    return "\n".join(texts)


def _without_system(request: Request) -> Request:
    if not request.system or request.conversation:
        return request
    return replace(request, parts=(request.system, *request.parts), system=None)


def _joined(parts: Sequence[Part]) -> list[Part]:
    """Templates put nothing between two texts, which would run their words together."""
    joined: list[Part] = []
    for is_text, run in groupby(parts, lambda part: isinstance(part, str)):
        alike = list(run)
        joined += ["\n".join(map(str, alike))] if is_text else alike
    return joined


def _image(picture: Picture) -> Image.Image:
    return Image.open(io.BytesIO(picture.data)).convert("RGB")


def _samples(sound: Sound, audio_processor: Any) -> np.ndarray:
    with wave.open(io.BytesIO(sound.data)) as file:
        rate, frames = file.getframerate(), file.readframes(file.getnframes())
    if rate != audio_processor.sampling_rate:
        raise ItemError(
            f"The local model takes audio at {audio_processor.sampling_rate} Hz, and sound tracks "
            f"are {rate} Hz. Run without --pb-audio."
        )
    return np.frombuffer(frames, "<i2").astype(np.float32) / 2**15
