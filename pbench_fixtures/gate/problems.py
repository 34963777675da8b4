"""A run's failed gates as a short list of distinct problems, the worst first."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from pbench_fixtures.core.changes import Cause, Trait
from pbench_fixtures.core.comparison import FAILURES, Gate, Loss, Problem
from pbench_fixtures.core.findings import (
    Drifted,
    FailedItems,
    Fell,
    InDoubt,
    Measured,
    NoBaseline,
    Shortfall,
    Uncertified,
    Unmeasured,
)
from pbench_fixtures.core.items import OVERALL, Key
from pbench_fixtures.core.results import GateRules, Run
from pbench_fixtures.gate.causes import broken_rubrics, has_trait
from pbench_fixtures.gate.changes import change
from pbench_fixtures.gate.fallen_rows import Cluster, FallenRow, clusters
from pbench_fixtures.gate.findings import RowTest, p_values
from pbench_fixtures.gate.pairing import Pair, by_hypothesis, drop_of

# A drop is put down to a harmful perturbation if the clean items lack at least this share of it.
_PERTURBATIONS_SHARE = 0.25
_TELLING_METRICS = ("point", "box", "detections", "tool_call")
_NO_ANSWER = ("truncated", "refused", "empty")


def problems(run: Run, gates: Sequence[Gate], pairs: Sequence[Pair]) -> list[Problem]:
    failed = [gate for gate in gates if not gate.passed]
    fell = [gate for gate in failed if isinstance(gate.findings[0], Fell)]
    others = [gate for gate in failed if not isinstance(gate.findings[0], Fell)]
    found = [*(_losses(run, fell, pairs) if fell else ()), *_by_remedy(others)]
    return sorted(found, key=_urgency)


def _urgency(problem: Problem) -> tuple[int, int, float]:
    """By verdict. Then the whole run's gates, rows, perturbations and rules, each by its drop."""
    lead, loss = problem.gates[0], problem.loss
    if isinstance(lead.findings[0], Measured | Unmeasured):
        kind = 3
    elif loss and loss.perturbation:
        kind = 2
    else:
        kind = 1 if lead.suite else 0
    return FAILURES.index(problem.verdict), kind, loss.change.delta if loss else 0.0


def _by_remedy(gates: Iterable[Gate]) -> Iterator[Problem]:
    """Gates without a loss of score are one problem if one thing would mend them all."""
    alike: defaultdict[Hashable, list[Gate]] = defaultdict(list)
    for place, gate in enumerate(gates):
        alike[_remedy(gate) or place].append(gate)
    for same in alike.values():
        yield Problem(tuple(sorted(same, key=_most_telling_first)))


def _remedy(gate: Gate) -> Hashable:
    match gate.findings[0]:
        case Drifted(suite, row):
            return ("changed", suite) if row.changed_in else ("drift", row.doubt)
        case FailedItems("errors"):
            return "error"
        case InDoubt("dropouts", items) if all(new.error is not None for _, new in items):
            return "error"
        case InDoubt(doubt):
            return "doubt", doubt
        case Shortfall(left_out=left_out):
            return max(left_out, key=left_out.__getitem__)
        case Uncertified():
            return "uncertified"
        case NoBaseline():
            return "no baseline"
        case "no pairs":
            return "no pairs"
    return None


def _most_telling_first(gate: Gate) -> tuple[float, bool]:
    """The row that is furthest from being certified, and a category before its suite."""
    finding = gate.findings[0]
    return -finding.change.unseen if isinstance(finding, Uncertified) else 0, gate.row == OVERALL


def _losses(run: Run, gates: Sequence[Gate], pairs: Sequence[Pair]) -> Iterator[Problem]:
    covered = by_hypothesis(pairs, run.rules.gate_by)
    rows = [
        FallenRow(
            gate,
            covered[gate.suite, gate.row],
            traits=tuple(cause.trait for cause in gate.change.causes) if gate.change else (),
            original=run.original_of(gate.suite),
        )
        for gate in gates
    ]
    clean = _originals(run, pairs)
    harmed = _harmed_by_perturbations(rows, clean)
    taken = {row for cluster in harmed.values() for row in cluster.rows}
    told: set[Trait] = set()
    for cluster in clusters(row for row in rows if row not in taken):
        causes = cluster.causes()
        told.update(cause.trait for cause in causes)
        yield _problem(cluster, [*causes, *_failed_metric(cluster.lost, causes)])
    for name, cluster in harmed.items():
        yield _perturbations_problem(name, cluster, clean, told)


def _originals(run: Run, pairs: Sequence[Pair]) -> dict[Key, Pair]:
    """By a perturbed item's key, the pair of the item that it is a copy of."""
    names = {suite.name: run.original_of(suite.name) for suite in run.suites}
    by_key = {pair.after.key: pair for pair in pairs}
    return {
        (suite, item): by_key[names[suite], item]
        for suite, item in by_key
        if names[suite] != suite and (names[suite], item) in by_key
    }


def _harmed_by_perturbations(
    rows: Sequence[FallenRow], clean: Mapping[Key, Pair]
) -> dict[str, Cluster]:
    """By perturbation, the rows that fell further under it than chance explains."""
    by_name: defaultdict[str, list[FallenRow]] = defaultdict(list)
    for row in rows:
        if row.is_perturbed:
            by_name[row.gate.suite.removeprefix(f"{row.original}+")].append(row)
    harmed = {}
    for name, own in by_name.items():
        parts = clusters(own)
        further = [_beyond_clean(part.pairs, clean) for part in parts]
        together = _beyond_clean(Cluster(own).pairs, clean)
        rules = GateRules()
        if not together or min(p_values([together, *further], rules)) > rules.alpha:
            continue
        shown = [
            part
            for part, beyond in zip(parts, further, strict=True)
            if drop_of(beyond) >= _PERTURBATIONS_SHARE * drop_of(part.pairs)
        ]
        core = [row for part in shown for row in part.core]
        if any(row.gate.verdict == "regressed" for row in core):
            harmed[name] = Cluster(core, [row for part in shown for row in part.others])
    return harmed


def _beyond_clean(pairs: Iterable[Pair], clean: Mapping[Key, Pair]) -> list[Pair]:
    """Each perturbed item's change, less that of its original."""
    return [
        replace(pair, difference=pair.difference - original.difference)
        for pair in pairs
        if (original := clean.get(pair.after.key))
    ]


def _perturbations_problem(
    name: str, cluster: Cluster, clean: Mapping[Key, Pair], told: set[Trait]
) -> Problem:
    problem = _problem(cluster, [cause for cause in cluster.causes() if cause.trait not in told])
    assert problem.loss
    further = {pair.after.key: pair.difference for pair in _beyond_clean(cluster.pairs, clean)}
    loss = replace(
        problem.loss,
        lost=tuple(sorted(problem.loss.lost, key=lambda item: further.get(item[1].key, 0))),
        perturbation=name,
        clean_delta=-drop_of([clean[key] for key in further]) / 100,
    )
    return replace(problem, loss=loss)


def _problem(cluster: Cluster, causes: Sequence[Cause]) -> Problem:
    def worst_first(row: FallenRow) -> tuple[bool, float, bool]:
        return row.gate.verdict != "regressed", -row.drop, row.gate.row == OVERALL

    def most_telling_first(pair: Pair) -> tuple[int, float]:
        return -sum(has_trait(pair, cause.trait) for cause in causes), pair.difference

    core = tuple(row.gate for row in sorted(cluster.core, key=worst_first))
    others = tuple(row.gate for row in sorted(cluster.others, key=worst_first))
    measured = core[0].change if len(core) == 1 else None
    loss = Loss(
        core,
        measured or change(cluster.pairs, RowTest()),
        lost=tuple((p.before, p.after) for p in sorted(cluster.lost, key=most_telling_first)),
        causes=tuple(causes),
    )
    return Problem(core + others, loss)


def _failed_metric(lost: Sequence[Pair], causes: Sequence[Cause]) -> Iterator[Cause]:
    """Says that the lost items are clicks, for example, which their row's name may not."""
    if any(cause.trait.kind in (*_NO_ANSWER, "field", "rubric") for cause in causes):
        return
    failed = Counter(metric for pair in lost for metric in {r.metric for r in broken_rubrics(pair)})
    for metric in _TELLING_METRICS:
        if failed[metric] > len(lost) / 2:
            yield Cause(Trait("metric", metric), failed[metric])
