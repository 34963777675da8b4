"""How far a run's replies are from the baseline's. It shows a different model, not a worse one."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal, TypeAlias

from pbench_fixtures.core.results import Distance, Result

Measure: TypeAlias = Literal["nats", "text", "prompt_tokens", "breaks"]
"""A field of `Distance`."""
DriftDoubt: TypeAlias = Literal["unconfirmed", "one-sided", "too noisy"]
Spread: TypeAlias = Literal["only some", "pictures", "text too"]


@dataclass(frozen=True, slots=True)
class Parting:
    """The token at which two replies part or, if they never do, at which they drift most."""

    shared: str
    """The text before it."""
    tokens: tuple[str, str]
    """The baseline's, and the run's."""
    chances: tuple[float | None, float | None]
    """What the baseline and the run gave the baseline's token. None if it was not listed."""


@dataclass(frozen=True, slots=True)
class Moved:
    """A request whose reply is not quite the baseline's."""

    before: Result
    after: Result
    distance: Distance
    parting: Parting | None
    """None without log-probabilities on both sides."""


@dataclass(frozen=True)
class RowDrift:
    """A category, a gated slice, or a suite overall."""

    name: str
    n: int
    measured: int
    """How many of its requests have log-probabilities on both sides."""
    nats: float | None
    """Their mean drift."""
    largest: float | None
    """The drift of the one that moved most."""
    noise: float | None
    """The mean drift between two replies of one endpoint to the same request."""
    other_text: int
    """How many replies have other words."""
    other_prompt_tokens: int
    """How many requests the server counted as another number of tokens."""
    counted: int = 0
    """How many have a count of prompt tokens on both sides."""
    breaks: int = 0
    only_baseline: int = 0
    """How many have log-probabilities in the baseline alone."""
    only_run: int = 0
    changed_in: tuple[Measure, ...] = ()
    """Empty unless it changed."""
    is_erratic: bool = False
    """It changed only in that the run's replies to one request differ among themselves."""
    doubt: DriftDoubt | None = None


@dataclass(frozen=True)
class SuiteDrift:
    overall: RowDrift
    categories: tuple[RowDrift, ...]
    slices: tuple[RowDrift, ...]
    """The gated ones, named `field=value`."""
    moved: tuple[Moved, ...]
    """Those that moved most come first."""
    has_noise: bool
    """Whether either side asked a request twice."""
    spread: Spread | None = None
    """Which requests changed: only those of a few categories, those with pictures, or all."""

    @property
    def rows(self) -> tuple[RowDrift, ...]:
        return *self.categories, *self.slices, self.overall

    @property
    def changed(self) -> bool:
        return any(row.changed_in for row in self.rows)
