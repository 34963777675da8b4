"""Rubrics of the form {"metric": NAME, "answer": REFERENCE, OPTION: VALUE}.

A built-in metric is a `function(reply, answer, **options)`, as a user's is. Its rubric holds the
name, the answer and the options as text, so a stored run can be scored again without any suite.
"""

from __future__ import annotations

import functools
import json
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from pbench_fixtures.core.imports import IMPORT_NAME
from pbench_fixtures.core.items import Rubric, Scorer
from pbench_fixtures.core.requests import Coordinates
from pbench_fixtures.scoring.metrics import boxes, fields, references, text
from pbench_fixtures.scoring.metrics.own import OwnMetric
from pbench_fixtures.tables.cells import as_text, as_texts, quoted
from pbench_fixtures.tables.values import to_json


class RubricLists(NamedTuple):
    """Rubrics by the list that they count in."""

    must_right: tuple[Rubric, ...] = ()
    easy_wrong: tuple[Rubric, ...] = ()

    @classmethod
    def one(cls, rubric: Rubric, *, hard: bool) -> RubricLists:
        return cls((rubric,), ()) if hard else cls((), (rubric,))


class _Metric(NamedTuple):
    function: Callable[..., object]
    read_answer: Callable[[object], object]
    options: Mapping[str, Callable[[object, str], object]] = {}


_BUILTIN = {
    "anls": _Metric(text.anls, references.texts),
    "relaxed": _Metric(text.relaxed, references.texts, {"within": references.share}),
    "contains": _Metric(text.contains, references.texts, {"formula": references.switch}),
    "vqa": _Metric(text.vqa, references.votes),
    "cer": _Metric(text.cer, references.texts),
    "json": _Metric(fields.is_object, references.json_object, {"must_right": as_texts}),
    "point": _Metric(boxes.point, references.corners),
    "box": _Metric(boxes.box, references.corners, {"iou": references.share}),
}


def parse_metric(written: Mapping[str, object], root: Path, *, hard: bool) -> RubricLists:
    """`hard` tells the list that it was written in. Raises ValueError with cause and remedy."""
    given = dict(written)
    name = as_text(given.pop("metric"), "metric")
    if name not in _BUILTIN and not IMPORT_NAME.fullmatch(name):
        raise ValueError(
            f"{quoted(name)} is not a metric. Use {', '.join(_BUILTIN)} or package.module:function"
        )
    if (answer := given.pop("answer", None)) is None:
        raise ValueError(f'the metric {name} has no "answer". Give it the reference')
    if name not in _BUILTIN:
        return RubricLists.one(Scorer(OwnMetric(name, answer, given, root)), hard=hard)
    metric = _BUILTIN[name]
    if unknown := given.keys() - metric.options.keys():
        known = f"It has {', '.join(metric.options)}" if metric.options else "It has none"
        raise ValueError(f"the metric {name} has no option {quoted(min(unknown))}. {known}")
    options = {key: metric.options[key](value, key) for key, value in given.items()}
    reference = metric.read_answer(answer)
    if name == "json":
        return _field_rubrics(reference, options.get("must_right"), hard=hard)
    values = name, json.dumps(reference, ensure_ascii=False), json.dumps(options, sort_keys=True)
    return RubricLists.one(Rubric("scorer", values), hard=hard)


def function_of(rubric: Rubric, coordinates: Coordinates | None) -> Callable[[str], object]:
    """A built-in metric's rubric as a function of the reply."""
    name, answer, options, *field = rubric.values
    if field:
        return functools.partial(fields.field_share, answer=answer, field=field[0])
    keywords = json.loads(options) | ({"coordinates": coordinates} if boxes.has_box(rubric) else {})
    return functools.partial(_BUILTIN[name].function, answer=json.loads(answer), **keywords)


def _field_rubrics(reference: Any, paths: Any, *, hard: bool) -> RubricLists:
    """One check that the reply parses, and one for each field."""
    rubrics = {
        field: Rubric("scorer", ("json", to_json(part), "{}", field))
        for field, part in fields.fields_of(reference).items()
    }
    # Without the option, the list that the rubric was written in decides.
    required = set(rubrics) if hard and paths is None else fields.selected(paths or (), reference)
    parses = Rubric("scorer", ("json", "{}", "{}"))
    return RubricLists(
        (parses, *(rubric for field, rubric in rubrics.items() if field in required)),
        tuple(rubric for field, rubric in rubrics.items() if field not in required),
    )
