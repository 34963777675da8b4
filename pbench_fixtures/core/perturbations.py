"""The names and levels of --pb-perturb."""

from __future__ import annotations

import math
from dataclasses import dataclass

from pbench_fixtures.core.imports import IMPORT_NAME

SHUFFLE = "shuffle-options"
# The default level, the lowest and the highest.
_LEVELS = {
    "blur": (3, 0.1, 100),
    "jpeg": (10, 1, 95),
    "noise": (30, 1, 255),
    "rotate": (10, -360, 360),
    "shrink": (0.25, 0.01, 0.99),
    "darken": (0.2, 0, 0.99),
}
_JOINT = "+"


@dataclass(frozen=True)
class Perturbation:
    name: str
    """A built-in one's, or the user's `package.module:function`."""
    level: float | None = None

    @classmethod
    def parse(cls, text: str) -> Perturbation:
        """Raises ValueError with what the text should have been."""
        if text == SHUFFLE or text in _LEVELS or IMPORT_NAME.fullmatch(text):
            return cls(text, _LEVELS[text][0] if text in _LEVELS else None)
        name, _, written = text.rpartition(":")
        if name not in _LEVELS and not IMPORT_NAME.fullmatch(name):
            raise ValueError(
                f"one of {', '.join(_LEVELS)} or package.module:function, each with an optional "
                f":LEVEL, or {SHUFFLE}"
            )
        _, low, high = _LEVELS.get(name, (0, -1e9, 1e9))
        try:
            level = float(written)
        except ValueError:
            level = math.nan
        if not low <= level <= high:
            raise ValueError(f"{name} with a level from {low:g} to {high:g}")
        return cls(name, int(level) if level.is_integer() else level)

    def __str__(self) -> str:
        return self.name if self.level is None else f"{self.name}:{self.level:g}"

    @property
    def is_users(self) -> bool:
        return ":" in self.name

    def suite_name(self, clean: str) -> str:
        """It also names a baseline's file."""
        is_default = self.level == _LEVELS.get(self.name, [None])[0]
        level = "" if is_default else f"-{self.level:g}"
        return f"{clean}{_JOINT}{self.name.rpartition(':')[2]}{level}"


def clean_suite(name: str) -> str:
    """The suite whose groups a perturbed one shares."""
    return name.partition(_JOINT)[0]
