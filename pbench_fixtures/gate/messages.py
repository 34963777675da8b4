"""What a row's gate says when it does not pass: the cause, the remedy and the items."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from statistics import fmean
from typing import TypeVar

from rapidfuzz.distance import Prefix

from pbench_fixtures.core.comparison import Change
from pbench_fixtures.core.results import Run
from pbench_fixtures.core.text import count, one_line
from pbench_fixtures.gate.changes import items_to_certify
from pbench_fixtures.gate.pairing import Pair

_LISTED = 20
_QUOTED = 40
READ_THEM = (
    "Read them with --pb-judge=reader or --pb-judge=hybrid, or fill in the run's unread.jsonl "
    "and give it to --pb-verdicts."
)

T = TypeVar("T")


def doubt(
    run: Run, title: str, change: Change | None, pairs: Sequence[Pair], dropouts: Sequence[Pair]
) -> str | None:
    """Why a row that did not regress does not pass either, with the remedy."""
    if change is None:
        return (
            f'Baseline "{run.baseline}" has no item to compare with those of {title}. If they '
            "are new, add this run's replies to it with pbench accept RUN --new-only, or record "
            f"its model again: {run.record_command}"
        )
    if change.doubt == "unread":
        unread = sum(r.unread for p in pairs for r in p.before.each_repeat + p.after.each_repeat)
        return (
            f"Whether {title} fell depends on {count(unread, 'reply', 'replies')} that the judge "
            f"could not read. {READ_THEM}"
        )
    if change.doubt == "scoring":
        return _disputed(title, [pair for pair in pairs if pair.is_disputed])
    if change.doubt == "unchecked":
        return _unchecked(title, [pair for pair in pairs if pair.lacks_checks])
    if change.doubt == "dropouts":
        return _dropped_out(run, title, [pair for pair in dropouts if pair.difference < 0])
    if change.doubt:
        return _too_few(title, change, pairs)
    possible, tolerance = 100 * change.unseen, run.rules.tolerance
    if run.rules.mode != "certify" or possible <= tolerance:
        return None
    needed = items_to_certify(pairs, tolerance)
    remedy = (
        f"At this rate of change it would take about {needed:,} items, not {len(pairs):,}: "
        "raise --pb-per-category or --pb-tolerance."
        if needed
        else "No number of items like these would show that: it needs a larger --pb-tolerance."
    )
    return (
        f"{title} is not certified: the data allows a drop of {possible:.1f} points, and the "
        f"tolerance is {tolerance:g}. {remedy}"
    )


def _disputed(title: str, pairs: Sequence[Pair]) -> str:
    def scores(pair: Pair) -> str:
        stored = fmean(
            each.score or 0 if each.stored is None else each.stored
            for each in pair.before.each_repeat
        )
        return (
            f"{one_line(pair.after.id)}: the baseline has {stored:.2g} as stored and "
            f"{pair.before.score:.2g} by today's rubrics; this run has {pair.after.score:.2g}"
        )

    return (
        f"Whether {title} fell depends on how the baseline is scored: today's rubrics and the "
        f"stored scores disagree on {count(len(pairs), 'test')}, such as "
        f"{one_line(pairs[0].after.id)}. If you changed the scoring on purpose, run pbench accept "
        "RUN --scores-only. If not, the stored scores are right: a rubric that depends on the new "
        f"reply cannot score the old one.{listing(pairs, scores)}"
    )


def _unchecked(title: str, pairs: Sequence[Pair]) -> str:
    return (
        f"{title} may have fallen: {count(len(pairs), 'test')} made fewer checks than in the "
        "baseline. Have a test check an odd reply, and not pass over it. If you removed rubrics "
        f"on purpose, run pbench accept RUN --scores-only.{listing(pairs, _old_and_new)}"
    )


def _dropped_out(run: Run, title: str, pairs: Sequence[Pair]) -> str:
    def fate(pair: Pair) -> str:
        return f"{one_line(pair.after.id)}: {one_line(pair.after.error or 'not compared', 200)}"

    if all(pair.after.error is not None for pair in pairs):
        remedy = f"Mend the errors, and {run.retry}."
    elif any(suite.is_logged for suite in run.suites):
        remedy = "Run the harness on the same items for both models."
    else:
        remedy = (
            "Have a test check an odd reply, and not skip it. If it now asks something else on "
            "purpose, mark it application=True or record again."
        )
    return (
        f"{title} may have fallen: {count(len(pairs), 'item')} with a higher score in the baseline "
        f"dropped out of the comparison. {remedy}{listing(pairs, fate)}"
    )


def _too_few(title: str, change: Change, pairs: Sequence[Pair]) -> str:
    groups = len({pair.after.group for pair in pairs})
    few = count(change.n, "item") + (f" in {count(groups, 'group')}" * (groups < change.n))
    again = f" and {_repeating(change)}" if change.asked_again else ""
    return (
        f"{title} fell {-100 * change.delta:.0f} points{again}, but {few} are too few to tell. Add "
        "items on other pictures or raise --pb-per-category, or count every new miss with "
        f"--pb-gate=items.{lost(change, pairs)}"
    )


def fell(title: str, change: Change) -> str:
    least, most = math.floor(round(-100 * change.high, 6)), math.ceil(round(-100 * change.low, 6))
    drop = -100 * change.delta
    again = f", and {_repeating(change)}" if change.repeated else ""
    # The interval is more cautious than the test, and one that spans 0 would seem to deny it.
    evidence = f"95% interval {least} to {most}" if least >= 0 else f"p = {change.p:.2g}"
    return (
        f"{title} fell {drop:.{0 if drop >= 10 else 1}f} points ({evidence}), "
        f"{count(len(change.lost), 'item')} lost and {len(change.gained):,} gained of {change.n:,}"
        f"{again}"
    )


def _repeating(change: Change) -> str:
    return f"it fell again when asked {change.asked_again} more times"


def lost(change: Change, pairs: Sequence[Pair]) -> str:
    by_id = {pair.after.id: pair for pair in pairs}
    lost = [by_id[item_id] for item_id in change.lost]
    return f"\nItems lost (p = {change.p:.2g}):{listing(lost, _old_and_new)}"


def _old_and_new(pair: Pair) -> str:
    """Long replies that open alike are shown from the word before they part."""
    texts = [one_line(each.prediction or "", 2000) for each in (pair.before, pair.after)]
    shared = texts[0][: Prefix.similarity(texts[0], texts[1])]
    if texts[0] != texts[1] and len(shared) > _QUOTED / 2 and max(map(len, texts)) > _QUOTED:
        start = max(len(shared.rsplit(" ", 2)[0]), len(shared) - _QUOTED // 2)
        texts = [f"...{text[start:]}" for text in texts]
    old, new = (one_line(text, _QUOTED) for text in texts)
    return f'{pair.after.id}: {pair.before.score:.2g} "{old}" -> {pair.after.score:.2g} "{new}"'


def listing(entries: Sequence[T], line: Callable[[T], str]) -> str:
    lines = [line(entry) for entry in entries[:_LISTED]]
    if len(entries) > _LISTED:
        lines.append(f"and {len(entries) - _LISTED:,} more, in report.html")
    return "".join(f"\n  {each}" for each in lines)
