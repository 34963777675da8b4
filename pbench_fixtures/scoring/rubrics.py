"""Rubrics, options and answers as users write them, in a suite file or in a Python test.

Each function raises ValueError with the cause and the remedy. Its caller knows the place.
"""

from __future__ import annotations

import re
import string
from collections.abc import Mapping, Sequence
from pathlib import Path

from pbench_fixtures.core.items import Rubric, Scorer
from pbench_fixtures.core.text import one_line
from pbench_fixtures.scoring.metrics import RubricLists, parse_metric, references
from pbench_fixtures.tables.cells import as_text, as_texts, quoted
from pbench_fixtures.tables.records import field_name

LETTERS = string.ascii_uppercase

_LABELLED = re.compile(r"\(?([A-Za-z])(?:[.):]\s*|$)(.*)", re.DOTALL)
_OPTION_LABEL = re.compile(r"\(?([A-Za-z])[.):]\s+(\S.*)", re.DOTALL)
_RUBRIC_FORMS = 'Write a statement, {"says": [...]}, {"never_says": [...]} or {"metric": ...}'


def parse_rubric(value: object) -> Rubric:
    """A statement for the LLM judge, {"says": phrases}, {"never_says": phrases} or a callable."""
    if isinstance(value, Rubric):
        return value
    if callable(value):
        return Scorer(value)
    if isinstance(value, str) and value.strip():
        return Rubric("statement", (as_text(value, "a rubric"),))
    if not isinstance(value, Mapping) or len(value) != 1:
        several = isinstance(value, Mapping) and len(value) > 1
        advice = "Make each key a rubric of its own in the list" if several else _RUBRIC_FORMS
        raise ValueError(f"{quoted(value)} is not a rubric. {advice}")
    ((key, given),) = value.items()
    kind = field_name(str(key))
    if kind not in ("says", "never_says"):
        raise ValueError(
            f"{quoted(key)} is not a kind of rubric. {_RUBRIC_FORMS}. "
            "In YAML, a statement with a colon needs quotes"
        )
    phrases = as_texts(given, f'a phrase of "{kind}"')
    if not phrases or not all(phrases):
        raise ValueError(f'"{kind}" has an empty phrase or none. Give it the words to look for')
    return Rubric("says" if kind == "says" else "never_says", phrases)


def parse_rubrics(
    must_right: object = (),
    easy_wrong: object = (),
    choices: Sequence[str] = (),
    root: Path = Path(),
) -> RubricLists:
    """Each is one rubric or a list of them, which may also be {"answer": ...} or a metric.

    A `json` metric adds to both lists, whichever it is written in. The user's own metric is
    imported from `root`.
    """
    parts = [
        _parse(each, choices, root, hard=hard)
        for value, hard in ((must_right, True), (easy_wrong, False))
        for each in (value if isinstance(value, list | tuple) else [value])
    ]
    return RubricLists(
        tuple(rubric for part in parts for rubric in part.must_right),
        tuple(rubric for part in parts for rubric in part.easy_wrong),
    )


def _parse(value: object, choices: Sequence[str], root: Path, *, hard: bool) -> RubricLists:
    if isinstance(value, Mapping) and "metric" in value:
        return parse_metric(value, root, hard=hard)
    if isinstance(value, Mapping) and list(value) == ["answer"]:
        return RubricLists.one(answer_rubric(value["answer"], choices), hard=hard)
    return RubricLists.one(parse_rubric(value), hard=hard)


def parse_choices(value: object) -> tuple[str, ...]:
    """The options' texts, from a list, a list labelled "A. ...", or {"A": ...}."""
    if isinstance(value, Mapping):
        by_letter = {str(key).strip().upper(): option for key, option in value.items()}
        if sorted(by_letter) != list(LETTERS[: len(value)]):
            raise ValueError("choices must be a list, or have the keys A, B, C and so on")
        value = [by_letter[letter] for letter in sorted(by_letter)]
    choices = as_texts(value, "a choice")
    if not 2 <= len(choices) <= len(LETTERS):
        raise ValueError(
            f"choices must list 2 to {len(LETTERS)} options, and {quoted(value)} is "
            f'{len(choices)}. Write them as ["red", "green"]'
        )
    if not all(choices):
        raise ValueError("one of the choices is empty. Remove it, or put its text in quotes")
    labels = [found for choice in choices if (found := _OPTION_LABEL.fullmatch(choice))]
    if "".join(label[1].upper() for label in labels) == LETTERS[: len(choices)]:
        return tuple(label[2] for label in labels)
    return choices


def answer_rubric(answer: object, choices: Sequence[str] = ()) -> Rubric:
    """The check that a reply gives `answer`, or any of a list of them."""
    answers = references.texts(answer)
    if len(choices) > len(LETTERS):
        raise ValueError(f"choices must list 2 to {len(LETTERS)} options, one for each letter")
    if choices:
        answers = tuple(_letter(each, choices) for each in answers)
    return Rubric("answer", tuple(dict.fromkeys(answers)))


def _letter(answer: str, choices: Sequence[str]) -> str:
    options = dict(zip(LETTERS, (as_text(choice, "a choice") for choice in choices), strict=False))
    meant = {letter for letter, option in options.items() if option == answer} or {
        letter for letter, option in options.items() if _loose(option) == _loose(answer)
    }
    if (labelled := _LABELLED.fullmatch(answer)) and labelled[1].upper() in options:
        letter, rest = labelled[1].upper(), labelled[2]
        if not rest or _loose(rest) == _loose(options[letter]):
            meant.add(letter)
    if len(meant) == 1:
        return meant.pop()
    if meant:
        readings = " or ".join(quoted(f"{letter}. {options[letter]}") for letter in sorted(meant))
        raise ValueError(f"answer {quoted(answer)} is ambiguous. Write {readings}")
    listed = one_line(", ".join(f"{letter}. {option}" for letter, option in options.items()), 160)
    raise ValueError(
        f"answer {quoted(answer)} is not among the choices ({listed}). "
        "Give an option's letter or its text"
    )


def _loose(text: str) -> str:
    return re.sub(r"^(-?\d+)\.0$", r"\1", " ".join(text.casefold().split()))
