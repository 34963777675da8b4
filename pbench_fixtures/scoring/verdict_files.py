"""A file of replies with people's verdicts, for `pbench audit` and --pb-verdicts."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from pathlib import Path

from pbench_fixtures.core.items import Rubric
from pbench_fixtures.core.results import Case, Example
from pbench_fixtures.scoring.corrections import comparable
from pbench_fixtures.scoring.rubrics import LETTERS, answer_rubric, parse_choices, parse_rubric
from pbench_fixtures.tables.cells import answers, as_text, listed, quoted
from pbench_fixtures.tables.records import Problems, read_records
from pbench_fixtures.tables.values import Value

_REQUIRED = ("question", "answer", "prediction", "correct")
_LABELS = dict.fromkeys(["true", "yes", "1", "1.0"], True)
_LABELS |= dict.fromkeys(["false", "no", "0", "0.0"], False)


def read_verdicts(path: Path) -> tuple[Example, ...]:
    """The rows that are filled in."""
    problems = Problems(path)
    examples = tuple(example for _, example in _examples(path, problems))
    problems.raise_any()
    return examples


def read_corrections(path: Path) -> tuple[Example, ...]:
    """The same, where each reply can have only one verdict."""
    problems = Problems(path)
    first: dict[Case, tuple[str, Example]] = {}
    for place, example in _examples(path, problems):
        earlier, same = first.setdefault(comparable(example.case), (place, example))
        if same.correct != example.correct:
            problems.add(place, f"{earlier} gives the same reply the other verdict. Keep one")
    problems.raise_any()
    return tuple(example for _, example in first.values())


def _examples(path: Path, problems: Problems) -> Iterator[tuple[str, Example]]:
    for record in read_records(path, (*_REQUIRED, "rubric", "choices", "kind", "id"), problems):
        try:
            if example := _example(record.fields, record.place):
                yield record.place, example
        except ValueError as error:
            problems.add(record.place, str(error))


def _example(fields: Mapping[str, Value], place: str) -> Example | None:
    question, reply, label, kind, name = (
        as_text(fields.get(field), field)
        for field in ("question", "prediction", "correct", "kind", "id")
    )
    if "correct" in fields and not label:
        return None
    missing = [name for name in _REQUIRED if fields.get(name) is None]
    if missing := [name for name in missing if name != "answer" or not fields.get("rubric")]:
        raise ValueError(f"no {quoted(missing[0])}. Each row needs {', '.join(_REQUIRED)}")
    if label.casefold() not in _LABELS:
        raise ValueError(f"correct is {quoted(label)}. Write true or false")
    offered = listed(fields.get("choices") or [], "choices", "\n|")
    choices = parse_choices(offered) if offered else ()
    case = Case(question, choices, reply, (_rubric(fields, choices),))
    return Example(name or place, kind, case, _LABELS[label.casefold()])


def _rubric(fields: Mapping[str, Value], choices: tuple[str, ...]) -> Rubric:
    if rubric := fields.get("rubric"):
        if fields.get("answer"):
            raise ValueError('it has both "answer" and "rubric". Give each a row of its own')
        is_json = isinstance(rubric, str) and rubric.lstrip().startswith("{")
        return parse_rubric(listed(rubric, "rubric") if is_json else rubric)
    answer = answers(fields["answer"], choices)
    # An option's own text comes first, even where it looks like a letter.
    letters = tuple(
        letter for letter, text in zip(LETTERS, choices, strict=False) if text == answer
    )
    return Rubric("answer", letters) if letters else answer_rubric(answer, choices)
