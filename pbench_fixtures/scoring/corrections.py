"""People's verdicts, which win over any judge's."""

from __future__ import annotations

from collections.abc import Sequence

from pbench_fixtures.core.digests import digest
from pbench_fixtures.core.items import Rubric
from pbench_fixtures.core.results import Case, Example, Verdict
from pbench_fixtures.scoring.reasoning import without_reasoning
from pbench_fixtures.scoring.rubrics import LETTERS
from pbench_fixtures.tables.cells import as_text

CORRECTED = "your verdict, from --pb-verdicts"


class Corrections:
    """A verdict holds for one reply, to one question, against one reference.

    Many pictures share a question, so a reply that is right for one can be wrong for the next.
    """

    def __init__(self, examples: Sequence[Example]) -> None:
        self._rows: dict[tuple[str, str], list[tuple[Case, bool]]] = {}
        for example in examples:
            row = comparable(example.case)
            if row.reply:
                self._rows.setdefault((row.question, row.reply), []).append((row, example.correct))

    def added_to(self, judge: str) -> str:
        """The identity of a judge with these corrections."""
        rows = sorted(_key(*row) for rows in self._rows.values() for row in rows)
        return f"{judge}, verdicts-{digest(rows)[:8]}".removeprefix(", ") if rows else judge

    def verdicts(self, case: Case) -> dict[Rubric, Verdict]:
        """For those of the case's rubrics that have one."""
        if not self._rows:
            return {}
        asked = comparable(case)
        return {
            rubric: Verdict(correct, CORRECTED)
            for row, correct in self._rows.get((asked.question, asked.reply), ())
            for rubric, tidied in zip(case.rubrics, asked.rubrics, strict=True)
            if row.choices in ((), asked.choices) and _names(row.rubrics[0], tidied, asked.choices)
        }


def comparable(case: Case) -> Case:
    """Without reasoning, and without what an editor or a spreadsheet may change."""
    return Case(
        _tidy(case.question),
        tuple(map(_tidy, case.choices)),
        _tidy(without_reasoning(case.reply)),
        tuple(Rubric(each.kind, tuple(map(_tidy, each.values))) for each in case.rubrics),
    )


def _key(case: Case, correct: bool) -> str:
    """What a judge's identity digests of a verdict. Baselines hold it, so this form must stay."""
    (rubric,) = case.rubrics
    return (
        f"(Case(question={case.question!r}, choices={case.choices!r}, reply={case.reply!r}, "
        f"rubrics=(Rubric(kind={rubric.kind!r}, values={rubric.values!r}),), "
        f"coordinates=None, others=()), {correct})"
    )


def _tidy(text: str) -> str:
    return " ".join(as_text(text, "a text").split())


def _names(given: Rubric, rubric: Rubric, choices: Sequence[str]) -> bool:
    """A row may give one of several accepted answers, and an option by its text."""
    if not given.kind == rubric.kind == "answer":
        return given == rubric
    options = dict(zip(LETTERS, choices, strict=False))
    texts = {options.get(value, value) for value in rubric.values} - options.keys()
    return set(given.values) <= {*rubric.values, *texts}
