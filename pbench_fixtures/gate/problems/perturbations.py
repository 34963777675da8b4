"""Which rows fell because of a perturbation, and not because the model is worse on their items."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from pbench_fixtures.core.items import Key
from pbench_fixtures.core.results import GateRules, Run
from pbench_fixtures.gate.findings import p_values
from pbench_fixtures.gate.pairing import Pair, drop_of
from pbench_fixtures.gate.problems.by_items import Cluster, clusters
from pbench_fixtures.gate.problems.rows import MOST, SOME, FallenRow


def originals(run: Run, pairs: Sequence[Pair]) -> dict[Key, Pair]:
    """By a perturbed item's key, the pair of the item that it is a copy of."""
    names = {suite.name: run.original_of(suite.name) for suite in run.suites}
    by_key = {pair.after.key: pair for pair in pairs}
    return {
        (suite, item): by_key[names[suite], item]
        for suite, item in by_key
        if names[suite] != suite and (names[suite], item) in by_key
    }


def harmed_rows(rows: Sequence[FallenRow], clean: Mapping[Key, Pair]) -> dict[str, Cluster]:
    """By perturbation, the rows that fell further under it than chance explains."""
    by_name: defaultdict[str, list[FallenRow]] = defaultdict(list)
    for row in rows:
        if row.is_perturbed:
            by_name[row.gate.suite.removeprefix(f"{row.original}+")].append(row)
    harmed = {}
    for name, own in by_name.items():
        parts = clusters(own)
        further = [beyond_clean(part.pairs, clean) for part in parts]
        together = beyond_clean(Cluster(own).pairs, clean)
        rules = GateRules()
        if not together or min(p_values([together, *further], rules)) > rules.alpha:
            continue
        shown = [
            part
            for part, beyond in zip(parts, further, strict=True)
            if drop_of(beyond) >= SOME * drop_of(part.pairs)
        ]
        core = [row for part in shown for row in part.core]
        if any(row.is_regressed for row in core):
            items, in_core = Cluster(core).items, {row.gate.name for row in core}
            joined = {row.gate.name for part in shown for row in part.others}
            joined |= {row.gate.name for row in own if row.accounted_for(items) >= MOST}
            others = [row for row in own if row.gate.name in joined - in_core]
            harmed[name] = Cluster(core, others)
    return harmed


def beyond_clean(pairs: Iterable[Pair], clean: Mapping[Key, Pair]) -> list[Pair]:
    """Each perturbed item's change, less that of its original."""
    return [
        replace(pair, difference=pair.difference - clean[pair.after.key].difference)
        for pair in pairs
        if pair.after.key in clean
    ]
