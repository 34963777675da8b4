"""The reader: a small local model says which answer a reply commits to, and the rules mark that.

The model sees the question, its options and the reply. It never sees the reference.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property, partial
from importlib import resources

from pbench_fixtures.core.digests import digest
from pbench_fixtures.core.items import Item, Rubric
from pbench_fixtures.core.results import Case, Verdict
from pbench_fixtures.scoring.reader.excerpts import Excerpt, Option, excerpt
from pbench_fixtures.scoring.reader.model import COMMIT, NAME, Query, load_model
from pbench_fixtures.scoring.rules import RuleJudge, answer_type
from pbench_fixtures.store.journal import Journal

# The share of the likelihood that an answer needs at each step.
_YES_OR_NO = 0.95
_CHOSEN = 0.9
_CONFIRMED = 0.5
_CANNOT_TELL = "it is not possible to tell"
_UNREAD = Verdict(False, "the reader cannot tell", decided=False)


class Reader:
    def __init__(self, model: Callable[[Query], Sequence[float]], journal: Journal) -> None:
        self._model, self._journal = model, journal

    @cached_property
    def identity(self) -> str:
        files = [file for file in resources.files(__name__).iterdir() if file.name.endswith(".py")]
        source = {file.name: file.read_text(encoding="utf-8") for file in files}
        return f"{NAME.partition('/')[2]}-{digest(source)[:8]}"

    def judge(self, case: Case) -> tuple[Verdict, ...]:
        return tuple(self._judge(case, rubric) for rubric in case.rubrics)

    def _judge(self, case: Case, rubric: Rubric) -> Verdict:
        form = answer_type(Item("", "", "", case.question, (), case.choices, must_right=(rubric,)))
        if form == "letter" and any(sum(map(str.isalpha, each)) > 1 for each in rubric.values):
            return _UNREAD  # Several options at once.
        found = excerpt(case.question, case.choices, case.reply, form)
        if found is None or (answer := self._read(found)) is None:
            return _UNREAD
        (verdict,) = RuleJudge().judge(replace(case, reply=answer, rubrics=(rubric,)))
        return replace(verdict, reason=f'the reader read "{answer}"')

    def _read(self, found: Excerpt) -> str | None:
        labels = [option.label for option in found.options]
        if found.is_yes_no:
            question = f"{found.text}\n\nBased on the paragraph above: {found.question}"
            chosen = _choose(found, self._ask(question, *labels, _CANNOT_TELL), _YES_OR_NO)
            return chosen.answer if chosen else None
        question = f"{found.text}\n\nAccording to the text: {found.question}"
        if not (chosen := _choose(found, self._ask(question, *labels, "none of these"), _CHOSEN)):
            return None
        # The model seldom says "none of these", so its choice is checked.
        check = (
            f'Premise: {found.text}\nHypothesis: The answer to "{found.question}" is '
            f"{chosen.label}.\nDoes the premise entail the hypothesis?"
        )
        entailed, *_ = self._ask(check, "yes", _CANNOT_TELL, "no")
        return chosen.answer if entailed >= _CONFIRMED else None

    def _ask(self, question: str, *endings: str) -> list[float]:
        query = Query("\n- ".join([f"{question}\nOPTIONS:", *endings]), endings)
        scope, key = f"reader {COMMIT}", digest(query.prompt, query.endings)
        known = self._journal.get(scope, key, list[float])
        return known or self._journal.keep_first(scope, key, list(self._model(query)))


def _choose(found: Excerpt, shares: Sequence[float], needed: float) -> Option | None:
    share, best = max(zip(shares, found.options, strict=False))
    return best if share >= needed and best.is_named else None


def load_reader() -> Callable[[Journal], Reader]:
    """Loads the model, and gives what makes a reader of it."""
    return partial(Reader, load_model())
