"""`pbench audit`: how often a judge agrees with verdicts that are known."""

from argparse import Namespace
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace

from pbench_fixtures.audit.agreement import Finding, Tally, judge_examples, read_examples, tallies
from pbench_fixtures.config.endpoints import judge_settings
from pbench_fixtures.core.errors import ItemError
from pbench_fixtures.core.results import Verdict
from pbench_fixtures.core.text import count, one_line
from pbench_fixtures.reports.terminal import table
from pbench_fixtures.scoring.judge import JudgeRouter, Judges
from pbench_fixtures.scoring.verdict_files import read_corrections
from pbench_fixtures.store.journal import Journal

_HEADER = ("kind", "judged", "agreement", "false credits", "misses", "cannot tell", "errors")


def audit(args: Namespace) -> None:
    examples = read_examples(args.file)
    with ExitStack() as stack:
        corrections = read_corrections(args.pb_verdicts) if args.pb_verdicts else ()
        judge = JudgeRouter(corrections=corrections)
        if args.pb_judge != "rule":
            settings = replace(judge_settings(args.pb_judge, args), corrections=corrections)
            judge = Judges(settings).router(stack.enter_context(closing(Journal(args.pb_cache))))
        findings = judge_examples(judge, examples)
    if args.disagreements:
        print(*_disagreements(findings), "", sep="\n")
    print(f"judge: {one_line(judge.identity_for(['answer']), 200)}")
    for note in judge.notes:
        print(note)
    print(*agreement_table(findings), sep="\n")
    if failed := [each for each in findings if isinstance(each.outcome, ItemError)]:
        raise ItemError(
            f"{count(len(failed), 'reply', 'replies')} could not be judged, and the figures leave "
            f"them out. The first, {one_line(failed[0].example.id)}: {failed[0].outcome}"
        )


def agreement_table(findings: Sequence[Finding]) -> list[str]:
    return table([_HEADER, *(_row(kind, tally) for kind, tally in tallies(findings))])


def _row(kind: str, tally: Tally) -> tuple[str, ...]:
    def share(part: int) -> str:
        return f"{part / tally.judged:.1%}" if tally.judged else "-"

    counts = (tally.false_credits, tally.misses, tally.undecided)
    return (
        one_line(kind, 40),
        f"{tally.judged:,}",
        share(tally.agreed),
        *(f"{part:,} ({share(part)})" for part in counts),
        f"{tally.errors:,}",
    )


def _disagreements(findings: Sequence[Finding]) -> Iterator[str]:
    for finding in findings:
        example, verdict = finding.example, finding.outcome
        if isinstance(verdict, Verdict) and verdict.passed != example.correct:
            what = "false credit" if verdict.passed else "miss"
            doubt = "" if verdict.decided else "cannot tell: "
            yield f"{what}: {one_line(example.id)} ({doubt}{one_line(verdict.reason, 200)})"
            yield f"  question:  {one_line(example.case.question, 200)}"
            yield f"  reference: {one_line(' or '.join(example.case.rubrics[0].values), 200)}"
            yield f"  reply:     {one_line(example.case.reply, 400)}"
