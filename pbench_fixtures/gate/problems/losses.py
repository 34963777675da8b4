"""The problems behind rows whose scores fell.

Harmful perturbations take their rows first. Then each way in which replies fail takes its lost
items, and rows that these do not account for are grouped by the items that they have left.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from pbench_fixtures.core.changes import Cause, Change, Trait
from pbench_fixtures.core.comparison import Gate, Loss, Problem
from pbench_fixtures.core.items import OVERALL, Key
from pbench_fixtures.core.results import Run
from pbench_fixtures.gate.causes import has_trait
from pbench_fixtures.gate.changes import change
from pbench_fixtures.gate.findings import RowTest
from pbench_fixtures.gate.pairing import Hypothesis, Pair, by_hypothesis, drop_of
from pbench_fixtures.gate.problems.by_items import Cluster, clusters, item_cause
from pbench_fixtures.gate.problems.by_replies import failed_metrics, failures
from pbench_fixtures.gate.problems.perturbations import beyond_clean, harmed_rows, originals
from pbench_fixtures.gate.problems.rows import (
    MOST,
    NEARLY_ALL,
    FallenRow,
    lost_of,
    narrowest_first,
    unchanged_if,
)

_ALL_BUT_STRAGGLERS = 0.9


def losses(run: Run, gates: Sequence[Gate], pairs: Sequence[Pair]) -> Iterator[Problem]:
    covered = by_hypothesis(pairs, run.rules.gate_by)
    rows = [FallenRow(g, covered[g.suite, g.row], run.original_of(g.suite)) for g in gates]
    clean = originals(run, pairs)
    harmed = harmed_rows(rows, clean)
    in_harmed = {row.gate.name for cluster in harmed.values() for row in cluster.rows}
    taken = {pair.after.key for cluster in harmed.values() for pair in cluster.pairs}
    rows = [row.without(taken) for row in rows if row.gate.name not in in_harmed]
    rows.sort(key=narrowest_first)
    suites = {row.gate.suite for row in rows}
    unharmed = [
        pair for pair in pairs if pair.after.suite in suites and pair.after.key not in taken
    ]

    failing = failures(rows, unharmed)
    shown_in = _rows_by_failure(rows, failing)
    failing = {key: trait for key, trait in failing.items() if trait in shown_in}
    explained = {row for own in shown_in.values() for row in own}
    rests = {row: row.without(failing) for row in rows}
    left = {row: rest for row, rest in rests.items() if row not in explained or rest.still_fell}
    left_over = {pair.after.key for rest in left.values() for pair in rest.lost}

    for trait, own in shown_in.items():
        lost = [pair for pair in unharmed if failing.get(pair.after.key) == trait]
        elsewhere = left_over | {key for key, other in failing.items() if other != trait}
        yield _of_failure(trait, own, lost, elsewhere, covered)
    for cluster in clusters(left.values()):
        yield _of_cluster(cluster)
    for name, cluster in harmed.items():
        yield _of_perturbation(name, cluster, clean, told=shown_in)


def _rows_by_failure(
    rows: Sequence[FallenRow], failing: Mapping[Key, Trait]
) -> dict[Trait, list[FallenRow]]:
    """The rows in which each way of failing has at least half of an even share of the losses."""
    shown_in: defaultdict[Trait, list[FallenRow]] = defaultdict(list)
    for row in rows:
        counts = Counter(failing.get(pair.after.key) for pair in row.lost)
        for trait, number in counts.items():
            if trait and number >= len(row.lost) / len(counts) / 2:
                shown_in[trait].append(row)
    return {trait: own for trait, own in shown_in.items() if own[0].is_regressed}


def _of_failure(
    trait: Trait,
    rows: Sequence[FallenRow],
    lost: Sequence[Pair],
    elsewhere: Collection[Key],
    covered: Mapping[Hypothesis, Sequence[Pair]],
) -> Problem:
    """`elsewhere` has the lost items of the other problems."""
    suites = {row.gate.suite for row in rows if row.standing == rows[0].standing}
    lost = [pair for pair in lost if pair.after.suite in suites]
    keys = {pair.after.key for pair in lost}
    categories = _main_categories(lost)
    pairs = [pair for name in categories for pair in covered[name]]
    whole = next((row for row in rows if _tells_all(row, keys, elsewhere, len(pairs))), None)
    if whole:
        pairs = list(whole.pairs)
    else:
        pairs = [unchanged_if(pair.after.key not in keys, pair) for pair in pairs]
    lost = lost_of(pairs)
    traits = [trait]
    if trait.kind in ("answer", "longer"):
        traits += failed_metrics(lost, MOST)
    causes = [*filter(None, [item_cause(rows, pairs)]), *_counted(traits, lost)]
    if whole:
        return _problem([whole], rows, _loss([whole.gate.name], pairs, causes, whole.gate.change))
    names = [f"{suite}/{category}" for suite, category in categories]
    return _problem([], rows, replace(_loss(names, pairs, causes), is_part=True))


def _main_categories(lost: Sequence[Pair]) -> list[Hypothesis]:
    """Those that hold the items, with the most first."""
    found: list[Hypothesis] = []
    held = 0
    for name, number in Counter((p.after.suite, p.after.category) for p in lost).most_common():
        if held < _ALL_BUT_STRAGGLERS * len(lost):
            found.append(name)
            held += number
    return found


def _tells_all(
    row: FallenRow, keys: Collection[Key], elsewhere: Collection[Key], in_categories: int
) -> bool:
    """Whether the row's own figures are those of the problem that lost these items."""
    own = [pair.after.key for pair in row.lost]
    held = sum(key in keys for key in own)
    least = NEARLY_ALL if row.is_category else _ALL_BUT_STRAGGLERS
    if not row.is_regressed or held < max(least * len(keys), MOST * len(own)):
        return False
    is_its_own = sum(key not in elsewhere for key in own) >= NEARLY_ALL * len(own)
    return is_its_own and (row.gate.row != OVERALL or in_categories > MOST * len(row.pairs))


def _of_cluster(cluster: Cluster, of_replies: Sequence[Cause] = ()) -> Problem:
    core = sorted(cluster.core, key=_worst_first)
    is_part = any(row.is_part for row in core)
    own = core[0].gate.change if len(core) == 1 and not is_part else None
    causes = [*filter(None, [cluster.cause]), *of_replies]
    loss = _loss([row.gate.name for row in core], cluster.pairs, causes, own)
    return _problem(core, cluster.others, replace(loss, is_part=is_part))


def _of_perturbation(
    name: str, cluster: Cluster, clean: Mapping[Key, Pair], told: Collection[Trait]
) -> Problem:
    lost = lost_of(cluster.pairs)
    named = [trait for row in cluster.rows for trait in row.traits if not trait.is_of_items]
    traits = dict.fromkeys([*named, *failed_metrics(lost, MOST)])
    common = (cause for cause in _counted(traits, lost) if cause.hits >= MOST * len(lost))
    problem = _of_cluster(cluster, [cause for cause in common if cause.trait not in told][:1])
    assert problem.loss
    further = {pair.after.key: pair.difference for pair in beyond_clean(cluster.pairs, clean)}
    loss = replace(
        problem.loss,
        lost=tuple(sorted(problem.loss.lost, key=lambda item: further.get(item[1].key, 0))),
        perturbation=name,
        clean_delta=-drop_of([clean[key] for key in further]) / 100,
    )
    return replace(problem, loss=loss)


def _counted(traits: Iterable[Trait], lost: Sequence[Pair]) -> list[Cause]:
    return [Cause(trait, sum(has_trait(pair, trait) for pair in lost)) for trait in traits]


def _loss(
    rows: Sequence[str],
    pairs: Sequence[Pair],
    causes: Sequence[Cause],
    measured: Change | None = None,
) -> Loss:
    def most_telling_first(pair: Pair) -> tuple[int, float]:
        return -sum(has_trait(pair, cause.trait) for cause in causes), pair.difference

    lost = sorted(lost_of(pairs), key=most_telling_first)
    return Loss(
        tuple(rows),
        measured or change(pairs, RowTest()),
        lost=tuple((pair.before, pair.after) for pair in lost),
        causes=tuple(causes),
    )


def _problem(first: Sequence[FallenRow], rows: Sequence[FallenRow], loss: Loss) -> Problem:
    ordered = dict.fromkeys([*first, *sorted(rows, key=_worst_first)])
    return Problem(tuple(row.gate for row in ordered), loss)


def _worst_first(row: FallenRow) -> tuple[tuple[bool, bool], bool, float]:
    return row.standing, not row.is_category, -row.drop
