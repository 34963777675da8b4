"""How often a planted cause of lost items is named, and how often one is named for random losses.

python benchmarks/causes_simulation.py [--runs N]
"""

import argparse
import random
from dataclasses import replace

from pbench_fixtures.core.items import Rubric
from pbench_fixtures.core.requests import Reply
from pbench_fixtures.core.results import Check, Result, Verdict
from pbench_fixtures.gate.causes import causes
from pbench_fixtures.gate.pairing import pair
from pbench_fixtures.reports.phrases import trait
from pbench_fixtures.scoring.marking import with_checks

ITEMS, LOST, ACCURACY = 100, 12, 0.8
COVERED = (7, 8, 9, 10, 12)
FIELDS = ("total", "date", "shop", "tax", "currency", "address")
LARGE = "over 1,600 px"
# Each cause, with the kind of suite that it is planted in and the words that name it.
PLANTED = {
    "a metadata value": ("open", "language = de"),
    "image size": ("open", LARGE),
    "a JSON field": ("json", '"total"'),
    "cut-off replies": ("open", "cut off"),
    "refused replies": ("open", "refused"),
    "much longer replies": ("open", "as long as"),
    "one wrong answer, open questions": ("open", '"unknown"'),
    "one wrong answer, four options": ("choice", '"A"'),
}
RANDOM = ("open", "choice", "yes/no", "json", "grouped", "wordy", "restyled")


def metadata(rng):
    return {
        "language": rng.choices(["de", "en", "fr", "es", "it"], [18, 40, 14, 14, 14]),
        "resolution": rng.choices(["up to 800 px", "801 to 1,600 px", LARGE], [50, 32, 18]),
        "customer": [f"customer {rng.randrange(12)}"],
        "source": [rng.choice(["scan", "photo"])],
        "pages": [str(rng.randint(1, 9))],
        "tags": rng.sample(["dark", "blurred", "folded", "stamped", "torn"], 2),
    }


def answered(rng, item, truth, kind, *, right):
    """The item with a reply that is right, or wrong in the way that is usual for its kind."""
    if kind == "json":
        return with_fields(item, () if right else rng.sample(FIELDS, rng.randint(1, 2)))
    options = {"choice": "ABCD", "yes/no": ["yes", "no"]}.get(kind) or map(str, range(30))
    text = truth if right else rng.choice([each for each in options if each != truth])
    finish = "truncated" if rng.random() < 0.03 else "stop"
    check = Check(Verdict(right), Rubric("answer", (truth,)))
    return with_checks(replace(item, reply=Reply(text, finish)), [check], [])


def with_fields(item, wrong):
    checks = [Check(Verdict(f not in wrong), Rubric("scorer", ("json", "", "", f))) for f in FIELDS]
    return with_checks(replace(item, reply=Reply(f'{{"id": {item.id}}}')), [], checks)


def simulate(rng, kind, cause=None, covered=0):
    """The pairs of a row that lost 12 items, of which `covered` are due to `cause`."""
    size = 4 if kind == "grouped" else 1
    style = "yes/no" if kind == "restyled" else kind
    items, truths = [], []
    for n in range(ITEMS):
        slices = items[-1].slices if n % size else metadata(rng)
        items.append(Result("s", str(n), "c", str(n // size), "f", slices=slices))
        usual = {"choice": "ABCD", "yes/no": ["yes", "no", "no", "no"]}.get(style)
        truths.append(rng.choice(usual) if usual else str(rng.randrange(30)))
    right = [n for n in range(ITEMS) if rng.random() < ACCURACY]
    prone = {
        "a metadata value": lambda n: "de" in items[n].slices["language"],
        "image size": lambda n: LARGE in items[n].slices["resolution"],
        "one wrong answer, four options": lambda n: truths[n] != "A",
    }.get(cause)
    candidates = list(filter(prone, right)) if prone else right
    if len(candidates) < covered:
        return simulate(rng, kind, cause, covered)
    struck = rng.sample(candidates, covered)
    # No other lost item shares a planted value, so that it covers no more than it is meant to.
    is_value = cause in ("a metadata value", "image size")
    others = [n for n in right if n not in (candidates if is_value else struck)]
    ranks = [rng.random() for _ in range(ITEMS)]
    lost = sorted(others, key=lambda n: ranks[n // size])[: LOST - covered]

    pairs = []
    for n, (item, truth) in enumerate(zip(items, truths, strict=True)):
        after = before = answered(rng, item, truth, style, right=n in right)
        if n in lost or n in struck:
            after = answered(rng, item, truth, style, right=False)
        if n in struck:
            after = planted(after, cause)
        elif n in lost and after.prediction == "A" and cause:
            after = replace(after, reply=Reply("B" if truth != "B" else "C"))
        if kind == "wordy" and rng.random() < 0.6:
            after = planted(after, "much longer replies")
        if kind == "restyled":
            before = replace(
                before, reply=Reply(f"In picture {n}, I would say {before.prediction}.")
            )
        pairs.append(pair(before, after))
    return pairs


def planted(result, cause):
    if cause == "a JSON field":
        return with_fields(result, ["total"])
    text = result.prediction
    reply = {
        "cut-off replies": Reply(text, "truncated"),
        "refused replies": Reply("I cannot help with that.", "refused"),
        "much longer replies": Reply(f"Let me look at every part of it closely. {text}. " * 3),
        "one wrong answer, open questions": Reply("Unknown."),
        "one wrong answer, four options": Reply("A"),
    }.get(cause, result.reply)
    return replace(result, reply=reply)


def share_named(runs, words, *case):
    found = (causes(simulate(random.Random(seed), *case)) for seed in range(runs))
    named = (" ".join(trait(cause.trait) for cause in each) for each in found)
    return sum(bool(text) and words in text for text in named) / runs


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=200)
    runs = parser.parse_args().runs
    print(f"Named, by how many of the {LOST} lost items the cause covers")
    print(f"{'':34}", *(f"{n:>6}" for n in COVERED))
    for cause, (kind, words) in PLANTED.items():
        shares = (share_named(runs, words, kind, cause, n) for n in COVERED)
        print(f"{cause:34}", *(f"{share:6.1%}" for share in shares), flush=True)
    print("\nAny cause named for random losses")
    for kind in RANDOM:
        print(f"{kind:34} {share_named(5 * runs, '', kind):6.1%}", flush=True)


if __name__ == "__main__":
    main()
