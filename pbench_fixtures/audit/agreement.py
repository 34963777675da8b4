"""A judge's verdicts set against verdicts that are known."""

from __future__ import annotations

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from pbench_fixtures.core.errors import FatalError, ItemError, OutageError, UsageError
from pbench_fixtures.core.results import Example, Judge, Verdict
from pbench_fixtures.scoring.judge import JudgeRouter
from pbench_fixtures.scoring.verdict_files import read_verdicts

_THREADS = 4
_OUTAGES_IN_A_ROW = 8


@dataclass(frozen=True)
class Finding:
    example: Example
    outcome: Verdict | ItemError


@dataclass(frozen=True)
class Tally:
    """Agreed, false credits and misses add up to judged. "Cannot tell" counts as "wrong"."""

    judged: int
    agreed: int
    false_credits: int
    misses: int
    undecided: int
    errors: int

    @classmethod
    def of(cls, findings: Sequence[Finding]) -> Tally:
        pairs = [(f.outcome, f.example.correct) for f in findings if isinstance(f.outcome, Verdict)]
        return cls(
            judged=len(pairs),
            agreed=sum(verdict.passed == correct for verdict, correct in pairs),
            false_credits=sum(verdict.passed and not correct for verdict, correct in pairs),
            misses=sum(correct and not verdict.passed for verdict, correct in pairs),
            undecided=sum(not verdict.decided for verdict, _ in pairs),
            errors=len(findings) - len(pairs),
        )


def read_examples(path: Path) -> tuple[Example, ...]:
    if not (examples := read_verdicts(path)):
        raise UsageError(f'{path}: no replies have a verdict. Give rows with "correct" filled in.')
    return examples


def judge_examples(judge: Judge, examples: Sequence[Example]) -> list[Finding]:
    """What the judge says of each example today."""
    if isinstance(judge, JudgeRouter) and judge.llm:
        judge.llm.put_under_audit()

    def examine(example: Example) -> Finding:
        try:
            return Finding(example, judge.judge(example.case)[0])
        except ItemError as error:
            return Finding(example, error)

    findings = []
    outages = 0
    pool = ThreadPoolExecutor(_THREADS)
    try:
        for finding in pool.map(examine, examples):
            findings.append(finding)
            outages = outages + 1 if isinstance(finding.outcome, OutageError) else 0
            if outages == _OUTAGES_IN_A_ROW:
                raise FatalError(f"The judge is not answering: {finding.outcome}")
    finally:
        pool.shutdown(cancel_futures=True)
    return findings


def tallies(findings: Sequence[Finding]) -> list[tuple[str, Tally]]:
    """For each kind of reply, and last for them all."""
    kinds: dict[str, list[Finding]] = {}
    for finding in findings:
        kinds.setdefault(finding.example.kind, []).append(finding)
    rows = [(kind or "(no kind)", Tally.of(kinds[kind])) for kind in sorted(kinds)]
    return [*(rows if any(kinds) else ()), ("overall", Tally.of(findings))]
