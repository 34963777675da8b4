"""Whether enough of the baseline was compared for a row to pass."""

from __future__ import annotations

from collections import Counter, defaultdict

from pbench_fixtures.core.results import Run, SuiteRun
from pbench_fixtures.core.text import count
from pbench_fixtures.gate.pairing import Pairing, row_names

LEAST_SHARE = 0.8

_REASONS = {
    "changed": "changed",
    "error": "ended in an error",
    "skipped": "skipped",
    "removed": "removed",
    "displaced": "gave way to new items in the sample",
}


def shortfalls(run: Run, suite: SuiteRun, pairing: Pairing) -> dict[str, str]:
    """Each row of which too little was compared, with the cause and the remedy."""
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
        name: _explained(run, f"{suite.name}/{name}", counts)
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


def _explained(run: Run, row: str, counts: Counter[str]) -> str:
    causes = ", ".join(f"{counts[key]:,} {text}" for key, text in _REASONS.items() if counts[key])
    remedy = {
        "error": f"Mend the errors, and {run.retry}.",
        "skipped": "Run it where those tests are not skipped, or leave them out with -k.",
    }.get(
        max(_REASONS, key=counts.__getitem__),
        f"Restore them, or record the baseline's model again: {run.record_command}",
    )
    total = count(counts.total() - counts["unsampled"], "item")
    return (
        f"In {row}, only {counts['compared']:,} of the baseline's {total} could be compared "
        f"({causes}), and a pass needs {LEAST_SHARE:.0%}. {remedy}"
    )
