"""Whether enough of the baseline was compared for a row to pass."""

from __future__ import annotations

from collections import Counter, defaultdict

from pbench_fixtures.core.findings import Shortfall
from pbench_fixtures.core.results import Run, SuiteRun
from pbench_fixtures.gate.pairing import Pairing, row_names

LEAST_SHARE = 0.8
_REASONS = ("changed", "error", "skipped", "removed", "displaced")


def shortfalls(run: Run, suite: SuiteRun, pairing: Pairing) -> dict[str, Shortfall]:
    """Each row of which too little was compared."""
    rows: defaultdict[str, Counter[str]] = defaultdict(Counter)
    compared = [pair.after for pair in pairing.pairs]
    for reason, results in (("compared", compared), *pairing.left_out.items()):
        for result in results:
            for name in row_names(result, run.rules.gate_by):
                rows[name][reason] += 1
    # A smaller sample is the user's choice. One of other items, as after a source grew, is not.
    new = Counter(name for result in pairing.new for name in row_names(result, run.rules.gate_by))
    for name, counts in rows.items():
        counts["displaced"] = min(counts["unsampled"], new[name])
        counts["unsampled"] -= counts["displaced"]
    return {
        name: Shortfall(counts["compared"], {reason: counts[reason] for reason in _REASONS})
        for name, counts in rows.items()
        if _share(counts, suite.narrowed) < LEAST_SHARE - 1e-9
    }


def _share(counts: Counter[str], narrowed: bool) -> float:
    """Nothing says whether a removed item would have been selected, so it counts in proportion."""
    remaining = counts.total() - counts["removed"]
    selected = remaining - counts["unsampled"]
    if not selected and (narrowed or remaining):
        return 1.0
    return remaining / counts.total() * counts["compared"] / max(selected, 1)
