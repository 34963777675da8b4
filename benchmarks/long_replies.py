"""The CPU time of `json` and `markdown` on long replies, reading the reference included.

python benchmarks/long_replies.py
"""

import json
import random
import time

from pbench_fixtures import verify

WORDS = [f"{a}{b}{c}" for a in "bdfgklmnprst" for b in ("an", "er", "ol", "is") for c in "aeiou"]


def line_items(rng: random.Random, slips: float) -> dict[str, object]:
    items = [
        {"name": f"part {n}", "quantity": n % 9, "price": n * 1.25 + (rng.random() < slips)}
        for n in range(500)
    ]
    return {"items": rng.sample(items, len(items))}


def document(slips: float) -> str:
    """50 pages, each with 450 words and a table of 15 rows. `slips` of the words are wrong."""
    words, slip = random.Random(0), random.Random(1)

    def written(text: str) -> str:
        return f"{text}1" if slip.random() < slips else text

    blocks = []
    for page in range(50):
        blocks.append(f"## Section {page}")
        blocks += [" ".join(map(written, words.choices(WORDS, k=90))) for _ in range(5)]
        rows = [[written(str(words.randrange(9999))) for _ in range(5)] for _ in range(15)]
        lines = [list("abcde"), ["---"] * 5, *rows]
        blocks.append("\n".join(f"| {' | '.join(line)} |" for line in lines))
    return "\n\n".join(blocks)


def measure(name: str, reply: str, metric: str, answer: object) -> None:
    started = time.process_time()
    score = verify(reply, easy_wrong={"metric": metric, "answer": answer}).score
    print(f"| {name} | {time.process_time() - started:.2f} s | {score:.2f} |")


if __name__ == "__main__":
    verify("a", easy_wrong={"metric": "markdown", "answer": "a"})  # Imports are not timed.
    rng = random.Random(0)
    print("| Reply | CPU time | Score |\n|---|---|---|")
    for share in (0.05, 1):
        reply = json.dumps(line_items(rng, share))
        measure(f"`json`, 500 line items, {share:.0%} wrong", reply, "json", line_items(rng, 0))
        measure(
            f"`markdown`, 50 pages, {share:.0%} wrong", document(share), "markdown", document(0)
        )
    measure("`markdown`, past the limit", document(0) * 10, "markdown", document(0))
