"""A metric from the user's code: {"metric": "package.module:function", ...}."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping
from pathlib import Path

from pbench_fixtures.core.errors import UsageError
from pbench_fixtures.core.imports import import_callable
from pbench_fixtures.tables.values import to_python


class OwnMetric:
    """Holds the function's name and not the function, so that a worker imports it for itself."""

    def __init__(
        self, name: str, answer: object, options: Mapping[str, object], root: Path
    ) -> None:
        """Raises ValueError if the function cannot be imported, or cannot take these options."""
        self.__name__, self._root = name, root.absolute()
        self._answer, self._options = to_python(answer), to_python(dict(options))
        try:
            inspect.signature(self._function()).bind("", answer, **options)
        except UsageError as error:
            raise ValueError(str(error).removesuffix(".")) from None
        except TypeError as error:
            raise ValueError(
                f"the metric {name} cannot be called as function(reply, answer, **options): "
                f"{error}. Correct the rubric's options or the function's arguments"
            ) from None

    def __call__(self, reply: str) -> object:
        # Copies, because the baseline's reply is scored with the same ones.
        return self._function()(reply, to_python(self._answer), **to_python(self._options))

    def _function(self) -> Callable[..., object]:
        return import_callable(self.__name__, self._root, "the metric")
