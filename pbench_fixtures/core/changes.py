"""How a row moved from its baseline, and what its lost items share."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Literal, TypeAlias, get_args

Doubt: TypeAlias = Literal["unread", "too few", "scoring", "dropouts", "unchecked"]
SliceKind: TypeAlias = Literal["one of", "below", "at least"]
ReplyKind: TypeAlias = Literal["truncated", "refused", "empty", "no json", "longer", "answer"]
CheckKind: TypeAlias = Literal["field", "rubric", "says", "never_says", "metric"]


@dataclass(frozen=True)
class Trait:
    """Something that items may share: a slice's value, a kind of reply, or a failed check."""

    kind: SliceKind | ReplyKind | CheckKind
    subject: str = ""
    """The slice, the answer, the field, the rubric or the metric."""
    values: tuple[str, ...] = ()
    share: float = field(default=0.0, compare=False)
    """Of all the row's items, those that have these values of the slice."""

    @property
    def is_of_items(self) -> bool:
        """Whether it is about the items themselves, and not about their replies."""
        return self.kind in get_args(SliceKind)


@dataclass(frozen=True)
class Cause:
    """A trait that more of the lost items have than chance explains."""

    trait: Trait
    hits: int


@dataclass(frozen=True)
class Change:
    """The paired difference from the baseline, from -1 to 1, with its 95% interval."""

    n: int
    delta: float
    low: float
    high: float
    p: float | None
    """One-sided, and adjusted for the run's other tests. None for a slice that is not gated."""
    regressed: bool
    """Only for a drop that is shown among the pairs that the judge could read."""
    lost: tuple[str, ...]
    """Item ids, largest loss first."""
    gained: tuple[str, ...]
    causes: tuple[Cause, ...] = ()
    """For a regression: what sets its lost items apart. At most two."""
    doubt: Doubt | None = None
    """Why a drop is neither a regression nor a pass."""
    tolerated: bool = False
    """It fell by no more than --pb-tolerance."""
    unseen: float = 0.0
    """The largest drop that the data allows on any reading of the scores. At least `-low`."""
    asked_again: int = 0
    """How often each of its items was asked again."""
    repeated: bool = False
    """It regressed because its losses repeated when they were asked again."""
