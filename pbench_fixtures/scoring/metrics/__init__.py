"""Rubrics of the form {"metric": NAME, "answer": REFERENCE, OPTION: VALUE}.

A built-in metric is a `function(reply, answer, **options)`, as a user's is. Its rubric holds the
name, the answer and the options as text, so a stored run can be scored again without any suite.
"""

from __future__ import annotations

import functools
import json
import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from pbench_fixtures.core.imports import IMPORT_NAME
from pbench_fixtures.core.items import Rubric, Scorer
from pbench_fixtures.core.requests import Coordinates
from pbench_fixtures.core.tool_calls import calls_of
from pbench_fixtures.scoring.metrics import (
    boxes,
    calls,
    detections,
    fields,
    markdown,
    references,
    text,
)
from pbench_fixtures.scoring.metrics.own import OwnMetric
from pbench_fixtures.tables.cells import as_text, as_texts, quoted
from pbench_fixtures.tables.values import Value, from_python, to_json

BARE_LIST = "[]"
"""As the only key of a `json` answer, it says that the reply is a list and not an object."""
_LIST_OF_OBJECTS = re.compile(r"\[\s*[{\]]")


class RubricLists(NamedTuple):
    """Rubrics by the list that they count in."""

    must_right: tuple[Rubric, ...] = ()
    easy_wrong: tuple[Rubric, ...] = ()

    @classmethod
    def one(cls, rubric: Rubric, *, hard: bool) -> RubricLists:
        return cls((rubric,), ()) if hard else cls((), (rubric,))


class _Metric(NamedTuple):
    function: Callable[..., object]
    read_answer: Callable[..., object]
    options: Mapping[str, Callable[[object, str], object]] = {}


def _is_object(reply: str, answer: Value, **options: bool) -> tuple[bool, str]:
    return fields.is_object(_json_in(reply, **options))


def _json_in(reply: str, *, by_name: bool = False, is_list: bool = False) -> str:
    """The text to look for an object in. If the reply makes a call, its prose does not count."""
    if made := calls_of(reply):
        has_arguments = any(isinstance(call.arguments, dict) for call in made)
        return json.dumps(calls.arguments_of(made, by_name=by_name)) if has_arguments else ""
    if is_list:
        found = _LIST_OF_OBJECTS.search(reply)
        return f'{{"{BARE_LIST}": {reply[found.start() : reply.rfind("]") + 1]}}}' if found else ""
    return str(reply)


_BOX_FORMAT = {"box_format": references.format_of_boxes}
_OVERLAP = {"iou": references.share, **_BOX_FORMAT}
_BUILTIN = {
    "anls": _Metric(text.anls, references.texts),
    "relaxed": _Metric(text.relaxed, references.texts, {"within": references.share}),
    "contains": _Metric(text.contains, references.texts, {"formula": references.switch}),
    "vqa": _Metric(text.vqa, references.votes),
    "cer": _Metric(text.cer, references.texts),
    "markdown": _Metric(markdown.markdown, markdown.pages),
    "json": _Metric(_is_object, references.json_object, {"must_right": as_texts}),
    "tool_call": _Metric(calls.has_names, references.tool_calls, {"must_right": as_texts}),
    "point": _Metric(boxes.point, references.target, _BOX_FORMAT),
    "box": _Metric(boxes.box, references.target, _OVERLAP),
    "detections": _Metric(detections.detections, references.objects, _OVERLAP),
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
    # A rubric holds corners, however they were written.
    form = {key: options.pop(key) for key in _BOX_FORMAT if key in options}
    reference = metric.read_answer(answer, **form)
    if name == "json":
        return _json_rubrics(reference, options.get("must_right"), hard=hard)
    if name == "tool_call":
        return _call_rubrics(reference, options.get("must_right"), hard=hard)
    values = name, json.dumps(reference, ensure_ascii=False), json.dumps(options, sort_keys=True)
    return RubricLists.one(Rubric("scorer", values), hard=hard)


def function_of(rubric: Rubric, coordinates: Coordinates | None) -> Callable[[str], object]:
    """A built-in metric's rubric as a function of the reply."""
    name, answer, options, *field = rubric.values
    if field:
        return functools.partial(_field_share, name, answer, json.loads(options), field[0])
    keywords = json.loads(options) | ({"coordinates": coordinates} if boxes.has_box(rubric) else {})
    return functools.partial(_BUILTIN[name].function, answer=json.loads(answer), **keywords)


def _field_share(
    metric: str, answer: str, options: Mapping[str, bool], field: str, reply: str
) -> tuple[bool | float, str]:
    if metric == "tool_call" and not calls_of(reply):
        return False, "no call"
    return fields.field_share(
        _json_in(reply, **options), answer, field, in_call=metric == "tool_call"
    )


def _json_rubrics(reference: Any, paths: Any, *, hard: bool) -> RubricLists:
    """One check that the reply parses, and one for each field."""
    options = {"is_list": True} if list(reference) == [BARE_LIST] else {}
    parses = Rubric("scorer", ("json", "{}", json.dumps(options)))
    return _with_fields(parses, reference, paths, hard=hard, options=options)


def _call_rubrics(reference: Any, paths: Any, *, hard: bool) -> RubricLists:
    """One check of the tools' names, and one for each argument."""
    names = json.dumps(sorted(call.name for call in reference), ensure_ascii=False)
    by_name = len(reference) > 1
    arguments = from_python(calls.arguments_of(reference, by_name=by_name))
    called = Rubric("scorer", ("tool_call", names, "{}"))
    return _with_fields(called, arguments, paths, hard=hard, options={"by_name": by_name})


def _with_fields(
    first: Rubric, reference: Any, paths: Any, *, hard: bool, options: Mapping[str, bool] = {}
) -> RubricLists:
    """`first`, which is hard, and a check of its metric for each field of `reference`."""
    rubrics = {
        field: Rubric("scorer", (first.metric, to_json(part), json.dumps(options), field))
        for field, part in fields.fields_of(reference).items()
        if not (options.get("by_name") and field.endswith(f".{calls.ANY_CALL}"))
    }
    # Without the option, the list that the rubric was written in decides.
    required = set(rubrics) if hard and paths is None else fields.selected(paths or (), reference)
    return RubricLists(
        (first, *(rubric for field, rubric in rubrics.items() if field in required)),
        tuple(rubric for field, rubric in rubrics.items() if field not in required),
    )
