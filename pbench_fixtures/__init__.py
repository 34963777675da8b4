"""A pytest release gate for vision-language models. Only the names in `__all__` are public."""

import importlib
from typing import TYPE_CHECKING

from pbench_fixtures.core.version import __version__ as __version__

if TYPE_CHECKING:
    from pbench_fixtures.core.errors import ItemError
    from pbench_fixtures.core.requests import Picture, Reply, Request, Sound
    from pbench_fixtures.core.tool_calls import ToolCall
    from pbench_fixtures.engine.checks import Checks, Model
    from pbench_fixtures.library.evaluation import evaluate
    from pbench_fixtures.library.verification import verify

__all__ = [
    "Checks",
    "ItemError",
    "Model",
    "Picture",
    "Reply",
    "Request",
    "Sound",
    "ToolCall",
    "evaluate",
    "verify",
]

_HOMES = {
    "Checks": "engine.checks",
    "Model": "engine.checks",
    "ItemError": "core.errors",
    "ToolCall": "core.tool_calls",
    "evaluate": "library.evaluation",
    "verify": "library.verification",
}


def __getattr__(name: str) -> object:
    # On demand, because every pytest run in the environment imports this package.
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_HOMES.get(name, 'core.requests')}"), name)
