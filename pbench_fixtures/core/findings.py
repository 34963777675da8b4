"""Why a gate gave its verdict, as data. `reports/messages.py` has the words for each finding."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from pbench_fixtures.core.changes import Change
from pbench_fixtures.core.drift import Moved, RowDrift
from pbench_fixtures.core.requirements import Requirement
from pbench_fixtures.core.results import Result

Side: TypeAlias = Literal["run", "baseline"]
OldAndNew: TypeAlias = tuple[Result, Result]
Condition: TypeAlias = Literal[
    "nothing run", "no pairs", "partial baseline", "partial certify", "not updated", "stopped early"
]
"""A finding that has no data but the run's own."""


@dataclass(frozen=True)
class Fault:
    """One of `Run.faults`."""

    text: str


@dataclass(frozen=True)
class FailedItems:
    """Items that fail the run, whatever the other scores are."""

    problem: Literal["errors", "critical errors", "critical skips", "misses", "unread misses"]
    results: tuple[Result, ...]


@dataclass(frozen=True)
class NothingRight:
    """One side scores 0 on every compared item."""

    side: Side
    compared: int


@dataclass(frozen=True)
class NoBaseline:
    suite: str


@dataclass(frozen=True)
class Unusable:
    """A suite's results cannot serve as a baseline."""

    suite: str
    defect: Literal["no scores", "all zero", "guesses", "no answers"]
    scored: int = 0
    failures: Mapping[str, int] = field(default_factory=dict)
    """How many replies gave no answer in each way, the most common first."""
    is_baseline: bool = False
    """They already are one."""


@dataclass(frozen=True)
class Shortfall:
    """Too few of the baseline's items in a row could be compared."""

    compared: int
    left_out: Mapping[str, int]
    """By reason."""


@dataclass(frozen=True)
class Fell:
    """A row fell: a regression, unless the change has the doubt "too few"."""

    change: Change
    lost: tuple[OldAndNew, ...]
    groups: int


@dataclass(frozen=True)
class InDoubt:
    """Whether a row fell depends on these items."""

    doubt: Literal["unread", "scoring", "unchecked", "dropouts"]
    items: tuple[OldAndNew, ...]


@dataclass(frozen=True)
class Uncertified:
    """The data allows a row a larger drop than the tolerance."""

    change: Change
    items_needed: int | None


@dataclass(frozen=True)
class NoDrop:
    change: Change


@dataclass(frozen=True)
class Drifted:
    """How far a row's replies moved, whether or not that is a change."""

    suite: str
    row: RowDrift
    moved: tuple[Moved, ...]


@dataclass(frozen=True)
class Measured:
    """The value of a rule of --pb-require."""

    rule: Requirement
    scope: str
    """The suite or row that has this value. Empty for the whole run."""
    value: float
    holds: bool
    baseline_is_zero: bool = False
    """Then `value` is the run's own, and no multiple of the baseline's."""
    unread: int = 0
    """The unread replies, if the rule would hold with all of them right."""


@dataclass(frozen=True)
class Unmeasured:
    """A rule of --pb-require has nothing to measure."""

    rule: Requirement
    lacks: Literal["scope", "baseline", "divisor", "scores", "prices", "timings", "token counts"]
    side: Side = "run"
    scored: int = 0
    items: int = 0


RunFinding: TypeAlias = Fault | FailedItems | NothingRight | NoBaseline | Unusable
RowFinding: TypeAlias = Shortfall | Fell | InDoubt | Uncertified | NoDrop | Drifted
Finding: TypeAlias = Condition | RunFinding | RowFinding | Measured | Unmeasured
