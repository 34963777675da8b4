"""A run's failed gates as a short list of distinct problems, the worst first."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import replace

from pbench_fixtures.core.comparison import FAILURES, Gate, Problem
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
from pbench_fixtures.core.items import OVERALL
from pbench_fixtures.core.results import Run
from pbench_fixtures.gate.pairing import Pair
from pbench_fixtures.gate.problems.losses import losses


def problems(run: Run, gates: Sequence[Gate], pairs: Sequence[Pair]) -> list[Problem]:
    failed = [gate for gate in gates if not gate.passed]
    fell = [gate for gate in failed if isinstance(gate.findings[0], Fell)]
    others = [gate for gate in failed if not isinstance(gate.findings[0], Fell)]
    of_scores = list(losses(run, fell, pairs)) if fell else []
    of_others = [_with_misses(run, problem, of_scores) for problem in _by_remedy(others)]
    return sorted([*of_scores, *of_others], key=_urgency)


def _with_misses(run: Run, problem: Problem, others: Sequence[Problem]) -> Problem:
    match problem.gates[0].findings[0]:
        case FailedItems("misses", results):
            original = {suite.name: run.original_of(suite.name) for suite in run.suites}
            lost = (new for each in others if each.loss for _, new in each.loss.lost)
            told = {(original[result.suite], result.id) for result in lost}
            own = (result for result in results if (original[result.suite], result.id) not in told)
            return replace(problem, misses=tuple(own))
    return problem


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
        case FailedItems("errors") | Unmeasured(lacks="scores"):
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
