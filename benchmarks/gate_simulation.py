"""False alarms, power and coverage of the gate, by simulation through pbench's own code.

python benchmarks/gate_simulation.py [PART ...] [--runs N] [--processes N]

`PARTS` lists the parts. A cell such as "0.024 (9) / 0.031" has the share of red runs, their mean
number of extra calls, and the share of red runs where nothing can be asked again.
"""

import argparse
import os
import statistics
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from typing import NamedTuple

# One thread in each process: the runs are what is spread over the cores.
os.environ["OPENBLAS_NUM_THREADS"] = "1"

import numpy as np

from pbench_fixtures.core.items import Item
from pbench_fixtures.core.results import Check, GateRules, Reask, Result, Verdict
from pbench_fixtures.engine.order import round_robin
from pbench_fixtures.gate.findings import findings
from pbench_fixtures.gate.pairing import pair
from pbench_fixtures.gate.reasking import reasks_wanted
from pbench_fixtures.scoring.repeats import combined
from pbench_fixtures.stats.intervals import mean_and_interval
from pbench_fixtures.stats.sequential import SequentialTest

PARTS = (
    *("false-alarms", "small-rows", "pockets", "options", "another-model"),
    *("power", "coverage", "stop-early"),
)
CATEGORIES = 10
KINDS = ("0/1", "fractional", "grouped")
GROUP = 4
UNREAD = (Check(Verdict(False, decided=False)),)

# Noisy categories, the items in each, and an item's chance of a right reply.
POCKETS = (
    (3, 4, 0.5),
    (3, 4, 0.2),
    (3, 4, 0.8),
    (1, 4, 0.5),
    (6, 2, 0.3),
    (3, 9, 0.5),
    (3, 9, 0.15),
)
# Items per category, noise, points lost by one category and by all, and the share to reach.
POWER = (
    (12, 0.02, 50, 0, 0.81),
    (12, 0.02, 0, 10, 0.95),
    (50, 0.02, 20, 0, 0.95),
    (300, 0.02, 5, 0, 0.91),
)


class Trial(NamedTuple):
    """A simulated run, and the model that gave it."""

    pairs: list
    ask: Callable[[], dict]
    """Gives another score for each item, by key."""


def simulate(rng, kind, n, noise, one=0, every=0, categories=CATEGORIES):
    """A model of 50% accuracy. Two of its runs disagree on a share `noise` of items."""
    size = GROUP if kind == "grouped" else 1
    shape = (categories, -(-n // size))
    # Each reply departs from the model's usual one with this chance.
    slip = (1 - (1 - 2 * noise) ** 0.5) / 2
    knows, details = rng.random(shape) < 0.5, rng.random((categories, n, 8)) < 0.7
    lost = np.full((categories, 1), every / 50)
    lost[0] += one / 50
    kept = rng.random(shape) >= lost

    def scores(still_seen):
        right = (knows ^ (rng.random(shape) < slip)) & still_seen
        found = np.repeat(right, size, axis=1)[:, :n].astype(float)
        if kind == "fractional":
            redrawn = rng.random(details.shape) < slip
            found *= np.where(redrawn, rng.random(details.shape) < 0.7, details).mean(axis=2)
        return {("s", f"{c}.{i}"): found[c, i] for c in range(categories) for i in range(n)}

    items = [
        Result("s", f"{c}.{i}", str(c), f"{c}.{i // size}", "")
        for c in range(categories)
        for i in range(n)
    ]
    return trial(items, scores(True), partial(scores, kept))


def trial(items, before, ask):
    after = ask()
    pairs = [
        pair(replace(item, score=before[item.key]), replace(item, score=after[item.key]))
        for item in items
    ]
    return Trial(pairs, ask)


def simulate_pockets(rng, pockets, n, chance):
    """200 items that are always right, and a few categories whose items are right by chance."""
    rows = {"steady": [1.0] * 200} | {f"noisy{c}": [chance] * n for c in range(pockets)}
    chances = {("s", f"{c}.{i}"): p for c, row in rows.items() for i, p in enumerate(row)}
    items = [Result("s", name, name.partition(".")[0], name, "") for _, name in chances]

    def ask():
        return {key: float(rng.random() < p) for key, p in chances.items()}

    return trial(items, ask(), ask)


def simulate_another_model(rng, n, churn):
    """Two deterministic models that are equally good, and disagree on a share `churn` of items."""
    first = simulate(rng, "0/1", n, churn)
    return Trial(first.pairs, lambda: {each.after.key: each.after.score for each in first.pairs})


def simulate_options(rng, n, old_repeats, new_repeats, unread):
    """An unchanged, sampled model under two slices and two perturbations.

    Each item has its own chance of a right answer, which a perturbation lowers. The judge cannot
    read a share `unread` of the replies, and those score 0.
    """
    items, chances = [], {}
    for index, chance in enumerate(rng.beta(0.4, 0.4, CATEGORIES * n)):
        slices = {"customer": (str(rng.integers(12)),), "language": (str(rng.integers(3)),)}
        for suite, factor in (("s", 1), ("s+blur", 0.8), ("s+darken", 0.4)):
            item = Result(suite, str(index), str(index % CATEGORIES), str(index), "", slices=slices)
            items.append(item)
            chances[item.key] = chance * factor

    def ask():
        """None stands for an unread reply."""
        return {
            key: None if rng.random() < unread else float(rng.random() < chance)
            for key, chance in chances.items()
        }

    def side(repeats):
        runs = [ask() for _ in range(repeats)]
        return [combined([scored(item, run[item.key]) for run in runs]) for item in items]

    return Trial(list(map(pair, side(old_repeats), side(new_repeats))), ask)


def scored(item, score):
    return replace(item, score=score or 0.0, must_right=UNREAD if score is None else ())


def gate(simulated, rules):
    """Whether the run is red, its extra calls, and whether it is red if nothing can be asked again.

    Red is either regressed or no verdict.
    """
    pairs, calls = {each.after.key: each for each in simulated.pairs}, 0
    first = last = findings(simulated.pairs, rules).values()
    is_unsettled = any(each.reasks_wanted for each in first)
    while is_unsettled and (wanted := reasks_wanted(list(pairs.values()), (), rules)):
        while behind := [key for key, n in wanted.items() if len(pairs[key].after.reasks) < n]:
            scores, calls = simulated.ask(), calls + len(behind)
            for key in behind:
                again = Reask(scores[key] or 0.0, unread=scores[key] is None)
                after = replace(pairs[key].after, reasks=(*pairs[key].after.reasks, again))
                pairs[key] = replace(pairs[key], after=after)
    if calls:
        last = findings(list(pairs.values()), rules).values()
    return not all(each.passes for each in last), calls, not all(each.passes for each in first)


def one_run(case, seed):
    make, *arguments = case
    rules = GateRules(gate_by=("customer", "language") if make is simulate_options else ())
    return gate(make(np.random.default_rng(seed), *arguments), rules)


def one_early_run(case, seed):
    """Whether the run fails, and after how many calls."""
    rules = GateRules(stop_early=True)
    simulated = simulate(np.random.default_rng(seed), *case)
    pairs = {each.after.id: each for each in simulated.pairs}
    results = [each.after for each in pairs.values()]
    items = round_robin(Item("s", r.id, r.category, "", group=r.group) for r in results)
    test = SequentialTest(items, rules)
    for calls, item in enumerate(items, 1):
        if test.add("s", item.id, pairs[item.id].shown_difference):
            return True, calls
    is_red, extra_calls, _ = gate(simulated, rules)
    return is_red, len(items) + extra_calls


def covers(case, seed):
    kind, n, truth = case
    rng = np.random.default_rng(seed)
    if kind == "fractional":
        # Gated shares of eight details, with a mean of `truth`.
        scores = (rng.random(n) < truth**0.5) * rng.binomial(8, truth**0.5, n) / 8
        groups = np.arange(n)
    else:
        # Groups of 1 to 7 items that are all right or all wrong: the hardest case.
        sizes = rng.integers(1, 2 * GROUP, n) if kind == "grouped" else np.ones(n, int)
        groups = np.repeat(np.arange(n), sizes)[:n]
        scores = (rng.random(n) < truth)[groups].astype(float)
    _, low, high = mean_and_interval(zip(groups, scores, strict=True))
    return low <= truth <= high


def table(heading, rows):
    print("\n| " + " | ".join(heading) + " |\n" + "|---" * len(heading) + "|")
    for row in rows:
        print("| " + " | ".join(map(str, row)) + " |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*")
    parser.add_argument("--runs", type=int, default=1000)
    parser.add_argument("--processes", type=int, help="one for each core by default")
    args = parser.parse_args()
    parts = args.parts or PARTS
    pool = ProcessPoolExecutor(args.processes)

    def each(function, *case):
        return list(pool.map(partial(function, case), range(args.runs), chunksize=50))

    def share(function, *case):
        return f"{np.mean(each(function, *case)):.3f}"

    def red(make, *arguments):
        live, calls, replayed = np.mean(each(one_run, make, *arguments), axis=0)
        return f"{live:.3f} ({calls:.0f}) / {replayed:.3f}"

    def early(*case):
        failed, calls = zip(*each(one_early_run, *case), strict=True)
        return f"{np.mean(failed):.3f}", f"{statistics.median(calls):.0f}"

    error = (0.05 * 0.95 / args.runs) ** 0.5
    print(f"{args.runs} runs a cell. The standard error of a share of 0.05 is {error:.3f}.")
    if "false-alarms" in parts:
        table(
            ["False alarms: items per category", *KINDS],
            ([n, *(red(simulate, kind, n, 0.1) for kind in KINDS)] for n in (12, 50, 300)),
        )
    if "small-rows" in parts:
        table(
            ["False alarms: categories", "Items in each", "Noise", *KINDS],
            (
                [many, n, noise, *(red(simulate, kind, n, noise, 0, 0, many) for kind in KINDS)]
                for many, n in ((40, 4), (60, 2))
                for noise in (0.02, 0.1, 0.3)
            ),
        )
    if "pockets" in parts:
        table(
            ["False alarms: noisy categories", "Items in each", "Chance of a right reply", "Red"],
            ([*case, red(simulate_pockets, *case)] for case in POCKETS),
        )
    if "options" in parts:
        table(
            ["Items per category", "Baseline's repeats", "Run's repeats", "Unread", "Red runs"],
            (
                [*case, red(simulate_options, *case)]
                for case in ((12, 1, 1, 0.1), (12, 4, 4, 0), (12, 1, 4, 0), (12, 4, 1, 0))
            ),
        )
    if "another-model" in parts:
        table(
            ["An equal model: items per category", "Disagrees on 2%", "10%", "30%"],
            ([n, *(red(simulate_another_model, n, c) for c in (0.02, 0.1, 0.3))] for n in (12, 50)),
        )
    if "power" in parts:
        table(
            ["Items per category", "Noise", "One loses", "All lose", "Runs that fail", "Target"],
            ([*case, red(simulate, "0/1", *case), target] for *case, target in POWER),
        )
    if "coverage" in parts:
        truths = (0.02, 0.1, 0.3, 0.5, 0.9, 0.98)
        table(
            ["Lowest coverage: items", *KINDS],
            (
                [n, *(min(share(covers, kind, n, truth) for truth in truths) for kind in KINDS)]
                for n in (12, 50, 300)
            ),
        )
    if "stop-early" in parts:
        table(
            ["Stop early, 3,000 items", "Noise", "All lose", "Runs that fail", "Median calls"],
            (
                [kind, noise, every, *early(kind, 300, noise, 0, every)]
                for kind, noise, every in (
                    *((kind, 0.1, 0) for kind in KINDS),
                    ("0/1", 0.02, 10),
                    ("0/1", 0.1, 10),
                )
            ),
        )


if __name__ == "__main__":
    main()
