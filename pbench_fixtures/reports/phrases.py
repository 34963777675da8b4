"""A comparison in words, the same in every report."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from pbench_fixtures.core.changes import Cause, Change, Trait
from pbench_fixtures.core.comparison import (
    Comparison,
    Difference,
    Estimate,
    Figure,
    RowSummary,
    Standing,
    SuiteComparison,
    Usage,
)
from pbench_fixtures.core.results import Result, Run
from pbench_fixtures.core.text import count, one_line
from pbench_fixtures.gate.causes import LONGER_TIMES
from pbench_fixtures.gate.large_drops import LARGE_DROP

LABELS = "labels"
"""The slice in which `pbench author` says who labelled an item."""
MOST_SLICE_VALUES = 8
"""A slice with more is left to report.html."""
_DOUBTS = {
    "unread": "it depends on replies that the judge could not read",
    "scoring": "it depends on how the baseline is scored",
    "dropouts": "it depends on items that dropped out",
    "unchecked": "it depends on checks that were not made",
}
_PROVEN = {
    "regressed": "a regression proven",
    "changed": "a clear change",
    "certified": "every row certified",
}
_TRAITS = {
    "truncated": "were cut off at the token cap",
    "refused": "were refused",
    "empty": "got an empty reply",
    "no json": "got a reply with no JSON object in it",
    "longer": f"got a reply at least {LONGER_TIMES} times as long as before",
    "says": "now leave out something that they must say",
    "never_says": "now say something that they must never say",
}
_METRICS = {
    "point": "now get the click wrong",
    "box": "now get the box wrong",
    "detections": "now have more mistakes in their detections",
    "tool_call": "now get the tool call wrong",
}


def points(share: float) -> str:
    return f"{100 * share:.1f}"


def interval(estimate: Estimate) -> str:
    return f"[{100 * estimate.low:.0f}, {100 * estimate.high:.0f}]"


def delta(change: Change) -> str:
    return f"{100 * change.delta:+z.1f} [{-_up(-change.low):+d}, {_up(change.high):+d}]"


def overall_change(change: Change, scored: int) -> str:
    """Beside a score, which may be over more items than were compared."""
    which = f" on the {change.n:,} compared" if change.n < scored else ""
    return f"a change of {delta(change)}{which}"


def _up(share: float) -> int:
    """Bounds on a change are rounded outwards, so that they promise no more than the data does."""
    return math.ceil(round(100 * share, 6))


def most_lost(change: Change) -> int:
    """The largest drop that the data allows, in points."""
    return max(0, _up(-change.low), _up(change.unseen))


def has_fallen(change: Change) -> bool:
    """By any amount, whether or not that is proven."""
    return round(change.delta, 9) < 0


def is_unproven_drop(change: Change) -> bool:
    """Large enough to worry about, and on too few items for the test to prove."""
    is_large = round(-100 * change.delta, 7) >= LARGE_DROP
    is_large = is_large and change.p is not None and not change.tolerated
    return change.doubt == "too few" or (is_large and not change.regressed and not change.doubt)


def too_few(change: Change) -> str:
    fell = f"fell {-100 * change.delta:.0f} points"
    if change.asked_again and not change.doubt:
        return f"{fell}, but asking {change.asked_again} more times did not tell that from noise"
    return f"{fell}, but {count(change.n, 'item is', 'items are')} too few to tell"


def drop(delta: float) -> str:
    return f"{-100 * delta:.{0 if delta <= -0.1 else 1}f} points"


def listed(names: Sequence[str], most: int, more: str = "more") -> str:
    """As in "a, b and c". Of a longer list it names `most`, unless only one would be left out."""
    if len(names) > most + 1:
        return f"{', '.join(names[:most])} and {len(names) - most:,} {more}"
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def item_name(result: Result) -> str:
    return f"{result.suite}/{result.category}/{result.id}"


def lost_and_gained(change: Change) -> str:
    return (
        f"{count(len(change.lost), 'item')} lost and {len(change.gained):,} gained of {change.n:,}"
    )


def causes(found: Iterable[Cause], lost: int) -> Iterator[str]:
    """A sentence for each thing that sets the lost items apart."""
    for cause in found:
        some = "All" if cause.hits == lost else f"{cause.hits:,} of the"
        yield f"{some} {lost:,} lost items {trait(cause.trait)}."


def trait(shared: Trait) -> str:
    """Ends the sentence that starts "11 of the 12 lost items"."""
    values = " or ".join(shared.values)
    match shared.kind:
        case "one of":
            return _in_slice(shared, f"= {values}")
        case "below":
            return _in_slice(shared, f"below {values}")
        case "at least":
            return _in_slice(shared, f"of {values} or more")
        case "answer":
            return f'now answer "{one_line(shared.subject, 60)}"'
        case "field":
            return f'now get the field "{shared.subject}" wrong'
        case "metric":
            return _METRICS[shared.subject]
        case "rubric":
            return f"now fail the rubric: {shared.subject}"
    return _TRAITS[shared.kind]


def _in_slice(shared: Trait, values: str) -> str:
    share = f"{max(shared.share, 0.01):.0%} of all items"
    return f"have {one_line(shared.subject, 40)} {one_line(values, 80)} ({share})"


def covered(run: Run) -> str:
    """How much a run has of each suite that is partial."""
    return ", ".join(
        f"{len(suite.results):,} of {count(suite.planned, 'item')} of {suite.name}"
        for suite in run.suites
        if suite.partial
    )


def stopped_on(run: Run) -> str:
    assert run.stopped_as
    return _PROVEN[run.stopped_as]


def finding(row: RowSummary, *, has_baseline: bool) -> str:
    change, parts = row.change, []
    if change and change.regressed:
        parts.append(f"REGRESSED  {len(change.lost)} lost, {len(change.gained)} gained")
    elif change and change.doubt in _DOUBTS:
        parts.append(_DOUBTS[change.doubt])
    elif change and is_unproven_drop(change):
        parts.append(too_few(change))
    elif change and change.p is None:
        parts.append("not gated")
    elif change and change.low > 0:
        parts.append("improved")
    elif change:
        found = "lower, but not proven" if has_fallen(change) else "no drop found"
        most = most_lost(change)
        bound = f"a drop above {most} is unlikely" if most < 100 else "too few items to tell"
        parts.append(f"{'within the tolerance' if change.tolerated else found}; {bound}")
    elif has_baseline:
        parts.append("not compared")
    if row.errors:
        parts.append(count(row.errors, "error"))
    return "; ".join(parts)


def cells(row: RowSummary, *, has_baseline: bool) -> list[str]:
    """What follows a row's name: n, its score and interval, the blind score, change and finding."""
    return [
        f"{row.estimate.n if row.estimate else 0:,}",
        points(row.estimate.score) if row.estimate else "-",
        interval(row.estimate) if row.estimate else "",
        "" if row.blind is None else points(row.blind),
        delta(row.change) if row.change else "",
        finding(row, has_baseline=has_baseline),
    ]


def title(run: Run, suite: SuiteComparison) -> str:
    against = f' against "{run.baseline}"' if suite.has_baseline else ""
    return f"{suite.run.name}: {run.model}{against}{'' if suite.run.sighted else ', without media'}"


def compared(suite: SuiteComparison) -> str:
    left_out = [f"{n:,} {why}" for n, why in ((suite.new, "new"), (suite.changed, "changed")) if n]
    return f"Compared {suite.compared:,} of {count(len(suite.run.results), 'item')}" + (
        f"; left out {' and '.join(left_out)}." if left_out else "."
    )


def figure(shown: Figure) -> str:
    bounds = ""
    if shown.low is not None and shown.high is not None:
        bounds = f" [{100 * shown.low:.0f}, {100 * shown.high:.0f}]"
    return f"{shown.label} {points(shown.value)}{bounds}"


def standing(place: Standing) -> str:
    return (
        f"{points(place.estimate.score)} {interval(place.estimate)}, weighted as published, would "
        f"rank {place.rank} of {len(place.published) + 1} (from {place.best_rank} to "
        f"{place.worst_rank}) in {place.source}. {place.caveat}"
    )


def usage(used: Usage) -> str:
    parts = [
        count(used.replies, "reply", "replies")
        + (f" ({used.reused:,} reused from the journal)" if used.reused else ""),
        f"{count(used.errors, 'error')}, {used.truncated:,} truncated, {used.refused:,} refused",
    ]
    if used.input_tokens:
        parts.append(f"{used.input_tokens:,} tokens in, {used.output_tokens:,} out")
    elif used.output_tokens:  # Some logs count only these.
        parts.append(f"{used.output_tokens:,} tokens out")
    if used.latency:
        parts.append("latency " + ", ".join(f"{q} {s:.2f} s" for q, s in used.latency.items()))
    if used.cost is not None:
        parts.append(f"cost {used.cost:,.4f}")
    return "; ".join(parts) + "."


def unscored(suite: SuiteComparison) -> str:
    """Why a suite has no score."""
    if not suite.run.results:
        return "none of its items was run."
    if suite.overall.errors == len(suite.run.results):
        return "every item ended in an error."
    return "its items have no reference answers."


def differences(comparison: Comparison) -> Iterator[tuple[Difference, str]]:
    """Each setting that differs from the baseline, and in which suites, unless it is all."""
    suites: defaultdict[Difference, list[str]] = defaultdict(list)
    for suite in comparison.suites:
        for difference in suite.differences:
            suites[difference].append(suite.run.name)
    compared = sum(suite.has_baseline for suite in comparison.suites)
    for difference, names in suites.items():
        yield difference, "" if len(names) == compared else ", ".join(names)


def labels(suite: SuiteComparison) -> str:
    """Who wrote the references that the suite's scores rest on, if its items say."""
    rows = suite.slices.get(LABELS, ())
    parts = [f"{count(row.estimate.n, 'item')} {row.name}" for row in rows if row.estimate]
    return f"Labels: {', '.join(parts)}." if parts else ""


def regressions(comparison: Comparison) -> set[tuple[str, str]]:
    """By suite and category."""
    return {
        (suite.run.name, row.name)
        for suite in comparison.suites
        for row in (*suite.categories, suite.overall)
        if row.regressed
    }
