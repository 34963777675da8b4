"""The rule judge's agreement on each half of files of labelled replies, and its time on loops.

python benchmarks/rule_judge.py REPLIES.jsonl ...
"""

import hashlib
import json
import sys
import time
from pathlib import Path

from pbench_fixtures.audit.agreement import judge_examples, read_examples
from pbench_fixtures.cli.audit import agreement_table
from pbench_fixtures.core.items import Rubric
from pbench_fixtures.core.results import Case
from pbench_fixtures.scoring.rules import RuleJudge

LOOPS = ("The answer is 3. ", "Answer: ", "1, ", "no dog ", "(B) ", "\\boxed{", "a", " ", "狗不")
LOOPS += ("1.", "a.", "<b>", "A is better, ", "May 5 ", "3 cups ", "x^2, ", "\\frac{")
REFERENCES = ("3", "B", "yes", "dog", "(1, 2)", "2024-03-05", "a@example.com", "2√3")
RUBRICS = (
    *(Rubric("answer", (reference,)) for reference in REFERENCES),
    Rubric("says", ("dog",)),
)


def question_of(row: dict[str, str]) -> str:
    """Replies to one question stay in one half. An id such as MODEL/ITEM names the question."""
    return row.get("id", "").partition("/")[2] or row["question"]


def agreement(path: Path) -> None:
    findings = judge_examples(RuleJudge(), read_examples(path))
    with path.open(encoding="utf-8") as file:
        questions = [question_of(json.loads(line)) for line in file]
    halves = [hashlib.sha256(question.encode()).digest()[0] % 2 for question in questions]
    for half, name in enumerate(("tuning half", "held-out half")):
        chosen = [each for each, side in zip(findings, halves, strict=True) if side == half]
        print(name, *agreement_table(chosen), "", sep="\n")
    print("all", *agreement_table(findings), "", sep="\n")


def slowest(rubrics: tuple[Rubric, ...], size: int) -> float:
    times = []
    for loop in LOOPS:
        for rubric in rubrics:
            case = Case("How many?", (), f"Hm. {loop * (size // len(loop.encode()))}.", (rubric,))
            start = time.process_time()
            RuleJudge().judge(case)
            times.append(time.process_time() - start)
    return max(times)


if __name__ == "__main__":
    for name in sys.argv[1:]:
        print(name)
        agreement(Path(name))
    for size in (250_000, 1_000_000):
        answers, phrases = slowest(RUBRICS[:-1], size), slowest(RUBRICS[-1:], size)
        print(f"slowest loop of {size:,} bytes: answer {answers:.2f} s, says {phrases:.2f} s")
