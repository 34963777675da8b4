"""Each finding in words: the cause and the remedy, and then the items."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Sequence
from statistics import fmean
from typing import NamedTuple, TypeVar

from rapidfuzz.distance import Prefix

from pbench_fixtures.core import findings as found
from pbench_fixtures.core.comparison import Gate
from pbench_fixtures.core.items import OVERALL
from pbench_fixtures.core.requirements import COUNTS
from pbench_fixtures.core.results import Result, Run, by_category
from pbench_fixtures.core.text import count, one_line
from pbench_fixtures.gate.coverage import LEAST_SHARE
from pbench_fixtures.reports import drift
from pbench_fixtures.reports.phrases import covered, drop, item_name, lost_and_gained, stopped_on

_LISTED = 20
_QUOTED = 40
_READ_THEM = (
    "Read them with --pb-judge=reader or --pb-judge=hybrid, or fill in the run's unread.jsonl "
    "and give it to --pb-verdicts."
)
_LEFT_OUT = {"error": "ended in an error", "displaced": "gave way to new items in the sample"}
_UNITS = {
    "score": "points",
    "input_tokens": "tokens a reply",
    "output_tokens": "tokens a reply",
    "cost": "for the run",
    **{name: f"{name} replies" for name in COUNTS},
}

T = TypeVar("T")


class Message(NamedTuple):
    summary: str
    """Stands alone."""
    details: tuple[str, ...] = ()

    @property
    def text(self) -> str:
        return "\n".join((self.summary, *self.details))


def gate_message(run: Run, gate: Gate) -> Message:
    """The gate's first finding gives the summary, and the others follow its details."""
    first, *others = (message(run, finding, gate.name) for finding in gate.findings)
    more = (line for other in others for line in (other.summary, *other.details))
    return Message(first.summary, (*first.details, *more))


def message(run: Run, finding: found.Finding, name: str = "") -> Message:
    """`name` is that of the row or the rule, for a finding about one."""
    match finding:
        case str():
            return Message(_condition(run, finding, name))
        case found.Fault(text):
            summary, *details = text.splitlines() or [""]
            return Message(summary, tuple(details))
        case found.FailedItems():
            return _failed_items(run, finding)
        case found.NothingRight("baseline", compared):
            return Message(
                f"The baseline scores 0 on its {count(compared, 'compared item')}, so no score "
                "could have fallen. Select more items, or record a working model: "
                f"{run.record_command}"
            )
        case found.NothingRight(_, compared):
            return Message(
                f"The model scores 0 on its {count(compared, 'compared item')}. Read its replies "
                "in report.html, or run more items with --pb-per-category."
            )
        case found.NoBaseline(suite):
            return Message(
                f'No baseline "{run.baseline}" for {suite}. Record one: {run.record_command}'
            )
        case found.Unusable(defect="no scores"):
            return Message(defect(finding))
        case found.Unusable(suite, is_baseline=True):
            return Message(
                f'Baseline "{run.baseline}" cannot gate {suite}: {defect(finding)} '
                f"Record its model again: {run.record_command}"
            )
        case found.Unusable(suite):
            return Message(f"A baseline of {suite} could gate nothing: {defect(finding)}")
        case found.Shortfall():
            return Message(_shortfall(run, finding, name))
        case found.Fell(change, lost):
            summary = _regression(finding) if change.regressed else _too_few(finding)
            details = [f"Items lost (p = {change.p:.2g}):", *_listing(lost, old_and_new)]
            return Message(f"{name} {summary}", tuple(details))
        case found.InDoubt():
            return _in_doubt(run, finding, name)
        case found.Uncertified():
            return Message(_uncertified(run, finding, name))
        case found.NoDrop(change):
            possible = math.ceil(round(1000 * change.unseen, 6)) / 10
            return Message(f"No regression found; a drop above {possible:.1f} points is unlikely.")
        case found.Drifted(moved=moved):
            details = ["Moved most:", *_listing(moved, drift.moved_line)] if moved else []
            return Message(drift.row_summary(run, finding), tuple(details))
        case found.Measured():
            return Message(f"The rule {name} {_measured(finding)}")
        case found.Unmeasured():
            return Message(f"The rule {name} cannot be measured: {_unmeasured(run, finding)}")


def _condition(run: Run, condition: found.Condition, name: str) -> str:
    match condition:
        case "nothing run":
            return "No item was run, so nothing was compared. Check -k, -m and the paths."
        case "no pairs":
            return (
                f'Baseline "{run.baseline}" has no item to compare with those of {name}. If they '
                "are new, add this run's replies to it with pbench accept RUN --new-only, or "
                f"record its model again: {run.record_command}"
            )
        case "partial baseline":
            text = f"The run is partial ({covered(run)}), and a baseline needs the whole sample."
            if skipped := [item for suite in run.suites for item in suite.skipped]:
                text += f" Run or delete the skipped tests, such as {one_line(skipped[0])}."
            return text
        case "partial certify":
            return f"A partial run cannot be certified: it covered {covered(run)}. Run all of it."
        case "not updated":
            return "The baseline was not updated."
        case "stopped early":
            return f"The run stopped early, with {stopped_on(run)}."


def _failed_items(run: Run, finding: found.FailedItems) -> Message:
    results, first = finding.results, finding.results[0]
    items = count(len(results), "item")
    match finding.problem:
        case "errors":
            total = count(sum(len(suite.results) for suite in run.suites), "item")
            return Message(
                f"{len(results):,} of {total} ended in an error, and --pb-max-error-rate is "
                f"{run.rules.max_error_rate:g}. Mend the cause, and {run.retry}.",
                _commonest_errors(results),
            )
        case "critical errors":
            return Message(
                f"{count(len(results), 'critical item')} ended in an error, such as "
                f"{one_line('/'.join(first.key))}. Mend the cause, and {run.retry}.",
                _commonest_errors(results),
            )
        case "critical skips":
            return Message(
                f"The critical item {first.suite}/{one_line(first.id)} was skipped. Run it where "
                "its test is not skipped, or leave it out with -k."
            )
        case "misses":
            summary = f"{items} missed a Must-Right check that may not be missed."
            if all(result.critical for result in results):
                summary = f"{count(len(results), 'critical item')} missed a Must-Right check."
        case "unread misses":
            summary = f"The judge could not read the reply to {items} that may not be missed."
            summary += f" {_READ_THEM}"
    return Message(summary, _listing(results, item_name))


def _commonest_errors(results: Sequence[Result]) -> tuple[str, ...]:
    errors = Counter(result.error or "" for result in results).most_common(3)
    return tuple(f"  {number} x {one_line(error, 300)}" for error, number in errors)


def defect(finding: found.Unusable) -> str:
    """What is wrong with results that cannot serve as a baseline."""
    match finding.defect:
        case "no scores":
            return f"No item of {finding.suite} has a score, so there is nothing to record."
        case "guesses":
            return "it holds the blind backend's guesses, not a model's replies."
        case "all zero":
            return (
                "Every item scored 0, so no model could do worse. Check the replies and the "
                "references in report.html."
            )
    failures = finding.failures
    listed = ", ".join(f"{number:,} {kind}" for kind, number in failures.items())
    remedy = "Check the model and the prompt."
    if "cut off" in failures:
        remedy = "Raise --pb-max-tokens."
    elif "unread" in failures:
        remedy = "Read them with --pb-judge=reader or --pb-judge=hybrid, or ask for a short answer."
    failed = sum(failures.values())
    return f"{failed:,} of {finding.scored:,} replies gave no answer ({listed}). {remedy}"


def _shortfall(run: Run, finding: found.Shortfall, name: str) -> str:
    left_out = finding.left_out
    reasons = ", ".join(f"{n:,} {_LEFT_OUT.get(why, why)}" for why, n in left_out.items() if n)
    match max(left_out, key=left_out.__getitem__):
        case "error":
            remedy = f"Mend the errors, and {run.retry}."
        case "skipped":
            remedy = "Run it where those tests are not skipped, or leave them out with -k."
        case _:
            remedy = f"Restore them, or record the baseline's model again: {run.record_command}"
    total = count(finding.compared + sum(left_out.values()), "item")
    return (
        f"In {name}, only {finding.compared:,} of the baseline's {total} could be compared "
        f"({reasons}), and a pass needs {LEAST_SHARE:.0%}. {remedy}"
    )


def _regression(finding: found.Fell) -> str:
    change = finding.change
    least, most = math.floor(round(-100 * change.high, 6)), math.ceil(round(-100 * change.low, 6))
    again = f", and {_fell_again(change.asked_again)}" if change.repeated else ""
    # The interval is more cautious than the test, and one that spans 0 would seem to deny it.
    evidence = f"95% interval {least} to {most}" if least >= 0 else f"p = {change.p:.2g}"
    return f"fell {drop(change.delta)} ({evidence}), {lost_and_gained(change)}{again}."


def _too_few(finding: found.Fell) -> str:
    change = finding.change
    groups = f" in {count(finding.groups, 'group')}" if finding.groups < change.n else ""
    again = f" and {_fell_again(change.asked_again)}" if change.asked_again else ""
    return (
        f"fell {-100 * change.delta:.0f} points{again}, but {count(change.n, 'item')}{groups} are "
        "too few to tell. Add items on other pictures or raise --pb-per-category, or count every "
        "new miss with --pb-gate=items."
    )


def _fell_again(times: int) -> str:
    return f"it fell again when asked {times} more times"


def _in_doubt(run: Run, finding: found.InDoubt, name: str) -> Message:
    items = finding.items
    match finding.doubt:
        case "unread":
            unread = [
                r for old, new in items for r in old.each_repeat + new.each_repeat if r.unread
            ]
            cut = sum(bool(r.reply and r.reply.finish == "truncated") for r in unread)
            remedy = _READ_THEM
            if cut > len(unread) / 2:
                remedy = "Most were cut off at the token cap, so raise --pb-max-tokens."
            return Message(
                f"Whether {name} fell depends on {count(len(unread), 'reply', 'replies')} that the "
                f"judge could not read. {remedy}"
            )
        case "scoring":
            _, example = items[0]
            return Message(
                f"Whether {name} fell depends on how the baseline is scored: today's rubrics and "
                f"the stored scores disagree on {count(len(items), 'test')}, such as "
                f"{one_line(example.id)}. If you changed the scoring on purpose, run pbench accept "
                "RUN --scores-only. If not, the stored scores are right: a rubric that depends on "
                "the new reply cannot score the old one.",
                _listing(items, _disputed_scores),
            )
        case "unchecked":
            return Message(
                f"{name} may have fallen: {count(len(items), 'test')} made fewer checks than in "
                "the baseline. Have a test check an odd reply, and not pass over it. If you "
                "removed rubrics on purpose, run pbench accept RUN --scores-only.",
                _listing(items, old_and_new),
            )
        case "dropouts":
            return Message(
                f"{name} may have fallen: {count(len(items), 'item')} with a higher score in the "
                f"baseline dropped out of the comparison. {_dropout_remedy(run, items)}",
                _listing(items, _why_dropped),
            )


def _dropout_remedy(run: Run, items: Sequence[found.OldAndNew]) -> str:
    if all(new.error is not None for _, new in items):
        return f"Mend the errors, and {run.retry}."
    if any(suite.is_logged for suite in run.suites):
        return "Run the harness on the same items for both models."
    return (
        "Have a test check an odd reply, and not skip it. If it now asks something else on "
        "purpose, mark it application=True or record again."
    )


def _uncertified(run: Run, finding: found.Uncertified, name: str) -> str:
    remedy = "No number of items like these would show that: it needs a larger --pb-tolerance."
    if finding.items_needed:
        remedy = (
            f"At this rate of change it would take about {finding.items_needed:,} items, not "
            f"{finding.change.n:,}: raise --pb-per-category or --pb-tolerance."
        )
    return (
        f"{name} is not certified: the data allows a drop of {100 * finding.change.unseen:.1f} "
        f"points, and the tolerance is {run.rules.tolerance:g}. {remedy}"
    )


def _measured(finding: found.Measured) -> str:
    rule, value = finding.rule, finding.value
    if finding.unread:
        return (
            f"depends on {count(finding.unread, 'reply', 'replies')} that the judge could not "
            "read. Read them with --pb-judge=reader or --pb-verdicts."
        )
    if finding.baseline_is_zero:
        shown = f"{value:.3g}%, and the baseline 0"
    elif rule.unit == "x":
        shown = f"{value:.3g} times the baseline's"
    elif rule.unit == "%":
        shown = f"{value:.6g}%"
    else:
        shown = f"{value:.6g} {_UNITS.get(rule.figure, 'seconds')}"
    where = finding.scope.removesuffix(f"/{OVERALL}") or "the run"
    return f"is {'met' if finding.holds else 'broken'}: {where} has {shown}."


def _unmeasured(run: Run, finding: found.Unmeasured) -> str:
    match finding.lacks:
        case "scope":
            rows = [f"{s.name}/{name}" for s in run.suites for name in by_category(s.results)]
            return (
                f'no item of this run is in "{finding.rule.scope}". Name a suite, or one of: '
                f"{one_line(', '.join(rows), 400)}."
            )
        case "baseline":
            return f"no item has a baseline to compare with. Record one: {run.record_command}"
        case "divisor":
            return f"the baseline's {finding.rule.figure} is 0. Give the rule a fixed limit."
        case "scores":
            return (
                f"only {finding.scored:,} of {count(finding.items, 'item')} have a score. Mend "
                "the errors, and run it again with --pb-resume."
            )
        case "prices":
            return "no prices were given. Add --pb-prices."
        case "timings" | "token counts" if finding.side == "run":
            whose, remedy = "this run", "Use a backend that reports them."
        case "timings":
            whose = "the baseline"
            remedy = "Give the rule a fixed limit, or compare two runs with pbench compare."
        case "token counts":
            whose, remedy = "the baseline", f"Record it again: {run.record_command}"
    return f"the replies of {whose} have no {finding.lacks}. {remedy}"


def _disputed_scores(item: found.OldAndNew) -> str:
    old, new = item
    stored = fmean(r.score or 0 if r.stored is None else r.stored for r in old.each_repeat)
    return (
        f"{one_line(new.id)}: the baseline has {stored:.2g} as stored and {old.score:.2g} by "
        f"today's rubrics; this run has {new.score:.2g}"
    )


def _why_dropped(item: found.OldAndNew) -> str:
    _, new = item
    return f"{one_line(new.id)}: {one_line(new.error or 'not compared', 200)}"


def old_and_new(item: found.OldAndNew, name: str = "") -> str:
    """Both scores and replies. Long replies that open alike start at the word before they part."""
    old, new = item
    texts = [one_line(each.whole_reply, 2000) for each in item]
    shared = texts[0][: Prefix.similarity(texts[0], texts[1])]
    if texts[0] != texts[1] and len(shared) > _QUOTED / 2 and max(map(len, texts)) > _QUOTED:
        start = max(len(shared.rsplit(" ", 2)[0]), len(shared) - _QUOTED // 2)
        texts = [f"...{text[start:]}" for text in texts]
    before, after = (one_line(text, _QUOTED) for text in texts)
    return f'{name or new.id}: {old.score:.2g} "{before}" -> {new.score:.2g} "{after}"'


def _listing(entries: Sequence[T], line: Callable[[T], str]) -> tuple[str, ...]:
    lines = [line(entry) for entry in entries[:_LISTED]]
    if len(entries) > _LISTED:
        lines.append(f"and {len(entries) - _LISTED:,} more, in report.html")
    return tuple(f"  {each}" for each in lines)
