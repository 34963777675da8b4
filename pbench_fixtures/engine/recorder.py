"""What one run of a test has asked and checked, and the result that follows from it."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from pbench_fixtures.core.conversations import Conversation
from pbench_fixtures.core.digests import digest
from pbench_fixtures.core.errors import ItemError, PbenchError
from pbench_fixtures.core.items import Item, Media, Rubric, Task
from pbench_fixtures.core.requests import Reply
from pbench_fixtures.core.results import Case, Check, Judge, Result
from pbench_fixtures.core.text import well_formed
from pbench_fixtures.core.tool_calls import ReplyText, ToolCall, calls_of
from pbench_fixtures.scoring.marking import checked, with_checks
from pbench_fixtures.scoring.rescoring import turns

UNANSWERED = "The run ended before this was answered."


class MustRightMiss(AssertionError):
    """Ends a test with a score of 0."""


class Recorder:
    def __init__(
        self,
        blank: Result,
        item: Item | None,
        judge: Judge,
        source: Callable[[Item], Result | None],
        folder: Path = Path(),
    ) -> None:
        """`blank` names the test, and `item` is None if it is written in Python.

        `source` gives a question's result before any check, or None if the run has ended.
        """
        self.blank, self.item, self.folder = blank, item, folder
        self._judge, self._source = judge, source
        self._turns = itertools.count(1)
        self._answers: dict[int, Result] = {}
        self._opening: list[str] = []
        """The fingerprints of the questions that were asked before any reply came."""
        self._must_right: list[Check] = []
        self._easy_wrong: list[Check] = []
        self._measured: Result | None = None
        self._error: str | None = None

    @property
    def is_empty(self) -> bool:
        return not self._answers

    @property
    def choices(self) -> tuple[str, ...]:
        """Of the latest question."""
        return next(reversed(self._answers.values()), self.blank).choices

    def answer(self, item: Item) -> str:
        # A test may fetch its item's reply more than once.
        if self._opening and 1 in self._answers:
            return self._text(self._answers[1])
        return self._ask(item, next(self._turns))

    def ask(
        self,
        question: str,
        media: Sequence[Media],
        choices: tuple[str, ...] = (),
        conversation: Conversation | None = None,
    ) -> str:
        blank, turn = self.blank, next(self._turns)
        name = blank.id if turn == 1 else f"{blank.id}#{turn}"
        asked = Item(blank.suite, name, blank.category, question, tuple(media), choices)
        return self._ask(replace(asked, conversation=conversation), turn)

    def check(self, text: str, rubrics: tuple[Rubric, ...], *, hard: bool) -> None:
        text, calls = well_formed(text), calls_of(text)
        self._take_as_reply(text, calls)
        same = self._answer_with(text, calls)
        answer = same or next(reversed(self._answers.values()))
        case = Case(
            question=answer.question,
            choices=answer.choices,
            reply=text,
            rubrics=rubrics,
            tool_calls=same.reply.tool_calls if same and same.reply else calls,
            in_conversation=bool(answer.conversation),
        )
        try:
            checks = checked(
                case, answer.reply, self._judge, self.item.rubrics if self.item else ()
            )
        except PbenchError as error:
            raise self.failed(error) from None
        if same is None or same is not self._answers.get(1):
            asked = answer.question, answer.choices
            checks = [
                replace(check, text=text, asked=asked, tool_calls=case.tool_calls)
                for check in checks
            ]
        (self._must_right if hard else self._easy_wrong).extend(checks)
        if hard and not all(check.verdict.passed for check in checks):
            raise MustRightMiss

    def measure(self, prediction: str, task: Task) -> None:
        self._take_as_reply(prediction)
        score, measures = task.metric.score(task, prediction)
        text = None if prediction == self._answers[1].prediction else prediction
        self._measured = replace(self.blank, score=score, measures=measures, measured=text)

    def failed(self, error: PbenchError) -> PbenchError:
        """Noted here, so that a test which catches it still gets no score."""
        self._error = self._error or str(error)
        return error

    @contextmanager
    def recording(self) -> Iterator[None]:
        """Around the test's body. Formatting a traceback would be most of a miss's cost."""
        try:
            yield
        except MustRightMiss:
            pass
        except PbenchError as error:
            self.failed(error)

    def result(self) -> Result:
        result = self._identified()
        if self.blank.application:
            result = replace(result, application=True)
        if self._error is None:
            if task := self._measured:
                return replace(
                    result, score=task.score, measures=task.measures, measured=task.measured
                )
            if self._must_right or self._easy_wrong:
                result = with_checks(result, self._must_right, self._easy_wrong)
                return replace(result, own_checks=True) if self._has_own_checks(result) else result
            if self.item and not self.item.labelled and self._answers:
                return result
        unchecked = "The test made no checks. Call checks.must_right() or checks.easy_wrong()."
        return replace(result, error=self._error or unchecked)

    def _answer_with(self, text: str, calls: tuple[ToolCall, ...]) -> Result | None:
        """The latest reply that a checked text is. A copy of its text alone still is that reply."""
        alike = [each for each in reversed(self._answers.values()) if each.prediction == text]
        exact = (each for each in alike if each.reply and each.reply.tool_calls == calls)
        return next(exact, None if calls else next(iter(alike), None))

    def _take_as_reply(self, text: str, calls: tuple[ToolCall, ...] = ()) -> None:
        """A test that checks before it has asked got its reply from somewhere else."""
        if not self._answers:
            answer = replace(self.blank, reply=Reply(text, tool_calls=calls), from_elsewhere=True)
            self._answers[next(self._turns)] = answer

    def _has_own_checks(self, result: Result) -> bool:
        """Whether the test of a suite's item made other checks than the item lists."""
        if self.item is None:
            return False
        hard = tuple(check.rubric for check in result.must_right)
        soft = tuple(check.rubric for check in result.easy_wrong)
        reached = self.item.must_right[: len(hard)] if result.missed else self.item.must_right
        return hard not in ((), reached) or soft not in ((), self.item.easy_wrong)

    def _ask(self, question: Item, turn: int) -> str:
        if not self._answers:
            self._opening.append(question.fingerprint)
        try:
            self._answers[turn] = self._source(question) or replace(self.blank, error=UNANSWERED)
        except ItemError as error:
            raise self.failed(error) from None
        return self._text(self._answers[turn])

    def _text(self, answer: Result) -> str:
        if answer.error is not None or answer.reply is None:
            raise self.failed(ItemError(answer.error))
        text, calls = answer.reply.text, answer.reply.tool_calls
        # xdist cannot send a subclass of str, so the reply to a question is a plain one.
        return ReplyText(text, calls) if calls or answer.conversation else text

    def _identified(self) -> Result:
        first, *later = [self._answers[turn] for turn in sorted(self._answers)] or [self.blank]
        if self.item or not self._answers:
            return first
        replies = [answer.reply for answer in (first, *later) if answer.reply]
        # Later questions can depend on the replies, so only the first is in the fingerprint.
        # Of several that were asked at once, which is answered first is chance.
        opening = min(self._opening, default=first.fingerprint)
        return replace(
            first,
            id=self.blank.id,
            group=self.blank.group or next(iter(first.media), self.blank.id),
            critical=self.blank.critical,
            fingerprint=digest(self.blank.fingerprint, opening),
            later=tuple(turn for answer in later for turn in turns(answer)),
            reply=first.reply
            and replace(
                first.reply,
                input_tokens=sum(reply.input_tokens or 0 for reply in replies) or None,
                output_tokens=sum(reply.output_tokens or 0 for reply in replies) or None,
            ),
        )
