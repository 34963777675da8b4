"""Cases with known verdicts, which an LLM judge must get right before it is trusted.

They are so plain that any grading instructions, and even a script that looks for the rubric's
words in the reply, give the same verdicts. So none has a negation or a paraphrase.
"""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterable, Sequence

from pbench_fixtures.core.errors import FatalError, ItemError, OutageError
from pbench_fixtures.core.items import Rubric
from pbench_fixtures.core.results import Case, Verdict

# Best of five. A coin gets a case's four verdicts right once in 16 times, and passes once in 450.
_MAJORITY = 3
_Known = tuple[Case, tuple[bool, ...]]


def _count(things: str, reply: str, *accepted: str) -> _Known:
    rubrics = tuple(Rubric("answer", tuple(each.split())) for each in accepted)
    case = Case(f"How many {things} are in the picture?", (), reply, rubrics)
    return case, tuple(reply in rubric.values for rubric in rubrics)


def _caption(reply: str, *statements: str) -> _Known:
    rubrics = tuple(Rubric("statement", (each,)) for each in statements)
    return Case("Describe the picture.", (), reply, rubrics), tuple(s in reply for s in statements)


# The passes are in another order each time, so that no fixed response fits two cases.
KNOWN = {
    "answer": (
        _count("horses", "7", "7", "2", "4 four", "7 seven"),
        _count("boats", "3", "8", "3", "6 six", "3 three"),
        _count("chairs", "5", "5 five", "5", "9", "2 two"),
        _count("kites", "2", "6 six", "2 two", "2", "9"),
        _count("lamps", "9", "4", "5 five", "9", "9 nine"),
    ),
    "statement": (
        _caption(
            "The horse eats hay. The barn has red doors.",
            "The horse eats hay.",
            "Penguins swim underwater.",
            "Two cyclists climb mountains.",
            "The barn has red doors.",
        ),
        _caption(
            "The girl holds an umbrella. The street looks wet.",
            "Camels cross dunes.",
            "The girl holds an umbrella.",
            "Five cooks chop onions.",
            "The street looks wet.",
        ),
        _caption(
            "The boat has white sails. The sky looks cloudy.",
            "The sky looks cloudy.",
            "The boat has white sails.",
            "Tractors plough fields.",
            "Kittens chase yarn.",
        ),
        _caption(
            "The bowl holds lemons. The table has iron legs.",
            "Divers explore reefs.",
            "The table has iron legs.",
            "The bowl holds lemons.",
            "Fireworks burst overhead.",
        ),
        _caption(
            "The man plays guitar. The crowd waves flags.",
            "Sheep nibble clover.",
            "Robots weld trucks.",
            "The man plays guitar.",
            "The crowd waves flags.",
        ),
    ),
}


class UntrustedJudgeError(FatalError):
    """The judge got cases wrong whose verdicts are known."""


class Screening:
    """What one judge has shown. It is never stored: a name may stand for another model tomorrow."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._faults: dict[str, str | None] = {}

    @property
    def has_failed(self) -> bool:
        return any(self._faults.values())

    def require(
        self, kinds: Iterable[str], ask: Callable[[Case], Sequence[Verdict]], model: str
    ) -> None:
        """Raises unless the judge passes the cases for these kinds of rubric. It has one try."""
        with self._lock:
            for kind in sorted(set(kinds)):
                if kind not in self._faults and not self.has_failed:
                    self._faults[kind] = _fault(KNOWN[kind], ask)
            if fault := next(filter(None, self._faults.values()), None):
                raise UntrustedJudgeError(
                    f'The LLM judge "{model}" cannot be trusted: it got {_MAJORITY} easy cases '
                    f"with known verdicts wrong. {fault} Set PB_JUDGE_MODEL to a more capable "
                    "model, or mend your --pb-judge-prompt if you gave one."
                )


def _fault(cases: Sequence[_Known], ask: Callable[[Case], Sequence[Verdict]]) -> str | None:
    """The first mistake of a judge that makes too many."""
    mistakes: list[str] = []
    for asked, (case, truths) in enumerate(cases, 1):
        try:
            mistakes += _mistakes(case, truths, ask(case))[:1]
        except OutageError:
            raise  # That says nothing about the judge, which gets its try when it is back.
        except ItemError as error:
            mistakes.append(str(error))
        if _MAJORITY in (len(mistakes), asked - len(mistakes)):
            break
    return mistakes[0] if len(mistakes) == _MAJORITY else None


def _mistakes(case: Case, truths: Sequence[bool], verdicts: Sequence[Verdict]) -> list[str]:
    return [
        f'It {"failed" if truth else "passed"} the reply "{case.reply}" on the rubric ({rubric}).'
        for rubric, truth, verdict in zip(case.rubrics, truths, verdicts, strict=True)
        if verdict.passed != truth
    ]
