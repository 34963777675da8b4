"""The identity of a perception test that is written in Python."""

from __future__ import annotations

import ast
import inspect
import textwrap
from collections.abc import Callable, Mapping, Sequence
from functools import cache

import pytest

from pbench_fixtures.core.digests import digest
from pbench_fixtures.core.items import OVERALL, PYTHON_SUITE
from pbench_fixtures.core.results import Result
from pbench_fixtures.plugin.fixtures import REPEAT

_ARGUMENTS = {"category", "id", "group", "critical", "application"}


def identify(tests: Sequence[pytest.Function]) -> dict[pytest.Item, Result]:
    """A blank result for each. Its id has no path in it, so a test can move to another file."""
    blanks: dict[pytest.Item, Result] = {test: _blank(test) for test in tests}
    owners: dict[tuple[str, int], str] = {}
    for test, blank in blanks.items():
        if (other := owners.setdefault((blank.id, repeat_of(test)), test.nodeid)) != test.nodeid:
            raise pytest.UsageError(
                f'{other} and {test.nodeid} have the same id, "{blank.id}". '
                "Rename one, or give it @pytest.mark.perception(id=...)."
            )
    return blanks


def repeat_of(test: pytest.Item) -> int:
    """Which of --pb-repeats this test is, from 0."""
    return int(test.callspec.params.get(REPEAT, 0)) if hasattr(test, "callspec") else 0


def is_application(test: pytest.Item) -> bool:
    return bool(_marked(test).get("application"))


def _marked(test: pytest.Item) -> dict[str, object]:
    """The arguments of its perception markers. The nearest marker wins."""
    marked: dict[str, object] = {}
    for marker in reversed(list(test.iter_markers("perception"))):
        marked |= {**dict(zip(["category"], marker.args, strict=False)), **marker.kwargs}
    return marked


def _parameters(test: pytest.Function) -> tuple[dict[str, object], str]:
    """Its own parameters and their id in brackets, without the repeat."""
    if not hasattr(test, "callspec"):
        return {}, ""
    own = {name: value for name, value in test.callspec.params.items() if name != REPEAT}
    if REPEAT not in test.callspec.params:
        return own, f"[{test.callspec.id}]"
    return own, f"[{test.callspec.id.rpartition('-')[0]}]" if own else ""


def _blank(test: pytest.Function) -> Result:
    marked = _marked(test)
    category = str(marked.get("category", "general"))
    if marked.keys() - _ARGUMENTS or category == OVERALL:
        raise pytest.UsageError(
            f"{test.nodeid}: the perception marker takes {', '.join(sorted(_ARGUMENTS))}, "
            f'and the category cannot be "{OVERALL}".'
        )
    parameters, suffix = _parameters(test)
    name = f"{test.cls.__name__}.{test.originalname}" if test.cls else test.originalname
    code = digest(_body(test.function), _plain(parameters))
    return Result(
        PYTHON_SUITE,
        str(marked.get("id", name)) + suffix,
        category,
        str(marked.get("group", "")),
        code,
        critical=bool(marked.get("critical")),
        application=is_application(test),
        # Until it asks the `model` fixture, only its code tells what it might have asked.
        asked=code,
    )


@cache
def _body(function: Callable[..., object]) -> list[object]:
    """The names and constants of its code: the same after reformatting, on any Python version."""
    try:
        (definition,) = ast.parse(textwrap.dedent(inspect.getsource(function))).body
    except (OSError, SyntaxError, ValueError):
        return []
    statements = definition.body if isinstance(definition, ast.FunctionDef) else [definition]
    if isinstance(definition, ast.FunctionDef) and ast.get_docstring(definition) is not None:
        statements = statements[1:]
    return [
        [_plain(getattr(node, field)) for field in ("id", "attr", "value") if hasattr(node, field)]
        for statement in statements
        for node in ast.walk(statement)
        if isinstance(node, ast.Name | ast.Attribute | ast.Constant)
    ]


def _plain(value: object) -> object:
    """The part of a value that reads the same in every process."""
    if isinstance(value, Mapping):
        return {key: _plain(each) for key, each in value.items() if isinstance(key, str)}
    if isinstance(value, list | tuple):
        return [_plain(each) for each in value]
    return value if isinstance(value, str | int | float) else None
