"""A run with every statistic and decision worked out. Reports only lay these out."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from pbench_fixtures.core.results import Result, Run, SuiteRun

RunVerdict: TypeAlias = Literal["passed", "regressed", "no verdict", "not gated"]
Doubt: TypeAlias = Literal["unread", "too few", "scoring", "dropouts", "unchecked"]


@dataclass(frozen=True)
class Estimate:
    """A score from 0 to 1 with its 95% interval."""

    n: int
    score: float
    low: float
    high: float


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
    causes: tuple[str, ...] = ()
    """For a regression: what sets its lost items apart, in at most two sentences."""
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


@dataclass(frozen=True)
class Figure:
    """A named share from 0 to 1 that is reported but not gated."""

    key: str
    label: str
    value: float
    low: float | None = None
    high: float | None = None


@dataclass(frozen=True)
class Row:
    """A category, a slice, or a suite overall."""

    name: str
    estimate: Estimate | None
    """None when no item in it has a score."""
    change: Change | None = None
    errors: int = 0
    blind: float | None = None
    beats_blind: bool = True
    figures: tuple[Figure, ...] = ()
    """For rubric suites: gate pass rate, item accuracies, the reliability gap."""


@dataclass(frozen=True)
class Standing:
    """Where a run falls among published results."""

    estimate: Estimate
    """Weighted as the published overall score is."""
    rank: int
    best_rank: int
    worst_rank: int
    published: tuple[tuple[str, float], ...]
    """Names and scores from 0 to 1, best first."""
    source: str
    caveat: str
    """How this run's protocol differs from the published one."""


@dataclass(frozen=True)
class Difference:
    setting: str
    before: str
    after: str


@dataclass(frozen=True)
class SuiteComparison:
    run: SuiteRun
    overall: Row
    categories: tuple[Row, ...]
    slices: Mapping[str, tuple[Row, ...]] = field(default_factory=dict)
    has_baseline: bool = False
    before: Mapping[str, Result] = field(default_factory=dict)
    """The baseline's result for each item that was compared, by id."""
    new: int = 0
    changed: int = 0
    removed: int = 0
    unsampled: int = 0
    """Items of the baseline that are still in the suite, and that the run did not select."""
    differences: tuple[Difference, ...] = ()
    official: tuple[Figure, ...] = ()
    """The benchmark's own figures, where they are not the mean item score."""
    standing: Standing | None = None
    notes: tuple[str, ...] = ()
    fields: tuple[Row, ...] = ()
    """Those of the `json` metric, with the largest drop first."""


@dataclass(frozen=True)
class Gate:
    """One decision. pytest shows it as the test `gate[<name>]`."""

    name: str
    verdict: RunVerdict
    message: str = ""
    """The first line stands alone as a summary."""
    measured: float | None = None
    """For a rule of --pb-require."""

    @property
    def passed(self) -> bool:
        return self.verdict in ("passed", "not gated")


@dataclass(frozen=True)
class Usage:
    replies: int
    reused: int
    errors: int
    truncated: int
    refused: int
    undecided: int
    input_tokens: int
    output_tokens: int
    latency: Mapping[str, float]
    """Seconds by percentile ("p50", "p95", "p99"). Empty when no model was called."""
    cost: float | None
    other_finish_reasons: Mapping[str, int] = field(default_factory=dict)
    """How many replies ended for each reason that pbench does not know."""
    extra_calls: int = 0
    """Those made to settle large drops. They count in the tokens and the cost."""


@dataclass(frozen=True)
class Comparison:
    run: Run
    suites: tuple[SuiteComparison, ...]
    gates: tuple[Gate, ...]
    usage: Usage
    verdict: RunVerdict
    headline: str
    """The verdict and its cause, with what was left out and what loosened the gate."""
    notes: tuple[str, ...] = ()

    @property
    def passed(self) -> bool | None:
        """Whether the exit code is 0. None for a sound shard, which must be merged first."""
        if self.verdict in ("regressed", "no verdict"):
            return False
        return None if self.run.shard else True
