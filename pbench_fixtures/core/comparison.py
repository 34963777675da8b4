"""A run with every statistic and decision worked out. Reports only lay these out."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from pbench_fixtures.core.changes import Cause, Change
from pbench_fixtures.core.drift import SuiteDrift
from pbench_fixtures.core.findings import Finding, OldAndNew
from pbench_fixtures.core.results import Result, Run, SuiteRun

RunVerdict: TypeAlias = Literal["passed", "regressed", "changed", "no verdict", "not gated"]
FAILURES: tuple[RunVerdict, ...] = ("regressed", "changed", "no verdict")
"""A run's verdict is the first of these that one of its gates has."""
RUN_GATE, MISSES_GATE = "run", "misses"


@dataclass(frozen=True)
class Estimate:
    """A score from 0 to 1 with its 95% interval."""

    n: int
    score: float
    low: float
    high: float


@dataclass(frozen=True)
class Figure:
    """A named share from 0 to 1 that is reported but not gated."""

    key: str
    label: str
    value: float
    low: float | None = None
    high: float | None = None


@dataclass(frozen=True)
class RowSummary:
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

    @property
    def regressed(self) -> bool:
        return bool(self.change and self.change.regressed)


@dataclass(frozen=True)
class BoxCounts:
    """Boxes by what became of them. Under --pb-repeats, these are means."""

    found: float
    missed: float
    false: float

    @property
    def objects(self) -> float:
        return self.found + self.missed

    @property
    def precision(self) -> float | None:
        return self.found / (self.found + self.false) if self.found or self.false else None

    @property
    def recall(self) -> float | None:
        return self.found / self.objects if self.objects else None


@dataclass(frozen=True)
class LabelSummary:
    """One label of the `detections` metric."""

    name: str
    now: BoxCounts
    before: BoxCounts
    after: BoxCounts
    """Like `before`, it counts only the items that were compared with the baseline."""

    @property
    def new_mistakes(self) -> float:
        return round(
            self.after.missed + self.after.false - self.before.missed - self.before.false, 6
        )

    @property
    def precision_change(self) -> float | None:
        before, after = self.before.precision, self.after.precision
        return None if before is None or after is None else after - before

    @property
    def recall_change(self) -> float | None:
        before, after = self.before.recall, self.after.recall
        return None if before is None or after is None else after - before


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
    overall: RowSummary
    categories: tuple[RowSummary, ...]
    slices: Mapping[str, tuple[RowSummary, ...]] = field(default_factory=dict)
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
    fields: tuple[RowSummary, ...] = ()
    """Those of the `json` metric, with the largest drop first."""
    drift: SuiteDrift | None = None
    """Under the gate `same`, if any request could be compared."""
    labels: tuple[LabelSummary, ...] = ()
    """Those of the `detections` metric, with the most new mistakes first."""

    @property
    def compared(self) -> int:
        """How many items were set against the baseline, by their scores or by their replies."""
        return max(len(self.before), self.drift.overall.n if self.drift else 0)


@dataclass(frozen=True)
class Gate:
    """One decision. pytest shows it as the test `gate[<name>]`."""

    name: str
    verdict: RunVerdict
    findings: tuple[Finding, ...] = ()
    suite: str = ""
    row: str = ""
    """A category, `field=value` or "overall". Empty, like `suite`, if the gate is not a row's."""
    change: Change | None = None
    measured: float | None = None
    """For a rule of --pb-require."""

    @property
    def passed(self) -> bool:
        return self.verdict in ("passed", "not gated")


@dataclass(frozen=True)
class Loss:
    """The items that one problem lost, and what they share."""

    rows: tuple[str, ...]
    """The names of the rows that together hold those items."""
    change: Change
    """What those items cost those rows."""
    lost: tuple[OldAndNew, ...]
    """The most telling comes first."""
    causes: tuple[Cause, ...] = ()
    is_part: bool = False
    """The change is no gate's own, and counts the rows' other items as unchanged."""
    perturbation: str = ""
    """Its name, if the items fell further under it than they did without it."""
    clean_delta: float = 0.0
    """How the same items changed without that perturbation."""


@dataclass(frozen=True)
class Problem:
    """Failed gates that have one explanation. Every failed gate is in at least one problem."""

    gates: tuple[Gate, ...]
    """The first speaks for them all."""
    loss: Loss | None = None
    """For rows whose scores fell."""
    misses: tuple[Result, ...] = ()
    """For misses that fail the run by themselves: those that no other problem has."""

    @property
    def verdict(self) -> RunVerdict:
        return self.gates[0].verdict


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
    """Those made by asking items again. They count in the tokens and the cost."""


@dataclass(frozen=True)
class Comparison:
    run: Run
    suites: tuple[SuiteComparison, ...]
    gates: tuple[Gate, ...]
    usage: Usage
    verdict: RunVerdict
    problems: tuple[Problem, ...] = ()
    """The worst first. They explain the verdict, and never change it."""

    @property
    def passed(self) -> bool | None:
        """Whether the exit code is 0. None for a sound shard, which must be merged first."""
        if self.verdict in FAILURES:
            return False
        return None if self.run.shard else True
