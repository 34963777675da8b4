"""The size of each gated row's change, with its interval, its finding and its causes."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from pbench_fixtures.core.changes import Change
from pbench_fixtures.core.items import OVERALL
from pbench_fixtures.core.results import GateRules, Proof
from pbench_fixtures.gate.causes import causes
from pbench_fixtures.gate.findings import RowTest, findings
from pbench_fixtures.gate.pairing import Hypothesis, Pair, by_hypothesis
from pbench_fixtures.gate.readings import other_readings
from pbench_fixtures.stats.intervals import mean_and_interval

_MOST_ITEMS = 1_000_000


def changes(
    pairs: Sequence[Pair],
    rules: GateRules,
    proofs: Sequence[Proof] = (),
    dropouts: Sequence[Pair] = (),
) -> dict[Hypothesis, Change]:
    found = findings(pairs, rules, dropouts)
    proven = {(proof.suite, proof.category): proof for proof in proofs}
    found |= {name: RowTest(p.p, True) for name, p in proven.items() if p.shows == "regressed"}
    covered = by_hypothesis(pairs, rules.gate_by)
    measured = {name: change(row, found[name]) for name, row in covered.items()}
    for reading in other_readings(pairs, dropouts):
        for name, row in by_hypothesis(reading.pairs, rules.gate_by).items():
            if name in covered and row != covered[name]:
                _, low, _ = mean_and_interval(_differences(row), floor=-1.0)
                measured[name] = replace(measured[name], unseen=max(measured[name].unseen, -low))
    for name in (name for name in measured if name in proven and proven[name].shows == "certified"):
        unseen = min(measured[name].unseen, rules.tolerance / 100)
        measured[name] = replace(measured[name], unseen=unseen)
    regressed = [name for name, each in measured.items() if each.regressed]
    # A suite's overall row has the same lost items as its categories.
    separate = max(sum(row != OVERALL for _, row in regressed), 1)
    return measured | {
        name: replace(measured[name], causes=causes(covered[name], separate)) for name in regressed
    }


def change(row: Sequence[Pair], finding: RowTest) -> Change:
    moved = sorted(row, key=lambda pair: -abs(pair.difference))
    delta, low, high = mean_and_interval(_differences(row), floor=-1.0)
    return Change(
        n=len(row),
        delta=delta,
        low=low,
        high=high,
        p=finding.p,
        regressed=finding.regressed,
        lost=tuple(pair.after.id for pair in moved if pair.difference < 0),
        gained=tuple(pair.after.id for pair in moved if pair.difference > 0),
        doubt=finding.doubt,
        tolerated=finding.tolerated,
        unseen=max(0.0, -low),
        asked_again=min(sum(each.score is not None for each in pair.after.reasks) for pair in row),
        repeated=finding.repeated and finding.regressed,
    )


def items_to_certify(pairs: Sequence[Pair], tolerance: float) -> int | None:
    """How many items like these would show the drop to be within `tolerance` points."""
    differences = _differences(pairs)
    if 100 * sum(pair.difference for pair in pairs) / len(pairs) <= -tolerance:
        return None

    def enough(n: int) -> bool:
        _, low, _ = mean_and_interval(differences, floor=-1.0, copies=n / len(pairs))
        return 100 * low >= -tolerance

    too_few, sufficient = len(pairs), _MOST_ITEMS
    if not enough(sufficient):
        return None
    while sufficient > max(too_few * 1.05, too_few + 1):
        middle = max(round((too_few * sufficient) ** 0.5), too_few + 1)
        too_few, sufficient = (too_few, middle) if enough(middle) else (middle, sufficient)
    return sufficient


def _differences(pairs: Sequence[Pair]) -> list[tuple[str, float]]:
    return [(pair.after.group, pair.difference) for pair in pairs]
