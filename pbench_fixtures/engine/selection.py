"""What a worker tells the controller about its tests."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

from pbench_fixtures.core.items import Key

SERIAL = "main"
"""The name of the one worker of a run without xdist."""


@dataclass(frozen=True)
class Selection:
    """The part of the plan that is going to run."""

    items: tuple[Key, ...]
    batches: Mapping[str, tuple[Key, ...]]
    """The items of each test function. They share its fixtures, so they can be asked together."""
    python_tests: tuple[str, ...] | None = None
    """The ids of all that were collected, whether selected or not. None without pytest."""
    narrowed: bool = False
    """Paths, --ignore, a skipped module or the like may have hidden other Python tests."""
    tests: int = 0
    """How many perception tests are selected."""
    hidden: bool = False
    """If it is narrowed, then only by a skipped module, which is not the user's choice."""
