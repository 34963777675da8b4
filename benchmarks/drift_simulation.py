"""False alarms and power of the gate `same`, and the error rate of an early green.

    python benchmarks/drift_simulation.py [false-alarms] [power] [early-green] [--runs 200]

Simulated replies go through the gate's own code: recording, asking again and stopping early.
"""

import argparse
from collections.abc import Callable
from dataclasses import dataclass, replace
from statistics import median

import numpy as np

from pbench_fixtures.core.items import Item
from pbench_fixtures.core.logprobs import Token
from pbench_fixtures.core.requests import Reply
from pbench_fixtures.core.results import GateRules, Reask, Result, Run, SuiteRun
from pbench_fixtures.engine.early_stop import watches
from pbench_fixtures.engine.order import for_certifying
from pbench_fixtures.engine.scoreboard import Scoreboard
from pbench_fixtures.engine.selection import Selection
from pbench_fixtures.gate.compare import compare
from pbench_fixtures.gate.drift.distance import with_noise
from pbench_fixtures.gate.drift.reasking import reasks_for_drift

WORDS = ("red", "green", "blue", "grey", "white")
SAME = GateRules(mode="same", stop_early=True)

Spread = Callable[[np.random.Generator, int], float]
"""The standard deviation of the noise in the logits of one call, by the request's number."""

NOISES: dict[str, Spread] = {
    "Slight": lambda rng, number: 0.03,
    "Near the limit": lambda rng, number: 0.13,
    "Far above the limit": lambda rng, number: 0.4,
    "Heavy tails": lambda rng, number: 0.08 * rng.lognormal(0, 1),
    "Only in one request of 20": lambda rng, number: 0.5 * (number % 20 == 0),
    "A slip in 0.3% of calls": lambda rng, number: 3.0 * (rng.random() < 0.003),
    "A slip in 3% of calls": lambda rng, number: 3.0 * (rng.random() < 0.03),
}


@dataclass
class Server:
    """Replies with one token. `logits` has a row for each request."""

    rng: np.random.Generator
    logits: np.ndarray
    spread: Spread
    has_logprobs: bool = True

    def reply(self, number: int) -> Reply:
        logits = self.logits[number] + self.rng.normal(0, self.spread(self.rng, number), len(WORDS))
        logprobs = (logits - np.logaddexp.reduce(logits)).round(4).tolist()
        word = WORDS[logits.argmax()]
        token = Token(word, dict(zip(WORDS, logprobs, strict=True)))
        return Reply(word, logprobs=(token,) if self.has_logprobs else ())


def suite_of(results: list[Result], planned: int) -> SuiteRun:
    return SuiteRun("s", tuple(map(with_noise, results)), {}, "rules", planned)


def run(server: Server, categories: int, baseline: SuiteRun | None) -> tuple[Run, int]:
    """A whole run, and how many calls it made."""
    size = len(server.logits)
    items = [Item("s", str(n), f"c{n % categories}", "?", group=str(n)) for n in range(size)]
    by_key, board = {item.key: item for item in items}, Scoreboard(1, {})
    baselines = {"s": baseline} if baseline else {}
    watching = watches(by_key, Selection(tuple(by_key), {}), baselines, board, SAME)
    results, proofs = board.results, ()
    for number, item in enumerate(items):
        reply = server.reply(number)
        results[item.key] = Result("s", item.id, item.category, item.id, "", reply, asked="?")
        if proofs := next(filter(None, (watch.add(item.key) for watch in watching)), ()):
            break
    calls, asked = len(results), 0
    while not proofs and asked < calls:
        asked, suite = calls, suite_of(list(results.values()), size)
        for key, times in reasks_for_drift(suite, baseline, [item.id for item in items], SAME):
            while len(results[key].reasks) < times:
                board.add_reask(key, Reask(reply=server.reply(int(key[1]))))
                calls += 1
    suite = suite_of(list(results.values()), size)
    return Run("model", (suite,), SAME, "old", proofs=proofs), calls


def gated(old: Server, new: Server, categories: int) -> tuple[bool, int]:
    """Whether the run is red, and its calls."""
    (baseline,) = run(old, categories, None)[0].suites
    found, calls = run(new, categories, baseline)
    return not compare(found, {"s": baseline}).passed, calls


def server(seed: int, size: int, spread: Spread) -> Server:
    rng = np.random.default_rng(seed)
    return Server(rng, rng.normal(0, 1.5, (size, len(WORDS))), spread)


def false_alarms(runs: int) -> None:
    print("| Noise | 20 categories of 6 | 200 in one | 20 of 6, text alone |\n|---|---|---|---|")
    for name, spread in NOISES.items():
        shares = []
        for categories, size, has_logprobs in ((20, 120, True), (1, 200, True), (20, 120, False)):
            servers = (server(seed, size, spread) for seed in range(runs))
            servers = (replace(each, has_logprobs=has_logprobs) for each in servers)
            shares.append(np.mean([gated(each, each, categories)[0] for each in servers]))
        print(f"| {name} | {' | '.join(f'{share:.3f}' for share in shares)} |", flush=True)


def power(runs: int) -> None:
    print("\n| Change | Noise | Red runs | Median calls |\n|---|---|---|---|")
    changes = {
        "All 200 move a little": (1, 200, slice(None), 0.35),
        "One category of 6 in 20 moves": (20, 120, slice(None, None, 20), 1.0),
        "One request of 200 moves far": (1, 200, slice(77, 78), 4.0),
    }
    for name, (categories, size, which, amount) in changes.items():
        for noise in ("Slight", "Near the limit", "Heavy tails"):
            found = []
            for seed in range(runs):
                old = server(seed, size, NOISES[noise])
                new = replace(old, logits=old.logits.copy())
                new.logits[which] += old.rng.normal(0, amount, new.logits[which].shape)
                found.append(gated(old, new, categories))
            red, calls = zip(*found, strict=True)
            print(f"| {name} | {noise} | {np.mean(red):.3f} | {median(calls):.0f} |", flush=True)


def certified_after(
    rng: np.random.Generator, items: list[Item], drop: float, noise: float, group: int
) -> int | None:
    """After how many calls a run is green. None if it does not stop that way."""
    rules = GateRules(mode="certify", tolerance=5, stop_early=True)
    # Each group is lost, gained or as it was, and the rest of the baseline is right.
    moves = rng.choice(
        [-1, 1, 0], len(items) // group, p=[drop + noise / 2, noise / 2, 1 - drop - noise]
    )
    board, stored = Scoreboard(1, {}), []
    for item in items:
        move = moves[int(item.group)]
        stored.append(Result("s", item.id, "c", item.group, "", score=float(move < 1)))
        board.before[item.key] = stored[-1]
    by_key = {item.key: item for item in items}
    baselines = {"s": SuiteRun("s", tuple(stored), {}, "rules", len(items))}
    watching = watches(by_key, Selection(tuple(by_key), {}), baselines, board, rules)
    for calls, item in enumerate(items, 1):
        old = board.before[item.key]
        board.results[item.key] = replace(old, score=old.score + moves[int(item.group)])
        if proofs := next(filter(None, (watch.add(item.key) for watch in watching)), ()):
            return calls if proofs[0].shows == "certified" else None
    return None


def early_green(runs: int) -> None:
    print("\n| True drop | Noise | Group | Green early | Median calls | Nine in ten |")
    print("|---|---|---|---|---|---|")
    for drop, noise, group in (
        *((0, noise, 1) for noise in (0, 0.02, 0.1)),
        (0, 0.02, 4),
        *((drop, noise, 1) for drop in (0.05, 0.07) for noise in (0, 0.1)),
        (0.05, 0.02, 4),
    ):
        items = [Item("s", str(n), "c", "?", group=str(n // group)) for n in range(3000)]
        items, rng = for_certifying(items, ()), np.random.default_rng(0)
        found = [certified_after(rng, items, drop, noise, group) for _ in range(runs)]
        green = [calls for calls in found if calls]
        calls = [f"{np.percentile(green, q):.0f}" if not drop else "" for q in (50, 90)]
        cells = [f"{100 * drop:g}", f"{noise:.0%}", str(group), f"{len(green) / runs:.3f}", *calls]
        print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    parts = {"false-alarms": false_alarms, "power": power, "early-green": early_green}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("parts", nargs="*", choices=[*parts, []])
    parser.add_argument("--runs", type=int, default=200)
    args = parser.parse_args()
    for name in args.parts or parts:
        parts[name](args.runs)
