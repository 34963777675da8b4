"""What a reader should know about a run or a suite, though it decides nothing."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

from pbench_fixtures.core.comparison import Comparison, SuiteComparison
from pbench_fixtures.core.text import count, one_line
from pbench_fixtures.reports.phrases import covered, stopped_on


def suite_notes(suite: SuiteComparison) -> Iterator[str]:
    yield from suite.run.notes
    results, before = suite.run.results, suite.before
    if any(len(before[r.id].repeats) != len(r.repeats) for r in results if r.id in before):
        yield (
            "The two sides have different numbers of repeats, so the test used only as many as "
            "both have. Record and run with the same --pb-repeats."
        )
    if moved := sum(old.recorded not in (None, old.score) for old in before.values()):
        yield (
            f"The baseline's replies were scored again, by today's rubrics and judge. That moved "
            f"{moved:,} of {count(len(before), 'score')}."
        )
    if unstable := [result.id for result in results if result.unstable]:
        names = one_line(", ".join(unstable[:10]), 300) + (", ..." if unstable[10:] else "")
        which = count(len(unstable), "unstable item")
        yield f"{which}, whose repeats got different scores: {names}"
    no_better = [row.name for row in suite.categories if not row.beats_blind]
    if no_better and not suite.run.is_blind:
        yield f"No better than the blind prior in: {', '.join(no_better)}."


def run_notes(comparison: Comparison) -> Iterator[str]:
    run, usage = comparison.run, comparison.usage
    if run.proofs:
        yield f"Stopped early, with {stopped_on(run)}, after {covered(run) or 'all'}."
    elif partial := covered(run):
        yield f"Partial run: the gate covered only {partial}."
    if usage.extra_calls:
        items = sum(any(each.calls for each in r.reasks) for s in run.suites for r in s.results)
        purpose = "tell a change from noise" if run.rules.mode == "same" else "settle a large drop"
        yield (
            f"To {purpose}, {count(items, 'item was', 'items were')} asked again, with "
            f"{count(usage.extra_calls, 'extra call')}."
        )
    reasks = [each for s in run.suites for result in s.results for each in result.reasks]
    if errors := [each.error for each in reasks if each.error]:
        yield f"Asking again gave no score {count(len(errors), 'time')}: {one_line(errors[0], 300)}"
    results = [each for s in run.suites for result in s.results for each in result.each_repeat]
    served = Counter(each.reply.served_model for each in results if each.reply)
    del served[""]
    if len(served) > 1:
        shares = (f"{name} ({count(n, 'reply', 'replies')})" for name, n in served.most_common(5))
        yield f"The served model changed during the run: {', '.join(shares)}."
    # Drift needs only the start of a reply.
    needs_all = (each for each in results if each.score is not None or run.rules.mode != "same")
    if truncated := sum(each.reply.finish == "truncated" for each in needs_all if each.reply):
        cut = count(truncated, "reply was", "replies were")
        yield f"{cut} cut off at the token cap. If that cost answers, raise --pb-max-tokens."
    for reason, replies in Counter(usage.other_finish_reasons).most_common(10):
        yield (
            f"{count(replies, 'reply', 'replies')} ended with the finish reason "
            f'"{one_line(reason)}", which pbench does not know. It scored the text that came.'
        )
    if usage.undecided:
        yield (
            f"The judge could not read {count(usage.undecided, 'reply', 'replies')}, which scored "
            "as wrong. --pb-judge=reader or --pb-judge=hybrid asks a model about those."
        )
