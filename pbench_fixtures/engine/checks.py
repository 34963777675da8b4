"""The objects behind the `model` and `checks` fixtures, and the default test of an item."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from pbench_fixtures.core.errors import ItemError
from pbench_fixtures.core.items import Item, Rubric, Task
from pbench_fixtures.core.tool_calls import ReplyText, calls_of
from pbench_fixtures.engine.recorder import Recorder
from pbench_fixtures.media.messages import read_conversation
from pbench_fixtures.media.sources import media_from
from pbench_fixtures.scoring.rubrics import parse_choices, parse_rubrics

if TYPE_CHECKING:
    from PIL.Image import Image

    _Image: TypeAlias = str | Path | bytes | Image

_Rubric: TypeAlias = str | Mapping[str, object] | Callable[[str], object] | Rubric
Rubrics: TypeAlias = _Rubric | Sequence[_Rubric]


class Model:
    """The model under test."""

    def __init__(self, recorder: Recorder) -> None:
        self._recorder = recorder

    def answer(self, item: Item) -> str:
        """The reply to the test's own `item`."""
        if item != self._recorder.item:
            raise TypeError("model.answer() takes the item fixture. For others, use model.ask().")
        return self._recorder.answer(item)

    def ask(
        self,
        question: str,
        image: _Image | Sequence[_Image] = (),
        *,
        video: str | Path | bytes | None = None,
        choices: Sequence[str] = (),
    ) -> str:
        """The reply to a question of your own. Paths are relative to the test's file."""
        recorder = self._own_recorder()
        images: Sequence[Any] = image if isinstance(image, list | tuple) else [image]
        try:
            media = [media_from(each, "image", recorder.folder) for each in images]
            media += [] if video is None else [media_from(video, "video", recorder.folder)]
            options = parse_choices(choices) if choices else ()
        except ValueError as error:
            raise recorder.failed(ItemError(f"{recorder.blank.id}: {error}.")) from None
        return recorder.ask(str(question), media, options)

    def chat(self, messages: Sequence[object], **fields: Any) -> ReplyText:
        """The reply to messages in the form of Chat Completions. An earlier reply can be one.

        `fields` are the rest of the request, such as `tools` and `tool_choice`.
        """
        recorder = self._own_recorder()
        read_picture = partial(media_from, kind="image", base=recorder.folder)
        written = messages
        if isinstance(messages, list | tuple):
            written = [each.message if isinstance(each, ReplyText) else each for each in messages]
        try:
            conversation, media = read_conversation(written, fields, read_picture)
        except ValueError as error:
            raise recorder.failed(ItemError(f"{recorder.blank.id}: {error}.")) from None
        reply = recorder.ask(conversation.question, media, conversation=conversation)
        # The turn that carries a tool's result needs the id of its call.
        calls = (
            replace(call, id=call.id or f"call_{len(messages)}_{number}")
            for number, call in enumerate(calls_of(reply))
        )
        return ReplyText(reply, calls)

    def _own_recorder(self) -> Recorder:
        if self._recorder.item:
            raise TypeError(
                "A test that takes the item fixture gets its reply from model.answer()."
            )
        return self._recorder


class Checks:
    """Judges replies and records the verdicts.

    A rubric is {"answer": ...}, {"says": [...]}, {"never_says": [...]}, {"metric": ...,
    "answer": ...}, a statement in plain words for the LLM judge, or a function of the text. Each
    method takes one, or a list.
    """

    def __init__(self, recorder: Recorder) -> None:
        self._recorder = recorder

    def must_right(self, reply: str, rubrics: Rubrics) -> None:
        """Hard: a miss ends the test, with a score of 0."""
        self._check(reply, rubrics, ())

    def easy_wrong(self, reply: str, rubrics: Rubrics) -> None:
        """Soft: a miss lowers the score, and the test goes on."""
        self._check(reply, (), rubrics)

    def metric(self, prediction: str, task: Task) -> None:
        """Score a prediction with the official metric of `item.task`."""
        if task.truth is not None:
            self._recorder.measure(prediction, task)

    def _check(self, reply: str, must_right: Rubrics, easy_wrong: Rubrics) -> None:
        if not isinstance(reply, str):
            raise TypeError(f"A check takes the reply's text first, not {type(reply).__name__}.")
        recorder = self._recorder
        try:
            hard, soft = parse_rubrics(must_right, easy_wrong, recorder.choices)
        except ValueError as error:
            raise recorder.failed(ItemError(f"{recorder.blank.id}: {error}.")) from None
        if soft:
            recorder.check(reply, soft, hard=False)
        if hard:
            recorder.check(reply, hard, hard=True)


def check_item(item: Item, model: Model, checks: Checks) -> None:
    reply = model.answer(item)
    if item.task:
        checks.metric(reply, item.task)
    checks.easy_wrong(reply, item.easy_wrong)
    checks.must_right(reply, item.must_right)
